//! What AWS tells of a roll's chances: health, addresses, quotas, add-ons and insights.

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Fault, InsightSeed, InstancesSeed, Sim, Switches};

use crate::stack::{assert_writes_nothing, ngplan, rolls};
use crate::support::{Run, Workspace};
use crate::templates::{BEFORE, Edit, deployed, nodes};

const SUBNETS: [&str; 2] = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"];
const STANDARD_QUOTA: &str = "L-1216C47A";

fn example() -> (Sim, Workspace) {
    deployed(Switches::default(), &nodes(BEFORE))
}

fn roll() -> String {
    BEFORE.with_launch_data("KeyName: new")
}

fn plan(workspace: &Workspace, template: &str) -> Run {
    ngplan(workspace, "plan", template, "")
}

#[test]
fn a_healthy_roll_has_no_finding_and_shows_its_extra_nodes() {
    let (sim, workspace) = example();
    let run = plan(&workspace, &roll()).exits(0);
    assert_eq!((run.findings().len(), &run.nodegroup("Workers")["roll"]["extra_nodes"]), (0, &4.into()));
    for subnet in SUBNETS {
        sim.world().set_subnet(subnet, "eu-west-1a", 100);
    }
    assert_eq!(plan(&workspace, &roll()).nodegroup("Workers")["roll"]["extra_nodes"], 2);
}

#[test]
fn a_health_issue_blocks_only_the_roll_that_eks_would_refuse() {
    let (sim, workspace) = example();
    sim.world().add_health_issue("prod", "workers", "AsgInstanceLaunchFailures", "no capacity", &["eks-workers"]);
    assert_eq!(plan(&workspace, &roll()).exits(0).findings(), ["warning nodegroup-unhealthy"]);
    sim.world().add_health_issue("prod", "workers", "IamNodeRoleNotFound", "the role is gone", &[]);
    assert_eq!(plan(&workspace, &BEFORE.set("Labels: {a: b}")).exits(0).findings(), [""; 0]);
    let run = assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &roll(), ""));
    assert_snapshot!("unhealthy", run.findings_and_error());
    ngplan(&workspace, "apply", &roll(), "--allow nodegroup-unhealthy")
        .exits(1)
        .stderr_has("Nodegroup health has issues");
}

#[test]
fn doctor_never_calls_an_unhealthy_nodegroup_fine() {
    let (sim, workspace) = example();
    sim.world().add_health_issue("prod", "workers", "Ec2SubnetNotFound", "subnet-1 is gone", &["subnet-1"]);
    assert_snapshot!("doctor_on_health", workspace.run("doctor --stack-name Nodes").transcript());
}

#[test]
fn a_full_zone_blocks_a_roll_that_needs_a_node_there() {
    let (sim, workspace) = example();
    sim.world().set_subnet(SUBNETS[1], "eu-west-1b", 0);
    assert_snapshot!("full_zone", plan(&workspace, &roll()).findings_and_error());
    let failed = ngplan(&workspace, "apply", &roll(), "--allow subnet-full").exits(1);
    failed.stderr_has("NodeCreationFailure").stderr_has("help: find out why new nodes do not join");

    let minimal = roll().set("UpdateConfig: {MaxUnavailable: 1, UpdateStrategy: MINIMAL}");
    ngplan(&workspace, "apply", &minimal, "").exits(0).never_says("subnet-full");
}

#[test]
fn addresses_that_are_only_short_are_a_warning() {
    let of_size = |template: &str, size: u32| {
        template.edit("DesiredSize: 3", &format!("DesiredSize: {size}")).edit("MinSize: 3", "MinSize: 0")
    };
    for (size, free, expected) in [
        (3, [20, 20], &["warning subnet-full"][..]),
        (3, [30, 30], &[]),
        // Its one node is in the first zone.
        (1, [500, 0], &["warning subnet-full"]),
        (0, [0, 0], &[]),
    ] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(&of_size(BEFORE, size)));
        sim.world().set_subnet(SUBNETS[0], "eu-west-1a", free[0]);
        sim.world().set_subnet(SUBNETS[1], "eu-west-1b", free[1]);
        assert_eq!(
            plan(&workspace, &of_size(&roll(), size)).exits(0).findings(),
            expected,
            "{size} nodes, {free:?} free"
        );
    }
}

#[test]
fn an_empty_nodegroup_that_is_filled_before_its_roll_needs_addresses() {
    let empty = BEFORE.edit("DesiredSize: 3", "DesiredSize: 0").edit("MinSize: 3", "MinSize: 0");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&empty));
    for subnet in SUBNETS {
        sim.world().set_subnet(subnet, "eu-west-1a", 0);
    }
    let filled = empty.edit("DesiredSize: 0", "DesiredSize: 2").with_launch_data("KeyName: new");
    let run = plan(&workspace, &filled).exits(3).finds("error subnet-full");
    assert_eq!(run.nodegroup("Workers")["roll"]["nodes"], 2);
}

