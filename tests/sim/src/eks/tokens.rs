//! Request tokens: when a repeated call gets an earlier update instead of a new one.

use serde_json::Value;

use super::nodegroup::busy;
use super::settings::require;
use crate::error::Answer;
use crate::{ApiError, Caller, TokenMismatch, TokenScope, UpdateStatus, World};

const TOKEN: &str = "clientRequestToken";

pub(super) struct TokenUse {
    request: Value,
    nodegroup: usize,
    update: usize,
}

impl World {
    /// Runs `start` on the nodegroup that `input` names, unless the request's token already has an answer.
    pub(super) fn once_per_token(
        &mut self,
        caller: &Caller,
        input: &Value,
        start: impl FnOnce(&mut Self, usize) -> Answer,
    ) -> Answer {
        let index = self.requested_nodegroup(&caller.environment, input)?;
        let Some(token) = input[TOKEN].as_str() else { return start(self, index) };
        require((33..=126).contains(&token.len()), || {
            "The client request token parameter must be between 33 and 126 characters.".into()
        })?;
        if let Some(replay) = self.replay(index, input) {
            return replay;
        }
        let answer = start(self, index)?;
        let update = self.eks.nodegroups[index].updates.len() - 1;
        self.eks.tokens.push(TokenUse { request: input.clone(), nodegroup: index, update });
        Ok(answer)
    }

    fn replay(&self, index: usize, input: &Value) -> Option<Answer> {
        let nodegroups = &self.eks.nodegroups;
        let earlier = self.eks.tokens.iter().rfind(|earlier| {
            earlier.request[TOKEN] == input[TOKEN]
                && match self.switches.token_scope {
                    TokenScope::Nodegroup => earlier.nodegroup == index,
                    TokenScope::Region => nodegroups[earlier.nodegroup].environment == nodegroups[index].environment,
                }
        })?;
        let update = &nodegroups[earlier.nodegroup].updates[earlier.update];
        if self.now() - update.started_at > self.switches.token_lifetime {
            return None;
        }
        match self.switches.token_mismatch {
            TokenMismatch::NewUpdate if earlier.request != *input => None,
            TokenMismatch::Refused if earlier.request != *input => {
                Some(Err(ApiError::invalid_parameter("The client request token was used with different parameters.")))
            }
            _ if update.status == UpdateStatus::InProgress && self.switches.replay_while_running_conflicts => {
                Some(Err(busy()))
            }
            _ => Some(Ok(self.render_update(earlier.nodegroup, update, self.now()))),
        }
    }
}
