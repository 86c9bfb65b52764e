//! `ngplan update` against the simulator.

use insta::assert_snapshot;
use ngplan_sim::Action::{self, TagResource, UntagResource, UpdateNodegroupConfig, UpdateNodegroupVersion};
use ngplan_sim::{Effect, Fault, LaunchTemplateSeed, Nodegroup, NodegroupSeed, RollFailure, Sim, Switches, World};
use serde_json::{Value, json};

use crate::support::{Run, Workspace};

const UPDATE: &str = "update --cluster-name prod --nodegroup-name workers";
const OLD: &str = "1.33.3-20250821";
const NEW: &str = "1.33.5-20251029";
const RESUMES: &str = "AWS goes on with what has started; the same command resumes";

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
                rig.update(&combined()).exits(0).stderr_has("UpdateNodegroupVersion, update ");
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
                rig.update(&combined()).exits(0).stdout_has("Nothing to do");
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
    assert_snapshot!(rig.update("--launch-template-version 4 --label a=b").transcript(), @r"
    exit 3
    --- stdout
    2 nodes go, in 1 nodegroup (rolled).
    At most 1 node at once. It takes about 30 min in all.
    Cannot be undone: a roll, which nothing stops once it has begun.
    Blocked by launch-template-version-missing.

    Cluster prod (111122223333, eu-west-1)
      workers   combined update, rolls all 2 nodes (about 30 min), with up to 4 extra
        version  LaunchTemplate.Version  3 -> 4
        config   Labels.a  (none) -> b

    ngplan calls EKS, in this order for each nodegroup:
      1. workers  UpdateNodegroupConfig  Labels {a: b}
      2. workers  UpdateNodegroupVersion  Kubernetes 1.32, release 1.32.0-20250101, launch template version 4

    error[launch-template-version-missing]: the launch template of workers has no version 4; its latest is 3
      help: give the number of a version that exists
    --- stderr
    error: blocked by launch-template-version-missing
      help: follow each finding's help, or accept one with --allow CODE
    ");
    assert_eq!(rig.writes(), []);
    rig.update("--kubernetes-version 1.33 --force").exits(0);
    assert_eq!((rig.last_write().get("releaseVersion"), &rig.last_write()["force"]), (None, &json!(true)));
    assert_eq!(rig.nodegroup(Nodegroup::launch_template_version), Some(3));
}

