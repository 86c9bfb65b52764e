//! Finds the nodegroups that a replacement has left running outside their stack, and tells them from strangers.

use std::cell::RefCell;
use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::bystanders::OWN_PREFIX;
use super::stacks::Family;
use crate::model::nodegroup::{Live, Mark, MarkReason, NodegroupName, Reading, Status};
use crate::model::plan::{LocalAddress, StackId};
use crate::planning::inspect::Leftover;
use crate::workflow::cloud::{Eks, Nodegroups, Reply, StackEvent, Stacks, without_missing};

/// The nodegroups that share a cluster with those of a stack, and are not in it.
#[derive(Default)]
pub struct Outsiders {
    pub leftovers: Vec<Leftover>,
    pub strangers: Vec<NodegroupName>,
}

/// A replacement stays within a cluster, so only those of the stack's own nodegroups are searched.
pub async fn of_family(
    client: &(impl Eks + Nodegroups + Stacks),
    family: &Family,
    stack: &StackId,
) -> Reply<Outsiders> {
    let members = family.nodegroups();
    let clusters: BTreeSet<&String> = members.iter().map(|name| &name.cluster).collect();
    let mut outsiders = Outsiders::default();
    for cluster in clusters {
        let names = client.nodegroup_names(cluster).await?.into_iter();
        let mut others: Vec<_> = names.map(|nodegroup| NodegroupName { cluster: cluster.clone(), nodegroup }).collect();
        others.retain(|name| !members.contains(name));
        for live in without_missing(join_all(others.iter().map(|name| client.nodegroup(name))).await)? {
            if let Some(mark) = mark_of(client, family, &live).await? {
                let reading =
                    Reading { live, cluster: client.cluster(cluster).await?, launch_template: None, busy: false };
                outsiders.leftovers.push(Leftover { stack: stack.clone(), reading, mark });
            } else if is_stranger(&live, family) {
                outsiders.strangers.push(live.name);
            }
        }
    }
    Ok(outsiders)
}

/// One that the stack has made may have joined it since its resources were read. One that is being deleted frees its name.
fn is_stranger(live: &Live, family: &Family) -> bool {
    live.status != Status::Deleting && !live.creating_stack_arn().is_some_and(|arn| family.arns.contains(arn))
}

/// The mark that it has from this stack, or the one that it is due by the way in which it left the stack.
async fn mark_of(client: &impl Stacks, family: &Family, live: &Live) -> Reply<Option<Mark>> {
    let creator = live.creating_stack_arn().map(|arn| family.arns.iter().position(|own| own == arn));
    let index = match (Mark::of(live), creator) {
        // Another stack has imported it.
        (_, Some(None)) | (None, None) => return Ok(None),
        (Some(mark), _) => return Ok(if mark.stack_arn == family.root.arn { Some(mark) } else { None }),
        (None, Some(Some(index))) => index,
    };
    let (arn, physical_id) = (&family.arns[index], Some(live.name.to_string()));
    let ends_it = |event: &StackEvent| event.status.0.starts_with("DELETE_") && event.physical_id == physical_id;
    let Some(end) = newest_event(client, arn, ends_it).await? else { return Ok(None) };
    let reason = match end.status.0.as_str() {
        "DELETE_SKIPPED" if is_in_own_rollback(client, &family.root.arn, &end).await? => MarkReason::RolledBack,
        // Someone may have put any other nodegroup that outlived its deletion to use since.
        "DELETE_FAILED" if live.has_drain_taint() || is_made_by_ngplan(client, family, arn, live).await? => {
            MarkReason::DeletionFailed
        }
        _ => return Ok(None),
    };
    let resource = LocalAddress { nested: family.stacks[index].nested.clone(), logical_id: end.logical_id };
    Ok(Some(Mark { stack_arn: family.root.arn.clone(), resource: resource.to_string(), reason }))
}

/// `arn` is that of the stack which had the nodegroup, and which may be a nested one.
async fn is_made_by_ngplan(client: &impl Stacks, family: &Family, arn: &str, live: &Live) -> Reply<bool> {
    let physical_id = Some(live.name.to_string());
    let creates_it = |it: &StackEvent| it.physical_id == physical_id && it.status.0 == "CREATE_COMPLETE";
    let Some(creation) = newest_event(client, arn, creates_it).await? else { return Ok(false) };
    let begins_deployment = |it: &StackEvent| it.starts_deployment_of(&family.root.arn) && it.at <= creation.at;
    let start = newest_event(client, &family.root.arn, begins_deployment).await?;
    Ok(start.is_some_and(|start| is_by_ngplan(&start)))
}

fn is_by_ngplan(event: &StackEvent) -> bool {
    event.token.as_ref().is_some_and(|token| token.starts_with(OWN_PREFIX))
}

/// Whether the event is of the clean-up after a deployment of ngplan's that was rolled back.
async fn is_in_own_rollback(client: &impl Stacks, root_arn: &str, event: &StackEvent) -> Reply<bool> {
    let begins_clean_up =
        |it: &StackEvent| it.is_of_stack(root_arn) && it.status.0.ends_with("CLEANUP_IN_PROGRESS") && it.at <= event.at;
    let Some(clean_up) = newest_event(client, root_arn, begins_clean_up).await? else { return Ok(false) };
    Ok(clean_up.status.is_rollback() && is_by_ngplan(&clean_up))
}

async fn newest_event(
    client: &impl Stacks,
    arn: &str,
    is_wanted: impl Fn(&StackEvent) -> bool,
) -> Reply<Option<StackEvent>> {
    // The listing stops at that event and leaves it out, so it is noted on the way.
    let found = RefCell::new(None);
    let is_last_to_read = |event: &StackEvent| {
        if found.borrow().is_none() && is_wanted(event) {
            found.replace(Some(event.clone()));
        }
        is_wanted(event)
    };
    client.events(arn, &is_last_to_read).await?;
    Ok(found.into_inner())
}
