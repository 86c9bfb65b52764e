//! Runs the drains of one cluster to their end.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use tokio::time::Instant;

use super::error::DrainError;
use super::writes::{Failure, Outcome, Writer};
use crate::model::kubernetes::{ClusterError, Volume, Workload};
use crate::model::nodegroup::{Endpoint, Live, NodegroupName};
use crate::model::plan::AfterDrain;
use crate::planning::next::drain::{Memory, Observation, Rules, State, Task, next_action};
use crate::planning::readiness::why_out_of_reach;
use crate::workflow::cloud::{Age, Draining, Eks, Kubernetes, Nodegroups, Poll, Reply, Stacks, without_missing};
use crate::workflow::execute::Progress;

/// A drain that has stalled says which pod holds it up. It blames the cluster only if this many passes in a row fail.
const MOST_FAILED_PASSES: u32 = 5;

pub struct DrainRun<'a, C> {
    /// It has the user's own credentials.
    pub client: &'a C,
    /// They are all in one cluster.
    pub tasks: &'a [Task],
    pub rules: Rules,
    /// How long the drains may go without progress.
    pub timeout: Duration,
    pub progress: &'a dyn Progress,
}

/// What a run carries from one pass to the next.
struct Passes {
    started: Instant,
    memory: Memory,
    /// They are listed once, since no new pod comes to the old nodes.
    volumes: Option<Vec<Volume>>,
    states: Vec<State>,
}

impl<C: Eks + Nodegroups + Stacks + Kubernetes + Draining> DrainRun<'_, C> {
    pub async fn run(&self) -> Result<(), DrainError> {
        let mut passes =
            Passes { started: Instant::now(), memory: Memory::default(), volumes: None, states: Vec::new() };
        let mut poll = Poll::new();
        let mut failed_passes = 0;
        loop {
            // The time that a pass spends waiting for its own writes is no stall.
            let began_at = passes.started.elapsed();
            let result = self.pass(&mut passes).await;
            failed_passes = if result.is_ok() { 0 } else { failed_passes + 1 };
            let has_stalled = passes.memory.time_without_progress(began_at) >= self.timeout;
            match result {
                Ok(_) if passes.states.iter().all(|state| *state == State::Done) => return Ok(()),
                Ok(_) if has_stalled => return Err(self.stalled(passes.states)),
                Ok(Outcome::Written) => poll = Poll::new(),
                Ok(Outcome::NotNow) => {}
                Err(Failure::Cluster(error))
                    if error.may_pass() && (!has_stalled || failed_passes < MOST_FAILED_PASSES) => {}
                Err(Failure::Cluster(error)) => {
                    let why = why_out_of_reach(&error, self.endpoint());
                    return Err(DrainError::Cluster { why, unfinished: self.tasks.to_vec() });
                }
                Err(Failure::Other(error)) => return Err(error),
            }
            poll.pause().await;
        }
    }

    async fn pass(&self, passes: &mut Passes) -> Result<Outcome, Failure> {
        if passes.volumes.is_none() {
            passes.volumes = Some(self.client.volumes(self.endpoint()).await?);
        }
        let contents = self.client.contents(self.endpoint(), Age::Fresh).await?;
        let nodegroups = self.read_nodegroups().await?;
        let mut seen = Observation::new(&contents, passes.volumes.as_deref().unwrap_or_default(), &nodegroups);
        seen.note_replicas(self.read_replicas(seen.short_workloads(self.tasks, &passes.memory)).await?);
        passes.memory.note_observation(&seen);
        let decision = next_action(self.tasks, self.rules, &seen, &passes.memory);
        passes.memory.note_states(&decision.states, passes.started.elapsed());
        self.show(&passes.states, &decision.states);
        passes.states = decision.states;
        if let Some(index) = passes.states.iter().position(|state| *state == State::DeletionFailed) {
            let task = &self.tasks[index];
            let issues = seen.old(task).map(|old| old.health.clone()).unwrap_or_default();
            return Err(Failure::Other(DrainError::DeletionFailed { name: task.name.clone(), issues }));
        }

        let writer =
            Writer { client: self.client, tasks: self.tasks, nodegroups: &nodegroups, progress: self.progress };
        let mut outcome = Outcome::NotNow;
        for write in &decision.writes {
            if writer.make(write, &mut passes.memory).await? == Outcome::Written {
                outcome = Outcome::Written;
            }
        }
        Ok(outcome)
    }

    async fn read_nodegroups(&self) -> Reply<Vec<Live>> {
        let mut names = BTreeSet::new();
        for task in self.tasks {
            names.insert(task.name.clone());
            for nodegroup in task.successors.iter().cloned() {
                names.insert(NodegroupName { cluster: task.name.cluster.clone(), nodegroup });
            }
        }
        without_missing(join_all(names.iter().map(|name| self.client.nodegroup(name))).await)
    }

    async fn read_replicas(&self, workloads: BTreeSet<Workload>) -> Result<BTreeMap<Workload, usize>, ClusterError> {
        let answers = try_join_all(workloads.iter().map(|it| self.client.replicas(self.endpoint(), it))).await?;
        Ok(workloads.into_iter().zip(answers).filter_map(|(workload, replicas)| Some((workload, replicas?))).collect())
    }

    fn endpoint(&self) -> Option<&Endpoint> {
        self.tasks.first()?.endpoint.as_ref()
    }

    fn show(&self, before: &[State], now: &[State]) {
        for (index, (task, state)) in self.tasks.iter().zip(now).enumerate() {
            if before.get(index) == Some(state) {
                continue;
            }
            let label = &task.name.nodegroup;
            match (state, task.then) {
                (State::Done, AfterDrain::Delete) => self.progress.finished(label, "drained and deleted"),
                (State::Done, _) => self.progress.finished(label, "drained"),
                _ => self.progress.step(label, &state.to_string()),
            }
        }
    }

    fn stalled(&self, states: Vec<State>) -> DrainError {
        let mut unfinished: Vec<(Task, State)> = self.tasks.iter().cloned().zip(states).collect();
        unfinished.retain(|(_, state)| !matches!(state, State::Deleting | State::Done));
        DrainError::Stalled { timeout: self.timeout, unfinished }
    }
}
