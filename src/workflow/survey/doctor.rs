//! Gathers what `ngplan doctor` reports on.

use std::cell::Cell;
use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::error::SurveyError;
use super::leftovers;
use super::stacks::{Family, read_family};
use crate::model::arn::{account_of, region_of};
use crate::model::nodegroup::{LaunchTemplateVersion, MarkReason, NodegroupName, UpdateState, last_roll_if_failed};
use crate::model::plan::StackId;
use crate::model::template::Template;
use crate::model::template::app::{App, Stack};
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::resource_types::{NESTED_STACK, NODEGROUP};
use crate::planning::diagnosis::{Failure, LeftoverState, NodegroupState, StackState, failed_roll_since};
use crate::planning::inspect::{Leftover, drift};
use crate::workflow::cloud::{Access, Cloud, Eks, ErrorKind, Kubernetes, LaunchTemplates, Reply, StackEvent, Stacks};
use crate::workflow::readiness::explain_failed_update;
use crate::workflow::reading::{BusyCheck, Skipped, all_updates, read_nodegroups};

pub async fn examine(cloud: &impl Cloud, name: &str) -> Result<StackState, SurveyError> {
    let client = cloud.client(&Access::default()).await?;
    // There is no template of the user's here, and `read_family` takes only the name from this one.
    let blank = Stack::new(StackId::named(name), Template::parse(name, "Resources: {}")?);
    let family = read_family(&client, &blank).await?.ok_or_else(|| SurveyError::NoSuchStack { name: name.into() })?;
    let arn = &family.root.arn;
    let id = StackId { name: name.into(), account: account_of(arn), region: region_of(arn) };
    let stacks = family.stacks.iter().map(|stack| Stack { root: id.clone(), ..stack.clone() });
    let app = App { stacks: stacks.collect(), deployed: true, ..App::default() };
    let side = Side::old(&app)?;
    let mut declared = Vec::new();
    for resource in side.resources().filter(|resource| resource.type_name() == NODEGROUP) {
        if let Some(name) = resource.physical_id().and_then(NodegroupName::from_physical_id) {
            declared.push((name, resource));
        }
    }
    let failures = if family.root.status.is_success() { Vec::new() } else { failures(&client, arn).await? };
    let states = declared.iter().map(|(name, resource)| nodegroup(&client, name, resource, &failures));
    let nodegroups = try_join_all(states).await?;
    let skipped = Skipped::default();
    let outsiders = leftovers::of_family(&client, &family, &id).await;
    let outsiders = skipped.unless_failed(&id, "the nodegroups that a replacement has left", outsiders)?;
    Ok(StackState {
        stack: id,
        status: family.root.status.to_string(),
        status_reason: family.root.status_reason.clone(),
        failures,
        holds: family.marker().map(|marker| marker.holds).unwrap_or_default(),
        bridged: family.marker().map(|marker| marker.bridged()).unwrap_or_default(),
        nodegroups,
        leftovers: outsiders.unwrap_or_default().leftovers.into_iter().map(leftover_state).collect(),
        not_checked: skipped.into_reads().iter().map(ToString::to_string).collect(),
        failed_resources: failed_resources(&family),
    })
}

fn leftover_state(Leftover { reading, mark, .. }: Leftover) -> LeftoverState {
    LeftoverState {
        logical_id: mark.resource,
        status: reading.live.status.to_string(),
        nodes: reading.live.size(),
        rolled_back: mark.reason == MarkReason::RolledBack,
        deletion_failed: mark.reason == MarkReason::DeletionFailed,
        draining: reading.live.has_drain_taint(),
        name: reading.live.name,
    }
}

/// Names them as ContinueUpdateRollback does, which puts a nested stack's name before its resource's logical id.
fn failed_resources(family: &Family) -> Vec<String> {
    let mut names = Vec::new();
    for (stack, resource) in &family.resources {
        if resource.status.0 != "UPDATE_FAILED" || resource.type_name == NESTED_STACK {
            continue;
        }
        let is_nested = *stack > 0;
        if is_nested && let Some(stack_name) = family.arns[*stack].split('/').nth(1) {
            names.push(format!("{stack_name}.{}", resource.logical_id));
        } else {
            names.push(resource.logical_id.clone());
        }
    }
    names
}

