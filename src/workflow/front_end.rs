//! What a workflow needs of its user: to show a plan, to have it approved, and to wait.

use std::time::Duration;

use crate::model::error::Error;
use crate::model::plan::Plan;
use crate::planning::Policy;
use crate::planning::check::{Verified, verify};
use crate::workflow::execute::Progress;

/// Long enough to delete a few change sets, and short enough for someone who has just pressed Ctrl-C.
pub const CLEAN_UP_TIME: Duration = Duration::from_secs(20);

/// The user's side of a workflow. It shows and asks, and decides nothing about safety.
pub trait FrontEnd {
    fn progress(&self) -> &dyn Progress;

    fn show(&self, plan: &Plan) -> Result<(), Error>;

    /// Stops a sound plan that the user has asked to fail on.
    fn require_no_objection(&self, plan: &Plan) -> Result<(), Error>;

    /// Called before the first write. An error means that nothing may be written.
    async fn approve(&self, plan: &Plan) -> Result<Approval, Error>;

    /// Runs `work` until it ends or the user stops waiting. `summary` says how far it had come by then.
    async fn wait_for<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
        summary: impl Fn() -> Vec<String>,
    ) -> Result<T, Error>;

    /// Runs `work` for [`CLEAN_UP_TIME`] at most, even if the user has stopped waiting before.
    async fn clean_up(&self, work: impl Future<Output = ()>);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    GivenInAdvance,
    /// A person was asked, so AWS may have moved on since the plan was made.
    GivenWhenAsked,
}

/// A blocked plan is shown too, because its findings say what to change.
pub fn show_and_verify(front_end: &impl FrontEnd, plan: Plan, policy: &Policy) -> Result<Verified, Error> {
    front_end.show(&plan)?;
    let verified = verify(plan, &policy.allow)?;
    front_end.require_no_objection(verified.plan())?;
    Ok(verified)
}
