//! A plan leads with its verdict, understates nothing, and stays short at any size.

use insta::assert_snapshot;
use ngplan_sim::{Deployment, Sim, Switches, World};
use serde_json::{Map, Value, json};

use crate::support::{Run, Workspace, repository};
use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

/// Of every four nodegroups, one gets new user data and a label, one user data, one a label, and one nothing.
fn fleet(size: usize, is_new: bool, label: impl Fn(usize) -> String) -> String {
    let mut resources = Map::new();
    for index in 0..size {
        let template = format!("Template{index:03}");
        let data = json!({"ImageId": if is_new && index % 4 < 2 { "ami-0b" } else { "ami-0a" }});
        resources.insert(
            template.clone(),
            json!({"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": data}}),
        );
        let properties = json!({
            "ClusterName": "prod",
            "ForceUpdateEnabled": true,
            "Labels": {"rollout": if is_new && index % 2 == 0 { label(index) } else { "blue".into() }},
            "LaunchTemplate": {"Id": {"Ref": template}, "Version": {"Fn::GetAtt": [template, "LatestVersionNumber"]}},
            "NodeRole": "arn:aws:iam::111122223333:role/nodes",
            "ScalingConfig": {"MinSize": 1, "DesiredSize": 2, "MaxSize": 4},
            "Subnets": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"],
        });
        resources.insert(format!("Pool{index:03}"), json!({"Type": "AWS::EKS::Nodegroup", "Properties": properties}));
    }
    format!("{:#}", json!({"Resources": Value::Object(resources)}))
}

fn plan_of_fleet(size: usize, label: impl Fn(usize) -> String, flags: &str) -> String {
    let workspace = Workspace::offline();
    workspace.write("old.json", fleet(size, false, &label)).write("new.json", fleet(size, true, &label));
    workspace.run(&format!("plan new.json --from old.json --stack-name Fleet {flags}")).exits(0).stdout
}

fn lines_before_first_fold(markdown: &str) -> usize {
    markdown.lines().position(|line| line.starts_with("<details>")).unwrap()
}

fn offline(old: &str, new: &str, flags: &str) -> Run {
    let workspace = Workspace::offline();
    workspace.write("old.yaml", old).write("t.yaml", new);
    workspace.run(&format!("plan t.yaml --from old.yaml --stack-name Nodes {flags}"))
}

fn live(workspace: &Workspace, new: &str, flags: &str) -> Run {
    workspace.write("t.yaml", new).run(&format!("plan t.yaml --stack-name Nodes {flags}"))
}

fn verdict(run: &Run) -> &str {
    run.stdout.split("\n\n").next().unwrap()
}

#[test]
fn the_plan_of_200_nodegroups_fits_on_two_screens() {
    let text = plan_of_fleet(200, |_| "green".into(), "");
    assert!(text.lines().count() <= 80, "{text}");
    assert_snapshot!("fleet_text", text);
    let markdown = plan_of_fleet(200, |_| "green".into(), "--format markdown");
    assert!(lines_before_first_fold(&markdown) <= 40, "{markdown}");
    let head: Vec<&str> = markdown.lines().take(lines_before_first_fold(&markdown)).collect();
    assert_snapshot!("fleet_markdown", head.join("\n"));
    assert!(!markdown.contains("mermaid"), "{markdown}");

    let whole = plan_of_fleet(200, |_| "green".into(), "--verbose");
    assert_eq!((whole.matches("blue -> green").count(), whole.matches("note[forced-roll]").count()), (100, 100));
}

#[test]
fn a_comment_stays_within_githubs_limit_when_no_two_nodegroups_are_alike() {
    for (size, repeats) in [(240, 60), (4, 40_000)] {
        let label = |index: usize| format!("{index}{}", "<@#é".repeat(repeats));
        let markdown = plan_of_fleet(size, label, "--format markdown --allow invalid-config");
        assert!(markdown.len() <= 65_536, "{} bytes", markdown.len());
        assert!(lines_before_first_fold(&markdown) <= 40 && markdown.contains("A comment has no room for"));
        assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    }
    assert!(plan_of_fleet(240, |index| format!("v{index}"), "").lines().count() <= 80);
}

