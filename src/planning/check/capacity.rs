//! Rules about sizes.

use super::Subject;
use crate::model::nodegroup::{Property, Scaling, Settings};
use crate::model::plan::{Call, Code, Finding, Kind, Severity};
use crate::planning::inspect::{Diff, Presence};

fn live_size(it: &Subject<'_>) -> Option<i32> {
    it.diff.reading.as_ref()?.settled_size()
}

/// The settings once the calls are made. CloudFormation sends what is declared, and EKS keeps the rest.
fn outcome(it: &Subject<'_>) -> Settings {
    let (diff, declared) = (it.diff, it.diff.to.scaling());
    let Some(reading) = diff.live_nodegroup() else { return diff.to.clone() };
    let mut live = reading.live.settings.clone();
    if reading.busy {
        live.scaling_config = None;
    }
    let mut outcome = diff.goal.applied_to(&live);
    if !it.is_direct() && diff.edit(&Property::ScalingConfig).is_some_and(|edit| edit.known) {
        let (min_size, max_size) = (outcome.scaling().min_size, outcome.scaling().max_size);
        let kept = live.scaling().desired_size.map(|size| size.min(max_size.unwrap_or(size)));
        outcome.scaling_config = Some(Scaling { min_size, max_size, desired_size: declared.desired_size.or(kept) });
    }
    outcome
}

pub fn invalid_scaling(it: &Subject<'_>) -> Option<Finding> {
    let problem = |settings: &Settings| {
        let Scaling { min_size, max_size, desired_size } = settings.scaling();
        let (min, max, desired) = (("MinSize", min_size), ("MaxSize", max_size), ("DesiredSize", desired_size));
        let in_order =
            [(min, max), (min, desired), (desired, max), (("MaxUnavailable", settings.max_unavailable()), max)];
        let out_of_order = in_order.into_iter().find_map(|((low, a), (high, b))| {
            a.zip(b).filter(|(a, b)| a > b).map(|(a, b)| format!("{low} {a} is above {high} {b}"))
        });
        let too_low = [(min, 0), (desired, 0), (max, 1)]
            .into_iter()
            .find(|((_, size), least)| size.is_some_and(|size| size < *least));
        out_of_order.or(too_low.map(|((name, _), least)| format!("{name} is below {least}")))
    };
    let problem = problem(&it.diff.to).or_else(|| problem(&outcome(it)))?;
    let help = "keep MinSize <= DesiredSize <= MaxSize, and MaxUnavailable <= MaxSize; a size that is not given is the live one";
    it.error(Code::InvalidScaling, format!("{it}: {problem}"), help)
}

pub fn capacity_block_not_empty(it: &Subject<'_>) -> Option<Finding> {
    let roll = it.planned.calls.iter().position(|call| call.request.rolls()).filter(|_| it.diff.is_capacity_block())?;
    let is_resized_first =
        it.planned.calls[..roll].iter().any(|call: &Call| call.properties.contains(&Property::ScalingConfig));
    let size = if is_resized_first { outcome(it).scaling() } else { it.diff.current().scaling() }
        .desired_size
        .filter(|size| *size > 0)?;
    let message =
        format!("{it} is a Capacity Block nodegroup with {size} nodes, and EKS rolls one only when it is empty");
    let is_in_doubt = it.diff.edits_of(Kind::Version).all(|edit| !edit.change.certain);
    let severity = if is_in_doubt { Severity::Warning } else { Severity::Error };
    it.finding(severity, Code::CapacityBlockNotEmpty, message, "set MinSize and DesiredSize to 0 in the same change")
}

pub fn scale_in(it: &Subject<'_>) -> Option<Finding> {
    let (diff, live) = (it.diff, live_size(it)?);
    if diff.is_replaced() {
        let size = smaller_start(diff, live)?;
        let message = format!(
            "{it} has {live} nodes, and its successor would start with {size}. It inherits no size, and deleting the old nodes ignores disruption budgets"
        );
        return it.error(
            Code::ScaleIn,
            message,
            format!("set DesiredSize to {live}, within MaxSize, for this deployment"),
        );
    }
    let size = if it.is_direct() {
        diff.goal.unasked_scale_in(diff.current())?.1
    } else if diff.changes(&Property::ScalingConfig) && !is_lowered(diff, diff) {
        outcome(it).scaling().desired_size.filter(|size| *size < live)?
    } else {
        return None;
    };
    let message = format!(
        "{it} would fall from {live} nodes to {size}, although DesiredSize is not lowered. Scaling in ignores disruption budgets"
    );
    let help = match it.is_direct() || diff.to.scaling().desired_size.is_none() {
        true => format!("keep MaxSize at {live} or more, or lower DesiredSize yourself"),
        false => format!("set DesiredSize to {live}, or remove it so that the autoscaler keeps the size"),
    };
    it.error(Code::ScaleIn, message, help)
}

