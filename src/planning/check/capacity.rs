//! Rules about sizes.

use super::facts::NodegroupFacts;
use super::outcome::{settings_after, size_after_reset};
use super::sizes::{is_lowered, old_desired_size, start_size};
use crate::model::nodegroup::{Property, Scaling, Settings};
use crate::model::plan::{Call, Code, Finding, Kind, Severity};

fn outcome(facts: &NodegroupFacts<'_>) -> Settings {
    settings_after(facts.diff, facts.plan.route)
}

pub fn invalid_scaling(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let problem = scaling_problem(&facts.diff.to).or_else(|| scaling_problem(&outcome(facts)))?;
    let message = format!("{}: {problem}", facts.address());
    let help = "keep MinSize <= DesiredSize <= MaxSize, and MaxUnavailable <= MaxSize; a size that is not given is \
                the live one";
    Some(facts.error(Code::InvalidScaling, message).help(help))
}

#[derive(Clone, Copy)]
struct NamedSize {
    name: &'static str,
    size: Option<i32>,
}

fn scaling_problem(settings: &Settings) -> Option<String> {
    let Scaling { min_size, max_size, desired_size } = settings.scaling();
    let min = NamedSize { name: "MinSize", size: min_size };
    let max = NamedSize { name: "MaxSize", size: max_size };
    let desired = NamedSize { name: "DesiredSize", size: desired_size };
    let unavailable = NamedSize { name: "MaxUnavailable", size: settings.max_unavailable() };
    for (lower, upper) in [(min, max), (min, desired), (desired, max), (unavailable, max)] {
        if let (Some(lower_size), Some(upper_size)) = (lower.size, upper.size)
            && lower_size > upper_size
        {
            return Some(format!("{} {lower_size} is above {} {upper_size}", lower.name, upper.name));
        }
    }
    for (named, least) in [(min, 0), (desired, 0), (max, 1)] {
        if named.size.is_some_and(|size| size < least) {
            return Some(format!("{} is below {least}", named.name));
        }
    }
    None
}

pub fn capacity_block_not_empty(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    if !facts.diff.is_capacity_block() {
        return None;
    }
    let calls = &facts.planned.calls;
    let roll = calls.iter().position(|call| call.request.rolls())?;
    let is_resized_first = calls[..roll].iter().any(Call::resizes);
    let sizes = if is_resized_first { outcome(facts).scaling() } else { facts.diff.current().scaling() };
    let size = sizes.desired_size?;
    if size <= 0 {
        return None;
    }
    let severity = Severity::error_if(facts.diff.certainly_rolls());
    let address = facts.address();
    let message =
        format!("{address} is a Capacity Block nodegroup with {size} nodes, and EKS rolls one only when it is empty");
    let help = "set MinSize and DesiredSize to 0 in the same change";
    Some(facts.finding(severity, Code::CapacityBlockNotEmpty, message).help(help))
}

pub fn scale_in(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let live = facts.live_size()?;
    if facts.diff.is_replaced() {
        return successor_starts_smaller(facts, live);
    }
    let size = unasked_smaller_size(facts, live)?;
    let address = facts.address();
    // After a failure with no rollback, the deployed template already has the new size, lowered or not.
    let doubt = if facts.is_half_deployed() {
        "and the failed deployment hides whether DesiredSize was lowered"
    } else {
        "although DesiredSize is not lowered"
    };
    let message =
        format!("{address} would fall from {live} nodes to {size}, {doubt}. Scaling in ignores disruption budgets");
    let help = if facts.is_direct() || facts.diff.to.scaling().desired_size.is_none() {
        format!("keep MaxSize at {live} or more, or lower DesiredSize yourself")
    } else {
        format!("set DesiredSize to {live}, or remove it so that the autoscaler keeps the size")
    };
    Some(facts.error(Code::ScaleIn, message).help(help))
}

/// The size that the nodegroup would fall to, if that is below `live` and the user did not lower it.
fn unasked_smaller_size(facts: &NodegroupFacts<'_>, live: i32) -> Option<i32> {
    let diff = facts.diff;
    if facts.is_direct() {
        let (_, size) = diff.goal.unasked_scale_in(diff.current())?;
        return Some(size);
    }
    if !diff.changes(&Property::ScalingConfig) || is_lowered(diff, diff) {
        return None;
    }
    let size = outcome(facts).scaling().desired_size?;
    if size < live { Some(size) } else { None }
}

