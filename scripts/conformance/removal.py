"""Experiments on when a nodegroup is retained, and on its deletion."""

from aws import Inconclusive
from handler import version_two
from lab import Lab
from results import Results
from template import Design, Template, launch_template, nodes


def named_nodes(lab: Lab, name: str, policy: str | None) -> Template:
    template = nodes(lab.cluster, Design())
    nodegroup = template["Resources"]["Nodes"]
    nodegroup["Properties"]["NodegroupName"] = name
    if policy:
        nodegroup["UpdateReplacePolicy"] = policy
    return template


def retain(lab: Lab, results: Results) -> None:
    """Make change sets for only UpdateReplacePolicy, and for only Metadata. Add Retain with a replacement."""
    old, new = lab.claim_nodegroup("old"), lab.claim_nodegroup("new")
    lab.deploy_template(named_nodes(lab, old, None))
    policy_alone = lab.change_set(named_nodes(lab, old, "Retain"))
    results.switches["replace_policy_alone_is_no_change"] = not policy_alone.plain.get("Changes")

    annotated = named_nodes(lab, old, None)
    annotated["Resources"]["Nodes"]["Metadata"] = {"Experiment": "retain"}
    results.facts["metadata_alone_is_a_change"] = bool(lab.change_set(annotated).plain.get("Changes"))

    replacement = named_nodes(lab, new, "Retain")
    changes = [change["ResourceChange"] for change in lab.change_set(replacement).plain.get("Changes", [])]
    actions = {change["LogicalResourceId"]: change.get("PolicyAction") for change in changes}
    results.facts["policy_action_with_new_retain"] = actions.get("Nodes") or "absent"
    lab.deploy_template(replacement)
    results.facts["replacement_obeys_new_policy"] = lab.has_nodegroup(old)


def retain_rollback(lab: Lab, results: Results) -> None:
    """Replace a nodegroup under Retain, in a deployment that then fails."""
    old, new = lab.claim_nodegroup("old"), lab.claim_nodegroup("new")
    named = launch_template("1")
    named["Properties"]["LaunchTemplateName"] = lab.stack
    before = named_nodes(lab, old, "Retain")
    before["Resources"]["Named"] = named
    lab.deploy_template(before)

    # A second launch template of the same name fails, and only once the successor exists.
    after = named_nodes(lab, new, "Retain")
    after["Resources"]["Named"] = named
    after["Resources"]["Namesake"] = {**named, "DependsOn": "Nodes"}
    reason = lab.deploy_until_rolled_back(after)
    if "already" not in reason:
        raise Inconclusive(f"the deployment failed for another reason: {reason}")
    results.switches["rollback_retains_successor"] = lab.has_nodegroup(new)


def delete_twice(lab: Lab, results: Results) -> None:
    """Call DeleteNodegroup again while the nodegroup is being deleted."""
    name = lab.claim_nodegroup("old")
    lab.deploy_template(named_nodes(lab, name, None))
    call = lab.eks("delete-nodegroup")
    lab.tools.aws(*call)
    results.switches["deleting_twice_refused"] = lab.tools.find("ResourceInUseException", *call) is None


def delete_updating(lab: Lab, results: Results) -> None:
    """Call DeleteNodegroup during a roll."""
    lab.deploy(Design(pinned_version="1"))
    lab.deploy(Design(pinned_version="1", release="2"))
    lab.tools.aws(*lab.eks("update-nodegroup-version", "--launch-template", version_two(lab)))
    answer = lab.tools.find("ResourceInUseException", *lab.eks("delete-nodegroup"))
    results.switches["deleting_while_updating_refused"] = answer is None
