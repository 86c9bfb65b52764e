//! The loop for one nodegroup: it observes, asks [`next_action`] what to do, and does that.

use std::cell::RefCell;
use std::time::Duration;

use tokio::time::Instant;

use super::history::History;
use super::shared::Shared;
use super::summary::NodegroupSummary;
use crate::model::nodegroup::{Live, Update, UpdateState};
use crate::model::plan::{Call, Finding};
use crate::planning::next::before_roll::{Lasting, Temporary};
use crate::planning::next::direct::{
    Action, FirstLook, Halt, MOST_UPDATES_READ_AHEAD, Memory, Observation, OnRefusal, RefusalKind, RollSlot,
    SecondListing, Task, WaitFor, can_leave_past_unread, first_look, next_action,
};
use crate::planning::next::stale::Staleness;
use crate::planning::readiness::{NodeChange, news};
use crate::workflow::cloud::{AwsError, Capacity, Eks, ErrorKind, Kubernetes, Poll, Reply};
use crate::workflow::execute::watch::wait_for_update;
use crate::workflow::execute::{DirectError, Progress};
use crate::workflow::readiness::{WatchedRoll, check_roll, explain_failed_update, with_progress};
use crate::workflow::reading::describe_updates;

/// How often a waiting roll checks for room. The check sends no request, so it can be frequent.
const ROOM_CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// The cells let the summary be read while the loop is suspended, or after it has been dropped.
pub struct Runner<'a, E> {
    /// The nodegroup's index in the plan.
    pub index: usize,
    pub task: Task,
    eks: &'a E,
    progress: &'a dyn Progress,
    memory: RefCell<Memory>,
    history: RefCell<History>,
    done: RefCell<Vec<Call>>,
    left: RefCell<Vec<Call>>,
}

/// The loop's clock, and the pauses between its observations.
struct Pace {
    began: Instant,
    poll: Poll,
}

impl<'a, E: Eks + Capacity + Kubernetes> Runner<'a, E> {
    pub fn new(index: usize, task: Task, planned: &[Call], eks: &'a E, progress: &'a dyn Progress) -> Self {
        let own_calls = planned.iter().filter(|call| call.is_made_by_ngplan()).cloned().collect();
        Self {
            index,
            task,
            eks,
            progress,
            memory: RefCell::default(),
            history: RefCell::default(),
            done: RefCell::default(),
            left: RefCell::new(own_calls),
        }
    }

    pub async fn run(&self, first: Observation, shared: &Shared) -> Result<(), DirectError> {
        let result = match self.drive(first, shared).await {
            Ok(None) => Ok(()),
            Ok(Some(halt)) => {
                // The explanation takes some reads, and no other nodegroup may start a roll meanwhile.
                shared.note_failure();
                Err(self.explain(halt, shared).await)
            }
            Err(error) => Err(shared.explain(error)),
        };
        shared.release_slot(self.index);
        if result.is_err() {
            shared.note_failure();
        }
        let is_done = result.is_ok() && self.left.borrow().is_empty();
        self.progress.finished(&self.task.label, if is_done { "done" } else { "stopped" });
        result
    }

    /// Gives the reason if the decision halts the run.
    async fn drive(&self, mut seen: Observation, shared: &Shared) -> Reply<Option<Halt>> {
        let mut pace = Pace { began: Instant::now(), poll: Poll::new() };
        loop {
            let action = self.decide(&seen, shared, pace.began.elapsed());
            match action.roll_slot() {
                RollSlot::Take => shared.take_slot(self.index),
                RollSlot::Release => shared.release_slot(self.index),
                RollSlot::Keep => {}
            }
            match action {
                Action::Done | Action::Leave => return Ok(None),
                Action::Halt(halt) => return Ok(Some(halt)),
                Action::ListAgain => {
                    seen.second_listing = self.list_again().await?;
                    continue;
                }
                Action::ReadCluster { .. } => {
                    seen.cluster = Some(self.eks.cluster(&self.task.name.cluster).await?);
                    continue;
                }
                Action::CheckReadiness(roll) => {
                    seen.readiness = Some(self.check_readiness(&roll, shared).await?);
                    continue;
                }
                Action::Watch(update) => self.watch(update, &seen.live, shared, &mut pace).await?,
                Action::Wait(reason) => self.pause(waiting_step(reason), &mut pace).await,
                Action::WaitForRoom => self.wait_for_room(shared, &pace).await,
                Action::Send { call, token, on_refusal } => match self.send(call, &token, &seen.live, shared).await {
                    Ok(()) => self.start_afresh(&mut pace),
                    Err(error) => self.after_refusal(error, token, on_refusal, &mut pace).await?,
                },
            }
            seen = self.observe(shared).await?;
        }
    }

    pub fn first_look(&self, seen: &Observation) -> FirstLook {
        self.update_summary(seen);
        first_look(&self.task, &self.memory.borrow(), seen)
    }

