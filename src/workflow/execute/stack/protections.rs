//! Gives nodes back to Cluster Autoscaler when the drain that kept them from it will never end.
//!
//! That happens when a run dies, and someone else's deployment then deletes the nodegroup that it was draining.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;

use super::context::Context;
use super::drains::own_access;
use crate::model::kubernetes::NodeEdit;
use crate::model::nodegroup::{Endpoint, Reading};
use crate::planning::inspect::Inspection;
use crate::planning::readiness::why_out_of_reach;
use crate::workflow::cloud::{Access, Cloud, Draining, FAILED_REQUESTS_LIMIT, with_retries};
use crate::workflow::execute::{DrainError, StackError};

/// This outlasts a dropped connection, and costs little where there is no route to the cluster.
const SEARCH_LIMIT: Duration = Duration::from_secs(2);

/// A node that a drain has told Cluster Autoscaler to leave alone.
pub struct Protection {
    access: Access,
    endpoint: Option<Endpoint>,
    node: String,
}

/// Empty while any nodegroup is still to be drained, since a drain lifts its own.
pub async fn find_stray<C: Cloud>(context: &Context<'_, C>, inspection: &Inspection) -> Vec<Protection> {
    if inspection.handover.as_ref().is_none_or(|handover| !handover.retirements.is_empty()) {
        return Vec::new();
    }
    let mut clusters = BTreeMap::<(Access, &str), Vec<&Reading>>::new();
    for diff in &inspection.diffs {
        if let Some(reading) = &diff.reading {
            clusters.entry((own_access(&diff.address.stack), &reading.live.name.cluster)).or_default().push(reading);
        }
    }
    let searches = clusters.iter().map(|((access, _), nodegroups)| find_in_cluster(context.cloud, access, nodegroups));
    join_all(searches).await.into_iter().flatten().flatten().collect()
}

/// `None` if the cluster cannot be read. A run in which no nodegroup goes has to work without it.
async fn find_in_cluster(cloud: &impl Cloud, access: &Access, nodegroups: &[&Reading]) -> Option<Vec<Protection>> {
    let client = cloud.client(access).await.ok()?;
    let endpoint = nodegroups.first()?.cluster.endpoint.as_ref();
    let mut protections = Vec::new();
    for node in with_retries(SEARCH_LIMIT, async || client.nodes(endpoint).await).await.ok()? {
        let is_of_stack = nodegroups.iter().any(|it| node.nodegroup() == Some(&it.live.name.nodegroup));
        if is_of_stack && node.protected_for().is_some() {
            protections.push(Protection {
                access: access.clone(),
                endpoint: endpoint.cloned(),
                node: node.name().into(),
            });
        }
    }
    Some(protections)
}

pub async fn lift<C: Cloud>(context: &Context<'_, C>, protections: &[Protection]) -> Result<(), StackError> {
    for Protection { access, endpoint, node } in protections {
        let client = context.cloud.client(access).await?;
        let edit = async || client.edit_node(endpoint.as_ref(), node, &NodeEdit::Unprotect).await;
        if let Err(error) = with_retries(FAILED_REQUESTS_LIMIT, edit).await {
            let why = why_out_of_reach(&error, endpoint.as_ref());
            return Err(StackError::Drain(DrainError::Cluster { why, unfinished: Vec::new() }));
        }
        context.progress.line(node, "Cluster Autoscaler may remove it again");
    }
    Ok(())
}
