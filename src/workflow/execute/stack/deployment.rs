//! One deployment: a change set that is created, judged, executed and watched.

use std::cell::RefCell;

use super::change_sets::{Created, OwnChangeSets, has_nested_stacks};
use super::context::Context;
use super::drains::mark_retained;
use super::events::EventLog;
use super::failure::deployment_failure;
use super::package::package;
use super::request::change_set_request;
use super::watch::{Awaited, FinishedDeployment, revision, watch};
use crate::model::plan::{Call, Code, Deployment, StackId};
use crate::planning::check::Verified;
use crate::planning::next::gate::Gate;
use crate::planning::next::stack::change_set::{Observation, Verdict, judge};
use crate::planning::next::stack::{Memory, Step};
use crate::planning::next::stale::Staleness;
use crate::workflow::cloud::{AwsError, Cloud, ErrorKind, OnFailure, Stacks};
use crate::workflow::execute::StackError;
use crate::workflow::readiness::{WatchedRoll, with_progress};
use crate::workflow::survey::{FailedChangeSet, Survey, find_stack};

const NOTHING_TO_CHANGE: &str = "CloudFormation finds nothing to change";

/// Runs the deployments of one round.
pub struct Deployer<'a, C> {
    pub context: &'a Context<'a, C>,
    pub allowed: &'a [Code],
    pub memory: &'a RefCell<Memory>,
    pub change_sets: &'a OwnChangeSets,
    pub survey: &'a Survey,
    /// The plan that was made from `survey`.
    pub verified: &'a Verified,
}

/// What became of a deployment that did not fail.
enum Attempt {
    Deployed,
    NoChanges,
    /// Something got in the way, such as another deployment. The next survey will tell what is left.
    NotDone,
}

