//! Waits until the stacks and their changing nodegroups are at rest, and surveys them in that state.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::context::Context;
use super::events::EventLog;
use super::failure::deployment_failure;
use super::watch::{Awaited, FinishedDeployment, is_status_confirmed, revision, watch};
use crate::model::nodegroup::{Status, Update};
use crate::model::plan::{Route, StackId};
use crate::planning::next::stack::Memory;
use crate::planning::next::stack::nodegroups::{ChangingNodegroup, changing_nodegroups};
use crate::planning::next::stack::settled::{Observation, Revision, Revisions, Surveyed, Verdict, judge};
use crate::planning::next::waits::STACK_EVENTS_LAG;
use crate::workflow::cloud::{AwsError, Cloud, DeployedStack, Eks, Poll, Reply, Stacks};
use crate::workflow::execute::StackError;
use crate::workflow::reading::running_update;
use crate::workflow::survey::{self, OWN_PREFIX, Survey, SurveyError, find_stack};

pub struct Surveyor<'a, C> {
    pub context: &'a Context<'a, C>,
    pub memory: &'a Memory,
}

/// What came of making sure that one nodegroup is at rest.
struct NodegroupAtRest {
    has_waited: bool,
    finished_updates: BTreeSet<String>,
}

impl<C: Cloud> Surveyor<'_, C> {
    /// `finished_updates` has the ids of the EKS updates that need not be read again, and gains more.
    pub async fn survey_at_rest(&self, finished_updates: &mut BTreeSet<String>) -> Result<Survey, StackError> {
        let context = self.context;
        let mut poll = Poll::new();
        let mut lagging_since: Option<Instant> = None;
        let mut before = self.wait_for_stacks().await?;
        loop {
            let result = survey::templates(context.cloud, context.project, context.inputs, Route::Stack).await;
            let has_waited_for_nodegroup = match &result {
                Ok(survey) => self.wait_for_nodegroups(survey, finished_updates).await?,
                Err(_) => false,
            };
            let after = self.wait_for_stacks().await?;
            let seen = Observation {
                before: &before,
                surveyed: self.surveyed(&result),
                after: &after,
                has_waited_for_nodegroup,
                lagging_for: lagging_since.map_or(Duration::ZERO, |since| since.elapsed()),
            };
            match judge(&seen) {
                Verdict::Settled => return result.map_err(|error| self.survey_error(error)),
                Verdict::Outdated => {}
                Verdict::Lagging => {
                    lagging_since.get_or_insert_with(Instant::now);
                    poll.pause().await;
                }
            }
            before = after;
        }
    }

    fn root_stacks(&self) -> impl Iterator<Item = &StackId> {
        self.context.project.app.roots().map(|stack| &stack.root)
    }

    fn surveyed(&self, result: &Result<Survey, SurveyError>) -> Surveyed {
        match result {
            Ok(survey) => {
                Surveyed::Stacks(self.root_stacks().map(|id| survey.deployed.get(id).map(revision)).collect())
            }
            Err(SurveyError::StackInProgress { .. }) => Surveyed::DeploymentRunning,
            Err(_) => Surveyed::Nothing,
        }
    }

    async fn wait_for_stacks(&self) -> Result<Revisions, StackError> {
        try_join_all(self.root_stacks().map(|id| self.wait_for_stack(id))).await
    }

    /// Gives the stack's revision once no deployment is running, or `None` if it is not deployed.
    async fn wait_for_stack(&self, id: &StackId) -> Result<Option<Revision>, StackError> {
        let context = self.context;
        let client = context.cloud.client(&context.project.reading(id)).await?;
        let found = find_confirmed_stack(&client, &id.name).await.map_err(|error| self.aws_error(error))?;
        let Some(stack) = found else { return Ok(None) };
        if !stack.status.is_running() {
            return Ok(Some(revision(&stack)));
        }
        context.progress.step(&context.label(id), "waiting for the deployment that is running");
        let mut log = EventLog::new(context, id);
        let finished = watch(&client, &id.name, Awaited::Running, |event| log.add(event)).await;
        let Some(FinishedDeployment { stack, token }) = finished.map_err(StackError::while_waiting)? else {
            return Ok(None);
        };
        context.progress.finished(&context.label(id), &stack.status.to_string());
        // If a deployment of ngplan's own has failed, going on would repeat it, and roll the nodes again.
        let is_by_ngplan = token.is_some_and(|token| token.starts_with(OWN_PREFIX));
        if is_by_ngplan && !stack.status.is_success() {
            return Err(deployment_failure(context, &client, id, &stack, &[]).await);
        }
        Ok(Some(revision(&stack)))
    }

    /// CloudFormation fails on a nodegroup that EKS is updating. Returns whether there was one to wait for.
    async fn wait_for_nodegroups(&self, survey: &Survey, finished: &mut BTreeSet<String>) -> Result<bool, StackError> {
        let changing = changing_nodegroups(&survey.inspection);
        let waits = changing.iter().map(|nodegroup| self.wait_for_nodegroup(nodegroup, finished.clone()));
        let at_rest = try_join_all(waits).await.map_err(|error| self.aws_error(error))?;
        let mut has_waited = false;
        for nodegroup in at_rest {
            has_waited |= nodegroup.has_waited;
            finished.extend(nodegroup.finished_updates);
        }
        Ok(has_waited)
    }

    async fn wait_for_nodegroup(
        &self,
        nodegroup: &ChangingNodegroup<'_>,
        mut finished_updates: BTreeSet<String>,
    ) -> Reply<NodegroupAtRest> {
        let context = self.context;
        let client = context.cloud.client(&context.project.reading(&nodegroup.address.stack)).await?;
        let running = running_update(&client, &nodegroup.reading.live.name, &mut finished_updates).await?;
        if !nodegroup.has_to_wait(running.as_ref()) {
            return Ok(NodegroupAtRest { has_waited: false, finished_updates });
        }
        match running {
            Some(update) => self.wait_for_updates(&client, nodegroup, update, &mut finished_updates).await?,
            None => self.wait_for_status(&client, nodegroup).await?,
        }
        context.progress.finished(&nodegroup.address.to_string(), "the update is over");
        Ok(NodegroupAtRest { has_waited: true, finished_updates })
    }

    /// Waits for `first`, and for any update that follows it at once.
    async fn wait_for_updates(
        &self,
        eks: &impl Eks,
        nodegroup: &ChangingNodegroup<'_>,
        first: Update,
        finished: &mut BTreeSet<String>,
    ) -> Reply<()> {
        let mut poll = Poll::new();
        let mut running = Some(first);
        while let Some(update) = running {
            self.context.progress.step(&nodegroup.address.to_string(), &format!("waiting for update {}", update.id));
            poll.pause().await;
            running = running_update(eks, &nodegroup.reading.live.name, finished).await?;
        }
        Ok(())
    }

    /// The survey found the nodegroup busy, and no update is listed now. Its status may still have to catch up.
    async fn wait_for_status(&self, eks: &impl Eks, nodegroup: &ChangingNodegroup<'_>) -> Reply<()> {
        self.context.progress.step(&nodegroup.address.to_string(), "waiting for the nodegroup to leave UPDATING");
        let mut poll = Poll::new();
        while eks.nodegroup(&nodegroup.reading.live.name).await?.status == Status::Updating {
            poll.pause().await;
        }
        Ok(())
    }

    fn survey_error(&self, error: SurveyError) -> StackError {
        match error {
            SurveyError::Aws(error) => self.aws_error(error),
            error => error.into(),
        }
    }

    fn aws_error(&self, error: AwsError) -> StackError {
        StackError::during_run(error, self.memory)
    }
}

/// Reads the stack until its events agree with its status, or have had enough time to.
async fn find_confirmed_stack(client: &impl Stacks, name: &str) -> Reply<Option<DeployedStack>> {
    let started = Instant::now();
    let mut poll = Poll::new();
    while let Some(stack) = find_stack(client, name).await? {
        if is_status_confirmed(client, &stack).await? || started.elapsed() > STACK_EVENTS_LAG {
            return Ok(Some(stack));
        }
        poll.pause().await;
    }
    Ok(None)
}