fn successor_starts_smaller(facts: &NodegroupFacts<'_>, live: i32) -> Option<Finding> {
    let size = smaller_start(facts, live)?;
    let address = facts.address();
    let message = format!(
        "{address} has {live} nodes, and its successor would start with {size}. It inherits no size, and deleting \
         the old nodes ignores disruption budgets"
    );
    let help = format!("set DesiredSize to {live}, within MaxSize, for this deployment");
    Some(facts.error(Code::ScaleIn, message).help(help))
}

/// Whoever lowers DesiredSize from 3 to 2 means to lose one node, and may not know that the autoscaler has made 30.
pub fn lowered_from_outgrown_size(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let live = facts.live_size()?;
    let from = old_desired_size(facts.diff)?;
    let to = facts.diff.to.scaling().desired_size?;
    if to >= from || live <= from {
        return None;
    }
    let address = facts.address();
    let message = format!(
        "{address} would fall from {live} nodes to {to}, although DesiredSize is lowered only from {from}. Scaling \
         in ignores disruption budgets"
    );
    let help = format!("to keep the nodes, set DesiredSize to {live}, within MaxSize");
    Some(facts.warning(Code::ScaleIn, message).help(help))
}

pub fn possible_successor_starts_smaller(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    if !facts.diff.is_kept() || facts.diff.edits_of(Kind::Replacement).next().is_none() {
        return None;
    }
    let live = facts.live_size()?;
    let size = smaller_start(facts, live)?;
    let address = facts.address();
    let message = format!(
        "{address} has {live} nodes. If a new {address} takes its place, that starts with {size}, since it inherits \
         no size"
    );
    let help = format!("set DesiredSize to {live}, within MaxSize, for this deployment");
    Some(facts.warning(Code::ScaleIn, message).help(help))
}

/// The size that its successor starts with, if that is below `live` and the user did not lower it.
fn smaller_start(facts: &NodegroupFacts<'_>, live: i32) -> Option<i32> {
    let diff = facts.diff;
    // A drain brings the successor to the old size first.
    if facts.plan.drains(&diff.address) {
        return None;
    }
    let size = start_size(diff)?;
    if size < live && !is_lowered(diff, diff) { Some(size) } else { None }
}

pub fn desired_size_reset(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    if !diff.is_kept() || !diff.changes(&Property::ScalingConfig) || facts.is_direct() {
        return None;
    }
    let declared = diff.new.at("ScalingConfig.DesiredSize");
    if declared.is_absent() {
        return None;
    }
    let address = facts.address();
    let message = match declared.shown() {
        // With both sizes known, `scale_in` gives a definite answer.
        Some(_) if facts.live_size().is_some() => return None,
        Some(size) => format!(
            "changing ScalingConfig sets {address} to its DesiredSize of {size}, whatever the autoscaler has made it"
        ),
        None => {
            format!("changing ScalingConfig may set {address} to its DesiredSize, whatever the autoscaler has made it")
        }
    };
    let help = if diff.reading.as_ref().is_some_and(|reading| reading.busy) {
        "an update is running, which hides the live size; plan again once it is over, or remove DesiredSize"
    } else {
        "plan against the deployed stack to compare with the live size, or remove DesiredSize"
    };
    Some(facts.warning(Code::DesiredSizeReset, message).help(help))
}

pub fn desired_size_drift(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let declared = size_after_reset(facts.diff, &facts.planned.calls, facts.plan.route, facts.inspection)?;
    let live = facts.live_size()?;
    let address = facts.address();
    let message = format!(
        "{address} has {live} nodes and declares a DesiredSize of {declared}; whether CloudFormation resets the size \
         with other config is not established"
    );
    Some(facts.warning(Code::DesiredSizeDrift, message).help("remove DesiredSize, which leaves the size as it is"))
}

/// A handler that compares live state counts the size as a second change, and fails the deployment that rolls. By then
/// a control plane may have been upgraded, or other nodegroups rolled, so the user has to know beforehand.
pub fn drifted_size_under_roll(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    if facts.is_direct()
        || !diff.rolls()
        || diff.changes(&Property::ScalingConfig)
        || desired_size_drift(facts).is_some()
    {
        return None;
    }
    let live = facts.live_size()?;
    let declared = diff.from.scaling().desired_size?;
    if live == declared {
        return None;
    }
    let mut message = format!(
        "{} has {live} nodes and declares a DesiredSize of {declared}; CloudFormation may count that as another \
         change, and refuse the roll",
        facts.address()
    );
    if diff.cluster.upgraded_by.is_some() {
        message += ", after a control-plane upgrade that cannot be undone";
    }
    Some(facts.warning(Code::DesiredSizeDrift, message).help("remove DesiredSize, which leaves the size as it is"))
}
