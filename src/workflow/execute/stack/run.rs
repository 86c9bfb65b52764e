//! The loop of the stack route: survey, plan what is left, ask for the next action, and do it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use futures_util::future::{join_all, try_join_all};

use super::change_sets::OwnChangeSets;
use super::context::{Context, label};
use super::deployment::Deployer;
use super::drains::{Drainer, require_own_account, unmark_those_that_stay};
use super::package::package;
use super::protections::{self, Protection};
use super::rest::Surveyor;
use super::stages;
use crate::model::plan::{Finding, Inputs, Plan, Source, StackId};
use crate::planning::check::Verified;
use crate::planning::next::coverage::{require_covered, require_no_new_replacement, require_same_ssm_values};
use crate::planning::next::drain::Task;
use crate::planning::next::stack::nodegroups::changing_nodegroups;
use crate::planning::next::stack::round::{
    Action, Approved, Notice, Observation, Round, is_finished_after, next_action,
};
use crate::planning::next::stack::{Memory, Step};
use crate::planning::{self, Policy};
use crate::workflow::cloud::Cloud;
use crate::workflow::execute::secrets::Secrets;
use crate::workflow::execute::{Progress, StackError, Unfinished};
use crate::workflow::project::Project;
use crate::workflow::readiness::{check_drains, check_plan};
use crate::workflow::survey::{Survey, unpublished_assets};

/// Dropping the future of [`Self::run`] stops waiting. Call [`Self::clean_up`] however it ends.
pub struct StackRun<'a, C> {
    context: Context<'a, C>,
    policy: &'a Policy,
    /// The deployments of a round all write to this, and [`Self::summarizer`] reads it at any time.
    memory: Rc<RefCell<Memory>>,
    change_sets: OwnChangeSets,
    /// The ids of the EKS updates that are over. Such an update never changes, so it is read only once.
    finished_updates: BTreeSet<String>,
}

/// A survey, with the plan that was made from it.
pub struct SurveyedPlan {
    pub survey: Survey,
    pub plan: Plan,
    stray_protections: Vec<Protection>,
}

impl SurveyedPlan {
    /// Whether a run would write although it had no deployment to make.
    pub fn has_drain_work(&self) -> bool {
        let handover = self.survey.inspection.handover.as_ref();
        handover.is_some_and(|handover| !handover.is_over()) || !self.stray_protections.is_empty()
    }
}

/// How a run ended that did not fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    Deployed,
    /// CloudFormation found nothing to change in any change set.
    NothingToDo,
}

impl<'a, C: Cloud> StackRun<'a, C> {
    pub fn new(
        cloud: &'a C,
        project: &'a Project,
        inputs: &'a Inputs,
        policy: &'a Policy,
        progress: &'a dyn Progress,
        run_id: u64,
    ) -> Self {
        Self {
            context: Context { cloud, project, inputs, progress, secrets: Secrets::of(&project.app) },
            policy,
            memory: Rc::default(),
            change_sets: OwnChangeSets::new(run_id),
            finished_updates: BTreeSet::new(),
        }
    }

    /// Waits until nothing runs on the stacks and their changing nodegroups, then plans what is left.
    pub async fn plan(&mut self) -> Result<SurveyedPlan, Unfinished<StackError>> {
        self.survey_and_plan().await.map_err(|error| self.stopped_by(vec![error]))
    }

    /// Finds out, before anything is written, whether a saved or shown plan still holds and can be deployed.
    pub fn preflight(&self, approved: &Plan, fresh: &SurveyedPlan) -> Result<(), Unfinished<StackError>> {
        self.require_deployable(approved, fresh).map_err(|error| self.stopped_by(vec![error]))
    }

