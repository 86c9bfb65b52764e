//! `ngplan update` against the simulator.

use ngplan_sim::Action::{self, TagResource, UntagResource, UpdateNodegroupConfig, UpdateNodegroupVersion};
use ngplan_sim::{Effect, Fault, LaunchTemplateSeed, Nodegroup, NodegroupSeed, RollFailure, Sim, Switches, World};
use serde_json::{Value, json};

use crate::support::{Run, Workspace};

const UPDATE: &str = "update --cluster-name prod --nodegroup-name workers";
const OLD: &str = "1.33.3-20250821";
const NEW: &str = "1.33.5-20251029";

struct Rig {
    sim: Sim,
    workspace: Workspace,
}

impl Rig {
    fn new() -> Self {
        Self::with(Switches::default(), |seed| seed.release_version(OLD))
    }

    fn with(switches: Switches, seed: impl FnOnce(NodegroupSeed) -> NodegroupSeed) -> Self {
        let mut world = World::new(switches);
        world.add_cluster("prod", "1.33");
        world.publish_release("1.33", OLD);
        world.publish_release("1.33", NEW);
        world.add_launch_template(LaunchTemplateSeed::new("plain").versions(3));
        world.add_launch_template(LaunchTemplateSeed::new("baked").custom_amis(&["ami-1", "ami-2"]));
        world.add_nodegroup(seed(NodegroupSeed::new("prod", "workers")));
        let sim = Sim::start(world);
        Self { workspace: Workspace::against(&sim), sim }
    }

    fn update(&self, changes: &str) -> Run {
        self.workspace.run(&format!("{UPDATE} --yes {changes}"))
    }

    fn nodegroup<T>(&self, read: impl FnOnce(&Nodegroup) -> T) -> T {
        read(self.sim.world().nodegroup("prod", "workers"))
    }

    /// The writes since the last look.
    fn writes(&self) -> Vec<Action> {
        let mut world = self.sim.world();
        let writes = world.writes().iter().map(|request| request.action).collect();
        world.clear_log();
        writes
    }

    fn last_write(&self) -> Value {
        self.sim.world().writes().last().unwrap().input.clone()
    }
}

fn combined() -> String {
    format!("--release-version {NEW} --label tier=web --tag release=2 --taint drain=yes:NoExecute")
}

#[test]
fn a_combined_update_is_ordered_rolls_once_and_is_not_repeated() {
    std::thread::scope(|scope| {
        for switches in (0..4).map(Switches::from_seed).chain([Switches::default()]) {
            scope.spawn(move || {
                let rig =
                    Rig::with(Switches { requests_per_second: None, ..switches }, |seed| seed.release_version(OLD));
                rig.update(&combined()).exits(0).says("UpdateNodegroupVersion, update ");
                assert_eq!(
                    rig.writes(),
                    [TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion, UpdateNodegroupConfig]
                );
                let settings = rig.nodegroup(|it| it.settings.clone());
                assert_eq!(
                    (&*settings.software.release_version, &*settings.labels["tier"], &*settings.tags["release"]),
                    (NEW, "web", "2")
                );
                assert_eq!(settings.taints[0].effect, "NO_EXECUTE");
                rig.update(&combined()).exits(0).says("Nothing to do");
                assert_eq!((rig.writes(), rig.nodegroup(Nodegroup::roll_count)), (vec![], 1));
            });
        }
    });
}

