"""Finds out how AWS behaves where its documentation is silent, using the AWS CLI and ngplan.

It needs an EKS cluster that you can spare. It has only ever run against ngplan's simulator.
Exit codes: 0 done, 1 inconclusive or declined, 2 wrong usage, 3 something is left behind, 130 interrupted.
"""

import argparse
import secrets
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import change_sets
import handler
import removal
from aws import Inconclusive, Tools
from lab import Lab
from results import Results
from template import Cluster

FAILED = 1
LEFT_BEHIND = 3
INTERRUPTED = 130

Experiment = Callable[[Lab, Results], None]

# They run in this order, because some can name a switch only once `rollback` and `handler-mode` have answered.
EXPERIMENTS: dict[str, Experiment] = {
    "plain": handler.plain,
    "prepare": handler.prepare,
    "rollback": handler.rollback,
    "handler-mode": handler.handler_mode,
    "tag-first": handler.tag_first,
    "stack-tag-first": handler.stack_tag_first,
    "size-first": handler.size_first,
    "version-first": handler.version_first,
    "desired-size": handler.desired_size,
    "tokens": handler.tokens,
    "ripple": change_sets.ripple,
    "stack-tags": change_sets.stack_tags,
    "respelling": change_sets.respelling,
    "ssm-reference": change_sets.ssm_reference,
    "ssm-parameter": change_sets.ssm_parameter,
    "yaml": change_sets.yaml,
    "retain": removal.retain,
    "retain-rollback": removal.retain_rollback,
    "delete-twice": removal.delete_twice,
    "delete-updating": removal.delete_updating,
}

NOT_COVERED = """
Not covered:
  The custom resource and its role: installing the function takes the SAM CLI.
  Each command under only its own IAM policy: that takes roles that you may assume, and this makes none.
  Whether a repeated version update replaces the nodes: the script counts updates, and does not watch instances.
  Whether a scale-in drains its nodes first: that takes a pod and a budget, and this makes nothing in Kubernetes."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 scripts/conformance", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cluster-name", required=True, metavar="NAME", help="the cluster that the nodegroups join")
    parser.add_argument("--subnets", required=True, nargs="+", metavar="ID", help="where nodes can join it")
    parser.add_argument("--instance-type", default="t3.medium", metavar="TYPE", help="x86-64 (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, metavar="NAME", help="of: %(choices)s")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for evidence (default: one named after the run)")
    parser.add_argument("--ngplan", default="ngplan", metavar="PATH", help="the binary (default: the one on PATH)")
    parser.add_argument("--region")
    parser.add_argument("--profile")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    arguments = parser.parse_args()
    if not shutil.which("aws"):
        parser.error("the AWS CLI is not on PATH; install it")
    if not shutil.which(arguments.ngplan):
        parser.error(f"{arguments.ngplan} was not found; install it, or give its path with --ngplan")
    return arguments


def tools_for(arguments: argparse.Namespace) -> Tools:
    options = []
    if arguments.region:
        options += ["--region", arguments.region]
    if arguments.profile:
        options += ["--profile", arguments.profile]
    return Tools(arguments.ngplan, options)


def announce(cluster: Cluster, cluster_arn: str, run: str, names: list[str]) -> None:
    print(f"Cluster: {cluster_arn}\n\nExperiments:")
    for name in names:
        print(f"  {name:16}{EXPERIMENTS[name].__doc__}")
    print(
        f"\nEach creates one stack, {run}-EXPERIMENT, and deletes it before the next starts."
        "\nA stack has at most an IAM role, two launch templates and a tainted nodegroup"
        f"\nof one or two {cluster.instance_type} nodes, with more during a roll. You pay for the nodes."
        "\nThe retain experiments make a second such nodegroup, and delete both even if they have left the stack."
        "\nThe SSM experiments also create and delete a parameter of the stack's name."
        "\nNothing else is deleted. On AWS, expect the whole set to take hours."
    )


def is_approved() -> bool:
    try:
        return input("\nType yes to go on: ").strip() == "yes"
    except (EOFError, KeyboardInterrupt):
        return False


def interrupt(_number: int, _frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def clean_up(lab: Lab) -> None:
    for remove in (lab.remove_stack, lab.remove_parameter):
        try:
            remove()
        except Inconclusive as problem:
            print(f"error: {problem}", file=sys.stderr)


def run_experiment(name: str, lab: Lab, results: Results) -> None:
    """Cleans up whatever happens, unless it is interrupted a second time."""
    try:
        try:
            EXPERIMENTS[name](lab, results)
        except Inconclusive as problem:
            results.inconclusive[name] = str(problem)
        clean_up(lab)
    except BaseException:
        try:
            print("\nCleaning up, once AWS has finished. A second Ctrl-C leaves that to you.", file=sys.stderr)
        finally:
            # The terminal may be gone.
            clean_up(lab)
        raise


def run_experiments(labs: dict[str, Lab], results: Results) -> int:
    try:
        for name, lab in labs.items():
            print(f"{name} ...", file=sys.stderr)
            run_experiment(name, lab, results)
            # Whatever stopped one deletion would stop the next, and each stack that stays costs money.
            if lab.removal_commands():
                break
    except KeyboardInterrupt:
        return INTERRUPTED
    return FAILED if results.inconclusive else 0


def main() -> int:
    arguments = parse_arguments()
    tools = tools_for(arguments)
    cluster = Cluster(arguments.cluster_name, arguments.subnets, arguments.instance_type)
    run = f"ngplan-conformance-{secrets.token_hex(4)}"
    folder = arguments.out or Path(run)
    names = [name for name in EXPERIMENTS if not arguments.only or name in arguments.only]

    announce(cluster, tools.aws("eks", "describe-cluster", "--name", cluster.name)["cluster"]["arn"], run, names)
    if not arguments.yes and not is_approved():
        print("\nNothing was created.")
        return FAILED
    folder.mkdir(parents=True, exist_ok=True)

    signal.signal(signal.SIGTERM, interrupt)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, interrupt)
    labs = {name: Lab(tools, cluster, f"{run}-{name}", folder / name) for name in names}
    results = Results()
    try:
        code = run_experiments(labs, results)
    finally:
        left = [command for lab in labs.values() for command in lab.removal_commands()]
        if left:
            print("\nThese may be left behind. Remove them with:", *left, sep="\n  ", file=sys.stderr)
        (folder / "results.json").write_text(results.as_json(), encoding="utf-8")
        print(results.as_text(), NOT_COVERED, f"\nThe results and their evidence are in {folder}.", sep="\n")
    return LEFT_BEHIND if left else code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Inconclusive, OSError) as error:
        sys.exit(f"error: {error}")
