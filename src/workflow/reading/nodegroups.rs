//! Reads live nodegroups, with their clusters and launch templates. Nothing is read twice.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{join_all, try_join, try_join_all};

use super::launch_templates;
use super::updates::running_update;
use crate::model::nodegroup::{Goal, Live, NodegroupName, Reading, Status};
use crate::model::plan::Route;
use crate::planning::next::direct::call_reveals_running_update;
use crate::workflow::cloud::{Eks, LaunchTemplates, Reply, without_missing};

/// How to tell whether an update is running on a nodegroup.
#[derive(Clone, Copy)]
pub enum BusyCheck<'a> {
    /// The status costs no further request, but may not say so at once.
    Status,
    StatusAndUpdates,
    /// The updates are read only if a plan for this goal depends on them.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the custom resource always needs the updates"))]
    AsNeededFor(&'a Goal),
}

impl From<Route> for BusyCheck<'_> {
    /// The stack route lists the updates later, and only those of the nodegroups that change.
    fn from(route: Route) -> Self {
        match route {
            Route::Stack => Self::Status,
            Route::Direct => Self::StatusAndUpdates,
        }
    }
}

/// A nodegroup that does not exist is left out.
pub async fn read_nodegroups(
    eks: &(impl Eks + LaunchTemplates),
    names: &[&NodegroupName],
    check: BusyCheck<'_>,
) -> Reply<Vec<Reading>> {
    let lives = without_missing(join_all(names.iter().map(|name| eks.nodegroup(name))).await)?;
    // The updates are read after the sizes. So if a roll starts between the two reads, it is seen, and its extra nodes
    // are not taken for the nodegroup's size.
    let are_busy = try_join_all(lives.iter().map(|live| is_busy(eks, live, check))).await?;
    let cluster_names: BTreeSet<&str> = lives.iter().map(|live| live.name.cluster.as_str()).collect();
    let template_ids: BTreeSet<String> = lives.iter().filter_map(launch_template_id).collect();
    let (clusters, versions) = try_join(
        try_join_all(cluster_names.iter().map(|name| eks.cluster(name))),
        launch_templates::read_versions(eks, &Vec::from_iter(template_ids)),
    )
    .await?;
    let clusters: BTreeMap<String, _> = cluster_names.into_iter().map(String::from).zip(clusters).collect();

    let mut readings = Vec::new();
    for (live, busy) in lives.into_iter().zip(are_busy) {
        readings.push(Reading {
            cluster: clusters[&live.name.cluster].clone(),
            launch_template: launch_template_id(&live).map(|id| versions[&id].clone()),
            busy,
            live,
        });
    }
    Ok(readings)
}

async fn is_busy(eks: &impl Eks, live: &Live, check: BusyCheck<'_>) -> Reply<bool> {
    let needs_updates = match check {
        BusyCheck::Status => false,
        BusyCheck::StatusAndUpdates => true,
        BusyCheck::AsNeededFor(goal) => !call_reveals_running_update(goal, live),
    };
    if needs_updates && running_update(eks, &live.name, &mut BTreeSet::new()).await?.is_some() {
        return Ok(true);
    }
    Ok(live.status == Status::Updating)
}

fn launch_template_id(live: &Live) -> Option<String> {
    live.settings.launch_template.as_ref()?.id.clone()
}
