//! What the judge reads from the world's records.

use std::ops::RangeInclusive;
use std::time::Duration;

use ngplan_sim::{Deletion, Nodegroup, Origin, Stack, StackEvent, World};

use crate::simulation_tests::aws::Aws;
use crate::simulation_tests::faults::LONGEST_LAG;
use crate::simulation_tests::replacement::STACK;
use crate::simulation_tests::replacement::scenario::Scenario;

pub struct Judge<'a> {
    /// It has the runs and the tally. Its world is borrowed already.
    pub(super) aws: &'a Aws,
    pub(super) scenario: &'a Scenario,
    pub(super) world: &'a World,
    pub(super) stack: &'a Stack,
    /// When the colleague's deployment ran, with any rollback of it.
    pub(super) colleagues_deployment: Option<RangeInclusive<Duration>>,
}

impl<'a> Judge<'a> {
    pub fn new(aws: &'a Aws, scenario: &'a Scenario, world: &'a World, colleagues_first_event: Option<usize>) -> Self {
        let stack = world.stack(STACK);
        let colleagues_deployment = colleagues_first_event.map(|first| period_from(&stack.events[first..]));
        Self { aws, scenario, world, stack, colleagues_deployment }
    }

    /// One that ended a little earlier counts, since a read may lag behind it.
    pub fn has_colleague_deployed_since(&self, moment: Duration) -> bool {
        self.colleagues_deployment.as_ref().is_some_and(|period| *period.end() >= moment.saturating_sub(LONGEST_LAG))
    }

    pub(super) fn is_colleague_deploying_at(&self, moment: Duration) -> bool {
        self.colleagues_deployment.as_ref().is_some_and(|period| period.contains(&moment))
    }

    pub(super) fn is_by_colleague(&self, deletion: &Deletion) -> bool {
        deletion.by == Origin::CloudFormation && self.is_colleague_deploying_at(deletion.began_at)
    }

    /// The events of the colleague's deployment that are about nodegroups or their roles.
    pub(super) fn colleagues_work_on_nodes(&self) -> impl Iterator<Item = &'a StackEvent> {
        let is_of_nodes = |event: &StackEvent| matches!(&*event.kind, "AWS::EKS::Nodegroup" | "AWS::IAM::Role");
        self.stack.events.iter().filter(move |event| is_of_nodes(event) && self.is_colleague_deploying_at(event.at))
    }

    pub(super) fn is_in_stack(&self, nodegroup: &Nodegroup) -> bool {
        !nodegroup.deleted && self.stack.resources.values().any(|it| it.physical_id == physical_id(nodegroup))
    }

    /// The nodegroups that the stack has made for a pool, and that run outside it.
    pub(super) fn orphans(&self) -> impl Iterator<Item = &'a Nodegroup> {
        let of_pools = self.world.nodegroups().iter().filter(|it| self.scenario.pool_of(it).is_some());
        of_pools.filter(|it| it.deletion.is_none() && !self.is_in_stack(it))
    }
}

pub(super) fn physical_id(nodegroup: &Nodegroup) -> String {
    format!("{}/{}", nodegroup.cluster, nodegroup.name)
}

/// From the first of these events until the stack is at rest.
fn period_from(events: &[StackEvent]) -> RangeInclusive<Duration> {
    let end = events.iter().find(|event| event.logical_id == STACK && !event.status.is_in_progress());
    events[0].at..=end.map_or(Duration::MAX, |end| end.at)
}
