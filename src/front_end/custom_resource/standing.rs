//! Where a request stands with its stack. The request itself has no rollback flag, and may be a late duplicate.

use std::cell::Cell;

use super::request::Request;
use crate::workflow::cloud::{AwsError, ErrorKind, Reply, StackEvent, StackStatus, Stacks};

#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// CloudFormation has its verdict, or has given up.
    pub is_over: bool,
    pub rolling_back: bool,
    /// No update older than this, in seconds since the epoch, was made for the request.
    pub since: Option<f64>,
}

pub async fn standing(stacks: &impl Stacks, request: &Request<'_>) -> Reply<Standing> {
    let signed_at = request.url.signed_at;
    let stack = match stacks.stack(request.stack_id).await {
        Err(error) if error.kind == ErrorKind::NotFound => {
            return Ok(Standing { since: signed_at, ..Standing::default() });
        }
        answer => answer?,
    };
    // The date is rounded down, and the end of the request before may lie in the same second.
    let is_later = |at: f64| signed_at.is_some_and(|signed_at| at >= signed_at + 1.0);
    let has_status = Cell::new(false);
    let is_old = |event: &StackEvent| {
        has_status.replace(has_status.get() || event.is_of_stack(&stack.arn)) && !is_later(event.at)
    };
    let events = match stacks.events(request.stack_id, &is_old).await {
        Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Refused | ErrorKind::NotFound) => {
            tracing::warn!(problem = %error, "going by the stack's status alone");
            Vec::new()
        }
        answer => answer?,
    };

    let ends_it = |event: &StackEvent| event.logical_id == request.logical_id && !event.status.is_running();
    let has_ended = events.iter().any(|event| is_later(event.at) && ends_it(event));
    // To believe a lagging read would be to leave a request unanswered, or to roll the nodes back.
    let phase = |status: &StackStatus| (status.is_running(), status.is_rollback());
    let newest = events.iter().find(|event| event.is_of_stack(&stack.arn));
    if let Some(newest) = newest.filter(|newest| !has_ended && phase(&newest.status) != phase(&stack.status)) {
        let message = format!("the stack is {}, and its events say {}", stack.status, newest.status);
        return Err(AwsError { action: "cloudformation:DescribeStacks", kind: ErrorKind::Unavailable, message });
    }
    // Silence hangs a stack that is waiting after all. To repeat its last, successful request does no harm.
    let is_deployed_since = stack.updated_at.is_some_and(is_later);
    Ok(Standing {
        is_over: has_ended || (!stack.status.is_running() && (!stack.status.is_success() || is_deployed_since)),
        rolling_back: stack.status.is_rollback(),
        since: signed_at.into_iter().chain(stack.updated_at).reduce(f64::max),
    })
}
