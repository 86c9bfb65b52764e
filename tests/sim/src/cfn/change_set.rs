//! Creating, describing, executing and deleting change sets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use strum::Display;

use super::StackStatus::*;
use super::definition::{Definition, Options};
use super::events::ValidationError;
use super::placeholders::Placeholders;
use super::preview::{IMPORTED_TEMPLATE_URL, Preview};
use super::reads::describe_inputs;
use super::views::View;
use crate::error::Answer;
use crate::shape::{page, parse};
use crate::{ApiError, Caller, Environment, Origin, SiblingOutput, World};

pub(super) const MAX_TEMPLATE_BODY: usize = 51_200;
const NO_CHANGES: &str =
    "The submitted information didn't contain changes. Submit different information to create a change set.";
const NO_UPDATES: &str = "No updates are to be performed.";

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Execution {
    Unavailable,
    Available,
    ExecuteInProgress,
    ExecuteComplete,
    ExecuteFailed,
}

pub struct ChangeSet {
    pub name: String,
    pub id: String,
    pub created_by: Origin,
    pub execution: Execution,
    /// Why its creation failed.
    pub failure: Option<String>,
    pub deleted: bool,
    pub(super) stack: Option<usize>,
    pub(super) definition: Arc<Definition>,
    pub(super) ready_at: Duration,
    pub(super) parent: Option<usize>,
    pub(super) created_at: Duration,
    pub(super) validation_error: Option<ValidationError>,
    description: Option<String>,
    placeholders: Placeholders,
    include_nested: bool,
    creation_token: Option<String>,
    execution_token: Option<String>,
    plain_view: Vec<Value>,
    values_view: Vec<Value>,
    warning: Option<String>,
}

impl ChangeSet {
    pub fn template(&self) -> &str {
        &self.definition.text
    }

    pub fn has_no_changes(&self) -> bool {
        matches!(self.failure.as_deref(), Some(NO_CHANGES | NO_UPDATES))
    }

    pub fn was_executed(&self) -> bool {
        !matches!(self.execution, Execution::Available | Execution::Unavailable)
    }

    /// Whether ListChangeSets shows it and its name is taken.
    pub(super) fn is_active(&self) -> bool {
        !self.deleted && !matches!(self.execution, Execution::ExecuteComplete | Execution::ExecuteFailed)
    }

