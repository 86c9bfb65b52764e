//! Deleting a stack, and the protection against that.

use serde_json::{Value, json};

use super::StackStatus::{DeleteComplete, DeleteInProgress};
use crate::error::Answer;
use crate::{ApiError, Environment, World};

impl World {
    pub(crate) fn delete_stack(&mut self, environment: &Environment, input: &Value) -> Answer {
        // Deleting a stack that does not exist succeeds.
        let Ok(index) = self.requested_stack(environment, input) else { return Ok(json!({})) };
        let stack = &self.cfn.stacks[index];
        let (name, status) = (stack.name(), stack.status);
        if matches!(status, DeleteInProgress | DeleteComplete) {
            return Ok(json!({}));
        }
        if self.cfn.stacks[self.root_of(index)].termination_protected {
            let message = format!("Stack [{name}] cannot be deleted while TerminationProtection is enabled");
            return Err(ApiError::validation(message));
        }
        if status.is_in_progress() {
            return Err(ApiError::validation(format!("Stack [{name}] cannot be deleted while in status {status}")));
        }
        self.cfn.stacks[index].token = input["ClientRequestToken"].as_str().map(Into::into);
        if let Err(reason) = self.begin_deletion(index) {
            // An export that is in use does not fail the call. The stack keeps its status, and an event says why.
            self.set_status(index, status, Some(reason));
        }
        Ok(json!({}))
    }

    pub(crate) fn update_termination_protection(&mut self, environment: &Environment, input: &Value) -> Answer {
        let index = self.requested_stack(environment, input)?;
        let stack = &mut self.cfn.stacks[index];
        if stack.parent.is_some() {
            return Err(ApiError::validation("Termination protection is set on the root stack, not on a nested one"));
        }
        stack.termination_protected = input["EnableTerminationProtection"] == true;
        Ok(json!({"StackId": stack.id()}))
    }
}
