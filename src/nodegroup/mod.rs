//! Nodegroups: their properties, their settings, and what a set of changes amounts to.

mod classify;
pub mod custom;
mod goal;
mod live;
mod property;
pub mod release;
mod settings;

pub use classify::classify;
pub use goal::{DesiredSize, Goal};
pub use live::{Cluster, LaunchTemplateVersions, Live, NodegroupName, Placement, Reading, Status};
pub use property::Property;
pub use settings::{
    Effect, HIDDEN, LaunchTemplate, NodeRepairConfig, RepairOverride, Scaling, Settings, Taint, TaintKey, Unreadable,
    UpdateConfig, WarmPoolConfig,
};