#[test]
fn the_verdict_adds_up_nodes_and_time_as_the_limit_orders_them() {
    let mut world = World::new(Switches::default());
    world.add_cluster("prod", "1.33");
    world.deploy(&Deployment::new("Nodes", &fleet(8, false, |_| String::new()))).assert_succeeded();
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    let new = fleet(8, true, |_| "green".into());
    // Four nodegroups of two nodes roll, for 30 minutes each.
    let paces = [
        ("", "At most 4 nodes at once, in 4 nodegroups. It takes about 30 min in all."),
        ("--max-parallel 1", "At most 1 node at once. It takes about 2 h in all."),
        ("--max-parallel 2", "At most 2 nodes at once, in 2 nodegroups. It takes about 1 h in all."),
    ];
    for (flags, pace) in paces {
        let run = live(&workspace, &new, flags).exits(0);
        assert!(verdict(&run).starts_with(&format!("8 nodes go, in 4 nodegroups (rolled).\n{pace}\n")), "{run}");
    }
}

#[test]
fn a_step_names_the_nodegroups_that_it_replaces_creates_and_deletes() {
    let old = BEFORE.with_nodegroup("Gone", "DiskSize: 20").with_nodegroup("Swapped", "CapacityType: ON_DEMAND");
    let new = AFTER.with_nodegroup("Added", "Labels: {a: b}").with_nodegroup("Swapped", "CapacityType: SPOT");
    let run = offline(&old, &new, "");
    assert_snapshot!(run.stdout.split("\n\nwarning").next().unwrap(), @r"
    Every node goes, in 3 nodegroups (1 deleted, 1 replaced, 1 rolled).
    At most 2 nodegroups at once. The time depends on sizes that only a live plan reads.
    Cannot be undone: the deletion of Gone; the replacement of Swapped; a roll, which nothing stops once it has begun.

    Nodes
      Gone                deletion, deletes every node
      Swapped             replacement, replaces every node
      workers (Workers)   combined update, rolls every node, with up to 4 extra
      Added               new nodegroup, creates its nodes

      Swapped
        version      LaunchTemplate.Version  WorkerTemplate.LatestVersionNumber -> a new version of WorkerTemplate
                     because tag release 7.40.0 -> 7.41.0
                           > WorkerTemplate gets a new version  (t.yaml:26)
        replacement  CapacityType  ON_DEMAND -> SPOT  (t.yaml:15)

      workers (Workers)
        version  LaunchTemplate.Version  WorkerTemplate.LatestVersionNumber -> a new version of WorkerTemplate
                 because tag release 7.40.0 -> 7.41.0
                       > WorkerTemplate gets a new version  (t.yaml:26)
        tags     Tags.release  7.40.0 -> 7.41.0  (t.yaml:44)

    CloudFormation refuses a version change combined with others. It takes 2 deployments.
    A stack's first deployment ships everything that is not held:
      1. Nodes, holding Workers.LaunchTemplate.Version
           deletes the nodegroup Gone
           replaces the nodegroup Swapped
           creates the nodegroup Added
           TagResource on Workers
           updates WorkerTemplate
      2. Nodes, as written
           UpdateNodegroupVersion on Workers
    ");
}

#[test]
fn there_is_a_diagram_only_where_the_order_branches() {
    let with = |capacity: &str, ids: &[&str]| {
        ids.iter().fold(BEFORE.to_owned(), |it, id| it.with_nodegroup(id, &format!("CapacityType: {capacity}")))
    };
    let plan =
        |ids: &[&str]| offline(&with("ON_DEMAND", ids), &with("SPOT", ids), "--drain --format markdown").exits(0);
    plan(&["One"]).never_says("mermaid");
    let branching = plan(&["One", "Two"]).stdout;
    assert_snapshot!(branching.split("```").nth(1).unwrap(), @r#"
    mermaid
    flowchart TD
      d0["1: Nodes, retaining 2 old nodegroups"]
      e0(["2: Drain the old One"])
      e1(["3: Drain the old Two"])
      d1["4: Nodes, as written"]
      d0 --> e0
      e0 --> d1
      d0 --> e1
      e1 --> d1
    "#);
}

#[test]
fn a_possible_replacement_is_no_no_change_and_says_when_its_name_would_fail_it() {
    let imported = BEFORE.edit("NodeRole: !Ref NodeRole", "NodeRole: !ImportValue role");
    offline(BEFORE, &imported, "")
        .exits(0)
        .stdout_has("Every node may go, in 1 nodegroup (replaced).")
        .stdout_has("possible replacement, would fail on its fixed name if replaced")
        .stdout_has("The deployment would then fail, because it keeps the name workers")
        .never_says("no change");
    let unnamed = |template: &str| template.edit("      NodegroupName: workers\n", "");
    offline(&unnamed(BEFORE), &unnamed(&imported), "")
        .stdout_has("possible replacement, may replace every node")
        .never_says("would then fail");
}

#[test]
fn another_resource_that_may_be_replaced_is_not_only_updated() {
    let with_database = |properties: &str| {
        BEFORE.with_resource(&format!("Db: {{Type: AWS::RDS::DBInstance, Properties: {{{properties}}}}}"))
    };
    let old = with_database("DBInstanceIdentifier: orders");
    offline(&old, &with_database("DBInstanceIdentifier: !ImportValue name"), "")
        .stdout_has("Cannot be undone: the possible replacement of Db.")
        .stdout_has("updates or replaces Db");
    offline(&old, &with_database("DBInstanceIdentifier: orders, AllocatedStorage: !ImportValue size"), "")
        .stdout_has("updates Db")
        .never_says("Cannot be undone");
}

#[test]
fn neither_is_one_that_a_change_set_may_replace() {
    let plan = |requires_recreation: &str| {
        let target = json!({"Attribute": "Properties", "Name": "Any", "RequiresRecreation": requires_recreation});
        let change = json!({
            "Action": "Modify",
            "LogicalResourceId": "Db",
            "ResourceType": "AWS::RDS::DBInstance",
            "Replacement": if requires_recreation == "Always" { "Conditional" } else { "False" },
            "Details": [{"Target": target, "Evaluation": "Dynamic", "ChangeSource": "DirectModification"}],
        });
        let changes = json!([{"Type": "Resource", "ResourceChange": change}]);
        Workspace::offline().write("c.json", changes.to_string()).run("plan --change-set-file c.json").exits(0)
    };
    plan("Always").stdout_has("Cannot be undone: the possible replacement of Db.").stdout_has("updates or replaces Db");
    plan("Never").stdout_has("updates Db").never_says("Cannot be undone");
}

#[test]
fn a_taint_that_evicts_is_in_the_verdict_and_has_a_finding() {
    let tainted = |effect: &str| BEFORE.set(&format!("Taints: [{{Key: gpu, Effect: {effect}}}]"));
    let (_sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let update = workspace.run("update --cluster-name prod --nodegroup-name workers --taint gpu=a:NoExecute --dry-run");
    for run in [live(&workspace, &tainted("NO_EXECUTE"), ""), update] {
        assert!(verdict(&run).contains("A NO_EXECUTE taint may evict the pods of"), "{run}");
        run.exits(0)
            .stdout_has("keeps its nodes, and may evict its pods by a taint")
            .stdout_has("warning[evicting-taint]");
    }
    live(&workspace, &tainted("NO_SCHEDULE"), "").never_says("evict");
    offline(&tainted("NO_EXECUTE"), &tainted("NO_EXECUTE").set("Labels: {a: b}"), "").never_says("evict");
}

#[test]
fn a_row_of_several_scale_ins_says_that_it_adds_up_and_hides_no_emptied_nodegroup() {
    let pools = |size_of: fn(usize) -> usize| {
        (0..7).fold(BEFORE.to_owned(), |template, index| {
            let sizes = format!("ScalingConfig: {{MinSize: 0, DesiredSize: {}, MaxSize: 6}}", size_of(index));
            template.with_nodegroup(&format!("Pool{index}"), &sizes)
        })
    };
    offline(&pools(|_| 6), &pools(|index| if index == 3 { 0 } else { 2 }), "")
        .stdout_has("and 5 like it   config update, scales in to 12 nodes between them\n")
        .stdout_has("config update, scales in to 0 nodes\n");
}

#[test]
fn a_roll_by_percentage_says_how_much_goes_at_once_without_a_live_size() {
    let all_at_once = BEFORE.set("UpdateConfig: {MaxUnavailablePercentage: 100}");
    offline(&all_at_once, &all_at_once.with_launch_data("KeyName: new"), "")
        .stdout_has("rolls every node, 100% at once");
}

#[test]
fn a_scale_in_does_not_keep_its_nodes_and_an_empty_nodegroup_rolls_none() {
    let lowered = BEFORE.edit("MinSize: 3", "MinSize: 0").edit("DesiredSize: 3", "DesiredSize: 1");
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    live(&workspace, &lowered, "")
        .stdout_has("2 nodes go, in 1 nodegroup (scaled in).")
        .stdout_has("scales in from 3 nodes to 1");
    offline(BEFORE, &lowered, "").stdout_has("config update, scales in to 1 node");
    let raised = BEFORE.edit("MaxSize: 12", "MaxSize: 20");
    offline(BEFORE, &raised, "").stdout_has("config update, may scale in to 3 nodes");
    live(&workspace, &raised, "").stdout_has("No node goes.").stdout_has("config update, keeps its nodes");
    let update =
        |flags: &str| workspace.run(&format!("update --cluster-name prod --nodegroup-name workers {flags}")).exits(0);
    update("--min-size 0 --desired-size 0 --yes").stdout_has("scales in from 3 nodes to 0");
    sim.wait_until_settled();
    update("--release-version 1.33.21-20261215 --dry-run")
        .stdout_has("No node goes.")
        .stdout_has("has no nodes to roll");
}

#[test]
fn people_see_no_hashed_logical_id_of_a_nodegroup_unless_they_ask() {
    let plan = |app: &str, flags: &str| {
        let folder = repository(&format!("tests/fixtures/cdk/{app}")).display().to_string();
        Workspace::offline().run(&format!("plan '{folder}/after' --from '{folder}/before' {flags}")).exits(0)
    };
    for (app, id) in [
        ("tag-bump", "ClusterNodegroupWorkersA3EA85B0"),
        ("nested", "Workers96E39E36"),
        ("stages", "Workers96E39E36"),
        ("cross-stack", "Workers96E39E36"),
    ] {
        plan(app, "").never_says(id);
        plan(app, "--verbose").stdout_has(id);
    }
}

#[test]
fn the_next_step_is_a_whole_command_without_its_secrets() {
    let with_token = |template: &str| {
        template.edit("Parameters:\n", "Parameters:\n  Token: {Type: String, NoEcho: true, Default: hunter1}\n")
    };
    let (sim, workspace) = deployed(Switches::default(), &nodes(&with_token(BEFORE)));
    let flags = "--parameter-overrides ClusterName=prod Token=hunter2 Undeclared=hunter3 --tags 'team=a b' \
                 --capabilities CAPABILITY_IAM --max-parallel 1 --order config-first --allow scale-in --timeout 90m";
    let run = live(&workspace, &with_token(AFTER), flags).exits(0).never_says("hunter");
    let command = run.stdout.lines().last().unwrap().split('`').nth(1).unwrap();
    assert_snapshot!(command, @r#"
    ngplan prepare t.yaml --stack-name Nodes --parameter-overrides 'ClusterName=prod' Token="${SECRET_Token:?}" --tags 'team=a b' --capabilities CAPABILITY_IAM --order config-first --max-parallel 1 --allow scale-in --timeout '1h 30m'
    "#);

    let line = command.strip_prefix("ngplan ").unwrap().replace("${SECRET_Token:?}", "hunter2");
    workspace.run(&format!("{line} --yes")).exits(0);
    let own = nodes(&with_token(AFTER)).tag("team", "a b").parameter("Token", "hunter2");
    sim.deploy(&own).assert_succeeded();
}

#[test]
fn a_roll_is_counted_at_the_size_and_the_pace_that_it_has_by_then() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let update =
        |flags: &str| workspace.run(&format!("update --cluster-name prod --nodegroup-name workers {flags}")).exits(0);
    update("--min-size 0 --desired-size 0 --max-unavailable 5 --yes");
    sim.wait_until_settled();
    let roll = "--release-version 1.33.21-20261215 --dry-run";
    assert_snapshot!(verdict(&update(&format!("--desired-size 10 {roll}"))), @r"
    10 nodes go, in 1 nodegroup (rolled).
    At most 5 nodes at once. It takes about 30 min in all.
    Cannot be undone: a roll, which nothing stops once it has begun.
    ");
    update("--desired-size 10 --yes");
    sim.wait_until_settled();
    update(&format!("--max-unavailable 1 {roll}")).stdout_has("At most 1 node at once");
    update(&format!("--max-unavailable 1 --order version-first {roll}")).stdout_has("At most 5 nodes at once");
}

#[test]
fn a_pace_that_is_not_known_is_not_given() {
    let with_pace = |template: &str| {
        template.with_parameter("Pace: {Type: Number}").edit(
            "      NodegroupName: workers\n",
            "      NodegroupName: workers\n      UpdateConfig: {MaxUnavailable: !Ref Pace}\n",
        )
    };
    offline(&with_pace(BEFORE), &with_pace(AFTER), "").stdout_has("At most 1 nodegroup at once");
}

#[test]
fn a_size_that_cloudformation_may_reset_does_not_keep_its_nodes() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().autoscale("prod", "workers", 10);
    sim.wait_until_settled();
    let labelled = BEFORE.edit(
        "      NodegroupName: workers\n",
        "      NodegroupName: workers\n      Taints: [{Key: a, Effect: NO_SCHEDULE}]\n",
    );
    live(&workspace, &labelled, "")
        .stdout_has("7 nodes may go, in 1 nodegroup (scaled in).\nAt most 7 nodes at once.")
        .stdout_has("may scale in from 10 nodes to 3");
}

#[test]
fn a_lesser_change_hides_no_possible_loss_of_every_node() {
    let conditional = BEFORE
        .with_parameter("Wanted: {Type: String}")
        .edit("Resources:\n", "Conditions: {IsWanted: !Equals [!Ref Wanted, 'yes']}\nResources:\n")
        .edit("    Type: AWS::EKS::Nodegroup\n", "    Type: AWS::EKS::Nodegroup\n    Condition: IsWanted\n")
        .edit(
            "      NodegroupName: workers\n",
            "      NodegroupName: workers\n      Taints: [{Key: a, Effect: NO_SCHEDULE}]\n",
        );
    offline(BEFORE, &conditional, "")
        .stdout_has("Every node may go, in 1 nodegroup (deleted).")
        .stdout_has("may lose its nodes")
        .never_says("keeps its nodes");

    let lowered = BEFORE.edit("MinSize: 3", "MinSize: 0").edit("DesiredSize: 3", "DesiredSize: 1");
    offline(BEFORE, &lowered.edit("NodeRole: !Ref NodeRole", "NodeRole: !ImportValue role"), "")
        .stdout_has("Nodes go, in 1 nodegroup (scaled in).\nEvery node may also go, in 1 nodegroup (replaced).");
}

#[test]
fn what_its_policy_retains_is_not_said_to_be_deleted() {
    let removing = |policy: &str| {
        let old = BEFORE
            .with_parameter("Policy: {Type: String}")
            .with_resource(&format!("Logs: {{Type: AWS::S3::Bucket, DeletionPolicy: {policy}}}"))
            .edit(
                "    Type: AWS::EKS::Nodegroup\n",
                &format!("    Type: AWS::EKS::Nodegroup\n    DeletionPolicy: {policy}\n"),
            );
        offline(&old, &BEFORE[..BEFORE.find("  Workers:").unwrap()], "")
    };
    assert_eq!(verdict(&removing("Retain").stdout_has("removes, and does not delete, Logs")), "No node goes.");
    removing("!Ref Policy").stdout_has("Cannot be undone: the deletion of Workers, Logs.");
}

#[test]
fn a_deleted_nodegroup_is_called_by_its_name_offline_too() {
    let old = BEFORE.edit("  Workers:\n", "  WorkersA1B2C3D4:\n");
    offline(&old, &BEFORE[..BEFORE.find("  Workers:").unwrap()], "").stdout_has("the deletion of workers.");
}

#[test]
fn the_next_step_never_has_another_value_than_the_one_given() {
    let with_note = |template: &str| template.with_parameter("Note: {Type: String, Default: none}");
    for value in ["two\nlines", "a`b", "https://b.s3.amazonaws.com/x?X-Amz-Signature=abc"] {
        offline(
            &with_note(BEFORE),
            &with_note(AFTER),
            &format!("--parameter 'Note={value}' --fail-on-empty-changeset"),
        )
        .stdout_has(r#"--parameter Note="${SECRET_Note:?}" --fail-on-empty-changeset`, then deploy"#);
    }
}

#[test]
fn a_comment_says_why_its_check_fails() {
    offline(BEFORE, AFTER, "--format markdown --fail-on roll").exits(4).stdout_has("fail-on matched: roll (Workers)");
    offline(BEFORE, AFTER, "--format markdown --fail-on replacement").exits(0).never_says("Stopped");
}
