//! The pods that stand in a drain's way: beforehand, and once it has begun.

use std::time::Duration;

use insta::assert_snapshot;
use ngplan_sim::{Effect, Evictor, Fault, KubernetesFault, Toleration};

use super::*;
use crate::stack::assert_writes_nothing;

fn blocked(sim: &Sim, workspace: &Workspace, new: &str, flags: &str) -> Run {
    assert_writes_nothing(sim, || drain(workspace, "apply", new, flags).exits(3)).finds("error drain-blocked")
}

#[test]
fn a_pod_that_can_never_move_blocks_before_any_write() {
    let (sim, workspace) = running(&AL2.set("Labels: {tier: old}"));
    {
        let mut world = sim.world();
        let mut add = |seed| world.add_workload("prod", seed);
        add(WorkloadSeed::stateful_set("shop", "frozen"));
        add(WorkloadSeed::bare_pod("shop", "loose"));
        add(WorkloadSeed::stateful_set("shop", "labelled").node_selector("tier", "old"));
        add(WorkloadSeed::stateful_set("shop", "named").node_selector("eks.amazonaws.com/nodegroup", "workers"));
        add(WorkloadSeed::stateful_set("shop", "linux").node_selector("kubernetes.io/os", "linux"));
        add(WorkloadSeed::stateful_set("shop", "cache").empty_dir());
        add(WorkloadSeed::stateful_set("shop", "agent").toleration(Toleration::everything()));
        world.add_budget("prod", budget("frozen").max_unavailable(0));
    }
    assert_snapshot!(blocked(&sim, &workspace, AL2023, "").findings_and_error(), @r"
    exit 3
    --- findings in stdout
    error[drain-blocked]: Workers cannot be drained, because some of its pods can never move
      pod shop/frozen-0 of StatefulSet frozen: budget frozen has maxUnavailable: 0, which never allows an eviction with 1 in all; relax that
      pod shop/loose: it has no owner, so nothing would make another; delete it, or give it one
      pod shop/labelled-0 of StatefulSet labelled: no other node fits its selector, affinity, tolerations and volumes; give the new nodes its labels and zone, or relax the pod
      pod shop/named-0 of StatefulSet named: no other node fits its selector, affinity, tolerations and volumes; give the new nodes its labels and zone, or relax the pod
      help: correct each workload as it says above. --allow drain-blocked also evicts pods that have no owner or no place to go, and never overrides a budget
    warning[drain-blocked]: the drain of Workers may stall, and would then stop with the old nodes intact
      pod shop/agent-0 of StatefulSet agent: it tolerates the drain's taint, so it may come back to the node; narrow its tolerations
      help: correct each workload as it says above. A drain deletes no node that has a pod
    warning[drain-loses-data]: the drain of Workers moves pods whose local data stays behind
      pod shop/cache-0 of StatefulSet cache: it has an emptyDir volume
      help: save whatever in those volumes is more than a cache
    note[drain-planned]: ngplan moves the pods of Workers through the Kubernetes API
      Workers keeps its name, so the pods move twice: to workers-ngplan, and back
      help: with a new NodegroupName, or none, they would move once
    --- end of stderr
    error: blocked by drain-blocked
      help: follow each finding's help, or accept one with --allow CODE
    ");
}

#[test]
fn a_new_taint_architecture_or_zone_leaves_a_pod_nowhere_to_go() {
    let arm = unnamed(AL2023).edit("x86_64", "ARM_64").edit("m7i", "m7g");
    let tainted = unnamed(&AL2023.set("Taints: [{Key: gpu, Effect: NO_SCHEDULE}]"));
    let one_zone = unnamed(AL2023).edit("!Ref Subnets", "[subnet-0a1b2c3d]");
    for (new, seed) in [
        (arm, workload("app", 1).node_selector("kubernetes.io/arch", "amd64")),
        (tainted, workload("app", 1)),
        (one_zone, WorkloadSeed::stateful_set("shop", "app").replicas(3).zonal_volume()),
    ] {
        let (sim, workspace) = running(AL2);
        sim.world().add_workload("prod", seed);
        blocked(&sim, &workspace, &new, "").stdout_has(" app: no other node fits");
        assert_eq!(drain(&workspace, "plan", &unnamed(AL2023), "").exits(0).findings(), ["note drain-planned"]);
    }
}

#[test]
fn without_the_cluster_or_its_rights_nothing_is_written() {
    let forbid = |verb, resource| Some(KubernetesFault::ForbidVerb { verb, resource });
    for (fault, flags, why) in [
        (None, "--no-kubernetes", "--no-kubernetes keeps ngplan out"),
        (forbid("patch", "nodes"), "", "you may not patch nodes"),
        (forbid("create", "pods/eviction"), "", "you may not create pods/eviction"),
        (forbid("list", "persistentvolumes"), "", "you may not list persistentvolumes"),
        (Some(KubernetesFault::Silence), "", "did not answer"),
    ] {
        let (sim, workspace) = running(AL2);
        if let Some(fault) = fault {
            sim.world().inject_kubernetes("prod", fault);
        }
        blocked(&sim, &workspace, AL2023, &format!("--allow drain-blocked {flags}")).stdout_has(why);
        drain(&workspace, "plan", AL2023, flags).exits(0);
    }
}

#[test]
fn a_pod_that_gets_stuck_stops_the_run_and_the_same_command_resumes() {
    type Hold = fn(&mut World);
    let holds: [(Hold, &str); 3] = [
        (|world| world.hold_budget("prod", "shop", "web"), "of Deployment web: budget web allows no eviction"),
        (|world| world.hold_new_pods("prod", "shop", "cart"), "of Deployment cart is not Ready yet"),
        (|world| world.hold_terminating_pods("prod", "shop", "cart"), "of Deployment cart is still terminating"),
    ];
    for (hold, words) in holds {
        let (sim, workspace) = running(AL2);
        sim.world().after_write(2, hold);
        let new = unnamed(AL2023);
        let error = drain(&workspace, "apply", &new, "--drain-timeout 3s").exits(1).final_error();
        assert!(error.contains("pod shop/") && error.contains(words), "{error}");
        assert!(
            error.contains("`ngplan drain --undo --cluster-name prod --nodegroup-name workers --region"),
            "{error}"
        );
        assert_eq!(standing(&sim)[0], ("workers".into(), AUTOSCALED));

        // A second run remembers nothing, and must not take the next pod of a workload that is short of one.
        drain(&workspace, "apply", &new, "--drain-timeout 2s").exits(1);
        sim.world().release_pods("prod");
        drain(&workspace, "apply", &new, "").exits(0);
        assert_replaced(&sim, &new);
    }
}

#[test]
fn a_job_is_left_to_finish() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", WorkloadSeed::job("shop", "report").finishes_after(Duration::from_secs(12)));
    sim.world().add_budget("prod", budget("report").max_unavailable(0));
    drain(&workspace, "apply", &unnamed(AL2023), "").exits(0);
    assert_replaced(&sim, &unnamed(AL2023));
    let asked_for = sim.world().evictions().iter().filter(|eviction| eviction.by == Evictor::Client).count();
    assert_eq!(asked_for, 5);
}

