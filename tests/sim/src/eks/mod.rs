//! EKS: clusters, managed nodegroups and their updates.

mod cluster;
mod config;
mod controls;
mod create;
mod nodegroup;
mod releases;
mod settings;
mod tags;
mod tokens;
mod updates;
mod version;

pub use cluster::Cluster;
pub(crate) use config::{ConfigRequest, LabelsPatch, TaintsPatch};
pub use create::NodegroupSeed;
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
    releases: releases::Releases,
    tokens: Vec<tokens::TokenUse>,
    rolls_held: bool,
    config_updates_held: bool,
}