    fn decide(&self, seen: &Observation, shared: &Shared, now: Duration) -> Action {
        self.update_summary(seen);
        next_action(&self.task, &self.memory.borrow(), seen, shared.others_than(self.index), now)
    }

    pub async fn observe(&self, shared: &Shared) -> Reply<Observation> {
        let new_ids = self.unread_update_ids().await?;
        let is_first_look = !std::mem::replace(&mut self.history.borrow_mut().was_listed, true);
        if !is_first_look {
            for update in describe_updates(self.eks, &self.task.name, &new_ids).await? {
                self.record_watched(update);
            }
        } else if new_ids.len() <= MOST_UPDATES_READ_AHEAD || shared.limits_rolls() {
            // A running roll counts against a limit, whatever this run wants of its nodegroup.
            self.read_past(&new_ids).await?;
        } else {
            self.history.borrow_mut().unread_ids = new_ids;
        }
        let mut live = self.eks.nodegroup(&self.task.name).await?;
        let mut unread_ids = self.history.borrow().unread_ids.clone();
        if !unread_ids.is_empty() && !can_leave_past_unread(&self.task, &self.memory.borrow(), &live) {
            self.read_past(&std::mem::take(&mut unread_ids)).await?;
            live = self.eks.nodegroup(&self.task.name).await?;
        }
        let seen = Observation { unread_ids, ..Observation::new(self.history.borrow().all(), live) };
        self.memory.borrow_mut().note_observation(&self.task.goal, &seen);
        Ok(seen)
    }

    /// `ids` were all listed at the first look.
    async fn read_past(&self, ids: &[String]) -> Reply<()> {
        for update in describe_updates(self.eks, &self.task.name, ids).await? {
            if update.state == UpdateState::Running {
                self.record_watched(update);
            } else {
                self.history.borrow_mut().insert(update);
            }
        }
        self.history.borrow_mut().unread_ids.clear();
        Ok(())
    }

    pub async fn list_again(&self) -> Reply<SecondListing> {
        if self.unread_update_ids().await?.is_empty() {
            return Ok(SecondListing::Unchanged);
        }
        Ok(SecondListing::HasNewUpdate)
    }

    async fn unread_update_ids(&self) -> Reply<Vec<String>> {
        let mut ids = self.eks.update_ids(&self.task.name).await?;
        ids.retain(|id| !self.history.borrow().contains(id));
        Ok(ids)
    }

    /// A warning that the plan did not have is shown, and does not stop the run.
    async fn check_readiness(&self, roll: &NodeChange, shared: &Shared) -> Reply<Vec<Finding>> {
        let findings = check_roll(self.eks, roll).await?;
        for text in findings.iter().filter_map(|finding| news(&shared.shown_findings, finding)) {
            self.progress.line(&self.task.label, &text);
        }
        Ok(findings)
    }

    async fn send(&self, call: Call, token: &str, live: &Live, shared: &Shared) -> Reply<()> {
        let reply = self.eks.send(live, &call.request, token).await;
        let may_have_written = match &reply {
            Ok(_) => true,
            Err(error) => error.kind == ErrorKind::Unavailable,
        };
        if may_have_written {
            shared.note_written();
        }
        let update = reply?;
        let api = call.request.api();
        self.memory.borrow_mut().note_sent(call, update.as_ref());
        match update {
            Some(update) => self.record_watched(update),
            None => {
                self.progress.stage(shared.stages.note(self.index, self.done.borrow().len() + 1, false));
                self.progress.line(&self.task.label, &format!("{api} done"));
            }
        }
        Ok(())
    }

    async fn after_refusal(&self, error: AwsError, token: String, on_refusal: OnRefusal, pace: &mut Pace) -> Reply<()> {
        let kind = match error.kind {
            ErrorKind::Conflict => RefusalKind::Conflict,
            ErrorKind::Refused | ErrorKind::Unavailable => RefusalKind::Unclear,
            _ => RefusalKind::Final,
        };
        if !on_refusal.looks_again_after(kind) {
            return Err(error);
        }
        self.memory.borrow_mut().note_refusal(token, kind, pace.began.elapsed());
        self.pause("EKS did not take the call; looking again", pace).await;
        Ok(())
    }

