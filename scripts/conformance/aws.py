"""Runs the AWS CLI, version 1 or 2, and ngplan."""

import json
import os
import subprocess
from dataclasses import dataclass
from typing import Any


class Inconclusive(Exception):
    """Something happened that the experiment did not ask about."""


@dataclass(frozen=True)
class Tools:
    ngplan_path: str
    # --region and --profile, which both programs take.
    options: list[str]

    def try_aws(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return run(["aws", *arguments, *self.options, "--output", "json"])

    def aws(self, *arguments: str) -> Any:
        """The reply to a call that has to succeed."""
        result = self.try_aws(*arguments)
        if result.returncode != 0:
            raise Inconclusive(f"aws {arguments[0]} {arguments[1]}: {result.stderr.strip()}")
        return json.loads(result.stdout or "null")

    def find(self, absent: str, *arguments: str) -> Any:
        """As `aws`, but None if the call fails with the words `absent`."""
        result = self.try_aws(*arguments)
        if result.returncode == 0:
            return json.loads(result.stdout or "{}")
        if absent in result.stderr:
            return None
        raise Inconclusive(f"aws {arguments[0]} {arguments[1]}: {result.stderr.strip()}")

    def ngplan(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return run([self.ngplan_path, *arguments, *self.options])


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "AWS_PAGER": "", "AWS_CLI_AUTO_PROMPT": "off"}
    return subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
