//! What a run says on stderr of how far it has come.

use ngplan_sim::Switches;

use crate::replacing;
use crate::stack::ngplan;
use crate::support::Run;
use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

fn stages(run: &Run) -> Vec<&str> {
    run.stderr.lines().filter(|line| line.starts_with("step")).collect()
}

#[test]
fn each_deployment_has_its_number_its_rolls_and_the_time_left() {
    let (_sim, workspace) = deployed(Switches::default(), &nodes(&BEFORE.with_nodegroup("Others", "Labels: {a: a}")));
    let run =
        ngplan(&workspace, "apply", &AFTER.with_nodegroup("Others", "Labels: {a: b}"), "--max-parallel 1").exits(0);
    insta::assert_snapshot!(stages(&run).join("\n"), @r"
    step 1 of 3, about 1 h 5 min left
    step 2 of 3, rolling Others, about 1 h 5 min left
    step 3 of 3, rolling Workers, about 35 min left
    ");
}

#[test]
fn a_drain_is_a_step_too() {
    let (_sim, workspace) = replacing::running(include_str!("../../examples/al2023/before.yaml"));
    let run = ngplan(&workspace, "apply", include_str!("../../examples/al2023/after.yaml"), "--drain").exits(0);
    insta::assert_snapshot!(stages(&run).join("\n"), @r"
    step 1 of 5, about 28 min left
    step 2 of 5, draining workers, about 26 min left
    step 3 of 5, about 14 min left
    step 4 of 5, draining workers-ngplan, about 14 min left
    step 5 of 5
    ");
}

#[test]
fn on_the_direct_route_the_steps_are_the_calls() {
    let (_sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let changes = "--tag a=b --label a=b --release-version 1.33.21-20261215";
    let run = workspace.run(&format!("update --cluster-name prod --nodegroup-name workers {changes} --yes")).exits(0);
    insta::assert_snapshot!(stages(&run).join("\n"), @r"
    step 1 of 3, about 35 min left
    step 2 of 3, about 35 min left
    step 3 of 3, rolling workers, about 35 min left
    ");
}

#[test]
fn the_events_of_other_resources_show_only_on_request_or_on_failure() {
    const EVENT: &str = "Queue CREATE_COMPLETE";
    let new = BEFORE.set("Labels: {a: b}").with_resource("Queue: {Type: AWS::SQS::Queue}");
    let apply = |template: &str, flags: &str| {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().fail_resource("Topic", "no such luck");
        ngplan(&workspace, "apply", template, flags)
    };
    apply(&new, "").exits(0).stderr_has("Workers UPDATE_COMPLETE").never_says(EVENT);
    apply(&new, "--verbose").exits(0).stderr_has(EVENT);
    apply(&new.with_resource("Topic: {Type: AWS::SNS::Topic, DependsOn: Queue}"), "").exits(1).stderr_has(EVENT);
}
