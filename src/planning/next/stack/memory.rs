//! What a run of the stack route remembers, because it cannot be read back from AWS.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::nodegroup::NodegroupName;
use crate::model::plan::{Address, AfterDrain, Bridge, Deployment, Drain, Hold, Plan, StackId};
use crate::planning::next::drain::Task;

/// How often a run lets another writer get in its way. A second run of the same plan gets in the way about once for
/// each deployment, so this outlasts one, and still ends a run that some other tool keeps interrupting.
const MOST_RETRIES: u32 = 8;

/// One deployment, in a form that stays the same when the plan is made again.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub stack: StackId,
    pub holds: Vec<Hold>,
    pub bridge: Bridge,
}

impl Step {
    pub fn of(deployment: &Deployment) -> Self {
        Self { stack: deployment.stack.clone(), holds: deployment.holds.clone(), bridge: deployment.bridge.clone() }
    }

    fn is_as_written(&self) -> bool {
        self.holds.is_empty() && self.bridge.is_empty()
    }

    /// How progress and the summary tell this step from the other steps of its stack.
    pub fn description(&self) -> String {
        let holds = match self.holds.as_slice() {
            [] => None,
            [hold] => Some(format!("holding {}.{}", hold.logical_id, hold.property)),
            holds => Some(format!("holding {} properties", holds.len())),
        };
        let parts: Vec<String> = holds.into_iter().chain(self.bridge.clauses()).collect();
        if parts.is_empty() { "as written".into() } else { parts.join(", ") }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The steps that were deployed, or in which CloudFormation found nothing to change.
    pub done: Vec<Step>,
    /// The steps of the latest plan that are not done.
    pub left: Vec<Step>,
    /// The nodegroups that this run has rolled, each with the digest of the values that SSM held then. A stack that
    /// takes no value from SSM has no digest.
    pub rolled: BTreeMap<Address, Option<String>>,
    /// The nodegroups that this run has drained, by their ARNs.
    pub drained: BTreeMap<String, Task>,
    /// The ARNs of those that were drained after the latest deployment.
    just_drained: BTreeSet<String>,
    /// The nodegroups that the latest plan drains, and this run has not.
    pub undrained: Vec<NodegroupName>,
    /// This run has asked CloudFormation to execute a change set, or has begun a drain.
    pub has_started: bool,
    /// One of the deployments that run side by side has failed, so no other may start.
    pub has_failed: bool,
    retries_used: u32,
}

impl Memory {
    /// A stack is finished once the user's own template is deployed, even if a new plan still finds a difference.
    pub fn is_done(&self, deployment: &Deployment) -> bool {
        let mut steps_of_stack = self.done.iter().filter(|step| step.stack == deployment.stack);
        steps_of_stack.any(|step| step.is_as_written() || *step == Step::of(deployment))
    }

    /// A nodegroup that was left to a deployment comes up again if that deployment has failed to delete it.
    pub fn has_drained(&self, task: &Task) -> bool {
        let Some(drained) = self.drained.get(&task.arn) else { return false };
        drained.then != AfterDrain::LeaveToDeployment || task.then != AfterDrain::Delete
    }

    /// Pods may have come back while another stack deployed, and the nodegroup's own deployment would kill them.
    pub fn has_filled_again(&self, task: &Task, drain: &Drain) -> bool {
        let has_pods = drain.pods.is_some_and(|pods| pods > 0);
        task.then == AfterDrain::LeaveToDeployment && has_pods && !self.just_drained.contains(&task.arn)
    }

    pub fn note_drained(&mut self, task: &Task) {
        self.undrained.retain(|name| *name != task.name);
        self.drained.insert(task.arn.clone(), task.clone());
        self.just_drained.insert(task.arn.clone());
    }

    pub fn note_done(&mut self, step: Step) {
        self.just_drained.clear();
        self.left.retain(|left| *left != step);
        self.done.push(step);
    }

    /// Notes the nodegroups that were rolled by the deployment of `plan` at `index`.
    pub fn note_rolls(&mut self, plan: &Plan, index: usize) {
        for nodegroup in &plan.nodegroups {
            if nodegroup.calls.iter().any(|call| call.request.rolls() && call.deployment == Some(index)) {
                let ssm_digest = plan.ssm_digest(&nodegroup.address.stack).cloned();
                self.rolled.insert(nodegroup.address.clone(), ssm_digest);
            }
        }
    }

    /// Uses up one retry. Returns false if there was none left.
    pub fn take_retry(&mut self) -> bool {
        if self.retries_used == MOST_RETRIES {
            return false;
        }
        self.retries_used += 1;
        true
    }
}
