//! The pure layer that turns facts into diffs, diffs into ordered steps, and both into a plan with its findings.

pub mod check;
pub mod custom_resource;
#[cfg(feature = "cli")]
pub mod diagnosis;
#[cfg(feature = "cli")]
pub mod fleet;
#[cfg_attr(not(feature = "cli"), expect(dead_code, unused_imports, reason = "the Lambda inspects no template"))]
pub mod inspect;
pub mod next;
mod planner;
pub mod readiness;
pub mod sequence;

#[cfg(feature = "cli")]
pub use planner::DrainTimeout;
pub use planner::{Policy, plan};
