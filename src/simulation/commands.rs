//! The commands, put together as `cli` does it, but with no files and no terminal.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::app::{self, Layout};
use super::aws::Process;
use super::scenario::{Command, Scenario, Side};
use crate::check::{Purpose, Verified, verify};
use crate::cloud::{Access, Cloud};
use crate::error::Error;
use crate::execute::Progress;
use crate::execute::direct::DirectRun;
use crate::execute::stack::StackRun;
use crate::nodegroup::{DesiredSize, Goal, NodegroupName, Settings};
use crate::plan::{DeployOptions, Inputs, Plan, Route, Source, StackId};
use crate::planner::{self, Policy};
use crate::sequence::Strategy;
use crate::target::Project;
use crate::template::Template;
use crate::template::app::Stack;
use crate::{inspect, survey};

pub struct Invocation<'a> {
    scenario: &'a Scenario,
    project: Project,
    inputs: Inputs,
    policy: Policy,
    pub saved_plan: RefCell<Option<Plan>>,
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
            allow: Vec::new(),
            purpose: if scenario.command == Command::Prepare { Purpose::Prepare } else { Purpose::Apply },
        };
        Self { scenario, project, inputs, policy, saved_plan: RefCell::default() }
    }

    pub async fn run(&self, process: &Process<'_>) -> Result<(), Error> {
        let (mut project, saved) = (self.project.clone(), self.saved_plan.borrow().clone());
        survey::bind(&process, &mut project).await?;
        if self.policy.strategy.route == Route::Stack {
            return self.deploy(process, &project, saved).await;
        }
        let plan = match saved {
            Some(saved) => saved,
            None if self.scenario.command == Command::Update => self.plan_update(process).await?,
            None => {
                let survey = survey::templates(&process, &project, &self.inputs, Route::Direct).await?;
                planner::plan(&survey.inspection, Source::Deployed(Box::new(self.inputs.clone())), &self.policy)
            }
        };
        let mut clients = BTreeMap::new();
        for stack in plan.nodegroups.iter().map(|nodegroup| &nodegroup.address.stack) {
            clients.insert(stack.clone(), process.client(&Access::own(stack.region.clone())).await?);
        }
        DirectRun::new(&self.show(plan, process)?, |stack| &clients[stack], process).run().await
    }

    async fn plan_update(&self, process: &Process<'_>) -> Result<Plan, Error> {
        let stack = &self.scenario.stacks[0];
        let group = &stack.groups[0];
        let settings = |side| Settings::deserialize(group.properties.of(side)).expect("settings");
        let mut goal = Goal::between(&settings(Side::Before), &settings(Side::After));
        // `--desired-size` is the size to have now.
        goal.desired_size =
            goal.desired_size.and(settings(Side::After).scaling().desired_size).map(DesiredSize::Exactly);
        let name = NodegroupName { cluster: stack.cluster.into(), nodegroup: group.name.clone() };
        let reading = survey::read_nodegroup(&process, &name).await?;
        Ok(planner::plan(&inspect::requested(goal, reading), Source::Update, &self.policy))
    }

    async fn deploy(&self, process: &Process<'_>, project: &Project, saved: Option<Plan>) -> Result<(), Error> {
        let run = StackRun::new(&process, project, &self.inputs, &self.policy, process, process.id);
        let (survey, plan) = run.plan().await?;
        run.preflight(saved.as_ref().unwrap_or(&plan), &survey, &plan)?;
        let approved = self.show(plan.clone(), process)?;
        if !plan.deployments.iter().any(|deployment| self.policy.purpose.runs(deployment)) {
            return Ok(());
        }
        let result = run.run(&approved, Some((survey, plan))).await;
        let _ = tokio::time::timeout(Duration::from_secs(20), run.clean_up()).await;
        result.map(drop)
    }

    fn show(&self, plan: Plan, process: &Process<'_>) -> Result<Verified, Error> {
        for finding in &plan.findings {
            process.line(&finding.stack.to_string(), &format!("{}: {}", finding.code, finding.message));
        }
        let verified = verify(plan, &self.policy.allow)?;
        if self.scenario.saves_plan {
            let reread = || Plan::from_json("plan.json", &verified.plan().to_json()).expect("a plan can be read back");
            self.saved_plan.borrow_mut().get_or_insert_with(reread);
        }
        Ok(verified)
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
