//! Tells what a deployment does to a stack's resources other than its nodegroups.

use std::collections::BTreeSet;

use super::retention::Retention;
use super::stack::scopes_of;
use crate::model::plan::{Action, Address, Bridge, OtherResource, StackId};
use crate::model::template::evaluate::{Resource, Scope, Side};
use crate::model::template::resource_types::{NESTED_STACK, NODEGROUP, WAIT_CONDITION_HANDLE, known_type};

pub fn other_resources(old: &Side<'_>, new: &Side<'_>, id: &StackId) -> Vec<OtherResource> {
    let mut others = Vec::new();
    for resource in all_but_nodegroups(new, id) {
        if let Some(action) = action_on(&resource) {
            others.push(listed(&resource, action));
        }
    }
    for resource in all_but_nodegroups(old, id) {
        if !survives(new, &resource) && !is_unseen(new, &resource.address()) && !is_placeholder(&resource) {
            others.push(listed(&resource, Action::Delete));
        }
    }
    others
}

fn is_placeholder(resource: &Resource<'_>) -> bool {
    *resource.logical_id == *Bridge::PLACEHOLDER && resource.type_name() == WAIT_CONDITION_HANDLE
}

pub fn may_be_replaced(new: &Side<'_>, id: &StackId) -> BTreeSet<Address> {
    let replaced = all_but_nodegroups(new, id).filter(|resource| resource.fate().replaced.is_some());
    replaced.map(|resource| resource.address()).collect()
}

fn all_but_nodegroups<'a>(side: &'a Side<'a>, id: &'a StackId) -> impl Iterator<Item = Resource<'a>> {
    scopes_of(side, id).flat_map(Scope::resources).filter(|resource| resource.type_name() != NODEGROUP)
}

fn action_on(resource: &Resource<'_>) -> Option<Action> {
    let fate = resource.fate();
    if fate.created {
        Some(Action::Create)
    } else if resource.is_certainly_replaced() && known_type(resource.type_name()).is_some() {
        Some(Action::Replace)
    } else if fate.differences.is_empty() {
        None
    } else {
        Some(Action::Update)
    }
}

fn listed(resource: &Resource<'_>, action: Action) -> OtherResource {
    let Address { nested, logical_id, .. } = resource.address();
    OtherResource {
        nested,
        logical_id,
        construct_path: resource.construct_path(),
        type_name: resource.type_name().into(),
        action,
        may_be_replaced: action == Action::Update && resource.fate().may_be_replaced,
        retained: action == Action::Delete && Retention::on_removal(resource) == Retention::Retained,
    }
}

/// Whether the new side has a resource of the old side, with the same type.
pub fn survives(new: &Side<'_>, old: &Resource<'_>) -> bool {
    new.resource(&old.key()).is_some_and(|new| new.type_name() == old.type_name())
}

/// Whether `address` is in a nested stack that is still there, but whose new template was not found.
pub fn is_unseen(new: &Side<'_>, address: &Address) -> bool {
    if address.nested.is_empty() {
        return false;
    }
    let mut unfound = new.resources().filter(|it| it.type_name() == NESTED_STACK && it.nested_stack().is_none());
    unfound.any(|nested_stack| is_inside(address, nested_stack.address()))
}

fn is_inside(address: &Address, nested_stack: Address) -> bool {
    let mut path = nested_stack.nested;
    path.push(nested_stack.logical_id);
    nested_stack.stack == address.stack && address.nested.starts_with(&path)
}