#[test]
fn a_pod_with_no_owner_goes_only_if_that_is_accepted() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", WorkloadSeed::bare_pod("shop", "loose"));
    drain(&workspace, "apply", &unnamed(AL2023), "--allow drain-blocked").exits(0);
    assert_replaced(&sim, &unnamed(AL2023));
}

#[test]
fn a_pod_that_keeps_coming_back_keeps_its_node() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", workload("agent", 1).toleration(Toleration::everything()));
    let run = drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 6s").exits(1);
    run.finds("warning drain-blocked").stderr_has("of Deployment agent tolerates the cordon, and keeps coming back");
    assert_eq!(standing(&sim).len(), 2);
}

#[test]
fn a_successor_gets_another_node_where_a_pod_has_no_room() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", WorkloadSeed::stateful_set("shop", "big").replicas(3).requests(1200, 512));
    // This pod is Pending, and takes a place on the first new node.
    sim.world().add_workload("prod", workload("extra", 1).requests(1200, 512).node_selector("tier", "new"));
    let new = unnamed(&AL2023.set("Labels: {tier: new}"));
    drain(&workspace, "apply", &new, "").exits(0).stderr_has("growing from 3 nodes to 4");
    assert_replaced(&sim, &new);
    assert_eq!(sim.world().lowest_ready("prod", "shop", "big"), 2);
}

