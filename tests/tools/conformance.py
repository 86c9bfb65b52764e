"""The conformance script reports the switches that the simulator was given, and leaves nothing behind."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from typing import Any

from simulator import REPOSITORY, Simulator, expect, expect_in

SCRIPT = shlex.join([sys.executable, "-B", str(REPOSITORY / "scripts/conformance")])
COMMAND = f"{SCRIPT} --cluster-name prod --subnets subnet-0a1b2c3d --out out"

# Between them, the three runs give each switch every value that it can have.
TEMPLATE = {
    "handler_mode": "Template",
    "tags_combine": True,
    "combined_wording": "New",
    "rollback_mints_launch_template_version": True,
    "handler_repeats_version_call": True,
    "any_config_update_resets_desired_size": True,
    "replay_while_running_conflicts": True,
    "token_mismatch": "FirstUpdate",
    "ripple": "Omitted",
    "stack_tag_form": "Attribute",
    "tag_mints_launch_template_version": True,
    "values_view_hides_failure_reason": True,
    "cosmetic_change_is_no_change": True,
    "plain_view_lists_text_changes": True,
    "values_view_lists_respellings": True,
    "change_set_hides_moved_references": True,
    "execution_rereads_references": True,
    "repeated_key": "FirstWins",
    "replace_policy_alone_is_no_change": True,
    "rollback_retains_successor": True,
    "deleting_twice_refused": True,
    "deleting_while_updating_refused": True,
}
LIVE = {
    "handler_mode": "Live",
    "tags_combine": True,
    "combined_wording": "Old",
    "rollback_mints_launch_template_version": False,
    "replay_while_running_conflicts": False,
    "token_mismatch": "Refused",
    "ripple": "StaleNumber",
    "stack_tag_form": "Property",
    "tag_mints_launch_template_version": True,
    "values_view_hides_failure_reason": False,
    "cosmetic_change_is_no_change": True,
    "plain_view_lists_text_changes": False,
    "values_view_lists_respellings": True,
    "change_set_hides_moved_references": False,
    "execution_rereads_references": True,
    "repeated_key": "LastWins",
    "replace_policy_alone_is_no_change": False,
    "rollback_retains_successor": False,
    "deleting_twice_refused": False,
    "deleting_while_updating_refused": False,
}
BOTH = {
    "handler_mode": "Both",
    "tags_combine": False,
    "combined_wording": "New",
    "rollback_mints_launch_template_version": True,
    "any_config_update_resets_desired_size": False,
    "replay_while_running_conflicts": False,
    "token_mismatch": "NewUpdate",
    "ripple": "Placeholder",
    "stack_tag_form": "Attribute",
    "tag_mints_launch_template_version": False,
    "values_view_hides_failure_reason": True,
    "cosmetic_change_is_no_change": False,
    "plain_view_lists_text_changes": True,
    "values_view_lists_respellings": False,
    "change_set_hides_moved_references": True,
    "execution_rereads_references": False,
    "repeated_key": "LastWins",
    "replace_policy_alone_is_no_change": True,
    "rollback_retains_successor": True,
    "deleting_twice_refused": False,
    "deleting_while_updating_refused": False,
}


def facts_under(mode: str) -> dict[str, Any]:
    facts = {
        "deployment_passes_after_prepare": True,
        "rolls_with_prepare": 1,
        "labels_combine": True,
        "doctor_names_the_refusal": True,
        "passes_with_tag_set_first": mode != "Template",
        "passes_with_stack_tag_set_first": mode != "Template",
        "passes_with_size_set_first": mode != "Template",
        "version_updated_twice": mode == "Template",
        "label_resets_size": mode != "Both",
        "raised_size_combines": mode == "Live",
        "token_outlasts_its_roll": True,
        "plain_view_lists_new_version": True,
        "deploy_without_tags_drops_them": True,
        "respelling_shows_as_replacement": True,
        "respelling_replaces": False,
        "moved_reference_alone_is_a_change": False,
        "unedited_resource_rereads_reference": True,
        "moved_parameter_alone_is_a_change": True,
        "parameter_is_read": "at-change-set",
        "yaml_010": "010",
        "yaml_12:30": "12:30",
        "metadata_alone_is_a_change": True,
        "policy_action_with_new_retain": "ReplaceAndDelete",
        "replacement_obeys_new_policy": True,
    }
    if mode != "Live":
        facts["roll_resets_size"] = False
    return facts


def results(sim: Simulator) -> dict[str, Any]:
    return json.loads((sim.folder / "out/results.json").read_text())


def existing(sim: Simulator) -> list[str]:
    report = sim.report()
    nodegroups = [nodegroup["name"] for nodegroup in report["nodegroups"] if not nodegroup["deleted"]]
    return [stack["name"] for stack in report["stacks"]] + nodegroups + report["ssm_parameters"]


def expect_switches(sim: Simulator, switches: dict[str, Any]) -> None:
    # These are someone else's, and must survive.
    sim.run("sim add-nodegroup prod bystander")
    sim.run("sim bootstrap-cdk")
    before = existing(sim)
    sim.run("sim switch " + " ".join(f"{name}={value}" for name, value in switches.items()))
    output = sim.run(COMMAND, typed="yes\n")
    expect_in(output, f"  handler_mode={switches['handler_mode']}\n")
    expect("the switches", results(sim)["switches"], switches)
    expect("the other answers", results(sim)["facts"], facts_under(switches["handler_mode"]))
    expect("what exists", existing(sim), before)


def conformance_under_template(sim: Simulator) -> None:
    expect_switches(sim, TEMPLATE)


def conformance_under_live(sim: Simulator) -> None:
    expect_switches(sim, LIVE)


def conformance_under_both(sim: Simulator) -> None:
    expect_switches(sim, BOTH)


def conformance_needs_a_typed_yes(sim: Simulator) -> None:
    for typed in ("y\n", ""):
        expect_in(sim.run(COMMAND, exits=1, typed=typed), "Nothing was created")
    expect("the writes", sim.report()["writes"], [])


def conformance_cleans_up_after_a_failure(sim: Simulator) -> None:
    sim.run("sim fail-next-roll")
    sim.run("sim fail-resource Other")
    sim.run(f"{COMMAND} --yes --only tokens ssm-reference yaml", exits=1)
    expect("what was inconclusive", list(results(sim)["inconclusive"]), ["tokens", "ssm-reference"])
    expect("the last experiment's answer", results(sim)["switches"]["repeated_key"], "FirstWins")
    expect("what exists", existing(sim), [])


def conformance_names_what_it_cannot_delete(sim: Simulator) -> None:
    sim.run("sim fault deny --action DeleteStack")
    output = sim.run(f"{COMMAND} --yes --only ssm-parameter yaml", exits=3)
    expect("how many things exist", len(existing(sim)), 1)
    expect_in(output, f"aws cloudformation delete-stack --stack-name {existing(sim)[0]}\n")


def conformance_cleans_up_after_ctrl_c(sim: Simulator) -> None:
    sim.run("sim switch tags_combine=false")
    sim.run("sim hold-rolls")
    script = sim.start(f"{COMMAND} --yes --only plain yaml")
    wait_for_more(sim, script, "rolls", than=0)
    # A terminal signals the whole process group.
    os.killpg(script.pid, signal.SIGINT)
    # The clean-up has to meet a stack that is still busy.
    wait_for_more(sim, script, "requests", than=sim.report()["requests"])
    sim.run("sim release-rolls")
    sim.finish(script, exits=130)
    expect("the answers", results(sim)["switches"], {})
    expect("what exists", existing(sim), [])


def wait_for_more(sim: Simulator, script: subprocess.Popen[str], count: str, than: int) -> None:
    while script.poll() is None and sim.report()[count] <= than:
        time.sleep(0.2)


CHECKS = [
    conformance_under_template,
    conformance_under_live,
    conformance_under_both,
    conformance_cleans_up_after_ctrl_c,
    conformance_cleans_up_after_a_failure,
    conformance_names_what_it_cannot_delete,
    conformance_needs_a_typed_yes,
]
