//! Drains one nodegroup and leaves it standing, or puts a drained one back in service.

use super::error::WorkflowError;
use super::{FrontEnd, show_and_verify};
use crate::model::kubernetes::{ClusterError, DrainRight, NodeEdit};
use crate::model::nodegroup::{Goal, NodegroupName, Reading, drain_taint};
use crate::model::plan::{AfterDrain, Code, Drain, Finding, Plan, Severity, Source};
use crate::planning::check::drains_planned;
use crate::planning::next::drain::{Rules, Task, edits_to_undo};
use crate::planning::readiness::moving::ComingNodes;
use crate::planning::readiness::why_out_of_reach;
use crate::planning::{self, Policy, inspect};
use crate::workflow::cloud::{Access, Age, Cloud, Draining, Kubernetes};
use crate::workflow::execute::DrainError;
use crate::workflow::execute::drain::{DrainRun, remove_taint};
use crate::workflow::readiness::{ClusterDrains, check_cluster};
use crate::workflow::reading::BusyCheck;
use crate::workflow::reading::Skipped;
use crate::workflow::survey;

pub struct LoneDrain<'a, C, F> {
    pub cloud: &'a C,
    pub front_end: &'a F,
    pub policy: &'a Policy,
    pub name: &'a NodegroupName,
    /// The plan is shown, and nothing is written.
    pub is_dry_run: bool,
}

impl<C: Cloud, F: FrontEnd> LoneDrain<'_, C, F> {
    pub async fn drain(&self) -> Result<(), F::Error> {
        let client = self.cloud.client(&Access::default()).await.map_err(WorkflowError::Aws)?;
        let reading = self
            .front_end
            .wait_for_reads(survey::read_nodegroup(&client, self.name, BusyCheck::StatusAndUpdates))
            .await?;
        let mut plan = self.plan_for(Goal::default(), &reading);
        let task = Task::alone(plan.nodegroups[0].address.clone(), &reading);
        let drain = drain_of(&task, &reading);
        plan.drains = Some(vec![drain.clone()]);
        plan.format_version = Plan::format_version_for(plan.drains.as_deref());
        plan.findings.extend(drains_planned(&plan));

        let cluster = ClusterDrains {
            endpoint: task.endpoint.as_ref(),
            drains: vec![(0, &drain)],
            coming: ComingNodes::default(),
        };
        let skipped = Skipped::default();
        let check = check_cluster(&client, &cluster, self.policy.purpose, &skipped);
        self.front_end.wait_for_reads(check).await?.add_to(&mut plan, self.policy);
        inspect::note_skipped_reads(&mut plan.findings, &skipped.into_reads());
        if !self.is_approved(plan).await? {
            return Ok(());
        }
        let run = DrainRun {
            client: &client,
            tasks: &[task],
            rules: Rules { max_parallel: None, is_forced: self.policy.allow.contains(&Code::DrainBlocked) },
            timeout: self.policy.drain_timeout.0,
            progress: self.front_end.progress(),
        };
        self.front_end.wait_for_writes(run.run(), Vec::new).await
    }

    /// It moves no pod back, and leaves a stack's mark, so that the replacement can still be finished.
    pub async fn undo(&self) -> Result<(), F::Error> {
        let client = self.cloud.client(&Access::default()).await.map_err(WorkflowError::Aws)?;
        let reading = self
            .front_end
            .wait_for_reads(survey::read_nodegroup(&client, self.name, BusyCheck::StatusAndUpdates))
            .await?;
        let endpoint = reading.cluster.endpoint.as_ref();
        let out_of_reach = |error: ClusterError| DrainError::Cluster {
            why: why_out_of_reach(&error, endpoint),
            unfinished: Vec::new(),
        };
        let look = async {
            client.require_right(endpoint, DrainRight::PatchNodes).await.map_err(out_of_reach)?;
            client.contents(endpoint, Age::Fresh).await.map_err(out_of_reach)
        };
        let contents = self.front_end.wait_for_reads(look).await?;
        let edits = edits_to_undo(&contents, &self.name.nodegroup);
        let mut plan =
            self.plan_for(Goal { remove_taints: vec![drain_taint().identity()], ..Goal::default() }, &reading);
        if edits.is_empty() && !reading.live.has_drain_taint() {
            return show_and_verify(self.front_end, plan, self.policy).map(drop);
        }
        let cordoned = edits.iter().filter(|(_, edit)| *edit != NodeEdit::Unprotect).count();
        let message = format!(
            "ngplan undoes the drain on {cordoned} of its nodes, and gives {} of its successors' back to \
             the autoscaler",
            edits.len() - cordoned
        );
        plan.findings.push(Finding::on(Severity::Note, Code::DrainPlanned, &plan.nodegroups[0].address, message));
        if !self.is_approved(plan).await? {
            return Ok(());
        }
        let writes = async {
            for (node, edit) in &edits {
                client.edit_node(endpoint, node, edit).await.map_err(out_of_reach)?;
            }
            if reading.live.has_drain_taint() {
                remove_taint(&client, &reading.live).await?;
            }
            self.front_end.progress().finished(&self.name.nodegroup, "takes pods again");
            Ok::<(), DrainError>(())
        };
        self.front_end.wait_for_writes(writes, Vec::new).await
    }

    fn plan_for(&self, goal: Goal, reading: &Reading) -> Plan {
        let mut plan = planning::plan(&inspect::requested(goal, reading.clone()), Source::Update, self.policy);
        // What the rules say of the nodegroup's versions has no bearing on a drain.
        plan.findings.clear();
        plan
    }

    async fn is_approved(&self, plan: Plan) -> Result<bool, F::Error> {
        let verified = show_and_verify(self.front_end, plan, self.policy)?;
        if !self.is_dry_run {
            self.front_end.approve(verified.plan()).await?;
        }
        Ok(!self.is_dry_run)
    }
}

fn drain_of(task: &Task, reading: &Reading) -> Drain {
    Drain {
        address: task.address.clone(),
        name: Some(task.name.clone()),
        certain: true,
        after: Vec::new(),
        before: None,
        successors: Vec::new(),
        nodes: Some(reading.live.size()),
        pods: None,
        minutes: Some(Drain::minutes_for(reading.live.size())),
        then: AfterDrain::Keep,
    }
}
