//! Finds the new nodegroups whose fixed name an old one still has, and a way round that.

use super::retirements::{Departure, Retirement, changes_to_nodes};
use crate::model::nodegroup::NodegroupName;
use crate::model::plan::{Address, AfterDrain};
use crate::planning::inspect::{Diff, Presence};

/// A second is needed when a stranger has the first, or a successor under the first has to be replaced in its turn.
const SUFFIXES: [&str; 3] = ["-ngplan", "-ngplan2", "-ngplan3"];
const LONGEST_NAME: usize = 63;

/// How a nodegroup comes by a name that is not free yet.
pub struct Detour {
    pub address: Address,
    pub holder: NameHolder,
    /// It starts under this name, and is replaced once its own is free. `None` for a nodegroup that has a temporary
    /// name already, and can simply wait.
    pub temporary_name: Option<String>,
}

/// The nodegroup that has the name, by the way in which it goes.
pub enum NameHolder {
    /// It is deleted after the deployment that replaces this resource.
    Replaced(Address),
    /// It is deleted by the first deployment that does not keep it.
    Removed,
    /// It is deleted after the last deployment that keeps anything.
    LeftOver,
}

/// Whether `name` is one that stands in for the fixed name of this nodegroup.
pub(super) fn is_temporary(name: &str, diff: &Diff) -> bool {
    temporary_names(diff).iter().any(|temporary| temporary == name)
}

/// Whether a nodegroup is replaced only to give up its temporary name. Its nodes need just what its successor's do.
pub(super) fn is_second_move(diff: &Diff) -> bool {
    let has_temporary_name = diff.old.field("NodegroupName").shown().is_some_and(|name| is_temporary(&name, diff));
    has_temporary_name && diff.is_replaced() && changes_to_nodes(diff).is_empty()
}

fn temporary_names(diff: &Diff) -> [String; 3] {
    let wanted = diff.new.field("NodegroupName").shown().unwrap_or_else(|| diff.address.logical_id.clone());
    SUFFIXES.map(|suffix| wanted.chars().take(LONGEST_NAME - suffix.len()).collect::<String>() + suffix)
}

pub(super) fn of_stack(diffs: &[&Diff], retirements: &[Retirement], strangers: &[NodegroupName]) -> Vec<Detour> {
    let mut detours = Vec::new();
    for diff in diffs.iter().filter(|diff| diff.presence == Presence::Created || diff.is_replaced()) {
        let Some(holder) = retirements.iter().find_map(|old| as_holder(old, diff, diffs)) else { continue };
        let can_wait = is_second_move(diff) && matches!(holder, NameHolder::Removed | NameHolder::LeftOver);
        let temporary_name = if can_wait { None } else { Some(temporary_name(diff, retirements, strangers)) };
        detours.push(Detour { address: diff.address.clone(), holder, temporary_name });
    }
    detours
}

/// `None` if `old` has another name, is gone before any deployment, or never goes.
fn as_holder(old: &Retirement, new: &Diff, diffs: &[&Diff]) -> Option<NameHolder> {
    let wanted = new.new.field("NodegroupName");
    if wanted.may_be_absent() || old.then == AfterDrain::Keep {
        return None;
    }
    let has_it_in_eks = old
        .name()
        .is_some_and(|name| wanted.shown().as_ref() == Some(&name.nodegroup) && new.may_be_in_cluster(&name.cluster));
    let declares_it = diffs.iter().any(|diff| diff.address == old.address && new.takes_name_of(diff));
    match old.departure {
        Departure::Replaced { certain: true } if has_it_in_eks || declares_it => {
            Some(NameHolder::Replaced(old.address.clone()))
        }
        Departure::Removed if has_it_in_eks || declares_it => Some(NameHolder::Removed),
        Departure::LeftOver { awaits_change: true } if has_it_in_eks => Some(NameHolder::LeftOver),
        _ => None,
    }
}

fn temporary_name(diff: &Diff, retirements: &[Retirement], strangers: &[NodegroupName]) -> String {
    // A discarded nodegroup is deleted first, so its name is free by then.
    let in_use = retirements.iter().filter(|old| old.departure != Departure::Discarded).filter_map(Retirement::name);
    let in_use: Vec<&String> = in_use.chain(strangers).map(|name| &name.nodegroup).collect();
    let names = temporary_names(diff);
    let [.., last] = &names;
    names.iter().find(|name| !in_use.contains(name)).unwrap_or(last).clone()
}
