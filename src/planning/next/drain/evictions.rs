//! The second stage of a drain: node by node, one pod of each workload at a time is evicted.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::Memory;
use super::observation::Observation;
use super::room::{Room, growth_for};
use super::state::State;
use super::task::Task;
use super::workloads::ready_at_cordon;
use super::{Evicted, Rules, Write};
use crate::model::kubernetes::{Eviction, Node, Pod, Workload};
use crate::model::plan::DrainObstacle;

/// A pod that tolerates the cordon may land elsewhere by chance. Each try restarts it, so there are only a few.
const MOST_RETURNS: usize = 3;

/// The evictions of one pass, over all drains.
pub(super) struct Evictions<'a> {
    rules: Rules,
    seen: &'a Observation<'a>,
    memory: &'a Memory,
    room: Room<'a>,
    /// The workloads that lose a pod in this pass.
    disturbed: BTreeSet<Workload>,
}

impl<'a> Evictions<'a> {
    pub fn new(rules: Rules, seen: &'a Observation<'a>, memory: &'a Memory) -> Self {
        Self { rules, seen, memory, room: Room::of(seen), disturbed: BTreeSet::new() }
    }

    /// The task's nodes have pods left.
    pub fn next(&mut self, task: &Task, writes: &mut Vec<Write>) -> State {
        let seen = self.seen;
        let nodes = seen.nodes_of(&task.name.nodegroup);
        let pods_left = seen.pods_left(task);
        // A Job may run for long, and does not keep the other nodes waiting.
        let current = nodes.iter().find(|node| seen.pods_on(node).iter().any(|pod| !pod.runs_to_completion()));
        let held_up_by = match current {
            Some(node) => self.empty(task, node, writes),
            None => pods_left.first().map(|job| format!("{} has not finished", job.with_workload())),
        };
        let nodes_done = nodes.iter().filter(|node| seen.pods_on(node).is_empty()).count();
        State::Evicting { nodes_done, nodes: nodes.len(), pods_left: pods_left.len(), held_up_by }
    }

    /// Evicts those of a node's pods that may go now. Returns what keeps the first of the others.
    fn empty(&mut self, task: &Task, node: &Node, writes: &mut Vec<Write>) -> Option<String> {
        let all = self.seen.pods_on(node);
        let to_evict: Vec<&Pod> = all.iter().copied().filter(|pod| pod.has_to_be_evicted()).collect();
        if !self.rules.is_forced
            && let Some(pod) = self.room.reserve(&to_evict)
        {
            writes.extend(growth_for(task, self.seen, self.memory));
            return Some(format!("{} has no room on any other node", pod.with_workload()));
        }
        let since = node.draining_since().unwrap_or_default();
        let at_cordon = ready_at_cordon(&self.seen.nodes_of(&task.name.nodegroup));
        let mut held_up_by = None;
        for pod in &to_evict {
            let hold_up = self.why_not_yet(pod, since, &at_cordon);
            if hold_up.is_none() && self.disturbed.insert(pod.workload()) {
                writes.push(self.eviction(pod, since));
            }
            held_up_by = held_up_by.or(hold_up);
        }
        let terminating = all.iter().find(|pod| pod.is_terminating());
        held_up_by
            .or_else(|| self.refusal(&to_evict))
            .or_else(|| to_evict.iter().find_map(|pod| self.unexplained_refusal(pod)))
            .or_else(|| terminating.map(|pod| format!("{} is still terminating", pod.with_workload())))
    }

    fn why_not_yet(&self, pod: &Pod, since: &str, at_cordon: &BTreeMap<Workload, usize>) -> Option<String> {
        let workload = pod.workload();
        if !pod.is_recreated() && !self.rules.is_forced {
            return Some(format!("{} has no owner, so nothing would make another", pod.with_workload()));
        }
        if self.memory.returns_of(&workload) >= MOST_RETURNS && has_come_back(pod, since) {
            return Some(format!("{} tolerates the cordon, and keeps coming back", pod.with_workload()));
        }
        // A pod that is not Ready serves nobody, so the workload has nothing to get over first.
        if !pod.is_ready() && !has_come_back(pod, since) {
            return None;
        }
        let workloads = &self.seen.workloads;
        workloads
            .why_unsettled(&workload, since, self.memory)
            .or_else(|| workloads.why_missing_pods(&workload, *at_cordon.get(&workload)?, self.rules))
    }

    fn eviction(&self, pod: &Pod, since: &str) -> Write {
        let workload = pod.workload();
        let ready_before = if pod.is_recreated() { Some(self.seen.workloads.ready_count(&workload)) } else { None };
        let from =
            Evicted { workload, ready_before, was_ready: pod.is_ready(), has_come_back: has_come_back(pod, since) };
        Write::Evict { eviction: Eviction::of(pod), from }
    }

    /// The API server is asked all the same, since only its answer counts.
    fn refusal(&self, pods: &[&'a Pod]) -> Option<String> {
        let obstructions = self.seen.drains.obstructions_to(pods);
        obstructions.iter().find(|it| it.workload.obstacle != DrainObstacle::ToleratesDrain).map(|it| it.by_pod())
    }

    fn unexplained_refusal(&self, pod: &Pod) -> Option<String> {
        let status = self.memory.refusal_of(pod)?;
        Some(format!("the API server refuses to evict {}, with HTTP status {status}", pod.with_workload()))
    }
}

/// `since` is when the newest pod of the cluster was created, at the time of the cordon.
fn has_come_back(pod: &Pod, since: &str) -> bool {
    pod.created_at() > since
}