    fn status(&self, now: Duration) -> &'static str {
        match &self.failure {
            _ if now < self.ready_at => "CREATE_IN_PROGRESS",
            Some(_) => "FAILED",
            None => "CREATE_COMPLETE",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Create<'a> {
    stack_name: &'a str,
    change_set_name: &'a str,
    change_set_type: Option<&'a str>,
    template_body: Option<&'a str>,
    #[serde(rename = "TemplateURL")]
    template_url: Option<&'a str>,
    #[serde(default)]
    use_previous_template: bool,
    #[serde(default)]
    parameters: Vec<GivenParameter>,
    tags: Option<Vec<Tag>>,
    #[serde(default)]
    capabilities: Vec<String>,
    #[serde(rename = "RoleARN")]
    role: Option<String>,
    #[serde(rename = "NotificationARNs")]
    notification_arns: Option<Vec<String>>,
    rollback_configuration: Option<Value>,
    client_token: Option<String>,
    description: Option<String>,
    #[serde(default)]
    include_nested_stacks: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GivenParameter {
    parameter_key: String,
    parameter_value: Option<String>,
    #[serde(default)]
    use_previous_value: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Tag {
    key: String,
    value: String,
}

fn require(valid: bool, message: impl FnOnce() -> String) -> Result<(), ApiError> {
    if valid { Ok(()) } else { Err(ApiError::validation(message())) }
}

fn check_name(field: &str, name: &str, may_start_with_digit: bool) -> Result<(), ApiError> {
    let first = name.starts_with(|it: char| it.is_ascii_alphabetic() || may_start_with_digit && it.is_ascii_digit());
    require(first && name.len() <= 128 && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-'), || {
        format!("1 validation error detected: Value '{name}' at '{field}' failed to satisfy constraint")
    })
}

fn invalid_status(message: String) -> ApiError {
    ApiError::new(400, "InvalidChangeSetStatus", message)
}

impl Create<'_> {
    fn template(&self, world: &World, old: &Definition) -> Result<String, ApiError> {
        match (self.template_body, self.template_url, self.use_previous_template) {
            (Some(body), None, false) if body.len() > MAX_TEMPLATE_BODY => Err(ApiError::validation(format!(
                "1 validation error detected: Value at 'templateBody' failed to satisfy constraint: \
                 Member must have length less than or equal to {MAX_TEMPLATE_BODY}"
            ))),
            (Some(body), None, false) => Ok(body.into()),
            (None, Some(url), false) => world.template_at(url),
            (None, None, true) if !old.text.is_empty() => Ok(old.text.clone()),
            _ => Err(ApiError::validation("Specify exactly one of TemplateBody, TemplateURL or UsePreviousTemplate.")),
        }
    }

    /// One that is left out falls to its default, not to its previous value.
    fn parameters(&self, old: &Definition) -> Result<BTreeMap<String, String>, ApiError> {
        let value = |given: &GivenParameter| {
            let key = &given.parameter_key;
            let value =
                match (&given.parameter_value, given.use_previous_value) {
                    (Some(value), false) => Ok(value),
                    (None, true) => old.parameters.get(key).map(|it| &it.value).ok_or(
                        "Cannot specify usePreviousValue as true for a parameter key not in the previous template",
                    ),
                    _ => Err("Specify exactly one of usePreviousValue and a value"),
                };
            let refusal = |problem| ApiError::validation(format!("Invalid input for parameter key {key}. {problem}"));
            Ok((key.clone(), value.map_err(refusal)?.clone()))
        };
        self.parameters.iter().map(value).collect()
    }

    fn options(&self, old: &Options) -> Options {
        let tags = self.tags.as_ref().map(|tags| tags.iter().map(|it| (it.key.clone(), it.value.clone())).collect());
        Options {
            tags: tags.unwrap_or_else(|| old.tags.clone()),
            capabilities: self.capabilities.clone(),
            role: self.role.clone().or_else(|| old.role.clone()),
            notification_arns: self.notification_arns.clone().unwrap_or_else(|| old.notification_arns.clone()),
            rollback_configuration: self.rollback_configuration.clone().or_else(|| old.rollback_configuration.clone()),
        }
    }
}

impl World {
    pub(crate) fn answer_create_change_set(&mut self, caller: &Caller, input: &Value) -> Answer {
        let request: Create = parse(input)?;
        let (stack_name, name) = (request.stack_name, request.change_set_name);
        check_name("changeSetName", name, false)?;
        let stack = self.find_stack(&caller.environment, stack_name).ok();
        let namesake = self
            .cfn
            .change_sets
            .iter()
            .find(|it| stack.is_some() && it.stack == stack && it.name == name && it.is_active());
        if let Some(namesake) = namesake {
            if request.client_token.is_some() && namesake.creation_token == request.client_token {
                return Ok(json!({"Id": namesake.id, "StackId": namesake.definition.identity.id}));
            }
            return Err(ApiError::new(400, "AlreadyExistsException", format!("ChangeSet [{name}] already exists")));
        }
        let exists = stack.filter(|it| self.cfn.stacks[*it].status != ReviewInProgress);
        if request.change_set_type == Some("CREATE") {
            require(exists.is_none(), || {
                format!("Stack [{stack_name}] already exists and cannot be created again with the changeSet [{name}].")
            })?;
        } else {
            self.check_updatable(
                exists.ok_or_else(|| ApiError::validation(format!("Stack [{stack_name}] does not exist")))?,
            )?;
        }
        let old = match stack {
            Some(index) => self.cfn.stacks[index].definition.clone(),
            None => {
                check_name("stackName", stack_name, false)?;
                Arc::new(Definition::empty(self.new_identity(&caller.environment, stack_name)))
            }
        };
        let (text, parameters) = (request.template(self, &old)?, request.parameters(&old)?);
        let definition =
            Arc::new(self.define(old.identity.clone(), text, &parameters, request.options(&old.options))?);
        let stack = stack.unwrap_or_else(|| {
            let index = self.add_stack(old.identity.clone(), None);
            self.set_status(index, ReviewInProgress, Some("User Initiated".into()));
            index
        });
        self.check_types_stay(stack, &definition)?;
        let preview = self.preview(stack, definition.clone(), request.include_nested_stacks);
        if !self.switches.imported_template_url_fails_late
            && preview.as_ref().is_err_and(|problem| problem == IMPORTED_TEMPLATE_URL)
        {
            return Err(ApiError::validation(IMPORTED_TEMPLATE_URL));
        }

        let index = self.add_change_set(name, caller.origin, Some(stack), definition, None);
        let change_set = &mut self.cfn.change_sets[index];
        change_set.include_nested = request.include_nested_stacks;
        (change_set.description, change_set.creation_token) = (request.description, request.client_token);
        match preview {
            Ok(preview) => self.fill_change_set(index, &preview),
            Err(problem) => self.fail_change_set(index, problem),
        }
        self.validate_early(index);
        Ok(json!({"Id": self.cfn.change_sets[index].id, "StackId": old.identity.id}))
    }

