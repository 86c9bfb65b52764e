//! The stack route's part in a drain: it marks the nodegroups that are to leave the stack, and starts the drains.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::context::Context;
use crate::model::plan::{Code, Deployment, Plan, StackId};
use crate::planning::Policy;
use crate::planning::inspect::Inspection;
use crate::planning::next::drain::{Rules, Task};
use crate::planning::next::stack::Memory;
use crate::workflow::cloud::{Access, Cloud, Reply};
use crate::workflow::execute::StackError;
use crate::workflow::execute::drain::{DrainRun, mark, unmark};
use crate::workflow::survey::require_account;

/// The CDK's roles may not call EKS, so a drain's writes are always the user's own.
pub fn own_access(stack: &StackId) -> Access {
    Access::own(stack.region.clone())
}

/// A cloud assembly can be read and deployed with the credentials of another account. It cannot be drained with them.
pub async fn require_own_account(cloud: &impl Cloud, plan: &Plan) -> Result<(), StackError> {
    for drain in plan.all_drains() {
        require_account(cloud, &own_access(&drain.address.stack), &drain.address.stack).await?;
    }
    Ok(())
}

/// Once a nodegroup has left the stack, only its mark tells a later run that it is to be drained.
pub async fn mark_retained(cloud: &impl Cloud, inspection: &Inspection, deployment: &Deployment) -> Reply<()> {
    let Some(handover) = &inspection.handover else { return Ok(()) };
    for old in handover.retirements.iter().filter(|old| old.is_yet_to_be_replaced()) {
        if old.address.stack == deployment.stack
            && deployment.bridge.retains(&old.address)
            && let (Some(reading), Some(wanted)) = (&old.reading, &old.mark)
        {
            mark(&cloud.client(&own_access(&deployment.stack)).await?, &reading.live, wanted).await?;
        }
    }
    Ok(())
}

/// A replacement that was only possible may not have happened, and one that failed may have been given up.
pub async fn unmark_those_that_stay(cloud: &impl Cloud, inspection: &Inspection) -> Reply<()> {
    for (stack, live) in inspection.handover.iter().flat_map(|handover| &handover.needlessly_marked) {
        unmark(&cloud.client(&own_access(stack)).await?, live).await?;
    }
    Ok(())
}

pub struct Drainer<'a, C> {
    pub context: &'a Context<'a, C>,
    pub policy: &'a Policy,
    /// The plan that the user approved, with the findings that they accepted.
    pub approved: &'a Plan,
    pub memory: &'a RefCell<Memory>,
}

impl<C: Cloud> Drainer<'_, C> {
    /// Clusters are drained side by side, unless the user has limited what may happen at once.
    pub async fn drain(&self, tasks: Vec<Task>) -> Vec<StackError> {
        self.memory.borrow_mut().has_started = true;
        let mut by_cluster = BTreeMap::<(Access, String), Vec<Task>>::new();
        for task in tasks {
            by_cluster.entry((own_access(&task.address.stack), task.name.cluster.clone())).or_default().push(task);
        }
        let drains = by_cluster.iter().map(|((access, _), tasks)| self.drain_cluster(access, tasks));
        if self.policy.strategy.max_parallel.is_none() {
            return join_all(drains).await.into_iter().filter_map(Result::err).collect();
        }
        for drain in drains {
            if let Err(error) = drain.await {
                return vec![error];
            }
        }
        Vec::new()
    }

    async fn drain_cluster(&self, access: &Access, tasks: &[Task]) -> Result<(), StackError> {
        let client = self.context.cloud.client(access).await?;
        let is_forced = tasks.iter().all(|task| self.is_forced(task));
        let run = DrainRun {
            client: &client,
            tasks,
            rules: Rules { max_parallel: self.policy.strategy.max_parallel, is_forced },
            timeout: self.policy.drain_timeout.0,
            progress: self.context.progress,
        };
        run.run().await.map_err(StackError::Drain)?;
        let mut memory = self.memory.borrow_mut();
        for task in tasks {
            memory.note_drained(task);
        }
        Ok(())
    }

    fn is_forced(&self, task: &Task) -> bool {
        let mut accepted =
            self.approved.findings.iter().filter(|finding| finding.allowed && finding.is_on(&task.address));
        self.policy.allow.contains(&Code::DrainBlocked) || accepted.any(|finding| finding.code == Code::DrainBlocked)
    }
}
