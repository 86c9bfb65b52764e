//! The real binary and SDK against the simulator, on loopback.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ngplan_sim::{Action, Assembly, LaunchTemplateSeed, NodegroupSeed, Sim, Switches, World};
use serde_json::{Value, json};

use crate::Result;
use crate::fleet::{self, BOOTSTRAP_PARAMETER, CLUSTER, NODEGROUPS, Pair};
use crate::measure::output;

const LATENCY: Duration = Duration::from_millis(50);

fn world() -> World {
    let mut world = World::new(Switches::default());
    world.add_cluster(CLUSTER, "1.33");
    world
}

fn serve(mut world: World) -> Sim {
    world.clear_log();
    world.set_latency(None, LATENCY);
    Sim::start(world)
}

fn against(sim: &Sim, ngplan: &Path) -> Command {
    let mut command = Command::new(ngplan);
    command.env_clear().envs(sim.env());
    command
}

pub fn plan(ngplan: &Path, pair: &Pair) -> Result<()> {
    let mut world = world();
    world.set_ssm_parameter(BOOTSTRAP_PARAMETER, "30");
    world.deploy_assembly(&Assembly::read(&pair.before)).assert_succeeded();
    world.publish_assets(&Assembly::read(&pair.after));
    let sim = serve(world);

    let (started, started_in_sim) = (Instant::now(), sim.world().now());
    let plan = output(against(&sim, ngplan).arg("plan").arg(&pair.after).args(["--format", "json"]))?;
    let seconds = started.elapsed().as_secs_f64();
    fleet::check_plan(&plan, NODEGROUPS)?;

    let requests: Vec<_> = sim.world().requests().cloned().collect();
    let in_a_second = |first: usize| {
        requests[first..].partition_point(|later| later.at - requests[first].at < Duration::from_secs(1))
    };
    let peak = (0..requests.len()).map(in_a_second).max().unwrap_or(0);
    let distinct: BTreeSet<_> = requests.iter().map(|request| (request.action, request.input.to_string())).collect();
    let mut by_action = BTreeMap::<Action, usize>::new();
    requests.iter().for_each(|request| *by_action.entry(request.action).or_default() += 1);
    let by_action: Vec<String> = by_action.iter().map(|(action, count)| format!("{count} {action}")).collect();

    println!("| Live plan | Time | Requests | Most in one second | Repeated |\n|---|---|---|---|---|");
    let (all, repeated) = (requests.len(), requests.len() - distinct.len());
    println!("| {NODEGROUPS} nodegroups, {LATENCY:?} latency | {seconds:.1} s | {all} | {peak} | {repeated} |");
    println!("\nRequests: {}.", by_action.join(", "));
    // The readiness checks come last, and begin with these.
    let is_check = |action: Action| matches!(action, Action::DescribeSubnets | Action::DescribeInstances);
    let before_checks = requests.iter().position(|request| is_check(request.action)).ok_or("nothing was checked")?;
    let seconds = (requests[before_checks].at - started_in_sim).saturating_sub(LATENCY).as_secs_f64();
    println!("The readiness checks begin after {seconds:.2} s and {before_checks} requests.");
    Ok(())
}

pub fn status(ngplan: &Path) -> Result<()> {
    const CLUSTERS: usize = 30;
    const NODEGROUPS_IN_EACH: usize = 10;
    let mut world = World::new(Switches::default());
    for cluster in (0..CLUSTERS).map(|number| format!("cluster-{number}")) {
        world.add_cluster(&cluster, "1.33");
        for pool in (0..NODEGROUPS_IN_EACH).map(|number| format!("{cluster}-pool-{number}")) {
            world.add_launch_template(LaunchTemplateSeed::new(&pool).versions(1));
            world.add_nodegroup(NodegroupSeed::new(&cluster, &pool).launch_template(&pool, 1));
        }
    }
    let sim = serve(world);

    let started = Instant::now();
    let status = output(against(&sim, ngplan).args(["status", "--format", "json"]))?;
    let seconds = started.elapsed().as_secs_f64();
    let status: Value = serde_json::from_str(&status)?;
    let behind = status["findings"].as_array().into_iter().flatten().filter(|it| it["code"] == "ami-behind").count();
    if behind != CLUSTERS * NODEGROUPS_IN_EACH {
        return Err(format!("status finds {behind} nodegroups behind, and all are").into());
    }
    let requests = sim.world().requests().count();
    println!(
        "`ngplan status` on {CLUSTERS} clusters of {NODEGROUPS_IN_EACH} takes {seconds:.1} s and {requests} requests."
    );
    Ok(())
}

pub fn long_past(ngplan: &Path) -> Result<()> {
    const PAST_UPDATES: usize = 300;
    let mut world = world();
    world.add_nodegroup(NodegroupSeed::new(CLUSTER, "workers"));
    for number in 0..PAST_UPDATES {
        let body = json!({"labels": {"addOrUpdateLabels": {"build": number.to_string()}}});
        world.start_update_as_someone_else(Action::UpdateNodegroupConfig, CLUSTER, "workers", body)?;
        world.settle();
    }
    let sim = serve(world);

    for what in ["A label update", "The same command again"] {
        sim.world().clear_log();
        let mut update = against(&sim, ngplan);
        update.args([
            "update",
            "--cluster-name",
            CLUSTER,
            "--nodegroup-name",
            "workers",
            "--label",
            "tier=web",
            "--yes",
        ]);
        let started = Instant::now();
        output(&mut update)?;
        let seconds = started.elapsed().as_secs_f64();
        if !sim.world().nodegroup(CLUSTER, "workers").settings.labels.contains_key("tier") {
            return Err("the label was not set".into());
        }
        let reads = sim.world().requests().filter(|request| request.action == Action::DescribeUpdate).count();
        println!("{what}, after {PAST_UPDATES} updates, takes {seconds:.1} s and {reads} DescribeUpdate calls.");
    }
    Ok(())
}

/// The worst case: polling has backed off all the way, and the roll ends just after a poll.
pub fn notice(ngplan: &Path) -> Result<()> {
    const POLLS: usize = 12;
    let mut world = world();
    world.add_nodegroup(NodegroupSeed::new(CLUSTER, "workers").version("1.32"));
    world.hold_rolls();
    let sim = serve(world);
    let mut update = against(&sim, ngplan);
    update.args(["update", "--cluster-name", CLUSTER, "--nodegroup-name", "workers"]);
    update.args(["--kubernetes-version", "1.33", "--yes"]);
    let run = std::thread::spawn(move || output(&mut update).map(|_| Instant::now()).map_err(|e| e.to_string()));

    let polls = |world: &World| world.requests().filter(|request| request.action == Action::DescribeUpdate).count();
    sim.wait_until("polling has backed off", |world| polls(world) >= POLLS || run.is_finished());
    sim.world().release_rolls();
    sim.wait_until_settled();
    let finished = Instant::now();
    let exited = run.join().map_err(|_| "the thread that ran ngplan panicked")??;
    if sim.world().nodegroup(CLUSTER, "workers").roll_count() != 1 || exited < finished {
        return Err("ngplan did not wait for one roll".into());
    }
    let seconds = (exited - finished).as_secs_f64();
    println!("`ngplan update` exits {seconds:.2} s after a roll that ends just after poll {POLLS}.");
    Ok(())
}
