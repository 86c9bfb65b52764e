//! Plans and sequences updates of EKS managed nodegroups so that CloudFormation accepts them.
//!
//! The stable interfaces are the command line, the plan's JSON and the custom resource's properties.
//! This library exports only the entry points of the two binaries.

// The Lambda builds without the command line, and so uses only part of the crate.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod arn;
mod aws;
mod change_set;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod cloud;
mod custom_properties;
mod custom_resource;
mod diagnosis;
mod digest;
mod error;
mod execute;
mod input;
mod inspect;
mod nodegroup;
mod plan;
mod planner;
#[cfg(feature = "cli")]
mod render;
mod sequence;
mod shell;
#[cfg(test)]
mod simulation;
#[cfg(feature = "cli")]
mod source;
mod survey;
mod target;
mod template;
#[cfg(any(feature = "cli", test))]
mod workflow;

#[cfg(feature = "cli")]
pub use cli::run_cli;
pub use custom_resource::{Host, Provider};
