//! The last stage of a drain: the empty nodegroup is deleted or left, and the successors go back to the autoscaler.

use super::memory::Memory;
use super::observation::Observation;
use super::state::State;
use super::task::Task;
use super::{CallOnOld, Rules, Write};
use crate::model::kubernetes::NodeEdit;
use crate::model::nodegroup::{Live, Mark, NodegroupName, Status};
use crate::model::plan::AfterDrain;

/// Why a nodegroup must not be deleted after all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objection {
    NotMarked,
    InStack,
}

/// `None` unless the old nodegroup is gone, or on its way.
pub(super) fn once_deleted(
    task: &Task,
    index: usize,
    seen: &Observation<'_>,
    memory: &Memory,
    writes: &mut Vec<Write>,
) -> Option<State> {
    match seen.old(task).map(|old| &old.status) {
        None if unprotect(task, seen, writes) => Some(State::TidyingUp),
        None => Some(State::Done),
        Some(Status::DeleteFailed) if memory.has_deleted(index) => Some(State::DeletionFailed),
        Some(Status::Deleting) => Some(State::Deleting),
        Some(_) if memory.has_deleted(index) => Some(State::Deleting),
        Some(_) => None,
    }
}

pub(super) fn once_empty(
    task: &Task,
    index: usize,
    rules: Rules,
    seen: &Observation<'_>,
    memory: &Memory,
    writes: &mut Vec<Write>,
) -> State {
    // If the new pods never become Ready, the old nodes are the way back.
    let own = memory.workloads_short_of_pods().keys().find_map(|workload| seen.workloads.why_short(workload, memory));
    if let Some(held_up_by) =
        own.or_else(|| seen.workloads.why_short_since_cordon(&seen.nodes_of(&task.name.nodegroup), rules))
    {
        return State::Settling { held_up_by };
    }
    if unprotect(task, seen, writes) {
        return State::TidyingUp;
    }
    let is_marked = task.mark.is_some() && seen.old(task).and_then(Mark::of).is_some();
    match task.then {
        AfterDrain::Delete => writes.push(Write::ToOld { task: index, call: CallOnOld::Delete }),
        AfterDrain::Keep if is_marked => writes.push(Write::ToOld { task: index, call: CallOnOld::Unmark }),
        AfterDrain::Keep | AfterDrain::LeaveToDeployment => return State::Done,
    }
    State::TidyingUp
}

/// Returns whether any node was still protected.
fn unprotect(task: &Task, seen: &Observation<'_>, writes: &mut Vec<Write>) -> bool {
    let earlier_writes = writes.len();
    for node in seen.contents.nodes.iter().filter(|node| node.protected_for() == Some(&task.name.nodegroup)) {
        writes.push(Write::EditNode { node: node.name().into(), edit: NodeEdit::Unprotect });
    }
    writes.len() > earlier_writes
}

/// The last check before a deletion. `live` and the nodegroups `in_stack` have just been read.
pub fn objection_to_deleting(task: &Task, live: &Live, in_stack: &[NodegroupName]) -> Option<Objection> {
    if task.mark.is_none() || Mark::of(live) != task.mark {
        return Some(Objection::NotMarked);
    }
    if in_stack.contains(&live.name) { Some(Objection::InStack) } else { None }
}
