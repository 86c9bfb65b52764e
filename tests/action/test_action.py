"""Runs the step of action.yml as a runner would, with the wheel that NGPLAN_WHEEL names."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml
from stand_in import TOKEN, StandIn

REPOSITORY = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
WHEEL = Path(os.environ["NGPLAN_WHEEL"])
TAG_BUMP = "after.yaml --from before.yaml --stack-name Nodes"


class ActionTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(REPOSITORY / "examples/tag-bump", self.folder, dirs_exist_ok=True)
        self.github = self.enterContext(StandIn(WHEEL))
        self.addCleanup(self.github.shutdown)
        self.event = {"pull_request": {"number": 7}}

    def run_action(self, arguments, exits=0, **given):
        values = {"${{ github.token }}": TOKEN, "${{ github.action_repository }}": "acme/ngplan"}
        given = {"arguments": arguments, **{name.replace("_", "-"): value for name, value in given.items()}}
        for name, declared in ACTION["inputs"].items():
            value = given.get(name, declared.get("default"))
            values[f"${{{{ inputs.{name} }}}}"] = values.get(value, value)
        (step,) = ACTION["runs"]["steps"]
        self.assertNotIn("${{", step["run"])
        files = {name: self.folder / name for name in ("GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for name, path in files.items():
            path.write_text(json.dumps(self.event) if name == "GITHUB_EVENT_PATH" else "")
        environment = {
            "PATH": os.environ["PATH"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
            "AWS_ACCESS_KEY_ID": "none",
            "AWS_SECRET_ACCESS_KEY": "none",
            "KUBECONFIG": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "GITHUB_API_URL": self.github.url,
            "GITHUB_REPOSITORY": "acme/infra",
            **{name: str(path) for name, path in files.items()},
            **{name: values[expression] for name, expression in step["env"].items()},
        }
        run = subprocess.run(["bash", "-c", step["run"]], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(run.returncode, exits, run.stdout + run.stderr)
        self.assertEqual(files["GITHUB_OUTPUT"].read_text(), f"exit-code={exits}\n")
        self.assertNotIn(TOKEN, run.stdout + run.stderr)
        self.summary = files["GITHUB_STEP_SUMMARY"].read_text()
        return run.stdout

    def own_comments(self):
        return [comment["body"] for comment in self.github.comments if comment["user"]["type"] == "Bot"]

    def test_one_comment_follows_the_latest_plan(self):
        # The action's own comment is on the second page, after one that only looks like it.
        for _ in range(100):
            self.github.add_comment("<!-- ngplan plan -->\nAll is well.", "User")
        self.run_action(TAG_BUMP)
        self.assertIn("combined update", self.own_comments()[0])
        self.run_action("before.yaml --from before.yaml", package=str(WHEEL))
        self.assertEqual([body.splitlines()[1] for body in self.own_comments()], ["## ngplan: Nothing to do"])
        self.run_action("missing.yaml --from before.yaml", exits=1)
        self.assertEqual([body.splitlines()[1] for body in self.own_comments()], ["## ngplan: no plan could be made"])
        self.assertIn("All is well", self.github.comments[0]["body"])

    def test_each_key_has_a_comment_and_a_stopped_plan_is_posted(self):
        self.run_action(TAG_BUMP)
        self.run_action(f"{TAG_BUMP} --fail-on roll", exits=4, comment_key="prod --> <b>")
        first_lines = [body.splitlines()[0] for body in self.own_comments()]
        self.assertEqual(first_lines, ["<!-- ngplan plan -->", "<!-- ngplan prod%20--%3E%20%3Cb%3E -->"])

    def test_users_text_stays_text(self):
        template = self.folder / "after.yaml"
        template.write_text(template.read_text().replace("7.41.0", '"@team </details> \\n::error::forged"'))
        log = self.run_action(f"{TAG_BUMP} --tag 'a=$(touch made)' --tag b=`touch${{IFS}}made`").splitlines()
        self.assertFalse((self.folder / "made").exists())
        (comment,) = self.own_comments()
        self.assertIn("forged", comment)
        self.assertNotIn("@team", comment)
        self.assertEqual(comment.count("<details>"), comment.count("</details>"))
        self.assertEqual(log[-1], f"::{log[0].removeprefix('::stop-commands::')}::")

    def test_without_a_way_to_comment_the_plan_is_in_the_summary(self):
        self.github.may_write = False
        self.assertIn("::warning::", self.run_action(TAG_BUMP))
        self.assertIn("combined update", self.summary)
        self.github.may_write, self.event = True, {"ref": "refs/heads/main"}
        self.run_action(TAG_BUMP)
        self.assertEqual(self.github.comments, [])

    def test_no_file_of_the_pull_request_is_run(self):
        (self.folder / "pip.py").write_text("open('made', 'w')")
        self.run_action(TAG_BUMP)
        self.assertFalse((self.folder / "made").exists())

    def test_input_that_cannot_be_split_says_so(self):
        self.assertIn("check the inputs", self.run_action("after.yaml --tag 'a=b", exits=1))