#[test]
fn a_launch_template_update_moves_neither_the_ami_nor_kubernetes() {
    let rig = Rig::with(Switches::default(), |seed| seed.version("1.32").launch_template("plain", 1));
    let before = rig.nodegroup(|it| it.settings.software.clone());
    rig.update("--launch-template-version '$Latest'").exits(0);
    let after = rig.nodegroup(|it| it.settings.software.clone());
    assert_eq!(
        (after.version, after.release_version, after.launch_template.unwrap().version),
        (before.version, before.release_version, 3)
    );
    assert_eq!(rig.last_write().get("force"), None);
    assert_eq!(rig.writes(), [UpdateNodegroupVersion]);
    rig.update("--launch-template-version '$Latest'").exits(0);
    rig.update("--launch-template-version 4 --label a=b").exits(3).says("launch-template-version-missing");
    assert_eq!(rig.writes(), []);
    rig.update("--kubernetes-version 1.33 --force").exits(0);
    assert_eq!((rig.last_write().get("releaseVersion"), &rig.last_write()["force"]), (None, &json!(true)));
    assert_eq!(rig.nodegroup(Nodegroup::launch_template_version), Some(3));
}

#[test]
fn a_custom_ami_is_sent_no_version() {
    let rig = Rig::with(Switches::default(), |seed| seed.launch_template("baked", 1));
    rig.update(&format!("--release-version {NEW}")).exits(3).says("custom-ami-with-version");
    rig.update("--launch-template-version 2").exits(0);
    let sent = rig.last_write();
    assert_eq!(
        (sent.get("version"), sent.get("releaseVersion"), sent["launchTemplate"].get("name")),
        (None, None, None)
    );
    assert_eq!(rig.nodegroup(Nodegroup::launch_template_version), Some(2));
}

#[test]
fn the_size_is_the_autoscalers_until_the_range_or_the_user_moves_it() {
    let rig = Rig::new();
    let size = || rig.nodegroup(|it| it.settings.scaling.desired_size);
    rig.sim.world().autoscale("prod", "workers", 7);
    rig.update("--max-size 20").exits(0);
    assert_eq!((size(), &rig.last_write()["scalingConfig"]), (7, &json!({"maxSize": 20})));
    rig.update("--min-size 9").exits(0);
    assert_eq!(size(), 9);
    rig.writes();
    rig.update("--min-size 1 --max-size 4").exits(3).says("error[scale-in]").says("from 9 nodes to 4");
    assert_eq!(rig.writes(), []);
    rig.update("--min-size 1 --max-size 8 --allow scale-in").exits(0);
    assert_eq!(size(), 8);
    rig.update("--max-size 4 --desired-size 2").exits(0);
    assert_eq!(size(), 2);
}

#[test]
fn growth_during_the_roll_stops_a_squeeze_that_was_safe_when_planned() {
    let rig = Rig::new();
    rig.sim.world().hold_rolls();
    let child = rig.workspace.spawn(&format!("{UPDATE} --yes --release-version {NEW} --max-size 4"));
    rig.sim.wait_until_rolling("prod", "workers");
    rig.sim.world().autoscale("prod", "workers", 9);
    rig.sim.world().release_rolls();
    Run::of(child).exits(5).says("from 9 nodes to 4").says("done: workers UpdateNodegroupVersion");
    assert_eq!(rig.nodegroup(|it| it.settings.scaling.desired_size), 9);
}

#[test]
fn removals_and_blocks_leave_the_rest_alone() {
    let rig = Rig::with(Switches::default(), |seed| {
        seed.label("a", "1").label("b", "2").tag("c", "3").tag("d", "4").taint("t", "", "NO_SCHEDULE")
    });
    let blocks = "--max-unavailable 2 --node-repair-config '{Enabled: true}' --warm-pool-config '{\"Enabled\": true, \"MinSize\": 1}'";
    let changes =
        format!("--remove-label a --remove-label gone --remove-tag c --tag e=5 --remove-taint t:NO_SCHEDULE {blocks}");
    rig.update(&changes).exits(0);
    assert_eq!(rig.writes(), [UntagResource, TagResource, UpdateNodegroupConfig]);
    rig.update(&changes).exits(0);
    assert_eq!(rig.writes(), []);
    rig.update("--update-strategy MINIMAL").exits(0);
    assert_eq!(rig.last_write()["updateConfig"], json!({"maxUnavailable": 2, "updateStrategy": "MINIMAL"}));
    let settings = rig.nodegroup(|it| it.settings.clone());
    assert_eq!(Vec::from_iter(settings.labels.keys().chain(settings.tags.keys())), ["b", "d", "e"]);
    assert!(settings.taints.is_empty() && settings.node_repair_config.is_some() && settings.warm_pool_config.is_some());
}

