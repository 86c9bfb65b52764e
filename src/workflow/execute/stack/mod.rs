//! The stack route, on which CloudFormation makes the calls to EKS in consecutive deployments.
//!
//! Start with `run`, which has the loop. Its decisions are in `planning::next::stack`.

mod change_sets;
mod context;
mod deployment;
mod drains;
mod error;
mod events;
mod failure;
mod package;
mod protections;
mod request;
mod rest;
mod run;
mod stages;
mod watch;

pub use error::{BucketNeed, StackError};
pub use run::{Finish, StackRun};
