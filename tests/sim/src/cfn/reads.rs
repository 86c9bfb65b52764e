//! The calls that read stacks.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::definition::Definition;
use super::template::{Node, members};
use super::{Stack, parameters};
use crate::error::Answer;
use crate::shape::page;
use crate::{ApiError, Environment, World};

/// Adds the members that a stack and a change set describe alike.
pub(super) fn describe_inputs(definition: &Definition, output: &mut Value) {
    let options = &definition.options;
    output["Parameters"] = parameters::describe(&definition.parameters).into();
    output["Tags"] = options.tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect();
    output["Capabilities"] = options.capabilities.clone().into();
    output["NotificationARNs"] = options.notification_arns.clone().into();
    output["RollbackConfiguration"] = options.rollback_configuration.clone().unwrap_or_else(|| json!({}));
}

fn paged<T>(member: &str, items: &[T], input: &Value, size: usize, render: impl Fn(&T) -> Value) -> Answer {
    let (items, next_token) = page(items, input["NextToken"].as_str(), size)?;
    Ok(json!({member: items.iter().map(render).collect::<Value>(), "NextToken": next_token}))
}

impl World {
    pub(super) fn requested_stack(&self, environment: &Environment, input: &Value) -> Result<usize, ApiError> {
        self.find_stack(environment, input["StackName"].as_str().unwrap_or_default())
    }

    pub(crate) fn describe_stacks(&self, environment: &Environment, input: &Value, as_of: Duration) -> Answer {
        let stacks: Vec<&Stack> = match input.get("StackName") {
            Some(_) => vec![&self.cfn.stacks[self.requested_stack(environment, input)?]],
            None => self.live_stacks(environment).collect(),
        };
        paged("Stacks", &stacks, input, self.page_sizes.listings, |stack| self.describe_stack(stack, as_of))
    }

    fn describe_stack(&self, stack: &Stack, as_of: Duration) -> Value {
        let first = &stack.events[0];
        let latest = stack.own_events().rfind(|event| event.at <= as_of).unwrap_or(first);
        let outputs = stack.outputs.iter();
        let outputs: Vec<_> = outputs
            .map(|(key, it)| json!({"OutputKey": key, "OutputValue": it.value, "ExportName": it.export}))
            .collect();
        let mut output = json!({
            "StackId": stack.id(),
            "StackName": stack.name(),
            "ChangeSetId": stack.change_set.map(|it| &self.cfn.change_sets[it].id),
            "Description": stack.definition.document["Description"].as_str(),
            "CreationTime": self.timestamp(first.at),
            "LastUpdatedTime": stack.updated_at.map(|at| self.timestamp(at)),
            "StackStatus": latest.status.to_string(),
            "StackStatusReason": latest.reason,
            "DisableRollback": stack.rollback_disabled,
            "EnableTerminationProtection": stack.termination_protected,
            "Outputs": (!outputs.is_empty()).then_some(outputs),
            "RoleARN": stack.role(),
            "ParentId": stack.parent.map(|parent| self.cfn.stacks[parent].id()),
            "RootId": stack.parent.map(|parent| self.cfn.stacks[self.root_of(parent)].id()),
            "DriftInformation": {"StackDriftStatus": "NOT_CHECKED"},
        });
        describe_inputs(&stack.definition, &mut output);
        output
    }

    pub(crate) fn get_template(&self, environment: &Environment, input: &Value) -> Answer {
        let (definition, processed) = match input.get("ChangeSetName") {
            Some(_) => {
                let change_set = &self.cfn.change_sets[self.requested_change_set(environment, input)?];
                (&change_set.definition, change_set.ready_at <= self.now())
            }
            None => (&self.cfn.stacks[self.requested_stack(environment, input)?].definition, true),
        };
        let text = if processed && definition.has_transform() && input["TemplateStage"] != "Original" {
            let sections = definition.written.entries().iter().filter(|(name, _)| name != "Transform");
            &Node::Map(sections.cloned().collect()).to_json()
        } else {
            &definition.text
        };
        Ok(json!({
            "TemplateBody": text.replace(|character: char| !character.is_ascii(), "?"),
            "StagesAvailable": if processed { &["Original", "Processed"][..] } else { &["Original"] },
        }))
    }

