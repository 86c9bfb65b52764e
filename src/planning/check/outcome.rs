//! Works out what a nodegroup has once its calls are made.

use super::sizes::is_lowered;
use crate::model::nodegroup::{Property, Settings};
use crate::model::plan::{Call, Route, ScaleIn};
use crate::planning::inspect::{Diff, Inspection};

/// Whether ngplan or its custom resource makes the calls. Those start from live values, and CloudFormation's do not.
pub fn is_direct(diff: &Diff, route: Route) -> bool {
    route == Route::Direct || diff.custom().is_some()
}

pub fn settings_after(diff: &Diff, route: Route) -> Settings {
    let Some(reading) = diff.live_nodegroup() else { return diff.to.clone() };
    let mut live = reading.live.settings.clone();
    // A running roll raises the sizes for a while.
    if reading.busy {
        live.scaling_config = None;
    }
    let mut outcome = diff.goal.applied_to(&live);
    // CloudFormation sends the DesiredSize that is declared. Without one, EKS keeps the live size, up to MaxSize.
    if !is_direct(diff, route) && diff.edit(&Property::ScalingConfig).is_some_and(|edit| edit.known) {
        let sizes = outcome.scaling_config.get_or_insert_default();
        let max_size = sizes.max_size.unwrap_or(i32::MAX);
        let kept = live.scaling().desired_size.map(|size| size.min(max_size));
        sizes.desired_size = diff.to.scaling().desired_size.or(kept);
    }
    outcome
}

/// The declared size, if it is below the live one and CloudFormation may send it along with other config.
pub fn size_after_reset(diff: &Diff, calls: &[Call], route: Route, inspection: &Inspection) -> Option<i32> {
    if is_direct(diff, route) {
        return None;
    }
    let live = diff.live_nodegroup()?.settled_size()?;
    let declared = diff.from.scaling().desired_size?;
    let is_half_deployed = inspection.is_half_deployed(&diff.address.stack);
    if declared < live && (is_half_deployed || gets_config_with_old_size(diff, calls)) { Some(declared) } else { None }
}

/// Whether a deployment changes config while it still declares the old DesiredSize. The deployment that changes
/// ScalingConfig does not count, because it is judged by its new sizes.
fn gets_config_with_old_size(diff: &Diff, calls: &[Call]) -> bool {
    if diff.changes(&Property::ForceUpdateEnabled) {
        return true;
    }
    let mut config_calls = calls.iter().filter(|call| !call.request.rolls());
    match calls.iter().find(|call| call.resizes()) {
        Some(resize) => config_calls.any(|call| call.deployment < resize.deployment),
        None => config_calls.next().is_some(),
    }
}

/// Any fall counts, whether the user asked for it or not.
pub fn fall_in_size(diff: &Diff, calls: &[Call], route: Route, inspection: &Inspection) -> Option<ScaleIn> {
    fall_by_new_sizes(diff, route)
        .or_else(|| Some(ScaleIn { to: Some(size_after_reset(diff, calls, route, inspection)?), certain: false }))
}

fn fall_by_new_sizes(diff: &Diff, route: Route) -> Option<ScaleIn> {
    if !diff.is_kept() {
        return None;
    }
    let edit = diff.edit(&Property::ScalingConfig)?;
    if !edit.known {
        return Some(ScaleIn { to: None, certain: false });
    }
    if let Some(live) = diff.reading.as_ref().and_then(|reading| reading.settled_size()) {
        let sizes = settings_after(diff, route).scaling();
        let to = sizes.desired_size.unwrap_or(live).min(sizes.max_size.unwrap_or(live));
        return if to < live { Some(ScaleIn { to: Some(to), certain: true }) } else { None };
    }
    let (from, to) = (diff.from.scaling(), diff.to.scaling());
    if is_lowered(diff, diff) {
        return Some(ScaleIn { to: to.desired_size, certain: true });
    }
    // An autoscaler may have taken the nodegroup anywhere up to its old MaxSize.
    let reset = if is_direct(diff, route) { None } else { to.desired_size };
    let most = reset.or(to.max_size)?;
    if from.max_size.is_none_or(|old_max| most < old_max) {
        Some(ScaleIn { to: Some(most), certain: false })
    } else {
        None
    }
}
