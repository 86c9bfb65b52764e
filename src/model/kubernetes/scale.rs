//! How many replicas a workload is meant to have. Its pods alone do not tell whether one is missing.

use serde::Deserialize;

use super::pod::Workload;

/// The answer of a workload's `scale` subresource.
#[derive(Deserialize)]
pub struct Scale {
    spec: Spec,
}

#[derive(Deserialize)]
struct Spec {
    /// The server leaves out a zero.
    #[serde(default)]
    replicas: usize,
}

impl Scale {
    /// `None` for the kinds that Kubernetes does not have built in.
    pub fn path_for(workload: &Workload) -> Option<String> {
        let resource = match workload.kind.as_str() {
            "Deployment" => "deployments",
            "ReplicaSet" => "replicasets",
            "StatefulSet" => "statefulsets",
            _ => return None,
        };
        Some(format!("/apis/apps/v1/namespaces/{}/{resource}/{}/scale", workload.namespace, workload.name))
    }

    pub fn replicas_in(answer: &str) -> Option<usize> {
        serde_json::from_str::<Self>(answer).ok().map(|scale| scale.spec.replicas)
    }
}
