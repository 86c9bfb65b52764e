//! Updates one nodegroup to a goal, with no template.

use super::calls::make_calls;
use super::error::WorkflowError;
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

/// Shows the calls, and makes none.
pub async fn preview<F: FrontEnd>(
    cloud: &impl Cloud,
    front_end: &F,
    name: &NodegroupName,
    goal: Goal,
    policy: &Policy,
) -> Result<Verified, F::Error> {
    let client = cloud.client(&Access::default()).await.map_err(WorkflowError::Aws)?;
    let reading =
        front_end.wait_for_reads(survey::read_nodegroup(&client, name, BusyCheck::AsNeededFor(&goal))).await?;
    let inspection = inspect::requested(goal, reading);
    let mut plan = planning::plan(&inspection, Source::Update, policy);
    front_end.wait_for_reads(check_request(&client, &inspection, &mut plan, &policy.allow)).await?;
    show_and_verify(front_end, plan, policy)
}

/// Shows the calls, and makes them once they are approved.
pub async fn update<F: FrontEnd>(
    cloud: &impl Cloud,
    front_end: &F,
    name: &NodegroupName,
    goal: Goal,
    policy: &Policy,
) -> Result<(), F::Error> {
    let verified = preview(cloud, front_end, name, goal, policy).await?;
    make_calls(cloud, front_end, &verified).await
}
