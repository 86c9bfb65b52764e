"""Experiments on what CloudFormation's nodegroup handler accepts, and on EKS's request tokens."""

import json
import uuid

from aws import Inconclusive
from lab import Lab
from results import Results
from template import Design, nodes

WORDINGS = {"Version and release version updates": "New", "Version and ReleaseVersion updates": "Old"}


def plain(lab: Lab, results: Results) -> None:
    """Deploy a launch template edit with a nodegroup tag."""
    lab.deploy(Design())
    results.switches["tags_combine"] = lab.try_deploy(Design(release="2", tag="b")) is not None


def prepare(lab: Lab, results: Results) -> None:
    """Run `ngplan prepare` on a launch template edit with a tag and a label, then deploy it."""
    lab.deploy(Design())
    flags = lab.deploy_flags(nodes(lab.cluster, Design(release="2", tag="b", label="b")))
    prepared = lab.tools.ngplan("prepare", *flags, "--yes")
    lab.save("prepare.txt", prepared.stdout + prepared.stderr)
    if prepared.returncode != 0:
        raise Inconclusive(f"ngplan prepare exits {prepared.returncode}: {prepared.stderr.strip()}")
    results.facts["deployment_passes_after_prepare"] = lab.try_deploy_with(flags) is None
    results.facts["rolls_with_prepare"] = lab.version_updates()


def rollback(lab: Lab, results: Results) -> None:
    """Deploy a launch template edit with a label, and run `ngplan doctor` after the rollback."""
    lab.deploy(Design())
    refusal = lab.try_deploy(Design(release="2", label="b"))
    results.facts["labels_combine"] = refusal is not None
    if refusal is None:
        return
    for words, wording in WORDINGS.items():
        if words in refusal:
            results.switches["combined_wording"] = wording
    # The stack made version 1, and the failed deployment made version 2.
    results.switches["rollback_mints_launch_template_version"] = lab.latest_version()["VersionNumber"] > 2
    doctor = lab.tools.ngplan("doctor", "--stack-name", lab.stack)
    lab.save("doctor.txt", doctor.stdout + doctor.stderr)
    results.facts["doctor_names_the_refusal"] = "combined" in doctor.stdout


def handler_mode(lab: Lab, results: Results) -> None:
    """Set a label through EKS, and deploy it with a launch template edit. Repeat with the label adrift."""
    lab.deploy(Design())
    lab.set_label("b")
    if lab.try_deploy(Design(release="2", label="b")):
        results.switches["handler_mode"] = "Template"
        return
    lab.set_label("drifted")
    if lab.try_deploy(Design(release="3", label="b")):
        results.switches["handler_mode"] = "Live"
    elif results.facts.get("labels_combine") is not False:
        # If a label never counted as another update, both would pass whatever the handler compares.
        results.switches["handler_mode"] = "Both"


def tag_first(lab: Lab, results: Results) -> None:
    """Set a tag through EKS, then deploy it with a launch template edit."""
    lab.deploy(Design())
    lab.set_tag("experiment", "b")
    results.facts["passes_with_tag_set_first"] = lab.try_deploy(Design(release="2", tag="b")) is None


def stack_tag_first(lab: Lab, results: Results) -> None:
    """Set a tag through EKS, then deploy it as a stack tag with a launch template edit."""
    lab.deploy(Design(stack_tag="a"))
    lab.set_tag("stack", "b")
    results.facts["passes_with_stack_tag_set_first"] = lab.try_deploy(Design(release="2", stack_tag="b")) is None


def size_first(lab: Lab, results: Results) -> None:
    """Raise the maximum size through EKS, then deploy it with a launch template edit."""
    lab.deploy(Design())
    lab.set_sizes(maxSize=3)
    results.facts["passes_with_size_set_first"] = lab.try_deploy(Design(release="2", max_size=3)) is None


def version_first(lab: Lab, results: Results) -> None:
    """Move to a new launch template version through EKS, then deploy that version."""
    lab.deploy(Design(pinned_version="1"))
    lab.deploy(Design(pinned_version="1", release="2"))
    lab.update("update-nodegroup-version", "--launch-template", version_two(lab))
    lab.deploy(Design(pinned_version="2", release="2"))
    repeated = lab.version_updates() > 1
    results.facts["version_updated_twice"] = repeated
    # A handler that looks at live state finds no change here, so its silence says nothing about this switch.
    if repeated or results.switches.get("handler_mode") == "Template":
        results.switches["handler_repeats_version_call"] = repeated


def version_two(lab: Lab) -> str:
    return json.dumps({"id": lab.physical_id("Template"), "version": "2"})


def desired_size(lab: Lab, results: Results) -> None:
    """Raise the size through EKS. Deploy only a label, then only a launch template edit."""
    lab.deploy(Design())
    lab.set_sizes(desiredSize=2)
    lab.deploy(Design(label="b"))
    reset = lab.nodegroup()["scalingConfig"]["desiredSize"] == 1
    results.facts["label_resets_size"] = reset
    # A handler that compares with live state alone resets the size as a change of its own, whatever this switch says.
    if not reset or results.switches.get("handler_mode") in ("Template", "Both"):
        results.switches["any_config_update_resets_desired_size"] = reset
    if reset:
        lab.set_sizes(desiredSize=2)
    refused = lab.try_deploy(Design(label="b", release="2")) is not None
    results.facts["raised_size_combines"] = refused
    if not refused:
        results.facts["roll_resets_size"] = lab.nodegroup()["scalingConfig"]["desiredSize"] == 1


def tokens(lab: Lab, results: Results) -> None:
    """Repeat a version call with one token: during the roll, after it, and with other parameters."""
    lab.deploy(Design(pinned_version="1"))
    lab.deploy(Design(pinned_version="1", release="2"))
    token = ["--client-request-token", str(uuid.uuid4())]
    call = lab.eks("update-nodegroup-version", "--launch-template", version_two(lab), *token)
    first = lab.tools.aws(*call)["update"]["id"]

    during = lab.tools.find("ResourceInUseException", *call)
    results.switches["replay_while_running_conflicts"] = during is None
    lab.await_success(first)

    after = lab.tools.aws(*call)["update"]["id"]
    results.facts["token_outlasts_its_roll"] = after == first
    if after != first:
        lab.await_success(after)
        return

    other = lab.tools.find("An error occurred (Invalid", *call, "--force")
    if other is None:
        results.switches["token_mismatch"] = "Refused"
    elif other["update"]["id"] == first:
        results.switches["token_mismatch"] = "FirstUpdate"
    else:
        results.switches["token_mismatch"] = "NewUpdate"
        lab.await_success(other["update"]["id"])