#[test]
fn a_failed_roll_names_its_nodes_and_the_next_run_retries() {
    let rig = Rig::new();
    rig.sim.world().fail_next_roll(RollFailure::new("PodEvictionFailure", &["ip-10-0-1-7", "ip-10-0-2-9"]));
    let failed = rig.update(&combined()).exits(1).says("PodEvictionFailure").says("ip-10-0-1-7, ip-10-0-2-9");
    failed
        .says("done: workers TagResource, UpdateNodegroupConfig")
        .says("not done: workers UpdateNodegroupVersion, UpdateNodegroupConfig");
    rig.writes();
    rig.update(&combined()).exits(0);
    assert_eq!(rig.writes(), [UpdateNodegroupVersion, UpdateNodegroupConfig]);
}

#[test]
fn a_degraded_nodegroup_can_be_updated() {
    let rig = Rig::new();
    rig.sim.world().set_health_issues("prod", "workers", &["AsgInstanceLaunchFailures"]);
    rig.update(&format!("--release-version {NEW}")).exits(0);
    assert_eq!(rig.nodegroup(|it| it.settings.software.release_version.clone()), NEW);
}

#[test]
fn killed_mid_roll_and_run_again_it_rolls_once() {
    let rig = Rig::new();
    let line = format!("{UPDATE} --yes {} --max-size 3", combined());
    rig.sim.world().hold_rolls();
    let mut first = rig.workspace.spawn(&line);
    rig.sim.wait_until_rolling("prod", "workers");
    first.kill().unwrap();
    first.wait().unwrap();
    rig.workspace.run(&format!("{line} --timeout 3s")).exits(6).says("the same command resumes");
    rig.sim.world().clear_log();
    let second = rig.workspace.spawn(&line);
    rig.sim.wait_until("it watches", |world| {
        world.requests().filter(|it| it.action == Action::DescribeUpdate).count() > 5
    });
    rig.sim.world().release_rolls();
    Run::of(second).exits(0).says("found running");
    assert_eq!(
        rig.nodegroup(|it| (it.roll_count(), it.settings.taints.len(), it.settings.scaling.max_size)),
        (1, 1, 3)
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_waiting() {
    let rig = Rig::new();
    rig.sim.world().hold_rolls();
    let child = rig.workspace.spawn(&format!("{UPDATE} --yes {}", combined()));
    rig.sim.wait_until_rolling("prod", "workers");
    assert!(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    Run::of(child).exits(6).says("interrupted").says("not done: workers");
}

#[test]
fn two_runs_at_once_roll_once() {
    let rig = Rig::new();
    let runs = [(); 2].map(|()| rig.workspace.spawn(&format!("{UPDATE} --yes {}", combined())));
    for child in runs {
        Run::of(child).exits(0);
    }
    assert_eq!(rig.nodegroup(|it| (it.roll_count(), it.settings.taints.len())), (1, 1));
}

#[test]
fn throttling_and_lost_replies_do_not_cause_a_second_roll() {
    let rig = Rig::new();
    for action in [TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion, Action::DescribeUpdate] {
        rig.sim.world().inject(Fault::on(action, Effect::Throttle).times(2));
        rig.sim.world().inject(Fault::on(action, Effect::LoseReply).times(1));
    }
    rig.update(&combined()).exits(0);
    assert_eq!(rig.nodegroup(|it| (it.roll_count(), it.updates.len(), it.settings.taints.len())), (1, 3, 1));
}

#[test]
fn credentials_that_expire_during_the_roll_are_exit_6() {
    let rig = Rig::new();
    rig.sim.world().after_write(1, |world| world.inject(Fault::on_any(Effect::ExpiredToken)));
    rig.update(&format!("--release-version {NEW}")).exits(6).says("renew the AWS credentials");
}

#[test]
fn what_stops_it_is_named_with_a_remedy_and_nothing_is_written() {
    let mut rig = Rig::new();
    rig.workspace.run(&format!("{UPDATE} --label a=b")).exits(2).says("pass --yes");
    rig.workspace.run(&format!("{UPDATE} --label a=b --dry-run")).exits(0).says("UpdateNodegroupConfig");
    rig.update(&format!("--release-version {NEW} --fail-on roll")).exits(4);
    rig.update("--kubernetes-version 1.34").exits(3).says("version-not-reachable");
    rig.workspace
        .run("update --cluster-name prod --nodegroup-name wrokers --label a=b --yes")
        .exits(1)
        .says("no nodegroup wrokers")
        .says("help:");
    assert_eq!(rig.writes(), []);
    rig.sim.world().inject(Fault::on(UpdateNodegroupConfig, Effect::Deny));
    rig.update("--label a=b").exits(1).says("allow eks:UpdateNodegroupConfig");
    rig.workspace.with_env(|env| env.retain(|(name, _)| !name.contains("ACCESS_KEY")));
    rig.update("--label a=b").exits(1).says("credentials").says("--profile");
    rig.workspace.with_env(|env| env.retain(|(name, _)| !name.contains("REGION")));
    rig.update("--label a=b").exits(1).says("--region");
    assert_eq!(rig.sim.world().accepted_writes(), []);
}

#[test]
fn a_size_that_was_not_a_scale_in_never_becomes_one() {
    let rig = Rig::with(Switches::default(), |seed| seed.sizes(1, 3, 20));
    rig.sim.world().after_write(1, |world| _ = world.autoscale("prod", "workers", 12));
    rig.update("--desired-size 5 --tag a=b").exits(0);
    assert_eq!((rig.writes(), rig.nodegroup(|it| it.settings.scaling.desired_size)), (vec![TagResource], 12));
}

#[test]
fn a_run_that_asked_nothing_writes_nothing() {
    let rig = Rig::with(Switches { new_values_show_early: false, ..Switches::default() }, |seed| seed.sizes(1, 3, 20));
    rig.sim.world().hold_config_updates();
    let shrink = json!({"scalingConfig": {"desiredSize": 1}});
    rig.sim.world().start_update_as_someone_else(UpdateNodegroupConfig, "prod", "workers", shrink).unwrap();
    let run = rig.workspace.spawn(&format!("{UPDATE} --desired-size 3"));
    rig.sim.wait_until("it watches", |world| {
        world.requests().filter(|it| it.action == Action::DescribeUpdate).count() > 2
    });
    rig.sim.world().release_config_updates();
    Run::of(run).exits(5).says("now needs UpdateNodegroupConfig");
    assert_eq!(rig.writes(), []);
}

#[test]
fn a_run_that_stops_names_the_update_that_goes_on() {
    let rig = Rig::new();
    rig.sim.world().hold_rolls();
    rig.sim.world().inject(Fault::on(Action::DescribeUpdate, Effect::Deny));
    rig.update(&format!("--release-version {NEW}")).exits(1).says("still running in EKS: workers update ");
}

#[test]
fn a_taint_is_removed_with_its_value() {
    let rig = Rig::new();
    rig.update("--taint a=b:NoSchedule").exits(0);
    rig.update("--remove-taint a:NoSchedule").exits(0);
    assert_eq!(
        rig.last_write()["taints"]["removeTaints"],
        json!([{"key": "a", "value": "b", "effect": "NO_SCHEDULE"}])
    );
}

#[test]
fn sizes_are_judged_again_just_before_their_call() {
    let rig = Rig::with(Switches::default(), |seed| seed.sizes(1, 3, 20));
    rig.sim.world().after_write(1, |world| _ = world.autoscale("prod", "workers", 12));
    rig.update("--max-size 5 --tag a=b").exits(5).says("from 12 nodes to 5");
    assert_eq!(rig.writes(), [TagResource]);
}
