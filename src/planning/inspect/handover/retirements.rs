//! Lists the nodegroups of one stack that go, and the changes that their drains have to wait for.

use super::detours::{is_second_move, is_temporary};
use super::successors::{Successors, successors_of_removed};
use crate::model::nodegroup::{Mark, MarkReason, NodegroupName, Property, Reading};
use crate::model::plan::{Address, AfterDrain, Kind, LocalAddress};
use crate::model::template::hold::Marker;
use crate::planning::inspect::context::{Context, Leftover};
use crate::planning::inspect::stack::StackInputs;
use crate::planning::inspect::{Diff, Presence};

/// A nodegroup whose pods have to move.
pub struct Retirement {
    /// The resource that it is, or was before it left the stack.
    pub address: Address,
    pub departure: Departure,
    /// An offline plan has none.
    pub reading: Option<Reading>,
    /// The resources whose nodegroups take its pods.
    pub successors: Vec<Address>,
    pub then: AfterDrain,
    /// The mark that it gets before it leaves the stack, or has to have before it is deleted.
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Departure {
    /// A deployment of this plan replaces it, or may.
    Replaced { certain: bool },
    /// The user's template no longer has it.
    Removed,
    /// An earlier deployment has replaced it, and retained it.
    LeftOver {
        /// Its successor is being changed again, perhaps because it does not work. So the pods wait for that.
        awaits_change: bool,
    },
    /// Nothing takes its place: a rollback has left it, or the stack has failed to delete it and lost its resource.
    Discarded,
}

/// A change that brings nodes, so that pods are moved only after it.
pub struct Arrival {
    pub address: Address,
    /// It is empty for a change that cannot be held, and so comes with the stack's first deployment.
    pub properties: Vec<Property>,
}

impl Retirement {
    pub fn name(&self) -> Option<&NodegroupName> {
        self.reading.as_ref().map(|reading| &reading.live.name)
    }

    pub fn is_yet_to_be_replaced(&self) -> bool {
        matches!(self.departure, Departure::Replaced { .. })
    }

    /// Whether it is removed with no successor in its own stack, and `other` is new in another stack and its cluster.
    pub fn may_move_to(&self, other: &Diff) -> bool {
        let (from, to) = (&self.address.stack, &other.address.stack);
        self.departure == Departure::Removed
            && self.successors.is_empty()
            && other.presence == Presence::Created
            && from != to
            && from.may_share_environment(to)
            && self.name().is_none_or(|name| other.may_be_in_cluster(&name.cluster))
    }

