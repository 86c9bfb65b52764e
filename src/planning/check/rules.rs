//! Lists every rule, and runs them. Findings of one severity appear in a plan in the order of these lists.

use super::facts::NodegroupFacts;
use super::purpose::Purpose;
use super::{
    capacity, config, control_plane, custom, deployments, drains, exports, identity, new_nodes, renames, rollback,
    rolls, route, stages, versions, wait,
};
use crate::model::plan::{Finding, Plan};
use crate::planning::inspect::Inspection;
use crate::planning::sequence::Import;

type NodegroupRule = fn(&NodegroupFacts<'_>) -> Option<Finding>;

/// These run only for a nodegroup that changes, so that an oddity in one that does not never blocks a plan.
const WHERE_IT_CHANGES: &[NodegroupRule] = &[
    identity::name_collision,
    identity::possible_replacement,
    identity::launch_template_swapped,
    rolls::launch_template_version_missing,
    versions::custom_ami_with_version,
    versions::release_mismatch,
    versions::not_reachable,
    versions::downgrade,
    rolls::tag_only_roll,
    rolls::forced_roll,
    capacity::invalid_scaling,
    capacity::capacity_block_not_empty,
    capacity::scale_in,
    capacity::lowered_from_outgrown_size,
    capacity::possible_successor_starts_smaller,
    capacity::desired_size_reset,
    capacity::desired_size_drift,
    capacity::drifted_size_under_roll,
    config::invalid_config,
    config::evicting_taint,
    new_nodes::unlisted_ami_type,
    new_nodes::unlisted_capacity_type,
    config::unknown_property,
    route::cannot_hold,
    route::version_drift,
    route::stack_left_behind,
    route::left_to_deployment,
    custom::two_writers,
    custom::unsafe_handover,
    custom::roll_outlasts_timeout,
];

/// These run for every nodegroup.
const EVERYWHERE: &[NodegroupRule] = &[
    rolls::change_not_rolled_out,
    versions::version_skew,
    versions::nodes_behind_cluster,
    rolls::launch_template_ahead,
    custom::refused_property,
    drains::undrained_removal,
];

pub fn findings(inspection: &Inspection, plan: &Plan, imports: &[Import], purpose: Purpose) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (diff, planned) in inspection.diffs.iter().zip(&plan.nodegroups) {
        findings.extend(of_nodegroup(&NodegroupFacts { diff, planned, plan, inspection }));
    }
    findings.extend(inspection.upgrades.iter().filter_map(control_plane::impossible_move));
    if plan.drains.is_some() {
        if let Some(handover) = &inspection.handover {
            findings.extend(drains::losses_before_drains(handover, plan));
            findings.extend(drains::successors_too_late(inspection, handover, plan));
        }
        findings.extend(drains::successors_too_small(inspection, plan));
        findings.extend(drains::drains_planned(plan));
    } else {
        findings.extend(renames::successors_start_smaller(inspection, plan.route));
    }
    findings.extend(exports::exports_in_use(inspection, imports));
    if let Some(finding) = rollback::replacement_without_rollback(plan) {
        findings.push(finding);
    }
    findings.extend(stages::across_stacks(inspection));
    findings.extend(deployments::early_removals(plan));
    if let Some(finding) = deployments::prepare_needs_apply(plan, purpose) {
        findings.push(finding);
    }
    findings.extend(deployments::change_sets_deleted(inspection, plan, purpose));
    findings.extend(wait::rolls_outlast_wait(inspection, plan, purpose));
    for stack in inspection.stacks.iter().filter(|stack| stack.selected) {
        if let Some(finding) = deployments::stack_not_deployed(stack, plan) {
            findings.push(finding);
        }
        if let Some(finding) = deployments::stack_tag_kept(stack, plan, purpose) {
            findings.push(finding);
        }
    }
    findings
}

fn of_nodegroup(facts: &NodegroupFacts<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if facts.diff.changes_anything() || !facts.planned.calls.is_empty() {
        findings.extend(WHERE_IT_CHANGES.iter().filter_map(|rule| rule(facts)));
        findings.extend(new_nodes::launch_findings(facts));
    }
    findings.extend(EVERYWHERE.iter().filter_map(|rule| rule(facts)));
    // A custom resource accepts findings about itself with its `Allow` property.
    if let Some(custom) = facts.diff.custom() {
        for finding in &mut findings {
            finding.allowed = custom.allow.contains(&finding.code);
        }
    }
    findings
}
