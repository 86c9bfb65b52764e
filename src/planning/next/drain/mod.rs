//! Decides the next writes of the drains in one cluster. They are decided together, because their pods share workloads
//! and the room on the other nodes.
//!
//! A drain goes through three stages, and each pass finds out from the cluster and EKS which one it is at.
//! `preparation` readies the successors and cordons the old nodes, `evictions` moves the pods, and `ending` tidies up.

mod ending;
mod evictions;
mod memory;
mod observation;
mod preparation;
mod room;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod undo;
mod workloads;

use std::num::NonZeroUsize;

use crate::model::kubernetes::{Eviction, NodeEdit, Workload};
pub use ending::{Objection, objection_to_deleting};
use evictions::Evictions;
pub use memory::Memory;
pub use observation::Observation;
pub use state::State;
pub use task::Task;
pub use undo::edits_to_undo;

/// What the user has said of all drains of a run.
#[derive(Clone, Copy)]
pub struct Rules {
    /// How many nodegroups may lose pods at once.
    pub max_parallel: Option<NonZeroUsize>,
    /// The user accepts that a pod with no owner is lost, and that one with no room has to wait for a node. They also
    /// vouch that a workload which has lost pods, and whose scale cannot be read, has been scaled down.
    pub is_forced: bool,
}

#[derive(Debug, PartialEq)]
pub enum Write {
    /// `task` is an index into the tasks that were decided on.
    ToOld {
        task: usize,
        call: CallOnOld,
    },
    Grow {
        nodegroup: String,
        size: i32,
        is_for_a_pod: bool,
    },
    EditNode {
        node: String,
        edit: NodeEdit,
    },
    Evict {
        eviction: Eviction,
        from: Evicted,
    },
}

/// A call to EKS about an old nodegroup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallOnOld {
    Mark,
    Taint,
    Unmark,
    Delete,
}

/// What a run has to remember of an eviction.
#[derive(Debug, PartialEq)]
pub struct Evicted {
    pub workload: Workload,
    /// How many of the workload's pods were Ready before. `None` if nothing makes another in the pod's place.
    pub ready_before: Option<usize>,
    pub was_ready: bool,
    /// The pod was scheduled on an old node in spite of its cordon.
    pub has_come_back: bool,
}

pub struct Decision {
    pub writes: Vec<Write>,
    /// One for each task.
    pub states: Vec<State>,
}

pub fn next_action(tasks: &[Task], rules: Rules, seen: &Observation<'_>, memory: &Memory) -> Decision {
    let mut writes = Vec::new();
    let mut states: Vec<Option<State>> = Vec::new();
    for index in 0..tasks.len() {
        let state = ending::once_deleted(&tasks[index], index, seen, memory, &mut writes);
        states.push(state.or_else(|| preparation::prepare(tasks, index, seen, memory, &mut writes)));
    }
    // A pod must not be sent to a node that is about to be drained too.
    let are_all_cordoned = states.iter().flatten().all(|state| !state.is_preparing());
    let mut turns = if are_all_cordoned { rules.max_parallel.map_or(usize::MAX, NonZeroUsize::get) } else { 0 };

    let mut evictions = Evictions::new(rules, seen, memory);
    let mut decided = Vec::new();
    for (index, (task, state)) in tasks.iter().zip(states).enumerate() {
        let pods_left = seen.pods_left(task).len();
        decided.push(match state {
            Some(state) => state,
            None if pods_left == 0 => ending::once_empty(task, index, rules, seen, memory, &mut writes),
            None if turns == 0 => State::Queued { pods_left },
            None => {
                turns -= 1;
                evictions.next(task, &mut writes)
            }
        });
    }
    // Several drains may want the same of a successor that they share.
    let mut distinct = Vec::new();
    for write in writes {
        if !distinct.contains(&write) {
            distinct.push(write);
        }
    }
    Decision { writes: distinct, states: decided }
}
