//! The direct route's decision: what to do next for one nodegroup, given what the run has observed and remembers.

mod action;
mod approved;
mod lag;
mod memory;
mod moved_values;
mod observation;
mod past;
mod refusal;
mod task;
#[cfg(test)]
mod tests;
mod token;

use std::time::Duration;

use super::before_roll::{Lasting, Obstacle, PendingChange, Temporary, first_obstacle};
use super::waits::{FINISHED_UPDATE_LAG, NEW_UPDATES_LIMIT, SUSPECTED_LAG, UPDATING_STATUS_LAG};
use crate::model::nodegroup::{Status, Update};
use crate::model::plan::{Call, Code, Request};
use crate::planning::readiness::NodeChange;
pub use action::{Action, FirstLook, Halt, RollSlot, WaitFor};
pub use approved::Approved;
pub use memory::Memory;
pub use moved_values::moved_value;
pub use observation::{Observation, OtherNodegroups, SecondListing};
pub use past::{MOST_UPDATES_READ_AHEAD, call_reveals_running_update, can_leave_past_unread};
pub use refusal::{OnRefusal, RefusalKind};
pub use task::Task;

/// What the nodegroup's own state calls for, before the other nodegroups and the extra reads are considered.
enum Step {
    Done,
    Halt(Halt),
    Watch(Update),
    Wait(WaitFor),
    Call(Call),
}

/// `now` is the time since the run began to drive this nodegroup.
pub fn next_action(task: &Task, memory: &Memory, seen: &Observation, others: OtherNodegroups, now: Duration) -> Action {
    let waited = memory.waited(now);
    match next_step(task, memory, seen, waited) {
        Step::Done => end_unless_new_update(Action::Done, seen, waited),
        Step::Halt(halt) if halt.may_come_from_unlisted_update() => {
            end_unless_new_update(Action::Halt(halt), seen, waited)
        }
        Step::Halt(halt) => Action::Halt(halt),
        Step::Watch(update) => Action::Watch(update),
        Step::Wait(_) | Step::Call(_) if others.one_has_failed => Action::Leave,
        Step::Wait(reason) => Action::Wait(reason),
        Step::Call(call) => send_when_possible(call, task, memory, seen, others, now),
    }
}

/// Judges a nodegroup before the run has written to any of them.
pub fn first_look(task: &Task, memory: &Memory, seen: &Observation) -> FirstLook {
    match next_step(task, memory, seen, Duration::ZERO) {
        Step::Halt(halt) => match seen.second_listing {
            SecondListing::NotRead => FirstLook::ListAgain,
            SecondListing::Unchanged => FirstLook::Halt(halt),
            SecondListing::HasNewUpdate => FirstLook::GoOn,
        },
        Step::Watch(update) if update.roll.is_some() => FirstLook::Rolling,
        Step::Done | Step::Watch(_) | Step::Wait(_) | Step::Call(_) => FirstLook::GoOn,
    }
}

fn next_step(task: &Task, memory: &Memory, seen: &Observation, waited: Duration) -> Step {
    if let Some(update) = seen.running() {
        return Step::Watch(update.clone());
    }
    let calls = task.remaining_calls(memory, seen);
    if let Some(update) = seen.failed().find(|update| is_our_failure(update, &calls, memory)) {
        return Step::Halt(Halt::UpdateFailed(update.clone()));
    }
    // These two obstacles are judged first, because the values of such a nodegroup mean nothing.
    match obstacle(task, seen) {
        Some(Obstacle::Wait(Temporary::BeingCreated)) => return Step::Wait(WaitFor::Obstacle(Temporary::BeingCreated)),
        Some(Obstacle::Stop(unusable @ Lasting::Unusable(_))) if !calls.is_empty() => {
            return Step::Halt(Halt::Obstacle(unusable));
        }
        _ => {}
    }
    if seen.live.status == Status::Updating && waited < UPDATING_STATUS_LAG {
        return Step::Wait(WaitFor::StatusToSettle);
    }
    if lag::has_unlisted_roll(task, memory, seen) && waited < SUSPECTED_LAG {
        return Step::Wait(WaitFor::RollToBeListed);
    }
    // This comes after the wait, because the plan may have read the values of a newer roll that is not listed yet.
    if let Some(update) = lag::failed_roll_behind_plan(task, seen) {
        return Step::Halt(Halt::UpdateFailed(update.clone()));
    }
    match calls.into_iter().next() {
        Some(call) => judge_call(call, task, memory, seen, waited),
        // If a reply was lost, the refused call was the retry of one that EKS took, and that update may yet fail.
        None if memory.has_unexplained_refusal() && waited < SUSPECTED_LAG => {
            Step::Wait(WaitFor::RefusedCallToBeListed)
        }
        None => Step::Done,
    }
}

