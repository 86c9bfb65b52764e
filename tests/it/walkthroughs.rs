//! Runs the commands of docs/walkthroughs.md, and compares the output that the page shows.

use std::sync::Mutex;

use ngplan_sim::{BudgetSeed, Deployment, NodegroupSeed, Sim, Switches, WorkloadSeed, World};

use crate::docs::{assert_allowed, assert_current, code_blocks, read};
use crate::stack::{assert_writes_nothing, rolls};
use crate::support::{Workspace, mask_what_varies};

const PAGE: &str = "docs/walkthroughs.md";
const TEMPLATE: &str = "examples/upgrade/template.yaml";
const NEWEST: &str = "1.33.20-20261201";

/// Each test may rewrite its own part of the page.
static PAGE_LOCK: Mutex<()> = Mutex::new(());

struct Walkthrough {
    heading: &'static str,
    commands: Vec<String>,
    sim: Sim,
    workspace: Workspace,
}

fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    page.split("\n## ").find(|section| section.starts_with(heading)).unwrap()
}

impl Walkthrough {
    fn start(heading: &'static str, seed: impl FnOnce(&mut World)) -> Self {
        let mut world = World::new(Switches::default());
        world.deploy(&Deployment::new("Platform", &read(TEMPLATE))).assert_succeeded();
        seed(&mut world);
        world.clear_log();
        let sim = Sim::start(world);
        let workspace = Workspace::against(&sim);
        workspace.write(TEMPLATE, read(TEMPLATE));
        let _lock = PAGE_LOCK.lock();
        let page = read(PAGE);
        let lines = code_blocks(section(&page, heading), "sh").flat_map(str::lines);
        Self {
            heading,
            commands: lines.map(|line| line.strip_prefix("ngplan ").unwrap().into()).collect(),
            sim,
            workspace,
        }
    }

    #[track_caller]
    fn shows_output_of_first_command(&self) {
        let output = mask_what_varies(&self.workspace.run(&self.commands[0]).exits(0).stdout);
        let _lock = PAGE_LOCK.lock();
        let page = read(PAGE);
        let own = section(&page, self.heading);
        let fenced = |text: &str| format!("```text\n{text}```");
        let shown = code_blocks(own, "text").next().unwrap();
        assert_current(PAGE, &page.replacen(&fenced(shown), &fenced(&output), 1));
    }

    #[track_caller]
    fn run_the_rest(&self) {
        for command in &self.commands[1..] {
            self.workspace.run(command).exits(0);
        }
    }

    /// The Kubernetes version and the release.
    fn versions_of(&self, nodegroup: &str) -> [String; 2] {
        let software = self.sim.world().nodegroup("prod", nodegroup).settings.software.clone();
        [software.version, software.release_version]
    }
}

#[test]
fn the_monthly_patch() {
    let walk =
        Walkthrough::start("The monthly AMI patch", |world| world.add_nodegroup(NodegroupSeed::new("prod", "batch")));
    walk.shows_output_of_first_command();
    assert_allowed(&walk.sim, &read("docs/permissions.md"), &["`status`"]);
    walk.workspace.run(walk.commands.last().unwrap()).exits(4);
    walk.run_the_rest();
    assert_eq!([walk.versions_of("workers"), walk.versions_of("batch")], [["1.33", NEWEST]; 2]);
    assert_eq!(rolls(&walk.sim), [1, 1]);
    assert!(walk.sim.world().drift("Platform").is_empty());
}

#[test]
fn the_minor_upgrade() {
    let walk = Walkthrough::start("A Kubernetes minor upgrade", |_| {});
    walk.shows_output_of_first_command();
    walk.run_the_rest();
    assert_eq!(walk.sim.world().cluster("prod").version, "1.34");
    assert_eq!(walk.versions_of("workers"), ["1.34", "1.34.20-20261201"]);
    assert_eq!(rolls(&walk.sim), [1]);
}

#[test]
fn the_failed_roll() {
    let walk = Walkthrough::start("A failed roll at night", |world| {
        world.add_workload("prod", WorkloadSeed::stateful_set("shop", "db").replicas(1));
        world.add_budget("prod", BudgetSeed::new("shop", "db").selecting("app", "db").max_unavailable(0));
        let patch = Deployment::new("Platform", &read(TEMPLATE)).parameter("Release", NEWEST);
        world.deploy(&patch).assert_failed_with("PodEvictionFailure");
    });
    walk.shows_output_of_first_command();
    assert_writes_nothing(&walk.sim, || walk.workspace.run(&walk.commands[1]).exits(3)).stdout_has("roll-blocked");
    walk.sim.world().remove_budget("prod", "shop", "db");
    walk.run_the_rest();
    assert_eq!(walk.versions_of("workers"), ["1.33", NEWEST]);
}
