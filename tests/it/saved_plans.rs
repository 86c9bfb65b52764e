//! `plan --out`, then `prepare --plan` or `apply --plan`.

use ngplan_sim::{Action, Environment, Sim, Switches};

use crate::support::{Workspace, repository};
use crate::templates::{AFTER, BEFORE, Edit, deployed, in_every_mode, nodes};

fn planned(switches: Switches, old: &str, new: &str, flags: &str) -> (Sim, Workspace) {
    let (sim, workspace) = deployed(switches, &nodes(old));
    let run = workspace
        .write("t.yaml", new)
        .run(&format!("plan t.yaml --stack-name Nodes --out plan.json --format json {flags}"))
        .exits(0);
    assert_eq!(run.stdout, workspace.read("plan.json"));
    (sim, workspace)
}

fn direct_edit() -> (String, String) {
    (
        BEFORE.set("ReleaseVersion: 1.33.3-20250821").set("Labels: {a: '1'}"),
        BEFORE.set("ReleaseVersion: 1.33.5-20251029").set("Labels: {a: '2'}"),
    )
}

#[test]
fn its_own_progress_does_not_make_a_plan_stale() {
    in_every_mode(|switches| {
        let (sim, workspace) = planned(switches, BEFORE, AFTER, "--tag a=b");
        workspace.run("prepare --plan plan.json --yes").exits(0);
        workspace.run("apply --plan plan.json --yes").exits(0);
        sim.world().clear_log();
        workspace.run("apply --plan plan.json --yes").exits(0);
        let world = sim.world();
        assert_eq!(
            (world.stack("Nodes").template(), world.nodegroup("prod", "workers").roll_count(), world.writes().len()),
            (AFTER, 1, 0)
        );
    });
}

#[test]
fn someone_elses_deployment_does() {
    in_every_mode(|switches| {
        let (sim, workspace) = planned(switches, BEFORE, AFTER, "");
        sim.deploy(&nodes(&BEFORE.with_resource("Queue: {Type: AWS::SQS::Queue}"))).assert_succeeded();
        workspace.run("prepare --plan plan.json --yes").exits(5).says("has been deployed since");
        assert_eq!(sim.world().writes().len(), 0);
    });
}

#[test]
fn a_plan_is_bound_to_its_template_account_region_and_stack() {
    let (old, new) = direct_edit();
    for route in ["stack", "direct"] {
        let (sim, mut workspace) = planned(Switches::default(), &old, &new, &format!("--route {route}"));
        workspace.run("apply --plan plan.json --yes --region us-east-1").exits(5).says("us-east-1");
        workspace.run("apply --plan plan.json --yes --stack-name Other").exits(5);
        workspace.write("t.yaml", AFTER).run("apply --plan plan.json --yes").exits(5).says("have changed since");
        workspace.write("t.yaml", &new);
        workspace.with_env(|env| *env = sim.env_in(&Environment::new("444455556666", "eu-west-1")));
        workspace.run("apply --plan plan.json --yes").exits(5).says("444455556666");
        assert_eq!(sim.world().writes().len(), 0);
    }
}

#[test]
fn a_direct_plan_is_stale_when_a_value_it_read_changes_and_not_when_the_autoscaler_moves() {
    let (old, new) = direct_edit();
    let (sim, workspace) = planned(Switches::default(), &old, &new, "--route direct");
    let label = |value: &str| {
        workspace.run(&format!("update --cluster-name prod --nodegroup-name workers --label a={value} --yes")).exits(0)
    };
    label("theirs");
    sim.world().clear_log();
    workspace.run("apply --plan plan.json --route direct --yes").exits(5).says("Labels.a").says("theirs");
    assert_eq!(sim.world().writes().len(), 0);
    label("1");
    sim.world().autoscale("prod", "workers", 8);
    sim.world().clear_log();
    for _ in 0..2 {
        workspace.run("apply --plan plan.json --route direct --yes").exits(0);
        assert_eq!(sim.world().accepted_writes(), [Action::UpdateNodegroupConfig, Action::UpdateNodegroupVersion]);
    }
}

#[test]
fn an_edited_unknown_or_offline_plan_is_refused() {
    let (old, new) = direct_edit();
    let (sim, workspace) = planned(Switches::default(), &old, &new, "--route direct");
    let saved = workspace.read("plan.json");
    let apply = |text: &str| workspace.write("edited.json", text).run("apply --plan edited.json --yes");
    apply(&saved.edit("\"force\": false", "\"force\": true")).exits(1).says("not safe to run");
    apply(&saved.edit("\"1.0\"", "\"2.0\"")).exits(1).says("format 2.0");
    apply(&saved[..saved.len() / 2]).exits(1).says("edited.json:");
    workspace.run("plan t.yaml --first-deploy --out offline.json").exits(0);
    workspace.run("apply --plan offline.json --yes").exits(2).says("offline");
    assert_eq!(sim.world().writes().len(), 0);
    apply(&saved.edit("\"1.0\",", "\"1.7\", \"added_later\": 1,")).exits(0);
}

#[test]
fn plans_of_format_1_0_still_run() {
    let fixture = |name: &str| std::fs::read_to_string(repository("tests/fixtures/plans/1.0").join(name)).unwrap();
    for plan in ["stack.json", "direct.json"] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(&fixture("old.yaml")));
        workspace
            .write("t.yaml", fixture("t.yaml"))
            .write("plan.json", fixture(plan))
            .run("apply --plan plan.json --yes")
            .exits(0);
        let world = sim.world();
        let nodegroup = world.nodegroup("prod", "workers");
        assert_eq!(
            (nodegroup.roll_count(), &*nodegroup.settings.labels["a"], nodegroup.settings.taints.len()),
            (1, "2", 1)
        );
    }
}
