//! Deploying a template as the user would, with `aws cloudformation deploy`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::change_set::MAX_TEMPLATE_BODY;
use super::{StackStatus, Tags};
use crate::shape::without_nulls;
use crate::{Action, ApiError, Environment, World};

const LARGE_TEMPLATES: &str = "user-templates";

/// A parameter that is left out keeps its deployed value, and so do the tags when none is given.
#[derive(Clone, Debug)]
pub struct Deployment {
    pub stack: String,
    pub template: String,
    /// None for the home environment.
    pub environment: Option<Environment>,
    parameters: BTreeMap<String, String>,
    tags: Option<Tags>,
    rollback_disabled: bool,
    members: Value,
}

impl Deployment {
    /// Has every capability, and includes nested stacks.
    pub fn new(stack: &str, template: &str) -> Self {
        let capabilities = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"];
        Self {
            stack: stack.into(),
            template: template.into(),
            environment: None,
            parameters: BTreeMap::new(),
            tags: None,
            rollback_disabled: false,
            members: json!({"Capabilities": capabilities, "IncludeNestedStacks": true}),
        }
    }

    pub fn parameter(mut self, key: &str, value: &str) -> Self {
        self.parameters.insert(key.into(), value.into());
        self
    }

    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.tags.get_or_insert_default().insert(key.into(), value.into());
        self
    }

    pub fn role(self, arn: &str) -> Self {
        self.with("RoleARN", arn.into())
    }

    pub fn capabilities(self, capabilities: &[&str]) -> Self {
        self.with("Capabilities", capabilities.into())
    }

    pub fn disable_rollback(self) -> Self {
        Self { rollback_disabled: true, ..self }
    }

    /// Sets any other member of CreateChangeSet, such as `NotificationARNs`.
    pub fn with(mut self, member: &str, value: Value) -> Self {
        self.members[member] = value;
        self
    }
}

/// How a deployment stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployed {
    pub status: StackStatus,
    /// The first thing that went wrong.
    pub failure: Option<String>,
    /// False when CloudFormation found nothing to do.
    pub executed: bool,
}

impl Deployed {
    pub fn succeeded(&self) -> bool {
        !self.executed || matches!(self.status, StackStatus::CreateComplete | StackStatus::UpdateComplete)
    }

    #[track_caller]
    pub fn assert_succeeded(&self) {
        assert!(self.succeeded(), "{self:?}");
    }

    #[track_caller]
    pub fn assert_failed_with(&self, text: &str) {
        assert!(!self.succeeded() && self.failure.as_ref().is_some_and(|it| it.contains(text)), "{self:?}");
    }
}

impl World {
    /// Creates or updates a stack, and moves time on until that ends or has to wait for the test: for a held update, or
    /// for a function to run. Panics if CloudFormation refuses the request; see [`Self::start_deployment`].
    #[track_caller]
    pub fn deploy(&mut self, deployment: &Deployment) -> Deployed {
        let executed = self.start_deployment(deployment).expect("CloudFormation accepts the deployment");
        self.run_until(|world| !world.standing(deployment, executed).status.is_in_progress());
        self.standing(deployment, executed)
    }

    /// Creates and executes a change set. Returns false if it had no changes.
    pub fn start_deployment(&mut self, deployment: &Deployment) -> Result<bool, ApiError> {
        let id = self.create_change_set(&format!("user-deploy-{}", self.cfn.change_sets.len()), deployment)?;
        let change_set = self.cfn.change_sets.iter().find(|it| it.id == id).expect("it was just created");
        let (executes, input) = (
            !change_set.has_no_changes(),
            json!({"ChangeSetName": id, "DisableRollback": deployment.rollback_disabled}),
        );
        if let Some(failure) = change_set.failure.as_ref().filter(|_| executes) {
            return Err(ApiError::validation(failure));
        }
        let action = if executes { Action::ExecuteChangeSet } else { Action::DeleteChangeSet };
        self.within(&self.environment_of(deployment), |world| world.call_as_someone_else(action, input))?;
        Ok(executes)
    }

    /// Creates a change set, moves time on until it can be read, and returns its id.
    pub fn create_change_set(&mut self, name: &str, deployment: &Deployment) -> Result<String, ApiError> {
        let Deployment { stack, template, parameters, tags, members, .. } = deployment;
        let environment = self.environment_of(deployment);
        let deployed = self.find_stack(&environment, stack).ok().map(|index| &self.cfn.stacks[index]);
        let deployed = deployed.filter(|stack| stack.status != StackStatus::ReviewInProgress);
        let mut given: Vec<_> =
            parameters.iter().map(|(key, value)| json!({"ParameterKey": key, "ParameterValue": value})).collect();
        if let Some(previous) = deployed.map(|it| &it.definition.parameters).filter(|it| !it.is_empty()) {
            let declared = &self.parse_template(template)?.to_value()["Parameters"];
            let kept = previous.keys().filter(|key| !parameters.contains_key(*key) && declared.get(key).is_some());
            given.extend(kept.map(|key| json!({"ParameterKey": key, "UsePreviousValue": true})));
        }
        let mut input = members.clone();
        input["StackName"] = stack.as_str().into();
        input["ChangeSetName"] = name.into();
        input["ChangeSetType"] = if deployed.is_some() { "UPDATE" } else { "CREATE" }.into();
        input["Parameters"] = given.into();
        if let Some(tags) = tags {
            input["Tags"] = tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect();
        }
        if template.len() <= MAX_TEMPLATE_BODY {
            input["TemplateBody"] = template.as_str().into();
        } else {
            self.add_object(LARGE_TEMPLATES, name, template);
            input["TemplateURL"] = format!("{}/{LARGE_TEMPLATES}/{name}", self.endpoint).into();
        }
        let answer = self
            .within(&environment, |world| world.call_as_someone_else(Action::CreateChangeSet, without_nulls(input)))?;
        self.advance_to(self.now() + self.timing.change_set);
        Ok(answer["Id"].as_str().unwrap_or_default().into())
    }

    pub(crate) fn standing(&self, deployment: &Deployment, executed: bool) -> Deployed {
        let stack = &self.cfn.stacks
            [self.find_stack(&self.environment_of(deployment), &deployment.stack).expect("the stack exists")];
        Deployed { status: stack.status, failure: stack.failure.clone().filter(|_| executed), executed }
    }

    fn environment_of(&self, deployment: &Deployment) -> Environment {
        deployment.environment.clone().unwrap_or_else(|| self.home.clone())
    }
}
