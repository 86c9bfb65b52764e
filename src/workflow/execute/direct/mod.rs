//! Runs the direct route over all of a plan's nodegroups, for the command line and the custom resource alike.

mod error;
mod history;
mod runner;
mod shared;
mod stages;
mod summary;

use futures_util::future::{join_all, try_join_all};

use super::{Progress, Unfinished};
use crate::model::plan::StackId;
use crate::planning::check::Verified;
use crate::planning::next::direct::{Approved, FirstLook, Observation, Task};
use crate::workflow::cloud::{AwsError, Capacity, Eks, Kubernetes};
pub use error::DirectError;
use runner::Runner;
use shared::Shared;

/// Dropping the future of [`Self::run`] stops the waiting. [`Self::summary`] still tells how far the run got.
pub struct DirectRun<'a, E> {
    runners: Vec<Runner<'a, E>>,
    shared: Shared,
}

impl<'a, E: Eks + Capacity + Kubernetes> DirectRun<'a, E> {
    pub fn new(verified: &Verified, client: impl Fn(&StackId) -> &'a E, progress: &'a dyn Progress) -> Self {
        let plan = verified.plan();
        let mut runners = Vec::new();
        for (index, nodegroup) in plan.nodegroups.iter().enumerate() {
            if let Some(task) = Task::of(verified, nodegroup) {
                runners.push(Runner::new(index, task, &nodegroup.calls, client(&nodegroup.address.stack), progress));
            }
        }
        Self { runners, shared: Shared::new(plan) }
    }

    /// For a plan that nobody has read, whose goal is what was approved. It makes whatever calls the goal takes.
    pub fn bound_only_by_goal(mut self) -> Self {
        for runner in &mut self.runners {
            runner.task.approved = Approved::Goal;
        }
        self
    }

    /// Takes these updates as seen running by this run, so that the failure of one ends it.
    pub fn resume(&self, update_ids: &[String]) {
        for runner in &self.runners {
            runner.note_watched(update_ids);
        }
    }

    pub async fn run(&self) -> Result<(), Unfinished<DirectError>> {
        let observations = self.look_at_all().await?;
        let drives = self.runners.iter().zip(observations).map(|(runner, seen)| runner.run(seen, &self.shared));
        let errors: Vec<DirectError> = join_all(drives).await.into_iter().filter_map(Result::err).collect();
        if errors.is_empty() {
            return Ok(());
        }
        Err(Unfinished::new(errors, self.summary()))
    }

    /// What was done and what was not.
    pub fn summary(&self) -> Vec<String> {
        let nodegroups: Vec<_> = self.runners.iter().map(Runner::summary).collect();
        summary::lines(&nodegroups)
    }

    /// Every nodegroup is looked at before any is written to. That way a stale plan writes nothing, and the rolls that
    /// an earlier run started count against the limit.
    async fn look_at_all(&self) -> Result<Vec<Observation>, Unfinished<DirectError>> {
        let looks = self.runners.iter().map(|runner| runner.observe(&self.shared));
        let mut observations = try_join_all(looks).await.map_err(unread)?;
        for (runner, seen) in self.runners.iter().zip(&mut observations) {
            self.act_on_first_look(runner, seen).await?;
        }
        Ok(observations)
    }

    async fn act_on_first_look(
        &self,
        runner: &Runner<'a, E>,
        seen: &mut Observation,
    ) -> Result<(), Unfinished<DirectError>> {
        loop {
            match runner.first_look(seen) {
                FirstLook::ListAgain => seen.second_listing = runner.list_again().await.map_err(unread)?,
                FirstLook::Halt(halt) => {
                    return Err(Unfinished::new(vec![runner.explain(halt, &self.shared).await], self.summary()));
                }
                FirstLook::Rolling => {
                    self.shared.take_slot(runner.index);
                    return Ok(());
                }
                FirstLook::GoOn => return Ok(()),
            }
        }
    }
}

/// The run has not begun, so there is nothing to sum up.
fn unread(error: AwsError) -> Unfinished<DirectError> {
    Unfinished::new(vec![error.into()], Vec::new())
}
