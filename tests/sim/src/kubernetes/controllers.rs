//! How pods come and go: what the workloads' controllers and the kubelets do.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::workload::{Kind, VolumeZone};
use super::{Objects, Pod, WorkloadSeed};

pub(super) struct Workload {
    pub spec: Arc<WorkloadSeed>,
    pub pods: Vec<Pod>,
    /// The zone of each replica's volume, by the replica's ordinal.
    pub volume_zones: BTreeMap<usize, String>,
    pub lowest_ready: usize,
    pub holds_new_pods: bool,
    pub holds_terminating_pods: bool,
    pub refuses_new_pods: bool,
    /// The pods whose successors were refused.
    pub unreplaced_pods: Vec<Pod>,
}

/// Where a pod is kept. Removing or adding a pod moves those after it in its workload.
#[derive(Clone, Copy)]
pub(super) struct PodIndex {
    pub workload: usize,
    pub position: usize,
}

impl Workload {
    pub fn ready_pods(&self, now: Duration) -> usize {
        self.pods.iter().filter(|pod| pod.is_ready(now)).count()
    }

    /// Call whenever a pod may have stopped being Ready.
    pub fn note_ready_pods(&mut self, now: Duration) {
        self.lowest_ready = self.lowest_ready.min(self.ready_pods(now));
    }
}

/// Five letters that look random, and differ for the first 27^5 serials.
fn name_suffix(serial: u64) -> String {
    const LETTERS: &[u8; 27] = b"bcdfghjklmnpqrstvwxz2456789";
    let scrambled = serial * 7_654_321;
    (0..5).map(|place| char::from(LETTERS[(scrambled / 27_u64.pow(place) % 27) as usize])).collect()
}

