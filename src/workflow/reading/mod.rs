//! Reads live nodegroups and their updates, for the commands and the custom resource alike.

mod launch_templates;
mod nodegroups;
mod skipped;
mod updates;

#[cfg(feature = "cli")]
pub use launch_templates::read_versions;
pub use nodegroups::{BusyCheck, read_nodegroups};
pub use skipped::Skipped;
#[cfg(feature = "cli")]
pub use updates::running_update;
pub use updates::{all_updates, describe_updates};