#[test]
fn a_custom_ami_is_sent_no_version() {
    let rig = Rig::with(Switches::default(), |seed| seed.launch_template("baked", 1));
    assert_snapshot!(rig.update(&format!("--release-version {NEW}")).transcript(), @r"
    exit 3
    --- stdout
    No node goes.
    Blocked by custom-ami-with-version.

    Cluster prod (111122223333, eu-west-1)
      workers   version update, keeps its nodes
        version  ReleaseVersion  ami-1 -> 1.33.5-20251029

    error[custom-ami-with-version]: workers has a custom AMI, with which EKS refuses ReleaseVersion
      help: leave it out, and change the AMI in a new launch template version
    --- stderr
    error: blocked by custom-ami-with-version
      help: follow each finding's help, or accept one with --allow CODE
    ");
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
    assert_snapshot!(rig.update("--min-size 1 --max-size 4").transcript(), @r"
    exit 3
    --- stdout
    5 nodes go, in 1 nodegroup (scaled in).
    At most 5 nodes at once.
    Blocked by scale-in.

    Cluster prod (111122223333, eu-west-1)
      workers   config update, scales in from 9 nodes to 4
        config  ScalingConfig.DesiredSize  9 -> 4
        config  ScalingConfig.MaxSize  20 -> 4
        config  ScalingConfig.MinSize  9 -> 1

    ngplan calls EKS, in this order for each nodegroup:
      1. workers  UpdateNodegroupConfig  ScalingConfig {DesiredSize: 4, MaxSize: 4, MinSize: 1}

    error[scale-in]: workers would fall from 9 nodes to 4, although DesiredSize is not lowered. Scaling in ignores disruption budgets
      help: keep MaxSize at 9 or more, or lower DesiredSize yourself
    --- stderr
    error: blocked by scale-in
      help: follow each finding's help, or accept one with --allow CODE
    ");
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
    assert_snapshot!(Run::of(child).final_error(), @"
    exit 5
    --- end of stderr
    error: scale-in: workers has grown, and the new sizes would take it from 9 nodes to 4
      done: workers UpdateNodegroupVersion
      not done: workers UpdateNodegroupConfig
      help: raise the maximum size, or accept `scale-in`
    ");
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
    assert_snapshot!(rig.update(&combined()).final_error(), @"
    exit 1
    --- end of stderr
    error: update [id] of workers failed
      PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group workers (ip-10-0-1-7, ip-10-0-2-9)
      every pod on its nodes can be evicted now
      done: workers TagResource, UpdateNodegroupConfig
      not done: workers UpdateNodegroupVersion, UpdateNodegroupConfig
      help: relax the pod disruption budgets on those nodes, or force the update; then run again, which retries it. Nothing was undone
    ");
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
    // How far ngplan gets in three seconds depends on the machine's load, so the error is not compared whole.
    let timed_out = rig.workspace.run(&format!("{line} --timeout 3s")).exits(6);
    timed_out.stderr_has("error: stopped waiting after 3s\n").stderr_has(RESUMES);
    rig.sim.world().clear_log();
    let second = rig.workspace.spawn(&line);
    rig.sim.wait_until("it watches", |world| {
        world.requests().filter(|it| it.action == Action::DescribeUpdate).count() > 5
    });
    rig.sim.world().release_rolls();
    Run::of(second).exits(0).stderr_has("found running");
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
    // Whether ngplan has heard that the roll started depends on timing, so the error is not compared whole.
    Run::of(child).exits(6).stderr_has("error: interrupted\n").stderr_has("not done: workers").stderr_has(RESUMES);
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
    rig.update(&format!("--release-version {NEW}"))
        .exits(6)
        .stderr_has(&format!("renew the AWS credentials. {RESUMES}"));
}

#[test]
fn what_stops_it_is_named_with_a_remedy_and_nothing_is_written() {
    let mut rig = Rig::new();
    assert_snapshot!(rig.workspace.run(&format!("{UPDATE} --label a=b")).transcript(), @r"
    exit 2
    --- stdout
    No node goes.

    Cluster prod (111122223333, eu-west-1)
      workers   config update, keeps its nodes
        config  Labels.a  (none) -> b

    ngplan calls EKS, in this order for each nodegroup:
      1. workers  UpdateNodegroupConfig  Labels {a: b}
    --- stderr
    error: this would write to AWS, and there is no terminal to ask on; nothing was written
      help: pass --yes
    ");
    assert_snapshot!(rig.workspace.run(&format!("{UPDATE} --label a=b --dry-run")).transcript(), @r"
    exit 0
    --- stdout
    No node goes.

    Cluster prod (111122223333, eu-west-1)
      workers   config update, keeps its nodes
        config  Labels.a  (none) -> b

    ngplan calls EKS, in this order for each nodegroup:
      1. workers  UpdateNodegroupConfig  Labels {a: b}
    --- stderr
    ");
    rig.update(&format!("--release-version {NEW} --fail-on roll")).exits(4);
    assert_snapshot!(rig.update("--kubernetes-version 1.34").transcript(), @r"
    exit 3
    --- stdout
    2 nodes go, in 1 nodegroup (rolled).
    At most 1 node at once. It takes about 30 min in all.
    Cannot be undone: a roll, which nothing stops once it has begun.
    Blocked by version-not-reachable.

    Cluster prod (111122223333, eu-west-1)
      workers   version update, rolls all 2 nodes (about 30 min), with up to 4 extra
        version  Version  1.33 -> 1.34

    ngplan calls EKS, in this order for each nodegroup:
      1. workers  UpdateNodegroupVersion  Kubernetes 1.34

    error[version-not-reachable]: workers cannot go to Kubernetes 1.34: EKS takes only the cluster's version, which will be 1.33
      help: upgrade the control plane first
    --- stderr
    error: blocked by version-not-reachable
      help: follow each finding's help, or accept one with --allow CODE
    ");
    let run = rig.workspace.run("update --cluster-name prod --nodegroup-name wrokers --label a=b --yes");
    assert_snapshot!(run.transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: cluster prod has no nodegroup wrokers, or does not exist
      help: check both names, and that the account and region are the intended ones
    ");
    assert_eq!(rig.writes(), []);
    rig.sim.world().inject(Fault::on(UpdateNodegroupConfig, Effect::Deny));
    assert_snapshot!(rig.update("--label a=b").final_error(), @"
    exit 1
    --- end of stderr
    error: eks:UpdateNodegroupConfig failed: AccessDeniedException: User: arn:aws:iam::111122223333:user/simulated is not authorized to perform: eks:UpdateNodegroupConfig on resource: arn:aws:eks:eu-west-1:111122223333:nodegroup/prod/workers/* because no identity-based policy allows the eks:UpdateNodegroupConfig action
      not done: workers UpdateNodegroupConfig
      help: allow eks:UpdateNodegroupConfig for this identity; docs/permissions.md has each command's policy
    ");
    rig.workspace.with_env(|env| env.retain(|(name, _)| !name.contains("ACCESS_KEY")));
    assert_snapshot!(rig.update("--label a=b").transcript(), @r"
    exit 1
    --- stdout
    --- stderr
    error: eks:DescribeNodegroup failed: dispatch failure: other: the credential provider was not enabled: no credentials found in chain. Attempted:\n  Environment: the credential provider was not enabled: environment variable not set\n  Profile: the credential provider was not enabled\n  WebIdentityToken: the credential provider was not enabled: $AWS_WEB_IDENTITY_TOKEN_FILE was not set\n  EcsContainer: the credential provider was not enabled: ECS provider not configured\n  Ec2InstanceMetadata: the credential provider was not enabled: IMDS disabled by AWS_EC2_METADATA_DISABLED env var set to `true`
      help: give valid AWS credentials: sign in, pass --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
    ");
    rig.workspace.with_env(|env| env.retain(|(name, _)| !name.contains("REGION")));
    assert_snapshot!(rig.update("--label a=b").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: connecting to AWS failed: no region is set
      help: pass --region, or set AWS_REGION
    ");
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
    let rig = Rig::with(Switches { new_values_show_early: false, ..Switches::default() }, |seed| seed.label("a", "b"));
    rig.sim.world().hold_config_updates();
    let relabel = json!({"labels": {"addOrUpdateLabels": {"a": "c"}}});
    rig.sim.world().start_update_as_someone_else(UpdateNodegroupConfig, "prod", "workers", relabel).unwrap();
    let run = rig.workspace.spawn(&format!("{UPDATE} --label a=b"));
    rig.sim.wait_until("it watches", |world| {
        world.requests().filter(|it| it.action == Action::DescribeUpdate).count() > 2
    });
    rig.sim.world().release_config_updates();
    Run::of(run).exits(5).stderr_has("Labels.a of workers was b when it was made, and is now c");
    assert_eq!(rig.writes(), []);
}

#[test]
fn a_size_that_is_read_during_an_update_is_shown_as_a_call_and_set_afterwards() {
    let rig = Rig::with(Switches { new_values_show_early: false, ..Switches::default() }, |seed| seed.sizes(1, 3, 20));
    rig.sim.world().hold_config_updates();
    let shrink = json!({"scalingConfig": {"desiredSize": 1}});
    rig.sim.world().start_update_as_someone_else(UpdateNodegroupConfig, "prod", "workers", shrink).unwrap();
    rig.workspace.run(&format!("{UPDATE} --desired-size 3")).exits(2).stdout_has("ScalingConfig {DesiredSize: 3}");
    assert_eq!(rig.writes(), []);

    let run = rig.workspace.spawn(&format!("{UPDATE} --desired-size 3 --yes"));
    rig.sim.wait_until("it watches", |world| {
        world.requests().filter(|it| it.action == Action::DescribeUpdate).count() > 2
    });
    rig.sim.world().release_config_updates();
    Run::of(run).exits(0);
    assert_eq!(rig.nodegroup(|it| it.settings.scaling.desired_size), 3);
}

#[test]
fn a_run_that_stops_names_the_update_that_goes_on() {
    let rig = Rig::new();
    rig.sim.world().hold_rolls();
    rig.sim.world().inject(Fault::on(Action::DescribeUpdate, Effect::Deny));
    assert_snapshot!(rig.update(&format!("--release-version {NEW}")).final_error(), @"
    exit 1
    --- end of stderr
    error: eks:DescribeUpdate failed: AccessDeniedException: User: arn:aws:iam::111122223333:user/simulated is not authorized to perform: eks:DescribeUpdate on resource: arn:aws:eks:eu-west-1:111122223333:nodegroup/prod/workers/* because no identity-based policy allows the eks:DescribeUpdate action
      still running in EKS: workers update [id]
      not done: workers UpdateNodegroupVersion
      help: allow eks:DescribeUpdate for this identity; docs/permissions.md has each command's policy
    ");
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
    assert_snapshot!(rig.update("--max-size 5 --tag a=b").final_error(), @"
    exit 5
    --- end of stderr
    error: scale-in: workers has grown, and the new sizes would take it from 12 nodes to 5
      done: workers TagResource
      not done: workers UpdateNodegroupConfig
      help: raise the maximum size, or accept `scale-in`
    ");
    assert_eq!(rig.writes(), [TagResource]);
}

/// A nodegroup on 1.32 with more earlier updates than a run reads ahead.
fn with_long_past(switches: Switches) -> (Sim, Workspace) {
    let mut world = World::new(switches);
    world.add_cluster("prod", "1.33");
    world.add_nodegroup(NodegroupSeed::new("prod", "workers").version("1.32"));
    for number in 0..30 {
        start_labelling(&mut world, "build", &number.to_string());
        world.settle();
    }
    world.clear_log();
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    (sim, workspace)
}

fn start_labelling(world: &mut World, key: &str, value: &str) {
    let body = json!({"labels": {"addOrUpdateLabels": {key: value}}});
    world.start_update_as_someone_else(Action::UpdateNodegroupConfig, "prod", "workers", body).unwrap();
}

fn updates_read(sim: &Sim) -> usize {
    let world = sim.world();
    let reads = world.requests().filter(|request| request.action == Action::DescribeUpdate);
    reads.map(|request| request.input["updateId"].to_string()).collect::<std::collections::BTreeSet<_>>().len()
}

const RELABEL: &str = "update --cluster-name prod --nodegroup-name workers --label tier=b --yes";

#[test]
fn a_label_update_reads_no_earlier_update() {
    let (sim, workspace) = with_long_past(Switches::default());
    workspace.run(RELABEL).exits(0);
    assert_eq!(sim.world().nodegroup("prod", "workers").settings.labels["tier"], "b");
    assert_eq!(updates_read(&sim), 1);

    // With no call to make it has to read them all, and reads each once.
    sim.world().clear_log();
    workspace.run(RELABEL).exits(0);
    assert_eq!(sim.world().requests().filter(|request| request.action == Action::DescribeUpdate).count(), 31);
}

#[test]
fn an_update_that_the_status_hides_is_still_waited_for_after_a_long_past() {
    // EKS refuses the call in the first case. In the second the goal seems to be reached.
    for running_value in ["a", "b"] {
        let (sim, workspace) = with_long_past(Switches { updating_status_lags: true, ..Switches::default() });
        sim.world().timing.config_update = std::time::Duration::from_secs(6);
        start_labelling(&mut sim.world(), "tier", running_value);
        workspace.run(RELABEL).exits(0).stderr_has("found running");
        let world = sim.world();
        let nodegroup = world.nodegroup("prod", "workers");
        assert!(nodegroup.running_update().is_none());
        assert_eq!(nodegroup.settings.labels["tier"], "b");
    }
}
