//! The updates of one nodegroup that a run has read. A finished update never changes, so it is read only once.

use std::collections::BTreeMap;

use crate::model::nodegroup::{Update, UpdateState};

#[derive(Default)]
pub struct History {
    by_id: BTreeMap<String, Update>,
    /// The ids of the updates that were there before the run, and that it has not read.
    pub unread_ids: Vec<String>,
    /// False until the updates have been listed for the first time.
    pub was_listed: bool,
}

impl History {
    pub fn insert(&mut self, update: Update) {
        self.unread_ids.retain(|id| *id != update.id);
        self.by_id.insert(update.id.clone(), update);
    }

    pub fn contains(&self, id: &str) -> bool {
        self.by_id.contains_key(id) || self.unread_ids.iter().any(|unread| unread == id)
    }

    pub fn all(&self) -> Vec<Update> {
        self.by_id.values().cloned().collect()
    }

    pub fn running(&self) -> Option<&Update> {
        self.by_id.values().find(|update| update.state == UpdateState::Running)
    }
}
