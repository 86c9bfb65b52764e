"""The real `aws` and `cdk` fail on a combined update, and pass after `ngplan prepare` with the same flags."""

import json
import shutil
from typing import Any

from simulator import REPOSITORY, Simulator, expect, expect_in

HERE = REPOSITORY / "tests/tools"
AWS_FAILED = 255
CDK_FAILED = 1
BLOCKED = 3


def stack_named(sim: Simulator, name: str) -> dict[str, Any]:
    return next(stack for stack in sim.report()["stacks"] if stack["name"] == name)


def expect_refusal(sim: Simulator, stack: str) -> None:
    expect("the stack's status", stack_named(sim, stack)["status"], "UPDATE_ROLLBACK_COMPLETE")
    expect_in(stack_named(sim, stack)["failure"], "cannot be combined with other updates")
    expect("refusals", sim.report()["combined_updates_refused"], 1)


def prepare_then_deploy(sim: Simulator, prepare: str, deploy: str) -> dict[str, Any]:
    """Returns the nodegroup, which must have rolled once, in the user's own deployment."""
    refusals = sim.report()["combined_updates_refused"]
    sim.run(prepare)
    expect("rolls after prepare", sim.report()["rolls"], 0)
    sim.run(deploy)
    report = sim.report()
    expect("refusals", report["combined_updates_refused"], refusals)
    expect("each nodegroup's rolls", [nodegroup["rolls"] for nodegroup in report["nodegroups"]], [["Successful"]])
    return report["nodegroups"][0]


def uploads(sim: Simulator) -> list[dict[str, Any]]:
    return [write for write in sim.report()["writes"] if write["action"] == "PutObject"]


def deploy_tag_bump(sim: Simulator) -> str:
    """Deploys the old side of the example, and returns the flags for the new side."""
    shutil.copytree(REPOSITORY / "examples/tag-bump", sim.folder, dirs_exist_ok=True)
    sim.run("aws cloudformation deploy --template-file before.yaml --stack-name Nodes")
    return "--template-file after.yaml --stack-name Nodes"


def aws_tag_bump(sim: Simulator) -> None:
    flags = deploy_tag_bump(sim)
    nodegroup = prepare_then_deploy(sim, f"ngplan prepare {flags} --yes", f"aws cloudformation deploy {flags}")
    expect("the release", nodegroup["tags"]["release"], "7.41.0")


def aws_tag_bump_after_a_failure(sim: Simulator) -> None:
    flags = deploy_tag_bump(sim)
    sim.run(f"aws cloudformation deploy {flags}", exits=AWS_FAILED)
    expect_refusal(sim, "Nodes")
    nodegroup = prepare_then_deploy(sim, f"ngplan prepare {flags} --yes", f"aws cloudformation deploy {flags}")
    expect("the release", nodegroup["tags"]["release"], "7.41.0")


def aws_parameters_tags_and_a_bucket(sim: Simulator) -> None:
    # Over 51,200 bytes, a template can only go by the bucket.
    (sim.folder / "nodes.yaml").write_text((HERE / "nodes.yaml").read_text() + "# Padding.\n" * 5000)
    sim.run("sim add-bucket artifacts")
    common = (
        "--template-file nodes.yaml --stack-name Nodes --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset"
        " --s3-bucket artifacts --s3-prefix team/web --kms-key-id alias/artifacts"
        " --role-arn arn:aws:iam::111122223333:role/deploy --notification-arns arn:aws:sns:eu-west-1:111122223333:ops"
    )
    sim.run(
        f"aws cloudformation deploy {common} --parameter-overrides Release=1 Tier=web Zone=a --tags team=a trial=yes"
    )

    # Zone is left out, so it keeps its value. The tag `trial` is left out, so it goes.
    flags = f"{common} --parameter-overrides Release=2 Tier=api --tags 'team=web and api'"
    sim.run(f"aws cloudformation deploy {flags}", exits=AWS_FAILED)
    expect_refusal(sim, "Nodes")
    nodegroup = prepare_then_deploy(sim, f"ngplan prepare {flags} --yes", f"aws cloudformation deploy {flags}")
    expect("the labels", nodegroup["labels"], {"tier": "api", "zone": "a"})
    expect("the stack's tags", stack_named(sim, "Nodes")["tags"], {"team": "web and api"})
    sent = [(each["key"].startswith("team/web/"), each["encryption"], each["kms_key_id"]) for each in uploads(sim)]
    # The CLI uploads its one template once, and ngplan uploads the held one.
    expect("the uploads' prefix and encryption", sent, [(True, "aws:kms", "alias/artifacts")] * 2)


def aws_without_tags(sim: Simulator) -> None:
    """Given no --tags, the CLI sends an empty list, which removes the stack's tags."""
    shutil.copy(HERE / "nodes.yaml", sim.folder)
    common = "--template-file nodes.yaml --stack-name Nodes --capabilities CAPABILITY_IAM"
    sim.run(f"aws cloudformation deploy {common} --parameter-overrides Release=1 Tier=web Zone=a --tags team=web")
    flags = f"{common} --parameter-overrides Release=2"
    sim.run(f"aws cloudformation deploy {flags}", exits=AWS_FAILED)
    expect_refusal(sim, "Nodes")
    prepare_then_deploy(sim, f"ngplan prepare {flags} --remove-tag team --yes", f"aws cloudformation deploy {flags}")
    expect("the stack's tags", stack_named(sim, "Nodes")["tags"], {})


