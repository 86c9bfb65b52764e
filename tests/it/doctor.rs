//! `ngplan doctor`.

use ngplan_sim::{Action, CombinedWording, Effect, Fault, StackStatus, Switches};
use serde_json::json;

use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

const DOCTOR: &str = "doctor --stack-name Nodes";

#[test]
fn it_knows_both_wordings_of_the_error_and_the_launch_template_left_ahead() {
    for combined_wording in [CombinedWording::Old, CombinedWording::New] {
        let (sim, workspace) = deployed(Switches { combined_wording, ..Switches::default() }, &nodes(BEFORE));
        workspace.run(DOCTOR).exits(0).says("Nothing is wrong");
        sim.deploy(&nodes(AFTER)).assert_failed_with("cannot be combined");
        let report =
            workspace.run(DOCTOR).exits(0).says("Workers UPDATE_FAILED").says("a version change together with another");
        report.says("is ahead: it runs version 1").says("ngplan apply TEMPLATE --stack-name Nodes");
        assert_eq!(sim.world().writes().len(), 0);
    }
}

#[test]
fn the_command_that_it_prints_frees_a_failed_rollback() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    for _ in 0..2 {
        sim.world().fail_resource("Workers", "it broke");
    }
    let new = BEFORE.set("Labels: {a: b}");
    assert_eq!(sim.deploy(&nodes(&new)).status, StackStatus::UpdateRollbackFailed);
    workspace
        .write("t.yaml", &new)
        .run("apply t.yaml --stack-name Nodes --yes")
        .exits(1)
        .says("ngplan doctor --stack-name Nodes");
    let report = workspace.run(&format!("{DOCTOR} --format json")).exits(0).json();
    let command =
        "aws cloudformation continue-update-rollback --stack-name Nodes --resources-to-skip Workers --region eu-west-1";
    assert_eq!(report["commands"][1]["command"], command);
    let input = json!({"StackName": "Nodes", "ResourcesToSkip": report["failed_resources"]});
    sim.world().call_as_someone_else(Action::ContinueUpdateRollback, input).unwrap();
    workspace.run("apply t.yaml --stack-name Nodes --yes").exits(0);
    assert_eq!(sim.world().stack("Nodes").template(), new);
}

#[test]
fn it_shows_leftover_holds_drift_and_a_running_update() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    workspace.write("t.yaml", AFTER).run("prepare t.yaml --stack-name Nodes --yes").exits(0);
    sim.world().autoscale("prod", "workers", 9);
    sim.world().hold_config_updates();
    let relabel =
        json!({"clusterName": "prod", "nodegroupName": "workers", "labels": {"addOrUpdateLabels": {"theirs": "x"}}});
    sim.world().call_as_someone_else(Action::UpdateNodegroupConfig, relabel).unwrap();
    let report =
        workspace.run(DOCTOR).exits(0).says("still holds Workers.LaunchTemplate.Version").says("is running on Workers");
    report.says("ScalingConfig.DesiredSize is 3 in the template and 9 in EKS").never_says("theirs");
    workspace.run("doctor --stack-name Nods").exits(1).says("stack Nods does not exist");
}

#[test]
fn it_says_what_it_could_not_read_and_goes_on() {
    for action in [Action::DescribeLaunchTemplates, Action::DescribeNodegroup, Action::ListUpdates] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().inject(Fault::on(action, Effect::Deny));
        let report = workspace.run(DOCTOR).exits(0).says("could not be examined whole").says(&action.to_string());
        report.never_says("Nothing is wrong").never_says("EKS has no nodegroup");
    }
}
