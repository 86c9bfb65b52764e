"""Runs the two programs that are compared."""

import datetime
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from cfnlint.decode import decode_str

# An offline plan needs no credentials, so it is given none.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:9"}
BLOCKED = 3


def plan(ngplan: str, folder: Path, *arguments: str) -> dict[str, Any]:
    command = [os.path.abspath(ngplan), "plan", *arguments, "--format", "json"]
    run = subprocess.run(command, cwd=folder, env=OFFLINE, capture_output=True, text=True, check=False)
    if run.returncode not in (0, BLOCKED):
        raise RuntimeError(f"ngplan exits {run.returncode}: {run.stderr}")
    return json.loads(run.stdout)


def decode(text: str) -> Any:
    """What cfn-lint's decoder reads, in JSON's types, or None if it refuses the text."""
    template, _errors = decode_str(text)
    return json.loads(json.dumps(without_dates(template)))


def without_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_dates(key): without_dates(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [without_dates(item) for item in value]
    return str(value) if isinstance(value, datetime.date) else value
