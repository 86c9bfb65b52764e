//! Nodes, pods, volumes and disruption budgets, with only the fields that ngplan reads.
//!
//! They are read straight from the API's JSON. A whole pod takes several kilobytes, and a cluster may have 150,000.

mod budget;
mod error;
mod metadata;
mod node;
mod pod;
mod resources;
mod scale;
mod scheduling;
mod selector;
mod volume;
mod writes;

pub use budget::Budget;
pub use error::ClusterError;
pub use metadata::Labels;
pub use node::{NODEGROUP_LABEL, Node, NodeTaint};
pub use pod::{Pod, Workload};
pub use resources::Resources;
pub use scale::Scale;
pub use volume::Volume;
pub use writes::{DrainRight, Eviction, EvictionAnswer, NodeEdit};

/// What one look at a cluster has found.
#[derive(Default)]
pub struct ClusterContents {
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    pub budgets: Vec<Budget>,
}