impl Objects {
    pub(super) fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.workloads.iter().flat_map(|workload| &workload.pods)
    }

    pub(super) fn pod(&self, index: PodIndex) -> &Pod {
        &self.workloads[index.workload].pods[index.position]
    }

    pub(super) fn pod_mut(&mut self, index: PodIndex) -> &mut Pod {
        &mut self.workloads[index.workload].pods[index.position]
    }

    /// The last pod of each workload comes first, so removing or replacing one moves none that is still to come.
    pub(super) fn find_pods(&self, wanted: impl Fn(&Pod) -> bool) -> Vec<PodIndex> {
        let mut found = Vec::new();
        for (workload, Workload { pods, .. }) in self.workloads.iter().enumerate() {
            let positions = (0..pods.len()).rev().filter(|position| wanted(&pods[*position]));
            found.extend(positions.map(|position| PodIndex { workload, position }));
        }
        found
    }

    pub(super) fn workload_named(&mut self, namespace: &str, name: &str) -> &mut Workload {
        let found = self.workloads.iter_mut().find(|it| it.spec.namespace == namespace && it.spec.name == name);
        found.expect("the workload exists")
    }

    /// Its pods are Ready at once, as if they had been running all along.
    pub(super) fn add_workload(&mut self, seed: WorkloadSeed) {
        self.finish_starting_nodes();
        let (spec, workload) = (Arc::new(seed), self.workloads.len());
        let volume_zones = match &spec.volume {
            Some(VolumeZone::Named(zone)) => (0..spec.replicas).map(|ordinal| (ordinal, zone.clone())).collect(),
            _ => BTreeMap::new(),
        };
        self.workloads.push(Workload {
            spec: spec.clone(),
            pods: Vec::new(),
            volume_zones,
            lowest_ready: 0,
            holds_new_pods: false,
            holds_terminating_pods: false,
            refuses_new_pods: false,
            unreplaced_pods: Vec::new(),
        });
        let pod_start = std::mem::take(&mut self.timing.pod_start);
        if spec.runs_on_every_node() {
            for node in 0..self.nodes.len() {
                self.add_node_pod(workload, node);
            }
        } else {
            for ordinal in 0..spec.replicas {
                let pod = self.new_pod(workload, ordinal);
                self.workloads[workload].pods.push(pod);
                self.schedule(PodIndex { workload, position: ordinal });
            }
        }
        self.timing.pod_start = pod_start;
        self.workloads[workload].lowest_ready = self.workloads[workload].ready_pods(self.now);
        if self.has_autoscaler {
            self.note_change();
        }
    }

    /// Gives a node that has turned Ready its DaemonSet and mirror pods.
    pub(super) fn add_node_pods(&mut self, node: usize) {
        for workload in 0..self.workloads.len() {
            if self.workloads[workload].spec.runs_on_every_node() {
                self.add_node_pod(workload, node);
            }
        }
    }

    fn add_node_pod(&mut self, workload: usize, node: usize) {
        let Workload { spec, pods, .. } = &self.workloads[workload];
        if !self.nodes[node].is_ready || !spec.belongs_on(&self.nodes[node]) {
            return;
        }
        let (spec, position) = (spec.clone(), pods.len());
        let mut pod = self.new_pod(workload, position);
        if spec.kind == Kind::MirrorPod {
            pod.name = format!("{}-{}", spec.name, self.nodes[node].name);
        }
        self.workloads[workload].pods.push(pod);
        self.bind(PodIndex { workload, position }, node);
    }

    fn new_pod(&mut self, workload: usize, ordinal: usize) -> Pod {
        self.pods_created += 1;
        let Workload { spec, holds_new_pods, .. } = &self.workloads[workload];
        let name = match spec.kind {
            Kind::BarePod if ordinal == 0 => spec.name.clone(),
            Kind::BarePod | Kind::StatefulSet => format!("{}-{ordinal}", spec.name),
            _ => format!("{}-{}", spec.controller_name(), name_suffix(self.pods_created)),
        };
        Pod {
            name,
            node: None,
            spec: spec.clone(),
            serial: self.pods_created,
            ordinal,
            created_at: self.now,
            schedulable_at: self.now,
            came_from: None,
            started_at: self.now,
            is_failing: ordinal < spec.unready,
            is_held: *holds_new_pods,
            has_finished: false,
            stops_at: None,
        }
    }

    /// Puts the successor of `old` at `index`. The scheduler looks at it after `delay`.
    fn add_successor(&mut self, index: PodIndex, old: &Pod, delay: Duration) {
        if self.workloads[index.workload].refuses_new_pods {
            return self.workloads[index.workload].unreplaced_pods.push(old.clone());
        }
        let successor = Pod {
            schedulable_at: self.alarm_after(delay),
            came_from: old.node.clone(),
            is_failing: old.is_failing,
            ..self.new_pod(index.workload, old.ordinal)
        };
        self.workloads[index.workload].pods.insert(index.position, successor);
        if delay.is_zero() {
            self.schedule(index);
        }
    }

    pub(super) fn make_refused_pods(&mut self) {
        for workload in 0..self.workloads.len() {
            self.workloads[workload].refuses_new_pods = false;
            for old in std::mem::take(&mut self.workloads[workload].unreplaced_pods) {
                let position = self.workloads[workload].pods.len();
                self.add_successor(PodIndex { workload, position }, &old, self.timing.pod_scheduling);
            }
        }
    }

    /// Gives a pod its grace period, unless it has no containers to stop.
    pub(super) fn stop_pod(&mut self, index: PodIndex) {
        let pod = self.pod(index).clone();
        if pod.node.is_none() || pod.has_ended() {
            return self.remove_pod(index, self.timing.pod_scheduling);
        }
        self.pod_mut(index).stops_at = Some(self.alarm_after(self.timing.pod_stop));
        if pod.is_replaced_while_terminating() {
            self.add_successor(index, &pod, self.timing.pod_scheduling);
        }
        self.workloads[index.workload].note_ready_pods(self.now);
    }

    /// Removes a pod at once. If it still needs a successor, the scheduler looks at that one after `delay`.
    pub(super) fn remove_pod(&mut self, index: PodIndex, delay: Duration) {
        self.release_room(index);
        let pod = self.workloads[index.workload].pods.remove(index.position);
        self.workloads[index.workload].note_ready_pods(self.now);
        let has_successor = pod.is_terminating() && pod.is_replaced_while_terminating();
        if pod.is_replaced_when_gone() && !has_successor {
            self.add_successor(index, &pod, delay);
        }
        self.note_change();
    }

    /// Removes the pods whose grace period is over, and completes those that have done their work.
    pub(super) fn end_pods(&mut self) {
        let now = self.now;
        for index in self.find_pods(|pod| pod.stops_at.is_some_and(|at| at <= now)) {
            if !self.workloads[index.workload].holds_terminating_pods {
                self.remove_stopped_pod(index);
            }
        }
        let is_done = |pod: &Pod| pod.is_ready(now) && pod.spec.run_time.is_some_and(|it| pod.started_at + it <= now);
        for index in self.find_pods(is_done) {
            self.release_room(index);
            self.pod_mut(index).has_finished = true;
        }
    }

    /// A DaemonSet's pod, or a mirror pod, comes straight back to its node, cordoned or not.
    fn remove_stopped_pod(&mut self, index: PodIndex) {
        let pod = self.pod(index).clone();
        self.remove_pod(index, self.timing.pod_scheduling);
        if pod.spec.runs_on_every_node()
            && let Some(node) = self.nodes.iter().position(|node| pod.is_on(&node.name))
        {
            self.add_node_pod(index.workload, node);
        }
    }
}