/// A read that is denied is only noted, since the commands that free a stack do not depend on it.
async fn nodegroup(
    eks: &(impl Eks + Kubernetes + LaunchTemplates),
    name: &NodegroupName,
    resource: &Resource<'_>,
    failures: &[Failure],
) -> Reply<NodegroupState> {
    let mut state = NodegroupState {
        logical_id: resource.address().to_string(),
        construct_path: resource.construct_path(),
        name: name.to_string(),
        ..Default::default()
    };
    match fill_from_eks(&mut state, eks, name, resource, failures).await {
        Ok(()) => {}
        Err(error) if error.kind == ErrorKind::Denied => state.unread.push(error.to_string()),
        Err(error) => return Err(error),
    }
    Ok(state)
}

/// On an error, `state` keeps what was read before it.
async fn fill_from_eks(
    state: &mut NodegroupState,
    eks: &(impl Eks + Kubernetes + LaunchTemplates),
    name: &NodegroupName,
    resource: &Resource<'_>,
    failures: &[Failure],
) -> Reply<()> {
    let Some(reading) = read_nodegroups(eks, &[name], BusyCheck::Status).await?.pop() else { return Ok(()) };
    state.status = Some(reading.live.status.to_string());
    state.health = reading.live.health.clone();
    if reading.live.has_drain_taint() {
        state.drained = Some(name.clone());
    }
    state.drift = drift(&resource.properties(), &reading.live);
    state.launch_template_version =
        reading.live.settings.launch_template_version().and_then(LaunchTemplateVersion::number);
    state.latest_launch_template_version = reading.versions().map(|versions| versions.latest);
    if let Some(Err(why)) = reading.launch_template {
        state.unread.push(why);
    }
    let updates = all_updates(eks, name).await?;
    state.running_update = updates.iter().find(|it| it.state == UpdateState::Running).map(|update| update.id.clone());
    let own_failure = failures.iter().find(|failure| failure.nodegroup.as_ref() == Some(name));
    let behind_failure = own_failure.and_then(|failure| failed_roll_since(&updates, failure.deployment_began_at));
    if let Some(update) = behind_failure.or(last_roll_if_failed(&updates)) {
        state.failed_roll = Some(explain_failed_update(eks, name, update).await);
    }
    Ok(())
}

/// What failed in a stack's latest deployment, and in the stacks nested in it, oldest first.
pub async fn failures(client: &impl Stacks, root_arn: &str) -> Reply<Vec<Failure>> {
    let mut failures = Vec::new();
    let mut pending = vec![root_arn.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(arn) = pending.pop() {
        if !seen.insert(arn.clone()) {
            continue;
        }
        // A parent's rollback is one more update to a nested stack, so there the last two deployments count.
        let deployments = if arn == root_arn { 1 } else { 2 };
        let events = latest_events(client, &arn, deployments).await?;
        let deployment_began_at = events.last().map_or(0.0, |oldest| oldest.at);
        for event in events.into_iter().rev() {
            if !event.status.is_failure() || event.is_of_stack(&arn) {
                continue;
            }
            if event.type_name == NESTED_STACK
                && let Some(id) = &event.physical_id
                && id.starts_with("arn:")
            {
                pending.push(id.clone());
            }
            let is_combined_update = event.is_combined_update_error();
            let physical_id = event.physical_id.filter(|_| event.type_name == NODEGROUP);
            let reason = event.reason.unwrap_or_default();
            // A resource that was cancelled because another one failed says nothing of the cause.
            if !reason.ends_with("cancelled") {
                failures.push(Failure {
                    logical_id: event.logical_id,
                    status: event.status.0,
                    reason,
                    is_combined_update,
                    nodegroup: physical_id.as_deref().and_then(NodegroupName::from_physical_id),
                    deployment_began_at,
                });
            }
        }
    }
    Ok(failures)
}

/// The events of a stack's last so many `deployments`, newest first.
async fn latest_events(client: &impl Stacks, arn: &str, deployments: u32) -> Reply<Vec<StackEvent>> {
    let starts_seen = Cell::new(0);
    let is_old = |event: &StackEvent| {
        if event.starts_deployment_of(arn) {
            starts_seen.set(starts_seen.get() + 1);
        }
        starts_seen.get() >= deployments
    };
    client.events(arn, &is_old).await
}
