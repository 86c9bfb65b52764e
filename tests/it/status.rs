//! `ngplan status` against the simulator.

use std::time::{Duration, SystemTime};

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Fault, LaunchTemplateSeed, NodegroupSeed, PageSizes, Sim, Switches, World};
use serde_json::{Value, json};

use crate::stack::assert_writes_nothing;
use crate::support::{Run, Workspace};
use crate::templates::{BEFORE, nodes};

const NEWEST: &str = "1.33.20-20261201";

fn started(seed: impl FnOnce(&mut World)) -> (Sim, Workspace) {
    let mut world = World::new(Switches::default());
    world.add_cluster("prod", "1.33");
    seed(&mut world);
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    (sim, workspace)
}

fn current(cluster: &str, name: &str) -> NodegroupSeed {
    NodegroupSeed::new(cluster, name).release_version(NEWEST)
}

/// It has one of each finding about a nodegroup.
fn fleet() -> (Sim, Workspace) {
    started(|world| {
        world.deploy(&nodes(BEFORE)).assert_succeeded();
        world.add_cluster("staging", "1.33");
        world.add_launch_template(LaunchTemplateSeed::new("batch").versions(3));
        world.add_nodegroup(current("prod", "batch").launch_template("batch", 1));
        world.add_nodegroup(current("staging", "sick"));
        world.set_health_issues("staging", "sick", &["InsufficientFreeAddresses"]);
        world.add_nodegroup(NodegroupSeed::new("staging", "old").version("1.32").ami_type("BOTTLEROCKET_ARM_64"));
    })
}

fn status(workspace: &Workspace, flags: &str) -> Run {
    workspace.run(&format!("status --format json {flags}"))
}

