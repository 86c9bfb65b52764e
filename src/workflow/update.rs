//! Updates one nodegroup to a goal, with no template.

use super::calls::make_calls;
use super::{FrontEnd, show_and_verify};
use crate::model::error::Error;
use crate::model::nodegroup::{Goal, NodegroupName};
use crate::model::plan::Source;
use crate::planning::check::Verified;
use crate::planning::inspect;
use crate::planning::{self, Policy};
use crate::workflow::cloud::{Access, Cloud};
use crate::workflow::survey;

/// Shows the calls, and makes none.
pub async fn preview(
    cloud: &impl Cloud,
    front_end: &impl FrontEnd,
    name: &NodegroupName,
    goal: Goal,
    policy: &Policy,
) -> Result<Verified, Error> {
    let client = cloud.client(&Access::default()).await?;
    let reading = front_end.wait_for(survey::read_nodegroup(&client, name), Vec::new).await?;
    let plan = planning::plan(&inspect::requested(goal, reading), Source::Update, policy);
    show_and_verify(front_end, plan, policy)
}

pub async fn update(
    cloud: &impl Cloud,
    front_end: &impl FrontEnd,
    name: &NodegroupName,
    goal: Goal,
    policy: &Policy,
) -> Result<(), Error> {
    let verified = preview(cloud, front_end, name, goal, policy).await?;
    make_calls(cloud, front_end, &verified).await
}
