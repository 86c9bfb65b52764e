//! `ngplan doctor`.

use insta::{allow_duplicates, assert_snapshot};
use ngplan_sim::{Action, CombinedWording, Effect, Fault, StackStatus, Switches};
use serde_json::json;

use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

const DOCTOR: &str = "doctor --stack-name Nodes";

#[test]
fn it_knows_both_wordings_of_the_error_and_the_launch_template_left_ahead() {
    let mut cases = Vec::new();
    for combined_wording in [CombinedWording::Old, CombinedWording::New] {
        let (sim, workspace) = deployed(Switches { combined_wording, ..Switches::default() }, &nodes(BEFORE));
        allow_duplicates!(assert_snapshot!(workspace.run(DOCTOR).transcript(), @"
        exit 0
        --- stdout
        Nodes (111122223333, eu-west-1) is CREATE_COMPLETE

        Workers (prod/workers) is ACTIVE
          launch template version 1 of 1

        Nothing is wrong with this stack.
        --- stderr
        "));
        sim.deploy(&nodes(AFTER)).assert_failed_with("cannot be combined");
        cases.push(workspace.run(DOCTOR).transcript());
        assert_eq!(sim.world().writes().len(), 0);
    }
    assert_snapshot!(cases.join("\n"));
}

#[test]
fn it_calls_a_nodegroup_with_a_hashed_logical_id_by_its_name_or_its_construct_path() {
    let as_construct = |template: &str| {
        template.edit("  Workers:\n", "  WorkersA1B2C3D4:\n    Metadata: {'aws:cdk:path': Nodes/Workers/Resource}\n")
    };
    for (name, label) in [("      NodegroupName: workers\n", "workers"), ("", "Nodes/Workers")] {
        let with_name = |template: &str| as_construct(template).edit("      NodegroupName: workers\n", name);
        let (sim, workspace) = deployed(Switches::default(), &nodes(&with_name(BEFORE)));
        sim.deploy(&nodes(&with_name(AFTER))).assert_failed_with("cannot be combined");
        workspace
            .run(DOCTOR)
            .stdout_has(&format!("\n{label} (prod/"))
            .stdout_has(", WorkersA1B2C3D4) is ACTIVE")
            .stdout_has(&format!("\n  {label} UPDATE_FAILED"))
            .stdout_has(&format!("\n{label} was given a version change"));
        let report = workspace.run(&format!("{DOCTOR} --format json")).json();
        assert_eq!(report["nodegroups"][0]["logical_id"], "WorkersA1B2C3D4");
        assert_eq!(report["nodegroups"][0]["construct_path"], "Nodes/Workers/Resource");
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
    assert_snapshot!(workspace.write("t.yaml", &new).run("apply t.yaml --stack-name Nodes --yes").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: stack Nodes (111122223333, eu-west-1) is UPDATE_ROLLBACK_FAILED
      help: `ngplan doctor --stack-name Nodes --region eu-west-1` says how to free it
    ");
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
    assert_snapshot!(workspace.run(DOCTOR).never_says("theirs").transcript(), @"
    exit 0
    --- stdout
    Nodes (111122223333, eu-west-1) is UPDATE_COMPLETE

    Workers (prod/workers) is UPDATING
      ScalingConfig.DesiredSize is 3 in the template and 9 in EKS
      launch template version 1 of 2
      update [id] is running

    Update [id] is running on Workers. It cannot be cancelled; wait for it before any command below.
    The size of Workers has drifted from the template, and a deployment may reset it. If an autoscaler moves it, remove DesiredSize from the template.
    The deployed template is an intermediate one, and still holds Workers.LaunchTemplate.Version. Deploying your own template releases that.

    Deploy your template in steps that CloudFormation accepts:
        ngplan apply TEMPLATE --stack-name Nodes --region eu-west-1
      It leaves no drift.
    --- stderr
    ");
    assert_snapshot!(workspace.run("doctor --stack-name Nods").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: stack Nods does not exist
      help: check the name, and that the account and region are the intended ones
    ");
}

#[test]
fn it_says_what_it_could_not_read_and_goes_on() {
    let mut cases = Vec::new();
    for action in [Action::DescribeLaunchTemplates, Action::DescribeNodegroup, Action::ListUpdates] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().inject(Fault::on(action, Effect::Deny));
        let report = workspace.run(DOCTOR).never_says("Nothing is wrong").never_says("EKS has no nodegroup");
        cases.push(report.transcript());
    }
    assert_snapshot!(cases.join("\n"));
}
