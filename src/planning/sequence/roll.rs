//! Works out how large a nodegroup is when it rolls, and how fast EKS then goes through its nodes.

use crate::model::nodegroup::{Property, UpdateConfig};
use crate::model::plan::{Call, Request, Roll, settings_after};
use crate::planning::inspect::Diff;

/// `None` if none of the nodegroup's calls rolls it.
pub fn roll(diff: &Diff, calls: &[Call]) -> Option<Roll> {
    let position = calls.iter().position(|call| call.request.rolls())?;
    let nodes = size_after(diff, &calls[..position]);
    let config = config_of_roll(diff, calls);
    Some(Roll {
        nodes,
        at_once: if is_config_known(diff) { nodes_at_once(&config, nodes) } else { None },
        percent_at_once: config.max_unavailable_percentage,
        extra_nodes: extra_nodes(diff, &config, nodes),
        forced: matches!(&calls[position].request, Request::UpdateNodegroupVersion(request) if request.force),
        minutes: nodes.map(|nodes| config.roll_minutes(nodes)),
    })
}

/// A new UpdateConfig counts only if it is set before the roll.
pub fn config_of_roll(diff: &Diff, calls: &[Call]) -> UpdateConfig {
    let mut from_roll_on = calls.iter().skip_while(|call| !call.request.rolls());
    let comes_too_late = from_roll_on.any(|call| call.properties.contains(&Property::UpdateConfig));
    let new = if comes_too_late { None } else { diff.to.update_config.clone() };
    new.or_else(|| diff.current().update_config.clone()).unwrap_or_default()
}

/// A change set may show only what changes, and an offline plan may lack a parameter.
fn is_config_known(diff: &Diff) -> bool {
    if let Some(edit) = diff.edit(&Property::UpdateConfig) {
        return edit.known;
    }
    let declared = diff.new.field("UpdateConfig");
    // NodeRole is required, so properties that have it are whole.
    let is_left_out = declared.is_absent() && !diff.new.field("NodeRole").is_absent();
    diff.live_nodegroup().is_some() || is_left_out || (!declared.is_absent() && declared.known)
}

/// `None` if the live size is not known.
fn size_after(diff: &Diff, calls: &[Call]) -> Option<i32> {
    let settled = diff.live_nodegroup().filter(|reading| reading.settled_size().is_some())?;
    settings_after(calls, &settled.live.settings).scaling().desired_size
}

fn nodes_at_once(config: &UpdateConfig, size: Option<i32>) -> Option<i32> {
    match size {
        Some(size) => Some(config.nodes_at_once(size).min(size)),
        None if config.max_unavailable_percentage.is_some() => None,
        None => Some(config.nodes_at_once(0)),
    }
}

/// It takes each subnet to be in a zone of its own. A live plan corrects that once it has read the subnets.
fn extra_nodes(diff: &Diff, config: &UpdateConfig, size: Option<i32>) -> Option<i32> {
    let subnets = match diff.live_nodegroup() {
        Some(reading) => reading.live.placement.subnets.as_ref()?.len(),
        None => diff.new.field("Subnets").as_list()?.len(),
    };
    let size = size.or(diff.to.scaling().desired_size).unwrap_or(1);
    Some(config.extra_nodes(size, subnets))
}
