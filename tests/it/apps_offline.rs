//! Assemblies and folders, offline.

use serde_json::json;

use crate::apps::copy;
use crate::support::{Run, Workspace};
use crate::templates::{BEFORE, Edit, FOLLOWS_LATEST};

fn fixture(name: &str) -> Workspace {
    let workspace = Workspace::offline();
    copy(&workspace, name, &|_, text| text);
    workspace
}

/// Each stack's name, then its old and new template.
fn folders(stacks: &[(&str, &str, &str)], flags: &str) -> Run {
    let workspace = Workspace::offline();
    for (name, old, new) in stacks {
        workspace.write(&format!("old/{name}.yaml"), old).write(&format!("new/{name}.yaml"), new);
    }
    workspace.write("new/parameters.json", "[]").write("new/README.md", "a: b: c");
    workspace.run(&format!("plan new --from old {flags}"))
}

fn queue(properties: &str, outputs: &str) -> String {
    format!("Resources:\n  Queue: {{Type: AWS::SQS::Queue, Properties: {{{properties}}}}}\nOutputs: {{{outputs}}}\n")
}

#[test]
fn values_are_followed_across_stacks() {
    let hold = "Nodes Workers96E39E36.LaunchTemplate.Version";
    let plan = |name: &str| fixture(name).run("plan after --from before --format json").exits(0);
    assert_eq!(plan("cross-stack").deployments(), [hold, "Images", "Nodes"]);
    assert_eq!(plan("cross-stack-weak").deployments(), ["Images", hold, "Nodes"]);
    assert_eq!(plan("nested").deployments(), ["Parent Workers96E39E36.LaunchTemplate.Version", "Parent"]);
    let first = fixture("cross-stack").run("plan after --first-deploy --format json").exits(0);
    assert_eq!((first.deployments().len(), first.deployments()[2].as_str(), first.findings()), (3, "Nodes", vec![]));
    fixture("cross-stack")
        .run("plan after --from before --format markdown")
        .exits(0)
        .says("```mermaid")
        .says("d0 --> d1");
}

#[test]
fn stacks_are_selected_by_name_or_display_name() {
    let stages = fixture("stages");
    let select = |glob: &str| stages.run(&format!("plan after --from before --format json --stacks '{glob}'"));
    assert_eq!(select("Prod/*").exits(0).classification("Workers96E39E36"), "none");
    assert_eq!(select("Staging-N*").exits(0).classification("Workers96E39E36"), "combined");
    select("Qa/*").exits(1).says("Prod-Nodes (Prod/Nodes)").says("Staging-ControlPlane");
    fixture("cross-stack-weak")
        .run("plan after --from before --stacks Nodes --format json")
        .exits(0)
        .finds("warning producer-not-selected");
}

#[test]
fn a_nested_template_is_found_by_its_hash_and_missed_aloud() {
    let workspace = Workspace::offline();
    copy(&workspace, "nested", &|_, text| text.replace("aws:asset:path", "unused"));
    assert_eq!(
        workspace.run("plan after --from before --format json").exits(0).classification("Workers96E39E36"),
        "combined"
    );
    std::fs::remove_file(workspace.path("after/ParentCapacityFC4184E4.nested.template.json")).unwrap();
    let run = workspace.run("plan after --from before --format json").exits(0).finds("warning not-inspected");
    assert_eq!(run.classification("Workers96E39E36"), "none?");
}

#[test]
fn a_manifest_cannot_lead_outside_its_assembly() {
    let workspace = Workspace::offline();
    workspace.write("outside/t.json", BEFORE).write("outside/manifest.json", "{}");
    workspace.write(
        "app/nests.json",
        "Resources: {N: {Type: AWS::CloudFormation::Stack, Metadata: {'aws:asset:path': ../outside/t.json}}}",
    );
    let stack = |file: &str| json!({"type": "aws:cloudformation:stack", "properties": {"templateFile": file}});
    let mut artifacts = vec![
        stack("../outside/t.json"),
        stack(workspace.path("outside/t.json").to_str().unwrap()),
        stack("nests.json"),
        json!({"type": "cdk:cloud-assembly", "properties": {"directoryName": "../outside"}}),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(workspace.path("outside/t.json"), workspace.path("app/link.json")).unwrap();
        artifacts.push(stack("link.json"));
    }
    for artifact in artifacts {
        workspace.write("app/manifest.json", json!({"artifacts": {"A": artifact}}).to_string());
        workspace.run("plan app --first-deploy").exits(1).says("is outside the cloud assembly");
    }
}

