//! The direct route, for `ngplan apply` and `ngplan update`.

use std::collections::BTreeMap;

use super::terminal::{self, Watchdog};
use crate::check::Verified;
use crate::cloud::{Access, Cloud};
use crate::error::{Error, Outcome};
use crate::execute::coverage::require_covered;
use crate::execute::direct::DirectRun;
use crate::execute::next::moved_value;
use crate::plan::{Nodegroup, Plan, Route, Source, StackId};
use crate::planner::{self, Policy};
use crate::survey::{self, find_stack, require_account};
use crate::template::app::App;

/// The CDK's roles may not call EKS, so the calls are always the user's own.
fn access(stack: &StackId) -> Access {
    Access { region: stack.region.clone(), role: None }
}

/// A saved plan with no template is for one account and region, and for its stacks as they were.
pub async fn require_same_target(cloud: &impl Cloud, plan: &Plan) -> Result<(), Error> {
    for stack in plan.nodegroups.iter().map(|nodegroup| &nodegroup.address.stack) {
        if let Some((wanted, region)) = stack.region.as_ref().zip(cloud.default_region()).filter(|(a, b)| *a != b) {
            let problem = format!("the plan is for region {wanted}, and this run is for {region}");
            return Err(Error::new(Outcome::Stale, problem).remedy(format!("pass --region {wanted}, or plan again")));
        }
        require_account(cloud, &access(stack), stack).await?;
    }
    for bound in &plan.stacks {
        let stack = find_stack(&cloud.client(&access(&bound.stack)).await?, &bound.stack.name).await?;
        if stack
            .map(|stack| (Some(stack.arn), stack.updated_at))
            .is_some_and(|now| now != (bound.stack_arn.clone(), bound.updated_at))
        {
            return Err(Error::stale(format!(
                "the plan is stale: {} has been deployed since it was made",
                bound.stack
            )));
        }
    }
    Ok(())
}

/// A change set's plan for the stack route only tells what CloudFormation would do. Its calls are planned again,
/// unless a value has moved since it was saved.
pub async fn as_direct(cloud: &impl Cloud, saved: Plan, policy: &Policy) -> Result<Plan, Error> {
    let (Source::ChangeSet { stack_name, change_set_name }, Route::Stack) = (&saved.source, saved.route) else {
        return Ok(saved);
    };
    let inspection = survey::change_set(cloud, stack_name, change_set_name, true).await?;
    let mut plan = planner::plan(&inspection, saved.source.clone(), policy);
    plan.accept_as(&saved);
    require_covered(&saved, &plan, &App::default())?;
    for now in &plan.nodegroups {
        let was = saved.nodegroups.iter().find(|was| was.address == now.address).and_then(|was| was.observed.as_ref());
        if let (Some(goal), Some(was), Some(live)) = (&now.goal, was, &now.observed)
            && let Some(moved) = moved_value(goal, was, live)
        {
            return Err(moved.into_error(&now.address.to_string()));
        }
    }
    Ok(plan)
}

pub async fn run(cloud: &impl Cloud, verified: &Verified, yes: bool, watchdog: &Watchdog) -> Result<(), Error> {
    let nodegroups = || verified.plan().nodegroups.iter().filter(|nodegroup| nodegroup.goal.is_some());
    let is_unread = |it: &&Nodegroup| it.goal.is_none() && it.calls.iter().any(|call| call.deployment.is_none());
    if let Some(unread) = verified.plan().nodegroups.iter().find(is_unread) {
        return Err(Error::failed(format!("{} was not found in EKS; nothing was written", unread.address))
            .remedy("`ngplan doctor` shows what the stack and EKS have"));
    }
    let mut clients = BTreeMap::new();
    for stack in nodegroups().map(|nodegroup| &nodegroup.address.stack) {
        // Only an assembly can be read in one account by credentials of another.
        if matches!(verified.plan().source, Source::Deployed(_)) {
            require_account(cloud, &access(stack), stack).await?;
        }
        clients.insert(stack, cloud.client(&access(stack)).await?);
    }
    let has_calls = nodegroups().any(|nodegroup| nodegroup.calls.iter().any(|call| call.deployment.is_none()));
    if has_calls {
        terminal::confirm(yes, verified.plan()).await?;
    }
    // With no call to make, an update that an earlier run started may still need waiting for.
    let run = DirectRun::new(verified, |stack| &clients[stack], &watchdog.console);
    watchdog.guard(run.run(), || run.summary()).await
}
