//! Each kind of edit that takes a nodegroup away, from start to end.

use ngplan_sim::{Action, HandlerMode, NodegroupSeed, Switches};

use super::*;
use crate::stack::{assert_writes_nothing, rolls};
use crate::templates::{AFTER, BEFORE, compare};

fn assert_goes_through(old: &str, new: &str, deployments: usize) -> Sim {
    let (sim, workspace) = running(old);
    drain(&workspace, "apply", new, "").exits(0).stderr_has("Applied.");
    assert_replaced(&sim, new);
    assert_eq!(standing(&sim).iter().map(|(_, size)| *size).collect::<Vec<_>>(), [AUTOSCALED]);
    assert_eq!(count(&sim, Action::ExecuteChangeSet), deployments);
    assert_writes_nothing(&sim, || drain(&workspace, "apply", new, "").exits(0));
    sim
}

#[test]
fn without_the_flag_the_pods_are_killed_or_the_name_collides() {
    let (sim, workspace) = running(&unnamed(AL2));
    sim.world().hold_nodes_of_next_nodegroup();
    let run = ngplan(&workspace, "apply", &unnamed(AL2023), "--allow scale-in").exits(0);
    run.finds("warning undrained-removal").stdout_has("with --drain");
    assert_eq!(sim.world().lowest_ready("prod", "shop", "web"), 0);

    let (_sim, workspace) = running(AL2);
    ngplan(&workspace, "apply", AL2023, "")
        .exits(3)
        .finds("error replacement-name-collision")
        .stdout_has("pass --drain");
}

#[test]
fn without_the_flag_only_a_policy_that_is_known_to_retain_lifts_the_warning() {
    for (value, is_warned) in [("Retain", false), ("Delete", true), ("!Ref Policy", true)] {
        let with = |template: &str, policy: &str| {
            let with_policy = format!("    {policy}: {value}\n    Properties:");
            unnamed(template).with_parameter("Policy: {Type: String}").edit("    Properties:", &with_policy)
        };
        let replacement = (with(AL2, "UpdateReplacePolicy"), with(AL2023, "UpdateReplacePolicy"));
        let removal = (with(AL2, "DeletionPolicy"), under_new_id(&with(AL2, "DeletionPolicy")));
        for (old, new) in [replacement, removal] {
            let run = compare(&old, &new, "").exits(0);
            assert_eq!(run.findings().contains(&"warning undrained-removal".into()), is_warned, "{run}");
        }
    }
}

#[test]
fn a_generated_name() {
    assert_goes_through(&unnamed(AL2), &unnamed(AL2023), 2);
}

#[test]
fn a_new_name() {
    let sim = assert_goes_through(AL2, &AL2023.edit("Name: workers", "Name: newer"), 2);
    assert_eq!(names(&sim), ["newer"]);
}

#[test]
fn a_fixed_name() {
    let sim = assert_goes_through(AL2, AL2023, 3);
    assert_eq!(names(&sim), ["workers"]);
}

#[test]
fn a_temporary_name_that_a_stranger_has_is_passed_over() {
    let (sim, workspace) = running(AL2);
    sim.world().add_nodegroup(NodegroupSeed::new("prod", "workers-ngplan"));
    drain(&workspace, "apply", AL2023, "").exits(0).stdout_has("workers-ngplan2");
    assert_replaced(&sim, AL2023);
    assert_eq!(names(&sim), ["workers-ngplan", "workers"]);
}

#[test]
fn a_new_name_that_a_stranger_has_blocks() {
    let (sim, workspace) = running(AL2);
    sim.world().add_nodegroup(NodegroupSeed::new("prod", "newer"));
    let renamed = AL2023.edit("Name: workers", "Name: newer");
    for new in [under_new_id(&renamed), renamed] {
        let run = assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(3));
        run.finds("error replacement-name-collision").stdout_has("prod/newer runs outside the stack");
    }
}

#[test]
fn a_new_logical_id() {
    assert_goes_through(&unnamed(AL2), &under_new_id(&unnamed(AL2023)), 2);
}

#[test]
fn a_new_logical_id_with_the_same_fixed_name() {
    let sim = assert_goes_through(AL2, &under_new_id(AL2023), 4);
    assert_eq!(names(&sim), ["workers"]);
}

pub(super) fn with_spare(template: &str, properties: &str) -> String {
    template.with_resource(&format!(
        "Spare: {{Type: AWS::EKS::Nodegroup, Properties: {{ClusterName: !Ref ClusterName, NodegroupName: spare, \
         NodeRole: !Ref NodeRole, Subnets: !Ref Subnets, {properties}}}}}"
    ))
}

