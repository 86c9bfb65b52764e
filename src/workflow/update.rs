//! Updates one nodegroup to a goal, with no template.

use super::calls::make_calls;
use super::error::WorkflowError;
use super::newest_release::{note_newer_release, release_to_pin};
use super::{FrontEnd, show_and_verify};
use crate::model::nodegroup::{Goal, NodegroupName};
use crate::model::plan::Source;
use crate::planning::check::Verified;
use crate::planning::inspect;
use crate::planning::{self, Policy};
use crate::workflow::cloud::{Access, Cloud};
use crate::workflow::readiness::check_request;
use crate::workflow::reading::BusyCheck;
use crate::workflow::survey;

/// What the user asks of the nodegroup.
pub struct Wanted {
    pub goal: Goal,
    /// The goal has no release yet, and is to get the newest that AWS publishes.
    pub takes_newest_release: bool,
}

/// Shows the calls, and makes none.
pub async fn preview<F: FrontEnd>(
    cloud: &impl Cloud,
    front_end: &F,
    name: &NodegroupName,
    Wanted { mut goal, takes_newest_release }: Wanted,
    policy: &Policy,
) -> Result<Verified, F::Error> {
    let client = cloud.client(&Access::default()).await.map_err(WorkflowError::Aws)?;
    let check = if takes_newest_release { BusyCheck::StatusAndUpdates } else { BusyCheck::AsNeededFor(&goal) };
    let reading = front_end.wait_for_reads(survey::read_nodegroup(&client, name, check)).await?;
    let live = reading.live.clone();
    if takes_newest_release {
        let release = front_end.wait_for_reads(release_to_pin(&client, &live, &goal)).await?;
        front_end.progress().line(&name.nodegroup, &format!("the latest release is {release}"));
        goal.set.release_version = Some(release);
    }
    let keeps_its_release = goal.set.release_version.is_none() && goal.set.version == live.settings.version;
    let inspection = inspect::requested(goal, reading);
    let mut plan = planning::plan(&inspection, Source::Update, policy);
    front_end.wait_for_reads(check_request(&client, &inspection, &mut plan, &policy.allow)).await?;
    if keeps_its_release {
        front_end.wait_for_reads(note_newer_release(&client, &live, &mut plan)).await?;
    }
    show_and_verify(front_end, plan, policy)
}

/// Shows the calls, and makes them once they are approved.
pub async fn update<F: FrontEnd>(
    cloud: &impl Cloud,
    front_end: &F,
    name: &NodegroupName,
    wanted: Wanted,
    policy: &Policy,
) -> Result<(), F::Error> {
    let verified = preview(cloud, front_end, name, wanted, policy).await?;
    make_calls(cloud, front_end, &verified).await
}
