//! What one pass has read of a cluster and its nodegroups.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::Memory;
use super::task::Task;
use super::workloads::{Workloads, ready_at_cordon};
use crate::model::kubernetes::{ClusterContents, Node, Pod, Volume, Workload};
use crate::model::nodegroup::Live;
use crate::planning::readiness::drain::Drains;
use crate::planning::readiness::moving::Placement;

pub struct Observation<'a> {
    pub(super) contents: &'a ClusterContents,
    pub(super) drains: Drains<'a>,
    pub(super) placement: Placement<'a>,
    pub(super) workloads: Workloads<'a>,
    nodegroups: &'a [Live],
}

impl<'a> Observation<'a> {
    /// `nodegroups` are the old ones and their successors, as far as they exist. They have to be read after `contents`,
    /// or a later nodegroup's nodes could pass for those of an old one with the same name.
    pub fn new(contents: &'a ClusterContents, volumes: &'a [Volume], nodegroups: &'a [Live]) -> Self {
        Self {
            contents,
            drains: Drains::of(contents),
            placement: Placement::new(volumes),
            workloads: Workloads::of(contents),
            nodegroups,
        }
    }

    /// The workloads that have fewer Ready pods than before. Only their replicas tell whether they were scaled down.
    pub fn short_workloads(&self, tasks: &[Task], memory: &Memory) -> BTreeSet<Workload> {
        let at_cordon = tasks.iter().flat_map(|task| ready_at_cordon(&self.nodes_of(&task.name.nodegroup)));
        let before = at_cordon.chain(memory.workloads_short_of_pods().clone());
        before.filter(|(workload, ready)| self.workloads.ready_count(workload) < *ready).map(|(it, _)| it).collect()
    }

    pub fn note_replicas(&mut self, replicas: BTreeMap<Workload, usize>) {
        self.workloads.replicas = replicas;
    }

    /// `None` once it is gone.
    pub fn old(&self, task: &Task) -> Option<&'a Live> {
        self.nodegroups.iter().find(|live| live.arn == task.arn)
    }

    pub(super) fn successors(&self, task: &Task) -> Vec<&'a Live> {
        self.nodegroups.iter().filter(|live| task.successors.contains(&live.name.nodegroup)).collect()
    }

    /// In the order of their names, so that two runs choose the same node.
    pub(super) fn nodes_of(&self, nodegroup: &str) -> Vec<&'a Node> {
        let mut nodes = self.drains.nodes_of(nodegroup).to_vec();
        nodes.sort_by_key(|node| node.name());
        nodes
    }

    pub(super) fn ready_nodes(&self, nodegroup: &str) -> i32 {
        let ready = self.drains.nodes_of(nodegroup).iter().filter(|node| node.takes_pods());
        ready.count().try_into().unwrap_or(i32::MAX)
    }

    /// A pod on a node that is down never finishes terminating, and is not waited for.
    pub(super) fn pods_on(&self, node: &Node) -> Vec<&'a Pod> {
        let mut pods = self.drains.pods_on(node).to_vec();
        pods.retain(|pod| node.is_ready() || !pod.is_terminating());
        pods.sort_by_key(|pod| (pod.namespace(), pod.name()));
        pods
    }

    pub(super) fn pods_left(&self, task: &Task) -> Vec<&'a Pod> {
        self.nodes_of(&task.name.nodegroup).into_iter().flat_map(|node| self.pods_on(node)).collect()
    }
}
