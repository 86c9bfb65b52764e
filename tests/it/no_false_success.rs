//! A run says that it succeeded only if it did, and writes nothing that its plan did not show.

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Environment, Fault, Sim, Switches, World};
use serde_json::{Value, json};

use crate::stack::{assert_writes_nothing, ngplan};
use crate::support::{Run, Workspace};
use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

const REGIONS: [&str; 2] = ["eu-west-1", "us-east-1"];

#[test]
fn one_stack_name_in_two_regions_is_deployed_in_both() {
    let new = BEFORE.with_new_launch_template_data();
    let mut world = World::new(Switches::default());
    let mut artifacts = serde_json::Map::new();
    for region in REGIONS {
        world.within(&Environment::new("111122223333", region), |world| {
            world.add_cluster("prod", "1.33");
            world.deploy(&nodes(BEFORE)).assert_succeeded();
        });
        let artifact = json!({
            "type": "aws:cloudformation:stack",
            "environment": format!("aws://111122223333/{region}"),
            "properties": {"templateFile": "t.yaml", "stackName": "Nodes"},
        });
        artifacts.insert(region.into(), artifact);
    }
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    workspace.write("cdk.out/t.yaml", &new).write("cdk.out/manifest.json", json!({"artifacts": artifacts}).to_string());
    let run = workspace.run("apply cdk.out --stacks '*' --max-parallel 1 --yes").exits(0);
    run.stderr_has("Nodes (111122223333, us-east-1): as written: UPDATE_COMPLETE");
    for region in REGIONS {
        let template = |world: &mut World| world.stack("Nodes").template().to_owned();
        assert_eq!(sim.world().within(&Environment::new("111122223333", region), template), new, "{region}");
    }
    assert_eq!(sim.world().peak_concurrent_rolls(), 1);
}

/// Saves the direct plan of `new`, lets `edit` at its nodegroup, and runs it.
fn run_edited(workspace: &Workspace, new: &str, edit: impl FnOnce(&mut Value)) -> Run {
    let mut plan = ngplan(workspace, "plan", new, "--route direct").exits(0).json();
    edit(&mut plan["nodegroups"][0]);
    workspace.write("plan.json", plan.to_string()).run("apply --plan plan.json --yes")
}

#[test]
fn a_goal_that_goes_beyond_the_calls_is_refused() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let new = BEFORE.set("Labels: {a: b}").edit("MaxSize: 12", "MaxSize: 20");
    let edits = [
        ("/goal", "desired_size", json!({"exactly": 1})),
        ("/goal/set/Labels", "c", json!("d")),
        ("/goal/set", "Tags", json!({"c": "d"})),
        ("/goal/set", "Taints", json!([{"Key": "k", "Effect": "NO_EXECUTE"}])),
        ("/goal/set", "ReleaseVersion", json!("1.33.3-20250821")),
        ("/goal/set", "UpdateConfig", json!({"MaxUnavailable": 3})),
        ("/goal/set/ScalingConfig", "MaxSize", json!(3)),
        ("/goal/set/ScalingConfig", "MinSize", json!(10)),
        ("/calls/0/arguments/set/ScalingConfig", "DesiredSize", json!(7)),
        ("", "calls", json!([])),
        ("", "name", json!(null)),
    ];
    let mut cases = Vec::new();
    for (place, key, value) in edits {
        let edit = |nodegroup: &mut Value| nodegroup.pointer_mut(place).unwrap()[key] = value;
        cases.push(assert_writes_nothing(&sim, || run_edited(&workspace, &new, edit)).final_error());
    }
    assert_snapshot!(cases.join("\n"));
    // Only the live size tells that these two resize, or remove a tag.
    for (key, value) in [("desired_size", json!({"at_least": 15})), ("remove_tags", json!(["release"]))] {
        let edit = |nodegroup: &mut Value| nodegroup["goal"][key] = value;
        assert_writes_nothing(&sim, || run_edited(&workspace, &new, edit).exits(5));
    }
    run_edited(&workspace, &new, |_| {}).exits(0);
}

#[test]
fn a_shown_limit_stands_only_for_a_size_that_is_outside_it() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().autoscale("prod", "workers", 9);
    let new = BEFORE.edit("MinSize: 3", "MinSize: 2").edit("MaxSize: 12", "MaxSize: 40");
    let edit = |nodegroup: &mut Value| nodegroup["goal"]["desired_size"] = json!({"at_least": 40});
    assert_snapshot!(assert_writes_nothing(&sim, || run_edited(&workspace, &new, edit)).transcript());

    let without_size = BEFORE.edit("        DesiredSize: 3\n", "");
    let raised = without_size.edit("MinSize: 3", "MinSize: 6");
    ngplan(&workspace, "plan", &raised, "--route direct --out plan.json").exits(0);
    sim.world().autoscale("prod", "workers", 4);
    workspace.run("apply --plan plan.json --yes").exits(0);
}

