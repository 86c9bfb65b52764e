//! Nodegroups: their properties, their settings, their live state and the goal of an update.

mod goal;
mod kind;
mod live;
mod property;
pub mod release;
mod settings;

pub use goal::{DesiredSize, Goal};
pub use kind::Kind;
pub use live::{Cluster, LaunchTemplateVersions, Live, NodegroupName, Placement, Reading, Status};
pub use property::Property;
pub use settings::{
    Effect, HIDDEN, LaunchTemplate, NodeRepairConfig, RepairOverride, Scaling, Settings, Taint, TaintKey, Unreadable,
    UpdateConfig, WarmPoolConfig,
};
