//! What a drain remembers between two passes. A run that starts with none of it is safe too, only less exact.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::observation::Observation;
use super::state::{Milestone, State};
use super::{CallOnOld, Write};
use crate::model::kubernetes::{Eviction, EvictionAnswer, Pod, Workload};

#[derive(Default)]
pub struct Memory {
    /// The workloads that have lost a pod to this run, and have fewer Ready than the number that they had before.
    short_of_pods: BTreeMap<Workload, usize>,
    /// The uids of the pods that were not Ready when their workload was back at its strength.
    spare_pods: BTreeSet<String>,
    /// The namespaces and names of evicted pods that were not Ready. A StatefulSet makes such a pod again only later.
    ailing_names: BTreeSet<(String, String)>,
    /// The uids of each workload's pods that were scheduled on an old node in spite of its cordon.
    returned_pods: BTreeMap<Workload, BTreeSet<String>>,
    /// The HTTP status with which the last eviction of a pod was refused, by the pod's uid.
    refusals: BTreeMap<String, u16>,
    /// The tasks whose nodegroups EKS has been asked to taint, or to delete. A read may lag behind either.
    tainted: BTreeSet<usize>,
    deleted: BTreeSet<usize>,
    /// The sizes that successors were given for pods that had no room, since the last progress.
    extra_sizes: BTreeSet<(String, i32)>,
    furthest: BTreeMap<usize, Milestone>,
    progressed_at: Duration,
}

impl Memory {
    /// Call this before each decision.
    pub fn note_observation(&mut self, seen: &Observation<'_>) {
        let workloads = &seen.workloads;
        let recovered = self.short_of_pods.extract_if(.., |it, before| workloads.has_recovered(it, *before));
        for (workload, _) in recovered {
            self.spare_pods.extend(workloads.unready_pods(&workload).map(|pod| pod.uid().to_owned()));
        }
    }

    /// Call this for a write that has taken effect, or may have. An eviction that was refused does no harm here.
    pub fn note_write(&mut self, write: &Write) {
        match write {
            Write::Evict { eviction, from } => {
                if let Some(before) = from.ready_before {
                    self.short_of_pods.entry(from.workload.clone()).or_insert(before);
                }
                if !from.was_ready {
                    self.ailing_names.insert((eviction.namespace.clone(), eviction.pod.clone()));
                }
                if from.has_come_back {
                    self.returned_pods.entry(from.workload.clone()).or_default().insert(eviction.uid.clone());
                }
            }
            Write::ToOld { task, call: CallOnOld::Taint } => {
                self.tainted.insert(*task);
            }
            Write::ToOld { task, call: CallOnOld::Delete } => {
                self.deleted.insert(*task);
            }
            Write::Grow { nodegroup, size, is_for_a_pod: true } => {
                self.extra_sizes.insert((nodegroup.clone(), *size));
            }
            Write::Grow { .. } | Write::ToOld { .. } | Write::EditNode { .. } => {}
        }
    }

    pub fn note_answer(&mut self, eviction: &Eviction, answer: EvictionAnswer) {
        if let EvictionAnswer::Refused { status } = answer {
            self.refusals.insert(eviction.uid.clone(), status);
        }
    }

    /// `now` counts from the start of the run. The drains share one clock, because one may have to wait for another.
    pub fn note_states(&mut self, states: &[State], now: Duration) {
        for (task, state) in states.iter().enumerate() {
            let milestone = state.milestone();
            if self.furthest.get(&task).is_none_or(|furthest| milestone > *furthest) {
                self.furthest.insert(task, milestone);
                self.extra_sizes.clear();
                self.progressed_at = now;
            }
        }
        // EKS cannot be stopped from deleting, so there is nothing to give up on.
        if states.iter().all(|state| matches!(state, State::Deleting | State::Done)) {
            self.progressed_at = now;
        }
    }

    pub fn time_without_progress(&self, now: Duration) -> Duration {
        now.saturating_sub(self.progressed_at)
    }

    pub(super) fn ready_before(&self, workload: &Workload) -> Option<usize> {
        self.short_of_pods.get(workload).copied()
    }

    pub(super) fn workloads_short_of_pods(&self) -> &BTreeMap<Workload, usize> {
        &self.short_of_pods
    }

    pub(super) fn can_do_without(&self, pod: &Pod) -> bool {
        self.spare_pods.contains(pod.uid()) || self.ailing_names.contains(&(pod.namespace().into(), pod.name().into()))
    }

    pub(super) fn refusal_of(&self, pod: &Pod) -> Option<u16> {
        self.refusals.get(pod.uid()).copied()
    }

    pub(super) fn returns_of(&self, workload: &Workload) -> usize {
        self.returned_pods.get(workload).map_or(0, BTreeSet::len)
    }

    pub(super) fn has_tainted(&self, task: usize) -> bool {
        self.tainted.contains(&task)
    }

    pub(super) fn has_deleted(&self, task: usize) -> bool {
        self.deleted.contains(&task)
    }

    pub(super) fn nodes_added(&self) -> usize {
        self.extra_sizes.len()
    }
}