    /// `current` saves the first survey, when one has only just been made.
    pub async fn run(
        &mut self,
        approved: &Verified,
        current: Option<SurveyedPlan>,
    ) -> Result<Finish, Unfinished<StackError>> {
        let approved = Approved { plan: approved.plan(), allowed: &self.policy.allow, purpose: self.policy.purpose };
        let mut fresh = match current {
            Some(current) => current,
            None => self.plan().await?,
        };
        loop {
            match self.decide(&approved, &fresh) {
                Action::Stop(stop) => return Err(self.stopped_by(vec![stop.into()])),
                Action::Finish => {
                    self.tidy_marks(&fresh.survey).await?;
                    let lifting = protections::lift(&self.context, &fresh.stray_protections);
                    lifting.await.map_err(|error| self.stopped_by(vec![error]))?;
                    break;
                }
                Action::Drain(tasks) => self.drain(&approved, tasks).await?,
                Action::Deploy(round) => {
                    self.tidy_marks(&fresh.survey).await?;
                    if let Err(failure) = self.deploy(&fresh.survey, &round).await {
                        return Err(self.after_failure(&approved, failure).await);
                    }
                    if is_finished_after(&round, approved.purpose, &self.memory.borrow()) {
                        break;
                    }
                }
            }
            fresh = self.plan().await?;
        }
        Ok(if self.memory.borrow().has_started { Finish::Deployed } else { Finish::NothingToDo })
    }

