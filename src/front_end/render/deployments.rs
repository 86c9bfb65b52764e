//! Words one deployment: what it holds back, and what it does. Nothing here is escaped yet.

use super::detail::Detail;
use super::names::resource_label;
use crate::model::plan::{Action, Deployment, LocalAddress, Nodegroup, Nodes, Plan};

/// What is lost for good is worth a second line.
const MOST_LOSSES_NAMED: usize = 12;
/// The verb for a resource that leaves the stack, and that its DeletionPolicy keeps.
const LETS_GO: &str = "removes, and does not delete,";

pub fn title(deployment: &Deployment, detail: Detail) -> String {
    let stack = &deployment.stack.name;
    if deployment.is_as_written() {
        return format!("{stack}, as written");
    }
    let mut holds = Vec::new();
    for hold in &deployment.holds {
        let nodegroup = LocalAddress { nested: hold.nested.clone(), logical_id: hold.logical_id.clone() };
        holds.push(format!("{nodegroup}.{}", hold.property));
    }
    let mut clauses = deployment.bridge.clauses();
    if !holds.is_empty() {
        clauses.insert(0, format!("holding {}", detail.list_up_to(&holds, 2)));
    }
    format!("{stack}, {}", clauses.join(", "))
}

/// What the deployment with this index does.
pub fn effects(plan: &Plan, index: usize, detail: Detail) -> Vec<String> {
    let deployment = &plan.deployments[index];
    let nodegroups: Vec<&Nodegroup> =
        plan.nodegroups.iter().filter(|it| it.address.stack == deployment.stack).collect();
    let mut effects = Vec::new();
    if deployment.control_plane {
        effects.extend(control_plane_upgrades(plan, deployment));
    }
    if plan.drains.is_some() {
        effects.extend(nodegroups.iter().filter_map(|nodegroup| swap_beside_drains(nodegroup, plan, index)));
    } else {
        effects.extend(swaps(&nodegroups, plan, index, detail));
    }
    if deployment.bridge.keeps.len() > 1 {
        let kept: Vec<String> = deployment.bridge.keeps.iter().map(ToString::to_string).collect();
        effects.push(format!("keeps {}", detail.list(&kept)));
    }
    effects.extend(calls_of_cloudformation(&nodegroups, index, detail));
    effects.extend(calls_of_custom_resources(&nodegroups, index));
    effects.extend(changes_of_other_resources(deployment, detail));
    effects
}

fn control_plane_upgrades(plan: &Plan, deployment: &Deployment) -> Vec<String> {
    let mut moves = Vec::new();
    for cluster in plan.control_planes.iter().filter(|cluster| cluster.address.stack == deployment.stack) {
        let from = cluster.from.as_deref().map(|version| format!(" from {version}")).unwrap_or_default();
        let to = cluster.to.as_deref().map(|version| format!(" to {version}")).unwrap_or_default();
        moves.push(format!(" {}{from}{to}", cluster.address));
    }
    // A plan that an earlier release saved lists no control plane.
    if moves.is_empty() {
        moves.push(String::new());
    }
    moves.iter().map(|versions| format!("upgrades the control plane{versions}, which cannot be rolled back")).collect()
}

/// The nodegroups that it replaces, creates and deletes.
fn swaps(nodegroups: &[&Nodegroup], plan: &Plan, index: usize, detail: Detail) -> Vec<String> {
    let mut lines = Vec::new();
    for verb in ["deletes", "replaces", "may replace", "creates", LETS_GO] {
        let mut names = Vec::new();
        for nodegroup in nodegroups {
            if verb_of_swap(nodegroup) == Some(verb) && plan.deployment_that_swaps(nodegroup) == Some(index) {
                names.push(nodegroup.address.to_string());
            }
        }
        if !names.is_empty() {
            let noun = if names.len() == 1 { "nodegroup" } else { "nodegroups" };
            lines.push(format!("{verb} the {noun} {}", detail.list_up_to(&names, MOST_LOSSES_NAMED)));
        }
    }
    lines
}

