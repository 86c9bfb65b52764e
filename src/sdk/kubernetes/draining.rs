//! The requests to a cluster's API that only a drain makes.

use std::time::Duration;

use http::Method;
use serde_json::Value as Json;
use tokio::time::{Instant, timeout};

use super::list::{explain, list};
use crate::model::kubernetes::{
    ClusterError, DrainRight, Eviction, EvictionAnswer, Node, NodeEdit, Scale, Volume, Workload,
};
use crate::model::nodegroup::Endpoint;
use crate::sdk::Client;
use crate::sdk::config::OPTIONAL_READ_TIMEOUT;
use crate::workflow::cloud::Draining;

/// The API server gives its admission webhooks 30 seconds at most.
const WRITE_TIMEOUT: Duration = Duration::from_secs(35);

/// The server's answer, unless it does not know the caller.
enum Answer {
    Accepted(String),
    Refused { status: u16 },
}

impl Draining for Client {
    async fn nodes(&self, endpoint: Option<&Endpoint>) -> Result<Vec<Node>, ClusterError> {
        let client = self.kubernetes_client(endpoint).await?;
        list(&client, "/api/v1", "nodes", Instant::now() + OPTIONAL_READ_TIMEOUT).await
    }

    async fn volumes(&self, endpoint: Option<&Endpoint>) -> Result<Vec<Volume>, ClusterError> {
        let client = self.kubernetes_client(endpoint).await?;
        list(&client, "/api/v1", "persistentvolumes", Instant::now() + OPTIONAL_READ_TIMEOUT).await
    }

    async fn replicas(&self, endpoint: Option<&Endpoint>, workload: &Workload) -> Result<Option<usize>, ClusterError> {
        let Some(path) = Scale::path_for(workload) else { return Ok(None) };
        let client = self.kubernetes_client(endpoint).await?;
        match send(&client, Method::GET, &path, None).await? {
            Answer::Accepted(text) => Ok(Scale::replicas_in(&text)),
            Answer::Refused { status: 404 } => Ok(Some(0)),
            Answer::Refused { status: 403 } => Ok(None),
            Answer::Refused { status } => Err(unexpected(status, "a workload's scale")),
        }
    }

    async fn require_right(&self, endpoint: Option<&Endpoint>, right: DrainRight) -> Result<(), ClusterError> {
        let client = self.kubernetes_client(endpoint).await?;
        let text = match send(&client, Method::POST, DrainRight::REVIEW_PATH, Some(right.review())).await? {
            Answer::Accepted(text) => text,
            Answer::Refused { status: 403 } => return Err(ClusterError::WriteForbidden(right)),
            Answer::Refused { status } => return Err(unexpected(status, "a review of your rights")),
        };
        let review: Json = serde_json::from_str(&text).unwrap_or_default();
        if review["status"]["allowed"] == true { Ok(()) } else { Err(ClusterError::WriteForbidden(right)) }
    }

    async fn edit_node(&self, endpoint: Option<&Endpoint>, node: &str, edit: &NodeEdit) -> Result<(), ClusterError> {
        let client = self.kubernetes_client(endpoint).await?;
        let path = format!("/api/v1/nodes/{node}");
        match send(&client, Method::PATCH, &path, Some(edit.merge_patch())).await? {
            Answer::Accepted(_) | Answer::Refused { status: 404 } => Ok(()),
            Answer::Refused { status: 403 } => Err(ClusterError::WriteForbidden(DrainRight::PatchNodes)),
            Answer::Refused { status } => Err(unexpected(status, "a patch of a node")),
        }
    }

    async fn evict(&self, endpoint: Option<&Endpoint>, eviction: &Eviction) -> Result<EvictionAnswer, ClusterError> {
        let client = self.kubernetes_client(endpoint).await?;
        match send(&client, Method::POST, &eviction.path(), Some(eviction.body())).await? {
            Answer::Accepted(_) => Ok(EvictionAnswer::Evicted),
            Answer::Refused { status } => EvictionAnswer::from_status(status).ok_or(unexpected(status, "an eviction")),
        }
    }
}

async fn send(client: &kube::Client, method: Method, path: &str, body: Option<Json>) -> Result<Answer, ClusterError> {
    let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let request = http::Request::builder().method(method).uri(path).header(http::header::CONTENT_TYPE, content_type);
    let unsendable = ClusterError::BadAnswer { detail: "it has given a name that cannot be part of a URL".into() };
    let body = body.map(|json| json.to_string()).unwrap_or_default();
    let request = request.body(body.into_bytes()).map_err(|_| unsendable)?;
    let too_slow = ClusterError::NoAnswer { detail: "it took too long".into() };
    match timeout(WRITE_TIMEOUT, client.request_text(request)).await.map_err(|_| too_slow)? {
        Ok(text) => Ok(Answer::Accepted(text)),
        Err(kube::Error::Api(status)) if status.code != 401 => Ok(Answer::Refused { status: status.code }),
        Err(error) => Err(explain(&error, "answer")),
    }
}

fn unexpected(status: u16, request: &str) -> ClusterError {
    ClusterError::BadAnswer { detail: format!("HTTP status {status} for {request}") }
}
