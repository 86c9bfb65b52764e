//! Works out what the nodes that go are using, and what of it their successors are not.

use std::collections::{BTreeMap, BTreeSet};

use super::belongings::{Belongings, VITAL_TYPES};
use super::retirements::{Departure, Retirement};
use super::usage::with_all_that_they_use;
use crate::model::nodegroup::Live;
use crate::model::plan::{Address, StackId};
use crate::model::template::app::ResourceKey;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::model::template::resource_types::NODEGROUP;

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
    pub fn of<'a, 'n>(old: &'a Side<'a>, new: &'n Side<'n>, stack: &StackId, retirements: &[Retirement]) -> Self {
        let of_new_nodegroups = belongings_by_nodegroup(new);
        let mut old_nodes = Self::default();
        for retirement in retirements {
            let is_waiting = retirement.departure == Departure::LeftOver { awaits_change: true };
            let leftover = retirement.reading.as_ref().filter(|_| is_waiting).map(|reading| &reading.live);
            let mut roots = declared(old, stack, retirement);
            if let Some(live) = leftover {
                roots.extend(old.resources().filter(|resource| is_used_by(live, resource)));
                old_nodes.is_corrected_halfway = true;
            }
            let used = with_all_that_they_use(old, roots);
            let belongings = Belongings::of(&used, leftover);
            old_nodes.abandoned.append(belongings.lost_in_move_to(&destinations(retirement, &of_new_nodegroups)));
            old_nodes.belongings.append(belongings);
            old_nodes.used.extend(used.iter().map(Resource::key));
        }
        old_nodes
    }

    pub fn refer_to(&self, resource: &Resource<'_>) -> bool {
        self.used.contains(&resource.key())
    }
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
    old.resources().filter(|resource| addresses.contains(&resource.address())).collect()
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

/// Where nothing is made to take the pods, they go to the nodegroups that stay.
fn destinations<'b>(retirement: &Retirement, nodegroups: &'b BTreeMap<Address, Belongings>) -> Vec<&'b Belongings> {
    if retirement.successors.is_empty() {
        return nodegroups.values().collect();
    }
    retirement.successors.iter().filter_map(|successor| nodegroups.get(successor)).collect()
}
