//! Decides what the stack route does after each survey: finish, stop, drain, or run a round of deployments.

use super::memory::{Memory, Step};
use super::nodegroups::ChangingNodegroup;
use crate::model::nodegroup::NodegroupName;
use crate::model::plan::{Address, Code, Drain, Finding, Kind, Plan, StackId};
use crate::model::template::app::App;
use crate::planning::check::{Purpose, Verified, VerifyError, verify};
use crate::planning::next::before_roll::Obstacle;
use crate::planning::next::coverage::{
    require_covered, require_no_new_replacement, require_no_new_scale_in, require_same_ssm_values,
};
use crate::planning::next::drain::Task;
use crate::planning::next::stale::Staleness;
use crate::planning::readiness;

/// What the user has agreed to. It stays the same for the whole run.
pub struct Approved<'a> {
    pub plan: &'a Plan,
    /// The findings that the user accepts wherever they come up.
    pub allowed: &'a [Code],
    pub purpose: Purpose,
}

/// What the latest survey found.
pub struct Observation<'a> {
    /// The plan for what is still to do.
    pub fresh: &'a Plan,
    /// The deployed templates that `fresh` was made from.
    pub deployed: &'a App,
    pub nodegroups: &'a [ChangingNodegroup<'a>],
    /// The nodegroups that go, and whose successors may exist by now.
    pub retiring: &'a [Task],
}

pub struct Decision {
    pub action: Action,
    /// The steps that this run has yet to do, whatever the action is.
    pub left: Vec<Step>,
    /// The same for the drains whose nodegroups have a name yet.
    pub undrained: Vec<NodegroupName>,
    /// The lines of progress to show before the action.
    pub notices: Vec<Notice>,
}

pub enum Action {
    Finish,
    Stop(Stop),
    /// No deployment runs beside a drain, so that no roll does.
    Drain(Vec<Task>),
    Deploy(Box<Round>),
}

/// Deployments that wait for no other, and so run side by side.
pub struct Round {
    /// The fresh plan, with the findings accepted that the approved plan accepts.
    pub verified: Verified,
    /// Indexes into that plan's deployments.
    pub deployments: Vec<usize>,
}

#[derive(Debug)]
pub enum Stop {
    Stale(Staleness),
    /// The fresh plan may not run.
    Refused(VerifyError),
    /// These findings block the fresh plan, and the run has already written something.
    BlockedMidway(Vec<Finding>),
    /// A value in SSM has moved since this run rolled the nodegroup.
    SecondRoll {
        address: Address,
        cause: Vec<String>,
    },
    /// One of the checks before a roll has failed for a nodegroup that the round would change.
    NotReady {
        address: Address,
        obstacle: Obstacle,
    },
}

/// Something that has come up since the user saw the plan, and that does not stop the run.
#[derive(Debug, PartialEq)]
pub enum Notice {
    OnStack { stack: StackId, text: String },
    OnNodegroup { address: Address, text: String },
}

impl From<Staleness> for Stop {
    fn from(staleness: Staleness) -> Self {
        Self::Stale(staleness)
    }
}

pub fn next_action(approved: &Approved<'_>, seen: &Observation<'_>, memory: &Memory) -> Decision {
    let left = deployments_left(seen.fresh, approved.purpose, memory);
    let mut notices = new_warnings(approved.plan, seen.fresh);
    let action = choose_action(approved, seen, memory, &left, &mut notices).unwrap_or_else(Action::Stop);
    let left = left.iter().map(|&index| Step::of(&seen.fresh.deployments[index])).collect();
    Decision { action, left, undrained: undrained(seen, memory), notices }
}

/// Whether the run may end after `round` without another survey.
///
/// If the user's own deployment is still to change config, it may also reset a size that the autoscaler has moved in
/// the meantime. Nothing checks that deployment, so the run takes one more look for it.
pub fn is_finished_after(round: &Round, purpose: Purpose, memory: &Memory) -> bool {
    let plan = round.verified.plan();
    memory.left.is_empty() && plan.all_drains().is_empty() && !leaves_config_to_user(plan, purpose)
}

fn choose_action(
    approved: &Approved<'_>,
    seen: &Observation<'_>,
    memory: &Memory,
    left: &[usize],
    notices: &mut Vec<Notice>,
) -> Result<Action, Stop> {
    let drains = due_drains(seen, left, memory);
    if left.is_empty() && drains.is_empty() {
        require_no_new_scale_in(approved.plan, seen.fresh)?;
        return Ok(Action::Finish);
    }
    if memory.has_started {
        require_no_second_roll(approved.plan, seen.fresh, memory, notices)?;
    } else {
        require_same_ssm_values(&approved.plan.stacks, &seen.fresh.stacks)?;
    }
    require_covered(approved.plan, seen.fresh, seen.deployed)?;
    require_no_new_replacement(approved.plan, seen.fresh, approved.allowed)?;
    let verified = verify_again(approved, seen.fresh, memory)?;
    if !drains.is_empty() {
        return Ok(Action::Drain(drains));
    }
    let deployments = ready_deployments(verified.plan(), left);
    require_no_obstacle(verified.plan(), &deployments, seen.nodegroups)?;
    Ok(Action::Deploy(Box::new(Round { verified, deployments })))
}

