//! The `scale` subresource, which tells how many replicas a workload is meant to have.

use serde_json::json;

use super::KubernetesReply;
use super::reply::Answer;
use crate::World;
use crate::kubernetes::ClusterKey;
use crate::kubernetes::workload::Kind;

impl World {
    pub(super) fn get_scale(&mut self, cluster: &ClusterKey, namespace: &str, resource: &str, name: &str) -> Answer {
        let kind = match resource {
            "deployments" => Kind::Deployment,
            "statefulsets" => Kind::StatefulSet,
            _ => return Err(KubernetesReply::bad_request(&format!("the scale of {resource} is not simulated"))),
        };
        let mut workloads = self.objects(cluster).workloads.iter();
        let workload = workloads
            .find(|it| it.spec.kind == kind && it.spec.namespace == namespace && it.spec.name == name)
            .ok_or_else(|| KubernetesReply::no_such(resource, name))?;
        let replicas = workload.spec.replicas;
        let scale = json!({
            "kind": "Scale",
            "apiVersion": "autoscaling/v1",
            "metadata": {"name": name, "namespace": namespace},
            // The real server leaves out a zero here.
            "spec": if replicas == 0 { json!({}) } else { json!({"replicas": replicas}) },
            "status": {"replicas": workload.pods.iter().filter(|pod| !pod.is_terminating()).count()},
        });
        Ok(KubernetesReply::of(200, &scale))
    }
}
