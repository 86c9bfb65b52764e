"""The GitHub Action: it installs ngplan, plans, and posts the plan. action.yml passes its inputs."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import urllib.error
import urllib.parse
from pathlib import Path

from github import GitHub
from install import install, released_wheels

# This leaves the plan its room in a comment.
LONGEST_KEY = 200
NO_PLAN = "## ngplan: no plan could be made\n\nThe log of the latest run says why.\n"


def print_as_text(text: str) -> None:
    """The runner obeys a line that starts with `::`, and a plan quotes the templates of a pull request."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}\n{text}\n::{token}::", flush=True)


def append_to(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def plan(github: GitHub) -> subprocess.CompletedProcess[str]:
    arguments = shlex.split(os.environ["INPUT_ARGUMENTS"])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        package = os.environ["INPUT_PACKAGE"]
        wanted = [package] if package else released_wheels(github, os.environ["ACTION_REPOSITORY"], folder)
        command = [str(install(wanted, folder)), "plan", "--format", "markdown", "--color", "off", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")


def post(github: GitHub, markdown: str) -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    if "pull_request" not in event:
        return
    key = urllib.parse.quote(os.environ["INPUT_COMMENT_KEY"], safe="")
    if len(key) > LONGEST_KEY:
        raise ValueError("comment-key is too long")
    try:
        github.keep_comment(os.environ["GITHUB_REPOSITORY"], event["pull_request"]["number"], f"<!-- ngplan {key} -->", markdown)
    except urllib.error.HTTPError as error:
        if error.code != 403:
            raise
        print("::warning::The token may not comment, as for a pull request from a fork. The plan is in the job's summary.")


def main() -> int:
    github = GitHub(os.environ["GITHUB_API_URL"], os.environ.pop("INPUT_GITHUB_TOKEN"))
    try:
        result = plan(github)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        remedy = "check the inputs `arguments` and `package`, and that this version of the action has a published release"
        result = subprocess.CompletedProcess([], 1, "", f"error: ngplan could not be run: {error}\n  help: {remedy}")
    print_as_text(result.stdout + result.stderr)
    # A blocked plan is printed too. Without any, the comment must not go on showing an earlier commit's.
    markdown = result.stdout or NO_PLAN
    append_to("GITHUB_STEP_SUMMARY", markdown)
    append_to("GITHUB_OUTPUT", f"exit-code={result.returncode}\n")
    try:
        post(github, markdown)
    except (OSError, ValueError) as error:
        print_as_text(f"error: the comment could not be posted: {error}")
        return result.returncode or 1
    return result.returncode


sys.exit(main())
