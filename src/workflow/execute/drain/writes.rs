//! Makes the writes that a drain has decided on, in EKS and in the cluster.

use tokio::time::Instant;

use super::error::DrainError;
use crate::model::digest::digest;
use crate::model::kubernetes::{ClusterError, EvictionAnswer};
use crate::model::nodegroup::{Live, Mark, NodegroupName, Scaling, Settings, UpdateState, drain_taint};
use crate::model::plan::{ConfigRequest, Request};
use crate::planning::next::drain::{CallOnOld, Memory, Task, Write, objection_to_deleting};
use crate::planning::next::waits::SUSPECTED_LAG;
use crate::workflow::cloud::{AwsError, Draining, Eks, ErrorKind, Nodegroups, Poll, Reply, Stacks};
use crate::workflow::execute::Progress;
use crate::workflow::execute::watch::wait_for_update;
use crate::workflow::survey::nodegroups_in;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Written,
    /// Something else has come first. The next pass finds out what is left to do.
    NotNow,
}

pub(super) enum Failure {
    Cluster(ClusterError),
    Other(DrainError),
}

impl From<ClusterError> for Failure {
    fn from(error: ClusterError) -> Self {
        Self::Cluster(error)
    }
}

impl From<AwsError> for Failure {
    fn from(error: AwsError) -> Self {
        Self::Other(error.into())
    }
}

pub(super) struct Writer<'a, C> {
    pub client: &'a C,
    pub tasks: &'a [Task],
    /// As the decision saw them.
    pub nodegroups: &'a [Live],
    pub progress: &'a dyn Progress,
}

impl<C: Eks + Nodegroups + Stacks + Draining> Writer<'_, C> {
    pub async fn make(&self, write: &Write, memory: &mut Memory) -> Result<Outcome, Failure> {
        // An eviction may happen although no answer arrives.
        if matches!(write, Write::Evict { .. }) {
            memory.note_write(write);
        }
        let outcome = match self.attempt(write, memory).await {
            Err(Failure::Other(DrainError::Aws(error))) if has_come_too_late(&error) => Outcome::NotNow,
            result => result?,
        };
        if outcome == Outcome::Written {
            memory.note_write(write);
        }
        Ok(outcome)
    }

    async fn attempt(&self, write: &Write, memory: &mut Memory) -> Result<Outcome, Failure> {
        let endpoint = self.tasks.first().and_then(|task| task.endpoint.as_ref());
        match write {
            Write::EditNode { node, edit } => self.client.edit_node(endpoint, node, edit).await?,
            Write::Evict { eviction, .. } => {
                let answer = self.client.evict(endpoint, eviction).await?;
                memory.note_answer(eviction, answer);
                if answer != EvictionAnswer::Evicted {
                    return Ok(Outcome::NotNow);
                }
            }
            Write::Grow { nodegroup, size, .. } => return Ok(self.grow(nodegroup, *size).await?),
            Write::ToOld { task, call } => return self.call_on_old(*call, &self.tasks[*task]).await,
        }
        Ok(Outcome::Written)
    }

    /// EKS is called by name, and a later nodegroup may have taken that. So the nodegroup is read once more, last of
    /// all.
    async fn call_on_old(&self, call: CallOnOld, task: &Task) -> Result<Outcome, Failure> {
        let in_stack = match &task.mark {
            Some(mark) if call == CallOnOld::Delete => nodegroups_in(self.client, &mark.stack_arn).await?,
            _ => Vec::new(),
        };
        let old = self.client.nodegroup(&task.name).await?;
        if old.arn != task.arn {
            return Ok(Outcome::NotNow);
        }
        match call {
            CallOnOld::Mark => {
                if let Some(wanted) = &task.mark {
                    mark(self.client, &old, wanted).await?;
                }
            }
            CallOnOld::Unmark => unmark(self.client, &old).await?,
            CallOnOld::Taint => self.taint(&old).await?,
            CallOnOld::Delete => return self.delete(task, old, &in_stack).await,
        }
        Ok(Outcome::Written)
    }

    async fn delete(&self, task: &Task, old: Live, in_stack: &[NodegroupName]) -> Result<Outcome, Failure> {
        // This run has only just marked it, and a read may lag behind that.
        if task.is_marked_late() && Mark::of(&old).is_none() {
            return Ok(Outcome::NotNow);
        }
        if let Some(objection) = objection_to_deleting(task, &old, in_stack) {
            return Err(Failure::Other(DrainError::NotDeleted { name: old.name, objection }));
        }
        self.client.delete_nodegroup(&old.name).await?;
        Ok(Outcome::Written)
    }

    /// EKS refuses to update a nodegroup with some health issues, which may be the very reason for replacing it. The
    /// cordons then have to do alone, and each pass cordons the nodes that have been added.
    async fn taint(&self, old: &Live) -> Reply<()> {
        let set = Settings { taints: Some(vec![drain_taint()]), ..Settings::default() };
        match configure(self.client, old, ConfigRequest { set, ..ConfigRequest::default() }).await {
            Err(error) if error.kind == ErrorKind::Refused => {
                self.progress.line(&old.name.nodegroup, &format!("going on without a taint, since {error}"));
                Ok(())
            }
            result => result,
        }
    }

    /// An autoscaler may have raised the size since the decision, and to lower it would kill pods.
    async fn grow(&self, nodegroup: &str, size: i32) -> Reply<Outcome> {
        let Some(seen) = self.nodegroups.iter().find(|live| live.name.nodegroup == nodegroup) else {
            return Ok(Outcome::NotNow);
        };
        let update_ids = self.client.update_ids(&seen.name).await?;
        let successor = self.client.nodegroup(&seen.name).await?;
        if successor.arn != seen.arn || successor.size() >= size {
            return Ok(Outcome::NotNow);
        }
        let scaling_config = Some(Scaling { desired_size: Some(size), ..Scaling::default() });
        let config =
            ConfigRequest { set: Settings { scaling_config, ..Settings::default() }, ..ConfigRequest::default() };
        self.progress.line(nodegroup, &format!("growing from {} nodes to {size}", successor.size()));
        match send_config(self.client, &successor, config, update_ids).await {
            // EKS refuses a size that the nodegroup has already, which a lagging read may have hidden.
            Err(error) if error.kind == ErrorKind::Refused && self.shows_size_soon(&successor, size).await? => {
                Ok(Outcome::NotNow)
            }
            answer => answer.map(|()| Outcome::Written),
        }
    }

    async fn shows_size_soon(&self, successor: &Live, size: i32) -> Reply<bool> {
        let started = Instant::now();
        let mut poll = Poll::new();
        while self.client.nodegroup(&successor.name).await?.size() < size {
            if started.elapsed() > SUSPECTED_LAG {
                return Ok(false);
            }
            poll.pause().await;
        }
        Ok(true)
    }
}