fn deployments_left(plan: &Plan, purpose: Purpose, memory: &Memory) -> Vec<usize> {
    let mut left = Vec::new();
    for (index, deployment) in plan.deployments.iter().enumerate() {
        if purpose.runs(deployment) && !memory.is_done(deployment) {
            left.push(index);
        }
    }
    left
}

/// The drains that wait for no deployment which is `left`.
fn due_drains(seen: &Observation<'_>, left: &[usize], memory: &Memory) -> Vec<Task> {
    let mut due = Vec::new();
    for task in seen.retiring {
        let planned = seen.fresh.all_drains().iter().find(|drain| drain.is_of(&task.address, &task.name));
        let Some(drain) = planned else { continue };
        let is_needed = !memory.has_drained(task) || memory.has_filled_again(task, drain);
        if is_needed && !drain.after.iter().any(|index| left.contains(index)) {
            due.push(task.clone());
        }
    }
    due
}

fn undrained(seen: &Observation<'_>, memory: &Memory) -> Vec<NodegroupName> {
    let drained: Vec<&Task> = seen.retiring.iter().filter(|task| memory.has_drained(task)).collect();
    let is_done = |drain: &&Drain| drained.iter().any(|task| drain.is_of(&task.address, &task.name));
    seen.fresh.all_drains().iter().filter(|drain| !is_done(drain)).filter_map(|drain| drain.name.clone()).collect()
}

fn new_warnings(approved: &Plan, fresh: &Plan) -> Vec<Notice> {
    let mut notices = Vec::new();
    for finding in &fresh.findings {
        if let Some(text) = readiness::news(&approved.findings, finding) {
            notices.push(Notice::OnStack { stack: finding.stack.clone(), text });
        }
    }
    notices
}

/// Every deployment reads SSM again. A nodegroup that is yet to roll takes the newer value, as it would in the user's
/// own deployment, and gets a notice. One that has rolled must not roll a second time unasked.
fn require_no_second_roll(
    approved: &Plan,
    fresh: &Plan,
    memory: &Memory,
    notices: &mut Vec<Notice>,
) -> Result<(), Stop> {
    for nodegroup in &fresh.nodegroups {
        let Some(change) = nodegroup.changes.iter().find(|change| change.kind == Kind::Version) else { continue };
        let address = &nodegroup.address;
        let digest_now = fresh.ssm_digest(&address.stack);
        if let Some(digest_at_roll) = memory.rolled.get(address) {
            if digest_at_roll.as_ref() != digest_now {
                return Err(Stop::SecondRoll { address: address.clone(), cause: change.cause.clone() });
            }
        } else if approved.ssm_digest(&address.stack) != digest_now {
            let text = format!("SSM has moved since the plan, and it now rolls for {}", change.cause.join(" > "));
            notices.push(Notice::OnNodegroup { address: address.clone(), text });
        }
    }
    Ok(())
}

fn verify_again(approved: &Approved<'_>, fresh: &Plan, memory: &Memory) -> Result<Verified, Stop> {
    let mut plan = fresh.clone();
    plan.accept_as(approved.plan);
    verify(plan, approved.allowed).map_err(|error| match error {
        VerifyError::Blocked(findings) if memory.has_started => Stop::BlockedMidway(findings),
        error => Stop::Refused(error),
    })
}

/// Those of `left` that wait for no other of them, either directly or through a deployment that this run skips.
fn ready_deployments(plan: &Plan, left: &[usize]) -> Vec<usize> {
    let mut has_to_wait: Vec<bool> = Vec::new();
    for deployment in &plan.deployments {
        has_to_wait.push(deployment.after.iter().any(|earlier| left.contains(earlier) || has_to_wait[*earlier]));
    }
    let mut ready: Vec<usize> = left.iter().copied().filter(|&index| !has_to_wait[index]).collect();
    // The plan keeps to the limit on rolls only within each deployment, so with a limit the stacks take turns.
    if plan.max_parallel.is_some() {
        ready.truncate(1);
    }
    ready
}

/// The run has waited for running updates before it planned, so whatever is still in the way stops it.
fn require_no_obstacle(plan: &Plan, deployments: &[usize], nodegroups: &[ChangingNodegroup<'_>]) -> Result<(), Stop> {
    for &index in deployments {
        for nodegroup in nodegroups {
            if let Some(obstacle) = nodegroup.obstacle_to(plan, index) {
                return Err(Stop::NotReady { address: nodegroup.address.clone(), obstacle });
            }
        }
    }
    Ok(())
}

fn leaves_config_to_user(plan: &Plan, purpose: Purpose) -> bool {
    let calls = plan.nodegroups.iter().flat_map(|nodegroup| &nodegroup.calls);
    let mut deployments = calls.filter(|call| !call.request.rolls()).filter_map(|call| call.deployment);
    deployments.any(|index| !purpose.runs(&plan.deployments[index]))
}
