//! Estimates how long a plan takes, and how many nodes go at once.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use super::drain::Drain;
use super::nodegroup::{Nodegroup, Nodes};
use super::whole::Plan;

/// Both are guesses. The second is for a successor to come up, and for EKS to give up on the old nodes' pods.
const MINUTES_TO_UPGRADE_CONTROL_PLANE: i32 = 10;
const MINUTES_TO_REPLACE: i32 = 10;

/// What runs side by side, in the order in which a run gets to it.
pub struct Timeline {
    rounds: BTreeMap<When, Round>,
}

/// The number of deployments that come one after another before it, and then what comes first at that point.
type When = (usize, Work);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    OwnCalls,
    Drains,
    Deployments,
}

#[derive(Default)]
struct Round {
    losses: Vec<Loss>,
    upgrades_control_plane: bool,
    /// How many of the losses may be under way at once.
    limit: Option<NonZeroUsize>,
}

/// One nodegroup's loss of nodes.
#[derive(Clone, Copy)]
struct Loss {
    nodes_at_once: Option<i32>,
    minutes: Option<i32>,
}

impl Timeline {
    pub fn of(plan: &Plan) -> Self {
        Self::of_part(plan, |_| true, |_| true)
    }

    /// Counts only some of the deployments, by their indexes, and some of the drains.
    pub fn of_part(plan: &Plan, has_deployment: impl Fn(usize) -> bool, has_drain: impl Fn(&Drain) -> bool) -> Self {
        let depths = depths(plan);
        let depth_of = |index: usize| depths.get(index).copied().unwrap_or(0);
        let mut rounds = BTreeMap::<When, Round>::new();
        for nodegroup in &plan.nodegroups {
            for (deployment, loss) in losses(nodegroup, plan) {
                match deployment {
                    None => rounds.entry((0, Work::OwnCalls)).or_default().losses.push(loss),
                    Some(index) if has_deployment(index) => {
                        rounds.entry((depth_of(index), Work::Deployments)).or_default().losses.push(loss);
                    }
                    Some(_) => {}
                }
            }
        }
        for (index, deployment) in plan.deployments.iter().enumerate() {
            if deployment.control_plane && has_deployment(index) {
                rounds.entry((depth_of(index), Work::Deployments)).or_default().upgrades_control_plane = true;
            }
        }
        for drain in plan.all_drains().iter().filter(|drain| has_drain(drain)) {
            let depth = drain.after.iter().map(|&index| depth_of(index) + 1).max().unwrap_or(0);
            let loss = Loss { nodes_at_once: Some(1), minutes: drain.minutes };
            rounds.entry((depth, Work::Drains)).or_default().losses.push(loss);
        }
        // The deployments keep to the limit by what they hold, and CloudFormation itself knows none.
        for (_, round) in rounds.iter_mut().filter(|((_, work), _)| *work != Work::Deployments) {
            round.limit = plan.max_parallel;
        }
        Self { rounds }
    }

    /// `None` if a size is not known.
    pub fn minutes(&self) -> Option<i32> {
        let mut total: i32 = 0;
        for round in self.rounds.values() {
            let each: Vec<i32> = round.losses.iter().map(|loss| loss.minutes).collect::<Option<_>>()?;
            let upgrade = if round.upgrades_control_plane { MINUTES_TO_UPGRADE_CONTROL_PLANE } else { 0 };
            total = total.saturating_add(upgrade).saturating_add(minutes_side_by_side(each, round.limit));
        }
        Some(total)
    }

    pub fn most_nodegroups_at_once(&self) -> usize {
        self.rounds.values().map(Round::width).max().unwrap_or(0)
    }

    /// `None` if a size is not known.
    pub fn most_nodes_at_once(&self) -> Option<i32> {
        let mut most = 0;
        for round in self.rounds.values() {
            let mut each: Vec<i32> = round.losses.iter().map(|loss| loss.nodes_at_once).collect::<Option<_>>()?;
            each.sort_by_key(|nodes| Reverse(*nodes));
            most = most.max(each.into_iter().take(round.width()).fold(0, i32::saturating_add));
        }
        Some(most)
    }
}

impl Round {
    fn width(&self) -> usize {
        self.losses.len().min(self.limit.map_or(usize::MAX, NonZeroUsize::get))
    }
}

/// How long some pieces of work take if each starts, in this order, as soon as the limit lets it.
pub fn minutes_side_by_side(each: Vec<i32>, limit: Option<NonZeroUsize>) -> i32 {
    let Some(limit) = limit else { return each.into_iter().max().unwrap_or(0) };
    let mut lanes = vec![0_i32; limit.get().min(each.len())];
    for minutes in each {
        if let Some(shortest) = lanes.iter_mut().min() {
            *shortest = shortest.saturating_add(minutes);
        }
    }
    lanes.into_iter().max().unwrap_or(0)
}

/// For each deployment, how many come one after another before it. Under a limit, the stacks take turns.
fn depths(plan: &Plan) -> Vec<usize> {
    let mut depths: Vec<usize> = Vec::new();
    for (index, deployment) in plan.deployments.iter().enumerate() {
        let earlier = deployment.after.iter().filter_map(|&earlier| depths.get(earlier));
        let depth = earlier.map(|depth| depth + 1).max().unwrap_or(0);
        depths.push(if plan.max_parallel.is_some() { index } else { depth });
    }
    depths
}

/// By the deployment that causes it, or by `None` if ngplan's own calls do.
fn losses(nodegroup: &Nodegroup, plan: &Plan) -> BTreeMap<Option<usize>, Loss> {
    let mut losses = BTreeMap::<Option<usize>, Loss>::new();
    if nodegroup.largest_size() == Some(0) || nodegroup.retained {
        return losses;
    }
    let mut add = |deployment, loss: Loss| {
        losses.entry(deployment).and_modify(|earlier| *earlier = earlier.worse_of(loss)).or_insert(loss);
    };
    let goes_whole = matches!(nodegroup.nodes, Nodes::Replaced | Nodes::Deleted) || nodegroup.may_be_replaced();
    if goes_whole
        && !plan.drains(&nodegroup.address)
        && let Some(index) = plan.deployment_that_swaps(nodegroup)
    {
        add(Some(index), Loss { nodes_at_once: nodegroup.size, minutes: Some(MINUTES_TO_REPLACE) });
    }
    if nodegroup.may_be_deleted
        && let Some(first) = plan.deployments.iter().position(|deployment| deployment.stack == nodegroup.address.stack)
    {
        add(Some(first), Loss { nodes_at_once: nodegroup.size, minutes: Some(MINUTES_TO_REPLACE) });
    }
    for call in &nodegroup.calls {
        if let Some(roll) = &nodegroup.roll
            && call.request.rolls()
        {
            add(call.deployment, Loss { nodes_at_once: roll.at_once, minutes: roll.minutes });
        }
    }
    // Without a new size, it is other config that may bring the declared size along.
    let resize = nodegroup.calls.iter().find(|call| call.resizes());
    if nodegroup.scale_in.is_some()
        && let Some(call) = resize.or(nodegroup.calls.first())
    {
        add(call.deployment, Loss { nodes_at_once: nodegroup.nodes_scaled_in(), minutes: Some(0) });
    }
    losses
}

impl Loss {
    fn worse_of(self, other: Self) -> Self {
        let larger = |one: Option<i32>, other: Option<i32>| Some(one?.max(other?));
        Self {
            nodes_at_once: larger(self.nodes_at_once, other.nodes_at_once),
            minutes: larger(self.minutes, other.minutes),
        }
    }
}
