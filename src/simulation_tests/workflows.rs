//! The user's command in a scenario. It runs the real workflows, with no files and no terminal.

use std::cell::RefCell;

use serde::Deserialize;

use super::app::{self, Layout};
use super::aws::Process;
use super::command::Command;
use super::scenario::Scenario;
use super::sides::Side;
use crate::model::nodegroup::{DesiredSize, Goal, NodegroupName, Property, Settings};
use crate::model::plan::{DeployOptions, Inputs, Kind, Plan, Route, StackId};
use crate::model::template::Template;
use crate::model::template::app::Stack;
use crate::planning::Policy;
use crate::planning::check::Purpose;
use crate::planning::sequence::Strategy;
use crate::workflow::apply::Apply;
use crate::workflow::execute::Progress;
use crate::workflow::project::Project;
use crate::workflow::update::{Wanted, update};
use crate::workflow::{Approval, CLEAN_UP_TIME, FrontEnd, WorkflowError};

pub struct Invocation<'a> {
    scenario: &'a Scenario,
    project: Project,
    inputs: Inputs,
    /// The user changes it where a stop tells them to.
    pub policy: RefCell<Policy>,
    pub saved_plan: RefCell<Option<SavedPlan>>,
}

pub struct SavedPlan {
    pub plan: Plan,
    /// The id of the process that made it.
    pub made_by: usize,
}

impl<'a> Invocation<'a> {
    pub fn of(scenario: &'a Scenario) -> Self {
        let tags = &scenario.stack_tags;
        let mut project = Project::default();
        project.app.stacks = scenario.stacks.iter().map(|stack| loaded(scenario, stack)).collect();
        let (stack_name, stacks) = match scenario.layout {
            Layout::OneStack => (Some(scenario.stacks[0].name.into()), Vec::new()),
            _ => (None, vec!["*".into()]),
        };
        let inputs = Inputs {
            stack_name,
            stacks,
            tags: tags.after.clone(),
            remove_tags: tags.before.keys().filter(|key| !tags.after.contains_key(*key)).cloned().collect(),
            deploy: DeployOptions { disable_rollback: scenario.disable_rollback, ..DeployOptions::default() },
            ..Inputs::default()
        };
        let route = if scenario.command.takes_stack_route() { Route::Stack } else { Route::Direct };
        let policy = Policy {
            strategy: Strategy { route, order: scenario.order, max_parallel: scenario.max_parallel },
            purpose: if scenario.command == Command::Prepare { Purpose::Prepare } else { Purpose::Apply },
            ..Policy::default()
        };
        Self { scenario, project, inputs, policy: policy.into(), saved_plan: RefCell::default() }
    }

    pub async fn run(&self, process: &Process<'_>) -> Result<(), WorkflowError> {
        let front_end = Unattended { process, saves_plan: self.scenario.saves_plan, saved_plan: &self.saved_plan };
        let policy = self.policy.borrow().clone();
        let apply = Apply { cloud: &process, front_end: &front_end, policy: &policy, run_id: process.id as u64 };
        let saved = self.saved_plan.borrow().as_ref().map(|saved| saved.plan.clone());
        match (self.scenario.command, saved) {
            (Command::Update, Some(saved)) => apply.saved_calls(saved).await.map(drop),
            (Command::Update, None) => {
                let (name, goal) = self.requested_update();
                update(&process, &front_end, &name, Wanted { goal, takes_newest_release: false }, &policy).await
            }
            (_, saved) => apply.templates(self.project.clone(), &self.inputs, saved).await.map(drop),
        }
    }

    fn requested_update(&self) -> (NodegroupName, Goal) {
        let stack = &self.scenario.stacks[0];
        let group = &stack.groups[0];
        let settings = |side| Settings::deserialize(group.properties.of(side)).expect("settings");
        let mut goal = Goal::between(&settings(Side::Before), &settings(Side::After));
        // `--desired-size` is the size to have now.
        goal.desired_size =
            goal.desired_size.and(settings(Side::After).scaling().desired_size).map(DesiredSize::Exactly);
        if self.scenario.has_long_past {
            goal = goal.only(|property| property.kind() != Kind::Version && *property != Property::ScalingConfig);
        }
        (NodegroupName { cluster: stack.cluster.into(), nodegroup: group.name.clone() }, goal)
    }
}

/// A pipeline that passes `--yes`, and that may keep the first sound plan for its later runs.
pub struct Unattended<'a> {
    pub process: &'a Process<'a>,
    pub saves_plan: bool,
    pub saved_plan: &'a RefCell<Option<SavedPlan>>,
}

impl FrontEnd for Unattended<'_> {
    type Error = WorkflowError;

    fn progress(&self) -> &dyn Progress {
        self.process
    }

    fn show(&self, plan: &Plan) -> Result<(), WorkflowError> {
        for finding in &plan.findings {
            self.process.line(&finding.stack.to_string(), &format!("{}: {}", finding.code, finding.message));
        }
        Ok(())
    }

    fn require_no_objection(&self, plan: &Plan) -> Result<(), WorkflowError> {
        if self.saves_plan {
            let reread = || SavedPlan {
                plan: Plan::from_json("plan.json", &plan.to_json()).expect("a plan can be read back"),
                made_by: self.process.id,
            };
            self.saved_plan.borrow_mut().get_or_insert_with(reread);
        }
        Ok(())
    }

    async fn approve(&self, _: &Plan) -> Result<Approval, WorkflowError> {
        Ok(Approval::GivenInAdvance)
    }

    async fn wait_for_writes<T>(
        &self,
        work: impl Future<Output = Result<T, impl Into<WorkflowError>>>,
        _: impl Fn() -> Vec<String>,
    ) -> Result<T, WorkflowError> {
        Box::pin(work).await.map_err(Into::into)
    }

    async fn clean_up(&self, work: impl Future<Output = ()>) {
        let _ = tokio::time::timeout(CLEAN_UP_TIME, work).await;
    }
}

/// A stack as it is read from a template or a cloud assembly.
fn loaded(scenario: &Scenario, stack: &app::Stack) -> Stack {
    let template = Template::parse("after.json", &scenario.template(stack, Side::After)).expect("a template");
    let mut loaded = Stack::new(stack_id(scenario, stack), template);
    loaded.tags = scenario.stack_tags.after.clone();
    if stack.follows_first {
        loaded.after.push(stack_id(scenario, &scenario.stacks[0]));
    }
    loaded
}

/// Only an app that spans regions names them. Any other takes the user's default.
fn stack_id(scenario: &Scenario, stack: &app::Stack) -> StackId {
    let mut id = StackId::named(stack.name);
    if scenario.layout == Layout::TwoRegions {
        id.region = Some(stack.environment.region.to_string());
    }
    id
}
