//! AWS::CloudFormation::Stack.

use std::sync::Arc;
use std::task::Poll;

use serde_json::Value;

use super::{Site, Started, Wait};
use crate::World;
use crate::cfn::Resource;
use crate::cfn::definition::{Definition, Identity, Options};
use crate::cfn::template::{members, texts};

impl World {
    /// What a parent's resolved properties make of its child.
    pub(in crate::cfn) fn define_nested(
        &self,
        parent: &Definition,
        identity: Identity,
        properties: &Value,
    ) -> Result<Definition, String> {
        let text = self.template_at(properties["TemplateURL"].as_str().unwrap_or_default()).map_err(|it| it.message)?;
        let mut given = std::collections::BTreeMap::new();
        for (key, value) in members(&properties["Parameters"]) {
            let value =
                value.as_str().ok_or("Value of property Parameters must be an object with String properties")?;
            given.insert(key.clone(), value.into());
        }
        let mut options = Options { rollback_configuration: None, ..parent.options.clone() };
        let own_tags = properties["Tags"].as_array().into_iter().flatten();
        options.tags.extend(own_tags.map(|tag| (texts(&tag["Key"]).collect(), texts(&tag["Value"]).collect())));
        self.define(identity, text, &given, options).map_err(|error| error.message)
    }

    pub(in crate::cfn) fn nested_identity(&mut self, parent: &Identity, logical_id: &str) -> Identity {
        let name = format!("{:.50}-{logical_id:.60}-{}", parent.name, self.ids.hex(12).to_uppercase());
        self.new_identity(&parent.environment, &name)
    }

    pub(super) fn create_nested_stack(&mut self, site: &Site, new: &mut Resource) -> Started {
        let identity = self.nested_identity(&site.definition.identity, site.logical_id);
        let definition = self.define_nested(site.definition, identity.clone(), &new.properties)?;
        new.physical_id = identity.id.clone();
        let child = self.add_stack(identity, Some(site.stack));
        self.deploy_nested(site, child, definition)
    }

    pub(super) fn update_nested_stack(&mut self, site: &Site, new: &Resource) -> Started {
        let child = self.nested_stack(new).ok_or("The nested stack does not exist")?;
        if site.rolling_back {
            self.begin_rollback(child, None);
            return Ok(Wait::Stack(child));
        }
        let identity = self.cfn.stacks[child].definition.identity.clone();
        let definition = self.define_nested(site.definition, identity, &new.properties)?;
        self.deploy_nested(site, child, definition)
    }

    fn deploy_nested(&mut self, site: &Site, child: usize, definition: Definition) -> Started {
        self.begin_deployment(child, Arc::new(definition), self.cfn.stacks[site.stack].rollback_disabled);
        Ok(Wait::Stack(child))
    }

    pub(super) fn delete_nested_stack(&mut self, old: &Resource) -> Started {
        let Some(child) = self.nested_stack(old) else { return Ok(Wait::Nothing) };
        self.begin_deletion(child)?;
        Ok(Wait::Stack(child))
    }

    pub(super) fn poll_nested_stack(&self, child: usize) -> Poll<Result<(), String>> {
        let stack = &self.cfn.stacks[child];
        if stack.operation.as_ref().is_some_and(|operation| !operation.paused) {
            return Poll::Pending;
        }
        if !stack.status.is_failed() {
            return Poll::Ready(Ok(()));
        }
        let reason = stack.own_events().next_back().and_then(|event| event.reason.as_deref()).unwrap_or_default();
        let verb = if stack.status == crate::StackStatus::CreateFailed { "created" } else { "updated" };
        let (id, status) = (stack.id(), stack.status);
        Poll::Ready(Err(format!(
            "Embedded stack {id} was not successfully {verb}. Currently in {status} with reason: {reason}"
        )))
    }
}
