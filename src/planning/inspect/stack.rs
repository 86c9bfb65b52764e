//! Whether a root stack has anything to deploy, and what that does to its other resources.

use std::collections::BTreeSet;

use super::StackDiff;
use super::links::Link;
use super::native::Surroundings;
use crate::model::plan::{Action, Address, Binding, OtherResource, StackId};
use crate::model::template::app::App;
use crate::model::template::document::Node;
use crate::model::template::evaluate::{Resource, Scope, Side};
use crate::model::template::resource_types::{LAUNCH_TEMPLATE, NESTED_STACK, NODEGROUP, known_type};

pub fn stack_diff(around: &Surroundings<'_>, old: &App, id: &StackId, links: &[Link]) -> StackDiff {
    let new = around.side.app;
    let (old_digest, new_digest) = (old.digest(id), new.digest(id));
    let root = new.root(id);
    let reads_a_change =
        links.iter().any(|link| link.consumer == *id && link.reader.as_ref().is_some_and(|r| r.changes));
    let is_edited = old_digest != new_digest || is_respelt(old, new, id) || has_new_secret(old, new, id);
    let has_new_inputs = is_edited || reads_a_change || (old.deployed && has_moved_parameter(around.side, id));
    StackDiff {
        selected: root.is_some_and(|root| root.selected),
        stage: root.and_then(|root| root.stage.clone()),
        has_new_inputs,
        differs: has_new_inputs || (old.deployed && scopes_of(around.side, id).any(may_differ)),
        upgrades_control_plane: around.clusters.upgraded().any(|cluster| cluster.scope.stack().root == *id),
        binding: Binding { stack: id.clone(), old_digest, new_digest, ..Binding::default() },
        ..StackDiff::default()
    }
}

fn scopes_of<'a>(side: &'a Side<'a>, id: &'a StackId) -> impl Iterator<Item = Scope<'a>> {
    side.scopes().filter(move |scope| scope.stack().root == *id)
}

/// A digest ignores quoting and the order of keys, which CloudFormation does not always do.
fn is_respelt(old: &App, new: &App, id: &StackId) -> bool {
    new.family(id).any(|stack| {
        let twin = old.find(id, &stack.nested).map(|index| &old.stacks[index]);
        twin.is_some_and(|twin| !twin.template.reads_the_same_as(&stack.template))
    })
}

/// A digest leaves NoEcho values out, and a deployed one cannot be read to compare it.
fn has_new_secret(old: &App, new: &App, id: &StackId) -> bool {
    let Some(root) = new.root(id) else { return false };
    let is_secret = |name: &str| root.template.parameters.get(name).is_some_and(|declared| declared.no_echo);
    let was = |name| old.root(id)?.parameters.get(name);
    root.parameters.iter().any(|(name, value)| is_secret(name) && was(name) != Some(value))
}

/// Whether a parameter of an SSM type now resolves to another value than the deployed one.
fn has_moved_parameter(side: &Side<'_>, id: &StackId) -> bool {
    scopes_of(side, id).any(|scope| {
        let mut from_ssm = scope.stack().template.parameters.iter().filter(|(_, declared)| declared.is_from_ssm());
        from_ssm.any(|(name, _)| {
            let old = scope.previous().and_then(|old| old.parameter(name));
            old.zip(scope.parameter(name)).is_some_and(|(old, new)| old.known && new.known && !old.same(&new))
        })
    })
}

/// Whether an unedited stack has a value that may not be the deployed one.
fn may_differ(scope: Scope<'_>) -> bool {
    // GetTemplate does not tell which characters outside ASCII a deployed text has.
    let has_damage = |node: &Node| node.any_text(|text| !text.is_ascii());
    let resource_may_differ = |resource: &Resource<'_>| {
        // A nodegroup's own properties are judged against EKS, and a nested stack's where they are used.
        let is_judged_elsewhere = resource.type_name() == NODEGROUP || resource.nested_stack().is_some();
        let differs = !is_judged_elsewhere && !resource.fate().differences.is_empty();
        let is_read_live = is_judged_elsewhere || resource.type_name() == LAUNCH_TEMPLATE;
        let unread = if is_read_live { resource.node.get("Metadata") } else { Some(&resource.node) };
        differs || unread.is_some_and(has_damage)
    };
    let output_may_differ = scope.outputs().iter().any(|output| {
        let differs = output.previous().is_none_or(|old| !old.value().same(&output.value()));
        differs || scope.output_node(&output.name).is_some_and(|node| has_damage(&node))
    });
    let is_new = |resource: &Resource<'_>| resource.previous().is_none();
    let is_gone = |old: &Resource<'_>| scope.resource(&old.logical_id).is_none();
    output_may_differ
        || scope.resources().iter().any(|resource| is_new(resource) || resource_may_differ(resource))
        || scope.previous().is_some_and(|old| old.resources().iter().any(is_gone))
}

pub fn other_resources(old: &Side<'_>, new: &Side<'_>, id: &StackId) -> Vec<OtherResource> {
    let mut others = Vec::new();
    let mut add = |resource: &Resource<'_>, action| {
        if resource.type_name() != NODEGROUP {
            let Address { nested, logical_id, .. } = resource.address();
            others.push(OtherResource { nested, logical_id, type_name: resource.type_name().into(), action });
        }
    };
    for resource in scopes_of(new, id).flat_map(Scope::resources) {
        let fate = resource.fate();
        match &fate.replaced {
            _ if fate.created => add(&resource, Action::Create),
            Some(movement) if movement.certain && known_type(resource.type_name()).is_some() => {
                add(&resource, Action::Replace);
            }
            _ if fate.differences.is_empty() => {}
            _ => add(&resource, Action::Update),
        }
    }
    for resource in scopes_of(old, id).flat_map(Scope::resources) {
        if !survives(new, &resource) && !is_unseen(new, &resource.address()) {
            add(&resource, Action::Delete);
        }
    }
    others
}

pub fn may_be_replaced(new: &Side<'_>, id: &StackId) -> BTreeSet<Address> {
    let others = scopes_of(new, id).flat_map(Scope::resources).filter(|resource| resource.type_name() != NODEGROUP);
    others.filter(|resource| resource.fate().replaced.is_some()).map(|resource| resource.address()).collect()
}

pub fn survives(new: &Side<'_>, old: &Resource<'_>) -> bool {
    new.resource(&old.key()).is_some_and(|new| new.type_name() == old.type_name())
}

/// It is in a nested stack that is still there, but whose new template was not found.
pub fn is_unseen(new: &Side<'_>, address: &Address) -> bool {
    if address.nested.is_empty() {
        return false;
    }
    new.resources().filter(|resource| resource.type_name() == NESTED_STACK && resource.nested_stack().is_none()).any(
        |parent| {
            let parent = parent.address();
            parent.stack == address.stack
                && address.nested.starts_with(&[parent.nested, vec![parent.logical_id]].concat())
        },
    )
}
