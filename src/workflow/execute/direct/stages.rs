//! Tells how far a run of the direct route has come, over all its nodegroups.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use tokio::time::Instant;

use crate::model::plan::{Plan, minutes_side_by_side};
use crate::workflow::execute::Stage;

pub struct Stages {
    max_parallel: Option<NonZeroUsize>,
    /// By the nodegroup's index in the plan.
    nodegroups: RefCell<BTreeMap<usize, Work>>,
}

/// What the run has to do for one nodegroup.
struct Work {
    label: String,
    calls: usize,
    calls_begun: usize,
    /// It is 0 once no roll is left, and `None` if the size is not known.
    roll_minutes: Option<i32>,
    rolling_since: Option<Instant>,
}

impl Stages {
    pub fn new(plan: &Plan) -> Self {
        let mut nodegroups = BTreeMap::new();
        for (index, nodegroup) in plan.nodegroups.iter().enumerate() {
            let work = Work {
                label: plan.label_of(&nodegroup.address),
                calls: nodegroup.calls.iter().filter(|call| call.is_made_by_ngplan()).count(),
                calls_begun: 0,
                roll_minutes: nodegroup.roll.as_ref().map_or(Some(0), |roll| roll.minutes),
                rolling_since: None,
            };
            nodegroups.insert(index, work);
        }
        Self { max_parallel: plan.max_parallel, nodegroups: RefCell::new(nodegroups) }
    }

    /// `calls_begun` counts the nodegroup's calls that have been made, with the one that is under way.
    pub fn note(&self, nodegroup: usize, calls_begun: usize, is_rolling: bool) -> Stage {
        let mut nodegroups = self.nodegroups.borrow_mut();
        if let Some(work) = nodegroups.get_mut(&nodegroup) {
            work.calls_begun = calls_begun;
            work.calls = work.calls.max(calls_begun);
            if is_rolling {
                work.rolling_since.get_or_insert_with(Instant::now);
            } else if work.rolling_since.take().is_some() {
                work.roll_minutes = Some(0);
            }
        }
        let (rolling, waiting): (Vec<&Work>, Vec<&Work>) =
            nodegroups.values().partition(|it| it.rolling_since.is_some());
        let minutes: Option<Vec<i32>> = rolling.iter().chain(&waiting).map(|work| work.minutes_left()).collect();
        let begun = nodegroups.values().map(|work| work.calls_begun).sum();
        Stage {
            steps: begun..=begun,
            all_steps: nodegroups.values().map(|work| work.calls).sum(),
            rolling: rolling.iter().map(|work| work.label.clone()).collect(),
            draining: Vec::new(),
            minutes_left: minutes.map(|minutes| minutes_side_by_side(minutes, self.max_parallel)),
        }
    }
}

impl Work {
    fn minutes_left(&self) -> Option<i32> {
        let spent = self.rolling_since.map_or(0, |since| since.elapsed().as_secs() / 60);
        Some(self.roll_minutes?.saturating_sub(spent.try_into().unwrap_or(i32::MAX)).max(0))
    }
}
