//! What the direct route has just read about a nodegroup, and how the run's other nodegroups are doing.

use crate::model::nodegroup::{Cluster, Live, RollTarget, Update, UpdateState};
use crate::model::plan::Finding;

/// The updates are listed before the nodegroup is read, so the token never stands for a later state than the request.
#[derive(Clone, Debug)]
pub struct Observation {
    pub updates: Vec<Update>,
    /// The ids of the earlier updates that the run has had no need to read.
    pub unread_ids: Vec<String>,
    pub live: Live,
    pub second_listing: SecondListing,
    /// `None` until the decision has asked for it.
    pub cluster: Option<Cluster>,
    /// What the readiness checks have found. `None` until the decision has asked for them.
    pub readiness: Option<Vec<Finding>>,
}

/// What listing the updates again showed, after the nodegroup had been read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SecondListing {
    /// The decision has not asked for it.
    NotRead,
    Unchanged,
    HasNewUpdate,
}

#[derive(Clone, Copy, Debug)]
pub struct OtherNodegroups {
    pub one_has_failed: bool,
    /// Fewer of them are rolling than the limit on parallel rolls allows.
    pub leave_room_to_roll: bool,
}

impl Observation {
    pub fn new(updates: Vec<Update>, live: Live) -> Self {
        Self {
            updates,
            unread_ids: Vec::new(),
            live,
            second_listing: SecondListing::NotRead,
            cluster: None,
            readiness: None,
        }
    }

    pub fn running(&self) -> Option<&Update> {
        self.updates.iter().find(|update| update.state == UpdateState::Running)
    }

    pub(super) fn failed(&self) -> impl Iterator<Item = &Update> {
        self.updates.iter().filter(|update| update.state == UpdateState::Failed)
    }

    /// What the last successful roll moved to.
    pub(super) fn newest_roll(&self) -> Option<&RollTarget> {
        let succeeded = self.updates.iter().filter(|update| update.state == UpdateState::Succeeded);
        let rolls = succeeded.filter(|update| update.roll.is_some());
        let newest = rolls.max_by(|a, b| a.created_at.total_cmp(&b.created_at))?;
        newest.roll.as_ref()
    }
}
