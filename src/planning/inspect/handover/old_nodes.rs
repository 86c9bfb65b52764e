//! Works out what the nodes that go are using, and what of it their successors are not.

use std::collections::BTreeSet;

use super::belongings::{Belongings, VITAL_TYPES};
use super::retirements::{Departure, Retirement};
use super::usage::with_all_that_they_use;
use crate::model::nodegroup::Live;
use crate::model::plan::StackId;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::hold::Marker;
use crate::model::template::resource_types::NODEGROUP;

pub(super) struct OldNodes<'a> {
    /// Their nodegroups, with all that those refer to.
    used: Vec<Resource<'a>>,
    pub belongings: Belongings,
    /// Those of the belongings that their successors lack.
    pub abandoned: Belongings,
    /// Some of them have left the stack already, and the user has corrected the template since.
    pub is_corrected_halfway: bool,
}

impl<'a> OldNodes<'a> {
    pub fn of<'n>(old: &'a Side<'a>, new: &'n Side<'n>, stack: &StackId, retirements: &[Retirement]) -> Self {
        let waiting = retirements.iter().filter(|it| it.departure == Departure::LeftOver { awaits_change: true });
        let leftovers: Vec<&Live> = waiting.filter_map(|it| Some(&it.reading.as_ref()?.live)).collect();
        let mut roots = declared(old, stack, retirements);
        for live in &leftovers {
            roots.extend(old.resources().filter(|resource| is_used_by(live, resource)));
        }
        let used = with_all_that_they_use(old, roots);
        let belongings = Belongings::of(&used, &leftovers);
        let of_successors = Belongings::of(&with_all_that_they_use(new, successors(new, retirements)), &[]);
        let abandoned = belongings.without(&of_successors);
        Self { used, belongings, abandoned, is_corrected_halfway: !leftovers.is_empty() }
    }

    pub fn refer_to(&self, resource: &Resource<'_>) -> bool {
        self.used.iter().any(|used| used.key() == resource.key())
    }
}

/// The nodegroups that go. One that has left the stack is stood in for by all that an earlier deployment kept for it.
fn declared<'a>(old: &'a Side<'a>, stack: &StackId, retirements: &[Retirement]) -> Vec<Resource<'a>> {
    let marker = old.app.root(stack).and_then(|root| Marker::of(&root.template));
    let mut addresses = BTreeSet::new();
    for retirement in retirements {
        match retirement.departure {
            Departure::Replaced { .. } | Departure::Removed => addresses.extend([retirement.address.clone()]),
            Departure::LeftOver { awaits_change: true } => {
                addresses.extend(marker.iter().flat_map(|marker| &marker.keeps).map(|kept| kept.within(stack)));
                addresses.insert(retirement.address.clone());
            }
            Departure::LeftOver { awaits_change: false } | Departure::Discarded => {}
        }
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

/// Where nothing is made to take the pods, they go to the nodegroups that stay.
fn successors<'n>(new: &'n Side<'n>, retirements: &[Retirement]) -> Vec<Resource<'n>> {
    let addresses: Vec<_> = retirements.iter().flat_map(|retirement| &retirement.successors).collect();
    let nodegroups = new.resources().filter(|resource| resource.type_name() == NODEGROUP);
    nodegroups.filter(|nodegroup| addresses.is_empty() || addresses.contains(&&nodegroup.address())).collect()
}
