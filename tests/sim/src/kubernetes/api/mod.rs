//! The Kubernetes API of a cluster: how a test calls it, what can go wrong, and where it is.

mod access;
mod answer;
mod list;
mod render;
mod reply;
mod route;
mod scale;
mod server;
mod tls;
mod token;
mod writes;

use std::time::Duration;

use answer::{Call, Shared};
use serde_json::Value;

pub use list::KubernetesList;
pub use reply::KubernetesReply;
pub(crate) use server::ApiServers;

use super::ClusterKey;
use crate::World;
use crate::ids::Ids;

/// A token that every cluster takes, for a kubeconfig.
pub const KUBERNETES_TOKEN: &str = "simulated-static-token";

/// A fault lasts until `clear_faults`, unless it strikes only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KubernetesFault {
    /// 403 for this list.
    Forbid(KubernetesList),
    /// 403 for one right, such as `patch` on `nodes` or `create` on `pods/eviction`.
    ForbidVerb { verb: &'static str, resource: &'static str },
    /// 403 for everything but an access review.
    ForbidAll,
    /// 401, whatever the token.
    Unauthorized,
    /// The connection stays open and no answer comes.
    Silence,
    /// DescribeCluster reports a port that refuses connections, and the usual port drops them.
    RefuseConnections,
    /// The server's certificate comes from a CA other than the one that DescribeCluster reports.
    OtherCertificate,
    /// 410 for the next request that has a continue token.
    GoneOnce,
    /// 429 with Retry-After for the next request.
    ThrottleOnce,
}

#[derive(Clone, Debug)]
pub struct KubernetesRequest {
    pub at: Duration,
    pub method: String,
    pub path_and_query: String,
    pub token: Option<String>,
    /// Whom the token stands for, if it is valid: the ARN of an AWS identity, or `simulated-admin`.
    pub user: Option<String>,
    /// 0 when no answer came.
    pub status: u16,
}

#[derive(Default)]
pub(super) struct Api {
    faults: Vec<KubernetesFault>,
    log: Vec<KubernetesRequest>,
    snapshots: list::Snapshots,
    /// Another server that a test has put in this one's place.
    elsewhere: Option<Endpoint>,
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub url: String,
    pub ca_pem: String,
}

impl Api {
    fn has(&self, fault: KubernetesFault) -> bool {
        self.faults.contains(&fault)
    }

    fn take(&mut self, fault: KubernetesFault) -> bool {
        let Some(position) = self.faults.iter().position(|it| *it == fault) else { return false };
        self.faults.remove(position);
        true
    }
}

impl World {
    /// Makes a GET now, with the static token. The status is 0 when no answer would come.
    pub fn kubernetes_get(&mut self, cluster: &str, path_and_query: &str) -> KubernetesReply {
        self.kubernetes_get_with_token(cluster, path_and_query, KUBERNETES_TOKEN)
    }

    /// As [`Self::kubernetes_get`], with any Bearer token. Its age goes by the world's clock.
    pub fn kubernetes_get_with_token(&mut self, cluster: &str, path_and_query: &str, token: &str) -> KubernetesReply {
        let (token, date) = (Some(token), self.epoch + self.now());
        let call = Call { method: "GET", path_and_query, body: &Value::Null, token, date, shared: Shared::Writes };
        self.answer_kubernetes(&self.home_cluster_key(cluster), &call)
    }

    /// Makes any call now, as the program under test, with the static token. Pass null for no body. As with
    /// [`Self::call`], it is in the log, faults strike it, and a write runs the hooks.
    pub fn kubernetes_call(
        &mut self,
        cluster: &str,
        method: &str,
        path_and_query: &str,
        body: &Value,
    ) -> KubernetesReply {
        let (token, date) = (Some(KUBERNETES_TOKEN), self.epoch + self.now());
        let call = Call { method, path_and_query, body, token, date, shared: Shared::Everything };
        self.answer_kubernetes(&self.home_cluster_key(cluster), &call)
    }

    pub fn inject_kubernetes(&mut self, cluster: &str, fault: KubernetesFault) {
        self.api(&self.home_cluster_key(cluster)).faults.push(fault);
    }

    /// The requests that the cluster's API got, oldest first.
    pub fn kubernetes_requests(&self, cluster: &str) -> &[KubernetesRequest] {
        self.kubernetes.apis.get(&self.home_cluster_key(cluster)).map_or(&[], |api| &api.log)
    }

    /// The URL that DescribeCluster reports, and its certificate authority as PEM.
    pub fn kubernetes_endpoint(&self, cluster: &str) -> (String, String) {
        let endpoint = self.cluster_endpoint(&self.home_cluster_key(cluster)).expect("the API server starts");
        (endpoint.url, endpoint.ca_pem)
    }

    /// Has DescribeCluster report another server, such as a real one on loopback.
    pub fn set_cluster_endpoint(&mut self, cluster: &str, url: &str, ca_pem: &str) {
        self.api(&self.home_cluster_key(cluster)).elsewhere = Some(Endpoint { url: url.into(), ca_pem: ca_pem.into() });
    }

    pub(crate) fn clear_kubernetes_faults(&mut self) {
        for api in self.kubernetes.apis.values_mut() {
            api.faults.clear();
        }
    }

    /// In a world that is served, the first call starts the cluster's server.
    pub(crate) fn cluster_endpoint(&self, cluster: &ClusterKey) -> std::io::Result<Endpoint> {
        let api = self.kubernetes.apis.get(cluster);
        if let Some(endpoint) = api.and_then(|api| api.elsewhere.clone()) {
            return Ok(endpoint);
        }
        match self.kubernetes.servers.upgrade() {
            Some(servers) if api.is_some_and(|api| api.has(KubernetesFault::RefuseConnections)) => {
                servers.refusing_endpoint(cluster)
            }
            Some(servers) => servers.endpoint(cluster),
            None => {
                let id = Ids::derived_from((&cluster.0.account, &cluster.0.region, &cluster.1)).hex(32);
                let url = format!("https://{id}.gr7.{}.eks.invalid", cluster.0.region);
                Ok(Endpoint { url, ca_pem: tls::UNUSED_CA.into() })
            }
        }
    }

    fn api(&mut self, cluster: &ClusterKey) -> &mut Api {
        self.kubernetes.apis.entry(cluster.clone()).or_default()
    }
}
