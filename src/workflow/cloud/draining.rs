//! The calls that only a drain, or the search for an unfinished one, makes.

use super::error::Reply;
use crate::model::kubernetes::{ClusterError, DrainRight, Eviction, EvictionAnswer, Node, NodeEdit, Volume, Workload};
use crate::model::nodegroup::{Endpoint, NodegroupName};

pub trait Nodegroups {
    async fn nodegroup_names(&self, cluster: &str) -> Reply<Vec<String>>;
    async fn delete_nodegroup(&self, name: &NodegroupName) -> Reply<()>;
}

pub trait Draining {
    async fn nodes(&self, endpoint: Option<&Endpoint>) -> Result<Vec<Node>, ClusterError>;
    async fn volumes(&self, endpoint: Option<&Endpoint>) -> Result<Vec<Volume>, ClusterError>;
    /// How many a workload is meant to have, which is 0 for one that is gone. `None` if its kind does not tell, or the
    /// caller may not ask.
    async fn replicas(&self, endpoint: Option<&Endpoint>, workload: &Workload) -> Result<Option<usize>, ClusterError>;
    /// Fails with [`ClusterError::WriteForbidden`] if the caller lacks it. It writes nothing.
    async fn require_right(&self, endpoint: Option<&Endpoint>, right: DrainRight) -> Result<(), ClusterError>;
    /// A node that is gone is no error.
    async fn edit_node(&self, endpoint: Option<&Endpoint>, node: &str, edit: &NodeEdit) -> Result<(), ClusterError>;
    async fn evict(&self, endpoint: Option<&Endpoint>, eviction: &Eviction) -> Result<EvictionAnswer, ClusterError>;
}