fn has_come_too_late(error: &AwsError) -> bool {
    matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound)
}

pub async fn mark(eks: &impl Eks, live: &Live, mark: &Mark) -> Reply<()> {
    eks.send(live, &Request::TagResource { tags: mark.tags() }, "").await.map(drop)
}

pub async fn unmark(eks: &impl Eks, live: &Live) -> Reply<()> {
    eks.send(live, &Request::UntagResource { keys: Mark::tag_keys() }, "").await.map(drop)
}

pub async fn remove_taint(eks: &impl Eks, live: &Live) -> Reply<()> {
    configure(eks, live, ConfigRequest { remove_taints: vec![drain_taint().identity()], ..ConfigRequest::default() })
        .await
}

async fn configure(eks: &impl Eks, live: &Live, config: ConfigRequest) -> Reply<()> {
    send_config(eks, live, config, eks.update_ids(&live.name).await?).await
}

/// The token stands for the call and for all earlier updates, so that two runs make one update between them.
async fn send_config(eks: &impl Eks, live: &Live, config: ConfigRequest, mut update_ids: Vec<String>) -> Reply<()> {
    let request = Request::UpdateNodegroupConfig(Box::new(config));
    update_ids.sort();
    let token = digest([vec![live.arn.clone(), serde_json::json!(request).to_string()], update_ids].concat());
    let Some(update) = eks.send(live, &request, &token).await? else { return Ok(()) };
    let update = wait_for_update(eks, &live.name, update).await?;
    if update.state == UpdateState::Failed {
        let issues: Vec<String> = update.errors.iter().map(ToString::to_string).collect();
        let message = format!("update {} of {} failed: {}", update.id, live.name, issues.join("; "));
        return Err(AwsError { action: "eks:UpdateNodegroupConfig", kind: ErrorKind::Refused, message });
    }
    Ok(())
}