#[test]
fn a_removal_with_no_successor_is_drained_before_the_only_deployment() {
    let old = with_spare(AL2, "AmiType: AL2_x86_64");
    let new = &old[..old.find("  Workers:").unwrap()];
    let (sim, workspace) = running(&old);
    drain(&workspace, "apply", new, "").exits(0);
    assert_replaced(&sim, new);
    assert_eq!((names(&sim), count(&sim, Action::ExecuteChangeSet)), (vec!["spare".into()], 1));
}

#[test]
fn after_prepare_the_users_own_deployment_kills_nothing() {
    for new in [AL2023.to_owned(), under_new_id(AL2023), under_new_id(&unnamed(AL2023))] {
        let (sim, workspace) = running(AL2);
        drain(&workspace, "prepare", &new, "").exits(0).stderr_has("Prepared.");
        assert_writes_nothing(&sim, || drain(&workspace, "prepare", &new, "").exits(0));
        let own = ngplan(&workspace, "plan", &new, "").exits(0);
        assert_eq!(own.findings(), [""; 0]);
        sim.deploy(&nodes(&new)).assert_succeeded();
        assert_replaced(&sim, &new);
        assert_eq!(standing(&sim).len(), 1);
    }
}

#[test]
fn beside_a_combined_update_of_another_nodegroup() {
    for handler_mode in [HandlerMode::Template, HandlerMode::Live, HandlerMode::Both] {
        let old = with_spare(&BEFORE.edit("        DesiredSize: 3\n", ""), "AmiType: AL2_x86_64");
        let new = with_spare(&AFTER.edit("        DesiredSize: 3\n", ""), "AmiType: AL2023_x86_64_STANDARD");
        let (sim, workspace) = started(Switches { handler_mode, ..Switches::default() }, &nodes(&old), |_| {});
        drain(&workspace, "apply", &new, "--max-parallel 1").exits(0);
        assert_eq!(sim.world().stack("Nodes").template(), new);
        assert_eq!(rolls(&sim).iter().sum::<usize>(), 1);
        assert!(sim.world().kills().is_empty());
        assert_eq!(sim.world().peak_concurrent_disruptions("prod"), 1);
        assert_tidy(&sim, "prod");
    }
}

#[test]
fn max_parallel_counts_drains() {
    for (flags, most) in [("--max-parallel 1", 1), ("", 2)] {
        let (sim, workspace) = running(&with_spare(AL2, "AmiType: AL2_x86_64"));
        sim.world().add_workload("prod", workload("left", 3).on("spare"));
        sim.world().add_workload("prod", workload("right", 3).on("workers"));
        let new = with_spare(&unnamed(AL2023), "AmiType: AL2023_x86_64_STANDARD").edit("Name: spare", "Name: spare2");
        drain(&workspace, "apply", &new, flags).exits(0);
        assert_replaced(&sim, &new);
        assert_eq!(sim.world().peak_concurrent_disruptions("prod"), most);
    }
}

#[test]
fn a_possible_replacement_is_drained_only_if_it_happens() {
    let template = unnamed(AL2)
        .with_parameter("Disk: {Type: String, NoEcho: true}")
        .edit("AmiType:", "DiskSize: !Ref Disk\n      AmiType:");
    for (disk, happens) in [("20", false), ("40", true)] {
        let (sim, workspace) = started(Switches::default(), &nodes(&template).parameter("Disk", "20"), |_| {});
        let before = names(&sim);
        let run = drain(&workspace, "apply", &template, &format!("--parameter Disk={disk} --tag team=web")).exits(0);
        assert_eq!(run.json()["drains"][0]["certain"], false);
        assert_eq!(sim.world().stack("Nodes").template(), template);
        assert_eq!((names(&sim) != before, !sim.world().evictions().is_empty()), (happens, happens));
        assert_eq!(standing(&sim)[..], [(names(&sim)[0].clone(), AUTOSCALED)]);
        assert!(sim.world().kills().is_empty());
        assert_tidy(&sim, "prod");

        sim.world().clear_log();
        drain(&workspace, "apply", &template, &format!("--parameter Disk={disk}"))
            .exits(0)
            .stderr_has("Nothing to do.");
        assert_eq!((count(&sim, Action::ExecuteChangeSet), count(&sim, Action::TagResource)), (0, 0));
    }
}

