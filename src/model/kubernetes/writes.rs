//! The writes that a drain makes in a cluster. None of them deletes anything.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::pod::Pod;

#[derive(Clone, Debug, PartialEq)]
pub enum NodeEdit {
    Cordon {
        /// When the cluster's youngest pod was created, which dates the drain by the cluster's own clock.
        newest_pod: String,
        /// How many Ready pods each workload on the node has, for a later run to wait for.
        ready_pods: BTreeMap<String, usize>,
        /// False if someone else had cordoned it.
        was_schedulable: bool,
    },
    /// A node that someone else had cordoned stays so.
    Uncordon {
        was_schedulable: bool,
    },
    /// Keeps Cluster Autoscaler from removing a node that is idle only because the pods of `nodegroup` are yet to come.
    Protect {
        nodegroup: String,
    },
    Unprotect,
}

impl NodeEdit {
    /// The annotations are read back in `metadata::Annotations`, by this run or by a later one.
    pub fn merge_patch(&self) -> Json {
        match self {
            Self::Cordon { newest_pod, ready_pods, was_schedulable } => {
                let noted =
                    json!({"ngplan/draining-since": newest_pod, "ngplan/ready-pods": json!(ready_pods).to_string()});
                let mut patch = json!({"metadata": {"annotations": noted}});
                if *was_schedulable {
                    patch["metadata"]["annotations"]["ngplan/cordoned"] = json!("true");
                    patch["spec"] = json!({"unschedulable": true});
                }
                patch
            }
            Self::Uncordon { was_schedulable } => {
                let noted = json!({"ngplan/draining-since": null, "ngplan/ready-pods": null, "ngplan/cordoned": null});
                let mut patch = json!({"metadata": {"annotations": noted}});
                if *was_schedulable {
                    patch["spec"] = json!({"unschedulable": null});
                }
                patch
            }
            Self::Protect { nodegroup } => json!({"metadata": {"annotations": {
                "ngplan/protected-for": nodegroup,
                "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true",
            }}}),
            Self::Unprotect => json!({"metadata": {"annotations": {
                "ngplan/protected-for": null,
                "cluster-autoscaler.kubernetes.io/scale-down-disabled": null,
            }}}),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Eviction {
    pub namespace: String,
    pub pod: String,
    /// A StatefulSet's next pod has the same name, and must not be evicted in place of the one that was seen.
    pub uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EvictionAnswer {
    Evicted,
    /// A budget or an admission webhook does not allow it now, or its namespace is being deleted.
    Refused {
        status: u16,
    },
    AlreadyGone,
}

impl Eviction {
    pub fn of(pod: &Pod) -> Self {
        Self { namespace: pod.namespace().into(), pod: pod.name().into(), uid: pod.uid().into() }
    }

    pub fn path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}/eviction", self.namespace, self.pod)
    }

    pub fn body(&self) -> Json {
        json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": self.namespace, "name": self.pod},
            "deleteOptions": {"preconditions": {"uid": self.uid}},
        })
    }
}

impl EvictionAnswer {
    /// `None` for a status that is no answer about the pod.
    pub fn from_status(status: u16) -> Option<Self> {
        match status {
            200..=299 => Some(Self::Evicted),
            404 | 409 => Some(Self::AlreadyGone),
            // The server answers 500 for a pod that several budgets select, and a webhook may choose any of these.
            400 | 403 | 422 | 429 | 500 => Some(Self::Refused { status }),
            _ => None,
        }
    }
}

/// What a drain has to be allowed, beyond the lists that a plan reads.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub enum DrainRight {
    #[strum(to_string = "patch nodes")]
    PatchNodes,
    #[strum(to_string = "create pods/eviction")]
    EvictPods,
}

impl DrainRight {
    pub const REVIEW_PATH: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

    /// Asks whether the caller has it in every namespace. The server stores nothing.
    pub fn review(self) -> Json {
        let attributes = match self {
            Self::PatchNodes => json!({"verb": "patch", "resource": "nodes"}),
            Self::EvictPods => json!({"verb": "create", "resource": "pods", "subresource": "eviction"}),
        };
        json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": attributes},
        })
    }
}
