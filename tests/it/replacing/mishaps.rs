//! A replacement that something interrupts, and what `doctor` says of it.

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Fault};

use super::*;
use crate::stack::assert_writes_nothing;

/// The successor exists, and the drain has stalled on a budget.
fn stalled(new: &str) -> (Sim, Workspace) {
    let (sim, workspace) = running(AL2);
    sim.world().hold_budget("prod", "shop", "web");
    drain(&workspace, "apply", new, "--drain-timeout 2s").exits(1);
    sim.world().release_pods("prod");
    (sim, workspace)
}

fn doctor(workspace: &Workspace) -> Run {
    workspace.run("doctor --stack-name Nodes").exits(0)
}

#[test]
fn doctor_says_how_to_finish_or_reverse_it() {
    let (sim, workspace) = stalled(AL2023);
    assert_snapshot!(assert_writes_nothing(&sim, || doctor(&workspace)).transcript(), @r"
    exit 0
    --- stdout
    Nodes (111122223333, eu-west-1) is UPDATE_COMPLETE

    Workers (prod/workers-ngplan) is ACTIVE

    prod/workers (outside the stack) is ACTIVE
      3 nodes, which take no pods

    prod/workers was Workers, and still runs outside the stack. Its replacement is not finished.
    The deployed template is an intermediate one, which retains or keeps Workers for a drain. Deploy your own template only once the old nodes are empty.

    Finish the replacement:
        ngplan apply TEMPLATE --drain --stack-name Nodes --region eu-west-1
      It leaves no old nodegroup, unless your template retains it.

    To stop the drain, put the old nodes back in service:
        ngplan drain --undo --cluster-name prod --nodegroup-name workers --region eu-west-1
      It leaves both nodegroups running, and the pods where they are.

    To give it up, go back to your old template:
        ngplan apply OLD_TEMPLATE --drain --stack-name Nodes --region eu-west-1
      It leaves no old nodegroup, unless your template retains it.
    --- stderr
    ");
    ngplan(&workspace, "plan", AL2023, "")
        .finds("warning undrained-removal")
        .stdout_has("prod/workers still runs outside");

    workspace.run("drain --undo --cluster-name prod --nodegroup-name workers --yes").exits(0);
    assert_nodes_untouched(&mut sim.world(), "prod");
    drain(&workspace, "apply", AL2, "").exits(0);
    assert_replaced(&sim, AL2);
    assert_eq!(standing(&sim), [("workers".into(), AUTOSCALED)]);
    doctor(&workspace).stdout_has("Nothing is wrong");
}

#[test]
fn a_plan_without_the_flag_warns_of_a_removal_that_is_half_drained() {
    let new = under_new_id(&unnamed(AL2023));
    let (_sim, workspace) = stalled(&new);
    ngplan(&workspace, "plan", &new, "")
        .finds("warning undrained-removal")
        .stdout_has("drain of Workers is not finished");
}

#[test]
fn the_mark_outlasts_someone_elses_deployment() {
    let new = unnamed(AL2023);
    let (sim, workspace) = stalled(&new);
    sim.deploy(&nodes(&new)).assert_succeeded();
    doctor(&workspace).stdout_has("prod/workers was Workers, and still runs outside the stack");
    drain(&workspace, "apply", &new, "").exits(0).stdout_has("prod/workers is left from a replacement of Workers");
    assert_replaced(&sim, &new);
    assert_eq!(standing(&sim).len(), 1);
}

#[test]
fn a_marked_nodegroup_whose_resource_is_gone_is_left_to_the_user() {
    let (sim, workspace) = stalled(&unnamed(AL2023));
    let other = under_new_id(&unnamed(AL2023));
    sim.deploy(&nodes(&other)).assert_succeeded();
    assert_writes_nothing(&sim, || drain(&workspace, "apply", &other, "").exits(0));
    doctor(&workspace).stdout_has("aws eks delete-nodegroup --cluster-name prod --nodegroup-name workers");
}

#[test]
fn a_successor_that_is_never_ready_gets_no_pod_and_can_be_corrected() {
    for broken in [AL2023.to_owned(), unnamed(AL2023)] {
        let (sim, workspace) = running(AL2);
        sim.world().hold_nodes_of_next_nodegroup();
        drain(&workspace, "apply", &broken, "--drain-timeout 2s").exits(1).stderr_has("0 of 3 Ready");
        assert_eq!(
            (count(&sim, Action::EvictPod), sim.world().nodes("prod").iter().any(|it| it.unschedulable)),
            (0, false)
        );

        let corrected = broken.edit("m7i.large", "m6i.large");
        drain(&workspace, "apply", &corrected, "").exits(0);
        assert_replaced(&sim, &corrected);
        let name = sim.world().stack_nodegroup("Nodes", "Workers").name.clone();
        assert_eq!(standing(&sim), [(name, AUTOSCALED)]);
    }
}

fn with_failing_resource(sim: &Sim, template: &str) -> String {
    sim.world().fail_resource("Topic", "no such luck");
    template.with_resource("Topic: {Type: AWS::SNS::Topic, DependsOn: Workers}")
}

#[test]
fn the_successor_that_a_rollback_keeps_is_deleted() {
    for rollback_retains_successor in [true, false] {
        let (sim, workspace) =
            started(Switches { rollback_retains_successor, ..Switches::default() }, &nodes(AL2), |_| {});
        let new = with_failing_resource(&sim, AL2023);
        drain(&workspace, "apply", &new, "").exits(1).stderr_has("ended in UPDATE_ROLLBACK_COMPLETE");
        assert_eq!(standing(&sim), [("workers".into(), AUTOSCALED)]);

        // The user gives up, and the next run takes its mark off the nodegroup that stays.
        drain(&workspace, "apply", AL2, "").exits(0);
        assert_tidy(&sim, "prod");
    }
}

#[test]
fn a_later_run_finds_that_successor_in_the_events() {
    let (sim, workspace) = running(AL2);
    let new = with_failing_resource(&sim, AL2023);
    sim.world().inject(Fault::on(Action::TagResource, Effect::Deny).after(1));
    drain(&workspace, "apply", &new, "").exits(1);
    sim.world().clear_faults();
    sim.deploy(&nodes(&AL2.with_resource("Queue: {Type: AWS::SQS::Queue}"))).assert_succeeded();
    doctor(&workspace).stdout_has("prod/workers-ngplan was to replace Workers, and a rollback has left it");

    drain(&workspace, "apply", AL2023, "").exits(0);
    assert_replaced(&sim, AL2023);
    assert_eq!(names(&sim), ["workers"]);
}

#[test]
fn what_this_stack_has_not_marked_is_never_touched() {
    let retained = unnamed(AL2023).edit("    Properties:", "    UpdateReplacePolicy: Retain\n    Properties:");
    let (sim, workspace) = running(AL2);
    sim.deploy(&nodes(&retained)).assert_succeeded();
    sim.deploy(&Deployment::new("Other", &unnamed(AL2))).assert_succeeded();
    let new = unnamed(AL2023).edit("m7i.large", "m6i.large");
    drain(&workspace, "apply", &new, "").exits(0);
    assert_eq!(standing(&sim).len(), 3);
    assert_eq!(standing(&sim)[0], ("workers".into(), AUTOSCALED));
}

#[test]
fn doctor_works_without_the_right_to_list_nodegroups_and_a_drain_does_not() {
    let (sim, workspace) = running(AL2);
    sim.world().inject(Fault::on(Action::ListNodegroups, Effect::Deny));
    doctor(&workspace).stdout_has("allow eks:ListNodegroups").stdout_has("Nothing is wrong");
    assert_writes_nothing(&sim, || drain(&workspace, "apply", AL2023, "").exits(1))
        .stderr_has("allow eks:ListNodegroups");
}

#[test]
fn going_back_from_a_rename_starts_with_the_undo() {
    let (sim, workspace) = running(AL2);
    drain(&workspace, "prepare", &under_new_id(&unnamed(AL2023)), "").exits(0);
    let undo = "drain --undo --cluster-name prod --nodegroup-name workers";
    assert_writes_nothing(&sim, || drain(&workspace, "apply", AL2, "--allow drain-blocked").exits(3)).stdout_has(undo);
    workspace.run(&format!("{undo} --yes")).exits(0);
    drain(&workspace, "apply", AL2, "").exits(0);
    assert_replaced(&sim, AL2);
    assert_eq!(names(&sim), ["workers"]);
}

/// EKS refuses to delete a nodegroup while it is being updated, and CloudFormation then only drops it.
fn start_endless_update(world: &mut World) {
    world.hold_config_updates();
    let labels = serde_json::json!({"clusterName": "prod", "nodegroupName": "workers", "labels": {"addOrUpdateLabels": {"a": "b"}}});
    world.call_as_someone_else(Action::UpdateNodegroupConfig, labels).unwrap();
}

fn deploy_over_an_update(sim: &Sim, template: &str) {
    start_endless_update(&mut sim.world());
    sim.deploy(&nodes(template)).assert_succeeded();
    sim.world().release_config_updates();
    assert_eq!(names(sim)[0], "workers");
}

#[test]
fn a_drained_nodegroup_that_its_stack_failed_to_delete_is_found_and_deleted() {
    let new = under_new_id(&unnamed(AL2023));
    let (sim, workspace) = running(AL2);
    drain(&workspace, "prepare", &new, "").exits(0);
    deploy_over_an_update(&sim, &new);
    doctor(&workspace).stdout_has("prod/workers was Workers. The stack has failed to delete it");
    drain(&workspace, "apply", &new, "").exits(0);
    assert_replaced(&sim, &new);
    assert_eq!(standing(&sim).len(), 1);
}

#[test]
fn a_run_deletes_what_its_own_last_deployment_failed_to() {
    let new = under_new_id(&unnamed(AL2023));
    let (sim, workspace) = running(AL2);
    drain(&workspace, "prepare", &new, "").exits(0);
    // The two writes of this run create its change set and execute it.
    sim.world().before_write(2, start_endless_update);
    let run = std::thread::scope(|scope| {
        let run = scope.spawn(|| drain(&workspace, "apply", &new, ""));
        sim.wait_until("the deletion fails", |world| {
            world.stack("Nodes").events.iter().any(|event| event.status == ngplan_sim::StackStatus::DeleteFailed)
        });
        sim.world().release_config_updates();
        run.join().unwrap()
    });
    run.exits(0).stderr_has("drained and deleted");
    assert_eq!(standing(&sim).len(), 1);
}

#[test]
fn any_other_nodegroup_that_outlived_its_deletion_is_left_alone() {
    let new = under_new_id(&unnamed(AL2023));
    let (sim, workspace) = running(AL2);
    deploy_over_an_update(&sim, &new);
    assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(0));
}