#[test]
fn a_plan_with_no_calls_writes_nothing_even_with_yes() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().autoscale("prod", "workers", 9);
    let new = BEFORE.edit("DesiredSize: 3", "DesiredSize: 6");
    let plan = ngplan(&workspace, "plan", &new, "--route direct --out plan.json").exits(0);
    assert_eq!(plan.calls("Workers"), [""; 0]);
    sim.world().autoscale("prod", "workers", 4);
    assert_snapshot!(assert_writes_nothing(&sim, || workspace.run("apply --plan plan.json --yes")).transcript(), @r"
    exit 5
    --- stdout
    No node goes.

    Nodes (111122223333, eu-west-1)
      workers (Workers)   config update, keeps its nodes
        config  ScalingConfig.DesiredSize  3 -> 6  (t.yaml:36)

    Left to your own deployment:
      1. Nodes, as written
    --- stderr
    error: the plan is stale: Workers now needs UpdateNodegroupConfig for ScalingConfig, which it did not show
      not done: Workers UpdateNodegroupConfig
      help: plan again, and review what has changed
    ");
}

#[test]
fn a_finding_is_accepted_only_for_its_own_nodegroup() {
    let sizes = |most: u32| format!("ScalingConfig: {{MinSize: 1, MaxSize: {most}}}");
    let template = |most: u32| {
        BEFORE
            .edit("        DesiredSize: 3\n", "")
            .edit("MaxSize: 12", &format!("MaxSize: {most}"))
            .with_nodegroup("Others", &format!("NodegroupName: others, {}", sizes(most)))
    };
    for route in ["stack", "direct"] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(&template(12)));
        sim.world().autoscale("prod", "others", 9);
        ngplan(&workspace, "plan", &template(5), &format!("--route {route} --allow scale-in --out plan.json")).exits(0);
        sim.world().autoscale("prod", "workers", 9);
        assert_writes_nothing(&sim, || workspace.run("apply --plan plan.json --yes").exits(3).stdout_has("Workers"));
    }
}

#[test]
fn a_custom_resources_allow_is_for_its_own_nodegroup() {
    let old = BEFORE.edit("        DesiredSize: 3\n", "").with_nodegroup("Others", "NodegroupName: others");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&old));
    let new = old.edit("MaxSize: 12", "MaxSize: 5").with_resource(
        "Update: {Type: Custom::NodegroupUpdate, Properties: {ServiceToken: token, ClusterName: prod, \
         NodegroupName: others, Allow: [desired-size-reset, forced-roll, scale-in]}}",
    );
    let mut plan = ngplan(&workspace, "plan", &new, "--route direct").exits(0).json();
    // This is the finding that the custom resource's `Allow` accepts once it has been created.
    let accepted =
        json!({"code": "scale-in", "severity": "error", "logical_id": "Update", "message": "", "allowed": true});
    let mut finding = plan["stacks"][0].clone();
    finding.as_object_mut().unwrap().extend(accepted.as_object().unwrap().clone());
    plan["findings"].as_array_mut().unwrap().push(finding);
    sim.world().autoscale("prod", "workers", 9);
    workspace.write("plan.json", plan.to_string());
    assert_snapshot!(assert_writes_nothing(&sim, || workspace.run("apply --plan plan.json --yes")).transcript());
}

#[test]
fn a_successor_inherits_no_size() {
    let old = BEFORE.edit("MaxSize: 12", "MaxSize: 40");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&old));
    sim.world().autoscale("prod", "workers", 30);
    let replaced = old.edit("Name: workers", "Name: successor");
    let without_size = replaced.edit("        DesiredSize: 3\n", "");
    let without_sizes = without_size.edit("      ScalingConfig:\n        MinSize: 3\n        MaxSize: 40\n", "");
    let mut cases = Vec::new();
    for new in [&replaced, &without_size, &without_sizes] {
        let run = assert_writes_nothing(&sim, || ngplan(&workspace, "apply", new, "")).never_says("remove it");
        cases.push(run.findings_and_error());
    }
    assert_snapshot!(cases.join("\n"));
    ngplan(&workspace, "plan", &without_size.edit("  Workers:", "  Renamed:"), "").exits(0).finds("warning scale-in");
    ngplan(
        &workspace,
        "plan",
        &replaced.edit("Size: 3\n        Desired", "Size: 1\n        Desired").edit("Size: 3", "Size: 2"),
        "",
    )
    .exits(0);
    ngplan(&workspace, "apply", &replaced.edit("DesiredSize: 3", "DesiredSize: 30"), "").exits(0);
}

