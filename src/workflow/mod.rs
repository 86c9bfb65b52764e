//! The layer that reads files and AWS, and carries plans out.
//!
//! `plan`, `apply`, `update`, `drain`, `doctor` and `status` have one function for each thing that a user does.
//! The command line and the fault simulation call the same ones, so the simulation judges the decisions that users get.

#[cfg(feature = "cli")]
pub mod admission;
#[cfg(feature = "cli")]
pub mod apply;
#[cfg(feature = "cli")]
mod calls;
#[cfg_attr(not(feature = "cli"), expect(dead_code, unused_imports, reason = "the Lambda makes only some of the calls"))]
pub mod cloud;
pub mod custom_resource;
#[cfg(feature = "cli")]
pub mod doctor;
#[cfg(feature = "cli")]
pub mod drain;
#[cfg(feature = "cli")]
mod error;
pub mod execute;
#[cfg(feature = "cli")]
pub mod files;
#[cfg(feature = "cli")]
mod front_end;
#[cfg(feature = "cli")]
pub mod load;
#[cfg(feature = "cli")]
mod newest_release;
#[cfg(feature = "cli")]
pub mod plan;
#[cfg(feature = "cli")]
pub mod project;
mod readiness;
mod reading;
#[cfg(feature = "cli")]
mod saved;
#[cfg(feature = "cli")]
pub mod status;
#[cfg(feature = "cli")]
pub mod survey;
#[cfg(feature = "cli")]
pub mod update;

#[cfg(feature = "cli")]
pub use error::WorkflowError;
#[cfg(feature = "cli")]
pub use front_end::{Approval, CLEAN_UP_TIME, FrontEnd, show_and_verify};
#[cfg(feature = "cli")]
pub use newest_release::NoNewestRelease;
