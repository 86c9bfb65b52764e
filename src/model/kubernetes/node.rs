//! A node of a cluster.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use serde::Deserialize;

use super::metadata::{Condition, Labels, Metadata, is_ready};
use super::pod::Workload;
use super::resources::Resources;

/// EKS gives each node of a managed nodegroup this label, with the nodegroup's name.
pub const NODEGROUP_LABEL: &str = "eks.amazonaws.com/nodegroup";

#[derive(Deserialize)]
pub struct Node {
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<NodeTaint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    allocatable: Resources,
    conditions: Vec<Condition>,
}

/// Its effect is spelt as Kubernetes spells it, such as `NoSchedule`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct NodeTaint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl NodeTaint {
    pub fn no_schedule(key: &str, value: &str) -> Self {
        Self { key: key.into(), value: value.into(), effect: "NoSchedule".into() }
    }

    /// The scheduler treats a cordon as this taint.
    pub fn of_cordon() -> Self {
        Self::no_schedule("node.kubernetes.io/unschedulable", "")
    }
}

impl Node {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn nodegroup(&self) -> Option<&str> {
        self.metadata.labels.get(NODEGROUP_LABEL).map(String::as_str)
    }

    /// Whether a label says that a managed nodegroup, Karpenter, Fargate or Auto Mode has made it.
    pub fn tells_its_origin(&self) -> bool {
        [NODEGROUP_LABEL, "karpenter.sh/nodepool", "eks.amazonaws.com/compute-type"]
            .iter()
            .any(|label| self.metadata.labels.contains_key(*label))
    }

    pub fn labels(&self) -> &Labels {
        &self.metadata.labels
    }

    pub fn taints(&self) -> &[NodeTaint] {
        &self.spec.taints
    }

    pub fn allocatable(&self) -> &Resources {
        &self.status.allocatable
    }

    pub fn is_ready(&self) -> bool {
        is_ready(&self.status.conditions)
    }

    pub fn is_schedulable(&self) -> bool {
        !self.spec.unschedulable
    }

    pub fn takes_pods(&self) -> bool {
        self.is_ready() && self.is_schedulable()
    }

    /// Set once a drain has cordoned it, or has found it cordoned. It is a time of the cluster's, in RFC 3339.
    pub fn draining_since(&self) -> Option<&str> {
        self.metadata.annotations.draining_since.as_deref()
    }

    /// How many Ready pods each of its workloads had when a drain cordoned it.
    pub fn ready_pods_at_cordon(&self) -> BTreeMap<Workload, usize> {
        let text = self.metadata.annotations.ready_pods.as_deref().unwrap_or_default();
        let noted: BTreeMap<String, usize> = serde_json::from_str(text).unwrap_or_default();
        noted.into_iter().filter_map(|(workload, ready)| Some((Workload::parse(&workload)?, ready))).collect()
    }

    pub fn is_cordoned_by_ngplan(&self) -> bool {
        self.metadata.annotations.cordoned.is_some()
    }

    /// The nodegroup for whose pods a drain keeps this node from the autoscaler.
    pub fn protected_for(&self) -> Option<&str> {
        self.metadata.annotations.protected_for.as_deref()
    }

    pub fn is_kept_from_autoscaler(&self) -> bool {
        self.metadata.annotations.scale_down_disabled.as_deref() == Some("true")
    }

    /// EKS has been seen to keep pods off an old node with a taint of its own, as well as with a cordon.
    pub fn is_cordoned(&self) -> bool {
        self.spec.unschedulable || self.spec.taints.iter().any(|taint| taint.key == NODEGROUP_LABEL)
    }

    /// In seconds since 1970.
    pub fn created_at(&self) -> Option<f64> {
        let time = humantime::parse_rfc3339(self.metadata.creation_timestamp.as_ref()?).ok()?;
        Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs_f64())
    }
}
