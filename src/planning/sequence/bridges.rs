//! Decides which of one stack's deployments retain, keep or rename something, and where each drain falls between them.
//!
//! A slot is one of the stack's deployments, counted from 0.

use super::schedule::Schedule;
use crate::model::plan::{Address, Bridge, TemporaryName};
use crate::planning::inspect::{Departure, Detour, Handover, NameHolder, Retirement};

pub struct Bridges<'s, 'a> {
    schedule: &'s Schedule<'a>,
    handover: &'a Handover,
}

impl<'s, 'a> Bridges<'s, 'a> {
    pub fn new(schedule: &'s Schedule<'a>, handover: &'a Handover) -> Self {
        Self { schedule, handover }
    }

    pub fn retirements(&self) -> impl Iterator<Item = &'a Retirement> {
        self.handover.retirements.iter().filter(|retirement| self.is_own(&retirement.address))
    }

    pub fn detours(&self) -> impl Iterator<Item = &'a Detour> {
        self.handover.detours.iter().filter(|detour| self.is_own(&detour.address))
    }

    fn is_own(&self, address: &Address) -> bool {
        address.stack == *self.schedule.stack.id()
    }

    /// How many deployments the stack takes at least. The user's own template follows the last bridge.
    pub fn least_length(&self) -> usize {
        let replacements = self.retirements().filter(|it| it.is_yet_to_be_replaced());
        let retaining = replacements.map(|it| self.schedule.slot_of_new_nodegroup(&it.address));
        let renaming = self.detours().map(|detour| self.slot_of_own_name(detour));
        let keeps_any = self.handover.kept.keys().any(|address| self.is_own(address));
        let keeping = if keeps_any { self.last_arrival() } else { None };
        retaining.chain(renaming).chain(keeping).max().map_or(0, |last_bridge| last_bridge + 2)
    }

    /// The slot after which a nodegroup is drained. `None` if it is drained before the first.
    pub fn drained_after(&self, retirement: &Retirement) -> Option<usize> {
        match retirement.departure {
            Departure::Replaced { .. } => Some(self.schedule.slot_of_new_nodegroup(&retirement.address)),
            Departure::Removed | Departure::LeftOver { awaits_change: true } => self.last_arrival(),
            Departure::LeftOver { awaits_change: false } | Departure::Discarded => None,
        }
    }

    /// The first slot that keeps nothing, and so deletes what the user's template removes.
    pub fn slot_of_removals(&self) -> usize {
        self.last_arrival().map_or(0, |slot| slot + 1)
    }

    /// The slot in which a nodegroup gets its own name, which is free by then.
    pub fn slot_of_own_name(&self, detour: &Detour) -> usize {
        let free_from = match &detour.holder {
            NameHolder::Replaced(address) => self.schedule.slot_of_new_nodegroup(address) + 1,
            NameHolder::Removed => self.slot_of_removals() + 1,
            NameHolder::LeftOver => self.slot_of_removals(),
        };
        let arrival = self.schedule.slot_of_new_nodegroup(&detour.address);
        free_from.max(if detour.temporary_name.is_some() { arrival + 1 } else { arrival })
    }

    pub fn at(&self, slot: usize) -> Bridge {
        let mut bridge = Bridge::default();
        for retirement in self.retirements().filter(|retirement| retirement.is_yet_to_be_replaced()) {
            if self.drained_after(retirement) == Some(slot) {
                bridge.retains.push(retirement.address.local());
            }
        }
        for detour in self.detours() {
            let Some(name) = &detour.temporary_name else { continue };
            let slots = self.schedule.slot_of_new_nodegroup(&detour.address)..self.slot_of_own_name(detour);
            if slots.contains(&slot) {
                bridge.temporary_names.push(TemporaryName { resource: detour.address.local(), name: name.clone() });
            } else if slot == slots.end {
                bridge.retains.push(detour.address.local());
            }
        }
        if slot < self.slot_of_removals() {
            bridge.keeps = self.handover.kept.keys().filter(|it| self.is_own(it)).map(Address::local).collect();
        }
        bridge
    }

    /// The last slot that brings nodes for the old pods. Every slot up to it keeps what the old nodes need.
    fn last_arrival(&self) -> Option<usize> {
        let mut last = None;
        for arrival in self.handover.arrivals.iter().filter(|arrival| self.is_own(&arrival.address)) {
            let slots = arrival.properties.iter().map(|property| self.schedule.slot(&arrival.address, property));
            last = last.max(Some(slots.max().unwrap_or(0)));
        }
        last
    }
}
