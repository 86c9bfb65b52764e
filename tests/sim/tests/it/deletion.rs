use ngplan_sim::*;
use serde_json::json;

fn delete(world: &mut World, stack: &str) -> Result<(), String> {
    let answer = world.call_as_someone_else(Action::DeleteStack, json!({"StackName": stack}));
    answer.map(drop).map_err(|error| error.message)
}

#[test]
fn a_stack_is_deleted_only_when_it_is_at_rest_and_unprotected() {
    let mut world = World::default();
    world.start_deployment(&Deployment::new("S", "Resources: {A: {Type: A::B::C}}")).unwrap();
    assert!(delete(&mut world, "S").unwrap_err().contains("while in status CREATE_IN_PROGRESS"));
    world.settle();

    let protection = |enabled| json!({"StackName": "S", "EnableTerminationProtection": enabled});
    world.call_as_someone_else(Action::UpdateTerminationProtection, protection(true)).unwrap();
    assert!(delete(&mut world, "S").unwrap_err().contains("TerminationProtection"));

    world.call_as_someone_else(Action::UpdateTerminationProtection, protection(false)).unwrap();
    delete(&mut world, "S").unwrap();
    world.settle();
    assert_eq!(world.stacks()[0].status, StackStatus::DeleteComplete);
    assert_eq!(delete(&mut world, "S"), Ok(()));
}

#[test]
fn an_export_in_use_cancels_the_deletion_without_failing_the_call() {
    let mut world = World::default();
    world.add_export("Shared", "value");
    let importer = "Resources: {A: {Type: A::B::C, Properties: {P: !ImportValue Shared}}}";
    world.deploy(&Deployment::new("Importer", importer)).assert_succeeded();
    delete(&mut world, "Exporter0").unwrap();
    world.settle();
    let exporter = world.stack("Exporter0");
    assert_eq!(exporter.status, StackStatus::CreateComplete);
    assert!(exporter.events.last().unwrap().reason.as_ref().unwrap().starts_with("Delete canceled"));
}