def package(sim: Simulator) -> None:
    """Writes out.yaml, whose nested stack has its template in a bucket."""
    for name in ("parent.yaml", "nodes.yaml"):
        shutil.copy(HERE / name, sim.folder)
    sim.run("sim add-bucket artifacts")
    sim.run(
        "aws cloudformation package --template-file parent.yaml --s3-bucket artifacts --output-template-file out.yaml"
    )


def aws_packaged_nested_stack(sim: Simulator) -> None:
    """The CLI builds the TemplateURL from the S3 endpoint, which here is the simulator's."""
    package(sim)
    update_packaged(sim)


def aws_packaged_nested_stack_with_an_aws_url(sim: Simulator) -> None:
    """The TemplateURL is the one that the CLI builds when no endpoint is configured."""
    package(sim)
    packaged = sim.folder / "out.yaml"
    endpoint = sim.environment["AWS_ENDPOINT_URL"]
    packaged.write_text(packaged.read_text().replace(endpoint, "https://s3.eu-west-1.amazonaws.com"))
    update_packaged(sim)


def update_packaged(sim: Simulator) -> None:
    common = "--template-file out.yaml --stack-name Parent --capabilities CAPABILITY_IAM --s3-bucket artifacts"
    sim.run(f"aws cloudformation deploy {common} --parameter-overrides Release=1 Tier=web")

    flags = f"{common} --parameter-overrides Release=2 Tier=api"
    sim.run(f"aws cloudformation deploy {flags}", exits=AWS_FAILED)
    expect_refusal(sim, "Parent")
    nodegroup = prepare_then_deploy(sim, f"ngplan prepare {flags} --yes", f"aws cloudformation deploy {flags}")
    expect("the label", nodegroup["labels"]["tier"], "api")
    expect("the uploads' encryption", {upload["encryption"] for upload in uploads(sim)}, {"AES256"})


def deploy_cdk_app(sim: Simulator, app: str, flags: str = "", bootstrap_version: int = 34) -> str:
    """Deploys release 1, synthesizes release 2 into cdk.out, and returns the command that deploys that."""
    sim.run(f"sim bootstrap-cdk {bootstrap_version}")
    (sim.folder / "cdk.json").write_text(
        json.dumps({"app": "node app.js", "notices": False, "versionReporting": False, "context": {"app": app}})
    )
    shutil.copy(HERE / "cdk/app.js", sim.folder)
    sim.run(f"cdk deploy --context release=1 --require-approval never {flags}")
    sim.run("cdk synth --context release=2 --quiet")
    return "cdk deploy --app cdk.out --require-approval never"


def cdk_dropped_tag(sim: Simulator) -> None:
    deploy = deploy_cdk_app(sim, "flat")
    expect("the stack's tags", stack_named(sim, "Flat")["tags"], {"team": "web", "trial": "yes"})
    expect_in(sim.run(deploy, exits=CDK_FAILED), "cannot be combined")
    expect_refusal(sim, "Flat")
    expect_in(sim.run("ngplan plan cdk.out"), "--exact-tags")
    nodegroup = prepare_then_deploy(sim, "ngplan prepare cdk.out --exact-tags --yes", deploy)
    expect("the stack's tags", stack_named(sim, "Flat")["tags"], {"team": "web"})
    expect("the nodegroup's dropped tag", nodegroup["tags"].get("trial"), None)


def cdk_parameters_and_tags(sim: Simulator) -> None:
    deploy = deploy_cdk_app(sim, "flat", "--parameters Tier=batch", bootstrap_version=21)
    flags = "--parameters Flat:Tier=api --tags owner=ops --tags cost=nodes"
    sim.run(f"{deploy} {flags}", exits=CDK_FAILED)
    expect_refusal(sim, "Flat")
    nodegroup = prepare_then_deploy(sim, f"ngplan prepare cdk.out {flags} --yes", f"{deploy} {flags}")
    expect("the labels", nodegroup["labels"], {"tier": "api"})
    expect("the stack's tags", stack_named(sim, "Flat")["tags"], {"owner": "ops", "cost": "nodes"})


def cdk_nested_children_that_feed_each_other(sim: Simulator) -> None:
    deploy = deploy_cdk_app(sim, "nested")
    # ngplan publishes no assets, and a nested template is one. It names the command that does.
    blocked = sim.run("ngplan prepare cdk.out --exact-tags --yes", exits=BLOCKED)
    expect_in(blocked, "assets-not-published")
    sim.run(blocked.split("`npx ")[1].split("`")[0])
    nodegroup = prepare_then_deploy(sim, "ngplan prepare cdk.out --exact-tags --yes", deploy)
    expect("the release", nodegroup["tags"]["release"], "2")


def cdk_nested_children_after_a_failure(sim: Simulator) -> None:
    deploy = deploy_cdk_app(sim, "nested")
    sim.run(deploy, exits=CDK_FAILED)
    expect_refusal(sim, "Nested")
    nodegroup = prepare_then_deploy(sim, "ngplan prepare cdk.out --exact-tags --yes", deploy)
    expect("the release", nodegroup["tags"]["release"], "2")


CHECKS = [
    cdk_nested_children_after_a_failure,
    cdk_nested_children_that_feed_each_other,
    cdk_dropped_tag,
    cdk_parameters_and_tags,
    aws_tag_bump,
    aws_tag_bump_after_a_failure,
    aws_parameters_tags_and_a_bucket,
    aws_without_tags,
    aws_packaged_nested_stack,
    aws_packaged_nested_stack_with_an_aws_url,
]