    fn check_updatable(&self, index: usize) -> Result<(), ApiError> {
        let stack = &self.cfn.stacks[index];
        require(
            matches!(
                stack.status,
                ReviewInProgress
                    | CreateComplete
                    | CreateFailed
                    | UpdateComplete
                    | UpdateFailed
                    | UpdateRollbackComplete
            ),
            || format!("Stack:{} is in {} state and can not be updated.", stack.id(), stack.status),
        )
    }

    fn check_types_stay(&self, index: usize, definition: &Definition) -> Result<(), ApiError> {
        self.cfn.stacks[index].resources.iter().try_for_each(|(id, resource)| {
            require(definition.declaration(id)["Type"].as_str().is_none_or(|kind| kind == resource.kind), || {
                format!("Update of resource type is not permitted. The new template modifies resource type of the following resources: [{id}]")
            })
        })
    }

    fn add_change_set(
        &mut self,
        name: &str,
        created_by: Origin,
        stack: Option<usize>,
        definition: Arc<Definition>,
        parent: Option<usize>,
    ) -> usize {
        let id =
            definition.identity.environment.arn("cloudformation", &format!("changeSet/{name}/{}", self.ids.uuid()));
        let change_set = ChangeSet {
            name: name.into(),
            id,
            created_by,
            execution: Execution::Unavailable,
            failure: None,
            deleted: false,
            stack,
            definition,
            ready_at: self.wake_after(self.timing.change_set),
            parent,
            validation_error: None,
            description: None,
            placeholders: Placeholders::default(),
            created_at: self.now(),
            include_nested: parent.is_some(),
            creation_token: None,
            execution_token: None,
            plain_view: Vec::new(),
            values_view: Vec::new(),
            warning: None,
        };
        self.cfn.change_sets.push(change_set);
        self.cfn.change_sets.len() - 1
    }

    fn fill_change_set(&mut self, index: usize, preview: &Preview) {
        let change_set = &mut self.cfn.change_sets[index];
        change_set.warning.clone_from(&preview.warning);
        change_set.placeholders.clone_from(&preview.placeholders);
        if let Some(problem) = &preview.failure {
            self.fail_change_set(index, problem.clone());
        } else if !preview.has_changes {
            change_set.failure = Some(if preview.new.has_transform() { NO_UPDATES } else { NO_CHANGES }.into());
        } else if change_set.parent.is_none() {
            change_set.execution = Execution::Available;
        }
        for (logical_id, change) in &preview.changes {
            let ChangeSet { include_nested, created_by, .. } = self.cfn.change_sets[index];
            let nested_id = change.nested.as_ref().filter(|_| include_nested).map(|child| {
                let name = format!("{:.40}-{logical_id:.60}-{}", self.cfn.change_sets[index].name, self.ids.hex(12));
                let nested = self.add_change_set(&name, created_by, child.stack, child.new.clone(), Some(index));
                self.fill_change_set(nested, child);
                self.cfn.change_sets[nested].id.clone()
            });
            let render = |with_values| {
                View { preview, switches: &self.switches, with_values }.render(logical_id, change, nested_id.as_deref())
            };
            self.cfn.change_sets[index].plain_view.extend(render(false));
            self.cfn.change_sets[index].values_view.extend(render(true));
        }
    }

