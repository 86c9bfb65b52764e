//! Compares every nodegroup and custom resource of the selected stacks.

use super::comparison::Comparison;
use super::context::Context;
use super::custom;
use super::diff::DiffInput;
use super::native::{self, NodegroupFacts};
use super::origin::Origin;
use super::other_resources::{is_unseen, survives};
use super::retention::Retention;
use super::stack::StackInputs;
use super::ties::NodegroupTies;
use crate::model::input::InputError;
use crate::model::nodegroup::{NodegroupName, Reading};
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::resource_types::{CUSTOM_UPDATE, NODEGROUP};
use crate::model::template::value::Value;

/// Those of the new side come first, and then the nodegroups that only the old side has.
pub fn diff_inputs<'a>(
    old: &Side<'_>,
    ties: &NodegroupTies<'a>,
    stacks: &[StackInputs],
    context: &'a Context,
) -> Result<Vec<DiffInput>, InputError> {
    let mut inputs = Vec::new();
    for resource in ties.side.resources().filter(|resource| resource.scope.stack().selected) {
        let input = match resource.type_name() {
            NODEGROUP => native::diff_input(ties, &resource, &facts_of(ties, &resource, stacks, context)),
            CUSTOM_UPDATE => {
                let reading = ties.target_of(&resource).and_then(|name| reading_of(&resource, name, context));
                custom::diff_input(ties, &resource, reading)
            }
            _ => continue,
        };
        ties.require_no_mistake(&resource)?;
        inputs.push(input);
    }
    for resource in old.resources().filter(|resource| resource.type_name() == NODEGROUP) {
        let old_stack = resource.scope.stack();
        let is_selected = ties.side.app.root(&old_stack.root).unwrap_or(old_stack).selected;
        if is_selected && !survives(ties.side, &resource) {
            inputs.push(only_on_old_side(ties.side, &resource, context));
        }
    }
    Ok(inputs)
}

fn facts_of<'a, 'c>(
    ties: &NodegroupTies<'a>,
    nodegroup: &Resource<'a>,
    stacks: &[StackInputs],
    context: &'c Context,
) -> NodegroupFacts<'c> {
    let root = &nodegroup.scope.stack().root;
    let outside_template = ties.outside_launch_template(nodegroup);
    NodegroupFacts {
        reading: nodegroup.previous().and_then(|old| deployed_reading(&old, context)),
        stack_differs: stacks.iter().any(|stack| stack.id == *root && stack.may_differ),
        stack_is_half_deployed: context.is_half_deployed(root),
        expects_roll: context.expect_roll.iter().any(|id| **id == *nodegroup.logical_id),
        outside_template_data: outside_template.and_then(|it| context.outside_template_data.get(&(root.clone(), it))),
    }
}

/// Such a nodegroup is deleted, unless the new template of its nested stack was just not found.
fn only_on_old_side(new_side: &Side<'_>, resource: &Resource<'_>, context: &Context) -> DiffInput {
    let old = native::properties(resource);
    let is_unseen = is_unseen(new_side, &resource.address());
    let new = if is_unseen { old.clone() } else { Value::absent() };
    let comparison = Comparison::of(&resource.logical_id, old, new, deployed_reading(resource, context));
    DiffInput {
        construct_path: resource.construct_path(),
        presence_is_certain: resource.condition().known && !is_unseen,
        retention: retention_on_removal(new_side, resource),
        ..DiffInput::plain(Origin::Resource, resource.address(), comparison.goal(), comparison)
    }
}

/// Its own policy may retain it, and so may that of a nested stack which is removed with it.
fn retention_on_removal(new_side: &Side<'_>, resource: &Resource<'_>) -> Retention {
    let own = Retention::on_removal(resource);
    match resource.scope.parent().filter(|parent| !survives(new_side, parent)) {
        Some(removed_parent) => own.max(retention_on_removal(new_side, &removed_parent)),
        None => own,
    }
}

fn deployed_reading<'c>(old: &Resource<'_>, context: &'c Context) -> Option<&'c Reading> {
    reading_of(old, NodegroupName::from_physical_id(old.physical_id()?)?, context)
}

fn reading_of<'c>(resource: &Resource<'_>, name: NodegroupName, context: &'c Context) -> Option<&'c Reading> {
    context.readings.get(&(resource.scope.stack().root.clone(), name))
}
