//! `--drain` and `ngplan drain`, against the simulator's EKS, CloudFormation and Kubernetes.

mod access;
mod alone;
mod apps;
mod edits;
mod kept;
mod mishaps;
mod plans;
mod pods;

use ngplan_sim::{Action, BudgetSeed, Deployment, Sim, Switches, WorkloadSeed, World};

use crate::stack::ngplan;
use crate::support::{Run, Workspace};
use crate::templates::{Edit, nodes};

const AL2: &str = include_str!("../../../examples/al2023/before.yaml");
const AL2023: &str = include_str!("../../../examples/al2023/after.yaml");

/// The size that an autoscaler has given the nodegroup, whose template starts it at 2.
const AUTOSCALED: i64 = 3;

fn unnamed(template: &str) -> String {
    template.edit("      NodegroupName: workers\n", "")
}

fn under_new_id(template: &str) -> String {
    template.edit("  Workers:\n", "  Workers2:\n")
}

fn budget(app: &str) -> BudgetSeed {
    BudgetSeed::new("shop", app).selecting("app", app)
}

fn workload(name: &str, replicas: usize) -> WorkloadSeed {
    WorkloadSeed::deployment("shop", name).replicas(replicas)
}

/// `web` has a budget, and `cart` has none.
fn add_shop(world: &mut World, cluster: &str) {
    world.add_workload(cluster, workload("web", 3));
    world.add_budget(cluster, budget("web").max_unavailable(1));
    world.add_workload(cluster, workload("cart", 2));
    world.add_workload(cluster, WorkloadSeed::daemon_set("kube-system", "proxy"));
}

fn started(switches: Switches, deployment: &Deployment, seed: impl FnOnce(&mut World)) -> (Sim, Workspace) {
    let mut world = World::new(switches);
    world.add_cluster("prod", "1.32");
    world.add_bucket("templates");
    seed(&mut world);
    world.deploy(deployment).assert_succeeded();
    let first = world.nodegroups().last().unwrap().name.clone();
    world.autoscale("prod", &first, AUTOSCALED);
    world.settle();
    add_shop(&mut world, "prod");
    world.clear_log();
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    (sim, workspace)
}

/// The template is deployed, its nodegroup is autoscaled, and the shop runs on it.
pub fn running(template: &str) -> (Sim, Workspace) {
    started(Switches::default(), &nodes(template), |_| {})
}

fn drain(workspace: &Workspace, command: &str, template: &str, flags: &str) -> Run {
    ngplan(workspace, command, template, &format!("--drain --timeout 2m {flags}"))
}

/// The name and the size of each nodegroup that exists.
fn standing(sim: &Sim) -> Vec<(String, i64)> {
    let world = sim.world();
    let existing = world.nodegroups().iter().filter(|nodegroup| !nodegroup.deleted);
    existing.map(|nodegroup| (nodegroup.name.clone(), nodegroup.settings.scaling.desired_size)).collect()
}

fn names(sim: &Sim) -> Vec<String> {
    standing(sim).into_iter().map(|(name, _)| name).collect()
}

fn count(sim: &Sim, action: Action) -> usize {
    sim.world().writes().iter().filter(|request| request.action == action).count()
}

#[track_caller]
fn assert_no_outage(sim: &Sim, cluster: &str) {
    let mut world = sim.world();
    assert!(world.kills().is_empty(), "{:?}", world.kills());
    assert_eq!(world.lowest_ready(cluster, "shop", "web"), 2);
    assert_eq!(world.lowest_ready(cluster, "shop", "cart"), 1);
    for deletion in world.nodegroups().iter().filter_map(|nodegroup| nodegroup.deletion.as_ref()) {
        assert!(deletion.pods.is_empty(), "{:?}", deletion.pods);
    }
}

#[track_caller]
fn assert_nodes_untouched(world: &mut World, cluster: &str) {
    for node in world.nodes(cluster) {
        let is_annotated = node.annotations.keys().any(|key| key.contains("ngplan") || key.contains("autoscaler"));
        assert!(!node.unschedulable && !is_annotated, "{} has {:?}", node.name, node.annotations);
    }
}

#[track_caller]
fn assert_tidy(sim: &Sim, cluster: &str) {
    let mut world = sim.world();
    assert_nodes_untouched(&mut world, cluster);
    for nodegroup in world.nodegroups().iter().filter(|nodegroup| !nodegroup.deleted) {
        let settings = format!("{:?}", nodegroup.settings);
        assert!(!settings.contains("ngplan:") && !settings.contains("ngplan/"), "{settings}");
    }
}

/// The stack has `template`, the pods have moved without an outage, and nothing of the drain is left.
#[track_caller]
pub fn assert_replaced(sim: &Sim, template: &str) {
    assert_eq!(sim.world().stack("Nodes").template(), template);
    assert_no_outage(sim, "prod");
    assert_tidy(sim, "prod");
}

impl Run {
    /// The numbered lines of a plan in text.
    fn steps(&self) -> Vec<&str> {
        let numbered = self.stdout.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(". "));
        numbered.filter(|(number, _)| number.parse::<u32>().is_ok()).map(|(_, step)| step).collect()
    }
}