    /// The change sets above it fail too, and say no more than which of their nested ones failed.
    pub(super) fn fail_change_set(&mut self, index: usize, reason: String) {
        let change_set = &mut self.cfn.change_sets[index];
        (change_set.failure, change_set.execution) = (Some(reason), Execution::Unavailable);
        if let Some(parent) = change_set.parent {
            let id = &change_set.id;
            let pointer = format!("Nested change set {id} was not successfully created: Currently in FAILED.");
            self.fail_change_set(parent, pointer);
        }
    }

    pub(super) fn requested_change_set(&self, environment: &Environment, input: &Value) -> Result<usize, ApiError> {
        let name = input["ChangeSetName"].as_str().unwrap_or_default();
        let stack = match input["StackName"].as_str() {
            _ if name.starts_with("arn:") => None,
            Some(stack) => Some(
                self.find_stack(environment, stack)
                    .map_err(|_| ApiError::validation(format!("Stack [{stack}] does not exist")))?,
            ),
            None => {
                return Err(ApiError::validation(
                    "StackName must be specified if ChangeSetName is not specified as an ARN.",
                ));
            }
        };
        let found = self.cfn.change_sets.iter().rposition(|it| {
            let named = if stack.is_some() { it.stack == stack && it.name == name } else { it.id == name };
            named && !it.deleted && it.definition.identity.environment == *environment
        });
        found.ok_or_else(|| ApiError::new(404, "ChangeSetNotFound", format!("ChangeSet [{name}] does not exist")))
    }

    fn root_change_set(&self, index: usize) -> usize {
        self.cfn.change_sets[index].parent.map_or(index, |parent| self.root_change_set(parent))
    }

    fn summarize(&self, index: usize) -> Value {
        let (all, change_set) = (&self.cfn.change_sets, &self.cfn.change_sets[index]);
        let (identity, ready) = (&change_set.definition.identity, change_set.ready_at <= self.now());
        json!({
            "ChangeSetName": change_set.name,
            "ChangeSetId": change_set.id,
            "StackName": identity.name,
            "StackId": identity.id,
            "Description": change_set.description,
            "CreationTime": self.timestamp(change_set.created_at),
            "Status": change_set.status(self.now()),
            "StatusReason": change_set.failure.as_deref().or(change_set.parent.map(|_| "Executable from root change set")).filter(|_| ready),
            "ExecutionStatus": if ready { change_set.execution } else { Execution::Unavailable }.to_string(),
            "IncludeNestedStacks": change_set.include_nested,
            "ParentChangeSetId": change_set.parent.map(|parent| &all[parent].id),
            "RootChangeSetId": change_set.parent.map(|parent| &all[self.root_change_set(parent)].id),
        })
    }

    pub(crate) fn describe_change_set(&self, environment: &Environment, input: &Value) -> Answer {
        let index = self.requested_change_set(environment, input)?;
        let (change_set, with_values) = (&self.cfn.change_sets[index], input["IncludePropertyValues"] == true);
        let changes: &[Value] = match with_values {
            _ if self.now() < change_set.ready_at => &[],
            true => &change_set.values_view,
            false => &change_set.plain_view,
        };
        let (changes, next_token) = page(changes, input["NextToken"].as_str(), self.page_sizes.changes)?;
        let mut output = self.summarize(index);
        describe_inputs(&change_set.definition, &mut output);
        if self.switches.sibling_output != SiblingOutput::SameValue {
            change_set.placeholders.show_in(&change_set.definition, &mut output["Parameters"]);
        }
        (output["Changes"], output["NextToken"]) = (changes.into(), next_token.into());
        if with_values && change_set.failure.is_some() && self.switches.values_view_hides_failure_reason {
            output["StatusReason"] = Value::Null;
        } else if let Some(warning) =
            change_set.warning.as_ref().filter(|_| with_values && change_set.failure.is_none())
        {
            let text = "[WARN] --include-property-values option can return incomplete ChangeSet data because:";
            output["StatusReason"] = format!("{text} {warning}").into();
        }
        Ok(output)
    }

