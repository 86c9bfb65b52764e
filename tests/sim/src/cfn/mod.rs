//! CloudFormation: stacks, change sets and the deployments that they start.

mod assembly;
mod change_set;
mod continue_rollback;
mod controls;
mod create_only;
mod definition;
mod deletion;
mod deployment;
mod difference;
mod events;
mod handlers;
mod lookup;
mod operation;
mod parameters;
mod placeholders;
mod preview;
mod reads;
mod references;
mod schema;
mod stack;
mod task;
mod template;
mod views;

use std::collections::{BTreeMap, VecDeque};

pub use assembly::Assembly;
pub use change_set::{ChangeSet, Execution};
pub use controls::Drift;
pub use deployment::{Deployed, Deployment};
pub(crate) use handlers::RESPONSE_BUCKET;
pub use handlers::{CustomRequest, CustomResponse};
pub use stack::{Output, Resource, Stack, StackEvent, StackStatus};

type Tags = BTreeMap<String, String>;

#[derive(Default)]
pub(crate) struct CloudFormation {
    /// Deleted stacks and change sets stay, so that an index names the same one for ever.
    stacks: Vec<Stack>,
    change_sets: Vec<ChangeSet>,
    custom_requests: Vec<CustomRequest>,
    /// Logical id and reason, for each operation that a test wants to fail.
    pub planted_failures: Vec<(String, String)>,
    /// One for each of the next change sets.
    pub planted_validation_errors: VecDeque<events::ValidationError>,
}
