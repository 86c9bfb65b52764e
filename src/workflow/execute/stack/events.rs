//! Shows the events of one deployment. A large stack has hundreds, and most matter only when something fails.

use super::context::Context;
use crate::model::plan::StackId;
use crate::model::template::resource_types::{CDK_CLUSTER, CLUSTER, CUSTOM_UPDATE, NODEGROUP};
use crate::workflow::cloud::StackEvent;

pub struct EventLog<'a, C> {
    context: &'a Context<'a, C>,
    stack: &'a StackId,
    shows_all: bool,
    held_back: Vec<String>,
}

impl<'a, C> EventLog<'a, C> {
    pub fn new(context: &'a Context<'a, C>, stack: &'a StackId) -> Self {
        Self { context, stack, shows_all: context.progress.wants_every_event(), held_back: Vec::new() }
    }

    pub fn add(&mut self, event: &StackEvent) {
        if event.status.is_failure() || event.status.is_rollback() {
            self.shows_all = true;
            for line in self.held_back.drain(..) {
                self.context.show_quoted(self.stack, &line);
            }
        }
        let line = match &event.reason {
            Some(reason) => format!("{} {}: {reason}", event.logical_id, event.status),
            None => format!("{} {}", event.logical_id, event.status),
        };
        if self.shows_all || [NODEGROUP, CUSTOM_UPDATE, CLUSTER, CDK_CLUSTER].contains(&event.type_name.as_str()) {
            self.context.show_quoted(self.stack, &line);
        } else {
            self.held_back.push(line);
        }
    }
}
