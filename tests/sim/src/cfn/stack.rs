//! A stack, its resources and its events.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use strum::{Display, IntoStaticStr};

use super::definition::{Definition, Identity};
use super::operation::Operation;
use super::references::SsmValues;
use super::{Tags, schema};
use crate::{ApiError, Environment, World};

/// The status of a stack or of one of its resources. Prints as CloudFormation spells it.
#[derive(Clone, Copy, Debug, Default, Display, IntoStaticStr, PartialEq, Eq)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum StackStatus {
    #[default]
    ReviewInProgress,
    CreateInProgress,
    CreateComplete,
    CreateFailed,
    RollbackInProgress,
    RollbackComplete,
    RollbackFailed,
    UpdateInProgress,
    UpdateCompleteCleanupInProgress,
    UpdateComplete,
    UpdateFailed,
    UpdateRollbackInProgress,
    UpdateRollbackCompleteCleanupInProgress,
    UpdateRollbackComplete,
    UpdateRollbackFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
    DeleteSkipped,
}

impl StackStatus {
    pub fn is_in_progress(self) -> bool {
        self != Self::ReviewInProgress && <&str>::from(self).ends_with("_IN_PROGRESS")
    }

    pub fn is_failed(self) -> bool {
        <&str>::from(self).ends_with("_FAILED")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub kind: String,
    /// Empty when its creation failed before it got one.
    pub physical_id: String,
    /// As last deployed: resolved, with every scalar a string.
    pub properties: Value,
    pub status: StackStatus,
    /// The properties with a reference in place of each secret. This is what CloudFormation compares and shows.
    pub(super) compared: Value,
    pub(super) ssm_values: SsmValues,
    pub(super) reason: Option<String>,
    pub(super) updated_at: Duration,
    pub(super) attributes: BTreeMap<String, String>,
    pub(super) stack_tags: Tags,
    pub(super) needs: Vec<String>,
    pub(super) imports: BTreeSet<String>,
    pub(super) retained_on_delete: bool,
    pub(super) retained_on_replace: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub value: String,
    pub export: Option<String>,
    pub(super) imports: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct StackEvent {
    pub at: Duration,
    /// The stack's name, in an event of the stack itself.
    pub logical_id: String,
    pub physical_id: String,
    pub kind: String,
    pub status: StackStatus,
    pub reason: Option<String>,
    pub token: Option<String>,
}

pub struct Stack {
    pub status: StackStatus,
    pub resources: BTreeMap<String, Resource>,
    pub outputs: BTreeMap<String, Output>,
    /// Oldest first.
    pub events: Vec<StackEvent>,
    /// The first thing that went wrong in the latest deployment; for a nested stack's failure, its own cause.
    pub failure: Option<String>,
    pub(super) definition: Arc<Definition>,
    pub(super) operation: Option<Operation>,
    pub(super) parent: Option<usize>,
    /// The change set that was executed last.
    pub(super) change_set: Option<usize>,
    pub(super) token: Option<String>,
    pub(super) rollback_disabled: bool,
    pub(super) termination_protected: bool,
    pub(super) updated_at: Option<Duration>,
}

impl Stack {
    pub fn name(&self) -> &str {
        &self.definition.identity.name
    }

    pub fn id(&self) -> &str {
        &self.definition.identity.id
    }

    pub fn environment(&self) -> &Environment {
        &self.definition.identity.environment
    }

    /// The deployed template, byte for byte.
    pub fn template(&self) -> &str {
        &self.definition.text
    }

    /// The real values, NoEcho ones too.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        self.definition.parameters.iter().map(|(key, it)| (key.clone(), it.value.clone())).collect()
    }

    pub fn tags(&self) -> &BTreeMap<String, String> {
        &self.definition.options.tags
    }

    pub fn capabilities(&self) -> &[String] {
        &self.definition.options.capabilities
    }

    pub fn role(&self) -> Option<&str> {
        self.definition.options.role.as_deref()
    }

    pub fn notification_arns(&self) -> &[String] {
        &self.definition.options.notification_arns
    }

    pub fn rollback_configuration(&self) -> Option<&Value> {
        self.definition.options.rollback_configuration.as_ref()
    }

    /// The exports that it uses.
    pub fn imports(&self) -> BTreeSet<&String> {
        let of_outputs = self.outputs.values().flat_map(|output| &output.imports);
        self.resources.values().flat_map(|resource| &resource.imports).chain(of_outputs).collect()
    }

    pub(super) fn own_events(&self) -> impl DoubleEndedIterator<Item = &StackEvent> {
        self.events.iter().filter(|event| event.physical_id == self.id())
    }
}

impl World {
    pub(super) fn new_identity(&mut self, environment: &Environment, name: &str) -> Identity {
        let id = environment.arn("cloudformation", &format!("stack/{name}/{}", self.ids.uuid()));
        Identity { environment: environment.clone(), name: name.into(), id }
    }

    pub(super) fn add_stack(&mut self, identity: Identity, parent: Option<usize>) -> usize {
        self.cfn.stacks.push(Stack {
            status: StackStatus::ReviewInProgress,
            resources: BTreeMap::new(),
            outputs: BTreeMap::new(),
            events: Vec::new(),
            failure: None,
            definition: Arc::new(Definition::empty(identity)),
            operation: None,
            parent,
            change_set: None,
            token: None,
            rollback_disabled: false,
            termination_protected: false,
            updated_at: None,
        });
        self.cfn.stacks.len() - 1
    }

    /// A deleted stack is found by its id alone.
    pub(super) fn find_stack(&self, environment: &Environment, name_or_id: &str) -> Result<usize, ApiError> {
        let found = self.cfn.stacks.iter().position(|stack| {
            let named = stack.name() == name_or_id && stack.status != StackStatus::DeleteComplete;
            (named || stack.id() == name_or_id) && stack.environment() == environment
        });
        found.ok_or_else(|| ApiError::validation(format!("Stack with id {name_or_id} does not exist")))
    }

    pub(super) fn live_stacks(&self, environment: &Environment) -> impl Iterator<Item = &Stack> {
        self.cfn
            .stacks
            .iter()
            .filter(move |it| it.environment() == environment && it.status != StackStatus::DeleteComplete)
    }

    pub(super) fn nested_stack(&self, resource: &Resource) -> Option<usize> {
        (resource.kind == schema::STACK)
            .then(|| self.cfn.stacks.iter().position(|it| it.id() == resource.physical_id))?
    }

    pub(super) fn root_of(&self, stack: usize) -> usize {
        self.cfn.stacks[stack].parent.map_or(stack, |parent| self.root_of(parent))
    }

    pub(super) fn set_status(&mut self, index: usize, status: StackStatus, reason: Option<String>) {
        let stack = &mut self.cfn.stacks[index];
        stack.status = status;
        let (name, physical_id) = (stack.name().to_owned(), stack.id().to_owned());
        self.emit(
            index,
            &name,
            &Resource { kind: schema::STACK.into(), physical_id, status, reason, ..Resource::default() },
        );
    }

    /// Records the resource's status as an event.
    pub(super) fn emit(&mut self, index: usize, logical_id: &str, resource: &Resource) {
        let event = StackEvent {
            at: self.now(),
            logical_id: logical_id.into(),
            physical_id: resource.physical_id.clone(),
            kind: resource.kind.clone(),
            status: resource.status,
            reason: resource.reason.clone(),
            token: self.cfn.stacks[self.root_of(index)].token.clone(),
        };
        self.cfn.stacks[index].events.push(event);
    }
}
