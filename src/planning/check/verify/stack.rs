//! Audits one nodegroup on the stack route, by replaying its stack's deployments on it.

use std::collections::BTreeSet;

use crate::model::nodegroup::Property;
use crate::model::plan::{Change, Deployment, Kind, Nodegroup, Nodes};

pub struct NumberedDeployment<'a> {
    /// Its place in the plan.
    pub index: usize,
    pub deployment: &'a Deployment,
}

/// Returns the deployment that rolls the nodegroup, if one does.
pub fn audit(nodegroup: &Nodegroup, deployments: &[NumberedDeployment<'_>]) -> Result<Option<usize>, String> {
    let is_kept = matches!(nodegroup.nodes, Nodes::Kept | Nodes::Rolled);
    let mut pending: Vec<&Change> = nodegroup.changes.iter().collect();
    if is_kept {
        // A nodegroup that is kept can have only doubtful replacements, and the plan assumes that they do not happen.
        pending.retain(|change| change.kind != Kind::Replacement);
        if deployments.is_empty() && pending.iter().any(|change| change.certain) {
            return Err("changes, but its stack is not deployed".into());
        }
    }
    let mut rolled_in = None;
    for &NumberedDeployment { index, deployment } in deployments {
        let released = release(nodegroup, deployment, &mut pending)?;
        if !is_kept {
            continue;
        }
        if released.iter().any(|change| change.kind == Kind::Version) {
            if released.iter().any(|change| change.kind != Kind::Version) {
                return Err(format!("gets a combined update in deployment {index}"));
            }
            if rolled_in.is_some() {
                return Err("rolls in two deployments".into());
            }
            rolled_in = Some(index);
        }
        if deployment.control_plane && released.iter().any(|change| change.property != Property::StackTags) {
            return Err("changes together with the control plane".into());
        }
        let called = called_properties(nodegroup, index);
        for change in released {
            if change.property != Property::ForceUpdateEnabled && !called.contains(&change.property) {
                return Err(format!("has no call for {} in deployment {index}", change.property));
            }
        }
    }
    Ok(rolled_in)
}

/// Takes the changes that the deployment does not hold out of `pending`.
fn release<'a>(
    nodegroup: &Nodegroup,
    deployment: &Deployment,
    pending: &mut Vec<&'a Change>,
) -> Result<Vec<&'a Change>, String> {
    let holds = deployment.holds.iter().filter(|hold| hold.is_on(&nodegroup.address));
    let held: BTreeSet<&Property> = holds.map(|hold| &hold.property).collect();
    let still_to_change: BTreeSet<&Property> = pending.iter().map(|change| &change.property).collect();
    if !held.is_subset(&still_to_change) || held.contains(&Property::StackTags) {
        return Err("has a hold that would undo or miss a change".into());
    }
    Ok(pending.extract_if(.., |change| !held.contains(&change.property)).collect())
}

fn called_properties(nodegroup: &Nodegroup, deployment: usize) -> BTreeSet<&Property> {
    let calls = nodegroup.calls.iter().filter(|call| call.deployment == Some(deployment));
    calls.flat_map(|call| &call.properties).collect()
}
