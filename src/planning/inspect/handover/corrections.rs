//! Finds the successors that the user has corrected since a drain began. Pods that cannot run on a successor would stall
//! every run if the correction were deployed only after their drain.

use super::attachments::is_attachment;
use super::belongings::VITAL_TYPES;
use super::retirements::{Departure, Retirement, changes_to_nodes};
use crate::model::plan::Address;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::planning::inspect::Diff;
use crate::planning::inspect::stack::StackInputs;

/// `diffs` are those of the stack's own nodegroups.
pub(super) fn corrected_successors(
    new: &Side<'_>,
    stack: &StackInputs,
    deployed: Option<&Marker>,
    diffs: &[&Diff],
    retirements: &[Retirement],
) -> Vec<Address> {
    let Some(marker) = deployed.filter(|marker| !marker.bridged().is_empty()) else { return Vec::new() };
    if stack.earlier_deployment.is_some() {
        return Vec::new();
    }
    let mut own = new.resources().filter(|resource| resource.address().stack == stack.id);
    let changes_access = own.any(|resource| changes_access(&resource, marker));
    let waiting =
        retirements.iter().filter(|old| matches!(old.departure, Departure::Removed | Departure::LeftOver { .. }));
    let successors: Vec<&Address> = waiting.flat_map(|old| &old.successors).collect();
    let mut corrected = Vec::new();
    for diff in diffs.iter().filter(|diff| successors.contains(&&diff.address)) {
        if changes_access || !changes_to_nodes(diff).is_empty() {
            corrected.push(diff.address.clone());
        }
    }
    corrected
}

/// Whether it may give nodes other rights or another network. One that is kept for the old nodes differs only for that.
fn changes_access(resource: &Resource<'_>, deployed: &Marker) -> bool {
    let serves_nodes = is_attachment(resource) || VITAL_TYPES.contains(&resource.type_name());
    if !serves_nodes || deployed.keeps.contains(&resource.address().local()) {
        return false;
    }
    let fate = resource.fate();
    fate.created || fate.differences.iter().any(|difference| difference.certain)
}