fn verb_of_swap(nodegroup: &Nodegroup) -> Option<&'static str> {
    match nodegroup.nodes {
        Nodes::Deleted if nodegroup.retained => Some(LETS_GO),
        Nodes::Deleted => Some("deletes"),
        Nodes::Replaced => Some("replaces"),
        Nodes::Created => Some("creates"),
        Nodes::Kept | Nodes::Rolled if nodegroup.may_be_replaced() => Some("may replace"),
        Nodes::Kept | Nodes::Rolled => None,
    }
}

/// A plan with drains spreads a replacement over several steps.
fn swap_beside_drains(nodegroup: &Nodegroup, plan: &Plan, index: usize) -> Option<String> {
    let address = &nodegroup.address;
    if plan.deployments[index].bridge.retains(address) {
        let verb = if matches!(nodegroup.nodes, Nodes::Kept | Nodes::Rolled) { "may create" } else { "creates" };
        return Some(format!("{verb} a new {address} beside the old"));
    }
    match nodegroup.nodes {
        Nodes::Created | Nodes::Deleted if plan.deployment_that_swaps(nodegroup) != Some(index) => None,
        Nodes::Created => Some(format!("creates {address}")),
        Nodes::Deleted => Some(format!("removes the empty {address}")),
        Nodes::Kept | Nodes::Rolled | Nodes::Replaced => None,
    }
}

fn calls_of_cloudformation(nodegroups: &[&Nodegroup], index: usize, detail: Detail) -> Vec<String> {
    let mut lines = Vec::new();
    for api in ["UntagResource", "TagResource", "UpdateNodegroupConfig", "UpdateNodegroupVersion"] {
        let mut names = Vec::new();
        for nodegroup in nodegroups {
            if !nodegroup.custom_resource && apis_called(nodegroup, index).any(|called| called == api) {
                names.push(nodegroup.address.to_string());
            }
        }
        if !names.is_empty() {
            lines.push(format!("{api} on {}", detail.list(&names)));
        }
    }
    lines
}

fn calls_of_custom_resources(nodegroups: &[&Nodegroup], index: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for nodegroup in nodegroups.iter().filter(|nodegroup| nodegroup.custom_resource) {
        let apis: Vec<&str> = apis_called(nodegroup, index).collect();
        if !apis.is_empty() {
            lines.push(format!("{} calls {}", nodegroup.address, apis.join(", then ")));
        }
    }
    lines
}

fn apis_called(nodegroup: &Nodegroup, deployment: usize) -> impl Iterator<Item = &'static str> {
    nodegroup.calls.iter().filter(move |call| call.deployment == Some(deployment)).map(|call| call.request.api())
}

fn changes_of_other_resources(deployment: &Deployment, detail: Detail) -> Vec<String> {
    let mut lines = Vec::new();
    for action in [Action::Create, Action::Update, Action::Replace, Action::Delete] {
        let resources =
            deployment.other_resources.iter().filter(|it| it.action == action && !it.retained && !it.may_be_replaced);
        let names: Vec<String> = resources.map(resource_label).collect();
        let list = match action {
            Action::Create | Action::Update => detail.list(&names),
            Action::Replace | Action::Delete => detail.list_up_to(&names, MOST_LOSSES_NAMED),
        };
        if !names.is_empty() {
            lines.push(format!("{action}s {list}"));
        }
    }
    let in_doubt: Vec<String> =
        deployment.other_resources.iter().filter(|it| it.may_be_replaced).map(resource_label).collect();
    if !in_doubt.is_empty() {
        lines.push(format!("updates or replaces {}", detail.list_up_to(&in_doubt, MOST_LOSSES_NAMED)));
    }
    let retained: Vec<String> =
        deployment.other_resources.iter().filter(|it| it.retained).map(resource_label).collect();
    if !retained.is_empty() {
        lines.push(format!("{LETS_GO} {}", detail.list(&retained)));
    }
    lines
}
