//! Templates, a change set or a request, to nodegroup diffs with their causes.

mod blind_spots;
pub mod change_set;
mod cluster;
pub mod custom;
mod cycles;
mod diff;
mod drift;
mod edits;
mod links;
mod live;
mod native;
mod requested;
mod rereads;
mod secrets;
mod stack;
mod templates;

use std::collections::BTreeSet;

use crate::model::plan::{Address, Binding, Finding, OtherResource, StackId};
use crate::model::template::intermediate::HeldValues;
pub use cycles::{Cycle, Dependency, cycles_in};
pub use diff::{Diff, Presence};
pub use drift::{Drift, drift};
pub use edits::Edit;
pub use links::{ExportChange, Link, Reader};
pub use requested::requested;
pub use rereads::{WantedLaunchTemplates, wanted_launch_templates};
pub use templates::{Context, Readings, custom_targets, templates};

#[derive(Default)]
pub struct Inspection {
    pub diffs: Vec<Diff>,
    pub stacks: Vec<StackDiff>,
    /// What each stack reads from another, on the new side.
    pub links: Vec<Link>,
    pub exports: Vec<ExportChange>,
    pub resource_cycles: Vec<(StackId, Vec<String>, Cycle<String>)>,
    /// What could not be inspected, and what reading the sources brought to light.
    pub findings: Vec<Finding>,
    /// The secret texts that a deployment would send, so that they can be kept out of what AWS answers.
    pub secret_texts: BTreeSet<String>,
}

/// A root stack of the new side.
#[derive(Clone, Default)]
pub struct StackDiff {
    pub binding: Binding,
    pub selected: bool,
    pub stage: Option<String>,
    /// Its templates, parameters or tags differ, or a value that it reads from another stack does.
    pub has_new_inputs: bool,
    /// It is to be deployed: it has new inputs, or only a change set can tell that it has nothing to do.
    pub differs: bool,
    pub upgrades_control_plane: bool,
    /// Its last deployment failed with rollback disabled.
    pub is_half_deployed: bool,
    pub other_resources: Vec<OtherResource>,
    /// From templates: the other resources that a change which is uncertain would replace.
    pub may_be_replaced: BTreeSet<Address>,
    /// From a change set.
    pub doubted_replacements: Vec<change_set::DoubtedReplacement>,
    /// The user's own change sets, which any deployment deletes.
    pub change_sets: Vec<String>,
    /// Deployed tags that the user left out, and that so stay.
    pub kept_tags: Vec<String>,
}

impl StackDiff {
    pub fn id(&self) -> &StackId {
        &self.binding.stack
    }
}

impl Inspection {
    pub fn stack(&self, id: &StackId) -> Option<&StackDiff> {
        self.stacks.iter().find(|stack| stack.id() == id)
    }

    pub fn held_values(&self) -> HeldValues {
        let mut values = HeldValues::new();
        for diff in &self.diffs {
            for edit in &diff.edits {
                if let Some(node) = edit.held.to_node() {
                    values.insert((diff.address.clone(), edit.property().clone()), node);
                }
            }
        }
        values
    }
}
