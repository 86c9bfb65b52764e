//! Compares two apps.

use std::collections::{BTreeMap, BTreeSet};

use super::blind_spots::blind_spots;
use super::diff::{Diff, Presence};
use super::native::{Situation, Surroundings, properties};
use super::stack::{is_unseen, may_be_replaced, other_resources, stack_diff, survives};
use super::{Inspection, StackDiff, custom, cycles, links, rereads, secrets};
use crate::model::input::InputError;
use crate::model::nodegroup::{LaunchTemplate, NodegroupName, Property, Reading};
use crate::model::plan::{Address, Finding, StackId};
use crate::model::template::app::App;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::model::template::resource_types::{CUSTOM_UPDATE, NODEGROUP};
use crate::model::template::value::Value;

/// Live nodegroups, by the root stack that has or updates them.
pub type Readings = BTreeMap<(StackId, NodegroupName), Reading>;

#[derive(Default)]
pub struct Context {
    pub readings: Readings,
    pub expect_roll: Vec<String>,
    /// Stacks whose last deployment failed with rollback disabled.
    pub half_deployed: BTreeSet<StackId>,
    /// Launch templates from outside the app that name an image of their own.
    pub custom_images: BTreeSet<(StackId, LaunchTemplate)>,
}

pub fn templates(old: &App, new: &App, context: &Context) -> Result<Inspection, InputError> {
    let guarded = old.as_secret_as(new);
    let old_side = Side::old(&guarded)?;
    let new_side = Side::new(new, &old_side, old.deployed)?;
    let around = Surroundings::of(&new_side);
    let links = links::links(&new_side);
    let mut stacks: Vec<StackDiff> = new.roots().map(|stack| stack_diff(&around, old, &stack.root, &links)).collect();
    for stack in &mut stacks {
        stack.is_half_deployed = context.half_deployed.contains(stack.id());
        stack.differs |= stack.is_half_deployed;
    }
    let mut diffs = nodegroups(&old_side, &around, &stacks, context)?;
    let mut exports = links::export_changes(&old_side, &new_side);
    if !old.deployed && defaults_differ(old, new) {
        let kept = Side::new(new, &old_side, true)?;
        // A template that is not valid with the old values cannot be deployed with them.
        if let Ok(if_kept) = nodegroups(&old_side, &Surroundings::of(&kept), &stacks, context) {
            doubt_changed_defaults(&mut diffs, if_kept);
            let if_kept = links::export_changes(&old_side, &kept);
            for export in &mut exports {
                export.certain &= if_kept.iter().any(|other| other.name == export.name && other.certain);
            }
        }
        kept.finish()?;
    }
    let selected = || new_side.scopes().filter(|scope| scope.stack().selected);
    let mut findings: Vec<Finding> = selected().flat_map(|scope| blind_spots(scope, &exports)).collect();
    let uses_ssm = new.may_use_ssm();
    let ssm_names = if old.ssm.is_empty() { BTreeSet::new() } else { new_side.ssm_names() };
    for stack in &mut stacks {
        let id = stack.binding.stack.clone();
        let marker = old.root(&id).and_then(|deployed| Marker::of(&deployed.template));
        let marker = marker.filter(|marker| Some(&marker.target) == stack.binding.new_digest.as_ref());
        // Against a deployed stack, only a change set may rule out what is uncertain or out of sight.
        stack.differs |= old.deployed && findings.iter().any(|finding| finding.stack == id);
        for diff in diffs.iter_mut().filter(|diff| diff.address.stack == id) {
            marker.iter().for_each(|marker| keep_only_pending(diff, marker));
            stack.differs |= diff.edits.iter().any(|edit| edit.change.certain || old.deployed);
            if !stack.has_new_inputs && !diff.edits.is_empty() {
                findings.extend(rereads::ssm_change_alone(&around, diff));
            }
        }
        if stack.differs && stack.selected {
            stack.other_resources = other_resources(&old_side, &new_side, &id);
            if old.deployed {
                stack.may_be_replaced = may_be_replaced(&new_side, &id);
            }
        }
        if !old.deployed && stack.selected && uses_ssm {
            findings.extend(rereads::ssm_not_read(&around, &id));
        }
        stack.binding.ssm_digest = rereads::ssm_digest(&ssm_names, old, &id);
    }
    let resource_cycles = selected().flat_map(|scope| {
        cycles::resource_cycles(scope)
            .into_iter()
            .map(move |cycle| (scope.stack().root.clone(), scope.stack().nested.clone(), cycle))
    });
    let resource_cycles = resource_cycles.collect();
    let secret_texts = if old.deployed { secrets::texts_in(&new_side) } else { BTreeSet::new() };
    let inspection = Inspection { diffs, stacks, links, exports, resource_cycles, findings, secret_texts };
    old_side.finish()?;
    new_side.finish().map(|()| inspection)
}

