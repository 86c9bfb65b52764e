//! Follows a stack's deployment to its end.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::Instant;

use crate::planning::next::stack::settled::Revision;
use crate::planning::next::waits::STACK_EVENTS_LAG;
use crate::workflow::cloud::{DeployedStack, Poll, Reply, StackEvent, Stacks};

/// How long a deployment may take to show after its change set was executed. It normally shows within seconds, so
/// after a minute we tell the user that it has not.
const DEPLOYMENT_START_LAG: Duration = Duration::from_secs(60);

/// The deployment that is to be watched.
#[derive(Clone, Copy)]
pub enum Awaited {
    /// It has been seen running.
    Running,
    /// It was only just started, and may not show yet. Until it does, the stack keeps this time of its last update.
    JustStarted { previous_update: Option<f64> },
}

pub struct FinishedDeployment {
    pub stack: DeployedStack,
    /// The token of the request that started the deployment, which may be a later one than was first watched.
    pub token: Option<String>,
}

pub fn revision(stack: &DeployedStack) -> Revision {
    Revision { updated_at: stack.updated_at, status: stack.status.to_string() }
}

/// Whether the stack's events end in the status that DescribeStacks gave. Either read may lag. If we believed a status
/// from before a deployment, we would take that deployment for a success.
pub async fn is_status_confirmed(client: &impl Stacks, stack: &DeployedStack) -> Reply<bool> {
    // The listing stops at the newest event of the stack itself and leaves it out, so its status is noted on the way.
    let agrees = Cell::new(true);
    let is_last_to_read = |event: &StackEvent| {
        let is_of_stack = event.is_of_stack(&stack.arn);
        agrees.set(!is_of_stack || event.status == stack.status);
        is_of_stack
    };
    client.events(&stack.arn, &is_last_to_read).await?;
    Ok(agrees.get())
}

/// Passes each event to `show`. Returns `None` if the deployment never shows.
pub async fn watch(
    client: &impl Stacks,
    name: &str,
    awaited: Awaited,
    mut show: impl FnMut(&StackEvent),
) -> Reply<Option<FinishedDeployment>> {
    let mut poll = Poll::new();
    let mut last_activity = Instant::now();
    let mut newest_event: Option<StackEvent> = None;
    loop {
        let stack = client.stack(name).await?;
        if awaited.shows_in(&stack) {
            let events = events_since(client, &stack, newest_event.as_ref()).await?;
            if stack.status.is_running() || !events.is_empty() {
                last_activity = Instant::now();
            }
            for event in events.into_iter().rev() {
                show(&event);
                newest_event = Some(event);
            }
            // The status alone may be from before the deployment, so the events have to end in it too.
            let is_confirmed = newest_event.as_ref().is_some_and(|event| reports_status_of(event, &stack));
            if !stack.status.is_running() && (is_confirmed || last_activity.elapsed() > STACK_EVENTS_LAG) {
                return Ok(Some(FinishedDeployment { stack, token: newest_event.and_then(|event| event.token) }));
            }
        } else if last_activity.elapsed() > DEPLOYMENT_START_LAG {
            return Ok(None);
        }
        poll.pause().await;
    }
}

impl Awaited {
    fn shows_in(self, stack: &DeployedStack) -> bool {
        if stack.status.is_running() {
            return true;
        }
        if stack.status.was_never_deployed() {
            return false;
        }
        match self {
            Self::Running => true,
            Self::JustStarted { previous_update } => stack.updated_at != previous_update,
        }
    }
}

/// The events after `shown`, newest first. If none has been shown, those since the latest deployment began.
async fn events_since(
    client: &impl Stacks,
    stack: &DeployedStack,
    shown: Option<&StackEvent>,
) -> Reply<Vec<StackEvent>> {
    let is_old = |event: &StackEvent| match shown {
        Some(shown) => event.id == shown.id,
        None => event.starts_deployment_of(&stack.arn),
    };
    client.events(&stack.arn, &is_old).await
}

fn reports_status_of(event: &StackEvent, stack: &DeployedStack) -> bool {
    event.is_of_stack(&stack.arn) && event.status == stack.status
}