    pub(crate) fn list_change_sets(&self, environment: &Environment, input: &Value) -> Answer {
        let (stack, all) = (self.requested_stack(environment, input)?, &self.cfn.change_sets);
        let listed: Vec<_> =
            (0..all.len()).filter(|it| all[*it].stack == Some(stack) && all[*it].is_active()).collect();
        let (listed, next_token) = page(&listed, input["NextToken"].as_str(), self.page_sizes.listings)?;
        Ok(
            json!({"Summaries": listed.iter().map(|it| self.summarize(*it)).collect::<Vec<_>>(), "NextToken": next_token}),
        )
    }

    pub(crate) fn delete_change_set(&mut self, environment: &Environment, input: &Value) -> Answer {
        let index = match self.requested_change_set(environment, input) {
            Err(error) if error.status == 404 => return Ok(json!({})),
            found => found?,
        };
        let change_set = &self.cfn.change_sets[index];
        require(change_set.parent.is_none(), || "Nested change sets must be deleted from the root change set.".into())?;
        if self.now() < change_set.ready_at || change_set.execution == Execution::ExecuteInProgress {
            return Err(invalid_status(format!("Cannot delete ChangeSet [{}] while it is in progress", change_set.id)));
        }
        self.drop_change_sets(|root, _| root == index);
        Ok(json!({}))
    }

    /// Deletes the root change sets that `doomed` picks, with their nested ones.
    fn drop_change_sets(&mut self, doomed: impl Fn(usize, &ChangeSet) -> bool) {
        for index in (0..self.cfn.change_sets.len()).rev() {
            let root = self.root_change_set(index);
            if doomed(root, &self.cfn.change_sets[root]) {
                self.cfn.change_sets[index].deleted = true;
            }
        }
    }

    pub(crate) fn execute_change_set(&mut self, environment: &Environment, input: &Value) -> Answer {
        let index = self.requested_change_set(environment, input)?;
        let change_set = &self.cfn.change_sets[index];
        let token = input["ClientRequestToken"].as_str().map(str::to_owned);
        if let Some(token) = &token {
            check_name("clientRequestToken", token, true)?;
            match self
                .cfn
                .change_sets
                .iter()
                .position(|it| it.stack == change_set.stack && it.execution_token.as_ref() == Some(token))
            {
                Some(earlier) if earlier == index => return Ok(json!({})),
                Some(_) => {
                    return Err(ApiError::new(
                        400,
                        "TokenAlreadyExistsException",
                        format!("Token {token} already exists"),
                    ));
                }
                None => {}
            }
        }
        let (id, status, execution) = (&change_set.id, change_set.status(self.now()), change_set.execution);
        if status != "CREATE_COMPLETE" {
            return Err(invalid_status(format!(
                "ChangeSet [{id}] cannot be executed in its current status of [{status}]"
            )));
        }
        let Some(stack) = change_set.stack.filter(|_| execution == Execution::Available) else {
            return Err(invalid_status(format!(
                "ChangeSet [{id}] cannot be executed in its current execution status of [{execution}]"
            )));
        };
        self.check_updatable(stack)?;
        self.drop_change_sets(|root, it| root != index && it.stack == Some(stack) && !it.was_executed());
        let change_set = &mut self.cfn.change_sets[index];
        (change_set.execution, change_set.execution_token) = (Execution::ExecuteInProgress, token.clone());
        let definition = change_set.definition.clone();
        for nested in 0..self.cfn.change_sets.len() {
            if nested != index && self.root_change_set(nested) == index {
                self.cfn.change_sets[nested].execution = Execution::ExecuteComplete;
            }
        }
        (self.cfn.stacks[stack].change_set, self.cfn.stacks[stack].token) = (Some(index), token);
        self.begin_deployment(stack, definition, input["DisableRollback"] == true);
        Ok(json!({}))
    }
}
