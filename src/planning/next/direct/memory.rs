//! What a run remembers about one nodegroup from one observation to the next.

use std::time::Duration;

use super::observation::Observation;
use super::refusal::{Refusal, RefusalKind};
use crate::model::nodegroup::{Goal, Live, Settings, Status, Update};
use crate::model::plan::Call;

/// A new run starts with none of this. Times count from when the run began to drive the nodegroup.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The ids of the updates that ran while this run looked on.
    watched: Vec<String>,
    sent: Vec<SentCall>,
    /// What the nodegroup showed during the last watched update, if that was someone else's config update.
    during_foreign_update: Option<Settings>,
    /// The nodegroup has been seen at rest with the size that the goal asks for.
    has_seen_size_reached: bool,
    refusal: Option<Refusal>,
    /// EKS did not take the last call, and no update has come to light since.
    has_unexplained_refusal: bool,
    /// When something last happened that reads may lag behind.
    waiting_since: Duration,
}

#[derive(Clone, Debug)]
struct SentCall {
    call: Call,
    /// `None` for tagging, which starts no update.
    update_id: Option<String>,
}

impl Memory {
    pub fn note_watched(&mut self, update_id: &str) {
        if !self.watched.iter().any(|id| id == update_id) {
            self.watched.push(update_id.to_owned());
            self.has_unexplained_refusal = false;
        }
    }

    pub fn note_observation(&mut self, goal: &Goal, seen: &Observation) {
        let settings = &seen.live.settings;
        let is_at_rest = seen.running().is_none() && seen.live.status != Status::Updating;
        if is_at_rest && goal.applied_to(settings).scaling().desired_size == settings.scaling().desired_size {
            self.has_seen_size_reached = true;
        }
    }

    /// `live` is what the nodegroup shows while `update` is running.
    pub fn note_running(&mut self, update: &Update, live: &Live) {
        let is_foreign_config_update = update.roll.is_none() && !self.has_started(update);
        self.during_foreign_update = if is_foreign_config_update { Some(live.settings.clone()) } else { None };
    }

    pub fn note_sent(&mut self, call: Call, update: Option<&Update>) {
        self.sent.push(SentCall { call, update_id: update.map(|update| update.id.clone()) });
        self.has_unexplained_refusal = false;
    }

    pub fn note_refusal(&mut self, token: String, kind: RefusalKind, now: Duration) {
        let mut refusal = match self.refusal.take() {
            Some(earlier) if earlier.token == token => earlier,
            _ => Refusal { token, first_at: now, was_ever_conflict: false },
        };
        if kind == RefusalKind::Conflict {
            refusal.was_ever_conflict = true;
        }
        self.refusal = Some(refusal);
        self.has_unexplained_refusal = true;
        self.restart_waiting(now);
    }

    /// Gives reads their full time to catch up again.
    pub fn restart_waiting(&mut self, now: Duration) {
        self.waiting_since = now;
    }

    pub fn has_written(&self) -> bool {
        !self.sent.is_empty()
    }

    pub fn has_started(&self, update: &Update) -> bool {
        self.sent.iter().any(|sent| sent.update_id.as_ref() == Some(&update.id))
    }

    /// The calls that this run sent and that have ended well.
    pub fn succeeded<'a>(&'a self, seen: &'a Observation) -> impl Iterator<Item = &'a Call> {
        self.sent.iter().filter(|sent| sent.has_succeeded(seen)).map(|sent| &sent.call)
    }

    pub(super) fn has_started_any_update(&self) -> bool {
        self.sent.iter().any(|sent| sent.update_id.is_some())
    }

    /// A refusal may come from one too.
    pub(super) fn has_met_another_update(&self) -> bool {
        self.refusal.is_some() || !self.watched.is_empty()
    }

    pub(super) fn has_watched(&self, update: &Update) -> bool {
        self.watched.contains(&update.id)
    }

    pub(super) fn has_seen_size_reached(&self) -> bool {
        self.has_seen_size_reached
    }

    pub(super) fn has_watched_foreign_roll(&self, seen: &Observation) -> bool {
        seen.updates.iter().any(|update| update.roll.is_some() && self.has_watched(update) && !self.has_started(update))
    }

    pub(super) fn during_foreign_update(&self) -> Option<&Settings> {
        self.during_foreign_update.as_ref()
    }

    pub(super) fn has_unexplained_refusal(&self) -> bool {
        self.has_unexplained_refusal
    }

    pub(super) fn refusal_of(&self, token: &str) -> Option<&Refusal> {
        self.refusal.as_ref().filter(|refusal| refusal.token == token)
    }

    pub(super) fn waited(&self, now: Duration) -> Duration {
        now.saturating_sub(self.waiting_since)
    }
}

impl SentCall {
    fn has_succeeded(&self, seen: &Observation) -> bool {
        let Some(id) = &self.update_id else { return true };
        let is_running = seen.running().is_some_and(|update| update.id == *id);
        let has_failed = seen.failed().any(|update| update.id == *id);
        !is_running && !has_failed
    }
}
