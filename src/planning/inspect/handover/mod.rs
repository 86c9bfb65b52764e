//! Works out what a plan with drains has to do: which nodegroups go, which take their pods, and what has to stay in the
//! stack until then.

mod attachments;
mod belongings;
mod corrections;
mod denials;
mod detours;
mod grants;
mod kept;
mod losses;
mod needs;
mod obstacles;
mod old_nodes;
mod pinned;
mod retirements;
mod successors;
mod usage;

use std::collections::BTreeMap;

use super::context::Context;
use super::diff::Diff;
use super::exports::{ExportChange, export_changes};
use super::stack::StackInputs;
use crate::model::input::InputError;
use crate::model::nodegroup::{Live, Mark};
use crate::model::plan::{Address, Finding, StackId};
use crate::model::template::document::Node;
use crate::model::template::evaluate::{OmittedParameter, Side};
use crate::model::template::hold::Marker;
pub use detours::{Detour, NameHolder};
pub use retirements::{Arrival, Departure, Retirement};

#[derive(Default)]
pub struct Handover {
    pub retirements: Vec<Retirement>,
    pub arrivals: Vec<Arrival>,
    pub detours: Vec<Detour>,
    /// The resources that stay as they are deployed until the drains that wait for a deployment are over. An offline
    /// plan may not know the definition of one.
    pub kept: BTreeMap<Address, Option<Node>>,
    /// What other stacks take away from the nodes that a stack removes, where it brings none itself. That matters only
    /// if their drain has to wait for a deployment, which is not known until the stacks are ordered.
    pub losses_in_other_stacks: BTreeMap<StackId, Vec<Finding>>,
    /// The nodegroups that have their stack's mark, although they are in the stack and are not to be replaced.
    pub needlessly_marked: Vec<(StackId, Live)>,
}

/// What a handover brings to light about the rest of an inspection.
pub(super) struct Inspected {
    pub handover: Handover,
    pub findings: Vec<Finding>,
    /// The exports that change under a temporary name, whether or not they do in the end.
    pub exports: Vec<ExportChange>,
}

impl Handover {
    pub(super) fn inspect(
        old: &Side<'_>,
        new: &Side<'_>,
        diffs: &[Diff],
        stacks: &[StackInputs],
        context: &Context,
    ) -> Result<Inspected, InputError> {
        let mut handover = Self::default();
        let mut findings = Vec::new();
        let mut kept = Vec::new();
        for stack in stacks.iter().filter(|stack| stack.selected) {
            let native = diffs.iter().filter(|diff| diff.address.stack == stack.id && diff.custom().is_none());
            let own: Vec<&Diff> = native.collect();
            let marker = old.app.root(&stack.id).and_then(|root| Marker::of(&root.template));
            let mut retirements = retirements::of_stack(&own, stack, marker.as_ref(), context);
            let corrected = corrections::corrected_successors(new, stack, marker.as_ref(), &own, &retirements);
            retirements.iter_mut().for_each(|retirement| retirement.await_any_of(&corrected));
            findings.extend(obstacles::still_drained(&own, marker.as_ref()));
            let arrivals = retirements::arrivals(&own, &retirements, &corrected);
            findings.extend(obstacles::findings(new, &own, &retirements));
            let strangers = context.strangers.get(&stack.id).map(Vec::as_slice).unwrap_or_default();
            findings.extend(obstacles::names_taken(diffs, &retirements, strangers));
            if !arrivals.is_empty() {
                let needs = needs::of_stack(old, new, &stack.id, diffs, &retirements);
                findings.extend(needs.findings);
                kept.extend(needs.kept);
            } else if retirements.iter().any(|retirement| retirement.departure == Departure::Removed) {
                let mut losses = needs::of_stack(old, new, &stack.id, diffs, &retirements).findings;
                losses.retain(|finding| finding.stack != stack.id);
                handover.losses_in_other_stacks.insert(stack.id.clone(), losses);
            }
            handover.detours.extend(detours::of_stack(&own, &retirements, strangers));
            handover.needlessly_marked.extend(needlessly_marked(&own, &retirements, context));
            handover.retirements.extend(retirements);
            handover.arrivals.extend(arrivals);
        }
        if kept.is_empty() && handover.detours.is_empty() {
            return Ok(Inspected { handover, findings, exports: Vec::new() });
        }

        let bridged_app = kept::bridged_app(old.app, new.app, &kept, &handover.detours);
        let omitted = if old.app.deployed { OmittedParameter::KeepsOldValue } else { OmittedParameter::TakesDefault };
        let bridged = Side::new(&bridged_app, old, omitted)?;
        for resource in &kept {
            let definition = pinned::definition(resource, &bridged, diffs);
            if definition.is_none() && old.app.deployed {
                findings.push(obstacles::cannot_keep(&resource.address(), "it reads a value that this edit changes"));
            }
            handover.kept.insert(resource.address(), definition);
        }
        let exports = if handover.detours.is_empty() { Vec::new() } else { export_changes(old, &bridged) };
        bridged.finish()?;
        Ok(Inspected { handover, findings, exports })
    }

    /// Whether it leaves a run nothing to write.
    pub fn is_over(&self) -> bool {
        self.retirements.is_empty() && self.needlessly_marked.is_empty()
    }

    pub fn detour_of(&self, address: &Address) -> Option<&Detour> {
        self.detours.iter().find(|detour| detour.address == *address)
    }
}

fn needlessly_marked(diffs: &[&Diff], retirements: &[Retirement], context: &Context) -> Vec<(StackId, Live)> {
    let mut marked = Vec::new();
    for diff in diffs {
        let Some(reading) = &diff.reading else { continue };
        let stack_arn = context.stacks.get(&diff.address.stack).map(|stack| &stack.arn);
        let is_replaced = retirements.iter().any(|it| it.address == diff.address && it.is_yet_to_be_replaced());
        if !is_replaced && Mark::of(&reading.live).is_some_and(|mark| Some(&mark.stack_arn) == stack_arn) {
            marked.push((diff.address.stack.clone(), reading.live.clone()));
        }
    }
    marked
}
