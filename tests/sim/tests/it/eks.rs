use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

fn world() -> World {
    let mut world = World::default();
    world.add_cluster("prod", "1.33");
    world.add_launch_template(LaunchTemplateSeed::new("nodes").versions(3));
    world.add_nodegroup(NodegroupSeed::new("prod", "web").version("1.32").launch_template("nodes", 1).sizes(1, 4, 10));
    world
}

fn call(world: &mut World, action: Action, mut input: Value) -> Result<Value, ApiError> {
    input["clusterName"] = "prod".into();
    input["nodegroupName"] = "web".into();
    world.call(world.now(), &Caller::default(), action, input)
}

fn pinned(token: char) -> Value {
    json!({
        "version": "1.32",
        "releaseVersion": "1.32.0-20250101",
        "launchTemplate": {"name": "nodes", "version": "$Latest"},
        "clientRequestToken": token.to_string().repeat(40),
    })
}

#[test]
fn a_call_that_pins_nothing_moves_kubernetes_and_the_ami() {
    let mut world = world();
    call(&mut world, UpdateNodegroupVersion, json!({"launchTemplate": {"name": "nodes", "version": "2"}})).unwrap();
    world.settle();
    let software = &world.nodegroup("prod", "web").settings.software;
    assert_eq!(software.version, "1.33");
    assert_eq!(software.release_version, world.newest_release("AL2023_x86_64_STANDARD", "1.33"));
}

#[test]
fn a_held_roll_surges_and_blocks_other_updates() {
    let mut world = world();
    world.hold_rolls();
    call(&mut world, UpdateNodegroupVersion, pinned('a')).unwrap();
    world.settle();
    let shown = call(&mut world, DescribeNodegroup, json!({})).unwrap();
    assert_eq!(shown["nodegroup"]["status"], "UPDATING");
    assert_eq!(shown["nodegroup"]["scalingConfig"]["desiredSize"], 8);
    let refused = call(&mut world, UpdateNodegroupConfig, json!({"scalingConfig": {"maxSize": 20}})).unwrap_err();
    assert_eq!(refused.code, "ResourceInUseException");

    world.release_rolls();
    world.settle();
    let nodegroup = world.nodegroup("prod", "web");
    assert_eq!((nodegroup.launch_template_version(), nodegroup.settings.scaling.desired_size), (Some(3), 4));
}

#[test]
fn the_token_of_a_failed_roll_gets_that_failure_again() {
    let mut world = world();
    world.fail_next_roll(RollFailure::new("PodEvictionFailure", &["node-1"]));
    call(&mut world, UpdateNodegroupVersion, pinned('a')).unwrap();
    world.settle();
    let replay = call(&mut world, UpdateNodegroupVersion, pinned('a')).unwrap();
    assert_eq!(replay["update"]["errors"][0]["resourceIds"], json!(["node-1"]));
    let shown = call(&mut world, DescribeNodegroup, json!({})).unwrap();
    assert_eq!(shown["nodegroup"]["status"], "ACTIVE");
    assert_eq!(shown["nodegroup"]["launchTemplate"]["version"], "1");

    call(&mut world, UpdateNodegroupVersion, pinned('b')).unwrap();
    assert_eq!(world.nodegroup("prod", "web").roll_count(), 2);
}

#[test]
fn bad_requests_are_refused_and_leave_no_update() {
    let mut world = world();
    let taint = json!({"key": "k", "effect": "NoSchedule"});
    for (action, input, text) in [
        (UpdateNodegroupConfig, json!({}), "empty request"),
        (UpdateNodegroupConfig, json!({"labels": {}}), "must not be empty"),
        (UpdateNodegroupConfig, json!({"labels": {"addOrUpdateLabels": {"k8s.io/a": "b"}}}), "reserved prefixes"),
        (UpdateNodegroupConfig, json!({"taints": {"addOrUpdateTaints": [taint]}}), "Invalid taint effect"),
        (UpdateNodegroupConfig, json!({"scalingConfig": {"minSize": 5}}), "Minimum capacity 5"),
        (UpdateNodegroupConfig, json!({"updateConfig": {"maxUnavailable": 11}}), "max-unavailable"),
        (UpdateNodegroupVersion, json!({"version": "1.34"}), "should be equal to"),
        (UpdateNodegroupVersion, json!({"version": "1.32", "releaseVersion": "1.33.1-20250601"}), "not valid for"),
        (UpdateNodegroupVersion, json!({"launchTemplate": {"name": "nodes", "id": "lt-1"}}), "Either provide"),
        (UpdateNodegroupVersion, json!({"launchTemplate": {"name": "nodes", "version": "4"}}), "Could not find"),
        (UpdateNodegroupVersion, json!({"clientRequestToken": "short"}), "between 33 and 126"),
    ] {
        let refusal = call(&mut world, action, input).unwrap_err();
        assert!(refusal.message.contains(text), "{refusal}");
    }
    assert!(world.nodegroup("prod", "web").updates.is_empty());
}

#[test]
fn faults_and_hooks_strike_in_order() {
    let mut world = world();
    world.inject(Fault::on(UpdateNodegroupConfig, Effect::Throttle).times(1));
    world.inject(Fault::on(UpdateNodegroupConfig, Effect::LoseReply).times(1));
    world.before_write(2, |world| _ = world.autoscale("prod", "web", 9));
    let resize = json!({"scalingConfig": {"desiredSize": 5}});
    assert_eq!(call(&mut world, UpdateNodegroupConfig, resize.clone()).unwrap_err().status, 429);
    assert!(call(&mut world, UpdateNodegroupConfig, resize).unwrap_err().is_lost_reply());
    let moves: Vec<_> = world.nodegroup("prod", "web").size_changes.iter().map(|it| (it.to, it.by)).collect();
    assert_eq!(moves, [(9, Mover::Autoscaler), (5, Mover::Call(Origin::Client))]);
    assert_eq!(world.accepted_writes(), [UpdateNodegroupConfig]);
}

#[test]
fn a_stale_read_shows_the_past() {
    let mut world = world();
    let second = std::time::Duration::from_secs(1);
    world.advance_to(5 * second);
    world.autoscale("prod", "web", 9);
    world.inject(Fault::on(DescribeNodegroup, Effect::Stale(second)).times(1));
    for size in [4, 9] {
        let shown = call(&mut world, DescribeNodegroup, json!({})).unwrap();
        assert_eq!(shown["nodegroup"]["scalingConfig"]["desiredSize"], size);
    }
}