    /// Only of a deployed stack, which is what the AWS CLI and the CDK ask for.
    pub(crate) fn get_template_summary(&self, environment: &Environment, input: &Value) -> Answer {
        if input.get("StackName").is_none() {
            return Err(ApiError::new(400, "InvalidAction", "GetTemplateSummary is simulated only with a StackName"));
        }
        let definition = &self.cfn.stacks[self.requested_stack(environment, input)?].definition;
        let document = &definition.document;
        let mut declarations = Vec::new();
        for (key, parameter) in &definition.parameters {
            let declared = &document["Parameters"][key];
            declarations.push(json!({
                "ParameterKey": key,
                "ParameterType": declared["Type"],
                "DefaultValue": declared["Default"],
                "Description": declared["Description"],
                "NoEcho": parameter.no_echo,
            }));
        }
        let types: BTreeSet<_> = members(&document["Resources"]).filter_map(|(_, it)| it["Type"].as_str()).collect();
        Ok(json!({
            "Parameters": declarations,
            "Description": document["Description"],
            "ResourceTypes": types,
            "Version": "2010-09-09",
        }))
    }

    pub(crate) fn list_stack_resources(&self, environment: &Environment, input: &Value) -> Answer {
        let resources: Vec<_> = self.cfn.stacks[self.requested_stack(environment, input)?].resources.iter().collect();
        paged("StackResourceSummaries", &resources, input, self.page_sizes.listings, |(id, resource)| {
            json!({
                "LogicalResourceId": id,
                "PhysicalResourceId": Some(&resource.physical_id).filter(|id| !id.is_empty()),
                "ResourceType": resource.kind,
                "ResourceStatus": resource.status.to_string(),
                "ResourceStatusReason": resource.reason,
                "LastUpdatedTimestamp": self.timestamp(resource.updated_at),
            })
        })
    }

    pub(crate) fn describe_stack_events(&self, environment: &Environment, input: &Value) -> Answer {
        let index = self.requested_stack(environment, input)?;
        let stack = &self.cfn.stacks[index];
        // The token counts from the oldest event, so that new events do not shift later pages.
        let end = match input["NextToken"].as_str() {
            Some(token) => token
                .parse()
                .ok()
                .filter(|end| *end <= stack.events.len())
                .ok_or_else(|| ApiError::validation("Invalid NextToken"))?,
            None => stack.events.len(),
        };
        let start = end.saturating_sub(self.page_sizes.events.max(1));
        let events = (start..end).rev().map(|position| {
            let event = &stack.events[position];
            json!({
                "EventId": format!("{}-{}-{index}-{position}", event.logical_id, event.status),
                "StackId": stack.id(),
                "StackName": stack.name(),
                "LogicalResourceId": event.logical_id,
                "PhysicalResourceId": event.physical_id,
                "ResourceType": event.kind,
                "Timestamp": self.timestamp(event.at),
                "ResourceStatus": event.status.to_string(),
                "ResourceStatusReason": event.reason,
                "ClientRequestToken": event.token,
            })
        });
        Ok(json!({"StackEvents": events.collect::<Value>(), "NextToken": (start > 0).then(|| start.to_string())}))
    }

    pub(crate) fn list_exports(&self, environment: &Environment, input: &Value) -> Answer {
        let exports: Vec<_> = self.exports(environment).collect();
        paged(
            "Exports",
            &exports,
            input,
            self.page_sizes.listings,
            |(stack, name, value)| json!({"ExportingStackId": stack.id(), "Name": name, "Value": value}),
        )
    }

    pub(crate) fn list_imports(&self, environment: &Environment, input: &Value) -> Answer {
        let export = input["ExportName"].as_str().unwrap_or_default();
        let importers = self.importers(environment, export);
        if importers.is_empty() {
            return Err(ApiError::validation(format!("Export '{export}' is not imported by any stack.")));
        }
        paged("Imports", &importers, input, self.page_sizes.listings, |name| (*name).into())
    }
}
