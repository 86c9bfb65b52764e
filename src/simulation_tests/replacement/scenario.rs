//! A random edit that takes a nodegroup away, the pods on it, and what goes wrong besides the usual faults.

use std::num::NonZeroUsize;

use fastrand::Rng;

use crate::planning::check::Purpose;
use crate::simulation_tests::dice::{one_in, one_of};

#[derive(Clone, Debug)]
pub struct Scenario {
    /// After `prepare`, the user deploys the template without ngplan.
    pub prepares: bool,
    /// Every run takes the plan that the first one saved.
    pub saves_plan: bool,
    pub max_parallel: Option<NonZeroUsize>,
    pub pools: Vec<Pool>,
    /// The role of the nodegroups that go gets a new logical id too, so the edit deletes it.
    pub renames_role: bool,
    pub workloads: Vec<Workload>,
    pub has_daemon_set: bool,
    pub has_job: bool,
    pub has_cluster_autoscaler: bool,
    pub stranger: Option<Stranger>,
    pub mishaps: Mishaps,
}

/// A nodegroup of the stack, and all that take its place in turn. They have its name as the label `pool`.
#[derive(Clone, Debug)]
pub struct Pool {
    pub name: &'static str,
    pub edit: Edit,
    /// An autoscaler has given it this size. The template starts it with one node.
    pub size: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    GeneratedName,
    NewName,
    FixedName,
    NewLogicalId,
    NewLogicalIdWithSameName,
    Removal,
    /// A new release and a new label, which is a combined update and replaces nothing.
    InPlace,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub is_stateful: bool,
    pub replicas: usize,
    pub has_budget: bool,
}

/// A nodegroup of the cluster that is not the stack's to touch.
#[derive(Clone, Copy, Debug)]
pub enum Stranger {
    Unmarked,
    MarkedByAnotherStack,
    /// It has the tags that CloudFormation gave it, and the user took it out of the stack on purpose.
    RetainedLongAgo,
}

#[derive(Clone, Debug, Default)]
pub struct Mishaps {
    /// The nodes of the first successor are not Ready until the faults stop.
    pub successor_never_ready: bool,
    /// The first deployment fails once its successors exist.
    pub rollback: bool,
    pub colleague_deploys: Option<ColleaguesTemplate>,
    /// The colleague deploys while EKS is updating a nodegroup, and so may refuse to delete it. Chance seldom has it so.
    pub colleague_meets_update: bool,
}

/// What someone else deploys in the middle, without ngplan.
#[derive(Clone, Copy, Debug)]
pub enum ColleaguesTemplate {
    /// The one from before the edit, with a queue added.
    Old,
    /// Whichever the stack has, with a queue added.
    Deployed,
    New,
}

impl Scenario {
    pub fn random(rng: &mut Rng) -> Self {
        use ColleaguesTemplate::*;
        use Edit::*;
        use Stranger::*;
        let replacements = [GeneratedName, NewName, FixedName, NewLogicalId, NewLogicalIdWithSameName];
        let edit = if one_in(rng, 8) { Removal } else { one_of(rng, replacements) };
        let mut pools = vec![Pool { name: "Workers", edit, size: rng.i64(2..=3) }];
        // The pods of a removed nodegroup need somewhere to go.
        if edit == Removal || one_in(rng, 4) {
            let edit = if rng.bool() { InPlace } else { one_of(rng, replacements) };
            pools.push(Pool { name: "Batch", edit, size: rng.i64(1..=2) });
        }
        let mut workloads = vec![Workload::random("web", rng)];
        if rng.bool() {
            workloads.push(Workload::random("cart", rng));
        }
        let stranger = one_of(rng, [Unmarked, MarkedByAnotherStack, RetainedLongAgo]);
        let colleagues_template = one_of(rng, [Old, Deployed, New]);
        Self {
            prepares: one_in(rng, 3),
            saves_plan: one_in(rng, 4),
            max_parallel: NonZeroUsize::new(rng.usize(..=1)),
            pools,
            renames_role: one_in(rng, 4),
            workloads,
            has_daemon_set: one_in(rng, 3),
            has_job: one_in(rng, 4),
            has_cluster_autoscaler: one_in(rng, 4),
            stranger: if one_in(rng, 3) { Some(stranger) } else { None },
            mishaps: Mishaps {
                successor_never_ready: one_in(rng, 10),
                rollback: one_in(rng, 6),
                colleague_deploys: if one_in(rng, 6) { Some(colleagues_template) } else { None },
                colleague_meets_update: false,
            },
        }
    }

    pub fn purpose(&self) -> Purpose {
        if self.prepares { Purpose::Prepare } else { Purpose::Apply }
    }

    /// `None` for the stranger.
    pub fn pool_of(&self, nodegroup: &ngplan_sim::Nodegroup) -> Option<&Pool> {
        let name = nodegroup.settings.labels.get("pool")?;
        self.pools.iter().find(|pool| pool.name == name)
    }
}

impl Workload {
    fn random(name: &'static str, rng: &mut Rng) -> Self {
        Self { name, is_stateful: one_in(rng, 3), replicas: rng.usize(2..=3), has_budget: rng.bool() }
    }
}
