//! [`Kubernetes`] and [`Draining`] in the API's JSON shapes, in place of the `kube` client.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::try_join3;
use ngplan_sim::{Action, KubernetesReply, World};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::time::sleep;

use super::aws::Process;
use crate::model::kubernetes::{
    ClusterContents, ClusterError, DrainRight, Eviction, EvictionAnswer, Node, NodeEdit, Scale, Volume, Workload,
};
use crate::model::nodegroup::Endpoint;
use crate::workflow::cloud::{Age, Draining, Kubernetes};

/// As in `sdk::kubernetes::list`.
const THROTTLED_PAUSE: Duration = Duration::from_secs(1);

/// The world just after an eviction. It keeps no history of what is Ready, so the judge needs this noted.
pub struct Aftermath {
    /// The id of the process that evicted.
    pub process: usize,
    pub eviction: ngplan_sim::Eviction,
    /// Of the evicted pod's workload.
    pub ready_pods: usize,
    /// The nodegroups that are not being deleted.
    pub nodegroups: Vec<NodegroupSize>,
}

pub struct NodegroupSize {
    /// Its place among the world's nodegroups.
    pub index: usize,
    pub ready_nodes: usize,
}

impl Aftermath {
    fn of_last_eviction(world: &mut World, process: usize) -> Self {
        let eviction = world.evictions().last().expect("there was one").clone();
        let (nodes, mut pods) = (world.nodes(&eviction.cluster), world.pods(&eviction.cluster));
        pods.retain(|pod| pod.workload() == eviction.pod.workload() && pod.is_ready(eviction.at));
        let mut nodegroups = Vec::new();
        for (index, nodegroup) in world.nodegroups().iter().enumerate().filter(|(_, it)| it.deletion.is_none()) {
            let ready_nodes = nodes.iter().filter(|node| node.nodegroup == nodegroup.name && node.is_ready).count();
            nodegroups.push(NodegroupSize { index, ready_nodes });
        }
        Self { process, eviction, ready_pods: pods.len(), nodegroups }
    }
}

#[derive(Deserialize)]
struct List<T> {
    items: Vec<T>,
}

impl Process<'_> {
    async fn ask(
        &self,
        action: Action,
        method: &str,
        path: &str,
        body: &Json,
    ) -> Result<KubernetesReply, ClusterError> {
        let cluster = self.aws.open_cluster.ok_or(ClusterError::NotWanted)?;
        let request = |world: &mut World| {
            let earlier_evictions = world.evictions().len();
            let reply = world.kubernetes_call(cluster, method, path, body);
            if action.is_write() && world.log().last().is_some_and(ngplan_sim::Request::was_accepted) {
                self.aws.note_step();
            }
            if action == Action::EvictPod && world.evictions().len() > earlier_evictions {
                self.aws.aftermaths.borrow_mut().push(Aftermath::of_last_eviction(world, self.id));
            }
            reply
        };
        let reply = self.among_faults(action, request).await;
        if reply.status == 0 { Err(ClusterError::NoAnswer { detail: reply.body }) } else { Ok(reply) }
    }

    async fn objects<T: DeserializeOwned>(&self, action: Action, path: &str) -> Result<Vec<T>, ClusterError> {
        loop {
            let reply = self.ask(action, "GET", path, &Json::Null).await?;
            match reply.status {
                200 => return Ok(serde_json::from_str::<List<T>>(&reply.body).expect("a list").items),
                429 => sleep(THROTTLED_PAUSE).await,
                status => return Err(unexpected(status)),
            }
        }
    }
}

fn unexpected(status: u16) -> ClusterError {
    ClusterError::BadAnswer { detail: format!("HTTP status {status}") }
}

impl Kubernetes for &Process<'_> {
    fn looks_into_clusters(&self) -> bool {
        self.aws.open_cluster.is_some()
    }

    async fn contents(&self, _: Option<&Endpoint>, _: Age) -> Result<Rc<ClusterContents>, ClusterError> {
        let (nodes, pods, budgets) = try_join3(
            self.objects(Action::ListNodes, "/api/v1/nodes"),
            self.objects(Action::ListPods, "/api/v1/pods"),
            self.objects(Action::ListBudgets, "/apis/policy/v1/poddisruptionbudgets"),
        )
        .await?;
        Ok(Rc::new(ClusterContents { nodes, pods, budgets }))
    }
}

impl Draining for &Process<'_> {
    async fn nodes(&self, _: Option<&Endpoint>) -> Result<Vec<Node>, ClusterError> {
        self.objects(Action::ListNodes, "/api/v1/nodes").await
    }

    async fn volumes(&self, _: Option<&Endpoint>) -> Result<Vec<Volume>, ClusterError> {
        self.objects(Action::ListVolumes, "/api/v1/persistentvolumes").await
    }

    async fn replicas(&self, _: Option<&Endpoint>, workload: &Workload) -> Result<Option<usize>, ClusterError> {
        let Some(path) = Scale::path_for(workload) else { return Ok(None) };
        let reply = self.ask(Action::GetScale, "GET", &path, &Json::Null).await?;
        if reply.status == 200 { Ok(Scale::replicas_in(&reply.body)) } else { Err(unexpected(reply.status)) }
    }

    async fn require_right(&self, _: Option<&Endpoint>, right: DrainRight) -> Result<(), ClusterError> {
        let reply = self.ask(Action::ReviewAccess, "POST", DrainRight::REVIEW_PATH, &right.review()).await?;
        // The simulated user has every right, so only a fault keeps a review from saying so.
        if reply.json()["status"]["allowed"] == true { Ok(()) } else { Err(unexpected(reply.status)) }
    }

    async fn edit_node(&self, _: Option<&Endpoint>, node: &str, edit: &NodeEdit) -> Result<(), ClusterError> {
        let path = format!("/api/v1/nodes/{node}");
        match self.ask(Action::PatchNode, "PATCH", &path, &edit.merge_patch()).await?.status {
            200 | 404 => Ok(()),
            status => Err(unexpected(status)),
        }
    }

    async fn evict(&self, _: Option<&Endpoint>, eviction: &Eviction) -> Result<EvictionAnswer, ClusterError> {
        let status = self.ask(Action::EvictPod, "POST", &eviction.path(), &eviction.body()).await?.status;
        EvictionAnswer::from_status(status).ok_or_else(|| unexpected(status))
    }
}
