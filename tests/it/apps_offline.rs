//! Assemblies and folders, offline.

use insta::assert_snapshot;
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
    assert_snapshot!(fixture("cross-stack").run("plan after --from before --format markdown").transcript());
}

#[test]
fn stacks_are_selected_by_name_or_display_name() {
    let stages = fixture("stages");
    let select = |glob: &str| stages.run(&format!("plan after --from before --format json --stacks '{glob}'"));
    assert_eq!(select("Prod/*").exits(0).classification("Workers96E39E36"), "none");
    assert_eq!(select("Staging-N*").exits(0).classification("Workers96E39E36"), "combined");
    assert_snapshot!(select("Qa/*").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: --stacks Qa/* matches none of these stacks
      Prod-ControlPlane (Prod/ControlPlane)
      Prod-Nodes (Prod/Nodes)
      Staging-ControlPlane (Staging/ControlPlane)
      Staging-Nodes (Staging/Nodes)
      help: give a name, or a pattern such as 'Prod/*'
    ");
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
    let mut cases = Vec::new();
    for artifact in artifacts {
        workspace.write("app/manifest.json", json!({"artifacts": {"A": artifact}}).to_string());
        cases.push(workspace.run("plan app --first-deploy").transcript());
    }
    assert_snapshot!(cases.join("\n"));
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
    assert_snapshot!(run.findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[resource-cycle]: Inbox, Policy wait for one another, so none can be deployed
      Inbox -> Policy: DependsOn
      Policy -> Inbox: GetAtt Arn
      only waiting on the cycle: Service
      help: remove Policy from the DependsOn of Inbox (new/Jobs.yaml:2): no data needs it
    --- end of stderr
    error: blocked by resource-cycle
      help: follow each finding's help
    ");
    assert_snapshot!(folders(&stacks, "--format markdown").transcript());
}

#[test]
fn a_stack_cycle_gives_the_literal_that_breaks_it() {
    let cluster = "Resources:
  Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: prod}}
  Access: {Type: AWS::EKS::AccessEntry, Properties: {PrincipalArn: !ImportValue CiRole}}
Outputs: {Name: {Value: !Ref Cluster, Export: {Name: ClusterName}}}
";
    let ci = queue("QueueName: !ImportValue ClusterName", "Role: {Value: !GetAtt Queue.Arn, Export: {Name: CiRole}}");
    let run = folders(&[("Cluster", &queue("", ""), cluster), ("Ci", &queue("", ""), &ci)], "");
    assert_snapshot!(run.transcript(), @r#"
    exit 3
    --- stdout
    No node goes.
    Blocked by stack-cycle.

    No nodegroup is listed.

    error[stack-cycle]: Ci, Cluster wait for one another, so none can be deployed
        Ci -> Cluster: Queue imports ClusterName
        Cluster -> Ci: Access imports CiRole
      help: in Ci, write "prod" in place of ClusterName in Queue: the value is known without deploying
    --- stderr
    error: blocked by stack-cycle
      help: follow each finding's help
    "#);
}

#[test]
fn an_export_in_use_blocks_unless_an_order_frees_it() {
    let export = |value: &str| queue("", &format!("O: {{Value: {value}, Export: {{Name: X}}}}"));
    let (importer, independent) = (queue("QueueName: !ImportValue X", ""), queue("QueueName: own", ""));
    let plan = |producer: &str, consumer: &str| {
        folders(&[("A", &export("one"), producer), ("B", &importer, consumer)], "--format json")
    };
    assert_snapshot!(plan(&export("two"), &importer).findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[export-in-use]: export X of A changes, which CloudFormation refuses while it is imported by B
      B: Queue imports X
      help: first deploy the importers without the import, or read it with Fn::GetStackOutput
    --- end of stderr
    error: blocked by export-in-use
      help: follow each finding's help, or accept one with --allow CODE
    ");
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
    let plan = || workspace.run("plan app --first-deploy");
    assert_snapshot!(plan().transcript(), @r"
    exit 0
    --- stdout
    No node goes.

    No nodegroup is listed.

    No split is needed. It takes 2 deployments:
      1. Dev-S, as written
           creates Queue
      2. Prod-S, as written
           creates Queue

    warning[cross-stage-dependency]: Prod-S in stage Prod depends on Dev-S in stage Dev: Queue imports X
      help: a pipeline deploys stages apart, so give each its own producer
    --- stderr
    ");
    write_stage("Prod", "Dev-S", queue("", ""));
    assert_snapshot!(plan().transcript(), @r"
    exit 0
    --- stdout
    No node goes.

    No nodegroup is listed.

    No split is needed. It takes 1 deployment:
      1. Dev-S, as written
           creates Queue

    warning[cross-stage-dependency]: Dev/S and Prod/S both deploy to stack Dev-S, and overwrite each other
      help: give each its own stack name or environment. Only one is planned; --stacks chooses which
    --- stderr
    ");
    assert_snapshot!(workspace.run("apply app --stacks '*' --yes").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: two artifacts deploy to one stack
      Dev/S and Prod/S both deploy to stack Dev-S, and overwrite each other
      help: choose one by its display name with --stacks
    ");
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
    assert_snapshot!(folders(&stacks, "--fail-on uncertain").transcript(), @r"
    exit 4
    --- stdout
    No node is known to go.
    Not everything could be inspected, so more may happen than this plan shows.

    C
      1 nodegroup unchanged

    No split is needed. It takes 1 deployment:
      1. A, as written

    warning[not-inspected]: the import of parameter Env was not followed, and may be of export X, which changes
      help: give the parameters of its name with --parameter and --from-parameter
    --- stderr
    error: --fail-on matched: uncertain (not-inspected)
    ");
}

#[test]
fn a_stack_that_goes_takes_its_exports_with_it() {
    let (workspace, importer) = (Workspace::offline(), queue("QueueName: !ImportValue X", ""));
    workspace.write("old/A.yaml", queue("", "O: {Value: v, Export: {Name: X}}")).write("old/C.yaml", BEFORE);
    workspace.write("old/B.yaml", &importer).write("new/B.yaml", &importer);
    workspace.write("new/pods.yaml", "apiVersion: v1\n---\napiVersion: v1\n");
    assert_snapshot!(workspace.run("plan new --from old").transcript(), @r"
    exit 3
    --- stdout
    Every node goes, in 1 nodegroup (deleted).
    Cannot be undone: the deletion of Workers.
    Blocked by export-in-use.

    C
      workers (Workers)   deletion, deletes every node

    error[export-in-use]: export X of A goes, which CloudFormation refuses while it is imported by B
        B: its new template imports it too
      help: first deploy the importers without the import, or read it with Fn::GetStackOutput

    warning[undrained-removal]: Workers is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    --- stderr
    error: blocked by export-in-use
      help: follow each finding's help, or accept one with --allow CODE
    ");
    workspace.write("new/B.yaml", queue("", "")).write("old/B.yaml", queue("", ""));
    assert_snapshot!(workspace.run("plan new --from old").never_says("Nothing to do").transcript(), @r"
    exit 0
    --- stdout
    Every node goes, in 1 nodegroup (deleted).
    Cannot be undone: the deletion of Workers.

    C
      workers (Workers)   deletion, deletes every node

    warning[undrained-removal]: Workers is deleted without a drain: EKS drains all of its nodes at once, and terminates them after 5 minutes whatever the disruption budgets say
      help: to move the pods first, give `prepare` or `apply` the template, with --drain
    --- stderr
    ");
}

#[test]
fn a_cluster_is_looked_for_in_the_nodegroups_own_stack_first() {
    let at =
        |version: &str| BEFORE.with_cluster(version, version).edit("ClusterName: !Ref Cluster\n", "ClusterName: own\n");
    folders(&[("dev", &at("1.33"), &at("1.33")), ("prod", &at("1.31"), &at("1.32"))], "").exits(0);
}
