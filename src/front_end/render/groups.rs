//! Gathers a plan's like nodegroups, for its table and for its changes. Nothing here is escaped yet.

use super::detail::{Detail, grouped};
use super::headline::{Numbers, headline};
use super::names::{label, title};
use super::verdict::Loss;
use super::words;
use crate::model::nodegroup::Property;
use crate::model::plan::{Change, Nodegroup, Plan, StackId};

/// A table of up to this many nodegroups has a row for each.
const MOST_UNGROUPED: usize = 6;

/// It is never empty.
pub struct Group<'a>(Vec<&'a Nodegroup>);

impl<'a> Group<'a> {
    pub fn first(&self) -> &'a Nodegroup {
        self.0[0]
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn title(&self, detail: Detail) -> String {
        match &self.0[..] {
            [only] => title(only, detail),
            several => format!("{} and {} like it", label(self.first()), several.len() - 1),
        }
    }

    pub fn labels(&self) -> Vec<String> {
        self.0.iter().map(|nodegroup| label(nodegroup)).collect()
    }

    pub fn stacks(&self) -> String {
        let first = &self.first().address.stack;
        match grouped(&self.0, |nodegroup| &nodegroup.address.stack).len() - 1 {
            0 => first.to_string(),
            others => format!("{} and {others} more", first.name),
        }
    }

    /// That of one nodegroup with the nodes of them all.
    pub fn headline(&self) -> String {
        let sum = |part: fn(&Nodegroup) -> Option<i32>| {
            self.0.iter().try_fold(0_i32, |sum, nodegroup| Some(sum.saturating_add(part(nodegroup)?)))
        };
        let mut all = Nodegroup { size: sum(|it| it.size), ..self.first().clone() };
        if let Some(scale_in) = &mut all.scale_in {
            scale_in.to = sum(|it| it.scale_in?.to);
        }
        if let Some(roll) = &mut all.roll {
            roll.nodes = sum(|it| it.roll.as_ref()?.nodes);
            roll.extra_nodes = sum(|it| it.roll.as_ref()?.extra_nodes);
            // Their time together depends on how many roll at once, which the verdict has.
            if self.len() > 1 {
                roll.minutes = None;
            }
        }
        headline(&all, if self.len() > 1 { Numbers::OfSeveral } else { Numbers::OfOne })
    }
}

/// The nodegroups that something happens to, with the gravest first.
fn notable(plan: &Plan) -> Vec<&Nodegroup> {
    let mut nodegroups: Vec<&Nodegroup> = plan.nodegroups.iter().filter(|it| words::is_notable(it)).collect();
    nodegroups.sort_by_cached_key(|nodegroup| {
        let fate = Loss::of(nodegroup).map(|loss| loss.fate);
        (fate.is_none(), fate)
    });
    nodegroups
}

pub fn unchanged(plan: &Plan) -> usize {
    plan.nodegroups.iter().filter(|it| !words::is_notable(it) && !plan.drains(&it.address)).count()
}

/// `None` if the plan's nodegroups are in several stacks, or there are none.
pub fn only_stack(plan: &Plan) -> Option<&StackId> {
    let first = &plan.nodegroups.first()?.address.stack;
    if plan.nodegroups.iter().all(|nodegroup| nodegroup.address.stack == *first) { Some(first) } else { None }
}

/// The rows of the table. Nodegroups share one if their headlines differ only in numbers.
pub fn by_headline(plan: &Plan, detail: Detail) -> Vec<Group<'_>> {
    groups(plan, detail, headline_without_sizes)
}

/// Nodegroups share a group if they have the same changes for the same reasons.
pub fn by_changes(plan: &Plan, detail: Detail) -> Vec<Group<'_>> {
    let mut groups = groups(plan, detail, |nodegroup| nodegroup.changes.iter().map(likeness).collect::<Vec<_>>());
    groups.retain(|group| !group.first().changes.is_empty());
    groups
}

fn groups<K: Ord>(plan: &Plan, detail: Detail, key: impl Fn(&Nodegroup) -> K) -> Vec<Group<'_>> {
    let nodegroups = notable(plan);
    if detail == Detail::Whole || nodegroups.len() <= MOST_UNGROUPED {
        return nodegroups.into_iter().map(|nodegroup| Group(vec![nodegroup])).collect();
    }
    grouped(nodegroups, |nodegroup| key(nodegroup)).into_iter().map(Group).collect()
}

fn headline_without_sizes(nodegroup: &Nodegroup) -> String {
    let mut plain = Nodegroup { size: None, ..nodegroup.clone() };
    if let Some(roll) = &mut plain.roll {
        (roll.nodes, roll.extra_nodes, roll.minutes) = (None, None, None);
    }
    // A sum would hide that one of them is emptied.
    if let Some(scale_in) = &mut plain.scale_in
        && scale_in.to != Some(0)
    {
        scale_in.to = None;
    }
    headline(&plain, Numbers::OfOne)
}

/// Each nodegroup may have a launch template of its own, so neither its name nor its version numbers count.
fn likeness(change: &Change) -> Vec<String> {
    let links = words::because(change);
    if change.property == Property::LaunchTemplateVersion
        && let Some((template, _)) = links.last().and_then(|link| link.split_once(' '))
    {
        return links.iter().map(|link| link.replace(template, "")).collect();
    }
    let parts = words::parts(change).into_iter().flat_map(|part| [part.name, part.values]);
    parts.chain(links.iter().cloned()).collect()
}