#[test]
fn the_successor_goes_back_to_the_autoscaler_when_someone_else_ends_the_drain() {
    let new = under_new_id(&unnamed(AL2023));
    let (sim, workspace) = stalled(&new);
    sim.deploy(&nodes(&new)).assert_succeeded();
    drain(&workspace, "apply", &new, "").exits(0).stderr_has("Cluster Autoscaler may remove it again");
    assert_tidy(&sim, "prod");
    assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(0));
}

#[test]
fn an_unrelated_edit_in_mid_rename_keeps_the_successor_and_its_size() {
    let new = under_new_id(&unnamed(AL2023));
    let (sim, workspace) = running(AL2);
    sim.world().inject(Fault::on(Action::UpdateNodegroupConfig, Effect::Deny));
    drain(&workspace, "apply", &new, "").exits(1);
    sim.world().clear_faults();
    let edited = new.with_resource("Topic: {Type: AWS::SNS::Topic}");
    drain(&workspace, "apply", &edited, "").exits(0);
    assert_replaced(&sim, &edited);
    assert_eq!(standing(&sim)[0].1, AUTOSCALED);
}

#[test]
fn a_rule_that_the_moved_pods_lack_is_deployed_before_the_drain_goes_on() {
    let rule = "Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: sg-1, IpProtocol: tcp}}";
    for new in [unnamed(AL2023), AL2023.to_owned(), under_new_id(&unnamed(AL2023)), under_new_id(AL2023)] {
        let (sim, workspace) = running(AL2);
        sim.world().hold_new_pods("prod", "shop", "cart");
        drain(&workspace, "apply", &new, "--drain-timeout 2s").exits(1);
        // The first write is the change set with the rule. A run that drained first would stall with no write.
        sim.world().after_write(1, |world| world.release_pods("prod"));
        let corrected = new.with_resource(rule);
        drain(&workspace, "apply", &corrected, "--drain-timeout 20s").exits(0).never_says("-ngplan2");
        assert_replaced(&sim, &corrected);
        assert_eq!(standing(&sim).iter().map(|(_, size)| *size).collect::<Vec<_>>(), [AUTOSCALED]);
    }
}
