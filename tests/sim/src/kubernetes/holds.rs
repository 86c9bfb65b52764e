//! How a test keeps nodes, pods and budgets stuck until it releases them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{ClusterKey, Kubernetes};
use crate::{Nodegroup, World};

#[derive(Default)]
pub(super) struct NodeHolds {
    nodegroups: BTreeSet<(ClusterKey, String)>,
    takes_next_nodegroup: bool,
}

fn key_of(nodegroup: &Nodegroup) -> (ClusterKey, String) {
    ((nodegroup.environment.clone(), nodegroup.cluster.clone()), nodegroup.name.clone())
}

impl NodeHolds {
    pub fn covers(&self, nodegroup: &Nodegroup) -> bool {
        !self.nodegroups.is_empty() && self.nodegroups.contains(&key_of(nodegroup))
    }
}

impl Kubernetes {
    pub fn note_new_nodegroup(&mut self, nodegroup: &Nodegroup) {
        if std::mem::take(&mut self.node_holds.takes_next_nodegroup) {
            self.node_holds.nodegroups.insert(key_of(nodegroup));
        }
    }
}

impl World {
    /// Keeps a nodegroup's nodes from turning Ready until [`Self::release_nodes`], though EKS calls it ACTIVE. Nodes
    /// that are Ready stay so. The nodegroup need not exist yet.
    pub fn hold_nodes(&mut self, cluster: &str, nodegroup: &str) {
        let key = self.home_cluster_key(cluster);
        // The nodes that it already has must come up before the hold begins.
        self.objects(&key);
        self.kubernetes.node_holds.nodegroups.insert((key, nodegroup.into()));
    }

    /// As [`Self::hold_nodes`], for the next nodegroup that a stack creates.
    pub fn hold_nodes_of_next_nodegroup(&mut self) {
        self.kubernetes.node_holds.takes_next_nodegroup = true;
    }

    pub fn release_nodes(&mut self) {
        self.kubernetes.node_holds = NodeHolds::default();
        for objects in self.kubernetes.clusters.values_mut() {
            objects.note_change();
        }
        self.advance_kubernetes();
    }

    /// The pods that a workload makes from now on run, but are not Ready until [`Self::release_pods`].
    pub fn hold_new_pods(&mut self, cluster: &str, namespace: &str, workload: &str) {
        self.objects(&self.home_cluster_key(cluster)).workload_named(namespace, workload).holds_new_pods = true;
    }

    /// No pod of a workload can be created until [`Self::release_pods`], as under a quota or an admission webhook.
    pub fn refuse_new_pods(&mut self, cluster: &str, namespace: &str, workload: &str) {
        self.objects(&self.home_cluster_key(cluster)).workload_named(namespace, workload).refuses_new_pods = true;
    }

    /// Scales a workload down by the pods that [`Self::refuse_new_pods`] has kept from it.
    pub fn scale_down_to_present_pods(&mut self, cluster: &str, namespace: &str, workload: &str) {
        let workload = self.objects(&self.home_cluster_key(cluster)).workload_named(namespace, workload);
        Arc::make_mut(&mut workload.spec).replicas -= std::mem::take(&mut workload.unreplaced_pods).len();
    }

    /// A workload's evicted pods stay terminating, as under a finalizer, until [`Self::release_pods`].
    pub fn hold_terminating_pods(&mut self, cluster: &str, namespace: &str, workload: &str) {
        self.objects(&self.home_cluster_key(cluster)).workload_named(namespace, workload).holds_terminating_pods = true;
    }

    /// A budget allows no disruption until [`Self::release_pods`], however healthy its pods are.
    pub fn hold_budget(&mut self, cluster: &str, namespace: &str, name: &str) {
        let budgets = &mut self.objects(&self.home_cluster_key(cluster)).budgets;
        budgets.get_mut(&(namespace.into(), name.into())).expect("the budget exists").is_held = true;
    }

    /// Ends every hold on a cluster's pods and budgets.
    pub fn release_pods(&mut self, cluster: &str) {
        self.change_objects(&self.home_cluster_key(cluster), |objects| {
            for budget in objects.budgets.values_mut() {
                budget.is_held = false;
            }
            for workload in &mut objects.workloads {
                workload.holds_new_pods = false;
                workload.holds_terminating_pods = false;
            }
            objects.make_refused_pods();
            for index in objects.find_pods(|pod| pod.is_held) {
                objects.pod_mut(index).is_held = false;
                objects.start_pod(index);
            }
        });
    }
}
