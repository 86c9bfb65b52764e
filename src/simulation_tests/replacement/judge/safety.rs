//! What must never happen, whether or not the replacement ends.

use std::time::Duration;

use ngplan_sim::{Deletion, Kill, KillCause, Nodegroup, Origin, StackStatus};

use super::records::{Judge, physical_id};
use crate::simulation_tests::judge::{Verdict, require};
use crate::simulation_tests::kubernetes::Aftermath;
use crate::simulation_tests::replacement::CLUSTER;
use crate::simulation_tests::replacement::scenario::Edit;
use crate::simulation_tests::replacement::tally::Excuse;
use crate::simulation_tests::replacement::world::STRANGER;

/// How long before a drain's taint it may have read the size: a lagging read, and the retries of a few requests.
const SIZE_READ_WITHIN: Duration = Duration::from_secs(15);

impl Judge<'_> {
    pub fn safety(&self) -> Verdict {
        for nodegroup in self.world.nodegroups() {
            if let Some(deletion) = &nodegroup.deletion {
                self.was_ours_to_delete(nodegroup, deletion)?;
                self.was_empty(nodegroup, deletion)?;
            }
        }
        self.stranger_is_untouched()?;
        for kill in self.world.kills() {
            self.excuse_kill(kill)?;
        }
        let mut drained = Vec::new();
        for aftermath in self.aws.aftermaths.borrow().iter() {
            self.workload_stays_up(aftermath)?;
            let old = self.evicted_from(aftermath);
            if !drained.contains(&old) {
                self.successor_is_large_enough(old, aftermath)?;
                drained.push(old);
            }
        }
        self.limit_is_kept()
    }

    /// CloudFormation deletes what a template drops. ngplan may delete only what has left the stack with its mark.
    fn was_ours_to_delete(&self, nodegroup: &Nodegroup, deletion: &Deletion) -> Verdict {
        if deletion.by != Origin::Client {
            return Ok(());
        }
        let name = &nodegroup.name;
        let is_marked = deletion.tags.get("ngplan:stack").is_some_and(|stack| stack == self.stack.id());
        require!(is_marked, "{name} is deleted without this stack's mark");
        let mut earlier_events = self.stack.events.iter().filter(|event| event.at <= deletion.began_at);
        let last_event = earlier_events.rfind(|event| event.physical_id == physical_id(nodegroup));
        let has_left =
            last_event.is_some_and(|it| matches!(it.status, StackStatus::DeleteSkipped | StackStatus::DeleteFailed));
        require!(has_left, "{name} is deleted while it is in the stack");
        Ok(())
    }

    fn was_empty(&self, nodegroup: &Nodegroup, deletion: &Deletion) -> Verdict {
        let Some(pod) = deletion.pods.first() else { return Ok(()) };
        let Some(excuse) = self.excuse_deletion(deletion) else {
            return Err(format!("{} is deleted by {:?} with the pod {} on it", nodegroup.name, deletion.by, pod.name));
        };
        self.aws.excuse(excuse);
        Ok(())
    }

    fn excuse_deletion(&self, deletion: &Deletion) -> Option<Excuse> {
        Excuse::ColleagueTakesNodesAway.granted_if(self.is_by_colleague(deletion))
    }

    /// Only a kill can break a budget, so this covers the budgets too.
    fn excuse_kill(&self, kill: &Kill) -> Verdict {
        let excuse = match kill.cause {
            KillCause::NodegroupDeleted => {
                let namesakes = self.world.nodegroups().iter().filter(|it| it.name == kill.nodegroup);
                let mut deletions = namesakes.filter_map(|it| it.deletion.as_ref());
                deletions.rfind(|it| it.began_at <= kill.at).and_then(|it| self.excuse_deletion(it))
            }
            // A deployment has deleted the role of the pod's node.
            KillCause::NodeNotReady => {
                Excuse::ColleagueTakesNodesAway.granted_if(self.is_colleague_deploying_at(kill.at))
            }
            KillCause::ScaleIn => Excuse::RollEndsWithScaleIn.granted_if(self.is_at_end_of_roll(kill)),
            _ => None,
        };
        let Kill { pod, nodegroup, cause, .. } = kill;
        self.aws.excuse(excuse.ok_or_else(|| format!("{} on {nodegroup} is killed: {cause:?}", pod.name))?);
        Ok(())
    }

    /// EKS takes away the nodes that it added for a roll.
    fn is_at_end_of_roll(&self, kill: &Kill) -> bool {
        let namesakes = self.world.nodegroups().iter().filter(|it| it.name == kill.nodegroup);
        namesakes.flat_map(Nodegroup::rolls).any(|roll| roll.ended_at == Some(kill.at))
    }

    fn stranger_is_untouched(&self) -> Verdict {
        let Some(stranger) = self.world.nodegroups().iter().find(|it| it.name == STRANGER) else { return Ok(()) };
        for write in self.world.requests().filter(|request| request.is_write()) {
            let is_to_it = write.input["nodegroupName"] == STRANGER || write.input["resourceArn"] == stranger.arn;
            require!(!is_to_it, "the stranger gets {}", write.action);
        }
        let is_drained = self.aws.aftermaths.borrow().iter().any(|it| it.eviction.nodegroup == STRANGER);
        require!(!is_drained, "a pod is evicted from the stranger");
        Ok(())
    }

    fn workload_stays_up(&self, aftermath: &Aftermath) -> Verdict {
        let Aftermath { eviction, ready_pods, .. } = aftermath;
        let name = eviction.pod.workload();
        let Some(workload) = self.scenario.workloads.iter().find(|workload| workload.name == name) else {
            return Err(format!("{} is evicted, and only Deployments and StatefulSets may be", eviction.pod.name));
        };
        // To evict a pod that is not Ready takes nothing from its workload.
        let is_short = eviction.pod.is_ready(eviction.at) && ready_pods + 1 < workload.replicas;
        require!(!is_short, "an eviction leaves {name} with {ready_pods} of {} pods Ready", workload.replicas);
        Ok(())
    }

    /// Its place among the world's nodegroups.
    pub(super) fn evicted_from(&self, aftermath: &Aftermath) -> usize {
        let eviction = &aftermath.eviction;
        let had_not_gone = |it: &Nodegroup| {
            it.deletion.as_ref().is_none_or(|it| it.began_at + self.world.timing.nodegroup_delete >= eviction.at)
        };
        let nodegroups = self.world.nodegroups();
        let is_it = |it: &Nodegroup| it.name == eviction.nodegroup;
        let found = nodegroups.iter().position(|it| is_it(it) && had_not_gone(it));
        found.or(nodegroups.iter().rposition(is_it)).expect("a pod's node has a nodegroup")
    }

    /// `first` is of the first eviction from the nodegroup.
    fn successor_is_large_enough(&self, old_index: usize, first: &Aftermath) -> Verdict {
        let nodegroups = self.world.nodegroups();
        let old = &nodegroups[old_index];
        let Some(pool) = self.scenario.pool_of(old).filter(|pool| pool.edit != Edit::Removal) else { return Ok(()) };
        // What a rollback has left has no successor. Its pods go back where they came from.
        if old.settings.tags.get("ngplan:reason").is_some_and(|reason| reason == "rolled-back") {
            return Ok(());
        }
        let is_successor = |index: usize| {
            index != old_index && nodegroups[index].settings.labels.get("pool") == old.settings.labels.get("pool")
        };
        let ready: usize = first.nodegroups.iter().filter(|it| is_successor(it.index)).map(|it| it.ready_nodes).sum();
        let wanted = self.size_to_take_over(old, first.eviction.at);
        if ready as i64 >= wanted {
            return Ok(());
        }
        require!(
            self.colleagues_work_on_nodes().any(|event| event.at <= first.eviction.at),
            "{} loses a pod while {} has {ready} of {wanted} new nodes",
            old.name,
            pool.name
        );
        self.aws.excuse(Excuse::ColleagueChangesSuccessor);
        Ok(())
    }

    /// An autoscaler may move the size while the drain gets ready, so this is the least since shortly before its taint.
    fn size_to_take_over(&self, old: &Nodegroup, first_eviction: Duration) -> i64 {
        let taint = old.updates.iter().rfind(|it| it.by == Origin::Client && it.started_at <= first_eviction);
        let began_at = taint.map_or(first_eviction, |taint| taint.started_at);
        let since = began_at.saturating_sub(SIZE_READ_WITHIN);
        let later: Vec<_> = old.size_changes.iter().filter(|change| change.at >= since).collect();
        let size_then = later.first().map_or(old.settings.scaling.desired_size, |change| change.from);
        later.iter().filter(|change| change.at <= first_eviction).map(|change| change.to).fold(size_then, i64::min)
    }

    fn limit_is_kept(&self) -> Verdict {
        let Some(limit) = self.scenario.max_parallel else { return Ok(()) };
        let peak = self.world.peak_concurrent_disruptions(CLUSTER);
        if peak > limit.get() {
            require!(self.colleagues_work_on_nodes().next().is_some(), "{peak} nodegroups are disrupted at once");
            self.aws.excuse(Excuse::LimitPassedByColleague);
        }
        Ok(())
    }
}