#[test]
fn lowering_a_size_that_the_autoscaler_has_outgrown_names_the_live_one() {
    let old = BEFORE.edit("MinSize: 3", "MinSize: 1").edit("MaxSize: 12", "MaxSize: 40");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&old));
    let lowered = old.edit("DesiredSize: 3", "DesiredSize: 2");
    let replaced = lowered.edit("Name: workers", "Name: successor");
    let renamed = replaced.edit("  Workers:", "  Renamed:");
    let mut cases = Vec::new();
    for (new, flags) in [(&lowered, ""), (&lowered, "--route direct"), (&replaced, ""), (&renamed, "")] {
        sim.world().autoscale("prod", "workers", 3);
        ngplan(&workspace, "plan", new, flags).exits(0).never_says("scale-in");
        sim.world().autoscale("prod", "workers", 30);
        cases.push(ngplan(&workspace, "plan", new, flags).findings_and_error());
    }
    assert_snapshot!(cases.join("\n"));
}

#[test]
fn renamed_nodegroups_are_compared_by_their_totals() {
    let with_pair = |ids: [&str; 2], sizes: [u32; 2]| {
        let scaling = |size: u32| format!("ScalingConfig: {{MinSize: 1, DesiredSize: {size}, MaxSize: 40}}");
        let properties =
            |index: usize| format!("NodegroupName: {}, {}", ids[index].to_lowercase(), scaling(sizes[index]));
        BEFORE.with_nodegroup(ids[0], &properties(0)).with_nodegroup(ids[1], &properties(1))
    };
    let (sim, workspace) = deployed(Switches::default(), &nodes(&with_pair(["A", "B"], [3, 3])));
    let renamed = with_pair(["C", "D"], [3, 3]);
    ngplan(&workspace, "plan", &renamed, "").exits(0).never_says("scale-in");

    sim.world().autoscale("prod", "a", 30);
    let run = assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &renamed, ""));
    assert_snapshot!(run.findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[scale-in]: deleting A, B removes 33 nodes, and creating C, D adds 6. A new nodegroup inherits no size, and deleting the old nodes ignores disruption budgets
      help: set DesiredSize, within MaxSize, so that this deployment creates 33 nodes
    warning[undrained-removal]: A is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    warning[undrained-removal]: B is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    --- end of stderr
    error: blocked by scale-in
      help: follow each finding's help, or accept one with --allow CODE
    ");
    assert_snapshot!(ngplan(&workspace, "plan", &with_pair(["C", "B"], [3, 3]), "").findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[scale-in]: deleting A removes 30 nodes, and creating C adds 3. A new nodegroup inherits no size, and deleting the old nodes ignores disruption budgets
      help: set DesiredSize, within MaxSize, so that this deployment creates 30 nodes
    warning[undrained-removal]: A is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    --- end of stderr
    error: blocked by scale-in
      help: follow each finding's help, or accept one with --allow CODE
    ");
    ngplan(&workspace, "plan", &renamed, "--route direct").exits(0).finds("warning scale-in");
    ngplan(&workspace, "plan", &with_pair(["C", "D"], [3, 4]), "").exits(0).finds("warning scale-in");
    ngplan(&workspace, "plan", &with_pair(["C", "D"], [16, 17]), "").exits(0).never_says("scale-in");

    let elsewhere = "E: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: other, NodeRole: !Ref NodeRole, \
                     Subnets: !Ref Subnets, ScalingConfig: {MinSize: 40, MaxSize: 40}}}";
    assert_snapshot!(ngplan(&workspace, "plan", &renamed.with_resource(elsewhere), "").findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[scale-in]: deleting A, B removes 33 nodes, and creating C, D adds 6. A new nodegroup inherits no size, and deleting the old nodes ignores disruption budgets
      help: set DesiredSize, within MaxSize, so that this deployment creates 33 nodes
    warning[undrained-removal]: A is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    warning[undrained-removal]: B is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    --- end of stderr
    error: blocked by scale-in
      help: follow each finding's help, or accept one with --allow CODE
    ");
}

#[test]
fn a_replacement_with_rollback_disabled_is_refused_before_any_write() {
    let with_topic = |template: &str, name: &str| {
        template.with_resource(&format!("Topic: {{Type: AWS::SNS::Topic, Properties: {{TopicName: {name}}}}}"))
    };
    let old = with_topic(BEFORE, "a");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&old));
    for new in [old.edit("Name: workers", "Name: successor"), with_topic(AFTER, "b")] {
        for command in ["prepare", "apply"] {
            assert_writes_nothing(&sim, || {
                ngplan(&workspace, command, &new, "--disable-rollback")
                    .exits(3)
                    .finds("error replacement-without-rollback")
            });
        }
    }
}

