//! Puts the inspection of a change set together from its parts.

use std::collections::{BTreeMap, BTreeSet};

use super::blind_spots::{blind_spots, hides};
use super::deployed::{Deployed, NestedId};
use super::nodegroup::{ListedNodegroup, TagChange};
use super::replacement;
use super::views::{self, Merged, Views};
use crate::model::arn::{account_of, region_of};
use crate::model::change_set::ChangeSetPage;
use crate::model::input::InputError;
use crate::model::plan::{Action, Address, Binding, Finding, OtherResource, StackId};
use crate::model::template::compare::differences;
use crate::model::template::resource_types::{NODEGROUP, stable_type};
use crate::model::template::value::Value;
use crate::planning::inspect::cluster::{ClusterFacts, ClusterUpgrade, minor_in};
use crate::planning::inspect::diff::Diffs;
use crate::planning::inspect::inspection::{Inspection, StackDiff};

/// `origin` names the pages in errors, and `stack_name` the stack where they do not.
pub fn inspect(
    origin: &str,
    stack_name: &str,
    pages: &[ChangeSetPage],
    deployed: &Deployed,
) -> Result<Inspection, InputError> {
    let stacks = views::merge(origin, pages)?;
    let Some(root) = stacks.first() else { return Ok(Inspection::default()) };
    let id = stack_id(root.head, stack_name);
    let tags = tag_change(root.head, deployed);
    let upgrades = upgrades(&id, &stacks);
    let findings: Vec<Finding> = stacks.iter().flat_map(|stack| blind_spots(&id, stack, &stacks)).collect();

    let mut inputs = Vec::new();
    for key in nodegroup_ids(&stacks, deployed) {
        let live = deployed.nodegroups.get(&key);
        let (nested, logical_id) = key;
        let stack = stacks.iter().find(|stack| stack.nested == nested);
        let address = Address { stack: id.clone(), nested, logical_id };
        let is_hidden = findings.iter().any(|finding| hides(finding, &address));
        let mut input = ListedNodegroup { address, stack, deployed: live }.diff_input(tags.as_ref());
        input.presence_is_certain = !is_hidden;
        if let Some(upgrade) = upgrades.first() {
            input.cluster = ClusterFacts { version: upgrade.to, upgraded_by: Some(id.clone()) };
        }
        inputs.push(input);
    }

    let stack = StackDiff {
        binding: Binding {
            stack: id,
            stack_arn: root.head.stack_id.clone(),
            updated_at: deployed.updated_at,
            ..Binding::default()
        },
        selected: true,
        differs: !root.resources.is_empty() || tags.is_some(),
        upgrades_control_plane: !upgrades.is_empty(),
        other_resources: stacks.iter().flat_map(other_resources).collect(),
        doubted_replacements: stacks.iter().flat_map(replacement::doubted).collect(),
        ..StackDiff::default()
    };
    Ok(Inspection { diffs: Diffs::build(inputs), stacks: vec![stack], upgrades, findings, ..Inspection::default() })
}

fn stack_id(head: &ChangeSetPage, given_name: &str) -> StackId {
    let arn = head.stack_id.as_deref().unwrap_or_default();
    let name = head.stack_name.as_deref().unwrap_or(given_name);
    StackId { name: name.into(), account: account_of(arn), region: region_of(arn) }
}

fn tag_change(head: &ChangeSetPage, deployed: &Deployed) -> Option<TagChange> {
    let old = deployed.stack_tags.as_ref()?;
    let new: BTreeMap<String, String> =
        head.tags.as_ref()?.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect();
    // A change set that names no tags keeps the stack's.
    if new.is_empty() || head.is_empty() || new == *old {
        return None;
    }
    Some(TagChange { old: Value::strings(old), new: Value::strings(&new) })
}

/// The nodegroups that are deployed, and those that the change set lists.
fn nodegroup_ids(stacks: &[Merged<'_>], deployed: &Deployed) -> BTreeSet<NestedId> {
    let mut ids: BTreeSet<NestedId> = deployed.nodegroups.keys().cloned().collect();
    for stack in stacks {
        for (logical_id, views) in &stack.resources {
            if views.change.resource_type == NODEGROUP {
                ids.insert((stack.nested.clone(), logical_id.to_string()));
            }
        }
    }
    ids
}

fn upgrades(id: &StackId, stacks: &[Merged<'_>]) -> Vec<ClusterUpgrade> {
    let mut upgrades = Vec::new();
    for stack in stacks {
        for (logical_id, views) in &stack.resources {
            let Some((old, new)) = version_change(*views) else { continue };
            let nested = stack.nested.clone();
            upgrades.push(ClusterUpgrade {
                address: Address { stack: id.clone(), nested, logical_id: logical_id.to_string() },
                cluster_name: views.change.physical_resource_id.clone(),
                from: minor_in(&old),
                to: minor_in(&new),
                // The change set does not tell whether the cluster was upgraded outside its stack.
                is_certain: false,
                declared_addons: BTreeMap::new(),
            });
        }
    }
    upgrades
}

/// The old and the new Kubernetes version of a cluster that changes it. Both are absent if no view tells them.
fn version_change(views: Views<'_>) -> Option<(Value, Value)> {
    let path = stable_type(&views.change.resource_type)?.kubernetes_version?;
    if views.change.action != "Modify" {
        return None;
    }
    let Some((old, new)) = views.sides() else {
        let is_listed = views.details().any(|detail| detail.target.name.as_deref() == Some(path));
        return if is_listed { Some((Value::absent(), Value::absent())) } else { None };
    };
    if differences(path, &old.at(path), &new.at(path)).is_empty() {
        return None;
    }
    Some((old.at(path), new.at(path)))
}

fn other_resources(stack: &Merged<'_>) -> Vec<OtherResource> {
    let mut others = Vec::new();
    for views in stack.resources.values().filter(|views| views.change.resource_type != NODEGROUP) {
        let action = match views.change.action.as_str() {
            "Add" | "Import" => Action::Create,
            "Remove" => Action::Delete,
            _ if replacement::is_certain(stack, *views) => Action::Replace,
            _ => Action::Update,
        };
        others.push(OtherResource {
            construct_path: None,
            nested: stack.nested.clone(),
            logical_id: views.change.logical_resource_id.clone(),
            type_name: views.change.resource_type.clone(),
            action,
            may_be_replaced: action == Action::Update && replacement::is_possible(*views),
            retained: false,
        });
    }
    others
}
