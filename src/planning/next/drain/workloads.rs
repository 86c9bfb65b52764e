//! Tells whether a workload has got over its last eviction.

use std::collections::{BTreeMap, HashSet};

use super::Rules;
use super::memory::Memory;
use crate::model::kubernetes::{ClusterContents, Node, Pod, Workload};
use crate::model::plan::advice;

pub(super) struct Workloads<'a> {
    pods: BTreeMap<Workload, Vec<&'a Pod>>,
    /// The names of the nodes that a drain has cordoned, and on which a pod can finish terminating.
    draining_nodes: HashSet<&'a str>,
    /// How many replicas the workloads that are short of pods are meant to have, as far as that could be read.
    pub replicas: BTreeMap<Workload, usize>,
}

impl<'a> Workloads<'a> {
    pub fn of(contents: &'a ClusterContents) -> Self {
        let mut pods = BTreeMap::<Workload, Vec<&Pod>>::new();
        for pod in contents.pods.iter().filter(|pod| !pod.belongs_to_its_node() && !pod.has_finished()) {
            pods.entry(pod.workload()).or_default().push(pod);
        }
        let draining = contents.nodes.iter().filter(|node| node.draining_since().is_some() && node.is_ready());
        Self { pods, draining_nodes: draining.map(|node| node.name()).collect(), replicas: BTreeMap::new() }
    }

    fn pods_of(&self, workload: &Workload) -> impl Iterator<Item = &'a Pod> {
        self.pods.get(workload).into_iter().flatten().copied()
    }

    pub fn ready_count(&self, workload: &Workload) -> usize {
        self.pods_of(workload).filter(|pod| pod.is_ready() && !pod.is_terminating()).count()
    }

    pub fn unready_pods(&self, workload: &Workload) -> impl Iterator<Item = &'a Pod> {
        self.pods_of(workload).filter(|pod| !pod.is_ready() && !pod.is_terminating())
    }

    fn newest_unready_pod(&self, workload: &Workload) -> Option<&'a Pod> {
        self.unready_pods(workload).max_by_key(|pod| pod.created_at())
    }

    /// Whether a workload has as many Ready pods as `before`, or as it is now meant to have.
    pub fn has_recovered(&self, workload: &Workload, before: usize) -> bool {
        self.ready_count(workload) >= self.strength(workload, before)
    }

    /// How many pods a workload has to get back to. It is fewer than `before` if it has been scaled down since.
    fn strength(&self, workload: &Workload, before: usize) -> usize {
        self.replicas.get(workload).map_or(before, |replicas| before.min(*replicas))
    }

    /// Why no further pod of a workload may be evicted yet. `since` is when the drain began.
    ///
    /// An eviction by an earlier or a parallel run is in no memory. It shows as a pod that is terminating on a drained
    /// node, and then as a new one that is not Ready.
    pub fn why_unsettled(&self, workload: &Workload, since: &str, memory: &Memory) -> Option<String> {
        let is_on_drained_node = |pod: &Pod| pod.node_name().is_some_and(|node| self.draining_nodes.contains(node));
        if let Some(leaving) = self.pods_of(workload).find(|pod| pod.is_terminating() && is_on_drained_node(pod)) {
            return Some(format!("{} is still terminating", leaving.with_workload()));
        }
        if let Some(short) = self.why_short(workload, memory) {
            return Some(short);
        }
        let is_new = |pod: &&Pod| pod.created_at() >= since && !is_on_drained_node(pod) && !memory.can_do_without(pod);
        self.unready_pods(workload).find(is_new).map(not_ready)
    }

    /// Why a workload has fewer pods than it had Ready `before`. A quota or an admission webhook can keep new pods from
    /// being created, and then no pod shows that anything is wrong.
    pub fn why_missing_pods(&self, workload: &Workload, before: usize, rules: Rules) -> Option<String> {
        let present = self.pods_of(workload).filter(|pod| !pod.is_terminating()).count();
        let strength = self.strength(workload, before);
        if present >= strength {
            return None;
        }
        let shortfall = format!("{workload} has {present} of its {strength} pods, and no other has been created");
        if self.replicas.contains_key(workload) {
            Some(shortfall)
        } else if rules.is_forced {
            None
        } else {
            Some(format!("{shortfall}; {}", advice::ACCEPT_SCALE_DOWN))
        }
    }

    /// Why a workload that was on one of these nodes is still short of what it had then, whichever run evicted from it.
    pub fn why_short_since_cordon(&self, nodes: &[&Node], rules: Rules) -> Option<String> {
        for (workload, before) in ready_at_cordon(nodes) {
            if self.has_recovered(&workload, before) {
                continue;
            }
            let starting = self.newest_unready_pod(&workload);
            if let Some(why) = starting.map(not_ready).or_else(|| self.why_missing_pods(&workload, before, rules)) {
                return Some(why);
            }
        }
        None
    }

    /// Why a workload that this run has evicted from is not back at its strength.
    pub fn why_short(&self, workload: &Workload, memory: &Memory) -> Option<String> {
        let before = memory.ready_before(workload)?;
        Some(match self.newest_unready_pod(workload) {
            Some(newest) => not_ready(newest),
            None => format!("{workload} has {} Ready pods, and had {before}", self.ready_count(workload)),
        })
    }
}

/// A node that was cordoned in mid-drain may have seen a workload short of a pod, so the largest number counts.
pub(super) fn ready_at_cordon(nodes: &[&Node]) -> BTreeMap<Workload, usize> {
    let mut most = BTreeMap::<Workload, usize>::new();
    for (workload, ready) in nodes.iter().flat_map(|node| node.ready_pods_at_cordon()) {
        let entry = most.entry(workload).or_default();
        *entry = ready.max(*entry);
    }
    most
}

fn not_ready(pod: &Pod) -> String {
    let problem = if pod.node_name().is_none() { "has no node yet" } else { "is not Ready yet" };
    format!("{} {problem}", pod.with_workload())
}
