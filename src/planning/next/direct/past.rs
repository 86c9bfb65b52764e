//! Decides when a nodegroup's earlier updates can go unread.
//!
//! EKS lists updates by id alone and in no stated order, so finding a running one takes a request for each. But EKS
//! also refuses a config call while an update runs. A call that it takes therefore proves what all those reads would.

use super::memory::Memory;
use super::moved_values::moved_value;
use super::task::Task;
use crate::model::nodegroup::{Goal, Live, Property, Status};
use crate::model::plan::{Kind, Order};
use crate::planning::sequence::direct_calls;

/// Up to this many are read in any case. That is quick, and spares a call that EKS would refuse.
pub const MOST_UPDATES_READ_AHEAD: usize = 16;

/// Whether the answer to a call will show if an update is running. It will not if the goal seems to be reached, since
/// a running update may show values that it will not keep. Versions and sizes need the earlier rolls in any case.
pub fn call_reveals_running_update(goal: &Goal, live: &Live) -> bool {
    let without_nodes = goal.only(|property| property.kind() != Kind::Version && *property != Property::ScalingConfig);
    let has_config_call = direct_calls(goal, live, Order::Auto).iter().any(|call| !call.request.is_tagging());
    without_nodes == *goal && has_config_call && live.status == Status::Active
}

/// Whether the run can still go on without the updates that EKS listed at its first look.
pub fn can_leave_past_unread(task: &Task, memory: &Memory, live: &Live) -> bool {
    if memory.has_started_any_update() {
        return true;
    }
    let is_as_planned = moved_value(&task.goal, &task.observed, &live.settings).is_none();
    is_as_planned && !memory.has_met_another_update() && call_reveals_running_update(&task.goal, live)
}
