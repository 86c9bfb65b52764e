//! `ngplan drain`, on one nodegroup.

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Fault};
use serde_json::json;

use super::*;
use crate::stack::assert_writes_nothing;

const DRAIN: &str = "drain --cluster-name prod --nodegroup-name workers";

fn with_other_nodes() -> (Sim, Workspace) {
    let (sim, workspace) = running(AL2);
    sim.deploy(&Deployment::new("Other", &AL2023.edit("Name: workers", "Name: other"))).assert_succeeded();
    sim.wait_until("its nodes are Ready", |world| world.nodes("prod").iter().all(|node| node.is_ready));
    (sim, workspace)
}

#[test]
fn it_empties_the_nodes_and_deletes_nothing_and_can_be_undone() {
    let (sim, workspace) = with_other_nodes();
    assert_snapshot!(assert_writes_nothing(&sim, || workspace.run(&format!("{DRAIN} --dry-run"))).transcript(), @r"
    exit 0
    --- stdout
    3 nodes go, in 1 nodegroup (drained).
    At most 1 node at once. It takes about 14 min in all.

    Cluster prod (111122223333, eu-west-1)

    It takes 1 drain:
      1. Drain workers: 3 nodes, 5 pods (about 14 min)
           cordons the old nodes, and evicts their pods node by node
           leaves the empty nodegroup running

    note[drain-planned]: ngplan moves the pods of workers through the Kubernetes API
    --- stderr
    ");
    assert_writes_nothing(&sim, || workspace.run(DRAIN).exits(2)).stderr_has("pass --yes");

    workspace.run(&format!("{DRAIN} --yes")).exits(0).stderr_has("3 nodes empty, pods left");
    assert_no_outage(&sim, "prod");
    assert_eq!(sim.world().evictions().len(), 5);
    assert_eq!(standing(&sim)[0], ("workers".into(), AUTOSCALED));
    assert_writes_nothing(&sim, || workspace.run(&format!("{DRAIN} --yes")).exits(0));
    workspace.run("doctor --stack-name Nodes").stdout_has("takes no pods").stdout_has("ngplan drain --undo");

    workspace.run(&format!("{DRAIN} --undo --yes")).exits(0);
    assert_tidy(&sim, "prod");
    assert_writes_nothing(&sim, || workspace.run(&format!("{DRAIN} --undo")).exits(0)).stdout_has("Nothing to do.");
}

#[test]
fn the_last_nodegroup_of_a_cluster_is_not_drained() {
    let (sim, workspace) = running(AL2);
    assert_writes_nothing(&sim, || workspace.run(&format!("{DRAIN} --yes")).exits(3)).stdout_has("no other node fits");
}

#[test]
fn someone_elses_cordon_outlasts_the_undo() {
    let (sim, workspace) = with_other_nodes();
    let node = sim.world().nodes("prod")[0].name.clone();
    let cordon = json!({"spec": {"unschedulable": true}});
    assert_eq!(sim.world().kubernetes_call("prod", "PATCH", &format!("/api/v1/nodes/{node}"), &cordon).status, 200);
    workspace.run(&format!("{DRAIN} --yes")).exits(0);
    workspace.run(&format!("{DRAIN} --undo --yes")).exits(0);
    let cordoned: Vec<String> =
        sim.world().nodes("prod").into_iter().filter(|it| it.unschedulable).map(|it| it.name).collect();
    assert_eq!(cordoned, [node]);
}

#[test]
fn it_rides_out_an_api_server_that_fails_for_a_while() {
    let (sim, workspace) = with_other_nodes();
    sim.world().inject(Fault::on(Action::PatchNode, Effect::ServerError).times(2));
    sim.world().inject(Fault::on(Action::EvictPod, Effect::LoseReply).times(2));
    workspace.run(&format!("{DRAIN} --yes")).exits(0);
    assert_no_outage(&sim, "prod");
}
