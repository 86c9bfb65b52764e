//! DescribeEvents, which groups events by operation, and the early validation that only it explains.

use std::time::Duration;

use serde_json::{Value, json};

use super::StackStatus::*;
use super::{Stack, StackEvent, schema};
use crate::error::Answer;
use crate::ids::Ids;
use crate::shape::page;
use crate::{ApiError, Environment, World};

const EARLY_VALIDATION_FAILED: &str = "The following hook(s)/validation failed: \
    [AWS::EarlyValidation::PropertyValidation]. To troubleshoot Early Validation errors, \
    use the DescribeEvents API for detailed failure information.";

pub(crate) struct ValidationError {
    logical_id: String,
    reason: String,
}

/// The creation of a change set, or one deployment, rollback or deletion.
struct OperationEvents {
    id: String,
    kind: &'static str,
    stack_id: String,
    started_at: Duration,
    /// Oldest first.
    events: Vec<Value>,
}

impl OperationEvents {
    fn new(kind: &'static str, stack_id: &str, started_at: Duration, name: &str) -> Self {
        let id = Ids::derived_from((stack_id, name)).uuid();
        Self { id, kind, stack_id: stack_id.into(), started_at, events: Vec::new() }
    }

    fn add(&mut self, mut event: Value) {
        event["EventId"] = Ids::derived_from((&self.id, self.events.len())).uuid().into();
        event["StackId"] = self.stack_id.as_str().into();
        event["OperationId"] = self.id.as_str().into();
        event["OperationType"] = self.kind.into();
        self.events.push(event);
    }
}

fn operation_begun_by(event: &StackEvent) -> Option<&'static str> {
    match event.status {
        CreateInProgress => Some("CREATE_STACK"),
        UpdateInProgress => Some("UPDATE_STACK"),
        DeleteInProgress => Some("DELETE_STACK"),
        RollbackInProgress | UpdateRollbackInProgress => Some("ROLLBACK"),
        _ => None,
    }
}

fn is_failure(event: &Value) -> bool {
    event["EventType"] == "VALIDATION_ERROR" || event["EventType"] == "PROVISIONING_ERROR"
}

impl World {
    /// Makes the next change set fail, with a reason that only DescribeEvents gives. If one of its nested change sets
    /// has the resource, that one fails. Plant two to fail two change sets.
    pub fn fail_early_validation(&mut self, logical_id: &str, reason: &str) {
        let error = ValidationError { logical_id: logical_id.into(), reason: reason.into() };
        self.cfn.planted_validation_errors.push_back(error);
    }

    /// `root` was just created, so the change sets after it are its nested ones.
    pub(super) fn validate_early(&mut self, root: usize) {
        let Some(error) = self.cfn.planted_validation_errors.pop_front() else { return };
        let all = &mut self.cfn.change_sets;
        let index = (root..all.len()).find(|it| all[*it].definition.declares(&error.logical_id)).unwrap_or(root);
        all[index].validation_error = Some(error);
        self.fail_change_set(index, EARLY_VALIDATION_FAILED.into());
    }

    pub(crate) fn describe_events(&self, environment: &Environment, input: &Value) -> Answer {
        let mut events = self.requested_operation(environment, input)?.map(|it| it.events).unwrap_or_default();
        if input["Filters"]["FailedEvents"] == true {
            events.retain(is_failure);
        }
        events.reverse();
        let (events, next_token) = page(&events, input["NextToken"].as_str(), self.page_sizes.events)?;
        Ok(json!({"OperationEvents": events, "NextToken": next_token}))
    }

