//! Assembles a plan from an inspection, by sequencing it and then checking it.

use std::time::Duration;

use super::check::{self, Purpose};
use super::inspect::{ClusterUpgrade, Diff, Inspection, Presence, Retention, declared_name};
use super::sequence::{Sequence, Steps, Strategy, roll};
use crate::model::nodegroup::{Goal, NodegroupName, Reading, Settings};
use crate::model::plan::{Code, ControlPlane, Nodegroup, Nodes, Plan, Route, Source};

#[derive(Clone, Default)]
pub struct Policy {
    pub strategy: Strategy,
    pub allow: Vec<Code>,
    pub purpose: Purpose,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the Lambda drains nothing"))]
    pub drain_timeout: DrainTimeout,
}

/// How long a drain may go without progress.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the Lambda drains nothing"))]
pub struct DrainTimeout(pub Duration);

impl Default for DrainTimeout {
    /// This is as long as EKS gives a node in a roll.
    fn default() -> Self {
        Self(Duration::from_secs(15 * 60))
    }
}

pub fn plan(inspection: &Inspection, source: Source, policy: &Policy) -> Plan {
    let cycles = check::cycles(inspection);
    let sequence = if cycles.is_empty() {
        Sequence::of(inspection, policy.strategy)
    } else {
        Sequence::without_deployments(inspection, policy.strategy)
    };
    let Strategy { route, order, max_parallel } = policy.strategy;
    let mut nodegroups = Vec::new();
    for (diff, steps) in inspection.diffs.iter().zip(sequence.nodegroups) {
        nodegroups.push(nodegroup(diff, steps, route, inspection, &source));
    }
    let mut plan = Plan {
        format_version: Plan::format_version_for(sequence.drains.as_deref()),
        route,
        order,
        max_parallel,
        source,
        stacks: inspection.stacks.iter().filter(|stack| stack.selected).map(|stack| stack.binding.clone()).collect(),
        nodegroups,
        control_planes: inspection.upgrades.iter().map(control_plane).collect(),
        deployments: sequence.deployments,
        drains: sequence.drains,
        findings: Vec::new(),
    };
    let from_rules = check::findings(inspection, &plan, &sequence.imports, policy.purpose);
    plan.findings = [cycles, from_rules, inspection.findings.clone()].concat();
    plan.findings.sort_by_key(|finding| finding.severity);
    plan.allow(&policy.allow);
    plan
}

fn nodegroup(diff: &Diff, steps: Steps, route: Route, inspection: &Inspection, source: &Source) -> Nodegroup {
    let (classification, certain) = diff.classification();
    let roll = roll(diff, &steps.calls);
    let nodes = match diff.presence {
        Presence::Created => Nodes::Created,
        Presence::Deleted => Nodes::Deleted,
        Presence::Stays if diff.is_replaced() => Nodes::Replaced,
        Presence::Stays if roll.is_some() => Nodes::Rolled,
        Presence::Stays => Nodes::Kept,
    };
    Nodegroup {
        address: diff.address.clone(),
        construct_path: diff.construct_path.clone(),
        custom_resource: diff.custom().is_some(),
        name: name_to_show(diff, source),
        classification,
        certain,
        nodes,
        size: diff.reading.as_ref().and_then(Reading::settled_size),
        roll,
        scale_in: check::fall_in_size(diff, &steps.calls, route, inspection),
        name_collides: check::successor_has_its_name(diff, inspection),
        may_be_deleted: diff.presence == Presence::Stays && !diff.presence_is_certain,
        retained: nodes == Nodes::Deleted && diff.retention == Retention::Retained,
        updating: diff.reading.as_ref().is_some_and(|reading| reading.busy),
        changes: diff.edits.iter().map(|edit| edit.change.clone()).collect(),
        calls: steps.calls,
        observed: observed(diff, steps.goal.as_ref()),
        goal: if route == Route::Direct { steps.goal } else { None },
    }
}

/// Against AWS, a deleted nodegroup with no name is one that EKS does not have. So only offline is its old one taken.
fn name_to_show(diff: &Diff, source: &Source) -> Option<NodegroupName> {
    if diff.has_secret_name() {
        return None;
    }
    if diff.presence == Presence::Deleted && matches!(source, Source::Offline) {
        return diff.name.clone().or_else(|| declared_name(&diff.old));
    }
    diff.name.clone()
}

/// The live values that the plan would change, so that a later run can tell whether someone else has changed them.
fn observed(diff: &Diff, direct_goal: Option<&Goal>) -> Option<Settings> {
    let reading = diff.live_nodegroup()?;
    let goal = match direct_goal {
        Some(goal) => goal,
        None if diff.custom().is_none() && !diff.edits.is_empty() => &diff.goal,
        None => return None,
    };
    let mut observed = goal.touched(&reading.live.settings);
    // A running roll raises the sizes for a while.
    if reading.busy {
        observed.scaling_config = None;
    }
    Some(observed)
}

fn control_plane(upgrade: &ClusterUpgrade) -> ControlPlane {
    ControlPlane {
        address: upgrade.address.clone(),
        from: upgrade.from.map(|minor| minor.to_string()),
        to: upgrade.to.map(|minor| minor.to_string()),
    }
}
