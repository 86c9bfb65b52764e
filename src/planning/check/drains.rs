//! Rules about nodegroups that go, with a drain or without one.

use super::facts::NodegroupFacts;
use super::identity::name_collision;
use super::listed::listed;
use super::sizes::max_size;
use crate::model::plan::{AfterDrain, Code, Finding, Nodes, Plan, Severity, advice};
use crate::planning::inspect::{Diff, Handover, Inspection, Retention};

pub fn undrained_removal(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    let what = match facts.planned.nodes {
        Nodes::Replaced => "replaced",
        Nodes::Deleted => "deleted",
        Nodes::Kept | Nodes::Rolled | Nodes::Created => return None,
    };
    let live = diff.reading.as_ref().map(|reading| &reading.live);
    let has_no_pods = live.is_some_and(|live| live.size() == 0 || live.has_drain_taint());
    // A deployment that fails on the name deletes nothing, and has a finding of its own.
    let stays = diff.retention == Retention::Retained || diff.custom().is_some() || name_collision(facts).is_some();
    if facts.plan.drains.is_some() || has_no_pods || stays {
        return None;
    }
    let message = format!(
        "{} is {what} without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes \
         whatever the disruption budgets say",
        facts.address()
    );
    Some(facts.warning(Code::UndrainedRemoval, message).help(advice::DRAIN_FIRST))
}

pub fn successors_too_small(inspection: &Inspection, plan: &Plan) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for drain in plan.all_drains() {
        for successor in &drain.successors {
            let address = successor.resource.within(&drain.address.stack);
            let Some(diff) = inspection.diffs.iter().find(|diff| diff.address == address) else { continue };
            let (Some(size), Some(most)) = (successor.size, max_size(diff)) else { continue };
            if size <= most || findings.iter().any(|finding| finding.is_on(&address)) {
                continue;
            }
            let message =
                format!("{address} needs {size} nodes to take the place of the old ones, and its MaxSize is {most}");
            let finding = Finding::on(Severity::error_if(drain.certain), Code::ScaleIn, &address, message);
            findings.push(finding.help(format!("raise MaxSize to {size}, or accept this if the pods fit on fewer")));
        }
    }
    findings
}

/// A drain that waits for no deployment runs first. Any other may find that another stack has deployed before it.
pub fn losses_before_drains(handover: &Handover, plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (stack, losses) in &handover.losses_in_other_stacks {
        if plan.all_drains().iter().any(|drain| drain.address.stack == *stack && !drain.after.is_empty()) {
            findings.extend(losses.iter().cloned());
        }
    }
    findings
}

/// The stack that a nodegroup moves to may need a new value from the one that it leaves, and so has to deploy after it.
pub fn successors_too_late(inspection: &Inspection, handover: &Handover, plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for old in &handover.retirements {
        let Some(drain) = plan.all_drains().iter().find(|drain| drain.address == old.address) else { continue };
        let is_too_late = |new: &&Diff| {
            let creating = plan.deployments.iter().position(|deployment| deployment.stack == new.address.stack);
            creating.zip(drain.before).is_some_and(|(creating, removing)| creating > removing)
        };
        if let Some(new) = inspection.diffs.iter().filter(|diff| old.may_move_to(diff)).find(is_too_late) {
            let message = format!(
                "{} would be drained before {} of {} exists, because that stack has to deploy after the removal",
                old.address, new.address, new.address.stack.name
            );
            let finding = Finding::on(Severity::Error, Code::CannotHold, &old.address, message);
            findings.push(finding.help(advice::DRAIN_BY_HAND));
        }
    }
    findings
}

/// A release that knows no drains cannot read this code. So it refuses a saved plan that it would run without them.
pub fn drains_planned(plan: &Plan) -> Option<Finding> {
    let first = plan.all_drains().first()?;
    let mut addresses: Vec<_> = plan.all_drains().iter().map(|drain| &drain.address).collect();
    addresses.sort();
    addresses.dedup();
    let message = format!("ngplan moves the pods of {} through the Kubernetes API", listed(addresses));
    let mut finding = Finding::on_stack(Severity::Note, Code::DrainPlanned, &first.address.stack, message);
    for drain in plan.all_drains().iter().filter(|drain| drain.after.is_empty() && drain.then == AfterDrain::Delete) {
        if let Some(name) = &drain.name {
            finding
                .details
                .push(format!("{name} is left from a replacement of {} that was not finished", drain.address));
        }
    }

    let temporary_names = plan.deployments.iter().flat_map(|deployment| &deployment.bridge.temporary_names);
    let mut details = Vec::new();
    for temporary in temporary_names {
        let (resource, name) = (&temporary.resource, &temporary.name);
        details.push(format!("{resource} keeps its name, so the pods move twice: to {name}, and back"));
    }
    details.sort();
    details.dedup();
    if !details.is_empty() {
        finding = finding.help("with a new NodegroupName, or none, they would move once");
    }
    finding.details.extend(details);
    Some(finding)
}
