//! Finds the resources that old nodes need, and that the user's template would take away before those nodes are empty.

use std::collections::BTreeSet;

use super::attachments::{OldNodes, is_attachment};
use super::inline_access::Abandoned;
use super::obstacles::cannot_keep;
use super::retirements::{Departure, Retirement};
use crate::model::nodegroup::Property;
use crate::model::plan::{Address, Finding, StackId};
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::model::template::references::Target;
use crate::model::template::resource_types::{LAUNCH_TEMPLATE, NESTED_STACK, NODEGROUP, stable_type};
use crate::model::template::value::Value;
use crate::planning::inspect::Diff;
use crate::planning::inspect::other_resources::{is_unseen, survives};

/// Running nodes cannot do without those of these that their nodegroup refers to.
pub(super) const VITAL_TYPES: [&str; 5] =
    ["AWS::IAM::Role", "AWS::IAM::ManagedPolicy", "AWS::EC2::SecurityGroup", "AWS::EC2::Subnet", LAUNCH_TEMPLATE];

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
    diffs: &[&Diff],
    retirements: &[Retirement],
) -> Needs<'a> {
    let is_removed = |resource: &Resource<'_>| !survives(new, resource) && !is_unseen(new, &resource.address());
    let used = with_all_that_they_use(old, old_nodegroups(old, stack, retirements));
    let mut findings = Vec::new();
    for resource in used.iter().filter(|resource| VITAL_TYPES.contains(&resource.type_name())) {
        if new.resource(&resource.key()).is_some_and(|new| new.is_certainly_replaced()) {
            findings.push(cannot_keep(&resource.address(), "the deployment replaces it"));
        }
    }

    let mut wanted: Vec<Resource<'a>> = used.iter().filter(|resource| is_removed(resource)).cloned().collect();
    let loses_a_role = diffs.iter().any(|diff| loses_its_role(diff, retirements));
    let old_nodes = OldNodes::of(&used, new);
    for resource in old.resources() {
        // Which nodes a removed attachment serves cannot always be told from a template, so each of their stack is kept.
        let is_attachment = is_attachment(&resource);
        let unmaps_a_role = loses_a_role && is_aws_auth(&resource) && !stays_the_same(new, &resource);
        let may_serve_them = || {
            resource.address().stack == *stack
                || old_nodes.are_named_by(&resource)
                || !served(old, &resource, &used).is_empty()
        };
        if unmaps_a_role || (is_attachment && is_removed(&resource) && may_serve_them()) {
            wanted.push(resource);
        } else if is_attachment && let Some(vital) = lets_go_of(old, new, &resource, &used) {
            findings.push(cannot_keep(&resource.address(), &format!("the deployment takes it away from {vital}")));
        } else if is_attachment && new.resource(&resource.key()).is_some_and(|new| old_nodes.lose(&resource, &new)) {
            findings.push(cannot_keep(&resource.address(), "the deployment takes it away from the old nodes"));
        }
    }

    findings.extend(losses_of_inline_access(old, new, &used, &old_nodes, &findings));

    let (wanted, elsewhere): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|it| it.address().stack == *stack);
    for resource in elsewhere.iter().filter(|it| new.app.root(&it.address().stack).is_some_and(|root| root.selected)) {
        findings.push(cannot_keep(&resource.address(), "it changes or goes, and the nodes are of another stack"));
    }
    Needs { kept: with_removed_inputs(old, wanted, is_removed), findings }
}

/// A resource that one of the `earlier` findings is about needs no second.
fn losses_of_inline_access<'n>(
    old: &Side<'_>,
    new: &'n Side<'n>,
    used: &[Resource<'_>],
    old_nodes: &OldNodes,
    earlier: &[Finding],
) -> Vec<Finding> {
    let new_nodegroups = new.resources().filter(|resource| resource.type_name() == NODEGROUP).collect();
    let abandoned = Abandoned::between(used, &with_all_that_they_use(new, new_nodegroups), old_nodes.leave_a_subnet);
    let mut findings = Vec::new();
    for resource in old.resources() {
        let address = resource.address();
        let is_lost = new.resource(&resource.key()).is_some_and(|edited| abandoned.lose_access(&resource, &edited));
        if is_lost && !earlier.iter().any(|finding| finding.is_on(&address)) {
            findings.push(cannot_keep(&address, "the deployment takes access in it away from the old nodes"));
        }
    }
    findings
}

/// The nodegroups that go. One that has left the stack is stood in for by all that an earlier deployment kept for it.
fn old_nodegroups<'a>(old: &'a Side<'a>, stack: &StackId, retirements: &[Retirement]) -> Vec<Resource<'a>> {
    let marker = old.app.root(stack).and_then(|root| Marker::of(&root.template));
    let mut addresses = BTreeSet::new();
    for retirement in retirements {
        match retirement.departure {
            Departure::Replaced { .. } | Departure::Removed => addresses.extend([retirement.address.clone()]),
            Departure::LeftOver { awaits_change: true } => {
                addresses.extend(marker.iter().flat_map(|marker| &marker.keeps).map(|kept| kept.within(stack)));
                addresses.insert(retirement.address.clone());
            }
            Departure::LeftOver { awaits_change: false } | Departure::Discarded => {}
        }
    }
    old.resources().filter(|resource| addresses.contains(&resource.address())).collect()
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

/// The vital resource that an attachment serves now, and no longer will.
fn lets_go_of(old: &Side<'_>, new: &Side<'_>, attachment: &Resource<'_>, used: &[Resource<'_>]) -> Option<Address> {
    let still_served: Vec<Address> =
        inputs(new, &new.resource(&attachment.key())?).iter().map(Resource::address).collect();
    served(old, attachment, used).into_iter().find(|address| !still_served.contains(address))
}

/// The vital resources of the old nodes that an attachment refers to.
fn served(old: &Side<'_>, attachment: &Resource<'_>, used: &[Resource<'_>]) -> Vec<Address> {
    let mut served = inputs(old, attachment);
    served.retain(|it| VITAL_TYPES.contains(&it.type_name()) && used.iter().any(|used| used.key() == it.key()));
    served.iter().map(Resource::address).collect()
}

/// It does not go on through a cluster, or through the outputs of a nested stack, since much that those use is no
/// concern of the nodes.
fn with_all_that_they_use<'a>(side: &'a Side<'a>, mut pending: Vec<Resource<'a>>) -> Vec<Resource<'a>> {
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
fn with_removed_inputs<'a>(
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
fn inputs<'a>(side: &'a Side<'a>, resource: &Resource<'a>) -> Vec<Resource<'a>> {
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