    /// Gives a function that says what is done and what is not. It does not borrow the run, so it works while the
    /// future of [`Self::run`] is pending, and after that has been dropped.
    pub fn summarizer(&self) -> impl Fn() -> Vec<String> + use<'a, C> {
        let project = self.context.project;
        let memory = Rc::clone(&self.memory);
        move || summary(project, &memory.borrow())
    }

    pub async fn clean_up(&self) {
        self.change_sets.clean_up(&self.context).await;
    }

    fn decide(&self, approved: &Approved<'_>, fresh: &SurveyedPlan) -> Action {
        let nodegroups = changing_nodegroups(&fresh.survey.inspection);
        let retiring = Task::all_in(&fresh.survey.inspection);
        let seen = Observation {
            fresh: &fresh.plan,
            deployed: &fresh.survey.old,
            nodegroups: &nodegroups,
            retiring: &retiring,
        };
        let decision = next_action(approved, &seen, &self.memory.borrow());
        self.memory.borrow_mut().undrained = decision.undrained;
        self.memory.borrow_mut().left = decision.left;
        self.show_stage(&decision.action, &fresh.plan);
        for notice in decision.notices {
            match notice {
                Notice::OnStack { stack, text } => self.context.show_quoted(&stack, &text),
                Notice::OnNodegroup { address, text } => self.context.progress.line(&address.to_string(), &text),
            }
        }
        decision.action
    }

    fn show_stage(&self, action: &Action, plan: &Plan) {
        let memory = self.memory.borrow();
        self.context.progress.stage(match action {
            Action::Deploy(round) => stages::of_deployments(plan, &memory, &round.deployments),
            Action::Drain(tasks) => stages::of_drains(plan, &memory, tasks),
            Action::Finish | Action::Stop(_) => return,
        });
    }

    async fn deploy(&self, survey: &Survey, round: &Round) -> Result<(), Unfinished<StackError>> {
        let deployer = Deployer {
            context: &self.context,
            allowed: &self.policy.allow,
            memory: &self.memory,
            change_sets: &self.change_sets,
            survey,
            verified: &round.verified,
        };
        // Every deployment that has started is waited for, whatever becomes of the others.
        let results = join_all(round.deployments.iter().map(|&index| deployer.deploy(index))).await;
        let errors: Vec<StackError> = results.into_iter().filter_map(Result::err).collect();
        if errors.is_empty() { Ok(()) } else { Err(self.stopped_by(errors)) }
    }

    async fn drain(&self, approved: &Approved<'_>, tasks: Vec<Task>) -> Result<(), Unfinished<StackError>> {
        let drainer =
            Drainer { context: &self.context, policy: self.policy, approved: approved.plan, memory: &self.memory };
        let errors = drainer.drain(tasks).await;
        if errors.is_empty() { Ok(()) } else { Err(self.stopped_by(errors)) }
    }

    async fn tidy_marks(&self, survey: &Survey) -> Result<(), Unfinished<StackError>> {
        let answer = unmark_those_that_stay(self.context.cloud, &survey.inspection).await;
        answer.map_err(|error| self.stopped_by(vec![StackError::during_run(error, &self.memory.borrow())]))
    }

    /// A rollback may keep the successor that the deployment made. Nobody wants that one, so it goes at once.
    async fn after_failure(
        &mut self,
        approved: &Approved<'_>,
        failure: Unfinished<StackError>,
    ) -> Unfinished<StackError> {
        if approved.plan.all_drains().is_empty() || !failure.errors.iter().any(StackError::is_completed_rollback) {
            return failure;
        }
        // If this cannot be done now, the next run does it, and the deployment's failure is the error to report.
        let Ok(fresh) = self.survey_and_plan().await else { return failure };
        let mut strays = Task::all_in(&fresh.survey.inspection);
        strays.retain(|task| task.is_left_by_rollback() && approved.plan.drains(&task.address));
        let mut errors = failure.errors;
        if let Err(unfinished) = self.drain(approved, strays).await {
            errors.extend(unfinished.errors);
        }
        self.stopped_by(errors)
    }

    async fn survey_and_plan(&mut self) -> Result<SurveyedPlan, StackError> {
        // No deployment of this run is under way during a survey, so this copy stays true.
        let memory = self.memory.borrow().clone();
        let surveyor = Surveyor { context: &self.context, memory: &memory };
        let survey = surveyor.survey_at_rest(&mut self.finished_updates).await?;
        self.context.secrets.add(&survey.inspection.secret_texts);
        let source = Source::Deployed(Box::new(self.context.inputs.clone()));
        let mut plan = planning::plan(&survey.inspection, source, self.policy);
        let access_of = |stack: &StackId| self.context.project.reading(stack);
        let cloud = self.context.cloud;
        require_own_account(cloud, &plan).await?;
        let check = async {
            check_plan(cloud, access_of, &survey.inspection, &mut plan, &self.policy.allow).await?;
            check_drains(cloud, access_of, &survey.inspection, &mut plan, self.policy).await
        };
        check.await.map_err(|error| StackError::during_run(error, &memory))?;
        // The assets of every stack are checked before the first deployment, and need not be checked again.
        if memory.done.is_empty() {
            let unpublished = self.unpublished_asset_findings(&plan).await?;
            plan.findings.splice(..0, unpublished);
            plan.allow(&self.policy.allow);
        }
        let stray_protections = protections::find_stray(&self.context, &survey.inspection).await;
        Ok(SurveyedPlan { survey, plan, stray_protections })
    }

    async fn unpublished_asset_findings(&self, plan: &Plan) -> Result<Vec<Finding>, StackError> {
        let to_run = plan.deployments.iter().filter(|deployment| self.policy.purpose.runs(deployment));
        let stacks: BTreeSet<&StackId> = to_run.map(|deployment| &deployment.stack).collect();
        let checks = stacks.into_iter().map(|id| unpublished_assets(self.context.cloud, self.context.project, id));
        Ok(try_join_all(checks).await?.into_iter().flatten().collect())
    }

    fn require_deployable(&self, approved: &Plan, fresh: &SurveyedPlan) -> Result<(), StackError> {
        let SurveyedPlan { survey, plan, .. } = fresh;
        require_covered(approved, plan, &survey.old)?;
        require_same_ssm_values(&approved.stacks, &plan.stacks)?;
        require_no_new_replacement(approved, plan, &self.policy.allow)?;
        // A blocked plan is about to be shown and refused. An error from packaging would hide its findings.
        if plan.blockers().next().is_some() {
            return Ok(());
        }
        for deployment in plan.deployments.iter().filter(|deployment| self.policy.purpose.runs(deployment)) {
            package(&self.context, survey, deployment)?;
        }
        Ok(())
    }

    fn stopped_by(&self, errors: Vec<StackError>) -> Unfinished<StackError> {
        let summary = summary(self.context.project, &self.memory.borrow());
        Unfinished { errors, summary, secrets: self.context.secrets.clone() }
    }
}

fn summary(project: &Project, memory: &Memory) -> Vec<String> {
    let mut lines = Vec::new();
    let describe = |step: &Step| format!("{}, {}", label(project, &step.stack), step.description());
    lines.extend(memory.done.iter().map(|step| format!("done: {}", describe(step))));
    lines.extend(memory.drained.values().map(|task| format!("done: the drain of {}", task.name)));
    lines.extend(memory.undrained.iter().map(|name| format!("not done: the drain of {name}")));
    lines.extend(memory.left.iter().map(|step| format!("not done: {}", describe(step))));
    lines
}