    pub(super) fn await_any_of(&mut self, corrected: &[Address]) {
        if let Departure::LeftOver { awaits_change } = &mut self.departure {
            *awaits_change |= self.successors.iter().any(|successor| corrected.contains(successor));
        }
    }
}

/// `diffs` are those of the stack's own nodegroups.
pub(super) fn of_stack(
    diffs: &[&Diff],
    stack: &StackInputs,
    deployed: Option<&Marker>,
    context: &Context,
) -> Vec<Retirement> {
    let stack_arn = context.stacks.get(&stack.id).map(|facts| &facts.arn);
    let mut successors = successors_of_removed(diffs, stack, deployed);
    let mut retirements = Vec::new();
    for leftover in context.leftovers.iter().filter(|leftover| leftover.stack == stack.id) {
        retirements.extend(left_over(leftover, diffs, &successors));
    }
    for diff in diffs {
        let is_missing_in_eks = stack_arn.is_some() && diff.reading.is_none();
        if diff.presence == Presence::Deleted && !is_missing_in_eks {
            retirements.push(removed(diff, successors.remove(&diff.address).unwrap_or_default()));
        } else if diff.edits_of(Kind::Replacement).next().is_some() {
            retirements.push(replaced(diff, stack_arn));
        }
    }
    retirements
}

fn removed(diff: &Diff, successors: Vec<Address>) -> Retirement {
    Retirement {
        address: diff.address.clone(),
        departure: Departure::Removed,
        reading: diff.reading.clone(),
        successors,
        then: if diff.retention.may_retain() { AfterDrain::Keep } else { AfterDrain::LeaveToDeployment },
        mark: None,
    }
}

fn replaced(diff: &Diff, stack_arn: Option<&String>) -> Retirement {
    let is_kept = is_retained_by_user(diff, diff.reading.as_ref());
    let reason = if is_kept { MarkReason::ReplacedAndRetained } else { MarkReason::Replaced };
    Retirement {
        address: diff.address.clone(),
        departure: Departure::Replaced { certain: diff.is_replaced() },
        reading: diff.reading.clone(),
        successors: vec![diff.address.clone()],
        then: if is_kept { AfterDrain::Keep } else { AfterDrain::Delete },
        mark: stack_arn.map(|arn| Mark { stack_arn: arn.clone(), resource: diff.address.to_string(), reason }),
    }
}

/// A nodegroup under a temporary name is ngplan's own, whatever the user's template retains.
fn is_retained_by_user(diff: &Diff, reading: Option<&Reading>) -> bool {
    diff.retention.may_retain() && !reading.is_some_and(|reading| is_temporary(&reading.live.name.nodegroup, diff))
}

/// A retained nodegroup is left alone if its resource has left the stack too. Its mark may then be an old one, and the
/// user may have taken it out of the stack on purpose.
fn left_over(leftover: &Leftover, diffs: &[&Diff], successors: &Successors) -> Option<Retirement> {
    let Leftover { stack, reading, mark } = leftover;
    let address = LocalAddress::from_path(&mark.resource).within(stack);
    let was_to_be_deleted = mark.reason == MarkReason::DeletionFailed;
    let diff = match diffs.iter().find(|diff| diff.address == address) {
        Some(diff) if diff.presence != Presence::Created || was_to_be_deleted => diff,
        None if was_to_be_deleted => return Some(discarded(address, leftover)),
        _ => return None,
    };
    let is_kept = mark.reason == MarkReason::ReplacedAndRetained || is_retained_by_user(diff, Some(reading));
    // A kept nodegroup loses its mark once it is empty, but the events of its rollback go on naming it.
    if is_kept && reading.live.has_drain_taint() && Mark::of(&reading.live).is_none() {
        return None;
    }
    let (departure, successors) = if mark.reason == MarkReason::RolledBack {
        (Departure::Discarded, Vec::new())
    } else if diff.presence == Presence::Deleted {
        (Departure::LeftOver { awaits_change: true }, successors.get(&address).cloned().unwrap_or_default())
    } else {
        let awaits_change = diff.presence == Presence::Created || !changes_to_nodes(diff).is_empty();
        (Departure::LeftOver { awaits_change }, vec![address.clone()])
    };
    Some(Retirement {
        address,
        departure,
        reading: Some(reading.clone()),
        successors,
        then: if is_kept { AfterDrain::Keep } else { AfterDrain::Delete },
        mark: Some(mark.clone()),
    })
}

fn discarded(address: Address, leftover: &Leftover) -> Retirement {
    Retirement {
        address,
        departure: Departure::Discarded,
        reading: Some(leftover.reading.clone()),
        successors: Vec::new(),
        then: AfterDrain::Delete,
        mark: Some(leftover.mark.clone()),
    }
}

/// The certain changes after which a nodegroup's nodes are not what they were. A new name is none of them.
pub(super) fn changes_to_nodes(diff: &Diff) -> Vec<Property> {
    let mut properties = Vec::new();
    for edit in diff.edits.iter().filter(|edit| edit.change.certain && edit.change.kind != Kind::Tags) {
        if edit.property().name() != "NodegroupName" {
            properties.push(edit.property().clone());
        }
    }
    properties
}

/// Empty if no drain has a deployment to wait for, or anything to be kept for it.
pub(super) fn arrivals(diffs: &[&Diff], retirements: &[Retirement], corrected: &[Address]) -> Vec<Arrival> {
    let has_removal = retirements.iter().any(|it| it.departure == Departure::Removed);
    let mut arrivals = Vec::new();
    for diff in diffs {
        let is_awaited = retirements
            .iter()
            .any(|it| it.address == diff.address && it.departure == Departure::LeftOver { awaits_change: true });
        let may_be_replaced = diff.edits_of(Kind::Replacement).any(|edit| edit.property().name() != "NodegroupName");
        let properties = if diff.presence == Presence::Deleted {
            continue;
        } else if diff.is_replaced() && !is_second_move(diff) {
            diff.edits_of(Kind::Replacement).map(|edit| edit.property().clone()).collect()
        } else if is_awaited || corrected.contains(&diff.address) {
            changes_to_nodes(diff)
        } else if may_be_replaced || (has_removal && diff.presence == Presence::Created) {
            Vec::new()
        } else if has_removal && grows(diff) {
            vec![Property::ScalingConfig]
        } else {
            continue;
        };
        arrivals.push(Arrival { address: diff.address.clone(), properties });
    }
    arrivals
}

fn grows(diff: &Diff) -> bool {
    let (from, to) = (diff.from.scaling(), diff.to.scaling());
    let is_larger = to.min_size > from.min_size || to.max_size > from.max_size || to.desired_size > from.desired_size;
    diff.changes(&Property::ScalingConfig) && is_larger
}
