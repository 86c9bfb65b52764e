//! AWS as ngplan sees it. `sdk` implements these traits with the SDK, and the fault simulation without one.

mod access;
mod draining;
mod error;
mod fleet;
mod poll;
mod readiness;
#[cfg(feature = "cli")]
mod retries;
mod services;
mod stacks;

pub use access::{Access, Role, Session};
pub use draining::{Draining, Nodegroups};
pub use error::{AwsError, ErrorKind, Reply, without_missing};
pub use fleet::{Fleet, date_of};
pub use poll::Poll;
pub use readiness::{Age, Capacity, Kubernetes, Upgrades};
#[cfg(feature = "cli")]
pub use retries::{FAILED_REQUESTS_LIMIT, with_retries};
pub use services::{
    Cloud, Eks, Encryption, LaunchTemplateData, LaunchTemplates, MOST_SSM_NAMES, ParameterStore, Storage,
};
pub use stacks::{
    ChangeSetSummary, ChangeSetView, DeployedResource, DeployedStack, NewChangeSet, OnFailure, RollbackTriggers,
    StackEvent, StackStatus, Stacks, TemplateLocation,
};