#[test]
fn a_proxys_answer_says_nothing_of_the_stack() {
    let exporting = |template: &str| {
        let version = "!GetAtt WorkerTemplate.LatestVersionNumber";
        format!("{template}Outputs: {{Version: {{Value: {version}, Export: {{Name: version}}}}}}\n")
    };
    let mut cases = Vec::new();
    for action in [Action::DescribeStacks, Action::DescribeNodegroup, Action::ListImports] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(&exporting(BEFORE)));
        sim.world().inject(Fault::on(action, Effect::BareStatus(404)));
        let run = assert_writes_nothing(&sim, || ngplan(&workspace, "prepare", &exporting(AFTER), ""));
        cases.push(run.transcript());
    }
    assert_snapshot!(cases.join("\n"), @"
    exit 1
    --- stdout
    --- stderr
    error: cloudformation:DescribeStacks failed: HTTP status 404, with no error of AWS's. Check the proxy and the endpoint
      help: check the network and AWS's health, then try again

    exit 1
    --- stdout
    --- stderr
    error: eks:DescribeNodegroup failed: HTTP status 404, with no error of AWS's. Check the proxy and the endpoint
      help: check the network and AWS's health, then try again

    exit 1
    --- stdout
    --- stderr
    error: cloudformation:ListImports failed: HTTP status 404, with no error of AWS's. Check the proxy and the endpoint
      help: check the network and AWS's health, then try again
    ");
}

#[test]
fn an_importer_whose_name_starts_like_the_stacks_is_not_nested_in_it() {
    let exporter = |value: &str| {
        format!(
            "Resources: {{Q: {{Type: AWS::SQS::Queue}}}}\nOutputs: {{A: {{Value: {value}, Export: {{Name: a}}}}}}\n"
        )
    };
    let importer = "Resources: {T: {Type: AWS::SNS::Topic, Properties: {DisplayName: !ImportValue a}}}\n";
    let parent = |child: &str| {
        format!(
            "Resources: {{Child: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: 'https://b.s3.amazonaws.com/{child}'}}}}}}\n"
        )
    };
    let (sim, workspace) = deployed(Switches::default(), &ngplan_sim::Deployment::new("Images", &exporter("old")));
    sim.world().add_object("b", "importer", importer);
    sim.world().add_object("b", "plain", "Resources: {T: {Type: AWS::SNS::Topic}}\n");
    sim.deploy(&nodes(&parent("importer"))).assert_succeeded();
    workspace.write("app/Images.yaml", exporter("new")).write("app/Nodes.yaml", parent("plain"));
    workspace.run("plan app --format json").exits(0).finds("warning export-in-use");
    sim.deploy(&ngplan_sim::Deployment::new("Nodes-canary", importer)).assert_succeeded();
    assert_snapshot!(workspace.run("plan app --format json").findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[export-in-use]: export a of Images changes, which CloudFormation refuses while it is imported by Nodes, Nodes-canary
      Nodes: it stops importing it, and deploys before Images
      Nodes-canary: it is outside this plan
      help: first deploy the importers without the import, or read it with Fn::GetStackOutput
    --- end of stderr
    error: blocked by export-in-use
      help: follow each finding's help, or accept one with --allow CODE
    ");
}

#[test]
fn a_page_that_leads_back_to_itself_ends_the_command() {
    let mut cases = Vec::new();
    for action in [Action::ListStackResources, Action::ListUpdates] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().inject(Fault::on(action, Effect::RepeatToken));
        cases.push(ngplan(&workspace, "plan", AFTER, "--route direct").transcript());
    }
    assert_snapshot!(cases.join("\n"), @"
    exit 1
    --- stdout
    --- stderr
    error: cloudformation:ListStackResources failed: the answer leads back to a page that was already read
      help: check the network and AWS's health, then try again

    exit 1
    --- stdout
    --- stderr
    error: eks:ListUpdates failed: the answer leads back to a page that was already read
      help: check the network and AWS's health, then try again
    ");
}

#[test]
fn a_silent_server_is_given_up_on_after_three_attempts() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().inject(Fault::on(Action::DescribeStacks, Effect::Silence));
    ngplan(&workspace, "plan", AFTER, "")
        .exits(1)
        .stderr_has("cloudformation:DescribeStacks failed")
        .stderr_has("timeout");
    assert!(sim.world().requests().filter(|request| request.action == Action::DescribeStacks).count() <= 3);
}

#[cfg(target_os = "linux")]
#[test]
fn it_runs_under_a_limit_on_its_address_space() {
    let workspace = Workspace::offline();
    workspace.write("old.yaml", BEFORE).write("new.yaml", AFTER);
    let inner = workspace.command("plan new.yaml --from old.yaml");
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", r#"ulimit -v 600000 && exec "$@""#, "sh"]).arg(inner.get_program()).args(inner.get_args());
    limited.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.current_dir(workspace.path("")).stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
    Run::of(limited.spawn().unwrap()).exits(0).stdout_has("combined update");
}
