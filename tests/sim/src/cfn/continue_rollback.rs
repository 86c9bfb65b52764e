//! ContinueUpdateRollback.

use serde_json::{Value, json};

use super::StackStatus::{UpdateFailed, UpdateRollbackFailed};
use super::template::texts;
use crate::error::Answer;
use crate::{ApiError, Environment, World};

impl World {
    pub(crate) fn continue_update_rollback(&mut self, environment: &Environment, input: &Value) -> Answer {
        let root = self.requested_stack(environment, input)?;
        let stack = &self.cfn.stacks[root];
        if stack.parent.is_some() {
            return Err(ApiError::validation("ContinueUpdateRollback cannot be invoked on child stacks"));
        }
        if stack.status != UpdateRollbackFailed {
            let message = format!("ContinueUpdateRollback cannot be called from current stack status {}", stack.status);
            return Err(ApiError::validation(message));
        }
        let mut skipped = self.stuck_resources(root);
        let named: Vec<&str> = texts(&input["ResourcesToSkip"]).collect();
        if input["ForceRollback"] != true {
            if let Some(name) = named.iter().find(|name| !skipped.iter().any(|stuck| stuck.2 == **name)) {
                return Err(ApiError::validation(format!(
                    "Resource {name} did not fail during the rollback and cannot be skipped"
                )));
            }
            skipped.retain(|stuck| named.contains(&stuck.2.as_str()));
        } else if !named.is_empty() {
            return Err(ApiError::validation("ForceRollback and ResourcesToSkip cannot be used together"));
        }
        self.cfn.stacks[root].token = input["ClientRequestToken"].as_str().map(Into::into);
        self.begin_rollback(root, Some("User Initiated".into()));
        for (stack, logical_id, _) in skipped {
            self.skip_rollback_of(stack, &logical_id);
        }
        Ok(json!({}))
    }

    /// The stack, the logical id and the name in ResourcesToSkip of each resource that is not back.
    fn stuck_resources(&self, index: usize) -> Vec<(usize, String, String)> {
        let stack = &self.cfn.stacks[index];
        let failed = stack.resources.iter().filter(|(_, resource)| resource.status == UpdateFailed);
        failed
            .flat_map(|(id, resource)| match self.nested_stack(resource) {
                Some(child) => self.stuck_resources(child),
                None if stack.parent.is_some() => vec![(index, id.clone(), format!("{}.{id}", stack.name()))],
                None => vec![(index, id.clone(), id.clone())],
            })
            .collect()
    }
}
