//! Change sets, live and from files.

use insta::assert_snapshot;
use ngplan_sim::{Action, PageSizes, Ripple, Sim, Switches};
use serde_json::{Value, json};

use crate::support::Workspace;
use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

const LIVE: &str = "--stack-name Nodes --change-set-name c --format json";

fn with_change_set(switches: Switches, old: &str, new: &str) -> (Sim, Workspace) {
    let (sim, workspace) = deployed(switches, &nodes(old));
    sim.world().create_change_set("c", &nodes(new)).unwrap();
    sim.wait_until_settled();
    (sim, workspace)
}

fn describe(sim: &Sim, with_values: bool) -> Value {
    let input = json!({"StackName": "Nodes", "ChangeSetName": "c", "IncludePropertyValues": with_values});
    sim.world().call_as_someone_else(Action::DescribeChangeSet, input).unwrap()
}

#[test]
fn the_ripple_is_found_however_the_view_with_values_shows_it() {
    for ripple in [Ripple::Omitted, Ripple::StaleNumber, Ripple::Placeholder] {
        let (sim, workspace) = with_change_set(Switches { ripple, ..Switches::default() }, BEFORE, AFTER);
        workspace
            .write("plain.json", describe(&sim, false).to_string())
            .write("values.json", describe(&sim, true).to_string());
        sim.world().page_sizes = PageSizes::all(1);
        let live = workspace.run(&format!("plan {LIVE}")).exits(0).finds("warning tag-only-roll");
        assert_eq!(live.classification("Workers"), "combined", "{live}");
        assert_eq!(live.deployments(), ["Nodes Workers.LaunchTemplate.Version", "Nodes"]);
        assert_eq!(live.nodegroup("Workers")["roll"]["nodes"], 3);
        let files = |names: &str| workspace.run(&format!("plan --change-set-file {names} --format json")).exits(0);
        let both = files("plain.json --change-set-file values.json");
        assert_eq!(both.classification("Workers"), "combined");
        assert_eq!(both.deployments(), ["Nodes Workers.LaunchTemplate.Version", "Nodes"]);
        assert_eq!(files("plain.json").classification("Workers"), "combined");
        assert!(
            files("values.json")
                .finds("warning incomplete-change-set")
                .classification("Workers")
                .starts_with("combined")
        );
        assert_eq!(sim.world().writes().len(), 0);
    }
}

