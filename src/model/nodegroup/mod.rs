//! Nodegroups: their properties, their settings, their live state and the goal of an update.

pub mod ami;
mod block;
mod field;
mod goal;
pub mod instance_type;
mod issue;
mod kind;
mod launch_template;
mod launch_template_version;
mod live;
mod mark;
mod node_repair_config;
mod property;
pub mod published;
mod read;
pub mod release;
mod scaling;
mod setting;
mod settings;
#[cfg(test)]
mod settings_tests;
mod stringified;
mod taint;
mod update;
mod update_config;
mod warm_pool_config;

pub use goal::{DesiredSize, Goal};
pub use issue::Issue;
pub use kind::Kind;
pub use launch_template::LaunchTemplate;
pub use launch_template_version::{LaunchTemplateVersion, LaunchTemplateVersions};
pub use live::{Cluster, Endpoint, Live, NodegroupName, Placement, Reading, Status};
pub use mark::{Mark, MarkReason, drain_taint};
pub use node_repair_config::{NodeRepairConfig, RepairOverride};
pub use property::Property;
pub use read::Unreadable;
pub use scaling::Scaling;
pub use settings::{HIDDEN, Settings};
pub use taint::{Effect, Taint, TaintKey};
pub use update::{RollTarget, Update, UpdateState, last_roll_if_failed};
pub use update_config::UpdateConfig;
pub use warm_pool_config::WarmPoolConfig;