#[test]
fn a_resource_cycle_names_its_edges_its_bystanders_and_the_edge_to_cut() {
    let template = "Resources:
  Inbox: {Type: AWS::SQS::Queue, DependsOn: Policy}
  Policy: {Type: AWS::IAM::Policy, Properties: {Resource: !Sub '${Inbox.Arn}'}}
  Service: {Type: AWS::ECS::Service, Properties: {Queue: !Ref Inbox}}
";
    let stacks = [("Jobs", &*queue("", ""), template)];
    let run = folders(&stacks, "--format json").exits(3).finds("error resource-cycle");
    assert_eq!(run.deployments().len(), 0);
    let run = run
        .says("Inbox -> Policy: DependsOn")
        .says("Policy -> Inbox: GetAtt Arn")
        .says("only waiting on the cycle: Service");
    run.says("remove Policy from the DependsOn of Inbox (new/Jobs.yaml:2)");
    folders(&stacks, "--format markdown").exits(3).says("-.->|\"cut: DependsOn\"|");
}

#[test]
fn a_stack_cycle_gives_the_literal_that_breaks_it() {
    let cluster = "Resources:
  Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: prod}}
  Access: {Type: AWS::EKS::AccessEntry, Properties: {PrincipalArn: !ImportValue CiRole}}
Outputs: {Name: {Value: !Ref Cluster, Export: {Name: ClusterName}}}
";
    let ci = queue("QueueName: !ImportValue ClusterName", "Role: {Value: !GetAtt Queue.Arn, Export: {Name: CiRole}}");
    let run = folders(&[("Cluster", &queue("", ""), cluster), ("Ci", &queue("", ""), &ci)], "")
        .exits(3)
        .says("error[stack-cycle]");
    run.says("Access imports CiRole")
        .says("Queue imports ClusterName")
        .says("write \"prod\" in place of ClusterName in Queue");
}

#[test]
fn an_export_in_use_blocks_unless_an_order_frees_it() {
    let export = |value: &str| queue("", &format!("O: {{Value: {value}, Export: {{Name: X}}}}"));
    let (importer, independent) = (queue("QueueName: !ImportValue X", ""), queue("QueueName: own", ""));
    let plan = |producer: &str, consumer: &str| {
        folders(&[("A", &export("one"), producer), ("B", &importer, consumer)], "--format json")
    };
    plan(&export("two"), &importer).exits(3).finds("error export-in-use").says("B: Queue imports X");
    plan(&independent, &importer).exits(3).finds("error export-in-use");
    assert_eq!(plan(&independent, &independent).exits(0).finds("warning export-in-use").deployments(), ["B", "A"]);
    let labelled = BEFORE.set("Labels: {a: !ImportValue X}").edit(FOLLOWS_LATEST, "'1'");
    let held = folders(&[("A", &export("one"), &export("two")), ("B", &labelled, &labelled)], "--format json").exits(0);
    assert_eq!(held.deployments(), ["B Workers.Labels", "A", "B"]);
}