#[test]
fn a_successor_needs_addresses_too() {
    let (sim, workspace) = example();
    for subnet in SUBNETS {
        sim.world().set_subnet(subnet, "eu-west-1a", 0);
    }
    let run = plan(&workspace, &BEFORE.edit("Name: workers", "Name: successor")).exits(0);
    run.finds("warning subnet-full").stdout_has("the replacement of Workers");
}

#[test]
fn the_quota_has_to_hold_the_rolls_that_run_at_once() {
    let two = |template: &str| template.with_nodegroup("Second", "ScalingConfig: {MinSize: 3, MaxSize: 5}");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&two(BEFORE)));
    sim.world().add_instances(InstancesSeed::new("c7i.xlarge", 2));
    sim.world().add_instances(InstancesSeed::new("c7i.xlarge", 50).spot());
    sim.world().add_instances(InstancesSeed::new("c7i.xlarge", 50).state("stopped"));
    // The six nodes and the two other instances have 20 vCPUs, and each roll adds 8.
    sim.world().set_quota(STANDARD_QUOTA, 35);
    assert_snapshot!("quota", plan(&workspace, &two(&roll())).findings_and_error());
    ngplan(&workspace, "plan", &two(&roll()), "--max-parallel 1").exits(0).never_says("quota-short");
    sim.world().set_quota(STANDARD_QUOTA, 36);
    plan(&workspace, &two(&roll())).exits(0).never_says("quota-short");
}

#[test]
fn a_control_plane_upgrade_shows_its_versions_addons_insights_and_a_drifted_size() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(&BEFORE.with_cluster("1.32", "1.32")));
    {
        let mut world = sim.world();
        world.add_addon_version("coredns", "v1.11.0", &["1.32"]);
        world.add_addon_version("coredns", "v1.12.0", &["1.32", "1.33"]);
        world.add_addon_version("vpc-cni", "v1.19.0", &["1.32", "1.33"]);
        world.add_addon("own", "coredns", "v1.11.0");
        world.add_addon("own", "vpc-cni", "v1.19.0");
        world.add_insight("own", InsightSeed::new("Deprecated APIs", "1.33", "ERROR").reason("2 are in use"));
        world.add_insight("own", InsightSeed::new("Kubelet skew", "1.33", "PASSING"));
        world.add_insight("own", InsightSeed::new("Removed later", "1.34", "WARNING"));
        world.autoscale("own", "workers", 5);
    }
    let upgraded = BEFORE.with_cluster("1.33", "1.33");
    assert_snapshot!(
        "upgrade",
        workspace.write("t.yaml", &upgraded).run("plan t.yaml --stack-name Nodes").transcript()
    );
    let addon = "Dns: {Type: AWS::EKS::Addon, Properties: {ClusterName: !Ref Cluster, AddonName: coredns, AddonVersion: v1.12.0}}";
    plan(&workspace, &upgraded.with_resource(addon)).exits(0).never_says("addon-incompatible");
}

#[test]
fn without_the_permissions_one_note_lists_them_and_the_roll_goes_ahead() {
    let (sim, workspace) = example();
    let reads =
        [Action::DescribeSubnets, Action::DescribeInstances, Action::DescribeInstanceTypes, Action::GetServiceQuota];
    for action in reads {
        sim.world().inject(Fault::on(action, Effect::Deny));
    }
    assert_snapshot!("denied", ngplan(&workspace, "apply", &roll(), "").findings_and_error());
    assert_eq!(rolls(&sim), [1]);
}

#[test]
fn a_service_that_never_answers_is_not_checked() {
    let (sim, workspace) = example();
    sim.world().inject(Fault::on(Action::GetServiceQuota, Effect::Silence));
    plan(&workspace, &roll())
        .exits(0)
        .finds("note not-checked")
        .stdout_has("the vCPU quota: servicequotas:GetServiceQuota failed");
}

#[test]
fn a_plan_that_keeps_its_nodes_makes_none_of_these_reads() {
    let (sim, workspace) = example();
    plan(&workspace, &BEFORE.set("Labels: {a: b}")).exits(0);
    let world = sim.world();
    assert!(!world.requests().any(|it| matches!(it.action, Action::DescribeSubnets | Action::DescribeInstances)));
    assert!(world.kubernetes_requests("prod").is_empty());
}
