"""Experiments on how CloudFormation reads a template, and on what its change sets show."""

from typing import Any

from aws import Inconclusive
from lab import Lab
from results import Results
from template import Design, Template, launch_template, nodes

YAML = """\
Resources:
  Nothing:
    Type: AWS::CloudFormation::WaitConditionHandle
Outputs:
  Repeated:
    Value: FirstWins
    Value: LastWins
  Octal:
    Value: 010
  Sexagesimal:
    Value: 12:30
"""


def change_of(view: dict[str, Any], logical_id: str) -> dict[str, Any]:
    """Empty if the view does not list the resource."""
    for change in view.get("Changes", []):
        if change["ResourceChange"]["LogicalResourceId"] == logical_id:
            return change["ResourceChange"]
    return {}


def nodegroup_targets(view: dict[str, Any], name: str | None) -> list[dict[str, Any]]:
    """What a view says of one of the nodegroup's properties, or with None of the nodegroup as a whole."""
    targets = [detail["Target"] for detail in change_of(view, "Nodes").get("Details", [])]
    return [target for target in targets if target.get("Name") == name]


def ripple(lab: Lab, results: Results) -> None:
    """Read both views of the change set for a launch template edit with a tag."""
    lab.deploy(Design())
    change_set = lab.change_set(nodes(lab.cluster, Design(release="2", tag="b")))
    results.facts["plain_view_lists_new_version"] = bool(nodegroup_targets(change_set.plain, "LaunchTemplate"))
    targets = nodegroup_targets(change_set.with_values, "LaunchTemplate")
    if not targets:
        results.switches["ripple"] = "Omitted"
    elif any("{{" in target.get("AfterValue", "") for target in targets):
        results.switches["ripple"] = "Placeholder"
    elif all("AfterValue" in target and target["AfterValue"] == target.get("BeforeValue") for target in targets):
        results.switches["ripple"] = "StaleNumber"
    else:
        raise Inconclusive(f"the view with values has a form that the simulator lacks: {targets}")


def stack_tags(lab: Lab, results: Results) -> None:
    """Change only a stack tag. Then run `aws cloudformation deploy` without `--tags`."""
    # With the version pinned, a new one does not reach the nodegroup, so the deployment cannot be refused.
    lab.deploy(Design(pinned_version="1", stack_tag="a"))
    change_set = lab.change_set(nodes(lab.cluster, Design(pinned_version="1")), "--tags", "Key=stack,Value=b")
    if nodegroup_targets(change_set.plain, "Tags"):
        results.switches["stack_tag_form"] = "Property"
    elif any(target["Attribute"] == "Tags" for target in nodegroup_targets(change_set.plain, None)):
        results.switches["stack_tag_form"] = "Attribute"
    lab.execute(change_set)
    results.switches["tag_mints_launch_template_version"] = lab.latest_version()["VersionNumber"] > 1
    lab.deploy(Design(pinned_version="1", label="b"))
    results.facts["deploy_without_tags_drops_them"] = not lab.on_stack("describe-stacks")["Stacks"][0].get("Tags")


def respelling(lab: Lab, results: Results) -> None:
    """Change how a template is written but none of its values, and execute that."""
    lab.deploy(Design())
    before = lab.physical_id("Nodes")
    template = nodes(lab.cluster, Design())
    properties = template["Resources"]["Nodes"]["Properties"]

    unchanged = lab.change_set(template)
    if not unchanged.is_empty():
        raise Inconclusive("the deployed template itself makes a change set that is not empty")
    results.switches["values_view_hides_failure_reason"] = not unchanged.with_values.get("StatusReason")
    results.switches["cosmetic_change_is_no_change"] = lab.change_set({**template, "Description": "New"}).is_empty()

    properties["NodeRole"] = {"Fn::GetAtt": ["Role", "Arn"]}
    properties["Labels"]["experiment"] = {"Fn::Join": ["", [Design().label]]}
    respelt = lab.change_set(template)
    results.switches["plain_view_lists_text_changes"] = bool(nodegroup_targets(respelt.plain, "Labels"))
    results.switches["values_view_lists_respellings"] = bool(nodegroup_targets(respelt.with_values, "NodeRole"))
    results.facts["respelling_shows_as_replacement"] = change_of(respelt.plain, "Nodes").get("Replacement") == "True"
    if not respelt.is_empty():
        lab.execute(respelt)
    lab.read_physical_ids()
    results.facts["respelling_replaces"] = lab.physical_id("Nodes") != before


def readers_of(parameter: str, other_release: str) -> Template:
    """One launch template reads the parameter by a dynamic reference. Another is there to be edited."""
    reference = "{{resolve:ssm:" + parameter + "}}"
    return {"Resources": {"Template": launch_template(reference), "Other": launch_template(other_release)}}


def deployed_release(lab: Lab) -> str:
    return lab.latest_version()["LaunchTemplateData"]["TagSpecifications"][0]["Tags"][0]["Value"]


def ssm_reference(lab: Lab, results: Results) -> None:
    """Move the value of a `{{resolve:ssm:}}` before a change set is made, and again before it is executed."""
    lab.set_parameter("at-creation")
    lab.deploy_template(readers_of(lab.parameter, "1"))
    lab.set_parameter("at-change-set")
    results.facts["moved_reference_alone_is_a_change"] = not lab.change_set(readers_of(lab.parameter, "1")).is_empty()

    change_set = lab.change_set(readers_of(lab.parameter, "2"))
    lab.set_parameter("at-execution")
    lab.execute(change_set)
    release = deployed_release(lab)
    results.facts["unedited_resource_rereads_reference"] = release != "at-creation"
    if release != "at-creation":
        results.switches["change_set_hides_moved_references"] = not change_of(change_set.plain, "Template")
        results.switches["execution_rereads_references"] = release == "at-execution"


def ssm_parameter(lab: Lab, results: Results) -> None:
    """Do the same with a template parameter of an SSM type."""
    template = {
        "Parameters": {"Release": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": lab.parameter}},
        "Resources": {"Template": launch_template({"Ref": "Release"})},
    }
    lab.set_parameter("at-creation")
    lab.deploy_template(template)
    lab.set_parameter("at-change-set")
    change_set = lab.change_set(template, "--parameters", "ParameterKey=Release,UsePreviousValue=true")
    results.facts["moved_parameter_alone_is_a_change"] = not change_set.is_empty()
    if not change_set.is_empty():
        lab.set_parameter("at-execution")
        lab.execute(change_set)
        results.facts["parameter_is_read"] = deployed_release(lab)


def yaml(lab: Lab, results: Results) -> None:
    """Deploy outputs with a repeated key, `010` and `12:30`."""
    lab.deploy_template(YAML)
    stack = lab.on_stack("describe-stacks")["Stacks"][0]
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
    results.switches["repeated_key"] = outputs["Repeated"]
    results.facts["yaml_010"] = outputs["Octal"]
    results.facts["yaml_12:30"] = outputs["Sexagesimal"]