#[test]
fn stages_that_read_from_or_overwrite_each_other_are_reported() {
    let workspace = Workspace::offline();
    let stage =
        |name: &str| json!({"type": "cdk:cloud-assembly", "properties": {"directoryName": name, "displayName": name}});
    workspace
        .write("app/manifest.json", json!({"artifacts": {"Dev": stage("Dev"), "Prod": stage("Prod")}}).to_string());
    let write_stage = |stage: &str, stack: &str, template: String| {
        let artifact = json!({"type": "aws:cloudformation:stack", "displayName": format!("{stage}/S"), "properties": {"templateFile": "t.json", "stackName": stack}});
        workspace
            .write(&format!("app/{stage}/manifest.json"), json!({"artifacts": {stage: artifact}}).to_string())
            .write(&format!("app/{stage}/t.json"), template);
    };
    write_stage("Dev", "Dev-S", queue("", "O: {Value: v, Export: {Name: X}}"));
    write_stage("Prod", "Prod-S", queue("QueueName: !ImportValue X", ""));
    let plan = || workspace.run("plan app --first-deploy").exits(0).says("warning[cross-stage-dependency]");
    plan().says("Prod-S in stage Prod depends on Dev-S in stage Dev: Queue imports X");
    write_stage("Prod", "Dev-S", queue("", ""));
    plan().says("Dev/S and Prod/S both deploy to stack Dev-S");
    workspace.run("apply app --stacks '*' --yes").exits(2).says("two artifacts deploy to one stack");
}

#[test]
fn a_template_whose_name_ends_a_url_is_the_nested_one() {
    let parent = |label: &str| {
        let properties =
            format!("TemplateURL: !Sub 'https://${{AWS::Region}}/v1/child.yaml', Parameters: {{L: {label}}}");
        format!("Resources: {{Child: {{Type: AWS::CloudFormation::Stack, Properties: {{{properties}}}}}}}")
    };
    let child = BEFORE.with_parameter("L: {Type: String, Default: a}").set("Labels: {l: !Ref L}");
    let run = folders(&[("root", &parent("a"), &parent("b")), ("child", &child, &child)], "--format json").exits(0);
    assert_eq!((run.classification("Workers"), run.deployments()), ("config".into(), vec!["root".into()]));
}

#[test]
fn an_import_that_may_be_of_a_changing_export_is_never_silent() {
    let with_env = |template: String| format!("Parameters: {{Env: {{Type: String}}}}\n{template}");
    let export =
        |value: &str, name: &str| with_env(queue("", &format!("O: {{Value: {value}, Export: {{Name: {name}}}}}")));
    let reader = BEFORE.with_parameter("Env: {Type: String}").set("Labels: {a: !ImportValue {Ref: Env}}");
    let (same, changed) = (export("one", "!Ref Env"), export("two", "!Ref Env"));
    let run = folders(&[("A", &same, &same), ("B", &same, &changed), ("C", &reader, &reader)], "--format json");
    assert_eq!(run.classification("Workers"), "config?");
    let stacks = [("A", &*export("one", "X"), &*export("two", "X")), ("C", &reader, &reader)];
    folders(&stacks, "--fail-on uncertain").exits(4).says("was not followed, and may be of export X");
}

#[test]
fn a_stack_that_goes_takes_its_exports_with_it() {
    let (workspace, importer) = (Workspace::offline(), queue("QueueName: !ImportValue X", ""));
    workspace.write("old/A.yaml", queue("", "O: {Value: v, Export: {Name: X}}")).write("old/C.yaml", BEFORE);
    workspace.write("old/B.yaml", &importer).write("new/B.yaml", &importer);
    workspace.write("new/pods.yaml", "apiVersion: v1\n---\napiVersion: v1\n");
    workspace.run("plan new --from old").exits(3).says("export X of A goes");
    workspace.write("new/B.yaml", queue("", "")).write("old/B.yaml", queue("", ""));
    workspace.run("plan new --from old").exits(0).says("deletes every node").never_says("Nothing to do");
}

#[test]
fn a_cluster_is_looked_for_in_the_nodegroups_own_stack_first() {
    let at =
        |version: &str| BEFORE.with_cluster(version, version).edit("ClusterName: !Ref Cluster\n", "ClusterName: own\n");
    folders(&[("dev", &at("1.33"), &at("1.33")), ("prod", &at("1.31"), &at("1.32"))], "").exits(0);
}
