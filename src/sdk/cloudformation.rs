//! CloudFormation calls.

use std::collections::BTreeMap;

use aws_sdk_cloudformation::types as sdk;

use super::{Client, all_pages, change_set, incomplete};
use crate::model::change_set::ChangeSetPage;
use crate::workflow::cloud::{
    ChangeSetSummary, DeployedResource, DeployedStack, NewChangeSet, Reply, RollbackTriggers, StackEvent, StackStatus,
    Stacks, TemplateLocation,
};

fn status(status: Option<impl ToString>) -> StackStatus {
    StackStatus(status.map(|status| status.to_string()).unwrap_or_default())
}

impl Stacks for Client {
    async fn stack(&self, name: &str) -> Reply<DeployedStack> {
        const ACTION: &str = "cloudformation:DescribeStacks";
        let answer = self.pace.request(ACTION, self.cloudformation.describe_stacks().stack_name(name).send()).await?;
        let stack = answer.stacks.into_iter().flatten().next().ok_or_else(|| incomplete(ACTION))?;
        let parameters = |value: fn(&sdk::Parameter) -> Option<&str>| {
            stack.parameters().iter().filter_map(|p| Some((p.parameter_key.clone()?, value(p)?.to_owned()))).collect()
        };
        let triggers = stack.rollback_configuration().map(|configuration| RollbackTriggers {
            alarms: configuration
                .rollback_triggers()
                .iter()
                .filter_map(|t| t.arn.clone().zip(t.r#type.clone()))
                .collect(),
            monitoring_minutes: configuration.monitoring_time_in_minutes,
        });
        Ok(DeployedStack {
            arn: stack.stack_id.clone().ok_or_else(|| incomplete(ACTION))?,
            status: status(stack.stack_status()),
            status_reason: stack.stack_status_reason.clone(),
            updated_at: stack.last_updated_time.or(stack.creation_time).map(|time| time.as_secs_f64()),
            parameters: parameters(|parameter| Some(parameter.parameter_value().unwrap_or_default())),
            resolved_parameters: parameters(sdk::Parameter::resolved_value),
            tags: stack.tags().iter().filter_map(|tag| tag.key.clone().zip(tag.value.clone())).collect(),
            capabilities: stack.capabilities().iter().map(ToString::to_string).collect(),
            role_arn: stack.role_arn.clone(),
            notification_arns: stack.notification_arns().to_vec(),
            rollback_triggers: triggers.filter(|t| !t.alarms.is_empty() || t.monitoring_minutes.is_some()),
            root_arn: stack.root_id.clone(),
        })
    }

    async fn template(&self, stack: &str, change_set: Option<&str>) -> Reply<String> {
        const ACTION: &str = "cloudformation:GetTemplate";
        let request = self.cloudformation.get_template().stack_name(stack).template_stage(sdk::TemplateStage::Original);
        let request = request.set_change_set_name(change_set.map(Into::into));
        self.pace.request(ACTION, request.send()).await?.template_body.ok_or_else(|| incomplete(ACTION))
    }

    async fn resources(&self, stack: &str) -> Reply<Vec<DeployedResource>> {
        const ACTION: &str = "cloudformation:ListStackResources";
        all_pages(ACTION, async |token| {
            let request = self.cloudformation.list_stack_resources().stack_name(stack).set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            let resources = page.stack_resource_summaries.into_iter().flatten().map(|resource| DeployedResource {
                status: status(resource.resource_status),
                logical_id: resource.logical_resource_id.unwrap_or_default(),
                physical_id: resource.physical_resource_id,
                type_name: resource.resource_type.unwrap_or_default(),
            });
            Ok((resources.collect(), page.next_token))
        })
        .await
    }

    async fn events(&self, stack: &str, is_old: &dyn Fn(&StackEvent) -> bool) -> Reply<Vec<StackEvent>> {
        const ACTION: &str = "cloudformation:DescribeStackEvents";
        all_pages(ACTION, async |token| {
            let request = self.cloudformation.describe_stack_events().stack_name(stack).set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            let count = page.stack_events().len();
            let events = page.stack_events.into_iter().flatten().map(|event| StackEvent {
                status: status(event.resource_status),
                id: event.event_id.unwrap_or_default(),
                logical_id: event.logical_resource_id.unwrap_or_default(),
                physical_id: event.physical_resource_id,
                type_name: event.resource_type.unwrap_or_default(),
                reason: event.resource_status_reason,
                at: event.timestamp.map_or(0.0, |time| time.as_secs_f64()),
                token: event.client_request_token,
            });
            let new: Vec<_> = events.take_while(|event| !is_old(event)).collect();
            let next = page.next_token.filter(|_| new.len() == count);
            Ok((new, next))
        })
        .await
    }

    async fn exports(&self) -> Reply<BTreeMap<String, String>> {
        const ACTION: &str = "cloudformation:ListExports";
        let exports = all_pages(ACTION, async |token| {
            let request = self.cloudformation.list_exports().set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            Ok((page.exports.into_iter().flatten().filter_map(|e| e.name.zip(e.value)).collect(), page.next_token))
        });
        Ok(exports.await?.into_iter().collect())
    }

    async fn importers(&self, export: &str) -> Reply<Vec<String>> {
        const ACTION: &str = "cloudformation:ListImports";
        let importers = all_pages(ACTION, async |token| {
            let request = self.cloudformation.list_imports().export_name(export).set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            Ok((page.imports.unwrap_or_default(), page.next_token))
        });
        match importers.await {
            // An export that nothing imports is an error to CloudFormation.
            Err(error) if error.message.contains("is not imported") || error.message.contains("does not exist") => {
                Ok(Vec::new())
            }
            answer => answer,
        }
    }

    async fn change_sets(&self, stack: &str) -> Reply<Vec<ChangeSetSummary>> {
        const ACTION: &str = "cloudformation:ListChangeSets";
        all_pages(ACTION, async |token| {
            let request = self.cloudformation.list_change_sets().stack_name(stack).set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            let summaries = page.summaries.into_iter().flatten();
            let summaries =
                summaries.filter_map(|s| Some(ChangeSetSummary { name: s.change_set_name?, arn: s.change_set_id? }));
            Ok((summaries.collect(), page.next_token))
        })
        .await
    }

    async fn create_change_set(&self, change_set: &NewChangeSet) -> Reply<String> {
        const ACTION: &str = "cloudformation:CreateChangeSet";
        let new = change_set.clone();
        let parameters = new.parameters.into_iter().map(|(key, value)| {
            let keeps = value.is_none().then_some(true);
            sdk::Parameter::builder()
                .parameter_key(key)
                .set_parameter_value(value)
                .set_use_previous_value(keeps)
                .build()
        });
        let tags = new.tags.into_iter().map(|(key, value)| sdk::Tag::builder().key(key).value(value).build());
        let triggers = new.rollback_triggers.map(|triggers| {
            let alarms = triggers
                .alarms
                .into_iter()
                .map(|(arn, kind)| sdk::RollbackTrigger::builder().arn(arn).r#type(kind).build());
            let builder =
                sdk::RollbackConfiguration::builder().set_monitoring_time_in_minutes(triggers.monitoring_minutes);
            builder.set_rollback_triggers(Some(alarms.collect())).build()
        });
        let request = self
            .cloudformation
            .create_change_set()
            .stack_name(new.stack)
            .client_token(&new.name)
            .change_set_name(new.name)
            .description(new.description)
            .change_set_type(if new.creates_stack { sdk::ChangeSetType::Create } else { sdk::ChangeSetType::Update })
            .include_nested_stacks(new.include_nested_stacks)
            .set_parameters(Some(parameters.collect()))
            .set_tags(Some(tags.collect()))
            .set_capabilities(Some(new.capabilities.iter().map(|name| name.as_str().into()).collect()))
            .set_role_arn(new.role_arn)
            .set_notification_arns(Some(new.notification_arns))
            .set_rollback_configuration(triggers);
        let request = match new.template {
            TemplateLocation::Body(text) => request.template_body(text),
            TemplateLocation::Url(url) => request.template_url(url),
        };
        self.pace.request(ACTION, request.send()).await?.id.ok_or_else(|| incomplete(ACTION))
    }

    async fn change_set(&self, stack: Option<&str>, name: &str, with_values: bool) -> Reply<Vec<ChangeSetPage>> {
        const ACTION: &str = "cloudformation:DescribeChangeSet";
        all_pages(ACTION, async |token| {
            let request = self.cloudformation.describe_change_set().change_set_name(name).set_next_token(token);
            let request =
                request.set_stack_name(stack.map(Into::into)).set_include_property_values(with_values.then_some(true));
            let page = self.pace.request(ACTION, request.send()).await?;
            let next = page.next_token.clone();
            Ok((vec![change_set::read(page)], next))
        })
        .await
    }

    async fn change_set_problems(&self, arn: &str) -> Reply<Vec<String>> {
        const ACTION: &str = "cloudformation:DescribeEvents";
        all_pages(ACTION, async |token| {
            let failed = sdk::EventFilter::builder().failed_events(true).build();
            let request = self.cloudformation.describe_events().change_set_name(arn).filters(failed);
            let page = self.pace.request(ACTION, request.set_next_token(token).send()).await?;
            let problems = page.operation_events().iter().filter_map(|event| {
                let reason = event.validation_status_reason().or(event.resource_status_reason())?;
                let place = event.validation_path().or(event.logical_resource_id()).unwrap_or("the template");
                Some(format!("{place}: {reason}"))
            });
            Ok((problems.collect(), page.next_token))
        })
        .await
    }

    async fn execute_change_set(&self, arn: &str, token: &str, disable_rollback: bool) -> Reply<()> {
        // The API's documented default for DisableRollback is doubtful, so it is always sent.
        let request = self.cloudformation.execute_change_set().change_set_name(arn).disable_rollback(disable_rollback);
        self.pace.request("cloudformation:ExecuteChangeSet", request.client_request_token(token).send()).await.map(drop)
    }

    async fn delete_change_set(&self, stack: &str, name: &str) -> Reply<()> {
        let request = self.cloudformation.delete_change_set().stack_name(stack).change_set_name(name);
        self.pace.request("cloudformation:DeleteChangeSet", request.send()).await.map(drop)
    }
}