/// The nodegroups that the custom resources of `new` update, so that they can be read.
pub fn custom_targets(old: &App, new: &App) -> Result<Vec<(StackId, NodegroupName)>, InputError> {
    if !new.stacks.iter().any(|stack| stack.selected && stack.template.text.contains(CUSTOM_UPDATE)) {
        return Ok(Vec::new());
    }
    let old_side = Side::old(old)?;
    let side = Side::new(new, &old_side, true)?;
    let around = Surroundings::of(&side);
    let customs =
        side.resources().filter(|resource| resource.type_name() == CUSTOM_UPDATE && resource.scope.stack().selected);
    Ok(customs.filter_map(|resource| Some((resource.address().stack, custom::target(&around, &resource)?))).collect())
}

fn nodegroups<'a>(
    old: &Side<'_>,
    around: &Surroundings<'a>,
    stacks: &[StackDiff],
    context: &Context,
) -> Result<Vec<Diff>, InputError> {
    let reading = |resource: &Resource<'_>, name: Option<NodegroupName>| {
        context.readings.get(&(resource.scope.stack().root.clone(), name?))
    };
    let deployed = |old: &Resource<'_>| reading(old, old.physical_id().and_then(NodegroupName::from_physical_id));
    let mut diffs = Vec::new();
    for resource in around.side.resources().filter(|resource| resource.scope.stack().selected) {
        let diff = match resource.type_name() {
            NODEGROUP => {
                let stack = stacks.iter().find(|stack| *stack.id() == resource.scope.stack().root);
                let situation = Situation {
                    reading: resource.previous().as_ref().and_then(deployed),
                    stack_differs: stack.is_some_and(|stack| stack.differs),
                    half_deployed: stack.is_some_and(|stack| stack.is_half_deployed),
                    has_outside_image: around
                        .outside_launch_template(&resource)
                        .is_some_and(|it| context.custom_images.contains(&(resource.scope.stack().root.clone(), it))),
                    expects_roll: context.expect_roll.iter().any(|id| **id == *resource.logical_id),
                };
                around.diff(&resource, &situation)
            }
            CUSTOM_UPDATE => custom::diff(around, &resource, reading(&resource, custom::target(around, &resource))),
            _ => continue,
        };
        if let Some(mistake) = around.mistake_in(&resource) {
            return Err(mistake);
        }
        diffs.push(diff);
    }
    for resource in old.resources().filter(|resource| resource.type_name() == NODEGROUP) {
        let is_selected = around.side.app.root(&resource.scope.stack().root).unwrap_or(resource.scope.stack()).selected;
        if is_selected && !survives(around.side, &resource) {
            let (old, is_unseen) = (properties(&resource), is_unseen(around.side, &resource.address()));
            let new = if is_unseen { old.clone() } else { Value::absent() };
            let mut diff = Diff::new(resource.address(), old, new, deployed(&resource).cloned());
            diff.construct_path = resource.construct_path();
            diff.presence_is_certain = resource.condition().known && !is_unseen;
            diffs.push(diff);
        }
    }
    Ok(diffs)
}

fn defaults_differ(old: &App, new: &App) -> bool {
    new.roots().any(|stack| {
        let old = |name| old.root(&stack.root).and_then(|old| Some((old, old.template.parameters.get(name)?)));
        stack
            .template
            .parameters
            .iter()
            .filter(|(name, _)| !stack.parameters.contains_key(&***name))
            .any(|(name, new)| old(name).is_some_and(|(_, old)| old.default != new.default))
    })
}

/// A stack may keep a parameter's old value, so a change is certain only if it happens either way.
fn doubt_changed_defaults(diffs: &mut Vec<Diff>, if_kept: Vec<Diff>) {
    let mut if_kept: BTreeMap<Address, Diff> = if_kept.into_iter().map(|diff| (diff.address.clone(), diff)).collect();
    for diff in diffs.iter_mut() {
        let Some(other) = if_kept.remove(&diff.address).filter(|other| other.presence == diff.presence) else {
            diff.presence_is_certain = false;
            continue;
        };
        let certain_if_kept: BTreeSet<&Property> =
            other.edits.iter().filter(|edit| edit.change.certain).map(|edit| edit.property()).collect();
        for edit in &mut diff.edits {
            edit.change.certain &= certain_if_kept.contains(edit.property());
        }
        let changed: BTreeSet<Property> = diff.edits.iter().map(|edit| edit.property().clone()).collect();
        for mut edit in other.edits {
            if !changed.contains(edit.property()) {
                edit.change.certain = false;
                diff.edits.push(edit);
            }
        }
    }
    let only_if_kept = if_kept.into_values().filter(|diff| diff.presence == Presence::Created);
    diffs.extend(only_if_kept.map(|diff| Diff { presence_is_certain: false, ..diff }));
}

/// ngplan itself deployed this very input, so a value that only might differ does not, unless it is held.
fn keep_only_pending(diff: &mut Diff, marker: &Marker) {
    let Address { nested, logical_id, .. } = &diff.address;
    diff.is_held = marker.holds.contains(&Marker::entry(nested, logical_id, &Property::LaunchTemplateVersion));
    diff.edits.retain(|edit| {
        edit.change.certain || marker.holds.contains(&Marker::entry(nested, logical_id, edit.property()))
    });
}
