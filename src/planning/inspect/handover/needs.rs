//! Finds the resources that old nodes need, and that the user's template would take away before those nodes are empty.

use super::attachments::{addressees, is_attachment, is_turned_away};
use super::belongings::VITAL_TYPES;
use super::grants;
use super::losses::{Loss, loss};
use super::obstacles::{cannot_keep, may_lose_access};
use super::old_nodes::OldNodes;
use super::retirements::{Departure, Retirement};
use super::usage::{inputs, with_removed_inputs};
use crate::model::nodegroup::Property;
use crate::model::plan::{Finding, StackId};
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::resource_types::SECURITY_GROUP;
use crate::planning::inspect::Diff;
use crate::planning::inspect::other_resources::{is_unseen, survives};

const CDK_MANIFEST: &str = "Custom::AWSCDK-EKS-KubernetesResource";

pub(super) struct Needs<'a> {
    /// Resources of the old side.
    pub kept: Vec<Resource<'a>>,
    /// About what is needed and cannot be kept.
    pub findings: Vec<Finding>,
}

pub(super) fn of_stack<'a, 'n>(
    old: &'a Side<'a>,
    new: &'n Side<'n>,
    stack: &StackId,
    diffs: &[Diff],
    retirements: &[Retirement],
) -> Needs<'a> {
    let is_removed = |resource: &Resource<'_>| !survives(new, resource) && !is_unseen(new, &resource.address());
    let old_nodes = OldNodes::of(old, new, stack, diffs, retirements);
    let loses_a_role = diffs.iter().any(|diff| loses_its_role(diff, retirements));
    let mut wanted = Vec::new();
    let mut findings = Vec::new();
    let is_in_plan = |resource: &Resource<'_>| {
        let own = resource.address().stack;
        own == *stack || new.app.root(&own).is_some_and(|root| root.selected)
    };
    for resource in old.resources().filter(is_in_plan) {
        if loses_a_role && is_aws_auth(&resource) && !stays_the_same(new, &resource) {
            wanted.push(resource);
        } else if is_removed(&resource) && may_be_needed(&resource, &old_nodes, stack) {
            if is_taken_off_its_members(old, new, &resource, &old_nodes) {
                findings.push(may_lose_access(&resource.address()));
            }
            wanted.push(resource);
        } else if let Some(edited) = new.resource(&resource.key()) {
            findings.extend(harm_of_edit(&resource, &edited, &old_nodes));
        }
    }

    let (wanted, elsewhere): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|it| it.address().stack == *stack);
    for resource in elsewhere {
        findings.push(cannot_keep(&resource.address(), "it changes or goes, and the nodes are of another stack"));
    }
    Needs { kept: with_removed_inputs(old, wanted, is_removed), findings }
}

/// To keep a removed resource a while longer does no harm. So one of their own `stack` is kept whenever the templates
/// cannot tell whom it serves.
fn may_be_needed(removed: &Resource<'_>, old_nodes: &OldNodes, stack: &StackId) -> bool {
    let is_of_their_stack = removed.address().stack == *stack;
    if old_nodes.refer_to(removed) {
        true
    } else if is_attachment(removed) {
        is_of_their_stack || old_nodes.belongings.are_named_in(&addressees(removed))
    } else if is_of_their_stack && old_nodes.is_corrected_halfway && VITAL_TYPES.contains(&removed.type_name()) {
        // They may run a version of their launch template that no template shows any longer.
        true
    } else {
        grants::grants_anything(removed, &old_nodes.abandoned)
    }
}

/// To keep a database's security group does not help the old nodes, if the database itself gets another.
fn is_taken_off_its_members<'a>(
    old: &'a Side<'a>,
    new: &Side<'_>,
    removed: &Resource<'a>,
    old_nodes: &OldNodes,
) -> bool {
    let lets_them_in = removed.type_name() == SECURITY_GROUP
        && !old_nodes.refer_to(removed)
        && grants::grants_anything(removed, &old_nodes.abandoned);
    let mut staying = old.resources().filter(|resource| survives(new, resource));
    lets_them_in && staying.any(|member| inputs(old, &member).iter().any(|input| input.key() == removed.key()))
}

/// `old` and `new` are one resource on the two sides.
fn harm_of_edit(old: &Resource<'_>, new: &Resource<'_>, old_nodes: &OldNodes) -> Option<Finding> {
    let address = old.address();
    if VITAL_TYPES.contains(&old.type_name()) && old_nodes.refer_to(old) && new.is_certainly_replaced() {
        return Some(cannot_keep(&address, "the deployment replaces it"));
    }
    if is_attachment(old) && is_turned_away(old, new, old_nodes) {
        return Some(cannot_keep(&address, "the deployment takes it away from the old nodes"));
    }
    Some(match loss(old, new, &old_nodes.abandoned)? {
        Loss::Certain => cannot_keep(&address, "the deployment takes access in it away from the old nodes"),
        Loss::Possible => may_lose_access(&address),
    })
}

fn loses_its_role(diff: &Diff, retirements: &[Retirement]) -> bool {
    let mut own = retirements.iter().filter(|retirement| retirement.address == diff.address);
    own.any(|retirement| match retirement.departure {
        Departure::Replaced { .. } => diff.changes(&Property::named("NodeRole")),
        Departure::Removed | Departure::LeftOver { awaits_change: true } => true,
        Departure::LeftOver { awaits_change: false } | Departure::Discarded => false,
    })
}

/// The CDK writes all of `aws-auth` from one resource. While that is kept as it is, EKS adds the new role by itself.
fn is_aws_auth(resource: &Resource<'_>) -> bool {
    resource.type_name() == CDK_MANIFEST && resource.node.any_text(|text| text.contains("aws-auth"))
}

fn stays_the_same(new: &Side<'_>, old: &Resource<'_>) -> bool {
    new.resource(&old.key()).is_some_and(|new| new.fate().differences.is_empty())
}