/// Whoever lowers DesiredSize from 3 to 2 means to lose one node, and may not know that the autoscaler has made 30.
pub fn lowered_from_outgrown_size(it: &Subject<'_>) -> Option<Finding> {
    let (live, from, to) = (live_size(it)?, old_desired_size(it.diff)?, it.diff.to.scaling().desired_size?);
    if to >= from || live <= from {
        return None;
    }
    let message = format!(
        "{it} would fall from {live} nodes to {to}, although DesiredSize is lowered only from {from}. Scaling in ignores disruption budgets"
    );
    it.warning(Code::ScaleIn, message, format!("to keep the nodes, set DesiredSize to {live}, within MaxSize"))
}

pub fn possible_successor_starts_smaller(it: &Subject<'_>) -> Option<Finding> {
    if !it.diff.is_kept() || it.diff.edits_of(Kind::Replacement).next().is_none() {
        return None;
    }
    let live = live_size(it)?;
    let size = smaller_start(it.diff, live)?;
    let message = format!(
        "{it} has {live} nodes. If a new {it} takes its place, that starts with {size}, since it inherits no size"
    );
    it.warning(Code::ScaleIn, message, format!("set DesiredSize to {live}, within MaxSize, for this deployment"))
}

/// The size that its successor starts with, if that is below `live` and the user did not lower it.
fn smaller_start(diff: &Diff, live: i32) -> Option<i32> {
    let size = start_size(diff)?;
    if size < live && !is_lowered(diff, diff) { Some(size) } else { None }
}

/// The size that a new nodegroup starts with.
pub fn start_size(diff: &Diff) -> Option<i32> {
    /// What EKS gives a nodegroup that has no ScalingConfig.
    const DEFAULT_SIZE: i32 = 2;
    let (declared, sizes) = (diff.new.field("ScalingConfig"), diff.to.scaling());
    match (declared.field("DesiredSize").is_absent(), declared.field("MinSize").is_absent()) {
        (false, _) => sizes.desired_size,
        (true, false) => sizes.min_size,
        (true, true) => Some(DEFAULT_SIZE),
    }
}

pub fn old_desired_size(diff: &Diff) -> Option<i32> {
    diff.old.at("ScalingConfig.DesiredSize").shown()?.parse().ok()
}

pub fn is_lowered(predecessor: &Diff, successor: &Diff) -> bool {
    old_desired_size(predecessor).zip(successor.to.scaling().desired_size).is_some_and(|(from, to)| to < from)
}

pub fn desired_size_reset(it: &Subject<'_>) -> Option<Finding> {
    let diff =
        Some(it.diff).filter(|diff| diff.is_kept() && diff.changes(&Property::ScalingConfig) && !it.is_direct())?;
    let declared = Some(diff.new.at("ScalingConfig.DesiredSize")).filter(|size| !size.is_absent())?;
    let message = match declared.shown() {
        Some(_) if live_size(it).is_some() => return None,
        Some(size) => format!(
            "changing ScalingConfig sets {it} to its DesiredSize of {size}, whatever the autoscaler has made it"
        ),
        None => format!("changing ScalingConfig may set {it} to its DesiredSize, whatever the autoscaler has made it"),
    };
    let help = match diff.reading.as_ref().is_some_and(|reading| reading.busy) {
        true => "an update is running, which hides the live size; plan again once it is over, or remove DesiredSize",
        false => "plan against the deployed stack to compare with the live size, or remove DesiredSize",
    };
    it.warning(Code::DesiredSizeReset, message, help)
}

pub fn desired_size_drift(it: &Subject<'_>) -> Option<Finding> {
    let diff = Some(it.diff).filter(|diff| diff.presence == Presence::Stays && diff.is_kept() && !it.is_direct())?;
    // `scale_in` judges the deployment that resizes. Those before it hold the old DesiredSize.
    let resize = it.planned.calls.iter().find(|call| call.properties.contains(&Property::ScalingConfig));
    let is_before_resize = |call: &Call| resize.is_none_or(|resize| call.deployment < resize.deployment);
    let has_other_config = it.planned.calls.iter().any(|call| !call.request.rolls() && is_before_resize(call))
        || diff.changes(&Property::ForceUpdateEnabled)
        || it.inspection.stack(&diff.address.stack).is_some_and(|stack| stack.is_half_deployed);
    let (live, declared) = live_size(it)
        .zip(diff.from.scaling().desired_size)
        .filter(|(live, declared)| has_other_config && live > declared)?;
    let message = format!(
        "{it} has {live} nodes and declares a DesiredSize of {declared}; whether CloudFormation resets the size with other config is not established"
    );
    it.warning(Code::DesiredSizeDrift, message, "remove DesiredSize, which leaves the size as it is")
}
