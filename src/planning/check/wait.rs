//! Whether the user's own deploy command will wait long enough for the rolls that are left to it.

use std::collections::BTreeMap;

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::purpose::Purpose;
use super::sizes::declared_size;
use crate::model::plan::{Address, Code, Finding, Nodegroup, Plan, Route, Severity, advice};
use crate::planning::inspect::{Diff, Inspection};
use crate::planning::sequence::config_of_roll;

/// `aws cloudformation deploy` and `sam deploy` ask 120 times, 30 seconds apart.
const MINUTES_WAITED: i32 = 60;

pub fn rolls_outlast_wait(inspection: &Inspection, plan: &Plan, purpose: Purpose) -> Vec<Finding> {
    let mut findings = Vec::new();
    if plan.route != Route::Stack || purpose == Purpose::Apply {
        return findings;
    }
    // The minute of the user's deployment at which each nodegroup is done.
    let mut ends = BTreeMap::<&Address, i32>::new();
    for index in in_deployment_order(&inspection.diffs) {
        let diff = &inspection.diffs[index];
        let planned = &plan.nodegroups[index];
        let start = diff.depends_on.iter().filter_map(|other| ends.get(other).copied()).max().unwrap_or(0);
        let nodes = if is_roll_left_to_user(plan, planned) { size(diff, planned) } else { None };
        let minutes = nodes.map_or(0, |nodes| config_of_roll(diff, &planned.calls).roll_minutes(nodes));
        let end = start.saturating_add(minutes);
        ends.insert(&diff.address, end);
        // Of a row of short rolls, only the one that passes the limit is named.
        let passes_limit = start <= MINUTES_WAITED && end > MINUTES_WAITED;
        if let Some(nodes) = nodes
            && (passes_limit || minutes > MINUTES_WAITED)
        {
            findings.push(finding(diff, nodes, minutes, start));
        }
    }
    findings
}

fn finding(diff: &Diff, nodes: i32, minutes: i32, start: i32) -> Finding {
    let mut message =
        format!("your own deployment rolls the {nodes} nodes of {} in about {minutes} minutes", diff.address);
    if start > 0 {
        message += &format!(", after {start} minutes of rolls that DependsOn puts before it");
    }
    message += &format!(", and the AWS CLI and SAM report a failure after {MINUTES_WAITED}");
    Finding::on(Severity::Warning, Code::RollOutlastsWait, &diff.address, message).help(advice::APPLY_WAITS)
}

/// The indexes of the diffs, each after those that it depends on. With a cycle, nothing is deployed.
fn in_deployment_order(diffs: &[Diff]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = diffs.iter().map(|_| graph.add_node(())).collect();
    let by_address: BTreeMap<&Address, _> = diffs.iter().map(|diff| &diff.address).zip(&nodes).collect();
    for (diff, node) in diffs.iter().zip(&nodes) {
        for earlier in diff.depends_on.iter().filter_map(|address| by_address.get(address)) {
            graph.add_edge(**earlier, *node, ());
        }
    }
    toposort(&graph, None).unwrap_or_default().into_iter().map(|node| node.index()).collect()
}

fn is_roll_left_to_user(plan: &Plan, nodegroup: &Nodegroup) -> bool {
    let rolls = nodegroup.calls.iter().filter(|call| call.request.rolls());
    rolls.filter_map(|call| plan.deployments.get(call.deployment?)).any(|deployment| deployment.is_as_written())
}

/// The live size, or else the one that the template starts from. MaxSize would raise an alarm for most nodegroups.
fn size(diff: &Diff, planned: &Nodegroup) -> Option<i32> {
    let live = planned.roll.as_ref()?.nodes;
    live.or_else(|| declared_size(diff, "DesiredSize")).or_else(|| declared_size(diff, "MinSize"))
}
