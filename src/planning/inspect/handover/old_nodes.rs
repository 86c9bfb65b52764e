//! Works out what the nodes that go are using, and what of it their successors are not.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use super::belongings::{Belongings, VITAL_TYPES};
use super::retirements::{Departure, Retirement};
use super::usage::with_all_that_they_use;
use crate::model::nodegroup::Live;
use crate::model::plan::{Address, StackId};
use crate::model::template::app::ResourceKey;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::model::template::resource_types::NODEGROUP;
use crate::planning::inspect::Diff;

#[derive(Default)]
pub(super) struct OldNodes {
    /// Their nodegroups, with all that those refer to.
    used: BTreeSet<ResourceKey>,
    pub belongings: Belongings,
    /// Those of the belongings that their pods may lack after the move.
    pub abandoned: Belongings,
    /// Some of them have left the stack already, and the user has corrected the template since.
    pub is_corrected_halfway: bool,
}

impl OldNodes {
    pub fn of<'a, 'n>(
        old: &'a Side<'a>,
        new: &'n Side<'n>,
        stack: &StackId,
        diffs: &[Diff],
        retirements: &[Retirement],
    ) -> Self {
        let new_nodegroups = belongings_by_nodegroup(new);
        let all_successors = belongings_of_successors(retirements, diffs, &new_nodegroups);
        let mut old_nodes = Self::default();
        for retirement in retirements {
            let used = with_all_that_they_use(old, roots(old, stack, retirement));
            let belongings = Belongings::of(&used, waiting_leftover(retirement));
            let own_successors = belongings_of_successors(slice::from_ref(retirement), diffs, &new_nodegroups);
            let abandoned = if own_successors.is_empty() {
                // Where nothing is made to take the pods, they go to the nodegroups that stay.
                belongings.lacked_by_all(&new_nodegroups.values().collect::<Vec<_>>())
            } else {
                belongings.lost_in_move(&own_successors, &all_successors)
            };
            old_nodes.used.extend(used.iter().map(Resource::key));
            old_nodes.belongings.append(belongings);
            old_nodes.abandoned.append(abandoned);
        }
        old_nodes.is_corrected_halfway = retirements.iter().any(|it| waiting_leftover(it).is_some());
        old_nodes
    }

    pub fn refer_to(&self, resource: &Resource<'_>) -> bool {
        self.used.contains(&resource.key())
    }
}

/// The nodegroup, if it has left the stack and its pods wait for a correction of its successor.
fn waiting_leftover(retirement: &Retirement) -> Option<&Live> {
    match retirement.departure {
        Departure::LeftOver { awaits_change: true } => Some(&retirement.reading.as_ref()?.live),
        _ => None,
    }
}

/// The resources from which references lead to all that the nodegroup uses.
fn roots<'a>(old: &'a Side<'a>, stack: &StackId, retirement: &Retirement) -> Vec<Resource<'a>> {
    let mut roots = declared(old, stack, retirement);
    if let Some(live) = waiting_leftover(retirement) {
        roots.extend(old.resources().filter(|resource| is_used_by(live, resource)));
    }
    roots
}

/// The nodegroup that goes. One that has left the stack is stood in for by all that an earlier deployment kept for it.
fn declared<'a>(old: &'a Side<'a>, stack: &StackId, retirement: &Retirement) -> Vec<Resource<'a>> {
    let mut addresses = BTreeSet::from([retirement.address.clone()]);
    match retirement.departure {
        Departure::Replaced { .. } | Departure::Removed => {}
        Departure::LeftOver { awaits_change: true } => {
            let marker = old.app.root(stack).and_then(|root| Marker::of(&root.template));
            addresses.extend(marker.iter().flat_map(|marker| &marker.keeps).map(|kept| kept.within(stack)));
        }
        Departure::LeftOver { awaits_change: false } | Departure::Discarded => return Vec::new(),
    }
    addresses.iter().filter_map(|address| old.resource_at(address)).collect()
}

/// Whether a deployed resource is the role, a subnet or the launch template that EKS shows for a nodegroup.
fn is_used_by(live: &Live, resource: &Resource<'_>) -> bool {
    let Some(id) = resource.physical_id().filter(|_| VITAL_TYPES.contains(&resource.type_name())) else { return false };
    let role_name = live.placement.node_role.as_deref().and_then(|arn| arn.rsplit('/').next());
    let launch_template = live.settings.launch_template.as_ref().and_then(|template| template.id.as_deref());
    [role_name, launch_template].contains(&Some(id)) || live.placement.subnets.iter().flatten().any(|it| it == id)
}

fn belongings_by_nodegroup<'n>(new: &'n Side<'n>) -> BTreeMap<Address, Belongings> {
    let nodegroups = new.resources().filter(|resource| resource.type_name() == NODEGROUP);
    nodegroups.map(|it| (it.address(), Belongings::of(&with_all_that_they_use(new, vec![it]), None))).collect()
}

/// A nodegroup that is removed with no successor in its own stack may have some in another.
fn belongings_of_successors<'b>(
    retirements: &[Retirement],
    diffs: &[Diff],
    new_nodegroups: &'b BTreeMap<Address, Belongings>,
) -> Vec<&'b Belongings> {
    let mut addresses = BTreeSet::new();
    for retirement in retirements {
        addresses.extend(&retirement.successors);
        addresses.extend(diffs.iter().filter(|diff| retirement.may_move_to(diff)).map(|diff| &diff.address));
    }
    addresses.into_iter().filter_map(|address| new_nodegroups.get(address)).collect()
}