    async fn watch(&self, update: Update, live: &Live, shared: &Shared, pace: &mut Pace) -> Reply<()> {
        shared.note_started();
        self.memory.borrow_mut().note_running(&update, live);
        let api = if update.roll.is_some() { "UpdateNodegroupVersion" } else { "UpdateNodegroupConfig" };
        let origin = if self.memory.borrow().has_started(&update) { "" } else { ", found running" };
        let calls_begun = self.done.borrow().len() + 1;
        self.progress.stage(shared.stages.note(self.index, calls_begun, update.roll.is_some()));
        self.progress.step(&self.task.label, &format!("{api}, update {}{origin}", update.id));

        let update = self.wait_for(update).await?;
        let outcome = if update.state == UpdateState::Failed { "failed" } else { "done" };
        self.progress.finished(&self.task.label, &format!("{api} {outcome}"));
        let stage = shared.stages.note(self.index, calls_begun, false);
        if !stage.rolling.is_empty() {
            self.progress.stage(stage);
        }
        self.record_watched(update);
        self.start_afresh(pace);
        Ok(())
    }

    async fn wait_for(&self, update: Update) -> Reply<Update> {
        let name = &self.task.name;
        let began_at = if self.memory.borrow().has_started(&update) { None } else { Some(update.created_at) };
        let mut rolls = Vec::new();
        if update.roll.is_some() {
            rolls.push(WatchedRoll { label: self.task.label.clone(), name, began_at });
        }
        let show = |label: &str, text: &str| self.progress.line(label, text);
        with_progress(self.eks, &rolls, show, wait_for_update(self.eks, name, update)).await
    }

    async fn wait_for_room(&self, shared: &Shared, pace: &Pace) {
        self.progress.step(&self.task.label, "waiting for another nodegroup's roll");
        loop {
            let others = shared.others_than(self.index);
            if others.leave_room_to_roll || others.one_has_failed {
                break;
            }
            tokio::time::sleep(ROOM_CHECK_INTERVAL).await;
        }
        self.memory.borrow_mut().restart_waiting(pace.began.elapsed());
    }

    async fn pause(&self, step: &str, pace: &mut Pace) {
        self.progress.step(&self.task.label, step);
        pace.poll.pause().await;
    }

    /// The nodegroup has just changed, so polling is quick again and reads get their full time to catch up.
    fn start_afresh(&self, pace: &mut Pace) {
        pace.poll = Poll::new();
        self.memory.borrow_mut().restart_waiting(pace.began.elapsed());
    }

    pub fn note_watched(&self, update_ids: &[String]) {
        for id in update_ids {
            self.memory.borrow_mut().note_watched(id);
        }
    }

    fn record_watched(&self, update: Update) {
        self.memory.borrow_mut().note_watched(&update.id);
        self.history.borrow_mut().insert(update);
    }

    fn update_summary(&self, seen: &Observation) {
        let memory = self.memory.borrow();
        self.done.replace(memory.succeeded(seen).cloned().collect());
        // During an update the nodegroup may show values that it will not keep.
        if seen.running().is_none() {
            self.left.replace(self.task.remaining_calls(&memory, seen));
        }
    }

    pub fn summary(&self) -> NodegroupSummary {
        NodegroupSummary {
            label: self.task.label.clone(),
            done: self.done.borrow().clone(),
            running_update_id: self.history.borrow().running().map(|update| update.id.clone()),
            left: self.left.borrow().clone(),
        }
    }

    pub async fn explain(&self, halt: Halt, shared: &Shared) -> DirectError {
        let nodegroup = self.task.label.clone();
        match halt {
            Halt::UpdateFailed(update) => {
                let failure = explain_failed_update(self.eks, &self.task.name, &update).await;
                DirectError::UpdateFailed { nodegroup, failure }
            }
            Halt::Blocked(findings) => DirectError::Blocked { findings, has_written: shared.has_written() },
            Halt::Stale(moved) => DirectError::Stale(Staleness::ValueMoved { nodegroup, moved }),
            Halt::NotShown(call) => DirectError::Stale(Staleness::UnshownCall { nodegroup, call: Box::new(call) }),
            Halt::NotApplied(call) => DirectError::NotApplied { nodegroup, call: Box::new(call) },
            Halt::Obstacle(Lasting::Unusable(status)) => DirectError::Unusable { nodegroup, status },
            Halt::Obstacle(Lasting::ScaleIn { from, to }) => {
                DirectError::ScaleIn { nodegroup, from, to, has_written: self.memory.borrow().has_written() }
            }
        }
    }
}

fn waiting_step(reason: WaitFor) -> &'static str {
    match reason {
        WaitFor::Obstacle(Temporary::BeingCreated) => "waiting for the nodegroup to be created",
        WaitFor::Obstacle(Temporary::ClusterUpdating) => "waiting for the cluster's update",
        WaitFor::Obstacle(Temporary::UpdateRunning) | WaitFor::NewUpdate => "another update has started",
        WaitFor::StatusToSettle => "waiting for the nodegroup to leave UPDATING",
        WaitFor::RollToBeListed => "waiting for EKS to list a roll",
        WaitFor::RefusedCallToBeListed => "waiting for EKS to list an update",
        WaitFor::FinishedUpdateToShow | WaitFor::ForeignUpdateToShow => "waiting for EKS to show a finished update",
    }
}
