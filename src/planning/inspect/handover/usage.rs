//! Follows the references from one resource to those that it uses.

use std::collections::BTreeSet;

use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::references::Target;
use crate::model::template::resource_types::{NESTED_STACK, stable_type};
use crate::model::template::value::Value;

/// It does not go on through a cluster, or through the outputs of a nested stack, since much that those use is no
/// concern of the nodes.
pub(super) fn with_all_that_they_use<'a>(side: &'a Side<'a>, mut pending: Vec<Resource<'a>>) -> Vec<Resource<'a>> {
    let mut seen = BTreeSet::new();
    let mut used = Vec::new();
    while let Some(resource) = pending.pop() {
        if !seen.insert(resource.key()) {
            continue;
        }
        let is_cluster = stable_type(resource.type_name()).is_some_and(|it| it.kubernetes_version.is_some());
        if !is_cluster && resource.type_name() != NESTED_STACK {
            pending.extend(inputs(side, &resource));
        }
        used.push(resource);
    }
    used
}

/// A kept resource must not refer to one that is gone. One in a nested stack that is removed is kept by keeping that.
pub(super) fn with_removed_inputs<'a>(
    old: &'a Side<'a>,
    mut pending: Vec<Resource<'a>>,
    is_removed: impl Fn(&Resource<'_>) -> bool,
) -> Vec<Resource<'a>> {
    let mut seen = BTreeSet::new();
    let mut kept = Vec::new();
    while let Some(resource) = pending.pop() {
        if !seen.insert(resource.key()) {
            continue;
        }
        if let Some(parent) = resource.scope.parent().filter(|parent| is_removed(parent)) {
            pending.push(parent);
            continue;
        }
        let stack = resource.address().stack;
        pending.extend(inputs(old, &resource).into_iter().filter(|it| is_removed(it) && it.address().stack == stack));
        kept.push(resource);
    }
    kept
}

/// The resources whose values a resource reads, in its own template or through parameters, outputs and exports.
pub(super) fn inputs<'a>(side: &'a Side<'a>, resource: &Resource<'a>) -> Vec<Resource<'a>> {
    let mut inputs = Vec::new();
    for reference in resource.references() {
        if let Target::Ref(logical_id) | Target::GetAtt(logical_id, _) = &reference.target {
            inputs.extend(resource.scope.resource(logical_id));
        }
    }
    add_resources_behind(side, &resource.properties(), &mut inputs);
    inputs
}

fn add_resources_behind<'a>(side: &'a Side<'a>, value: &Value, found: &mut Vec<Resource<'a>>) {
    found.extend(side.resource_behind(value));
    for part in value.data.parts() {
        add_resources_behind(side, part, found);
    }
}
