//! EKS: clusters, managed nodegroups and their updates.

mod addons;
mod cluster;
mod config;
mod controls;
mod create;
mod deletion;
mod insights;
mod launch;
mod nodegroup;
mod paging;
mod published;
mod refusals;
mod releases;
mod settings;
mod support;
mod tags;
mod tokens;
mod updates;
mod user_data;
mod version;

pub use cluster::{Cluster, EndpointAccess};
pub(crate) use config::{ConfigRequest, LabelsPatch, TaintsPatch};
pub(crate) use create::NODES_DID_NOT_JOIN;
pub use create::NodegroupSeed;
pub use deletion::Deletion;
pub use insights::InsightSeed;
pub use nodegroup::{Fixed, Mover, Nodegroup, Roll, SizeChange};
pub(crate) use releases::kubernetes_version_of;
pub(crate) use settings::{LaunchTemplateSpec, ScalingPatch};
pub use settings::{
    LaunchTemplateUse, NodeRepairConfig, RepairOverride, Scaling, Settings, Software, Taint, UpdateConfig,
    WarmPoolConfig,
};
pub use updates::{RollFailure, Update, UpdateKind, UpdateStatus};

#[derive(Default)]
pub(crate) struct Eks {
    pub clusters: Vec<Cluster>,
    /// Deleted ones stay, so that an index names the same nodegroup for ever.
    pub nodegroups: Vec<Nodegroup>,
    pub roll_failures: Vec<RollFailure>,
    /// The properties of AWS::EKS::Nodegroup that a test has declared to be newer than this simulator.
    pub newer_properties: Vec<String>,
    addon_catalogue: addons::Catalogue,
    al2023_images: Vec<String>,
    releases: releases::Releases,
    standard_support_ends: std::collections::BTreeMap<String, std::time::SystemTime>,
    tokens: Vec<tokens::TokenUse>,
    rolls_held: bool,
    /// How many nodes a roll that goes node by node replaces before it is held.
    nodes_before_hold: usize,
    config_updates_held: bool,
}
