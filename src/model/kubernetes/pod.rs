//! A pod, and the workload that it belongs to.

use std::fmt;

use serde::Deserialize;

use super::metadata::{Condition, Labels, Metadata, Owner, is_ready};
use super::scheduling::{PodSpec, RestartPolicy};

#[derive(Deserialize)]
pub struct Pod {
    metadata: Metadata,
    #[serde(default)]
    pub spec: PodSpec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
    conditions: Vec<Condition>,
}

/// What a user would edit to change a pod. For a pod that has no controller, that is the pod itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Workload {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Pod {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn namespace(&self) -> &str {
        &self.metadata.namespace
    }

    pub fn uid(&self) -> &str {
        &self.metadata.uid
    }

    /// In RFC 3339 and UTC, so that two such texts compare as their times do.
    pub fn created_at(&self) -> &str {
        self.metadata.creation_timestamp.as_deref().unwrap_or_default()
    }

    pub fn labels(&self) -> &Labels {
        &self.metadata.labels
    }

    pub fn node_name(&self) -> Option<&str> {
        self.spec.node_name.as_deref()
    }

    pub fn is_ready(&self) -> bool {
        is_ready(&self.status.conditions)
    }

    pub fn is_pending(&self) -> bool {
        self.status.phase == "Pending"
    }

    pub fn has_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// A DaemonSet's pod or a mirror pod. It goes with its node, and a drain leaves it alone.
    pub fn belongs_to_its_node(&self) -> bool {
        self.metadata.annotations.mirror.is_some() || self.is_controlled_by("DaemonSet")
    }

    pub fn is_controlled_by(&self, kind: &str) -> bool {
        self.controller().is_some_and(|owner| owner.kind == kind)
    }

    /// Whether a controller makes another in its place when it goes.
    pub fn is_recreated(&self) -> bool {
        self.controller().is_some()
    }

    /// The pod of a Job, or of a workflow engine or a CI runner. To evict it would lose its work.
    pub fn runs_to_completion(&self) -> bool {
        self.is_controlled_by("Job") || (self.is_recreated() && self.spec.restart_policy != RestartPolicy::Always)
    }

    /// False for a pod that is on its way out already, and for one that a drain lets finish.
    pub fn has_to_be_evicted(&self) -> bool {
        !self.is_terminating() && !self.runs_to_completion()
    }

    /// Such as "pod shop/cart-1 of StatefulSet cart".
    pub fn with_workload(&self) -> String {
        if !self.is_recreated() {
            return format!("pod {self}");
        }
        let Workload { kind, name, .. } = self.workload();
        format!("pod {self} of {kind} {name}")
    }

    pub fn workload(&self) -> Workload {
        let (kind, name) = match self.controller() {
            None => ("Pod", self.name()),
            Some(owner) => match self.deployment_behind(owner) {
                Some(deployment) => ("Deployment", deployment),
                None => (owner.kind.as_str(), owner.name.as_str()),
            },
        };
        Workload { namespace: self.namespace().into(), kind: kind.into(), name: name.into() }
    }

    fn controller(&self) -> Option<&Owner> {
        self.metadata.owner_references.iter().find(|owner| owner.controller)
    }

    /// A Deployment names each of its ReplicaSets after itself and a hash, which is also a label of the pods.
    fn deployment_behind<'a>(&self, owner: &'a Owner) -> Option<&'a str> {
        if owner.kind != "ReplicaSet" {
            return None;
        }
        let hash = self.labels().get("pod-template-hash")?;
        owner.name.strip_suffix(hash.as_str())?.strip_suffix('-')
    }
}

impl Workload {
    /// The reverse of how it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, path) = text.split_once(' ')?;
        let (namespace, name) = path.split_once('/')?;
        Some(Self { namespace: namespace.into(), kind: kind.into(), name: name.into() })
    }
}

impl fmt::Display for Pod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace(), self.name())
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}
