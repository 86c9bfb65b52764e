//! Where pods go. Nodes take them in turn, among those that they fit.

use super::controllers::PodIndex;
use super::workload::Kind;
use super::{Node, Objects, Resources, WorkloadSeed};

impl WorkloadSeed {
    /// Whether a DaemonSet or mirror pod runs there. Neither minds a cordon.
    pub(super) fn belongs_on(&self, node: &Node) -> bool {
        self.selects(node)
            && (self.kind == Kind::MirrorPod || self.tolerates(&node.taints))
            && node.is_in(self.nodegroup.as_ref())
    }

    fn selects(&self, node: &Node) -> bool {
        self.node_selector.iter().all(|(key, value)| node.labels.get(key) == Some(value))
            && (self.node_affinity.is_empty() || self.node_affinity.iter().any(|term| term.matches(&node.labels)))
    }
}

impl Node {
    /// None stands for any nodegroup.
    fn is_in(&self, nodegroup: Option<&String>) -> bool {
        nodegroup.is_none_or(|wanted| *wanted == self.nodegroup)
    }
}

impl Objects {
    pub(super) fn waiting_pods(&self) -> Vec<PodIndex> {
        let mut waiting = self.find_pods(|pod| pod.node.is_none() && pod.schedulable_at <= self.now);
        waiting.sort_by_key(|index| (index.workload, index.position));
        waiting
    }

    pub(super) fn schedule_waiting_pods(&mut self) {
        for index in self.waiting_pods() {
            self.schedule(index);
        }
    }

    /// The pod goes on waiting if it fits nowhere.
    pub(super) fn schedule(&mut self, index: PodIndex) {
        let preferred = self.pod(index).spec.nodegroup.clone();
        let chosen = self
            .cordoned_node_to_return_to(index)
            .or_else(|| self.next_node_in(preferred.as_ref(), index))
            .or_else(|| self.next_node_in(None, index))
            // Only a pod that tolerates the cordon fits a node that is still left.
            .or_else(|| self.nodes.iter().position(|node| node.is_ready && self.fits(index, node)));
        if let Some(node) = chosen {
            self.bind(index, node);
        }
    }

    /// Whether the pod could run on the node, if the node is Ready.
    pub(super) fn fits(&self, index: PodIndex, node: &Node) -> bool {
        let pod = self.pod(index);
        let volume_zone = self.workloads[index.workload].volume_zones.get(&pod.ordinal);
        pod.spec.selects(node)
            && pod.spec.tolerates(&node.taints)
            && pod.spec.tolerates(&node.cordon_taints())
            && volume_zone.is_none_or(|zone| *zone == node.zone)
            && pod.spec.requests.is_none_or(|requests| requests.fits_in(self.room_on(node)))
    }

    fn room_on(&self, node: &Node) -> Resources {
        node.allocatable() - self.requested.get(&node.name).copied().unwrap_or_default()
    }

    fn cordoned_node_to_return_to(&self, index: PodIndex) -> Option<usize> {
        if !self.tolerant_pods_return {
            return None;
        }
        let came_from = self.pod(index).came_from.as_ref()?;
        self.nodes
            .iter()
            .position(|node| node.name == *came_from && node.unschedulable && node.is_ready && self.fits(index, node))
    }

    fn next_node_in(&mut self, nodegroup: Option<&String>, index: PodIndex) -> Option<usize> {
        let (next, count) = (self.next_node.get(&nodegroup.cloned()).copied().unwrap_or(0), self.nodes.len());
        let position = (next..next + count).map(|position| position % count).find(|position| {
            let node = &self.nodes[*position];
            node.is_in(nodegroup) && node.is_ready && !node.unschedulable && self.fits(index, node)
        })?;
        self.next_node.insert(nodegroup.cloned(), position + 1);
        Some(position)
    }

    pub(super) fn bind(&mut self, index: PodIndex, node: usize) {
        let (name, zone) = (self.nodes[node].name.clone(), self.nodes[node].zone.clone());
        self.pod_mut(index).node = Some(name.clone());
        self.start_pod(index);
        let pod = self.pod(index).clone();
        if pod.spec.volume.is_some() {
            self.workloads[index.workload].volume_zones.entry(pod.ordinal).or_insert(zone);
        }
        if !pod.has_ended() {
            let requested = self.requested.entry(name).or_default();
            *requested = *requested + pod.spec.pod_requests();
        }
    }

    pub(super) fn start_pod(&mut self, index: PodIndex) {
        let start = self.timing.pod_start;
        // A seeded pod starts at once. An alarm for each would have a large cluster catch up after every workload.
        self.pod_mut(index).started_at = if start.is_zero() { self.now } else { self.alarm_after(start) };
        if let Some(run_time) = self.pod(index).spec.run_time {
            self.alarm_after(start + run_time);
        }
    }

    /// Call just before a pod ends or is removed.
    pub(super) fn release_room(&mut self, index: PodIndex) {
        let pod = &self.workloads[index.workload].pods[index.position];
        if !pod.has_ended()
            && let Some(requested) = pod.node.as_ref().and_then(|node| self.requested.get_mut(node))
        {
            *requested = *requested - pod.spec.pod_requests();
        }
    }
}