/// Each as its code and what it is about.
fn findings(run: &Run) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let describe = |it: &Value| format!("{} {}/{}", text(&it["code"]), text(&it["cluster"]), text(&it["nodegroup"]));
    run.json()["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn names(run: &Run) -> Vec<String> {
    run.json()["nodegroups"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn each_nodegroup_has_a_row_and_each_finding_its_remedy() {
    let (sim, workspace) = fleet();
    sim.world().page_sizes = PageSizes::all(1);
    assert_snapshot!("fleet_text", assert_writes_nothing(&sim, || workspace.run("status")).transcript());
    assert_snapshot!("fleet_markdown", workspace.run("status --format markdown").transcript());
    let json = status(&workspace, "--cluster-name prod").exits(0).json();
    assert_eq!((&json["format_version"], &json["clusters"]), (&json!("1.0"), &json!(["prod"])));
    let batch = &json["nodegroups"][0];
    assert_eq!((&batch["launch_template_version"], &batch["latest_launch_template_version"]), (&json!(1), &json!(3)));
    assert_eq!((&batch["newest_release"], &json["nodegroups"][1]["stack"]), (&json!(NEWEST), &json!("Nodes")));
}

#[test]
fn the_suggested_commands_mend_what_they_are_for() {
    let (_sim, workspace) = fleet();
    let left = || status(&workspace, "").json()["findings"].as_array().unwrap().clone();
    let command =
        |finding: &Value| Some(finding["help"].as_str()?.strip_prefix("run `ngplan ")?.replace('`', " --yes"));
    let commands: Vec<String> = left().iter().filter_map(command).collect();
    assert_eq!(commands.len(), 3);
    for line in commands {
        workspace.run(&line).exits(0);
    }
    assert_eq!(findings(&status(&workspace, "")), ["nodegroup-unhealthy staging/sick"]);
}

#[test]
fn every_kind_of_ami_is_compared_with_its_own_newest_release() {
    let kinds = [
        (
            "AL2023_x86_64_STANDARD",
            "eks/optimized-ami/1.32/amazon-linux-2023/x86_64/standard/recommended/release_version",
        ),
        ("AL2023_x86_64_NEURON", "eks/optimized-ami/1.32/amazon-linux-2023/x86_64/neuron/recommended/release_version"),
        ("AL2023_ARM_64_NVIDIA", "eks/optimized-ami/1.32/amazon-linux-2023/arm64/nvidia/recommended/release_version"),
        ("AL2_x86_64", "eks/optimized-ami/1.32/amazon-linux-2/recommended/release_version"),
        ("AL2_x86_64_GPU", "eks/optimized-ami/1.32/amazon-linux-2-gpu/recommended/release_version"),
        ("AL2_ARM_64", "eks/optimized-ami/1.32/amazon-linux-2-arm64/recommended/release_version"),
        ("BOTTLEROCKET_x86_64", "bottlerocket/aws-k8s-1.32/x86_64/latest/image_version"),
        ("BOTTLEROCKET_ARM_64_NVIDIA", "bottlerocket/aws-k8s-1.32-nvidia/arm64/latest/image_version"),
        ("BOTTLEROCKET_x86_64_FIPS", "bottlerocket/aws-k8s-1.32-fips/x86_64/latest/image_version"),
        ("WINDOWS_CORE_2022_x86_64", "ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.32"),
        ("WINDOWS_FULL_2019_x86_64", "ami-windows-latest/Windows_Server-2019-English-Full-EKS_Optimized-1.32"),
    ];
    let (sim, workspace) = started(|world| {
        for (index, (ami_type, _)) in kinds.iter().enumerate() {
            world.add_cluster(&format!("c{index}"), "1.32");
            world.add_nodegroup(NodegroupSeed::new(&format!("c{index}"), "nodes").ami_type(ami_type));
        }
    });
    for (index, (ami_type, path)) in kinds.iter().enumerate() {
        sim.world().clear_log();
        let run = status(&workspace, &format!("--cluster-name c{index} --fail-on ami-behind")).exits(4);
        let world = sim.world();
        let asked = world.requests().find(|request| request.action == Action::GetParameters).unwrap();
        assert_eq!(asked.input["Names"], json!([format!("/aws/service/{path}")]));
        assert_eq!(run.json()["nodegroups"][0]["newest_release"], world.newest_release(ami_type, "1.32"));
        assert_eq!(findings(&run).concat().contains("support-ending"), ami_type.starts_with("AL2_"));
    }
    // These take two requests.
    assert_eq!(findings(&status(&workspace, "")).concat().matches("ami-behind").count(), kinds.len());
}

#[test]
fn a_custom_ami_and_a_release_ahead_of_ssm_are_not_behind() {
    let (_sim, workspace) = started(|world| {
        world.add_launch_template(LaunchTemplateSeed::new("own").custom_amis(&["ami-1"]));
        world.add_nodegroup(NodegroupSeed::new("prod", "custom").launch_template("own", 1));
        world.add_nodegroup(NodegroupSeed::new("prod", "ahead").release_version("1.33.21-20261215"));
    });
    workspace
        .run("status --fail-on ami-behind")
        .exits(0)
        .stdout_has("Nothing is behind or unhealthy. The custom AMI of 1 nodegroup is not compared.");
}

#[test]
fn support_is_said_to_end_from_ninety_days_before() {
    let (sim, workspace) = started(|_| {});
    let days = |number: u64| Duration::from_secs(number * 24 * 3600);
    let now = SystemTime::now();
    let endings = [
        (now + days(89), "whose standard support ends on"),
        (now - days(1), "in extended support until"),
        (now - days(400), "whose support ended on"),
    ];
    for (end, words) in endings {
        sim.world().end_standard_support("1.33", end);
        status(&workspace, "--fail-on support-ending").exits(4).stdout_has(words);
    }
    sim.world().end_standard_support("1.33", now + days(91));
    status(&workspace, "--fail-on support-ending").exits(0);
}

#[test]
fn a_cluster_that_cannot_be_read_hides_no_other_and_passes_no_check() {
    let (sim, workspace) = fleet();
    let faults = [
        Fault::on_any(Effect::Deny).mentioning("staging"),
        Fault::on(Action::DescribeNodegroup, Effect::Deny).mentioning("staging"),
    ];
    for fault in faults {
        sim.world().clear_faults();
        sim.world().inject(fault);
        let run = status(&workspace, "").exits(0);
        assert_eq!(
            (names(&run), &*findings(&run)[0]),
            (vec!["batch".into(), "workers".into()], "not-inspected staging/-")
        );
        status(&workspace, "--fail-on nodegroup-unhealthy").exits(1).stderr_has("cannot rule out nodegroup-unhealthy");
    }
    status(&workspace, "--cluster-name prod --cluster-name mistyped").exits(0).stdout_has("No cluster found");
    status(&workspace, "--cluster-name mistyped").exits(1).stderr_has("No cluster found");
}

#[test]
fn a_denied_comparison_is_noted_and_fails_only_its_own_check() {
    let (sim, workspace) = started(|world| world.add_nodegroup(NodegroupSeed::new("prod", "workers")));
    sim.world().inject(Fault::on(Action::GetParameters, Effect::Deny));
    assert_eq!(findings(&status(&workspace, "--fail-on nodegroup-unhealthy").exits(0)), ["not-checked -/-"]);
    status(&workspace, "--fail-on ami-behind").exits(1).stdout_has("ssm:GetParameters");
    status(&workspace, "--fail-on scale-in").exits(2).stderr_has("give one of ami-behind");
}

#[test]
fn a_roll_that_may_yet_fail_gives_no_all_clear() {
    let (sim, workspace) = started(|world| world.add_nodegroup(NodegroupSeed::new("prod", "workers")));
    sim.world().hold_rolls();
    let patch = "update --cluster-name prod --nodegroup-name workers --release-version latest";
    workspace.run(&format!("{patch} --yes --timeout 3s")).exits(6);
    workspace.run("status --fail-on ami-behind").exits(1).stdout_has("prod/workers is being updated");
    workspace.run(&format!("{patch} --dry-run")).exits(0).stdout_has("if the running update of workers succeeds");
}

#[test]
fn no_nodegroup_is_no_all_clear() {
    let (_sim, workspace) = started(|_| {});
    workspace.run("status").exits(0).stdout_has("No nodegroup was found.");
    let (sim, workspace) = fleet();
    sim.world().inject(Fault::on(Action::DescribeNodegroup, Effect::Deny));
    workspace.run("status").exits(1).stderr_has("eks:DescribeNodegroup");
}

#[test]
fn an_al2_nodegroup_with_no_stack_is_not_told_to_edit_a_template() {
    let (_sim, workspace) =
        started(|world| world.add_nodegroup(NodegroupSeed::new("prod", "old").version("1.32").ami_type("AL2_x86_64")));
    workspace.run("status").stdout_has("move the pods with `ngplan drain`").never_says("apply --drain");
}
