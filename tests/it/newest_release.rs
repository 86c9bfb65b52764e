//! `ngplan update --release-version latest`, and what `--kubernetes-version` says of an old AMI.

use ngplan_sim::{Action, Effect, Fault, LaunchTemplateSeed, NodegroupSeed, Sim, Switches, World};
use serde_json::Value;

use crate::stack::assert_writes_nothing;
use crate::support::{Run, Workspace};

fn with(seed: fn(NodegroupSeed) -> NodegroupSeed) -> (Sim, Workspace) {
    let mut world = World::new(Switches::default());
    world.add_cluster("prod", "1.33");
    world.add_launch_template(LaunchTemplateSeed::new("own").custom_amis(&["ami-1"]));
    world.add_nodegroup(seed(NodegroupSeed::new("prod", "workers").version("1.32")));
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    (sim, workspace)
}

fn update(workspace: &Workspace, flags: &str) -> Run {
    workspace.run(&format!("update --cluster-name prod --nodegroup-name workers --yes {flags}"))
}

fn sent_versions(sim: &Sim) -> Vec<[Value; 2]> {
    let world = sim.world();
    let calls = world.requests().filter(|request| request.action == Action::UpdateNodegroupVersion);
    calls.map(|call| [call.input["version"].clone(), call.input["releaseVersion"].clone()]).collect()
}

#[test]
fn latest_is_shown_and_pinned_for_the_nodegroups_own_minor() {
    let (sim, workspace) = with(|seed| seed);
    update(&workspace, "--release-version latest").exits(0).stdout_has("1.32.0-20250101 -> 1.32.20-20261201");
    assert_eq!(sent_versions(&sim), [["1.32", "1.32.20-20261201"]]);
    assert_writes_nothing(&sim, || update(&workspace, "--release-version latest").exits(0))
        .stderr_has("the latest release is 1.32.20-20261201");
}

#[test]
fn with_a_new_minor_it_is_that_minors_newest() {
    let (sim, workspace) = with(|seed| seed);
    update(&workspace, "--kubernetes-version 1.33 --release-version latest").exits(0);
    assert_eq!(sent_versions(&sim), [["1.33", "1.33.20-20261201"]]);
}

#[test]
fn it_never_goes_back_when_ssm_trails() {
    let (sim, workspace) = with(|seed| seed.release_version("1.32.21-20261215"));
    assert_writes_nothing(&sim, || update(&workspace, "--release-version latest").exits(0));
}

#[test]
fn the_word_is_never_sent_when_it_cannot_be_resolved() {
    let fails = |(sim, workspace): &(Sim, Workspace), flags: &str, words: &str| {
        let line = format!("--release-version latest --label a=b {flags}");
        assert_writes_nothing(sim, || update(workspace, &line).exits(1)).stderr_has(words);
    };
    fails(&with(|seed| seed.launch_template("own", 1)), "", "has a custom AMI");
    fails(&with(|seed| seed.ami_type("AL2_x86_64")), "--kubernetes-version 1.33", "SSM names no release of AL2_x86_64");
    let denied = with(|seed| seed);
    denied.0.world().inject(Fault::on(Action::GetParameters, Effect::Deny));
    fails(&denied, "", "allow ssm:GetParameters");
}

#[test]
fn the_present_minor_changes_nothing_and_names_the_newer_release() {
    let (sim, workspace) = with(|seed| seed);
    let same_minor = || update(&workspace, "--kubernetes-version 1.32").exits(0);
    assert_writes_nothing(&sim, same_minor)
        .stdout_has("note[ami-behind]: prod/workers runs release 1.32.0-20250101, and the newest is 1.32.20-20261201");
    sim.world().inject(Fault::on(Action::GetParameters, Effect::Deny));
    assert_writes_nothing(&sim, same_minor).stdout_has("the newest release: allow ssm:GetParameters");
}
