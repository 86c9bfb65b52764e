//! What the nodegroups of one run know of each other.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::stages::Stages;
use crate::model::plan::{Finding, Plan};
use crate::planning::next::direct::OtherNodegroups;
use crate::workflow::cloud::AwsError;
use crate::workflow::execute::DirectError;

/// Nodegroups are named by their index in the plan.
pub struct Shared {
    pub shown_findings: Vec<Finding>,
    pub stages: Stages,
    max_parallel: Option<usize>,
    /// The nodegroups that count against `max_parallel`.
    rolling: RefCell<BTreeSet<usize>>,
    one_has_failed: Cell<bool>,
    /// Something was written or was seen running.
    has_started: Cell<bool>,
    has_written: Cell<bool>,
}

impl Shared {
    pub fn new(plan: &Plan) -> Self {
        Self {
            shown_findings: plan.findings.clone(),
            stages: Stages::new(plan),
            max_parallel: plan.max_parallel.map(Into::into),
            rolling: RefCell::default(),
            one_has_failed: Cell::new(false),
            has_started: Cell::new(false),
            has_written: Cell::new(false),
        }
    }

    pub fn others_than(&self, nodegroup: usize) -> OtherNodegroups {
        let others_rolling = self.rolling.borrow().iter().filter(|other| **other != nodegroup).count();
        OtherNodegroups {
            one_has_failed: self.one_has_failed.get(),
            leave_room_to_roll: self.max_parallel.is_none_or(|limit| others_rolling < limit),
        }
    }

    pub fn limits_rolls(&self) -> bool {
        self.max_parallel.is_some()
    }

    pub fn take_slot(&self, nodegroup: usize) {
        self.rolling.borrow_mut().insert(nodegroup);
    }

    pub fn release_slot(&self, nodegroup: usize) {
        self.rolling.borrow_mut().remove(&nodegroup);
    }

    pub fn note_failure(&self) {
        self.one_has_failed.set(true);
    }

    pub fn note_started(&self) {
        self.has_started.set(true);
    }

    pub fn note_written(&self) {
        self.note_started();
        self.has_written.set(true);
    }

    pub fn has_written(&self) -> bool {
        self.has_written.get()
    }

    /// Once something has started in AWS, it goes on even if this run can no longer reach AWS.
    pub fn explain(&self, error: AwsError) -> DirectError {
        if self.has_started.get() { DirectError::while_waiting(error) } else { error.into() }
    }
}
