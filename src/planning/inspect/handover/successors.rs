//! Tells which new nodegroups take the place of those that a stack removes.

use std::collections::BTreeMap;

use crate::model::nodegroup::Effect;
use crate::model::plan::Address;
use crate::model::template::hold::Marker;
use crate::planning::inspect::stack::StackInputs;
use crate::planning::inspect::{Diff, Presence};

/// By the address of the removed nodegroup.
pub(super) type Successors = BTreeMap<Address, Vec<Address>>;

/// Where as many come as go, each is paired with the one that is most like it. Otherwise all share the pods of all.
pub(super) fn successors_of_removed(diffs: &[&Diff], stack: &StackInputs, deployed: Option<&Marker>) -> Successors {
    let removed: Vec<&Diff> = diffs.iter().copied().filter(|diff| diff.presence == Presence::Deleted).collect();
    let created: Vec<&Diff> = diffs.iter().copied().filter(|diff| diff.presence == Presence::Created).collect();
    let mut successors = if removed.len() == created.len() { pair(&removed, &created) } else { Successors::new() };
    for old in &removed {
        if let Some(noted) = deployed.and_then(|marker| noted_successors(old, marker, diffs, stack)) {
            successors.insert(old.address.clone(), noted);
        }
        let candidates = created.iter().filter(|new| may_succeed(old, new));
        successors.entry(old.address.clone()).or_insert(candidates.map(|new| new.address.clone()).collect());
    }
    for spare in deployed.map(|marker| sized_twice(&removed, marker)).unwrap_or_default() {
        successors.remove(spare);
    }
    successors
}

/// Those that an earlier deployment made for `old`. The user may have edited the template since, and removed them.
fn noted_successors(old: &Diff, deployed: &Marker, diffs: &[&Diff], stack: &StackInputs) -> Option<Vec<Address>> {
    let noted = deployed.successors.get(&old.address.local())?;
    let staying =
        diffs.iter().filter(|diff| diff.presence != Presence::Deleted && noted.contains(&diff.address.local()));
    let addresses: Vec<Address> = staying.map(|diff| diff.address.clone()).collect();
    if addresses.is_empty() && stack.earlier_deployment.is_none() { None } else { Some(addresses) }
}

/// A nodegroup that an earlier edit brought in as a successor may go too. Both were sized for the same pods, so this gives
/// the one of each such pair that does not count.
fn sized_twice<'a>(removed: &[&'a Diff], deployed: &Marker) -> Vec<&'a Address> {
    let size = |diff: &Diff| diff.reading.as_ref().map(|reading| reading.live.size());
    let mut spare = Vec::new();
    for old in removed {
        let Some(noted) = deployed.successors.get(&old.address.local()) else { continue };
        for successor in removed.iter().filter(|other| noted.contains(&other.address.local())) {
            // A drain taints the old nodes only once their successor has its size.
            let has_handed_over = old.reading.as_ref().is_some_and(|reading| reading.live.has_drain_taint());
            let is_old_spare = has_handed_over || size(old) <= size(successor);
            spare.push(if is_old_spare { &old.address } else { &successor.address });
        }
    }
    spare
}

fn pair(removed: &[&Diff], created: &[&Diff]) -> Successors {
    let mut candidates = Vec::new();
    for old in removed {
        candidates.extend(created.iter().filter(|new| may_succeed(old, new)).map(|new| (old, new)));
    }
    candidates.sort_by_cached_key(|(old, new)| std::cmp::Reverse(likeness(old, new)));
    let mut pairs = Successors::new();
    let mut taken = Vec::new();
    for (old, new) in candidates {
        if !pairs.contains_key(&old.address) && !taken.contains(&&new.address) {
            pairs.insert(old.address.clone(), vec![new.address.clone()]);
            taken.push(&new.address);
        }
    }
    pairs
}

/// What decides which pods a node takes counts before the number of equal properties.
fn likeness(old: &Diff, new: &Diff) -> (usize, usize) {
    let is_same = |key: &str| old.old.field(key).same(&new.new.field(key));
    let deciding = ["Labels", "Taints", "Subnets"].into_iter().filter(|key| is_same(key)).count();
    (deciding, old.old.keys().iter().filter(|key| is_same(key)).count())
}

/// A nodegroup of another instance type with a taint of its own is there for other pods, as one with GPUs is.
fn may_succeed(old: &Diff, new: &Diff) -> bool {
    let old_taints = old.old.field("Taints");
    let is_old = |key: &str| {
        old_taints.as_list().unwrap_or_default().iter().any(|it| it.field("Key").shown().as_deref() == Some(key))
    };
    let has_own_taint = new.to.all_taints().iter().any(|it| it.effect != Effect::PreferNoSchedule && !is_old(&it.key));
    let has_own_type = !old.old.field("InstanceTypes").same(&new.new.field("InstanceTypes"));
    may_share_cluster(old, new) && !(has_own_taint && has_own_type)
}

fn may_share_cluster(old: &Diff, new: &Diff) -> bool {
    let old_cluster = old.name.as_ref().map(|name| name.cluster.clone()).or(old.old.field("ClusterName").shown());
    old_cluster.is_none_or(|cluster| new.may_be_in_cluster(&cluster))
}
