//! Compares CloudFormation's change set with the deployment that was planned, before it runs.

use crate::check::Verified;
use crate::inspect::{Diff, Inspection, Presence};
use crate::nodegroup::Property;
use crate::plan::{Action, Address, Change, Code, Deployment, Kind, Nodegroup, Nodes, OtherResource};

/// How much of the deployment the plan could foresee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Whole,
    /// A macro or a template that was not read may add other resources.
    NodegroupsOnly,
    /// After a failure that was not rolled back, the deployed template is ahead of the resources. What is left of
    /// that deployment's config and tags cannot all be told from live state.
    HalfDeployed,
}

/// What the change set has that the plan does not. Only certain changes count, since a hold is an edit of the text
/// that the plain view may list although the value stays.
pub fn surprises(verified: &Verified, deployment: &Deployment, change_set: &Inspection, sight: Sight) -> Vec<String> {
    let mut surprises = Vec::new();
    for diff in &change_set.diffs {
        let (nested, logical_id) = (&diff.address.nested, &diff.address.logical_id);
        let is_it = |n: &&Nodegroup| {
            n.address.stack == deployment.stack && n.address.nested == *nested && n.address.logical_id == *logical_id
        };
        let planned = verified.plan().nodegroups.iter().find(is_it);
        surprises.extend(
            surprise(verified, deployment, diff, planned, sight).map(|what| format!("{} {what}", diff.address)),
        );
    }
    let others = change_set.stacks.iter().flat_map(|stack| &stack.other_resources).filter(|_| sight == Sight::Whole);
    for resource in others.filter(|resource| resource.action != Action::Update) {
        let (nested, logical_id) = (resource.nested.clone(), resource.logical_id.clone());
        let address = Address { stack: deployment.stack.clone(), nested, logical_id };
        let is_accepted = resource.action == Action::Replace && verified.allows(Code::PossibleReplacement, &address);
        let is_planned = is_accepted || deployment.other_resources.iter().any(|planned| covers(planned, resource));
        surprises.extend(
            (!is_planned)
                .then(|| format!("it would {} {} ({})", resource.action, resource.logical_id, resource.type_name)),
        );
    }
    surprises
}

fn covers(planned: &OtherResource, found: &OtherResource) -> bool {
    /// Types that hold no data, and that nearly every update replaces.
    const IMMUTABLE: [&str; 4] = ["Version", "::LaunchConfiguration", "::Permission", "::TaskDefinition"];
    let is_it = planned.logical_id == found.logical_id && planned.nested == found.nested;
    if planned.action == Action::Update {
        return is_it && IMMUTABLE.iter().any(|ending| found.type_name.ends_with(ending));
    }
    if planned.action == Action::Replace {
        return is_it && found.action == Action::Replace;
    }
    // A nested stack that comes or goes takes its resources with it.
    is_it || found.nested.starts_with(&[planned.nested.clone(), vec![planned.logical_id.clone()]].concat())
}

fn surprise(
    verified: &Verified,
    deployment: &Deployment,
    diff: &Diff,
    planned: Option<&Nodegroup>,
    sight: Sight,
) -> Option<String> {
    let nodes = planned.map(|planned| planned.nodes);
    match diff.presence {
        Presence::Created => return (nodes != Some(Nodes::Created)).then(|| "would be created".into()),
        Presence::Deleted => return (nodes != Some(Nodes::Deleted)).then(|| "would be deleted".into()),
        Presence::Stays => {}
    }
    let released = || {
        planned
            .into_iter()
            .flat_map(|n| n.changes.iter().filter(|change| !deployment.holds(&n.address, &change.property)))
    };
    let is_accepted = planned.is_some_and(|planned| verified.allows(Code::PossibleReplacement, &planned.address));
    let may_replace = released().any(|c| c.kind == Kind::Replacement && (c.certain || is_accepted));
    if diff.is_replaced() {
        return (!may_replace).then(|| "would be replaced".into());
    }
    let certain = || diff.edits.iter().map(|edit| &edit.change).filter(|change| change.certain);
    // A change set does not always tell the stack's tags from the nodegroup's own.
    let is_released = |change: &&Change| {
        released().any(|p| p.property == change.property || (p.kind == Kind::Tags && change.kind == Kind::Tags))
            || (sight == Sight::HalfDeployed
                && change.kind != Kind::Version
                && change.property != Property::ScalingConfig)
    };
    let is_combined =
        certain().any(|change| change.kind == Kind::Version) && certain().any(|change| change.kind != Kind::Version);
    let unplanned: Vec<String> =
        certain().filter(|change| !is_released(change)).map(|change| change.property.to_string()).collect();
    match (unplanned.is_empty(), is_combined) {
        (true, false) => None,
        (true, true) => Some("would get a combined update".into()),
        (false, _) => Some(format!(
            "would change {}{}",
            unplanned.join(", "),
            if is_combined { ", in a combined update" } else { "" }
        )),
    }
}