#[test]
fn running_again_deletes_nothing_while_a_moved_pod_is_not_ready() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", workload("solo", 1));
    sim.world().hold_new_pods("prod", "shop", "solo");
    for _ in 0..2 {
        let run = drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 3s").exits(1);
        assert!(run.final_error().contains("workers: empty; pod shop/solo-"), "{run}");
    }
    sim.world().release_pods("prod");
    drain(&workspace, "apply", &unnamed(AL2023), "").exits(0);
    assert_replaced(&sim, &unnamed(AL2023));
}

#[test]
fn running_again_takes_no_further_pod_of_a_workload_whose_pods_cannot_be_created() {
    let (sim, workspace) = running(AL2);
    sim.world().refuse_new_pods("prod", "shop", "cart");
    for _ in 0..3 {
        let run = drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 2s --allow drain-blocked").exits(1);
        assert!(run.final_error().contains("Deployment shop/cart has 1 "), "{run}");
    }
    sim.world().release_pods("prod");
    drain(&workspace, "apply", &unnamed(AL2023), "").exits(0);
    assert_replaced(&sim, &unnamed(AL2023));
}

#[test]
fn a_workload_that_is_scaled_down_is_told_by_its_scale_or_by_the_user() {
    for may_read_scale in [true, false] {
        let (sim, workspace) = running(AL2);
        let new = unnamed(AL2023);
        sim.world().add_workload("prod", workload("solo", 1));
        sim.world().refuse_new_pods("prod", "shop", "solo");
        for _ in 0..2 {
            drain(&workspace, "apply", &new, "--drain-timeout 3s").exits(1).stderr_has("shop/solo has 0 ");
        }
        sim.world().scale_down_to_present_pods("prod", "shop", "solo");
        if may_read_scale {
            drain(&workspace, "apply", &new, "").exits(0);
        } else {
            sim.world()
                .inject_kubernetes("prod", KubernetesFault::ForbidVerb { verb: "get", resource: "deployments/scale" });
            drain(&workspace, "apply", &new, "--drain-timeout 2s").exits(1).stderr_has("pass --allow drain-blocked");
            drain(&workspace, "apply", &new, "--allow drain-blocked").exits(0);
        }
        assert_replaced(&sim, &new);
    }
}

#[test]
fn a_stateful_pod_that_was_never_ready_holds_up_none_of_its_fellows() {
    let (sim, workspace) = running(AL2);
    sim.world().add_workload("prod", WorkloadSeed::stateful_set("shop", "db").replicas(3).unready(1));
    // A StatefulSet makes the next pod only once the last has stopped.
    sim.world().timing.pod_stop = Duration::from_secs(1);
    drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 20s").exits(0);
    assert_replaced(&sim, &unnamed(AL2023));
    assert_eq!(sim.world().lowest_ready("prod", "shop", "db"), 1);
}

#[test]
fn a_pod_whose_eviction_a_webhook_refuses_is_named_and_holds_up_no_other() {
    for status in [400, 403, 429] {
        let (sim, workspace) = running(AL2);
        sim.world().add_workload("prod", workload("api", 3));
        sim.world().inject(Fault::on(Action::EvictPod, Effect::BareStatus(status)).mentioning("pods/api-"));
        let error = drain(&workspace, "apply", &unnamed(AL2023), "--drain-timeout 2s").exits(1).final_error();
        assert!(error.contains(&format!("of Deployment api, with HTTP status {status}")), "{error}");
        assert!(!sim.world().evictions().is_empty());
    }
}