#[test]
fn the_users_own_retain_is_drained_and_not_deleted() {
    let retained = |template: &str, policy: &str| {
        template.edit("    Properties:", &format!("    {policy}: Retain\n    Properties:"))
    };
    let replacement = (AL2.to_owned(), retained(&unnamed(AL2023), "UpdateReplacePolicy"));
    let removal = (retained(AL2, "DeletionPolicy"), under_new_id(&unnamed(AL2023)));
    for (old, new) in [replacement, removal] {
        let (sim, workspace) = running(&old);
        assert_eq!(drain(&workspace, "apply", &new, "").exits(0).json()["drains"][0]["then"], "keep");
        assert_no_outage(&sim, "prod");
        assert_eq!((names(&sim).len(), names(&sim)[0].as_str()), (2, "workers"));
        assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(0));
    }
    let (_sim, workspace) = running(AL2);
    let keeps_its_name = retained(AL2023, "UpdateReplacePolicy");
    drain(&workspace, "apply", &keeps_its_name, "").exits(3).stdout_has("no longer retain the old nodegroup");
}

#[test]
fn a_successor_with_smaller_nodes_gets_more_of_them() {
    let (sim, workspace) = running(&AL2.edit("m7i.large", "m7i.xlarge"));
    let new = AL2023.edit("Name: workers", "Name: small");
    drain(&workspace, "apply", &new, "").exits(0);
    let size = standing(&sim)[0].1;
    assert!((2 * AUTOSCALED..=2 * AUTOSCALED + 1).contains(&size), "{size}");
}

#[test]
fn too_small_a_max_size_is_a_scale_in() {
    let (sim, workspace) = running(AL2);
    let new = unnamed(AL2023).edit("MaxSize: 12", "MaxSize: 2");
    let run = assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(3));
    run.finds("error scale-in").stdout_has("needs 3 nodes to take the place of the old ones, and its MaxSize is 2");
    drain(&workspace, "apply", &new, "--allow scale-in").exits(0);
    assert_replaced(&sim, &new);
    assert_eq!(standing(&sim)[0].1, 2);
}

#[test]
fn the_autoscaler_does_not_take_the_idle_successors_away() {
    let (sim, workspace) = running(AL2);
    sim.world().hold_budget("prod", "shop", "web");
    drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 2s").exits(1);
    sim.world().add_cluster_autoscaler("prod");
    std::thread::sleep(sim.world().timing.autoscaler_idle * 3);
    assert_eq!(standing(&sim)[1].1, AUTOSCALED);
}

#[test]
fn nodes_that_get_an_evicting_taint_are_no_place_to_go() {
    let (sim, workspace) = running(&with_spare(AL2, "AmiType: AL2_x86_64"));
    let new = with_spare(AL2, "AmiType: AL2_x86_64, Taints: [{Key: gpu, Effect: NO_EXECUTE}]");
    let new = &new[..new.find("  Workers:").unwrap()];
    assert_writes_nothing(&sim, || drain(&workspace, "apply", new, "").exits(3)).stdout_has("no other node fits");
}

#[test]
fn a_taint_that_the_old_nodes_have_shed_keeps_no_pod_off_the_new() {
    let tainted = |template: &str| template.set("Taints: [{Key: agent-not-ready, Effect: NO_SCHEDULE}]");
    // The simulator has no such agent, but by default a taint that is added later does not reach running nodes.
    let (sim, workspace) = running(AL2);
    sim.deploy(&nodes(&tainted(AL2))).assert_succeeded();
    drain(&workspace, "plan", &tainted(AL2023), "").exits(0);
}

#[test]
fn a_new_nodegroup_for_other_pods_is_not_sized() {
    let (_sim, workspace) = running(&with_spare(AL2, "AmiType: AL2_x86_64"));
    let gpu =
        under_new_id(&unnamed(&AL2.set("Taints: [{Key: gpu, Effect: NO_SCHEDULE}]"))).edit("m7i.large", "m7i.xlarge");
    let plan = drain(&workspace, "plan", &with_spare(&gpu, "AmiType: AL2_x86_64"), "").exits(0).json();
    assert_eq!(plan["drains"][0]["successors"].as_array().unwrap().len(), 0);
}

#[test]
fn a_second_rename_does_not_double_the_size() {
    let (sim, workspace) = running(AL2);
    let first = under_new_id(&unnamed(AL2023));
    drain(&workspace, "prepare", &first, "").exits(0);
    let second = first.edit("Workers2:", "Workers3:");
    drain(&workspace, "apply", &second, "").exits(0);
    assert_replaced(&sim, &second);
    assert_eq!(standing(&sim)[0].1, AUTOSCALED);
}
