//! Lists a plan's drains, each between the deployments that it belongs between.

use std::collections::{BTreeMap, BTreeSet};

use super::bridges::Bridges;
use super::schedule::Schedule;
use crate::model::nodegroup::NodegroupName;
use crate::model::plan::{Address, AfterDrain, Deployment, Drain, Successor};
use crate::planning::inspect::{Departure, Detour, Handover, Retirement};

pub fn drains(handover: &Handover, schedules: &[Schedule<'_>], deployments: &[Deployment]) -> Vec<Drain> {
    let successors = successors(handover);
    let mut drains = Vec::new();
    for schedule in schedules {
        let bridges = Bridges::new(schedule, handover);
        let own = (0..deployments.len()).filter(|&index| deployments[index].stack == *schedule.stack.id());
        let places = Places { own: own.collect(), deployments };
        for retirement in bridges.retirements() {
            let mut drain = places.put(first_drain(retirement, &successors), bridges.drained_after(retirement));
            if retirement.departure == Departure::Removed {
                drain.after.extend(places.needed_of_other_stacks(drain.before));
            }
            drains.push(drain);
        }
        for detour in bridges.detours() {
            if let Some(drain) = drain_of_temporary(detour, handover) {
                drains.push(places.put(drain, Some(bridges.slot_of_own_name(detour))));
            }
        }
    }
    drains.sort_by_key(|drain| drain.after.iter().max().copied());
    drains
}

/// Where one stack's deployments are in the plan.
struct Places<'a> {
    own: Vec<usize>,
    deployments: &'a [Deployment],
}

impl Places<'_> {
    fn put(&self, mut drain: Drain, after_slot: Option<usize>) -> Drain {
        drain.after.extend(after_slot.and_then(|slot| self.own.get(slot)));
        drain.before = self.own.get(after_slot.map_or(0, |slot| slot + 1)).copied();
        drain
    }

    /// The deployment that removes a nodegroup needs those of other stacks that create one, and so does its drain.
    fn needed_of_other_stacks(&self, removing: Option<usize>) -> impl Iterator<Item = &usize> {
        let needed = removing.into_iter().flat_map(|index| &self.deployments[index].needs);
        needed.filter(|index| !self.own.contains(index))
    }
}

fn first_drain(retirement: &Retirement, successors: &BTreeMap<&Address, Successor>) -> Drain {
    let nodes = retirement.reading.as_ref().map(|reading| reading.live.size());
    Drain {
        address: retirement.address.clone(),
        name: retirement.name().cloned(),
        certain: retirement.departure != Departure::Replaced { certain: false },
        after: Vec::new(),
        before: None,
        successors: retirement.successors.iter().map(|address| successors[address].clone()).collect(),
        nodes,
        pods: None,
        minutes: nodes.map(Drain::minutes_for),
        then: retirement.then,
    }
}

fn drain_of_temporary(detour: &Detour, handover: &Handover) -> Option<Drain> {
    let nodegroup = detour.temporary_name.clone()?;
    let predecessors = handover.retirements.iter().filter(|old| old.successors.contains(&detour.address));
    let cluster = predecessors.filter_map(Retirement::name).map(|name| name.cluster.clone()).next();
    let successor = successor(&detour.address, handover);
    Some(Drain {
        address: detour.address.clone(),
        name: cluster.map(|cluster| NodegroupName { cluster, nodegroup }),
        certain: true,
        after: Vec::new(),
        before: None,
        nodes: successor.size,
        pods: None,
        minutes: successor.size.map(Drain::minutes_for),
        successors: vec![successor],
        then: AfterDrain::Delete,
    })
}

/// Each is worked out once, since every new nodegroup may follow every old one.
fn successors(handover: &Handover) -> BTreeMap<&Address, Successor> {
    let addresses: BTreeSet<&Address> = handover.retirements.iter().flat_map(|old| &old.successors).collect();
    addresses.into_iter().map(|address| (address, successor(address, handover))).collect()
}

fn successor(address: &Address, handover: &Handover) -> Successor {
    let mut shares = Vec::new();
    for old in handover.retirements.iter().filter(|old| old.successors.contains(address)) {
        if let Some(reading) = &old.reading {
            shares
                .push(Share { of: &old.address, nodes: f64::from(reading.live.size()) / old.successors.len() as f64 });
        }
    }
    // A nodegroup under a temporary name was itself sized for those that it follows, so its nodes do not add to theirs.
    let (own, others): (Vec<_>, Vec<_>) = shares.into_iter().partition(|share| share.of == address);
    let size = if own.is_empty() && others.is_empty() { None } else { Some(size_for(&own).max(size_for(&others))) };
    Successor { resource: address.local(), size }
}

/// The part of one old nodegroup's nodes that a successor has to make up for.
pub struct Share<'a> {
    /// The resource that the old nodegroup is or was.
    pub of: &'a Address,
    pub nodes: f64,
}

/// Old nodegroups that were the same resource were sized for the same pods, so only the largest of them counts.
pub fn size_for(shares: &[Share<'_>]) -> i32 {
    let mut by_resource = BTreeMap::<&Address, f64>::new();
    for share in shares {
        let largest = by_resource.entry(share.of).or_default();
        *largest = largest.max(share.nodes);
    }
    // Thirds that add up to a whole number must not be rounded up to the next.
    (by_resource.values().sum::<f64>() - 1e-9).ceil() as i32
}