impl<C: Cloud> Deployer<'_, C> {
    /// Runs the plan's deployment at `index`, and notes in the memory what became of it.
    pub async fn deploy(&self, index: usize) -> Result<(), StackError> {
        let plan = self.verified.plan();
        let deployment = &plan.deployments[index];
        let attempt = self.attempt(deployment).await;
        let mut memory = self.memory.borrow_mut();
        match attempt {
            Ok(Attempt::Deployed) => {
                memory.note_rolls(plan, index);
                memory.note_done(Step::of(deployment));
            }
            Ok(Attempt::NoChanges) => memory.note_done(Step::of(deployment)),
            Ok(Attempt::NotDone) => {}
            Err(error) => {
                memory.has_failed = true;
                return Err(error);
            }
        }
        Ok(())
    }

    async fn attempt(&self, deployment: &Deployment) -> Result<Attempt, StackError> {
        let context = self.context;
        let id = &deployment.stack;
        let label = context.label(id);
        let client = context.cloud.client(&context.project.deploying(id)).await?;
        context.progress.step(&label, &format!("{}: inspecting its change set", Step::of(deployment).description()));
        let package = package(context, self.survey, deployment)?;
        package.upload(context).await.map_err(|error| self.aws_error(error))?;
        let request = change_set_request(context, self.survey, id, self.change_sets.next_name(), package.template);
        let created = self.change_sets.create(context, &client, id, request, self.allowed).await;
        // From here on, any other deployment deletes this change set, so it cannot run on a stack that has moved on.
        let has_stack_moved = self.has_stack_moved(&client, id).await?;
        let mut created = match created {
            Ok(created) => created,
            Err(_) if has_stack_moved => return Ok(Attempt::NotDone),
            Err(error) => return self.after_failure_to_create(error),
        };
        let seen = Observation {
            label: &label,
            arn: &created.arn,
            pages: &created.pages,
            failure: created.failure.take(),
            has_stack_moved,
            disables_rollback: context.inputs.deploy.disable_rollback,
        };
        let verdict = judge(&self.gate(deployment), seen, &self.memory.borrow());
        self.act_on(verdict, &client, deployment, &created).await
    }

    async fn act_on(
        &self,
        verdict: Verdict<FailedChangeSet>,
        client: &impl Stacks,
        deployment: &Deployment,
        created: &Created,
    ) -> Result<Attempt, StackError> {
        let id = &deployment.stack;
        let label = self.context.label(id);
        match verdict {
            Verdict::Execute => self.execute(client, deployment, created).await,
            Verdict::Overtaken | Verdict::Abandoned => Ok(Attempt::NotDone),
            Verdict::Empty => {
                self.show_end(deployment, NOTHING_TO_CHANGE);
                Ok(Attempt::NoChanges)
            }
            Verdict::EmptyDespiteSsmChange(finding) => {
                self.show_end(deployment, NOTHING_TO_CHANGE);
                Err(StackError::SsmChangeLost(finding))
            }
            Verdict::Failed(failure) => {
                let has_nested_stacks = has_nested_stacks(self.context.project, id);
                Err(StackError::ChangeSetFailed { label, failure, has_nested_stacks })
            }
            Verdict::Unreadable(error) => Err(error.into()),
            Verdict::BeyondPlan(surprises) => {
                Err(StackError::BeyondPlan { label, surprises, is_half_deployed: self.is_half_deployed(id) })
            }
            Verdict::ReplacesWithoutRollback { is_certain } => {
                Err(StackError::ReplacementWithoutRollback { label, is_certain })
            }
        }
    }

    async fn execute(
        &self,
        client: &impl Stacks,
        deployment: &Deployment,
        created: &Created,
    ) -> Result<Attempt, StackError> {
        let context = self.context;
        let id = &deployment.stack;
        // The deployment may start even if no answer arrives, so this is noted first.
        self.memory.borrow_mut().has_started = true;
        if let Err(error) = mark_retained(context.cloud, &self.survey.inspection, deployment).await {
            // The nodegroup is being updated, or another run has replaced it.
            let may_pass = matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound);
            return if may_pass && self.take_retry() { Ok(Attempt::NotDone) } else { Err(self.aws_error(error)) };
        }
        let token = &created.name;
        let on_failure = if context.inputs.deploy.disable_rollback { OnFailure::Pause } else { OnFailure::RollBack };
        if let Err(error) = client.execute_change_set(&created.arn, token, on_failure).await {
            let may_pass = matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound | ErrorKind::Unavailable);
            if may_pass && self.take_retry() {
                return Ok(Attempt::NotDone);
            }
            return Err(self.aws_error(error));
        }
        self.change_sets.note_executed(id);
        context.progress.step(&context.label(id), &Step::of(deployment).description());
        let reader = context.cloud.client(&context.project.reading(id)).await.map_err(|error| self.aws_error(error))?;
        let rolls = self.rolls_of(deployment);
        let show = |label: &str, text: &str| context.progress.line(label, &context.secrets.hide(text));
        let finished = with_progress(&reader, &rolls, show, self.wait_for_end(client, id)).await?;
        self.show_end(deployment, &finished.stack.status.to_string());
        if !finished.stack.status.is_success() {
            return Err(deployment_failure(context, client, id, &finished.stack, &self.survey.inspection.diffs).await);
        }
        // If another deployment followed at once, its success says nothing of this one.
        let is_of_another = finished.token.is_some_and(|finished| finished != *token);
        if !is_of_another {
            return Ok(Attempt::Deployed);
        }
        if self.take_retry() {
            return Ok(Attempt::NotDone);
        }
        Err(StackError::Stale(Staleness::StackDeployed(id.clone())))
    }

    fn rolls_of(&self, deployment: &Deployment) -> Vec<WatchedRoll<'_>> {
        let plan = self.verified.plan();
        let is_its_roll = |call: &Call| {
            call.request.rolls()
                && call.deployment.is_some_and(|index| Step::of(&plan.deployments[index]) == Step::of(deployment))
        };
        let mut rolls = Vec::new();
        for (diff, planned) in self.survey.inspection.diffs.iter().zip(&plan.nodegroups) {
            if let Some(reading) = diff.live_nodegroup()
                && planned.calls.iter().any(is_its_roll)
            {
                rolls.push(WatchedRoll {
                    label: plan.label_of(&diff.address),
                    name: &reading.live.name,
                    began_at: None,
                });
            }
        }
        rolls
    }

    async fn wait_for_end(&self, client: &impl Stacks, id: &StackId) -> Result<FinishedDeployment, StackError> {
        let previous_update = self.survey.deployed.get(id).and_then(|stack| stack.updated_at);
        let awaited = Awaited::JustStarted { previous_update };
        let mut log = EventLog::new(self.context, id);
        match watch(client, &id.name, awaited, |event| log.add(event)).await {
            Ok(Some(finished)) => Ok(finished),
            Ok(None) => Err(StackError::DeploymentNeverShowed { stack: id.clone() }),
            Err(error) => Err(self.aws_error(error)),
        }
    }

    async fn has_stack_moved(&self, client: &impl Stacks, id: &StackId) -> Result<bool, StackError> {
        let now = find_stack(client, &id.name).await.map_err(|error| self.aws_error(error))?;
        Ok(now.as_ref().map(revision) != self.survey.deployed.get(id).map(revision))
    }

    fn after_failure_to_create(&self, error: AwsError) -> Result<Attempt, StackError> {
        // Another deployment, which does not show yet, either refuses a change set or deletes it.
        if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound) && self.take_retry() {
            return Ok(Attempt::NotDone);
        }
        if error.message.contains("InsufficientCapabilities") {
            return Err(StackError::NeedsCapabilities(error));
        }
        Err(self.aws_error(error))
    }

    fn gate<'a>(&'a self, deployment: &'a Deployment) -> Gate<'a> {
        Gate {
            verified: self.verified,
            deployment,
            planned: &self.survey.inspection,
            old: &self.survey.old,
            new: &self.survey.new,
            is_half_deployed: self.is_half_deployed(&deployment.stack),
        }
    }

    fn is_half_deployed(&self, id: &StackId) -> bool {
        self.survey.deployed.get(id).is_some_and(|stack| stack.status.is_paused_on_failure())
    }

    fn show_end(&self, deployment: &Deployment, outcome: &str) {
        let text = format!("{}: {outcome}", Step::of(deployment).description());
        self.context.progress.finished(&self.context.label(&deployment.stack), &text);
    }

    fn take_retry(&self) -> bool {
        self.memory.borrow_mut().take_retry()
    }

    fn aws_error(&self, error: AwsError) -> StackError {
        StackError::during_run(error, &self.memory.borrow())
    }
}