    /// A stack's name alone stands for its latest operation.
    fn requested_operation(
        &self,
        environment: &Environment,
        input: &Value,
    ) -> Result<Option<OperationEvents>, ApiError> {
        let (has_stack, change_set) = (input["StackName"].is_string(), input["ChangeSetName"].as_str());
        if change_set.is_some_and(|name| has_stack || name.starts_with("arn:")) {
            return Ok(Some(self.creation_of(self.requested_change_set(environment, input)?)));
        }
        if let Some(id) = input["OperationId"].as_str() {
            let stacks = (0..self.cfn.stacks.len()).filter(|it| self.cfn.stacks[*it].environment() == environment);
            return Ok(stacks.flat_map(|stack| self.operations_on(stack)).find(|operation| operation.id == id));
        }
        if !has_stack {
            return Err(ApiError::validation("One of ChangeSetName, OperationId or StackName must be specified"));
        }
        let operations = self.operations_on(self.requested_stack(environment, input)?);
        Ok(operations.into_iter().max_by_key(|operation| operation.started_at))
    }

    fn operations_on(&self, stack: usize) -> Vec<OperationEvents> {
        let change_sets = (0..self.cfn.change_sets.len()).filter(|it| self.cfn.change_sets[*it].stack == Some(stack));
        change_sets.map(|index| self.creation_of(index)).chain(self.deployments_of(&self.cfn.stacks[stack])).collect()
    }

    fn creation_of(&self, index: usize) -> OperationEvents {
        let change_set = &self.cfn.change_sets[index];
        let (definition, started_at) = (&change_set.definition, change_set.created_at);
        let stack_event = |at: Duration, status: &str| {
            json!({
                "EventType": "STACK_EVENT",
                "OperationStatus": status,
                "LogicalResourceId": definition.identity.name,
                "ResourceType": schema::STACK,
                "Timestamp": self.timestamp(at),
            })
        };
        let mut operation =
            OperationEvents::new("CREATE_CHANGESET", &definition.identity.id, started_at, &change_set.id);
        operation.add(stack_event(started_at, "IN_PROGRESS"));
        if self.now() < change_set.ready_at {
            return operation;
        }
        if let Some(ValidationError { logical_id, reason }) = &change_set.validation_error {
            operation.add(json!({
                "EventType": "VALIDATION_ERROR",
                "LogicalResourceId": logical_id,
                "ResourceType": definition.declaration(logical_id)["Type"],
                "Timestamp": self.timestamp(change_set.ready_at),
                "ValidationFailureMode": "FAIL",
                "ValidationName": "PROPERTY_VALIDATION",
                "ValidationStatus": "FAILED",
                "ValidationStatusReason": reason,
                "ValidationPath": format!("/Resources/{logical_id}/Properties"),
            }));
        }
        let status = if change_set.failure.is_some() { "FAILED" } else { "SUCCEEDED" };
        operation.add(stack_event(change_set.ready_at, status));
        operation
    }

    fn deployments_of(&self, stack: &Stack) -> Vec<OperationEvents> {
        let mut operations = Vec::new();
        for (position, event) in stack.events.iter().enumerate() {
            let is_own = event.physical_id == stack.id();
            if is_own && let Some(kind) = operation_begun_by(event) {
                operations.push(OperationEvents::new(kind, stack.id(), event.at, &position.to_string()));
            }
            let Some(operation) = operations.last_mut() else { continue };
            let (event_type, operation_status) = match (is_own, event.status.is_failed()) {
                (true, true) => ("STACK_EVENT", Some("FAILED")),
                (true, false) if event.status.is_in_progress() => ("STACK_EVENT", Some("IN_PROGRESS")),
                (true, false) => ("STACK_EVENT", Some("SUCCEEDED")),
                (false, true) => ("PROVISIONING_ERROR", None),
                (false, false) => ("PROGRESS_EVENT", None),
            };
            operation.add(json!({
                "EventType": event_type,
                "OperationStatus": operation_status,
                "LogicalResourceId": event.logical_id,
                "PhysicalResourceId": event.physical_id,
                "ResourceType": event.kind,
                "Timestamp": self.timestamp(event.at),
                "ResourceStatus": event.status.to_string(),
                "ResourceStatusReason": event.reason,
                "ClientRequestToken": event.token,
            }));
        }
        operations
    }
}
