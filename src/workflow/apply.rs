//! Prepares or applies templates, a change set or a saved plan.

use std::collections::BTreeSet;

use super::calls::make_calls;
use super::error::WorkflowError;
use super::{Approval, FrontEnd, saved, show_and_verify};
use crate::model::plan::{Code, Inputs, Plan, Route, Source, StackId};
use crate::planning::inspect::Inspection;
use crate::planning::{self, Policy};
use crate::workflow::cloud::{Access, Cloud};
use crate::workflow::execute::stack::{Finish, StackRun};
use crate::workflow::project::Project;
use crate::workflow::readiness::check_plan;
use crate::workflow::survey;

pub struct Apply<'a, C, F> {
    pub cloud: &'a C,
    pub front_end: &'a F,
    pub policy: &'a Policy,
    /// Tells this run's change sets from those of any other.
    pub run_id: u64,
}

/// How a run ended that did not fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApplyOutcome {
    /// On the direct route, every nodegroup has reached its goal.
    CallsMade,
    Deployed,
    /// CloudFormation found nothing to change in any change set.
    ChangeSetsEmpty,
    /// The plan has no deployment.
    Unchanged,
    /// The user's own deployment does all of it.
    NothingToPrepare,
    /// The same, as far as the templates could be inspected.
    NothingInspectedToPrepare,
}

impl<C: Cloud, F: FrontEnd> Apply<'_, C, F> {
    /// Compares the user's templates with what is deployed. With a `saved` plan, it does no more than that plan shows.
    pub async fn templates(
        &self,
        mut project: Project,
        inputs: &Inputs,
        saved: Option<Plan>,
    ) -> Result<ApplyOutcome, F::Error> {
        require_clear_choice(&project, inputs)?;
        self.front_end.wait_for_reads(survey::bind(self.cloud, &mut project)).await?;
        if let Some(saved) = &saved {
            saved::require_same_stacks(saved, &project)?;
        }
        if self.policy.strategy.route == Route::Stack {
            return self.deploy(&project, inputs, saved.as_ref()).await;
        }
        let survey = survey::templates(self.cloud, &project, inputs, Route::Direct);
        let survey = self.front_end.wait_for_reads(survey).await?;
        let plan = match saved {
            Some(saved) => {
                saved::require_same_templates(&saved, &survey)?;
                saved
            }
            None => {
                let source = Source::Deployed(Box::new(inputs.clone()));
                self.checked_plan(&survey.inspection, source, |stack| project.reading(stack)).await?
            }
        };
        self.call_eks(plan).await
    }

    /// Makes the calls that a change set stands for. The change set itself is not executed.
    pub async fn change_set(&self, stack_name: &str, name: &str) -> Result<ApplyOutcome, F::Error> {
        let inspection = survey::change_set(self.cloud, stack_name, name, Route::Direct);
        let inspection = self.front_end.wait_for_reads(inspection).await?;
        let source = Source::ChangeSet { stack_name: stack_name.into(), change_set_name: name.into() };
        self.call_eks(self.checked_plan(&inspection, source, |_| Access::default()).await?).await
    }

    /// Runs a saved plan that was made from a change set or for one nodegroup.
    pub async fn saved_calls(&self, saved: Plan) -> Result<ApplyOutcome, F::Error> {
        self.front_end.wait_for_reads(saved::require_same_target(self.cloud, &saved)).await?;
        let plan = self.front_end.wait_for_reads(saved::as_direct(self.cloud, saved, self.policy)).await?;
        self.call_eks(plan).await
    }

    async fn checked_plan(
        &self,
        inspection: &Inspection,
        source: Source,
        access_of: impl Fn(&StackId) -> Access,
    ) -> Result<Plan, F::Error> {
        let mut plan = planning::plan(inspection, source, self.policy);
        self.front_end
            .wait_for_reads(check_plan(self.cloud, access_of, inspection, &mut plan, &self.policy.allow))
            .await?;
        Ok(plan)
    }

    async fn call_eks(&self, plan: Plan) -> Result<ApplyOutcome, F::Error> {
        let verified = show_and_verify(self.front_end, plan, self.policy)?;
        make_calls(self.cloud, self.front_end, &verified).await?;
        Ok(ApplyOutcome::CallsMade)
    }

    async fn deploy(&self, project: &Project, inputs: &Inputs, saved: Option<&Plan>) -> Result<ApplyOutcome, F::Error> {
        let mut run = StackRun::new(self.cloud, project, inputs, self.policy, self.front_end.progress(), self.run_id);
        let mut fresh = self.front_end.wait_for_reads(run.plan()).await?;
        if let Some(saved) = saved {
            fresh.plan.accept_as(saved);
        }
        run.preflight(saved.unwrap_or(&fresh.plan), &fresh).map_err(WorkflowError::Stack)?;
        let approved = show_and_verify(self.front_end, fresh.plan.clone(), self.policy)?;
        let has_deployment = fresh.plan.deployments.iter().any(|deployment| self.policy.purpose.runs(deployment));
        if !has_deployment && !fresh.has_drain_work() {
            return Ok(ending_without_deployment(&fresh.plan));
        }
        let still_current = match self.front_end.approve(approved.plan()).await? {
            Approval::GivenInAdvance => Some(fresh),
            Approval::GivenWhenAsked => None,
        };
        let summary = run.summarizer();
        let finish = self.front_end.wait_for_writes(run.run(&approved, still_current), summary).await;
        // Change sets are cleaned up after a failure or an interruption too, so the error has to wait.
        self.front_end.clean_up(run.clean_up()).await;
        Ok(match finish? {
            Finish::Deployed => ApplyOutcome::Deployed,
            Finish::NothingToDo => ApplyOutcome::ChangeSetsEmpty,
        })
    }
}

fn ending_without_deployment(plan: &Plan) -> ApplyOutcome {
    if plan.deployments.is_empty() {
        ApplyOutcome::Unchanged
    } else if plan.findings.iter().any(|finding| finding.code == Code::NotInspected) {
        ApplyOutcome::NothingInspectedToPrepare
    } else {
        ApplyOutcome::NothingToPrepare
    }
}

/// Writing to every stage of an app has to be asked for, and two artifacts for one stack would undo each other.
fn require_clear_choice(project: &Project, inputs: &Inputs) -> Result<(), WorkflowError> {
    let selected = project.app.roots().filter(|stack| stack.selected);
    let stages: BTreeSet<&str> = selected.filter_map(|stack| stack.stage.as_deref()).collect();
    if stages.len() > 1 && inputs.stacks.is_empty() {
        return Err(WorkflowError::SeveralStages(stages.into_iter().map(Into::into).collect()));
    }
    if project.has_duplicates {
        let duplicates = project.findings.iter().filter(|finding| finding.code == Code::CrossStageDependency);
        return Err(WorkflowError::DuplicateArtifacts(duplicates.cloned().collect()));
    }
    Ok(())
}
