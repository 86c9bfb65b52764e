//! The result of inspecting: what differs in each nodegroup and stack, before any order is chosen.

use std::collections::BTreeSet;

use super::cluster::ClusterUpgrade;
use super::cycles::Cycle;
use super::diff::Diffs;
use super::exports::ExportChange;
use super::handover::{Departure, Handover};
use super::links::Link;
use crate::model::plan::{Address, Binding, Finding, OtherResource, StackId};
use crate::model::template::intermediate::HeldValues;

#[derive(Default)]
pub struct Inspection {
    pub diffs: Diffs,
    pub stacks: Vec<StackDiff>,
    pub upgrades: Vec<ClusterUpgrade>,
    /// What each stack reads from another, on the new side.
    pub links: Vec<Link>,
    pub exports: Vec<ExportChange>,
    /// Present when pods are to be moved off the nodegroups that go.
    pub handover: Option<Handover>,
    /// Each cycle comes with its root stack and the path to its nested stack.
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
    /// The other resources that an uncertain change would replace. Only a comparison of templates has any.
    pub may_be_replaced: BTreeSet<Address>,
    /// Only the inspection of a change set has any.
    pub doubted_replacements: Vec<DoubtedReplacement>,
    /// The user's own change sets, which any deployment deletes.
    pub change_sets: Vec<String>,
    /// The keys of the deployed tags that stay because the user left them out.
    pub kept_tags: Vec<String>,
}

/// A resource that a change set calls replaced, although its values are equal or not known.
#[derive(Clone)]
pub struct DoubtedReplacement {
    pub nested: Vec<String>,
    pub logical_id: String,
    /// The properties that the change set gives as the reason.
    pub properties: Vec<String>,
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

    /// Whether a stack's last deployment failed with rollback disabled.
    pub fn is_half_deployed(&self, id: &StackId) -> bool {
        self.stack(id).is_some_and(|stack| stack.is_half_deployed)
    }

    /// All that an intermediate template may have in place of the user's text, as far as it is known.
    pub fn held_values(&self) -> HeldValues {
        let mut values = HeldValues::default();
        for diff in &self.diffs {
            for edit in &diff.edits {
                if let Some(node) = edit.held.to_node() {
                    values.properties.insert((diff.address.clone(), edit.property().clone()), node);
                }
            }
        }
        let Some(handover) = &self.handover else { return values };
        for (address, definition) in &handover.kept {
            if let Some(definition) = definition {
                values.resources.insert(address.clone(), definition.clone());
            }
        }
        for removed in handover.retirements.iter().filter(|it| it.departure == Departure::Removed) {
            values.successors.insert(removed.address.clone(), removed.successors.iter().map(Address::local).collect());
        }
        values
    }
}
