//! Tells how far a run of the stack route has come.

use crate::model::plan::{Drain, Plan, Timeline};
use crate::planning::next::drain::Task;
use crate::planning::next::stack::{Memory, Step};
use crate::workflow::execute::Stage;

/// `plan` is for what is left, and `round` has indexes of its deployments.
pub fn of_deployments(plan: &Plan, memory: &Memory, round: &[usize]) -> Stage {
    let mut rolling = Vec::new();
    for nodegroup in &plan.nodegroups {
        let mut rolls = nodegroup.calls.iter().filter(|call| call.request.rolls());
        if rolls.any(|call| call.deployment.is_some_and(|index| round.contains(&index))) {
            rolling.push(plan.label_of(&nodegroup.address));
        }
    }
    Stage { rolling, ..stage(plan, memory, round.len()) }
}

pub fn of_drains(plan: &Plan, memory: &Memory, tasks: &[Task]) -> Stage {
    let draining = tasks.iter().map(|task| task.name.nodegroup.clone()).collect();
    Stage { draining, ..stage(plan, memory, tasks.len()) }
}

fn stage(plan: &Plan, memory: &Memory, steps_under_way: usize) -> Stage {
    let is_deployment_left = |index: usize| memory.left.contains(&Step::of(&plan.deployments[index]));
    let is_drain_left = |drain: &Drain| drain.name.as_ref().is_none_or(|name| memory.undrained.contains(name));
    let done = memory.done.len() + memory.drained.len();
    let left = memory.left.len() + plan.all_drains().iter().filter(|drain| is_drain_left(drain)).count();
    Stage {
        steps: done + 1..=done + steps_under_way,
        all_steps: done + left.max(steps_under_way),
        rolling: Vec::new(),
        draining: Vec::new(),
        minutes_left: Timeline::of_part(plan, is_deployment_left, is_drain_left).minutes(),
    }
}
