//! Follows a stack's deployment to its end, with its events as progress.

use tokio::time::Instant;

use super::Progress;
use super::next::PATIENCE;
use crate::cloud::{DeployedStack, Poll, Reply, StackEvent, Stacks};
use crate::survey::OWN_PREFIX;

/// Keeps given secrets out of what AWS says.
#[derive(Default)]
pub struct Secrets(pub Vec<String>);

impl Secrets {
    pub fn hide(&self, text: &str) -> String {
        // Hiding a very short value would garble the text, and show where the value is.
        self.0
            .iter()
            .filter(|secret| secret.len() > 3)
            .fold(text.to_owned(), |text, secret| text.replace(secret, "****"))
    }
}

pub struct Ending {
    pub stack: DeployedStack,
    /// ngplan started the deployment, in this run or another.
    pub is_ours: bool,
}

/// `before` is when the stack was last updated ahead of a deployment that may not show yet. `None` if it never shows.
pub async fn watch(
    client: &impl Stacks,
    name: &str,
    before: Option<Option<f64>>,
    progress: &dyn Progress,
    secrets: &Secrets,
) -> Reply<Option<Ending>> {
    let (mut poll, started, mut newest, mut is_ours) = (Poll::new(), Instant::now(), None::<String>, false);
    loop {
        let stack = client.stack(name).await?;
        let has_begun =
            stack.status.is_running() || (!stack.status.was_never_deployed() && before != Some(stack.updated_at));
        if has_begun {
            let is_old = |event: &StackEvent| {
                newest.as_ref().map_or_else(|| event.starts_deployment_of(&stack.arn), |id| *id == event.id)
            };
            for event in client.events(&stack.arn, &is_old).await?.into_iter().rev() {
                let reason = event.reason.map(|reason| format!(": {}", secrets.hide(&reason))).unwrap_or_default();
                progress.line(name, &format!("{} {}{reason}", event.logical_id, event.status));
                is_ours = event.token.is_some_and(|token| token.starts_with(OWN_PREFIX));
                newest = Some(event.id);
            }
            if !stack.status.is_running() {
                return Ok(Some(Ending { stack, is_ours }));
            }
        } else if started.elapsed() > PATIENCE {
            return Ok(None);
        }
        poll.pause().await;
    }
}
