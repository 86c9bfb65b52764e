//! What a plan with drains shows, and what a saved one allows.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::*;
use crate::stack::assert_writes_nothing;
use crate::support::repository;

fn offline(old: &str, new: &str, flags: &str) -> Run {
    let workspace = Workspace::offline();
    workspace
        .write("old.yaml", old)
        .write("new.yaml", new)
        .run(&format!("plan new.yaml --from old.yaml --drain {flags}"))
}

#[test]
fn offline_it_shows_the_steps_without_the_pods() {
    assert_snapshot!(offline(AL2, &under_new_id(AL2023), "").transcript(), @r"
    exit 0
    --- stdout
    Every node goes, in 1 nodegroup (deleted).
    At most 1 node at once. The time depends on sizes that only a live plan reads.
    Cannot be undone: the deletion of Workers.

    new
      workers (Workers)    deletion, deletes every node
      workers (Workers2)   new nodegroup, creates its nodes

    The pods move before their nodes go. It takes 4 deployments and 2 drains.
    A stack's first deployment ships everything that is not held:
      1. new, keeping Workers, with Workers2 named workers-ngplan
           creates Workers2
      2. Drain the old Workers
           brings the new Workers2 to the old size, and waits until its nodes are Ready
           cordons the old nodes, and evicts their pods node by node
           leaves the empty nodegroup for the next deployment to delete
      3. new, with Workers2 named workers-ngplan
           removes the empty Workers
      4. new, retaining the old Workers2
           creates a new Workers2 beside the old
      5. Drain the old Workers2
           brings the new Workers2 to the old size, and waits until its nodes are Ready
           cordons the old nodes, and evicts their pods node by node
           deletes the empty nodegroup
      6. new, as written

    note[drain-planned]: ngplan moves the pods of Workers, Workers2 through the Kubernetes API
        Workers2 keeps its name, so the pods move twice: to workers-ngplan, and back
      help: with a new NodegroupName, or none, they would move once

    Next: run `ngplan prepare new.yaml --stack-name STACK --drain`, then deploy as usual.
    --- stderr
    ");
}

#[test]
fn markdown_has_the_same_steps() {
    assert_snapshot!(offline(AL2, &unnamed(AL2023), "--format markdown").transcript(), @r"
    exit 0
    --- stdout
    ## ngplan: Every node goes, in 1 nodegroup (replaced)

    - At most 1 node at once. The time depends on sizes that only a live plan reads.
    - Cannot be undone: the replacement of Workers.

    | Nodegroup | Stack | What happens |
    |---|---|---|
    | Workers | new | replacement, replaces every node |

    - **note** `drain-planned`: ngplan moves the pods of Workers through the Kubernetes API

    **Next:** run `ngplan prepare new.yaml --stack-name STACK --drain`, then deploy as usual.

    <details><summary>3 steps</summary>

    The pods move before their nodes go. It takes 2 deployments and 1 drain.
    A stack's first deployment ships everything that is not held:

    1. new, retaining the old Workers
        - creates a new Workers beside the old
    2. Drain the old Workers
        - brings the new Workers to the old size, and waits until its nodes are Ready
        - cordons the old nodes, and evicts their pods node by node
        - deletes the empty nodegroup
    3. new, as written

    </details>

    <details><summary>1 finding in full</summary>

    - **note** `drain-planned`: ngplan moves the pods of Workers through the Kubernetes API

    </details>

    <details><summary>What changes, and why</summary>

    #### Workers

    | Kind | Property | Change | Cause |
    |---|---|---|---|
    | replacement | AmiType | AL2\_x86\_64 -&gt; AL2023\_x86\_64\_STANDARD | new.yaml:21 |
    | replacement | NodegroupName | workers -&gt; (none) | new.yaml:17 |

    </details>
    --- stderr
    ");
}

#[test]
fn a_control_plane_goes_first_and_the_replacement_waits_for_it() {
    let run = offline(&AL2.with_cluster("1.32", "1.32"), &AL2023.with_cluster("1.33", "1.33"), "").exits(0);
    assert_snapshot!(run.steps().join("\n"), @r"
    new, holding Workers.Version, Workers.AmiType
    new, retaining the old Workers, with Workers named workers-ngplan
    Drain the old Workers
    new, retaining the old Workers
    Drain the old Workers
    new, as written
    ");
}

#[test]
fn only_a_plan_with_the_flag_has_the_new_format() {
    let (_sim, workspace) = running(AL2);
    let plan = drain(&workspace, "plan", &unnamed(AL2023), "").exits(0).json();
    assert_eq!(plan["format_version"], "1.1");
    let drain = &plan["drains"][0];
    assert_eq!((&drain["nodes"], &drain["pods"], &drain["then"]), (&json!(3), &json!(5), &json!("delete")));
    assert_eq!(drain["successors"], json!([{"logical_id": "Workers", "size": 3}]));
    let without = ngplan(&workspace, "plan", &unnamed(AL2023), "").json();
    assert_eq!((&without["format_version"], without.get("drains")), (&json!("1.0"), None));
}

#[test]
fn a_saved_plan_runs_and_resumes() {
    let (sim, workspace) = running(AL2);
    drain(&workspace, "plan", &under_new_id(AL2023), "--out plan.json").exits(0);
    sim.world().hold_budget("prod", "shop", "web");
    workspace.run("apply --plan plan.json --yes --drain-timeout 2s").exits(1);
    sim.world().release_pods("prod");
    workspace.run("apply --plan plan.json --yes").exits(0);
    assert_replaced(&sim, &under_new_id(AL2023));
}

#[test]
fn a_saved_plan_allows_no_drain_or_deletion_that_it_did_not_show() {
    let (sim, workspace) = running(AL2);
    let plan = drain(&workspace, "plan", &unnamed(AL2023), "").exits(0).json();
    let edits: [fn(&mut Value); 2] =
        [|plan| plan["drains"] = json!([]), |plan| plan["drains"][0]["then"] = json!("keep")];
    for edit in edits {
        let mut edited = plan.clone();
        edit(&mut edited);
        workspace.write("plan.json", edited.to_string());
        assert_writes_nothing(&sim, || workspace.run("apply --plan plan.json --yes").exits(5))
            .stderr_has("did not show");
    }
}

#[test]
fn the_flag_is_refused_where_it_could_not_be_honoured() {
    let (sim, workspace) = running(AL2);
    ngplan(&workspace, "plan", &unnamed(AL2023), "--allow scale-in --out plan.json").exits(0);
    let lone = workspace
        .run("drain --cluster-name prod --nodegroup-name workers --dry-run --allow drain-blocked --format json");
    workspace.write("lone.json", lone.exits(0).stdout);
    for (line, why) in [
        ("apply t.yaml --stack-name Nodes --drain --route direct --yes", "the direct route has none"),
        ("plan t.yaml --stack-name Nodes --drain --route direct", "the direct route has none"),
        ("apply --stack-name Nodes --change-set-name c --drain --yes", "cannot be used with"),
        ("apply --plan plan.json --drain --yes", "the plan was made without --drain"),
        ("apply --plan lone.json --yes", "cannot be applied"),
    ] {
        assert_writes_nothing(&sim, || workspace.run(line).exits(2)).stderr_has(why);
    }
}

#[test]
fn where_no_nodegroup_goes_the_flag_changes_nothing() {
    let (sim, workspace) = running(AL2);
    let new = AL2.set("Labels: {tier: web}");
    drain(&workspace, "apply", &new, "--no-kubernetes").exits(0);
    assert_eq!(sim.world().writes().len(), 2);
    assert_eq!(sim.world().stack("Nodes").template(), new);
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/fixtures/plans/1.1").join(name)).unwrap()
}

#[test]
fn a_saved_plan_of_format_1_1_still_runs() {
    let (sim, workspace) = running(&fixture("old.yaml"));
    workspace.write("t.yaml", fixture("t.yaml")).write("plan.json", fixture("stack.json"));
    workspace.run("apply --plan plan.json --yes").exits(0);
    assert_replaced(&sim, &fixture("t.yaml"));
}

#[test]
fn a_bridge_and_a_mark_of_format_1_1_are_still_finished() {
    let (sim, workspace) = running(&fixture("old.yaml"));
    let mut world = sim.world();
    let mark =
        json!({"ngplan:stack": world.stack("Nodes").id(), "ngplan:resource": "Workers", "ngplan:reason": "replaced"});
    let input = json!({"resourceArn": world.nodegroup("prod", "workers").arn, "tags": mark});
    world.call_as_someone_else(Action::TagResource, input).unwrap();
    drop(world);
    sim.deploy(&nodes(&fixture("bridge.yaml"))).assert_succeeded();
    workspace.write("t.yaml", fixture("t.yaml")).write("plan.json", fixture("stack.json"));
    workspace.run("apply --plan plan.json --yes").exits(0);
    assert_replaced(&sim, &fixture("t.yaml"));
    assert_eq!(names(&sim), ["workers"]);
}