#[test]
fn the_view_with_values_alone_cannot_prove_a_nodegroup_unchanged() {
    let (sim, workspace) = with_change_set(Switches::default(), BEFORE, &BEFORE.with_new_launch_template_data());
    workspace.write("values.json", describe(&sim, true).to_string());
    let run = workspace.run("plan --change-set-file values.json").never_says("No nodegroup is affected");
    assert_snapshot!(run.transcript(), @r"
    exit 0
    --- stdout
    No node is known to go.
    Not everything could be inspected, so more may happen than this plan shows.

    No nodegroup is listed.

    No split is needed. It takes 1 deployment:
      1. Nodes, as written
           updates WorkerTemplate

    warning[incomplete-change-set]: launch template WorkerTemplate changes, and the view with values can leave out the nodegroups that follow it, so it cannot prove any of them unchanged
      help: also give the output of describe-change-set without --include-property-values
    --- stderr
    ");
}

#[test]
fn the_next_step_asks_for_the_change_sets_own_inputs() {
    let (_sim, workspace) = with_change_set(Switches::default(), BEFORE, AFTER);
    workspace.run("plan --stack-name Nodes --change-set-name c").stdout_has(
        "Next: run `ngplan prepare TEMPLATE --stack-name Nodes` with the change set's template, parameters and tags, \
         then make the change set again.",
    );
}

#[test]
fn an_empty_change_set_is_nothing_to_do() {
    let (sim, workspace) = with_change_set(Switches::default(), BEFORE, BEFORE);
    let live = workspace.run(&format!("plan {LIVE}")).exits(0);
    assert_eq!((live.classification("Workers"), live.deployments()), ("none".into(), vec![]));
    let run = workspace.write("empty.json", describe(&sim, false).to_string()).run("plan --change-set-file empty.json");
    assert_snapshot!(run.transcript(), @r"
    exit 0
    --- stdout
    Nothing to do.

    No nodegroup is listed.
    --- stderr
    ");
    assert_snapshot!(workspace.run("plan --stack-name Nodes --change-set-name other").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: stack Nodes has no change set other, or does not exist
      help: check both names and the region; executing a change set deletes the stack's others
    ");
}

#[test]
fn the_consoles_bare_array_is_read_and_a_role_updated_in_place_is_no_alarm() {
    let detail = |name: &str, entity: &str| json!({"target": {"attribute": "Properties", "name": name}, "evaluation": "Dynamic", "changeSource": "ResourceAttribute", "causingEntity": entity});
    let change = |id: &str, kind: &str, replacement: &str, details: Value| json!({"type": "Resource", "resourceChange": {"action": "Modify", "logicalResourceId": id, "physicalResourceId": "prod/workers", "resourceType": kind, "replacement": replacement, "scope": ["Tags"], "details": details, "changeSetId": null}});
    let tags = json!({"target": {"attribute": "Tags", "name": null}, "evaluation": "Static", "changeSource": null});
    let changes = |role_is_replaced: &str| {
        json!([
            change("Role", "AWS::IAM::Role", role_is_replaced, json!([tags])),
            change("Template", "AWS::EC2::LaunchTemplate", "False", json!([tags])),
            change(
                "Workers",
                "AWS::EKS::Nodegroup",
                "Conditional",
                json!([tags, detail("NodeRole", "Role.Arn"), detail("LaunchTemplate", "Template.LatestVersionNumber")])
            ),
        ])
    };
    let workspace = Workspace::offline();
    let plan = |changes: Value| {
        workspace.write("c.json", changes.to_string()).run("plan --change-set-file c.json --format json").exits(0)
    };
    let in_place = plan(changes("False"));
    assert_eq!((in_place.classification("Workers"), in_place.findings()), ("combined?".into(), vec![]));
    assert_eq!(plan(changes("True")).classification("Workers"), "replacement");
    plan(changes("Conditional")).finds("warning possible-replacement");
}

#[test]
fn a_file_that_is_not_a_whole_change_set_is_refused() {
    let (sim, workspace) = with_change_set(Switches::default(), BEFORE, AFTER);
    sim.world().page_sizes = PageSizes::all(1);
    let run = workspace.write("first.json", describe(&sim, false).to_string()).run("plan --change-set-file first.json");
    assert_snapshot!(run.transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: first.json: the last page is missing: every page has a NextToken
      help: give each page with --change-set-file
    ");
    assert_snapshot!(workspace.write("t.yaml", BEFORE).run("plan --change-set-file t.yaml").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: t.yaml:1: not a change set: there is no `Changes` list
      help: save the output of `aws cloudformation describe-change-set`
    ");
}

#[test]
fn apply_makes_the_calls_and_leaves_a_future_launch_template_version_to_the_deployment() {
    let old = BEFORE.set("Labels: {a: '1', b: '2'}");
    let (sim, workspace) = with_change_set(Switches::default(), &old, &AFTER.set("Labels: {a: '3'}"));
    sim.world().call_as_someone_else(Action::UpdateNodegroupConfig, json!({"clusterName": "prod", "nodegroupName": "workers", "labels": {"addOrUpdateLabels": {"theirs": "x"}}})).unwrap();
    workspace.run(&format!("prepare {LIVE} --yes")).exits(2);
    let applied = workspace.run(&format!("apply {LIVE} --route direct --yes")).exits(0);
    applied.finds("warning stack-left-behind").finds("warning left-to-deployment");
    assert_eq!(sim.world().accepted_writes(), [Action::TagResource, Action::UpdateNodegroupConfig]);
    assert_eq!(json!(sim.world().nodegroup("prod", "workers").settings.labels), json!({"a": "3", "theirs": "x"}));
}

#[test]
fn apply_rolls_one_nodegroup_at_a_time_when_asked() {
    let template = |release: &str| {
        BEFORE
            .set(&format!("ReleaseVersion: {release}"))
            .with_nodegroup("Others", &format!("ReleaseVersion: {release}"))
    };
    let (sim, workspace) = with_change_set(
        Switches::default(),
        &template("1.33.3-20250821"),
        &template("1.33.5-20251029").set("Labels: {a: b}"),
    );
    sim.world().timing.roll = std::time::Duration::from_millis(700);
    workspace.run(&format!("apply {LIVE} --route direct --max-parallel 1 --yes")).exits(0);
    let world = sim.world();
    assert_eq!(world.nodegroups().iter().map(|it| it.roll_count()).collect::<Vec<_>>(), [1, 1]);
    assert_eq!(world.peak_concurrent_rolls(), 1);
}

#[test]
fn a_change_set_that_would_reset_the_size_is_blocked() {
    let (sim, workspace) = with_change_set(Switches::default(), BEFORE, &BEFORE.edit("MaxSize: 12", "MaxSize: 20"));
    sim.world().autoscale("prod", "workers", 11);
    workspace.run(&format!("plan {LIVE}")).exits(3).finds("error scale-in");
    workspace.run(&format!("apply {LIVE} --route direct --yes")).exits(0);
    let scaling = sim.world().nodegroup("prod", "workers").settings.scaling;
    assert_eq!((scaling.desired_size, scaling.max_size), (11, 20));
}

#[test]
fn a_change_sets_saved_plan_is_applied_directly_unless_it_is_stale() {
    let template = |release: &str, label: &str| {
        BEFORE.set(&format!("ReleaseVersion: {release}")).set(&format!("Labels: {{a: {label}}}"))
    };
    for route in ["stack", "direct"] {
        let (sim, workspace) =
            with_change_set(Switches::default(), &template("1.33.3-20250821", "x"), &template("1.33.5-20251029", "y"));
        workspace.run(&format!("plan {LIVE} --route {route} --out plan.json")).exits(0);
        let label = |value: &str| {
            workspace
                .run(&format!("update --cluster-name prod --nodegroup-name workers --label a={value} --yes"))
                .exits(0)
        };
        label("theirs");
        let stale = workspace.run("apply --plan plan.json --route direct --yes").exits(5);
        stale.stderr_has("the plan is stale: Labels.a of Workers was x when it was made, and is now theirs");
        label("x");
        sim.world().clear_log();
        for _ in 0..2 {
            workspace.run("apply --plan plan.json --route direct --yes").exits(0);
            assert_eq!(sim.world().accepted_writes(), [Action::UpdateNodegroupConfig, Action::UpdateNodegroupVersion]);
        }
        sim.deploy(&nodes(&template("1.33.3-20250821", "z"))).assert_succeeded();
        workspace.run("apply --plan plan.json --route direct --yes").exits(5);
    }
}

#[test]
fn a_change_set_of_another_stack_is_refused() {
    let (sim, workspace) = with_change_set(Switches::default(), BEFORE, AFTER);
    let arn = describe(&sim, false)["ChangeSetId"].clone();
    sim.deploy(&ngplan_sim::Deployment::new("Other", &BEFORE.edit("Name: workers", "Name: other"))).assert_succeeded();
    let run = workspace.run(&format!("apply --stack-name Other --change-set-name {arn} --yes"));
    assert_snapshot!(run.transcript(), @"
    exit 5
    --- stdout
    --- stderr
    error: change set arn:aws:cloudformation:eu-west-1:111122223333:changeSet/c/[id] is of stack Nodes, and not of Other
      help: give that stack's name
    ");
    workspace.run(&format!("plan --stack-name Nodes --change-set-name {arn}")).exits(0);
}