/// Someone else's failed update counts too, if this run watched it and the goal still needs an update of its kind.
fn is_our_failure(failed: &Update, remaining: &[Call], memory: &Memory) -> bool {
    if memory.has_started(failed) {
        return true;
    }
    let is_same_kind = |call: &Call| !call.request.is_tagging() && call.request.rolls() == failed.roll.is_some();
    memory.has_watched(failed) && remaining.iter().any(is_same_kind)
}

/// Decides whether the next call is still needed, safe and approved.
fn judge_call(call: Call, task: &Task, memory: &Memory, seen: &Observation, waited: Duration) -> Step {
    let was_made = lag::was_made(&call, &task.goal, memory, seen);
    let read_lags = was_made || lag::would_undo_newest_roll(&call, seen);
    if read_lags && waited < FINISHED_UPDATE_LAG {
        return Step::Wait(WaitFor::FinishedUpdateToShow);
    }
    if let Some(moved) = moved_value(&task.goal, &task.observed, &seen.live.settings) {
        return Step::Halt(Halt::Stale(moved));
    }
    if was_made {
        return Step::Halt(Halt::NotApplied(call));
    }
    if let Some(Obstacle::Stop(lasting)) = obstacle(task, seen) {
        return Step::Halt(Halt::Obstacle(lasting));
    }
    if !task.approved.covers(&call, &seen.live) {
        return Step::Halt(Halt::NotShown(call));
    }
    Step::Call(call)
}

/// An update that began after the listing may already show its values, or a roll's extra nodes. The run therefore
/// lists the updates once more before it believes what it has read.
fn end_unless_new_update(ending: Action, seen: &Observation, waited: Duration) -> Action {
    match seen.second_listing {
        SecondListing::NotRead if waited < NEW_UPDATES_LIMIT => Action::ListAgain,
        SecondListing::NotRead | SecondListing::Unchanged => ending,
        SecondListing::HasNewUpdate => Action::Wait(WaitFor::NewUpdate),
    }
}

fn send_when_possible(
    call: Call,
    task: &Task,
    memory: &Memory,
    seen: &Observation,
    others: OtherNodegroups,
    now: Duration,
) -> Action {
    if lag::may_repeat_foreign_update(&call, memory, seen) && memory.waited(now) < SUSPECTED_LAG {
        return Action::Wait(WaitFor::ForeignUpdateToShow);
    }
    if call.request.rolls() && !others.leave_room_to_roll {
        return Action::WaitForRoom;
    }
    // EKS takes tags while the cluster is updating, so tagging needs no read of the cluster.
    if seen.cluster.is_none() && !call.request.is_tagging() {
        return Action::ReadCluster { before: call };
    }
    if let Some(Obstacle::Wait(temporary)) = obstacle(task, seen) {
        return Action::Wait(WaitFor::Obstacle(temporary));
    }
    if let Some(action) = unless_ready_to_roll(&call, task, seen) {
        return action;
    }
    let token = token::token(seen, &call);
    let on_refusal = refusal::on_refusal(&call, memory.refusal_of(&token), now);
    Action::Send { call, token, on_refusal }
}

/// `None` if the call is no roll, or if the checks have been run and nothing blocks it.
fn unless_ready_to_roll(call: &Call, task: &Task, seen: &Observation) -> Option<Action> {
    let Request::UpdateNodegroupVersion(request) = &call.request else { return None };
    let Some(findings) = &seen.readiness else {
        let roll = NodeChange::roll(task.address.clone(), &seen.live, seen.cluster.as_ref()?, request.force);
        return Some(Action::CheckReadiness(Box::new(roll)));
    };
    let mut blockers = findings.clone();
    blockers.retain(|finding| finding.blocks() && !task.accepted.contains(&finding.code));
    if blockers.is_empty() { None } else { Some(Action::Halt(Halt::Blocked(blockers))) }
}

fn obstacle(task: &Task, seen: &Observation) -> Option<Obstacle> {
    first_obstacle(&PendingChange {
        live: &seen.live,
        goal: &task.goal,
        update_is_running: seen.running().is_some(),
        cluster_is_updating: seen.cluster.as_ref().is_some_and(|cluster| cluster.updating),
        scale_in_is_accepted: task.accepted.contains(&Code::ScaleIn),
    })
}
