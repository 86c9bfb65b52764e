//! Why a run may stop. Each of its errors needs a cause in the world's records that fits the error's type.
//!
//! Crashes, throttling, lost replies, autoscalers and a second runner are no reason to stop.

use std::time::Duration;

use ngplan_sim::StackStatus;

use super::records::{Judge, physical_id};
use crate::planning::next::drain::{State, Task};
use crate::planning::next::stale::Staleness;
use crate::simulation_tests::faults::LONGEST_LAG;
use crate::simulation_tests::judge::Run;
use crate::simulation_tests::replacement::STACK;
use crate::simulation_tests::replacement::tally::Excuse;
use crate::workflow::WorkflowError;
use crate::workflow::cloud::{AwsError, ErrorKind};
use crate::workflow::execute::{DrainError, StackError};
use crate::workflow::survey::SurveyError;

/// The reason with which the story has a resource fail.
pub const PLANTED_FAILURE: &str = "the story fails it";

impl Judge<'_> {
    /// One excuse for each thing that went wrong, or `None` if anything has no cause. `planner` made the run's plan.
    pub fn excuses(&self, error: &WorkflowError, run: &Run, planner: &Run) -> Option<Vec<Excuse>> {
        match error {
            WorkflowError::Aws(error) | WorkflowError::Survey(SurveyError::Aws(error)) => {
                Some(vec![for_outage(error, run)?])
            }
            WorkflowError::Stack(stop) => stop.errors.iter().map(|error| self.excuse(error, run, planner)).collect(),
            _ => None,
        }
    }

    fn excuse(&self, error: &StackError, run: &Run, planner: &Run) -> Option<Excuse> {
        match error {
            StackError::Aws(error)
            | StackError::LostTouch(error)
            | StackError::Survey(SurveyError::Aws(error))
            | StackError::Drain(DrainError::Aws(error)) => for_outage(error, run),
            StackError::Stale(Staleness::NoLongerKnown(_)) => Excuse::StopForOutage.granted_if(run.has_lost_touch),
            StackError::Stale(Staleness::DeployedTemplateChanged(_)) => {
                Excuse::StopForColleaguesDeployment.granted_if(self.has_colleague_deployed_since(planner.started_at))
            }
            StackError::DeploymentFailed { .. } => self.excuse_failed_deployment(run.started_at),
            StackError::Drain(DrainError::Stalled { unfinished, .. }) => {
                unfinished.iter().find_map(|(task, state)| self.excuse_stall(task, state, run))
            }
            _ => None,
        }
    }

    fn excuse_stall(&self, task: &Task, state: &State, run: &Run) -> Option<Excuse> {
        let nodegroups = self.world.nodegroups();
        // EKS may refuse the deletion. The successor then runs on, but it has left the stack and may have lost its role.
        let successors: Vec<_> =
            nodegroups.iter().filter(|it| task.successors.contains(&it.name)).map(physical_id).collect();
        let deletion = self
            .colleagues_work_on_nodes()
            .find(|event| event.status == StackStatus::DeleteInProgress && successors.contains(&event.physical_id));
        let deleted_at = deletion.map(|event| event.at).filter(|_| self.has_colleague_deployed_since(run.started_at));
        match state {
            State::AwaitingNodes { .. } if deleted_at.is_some() => Some(Excuse::StopForSuccessorThatColleagueDeleted),
            State::AwaitingNodes { ready: 0, .. } => {
                Excuse::StopForUnreadySuccessor.granted_if(self.scenario.mishaps.successor_never_ready)
            }
            // The old nodes must have been taken out of service before the run could know of the deletion.
            State::Evicting { .. } | State::Settling { .. } => {
                let taint = nodegroups.iter().find(|it| it.arn == task.arn)?.updates.first()?;
                Excuse::StopForSuccessorThatColleagueDeleted.granted_if(taint.started_at <= deleted_at? + LONGEST_LAG)
            }
            _ => None,
        }
    }

    /// The last deployment that failed has to have failed as planted or be the colleague's, and not to have been over before `since`.
    pub fn excuse_failed_deployment(&self, since: Duration) -> Option<Excuse> {
        let events = &self.stack.events;
        let failure = events.iter().rposition(|event| event.logical_id != STACK && event.status.is_failed())?;
        let end = events[failure..].iter().find(|event| event.logical_id == STACK && !event.status.is_in_progress());
        let is_recent = end.is_none_or(|end| end.at + LONGEST_LAG >= since);
        if is_recent && self.is_colleague_deploying_at(events[failure].at) {
            return Some(Excuse::StopForColleaguesDeployment);
        }
        let is_planted = events[failure].reason.as_ref().is_some_and(|reason| reason.contains(PLANTED_FAILURE));
        Excuse::StopForRollback.granted_if(is_recent && is_planted)
    }
}

fn for_outage(error: &AwsError, run: &Run) -> Option<Excuse> {
    let is_outage = matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Expired);
    Excuse::StopForOutage.granted_if(is_outage && run.has_lost_touch)
}
