use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::change_sets::changes;
use crate::stacks::{deployed, nodes};
use crate::wire::send;

const PARENT: &str = "
Parameters:
  Note: {Type: String, Default: one}
  Tier: {Type: String, Default: web}
Resources:
  Network:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: 'https://s3.amazonaws.com/templates/network', Parameters: {Note: !Ref Note}}
  Nodes:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: https://s3.amazonaws.com/templates/nodes
      Parameters: {Subnets: !GetAtt Network.Outputs.Subnets, Tier: !Ref Tier}
";
const NETWORK: &str = "
Parameters: {Note: {Type: String}}
Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Note}}}
Outputs: {Subnets: {Value: 'a,b'}}
";
const NODES: &str = "
Parameters: {Subnets: {Type: CommaDelimitedList}, Tier: {Type: String}}
Resources:
  Workers:
    Type: AWS::EKS::Nodegroup
    Properties: {ClusterName: prod, NodeRole: role, Labels: {tier: !Ref Tier}, Subnets: !Ref Subnets}
";
const INTRINSIC: &str = "{{IntrinsicFunction:Parent/Network.Outputs.Subnets/Fn::GetAtt}}";

fn parent() -> Deployment {
    Deployment::new("Parent", PARENT)
}

fn without_nested(deployment: Deployment) -> Deployment {
    deployment.with("IncludeNestedStacks", false.into())
}

fn family(switches: Switches, nodes: &str) -> World {
    let mut world = World::new(switches);
    world.add_cluster("prod", "1.33");
    world.add_object("templates", "network", NETWORK);
    world.add_object("templates", "nodes", nodes);
    world.deploy(&without_nested(parent())).assert_succeeded();
    world
}

fn describe(world: &mut World, id: &str) -> Value {
    world.call_as_someone_else(DescribeChangeSet, json!({"ChangeSetName": id})).unwrap()
}

fn nodes_change_set(world: &mut World, root: &str) -> String {
    changes(world, root, false)["Nodes"]["ChangeSetId"].as_str().unwrap().into()
}

#[test]
fn a_child_fed_from_a_changing_sibling_shows_a_replacement_that_never_happens() {
    let shown = [(INTRINSIC, INTRINSIC), (INTRINSIC, "{{changeSet:KNOWN_AFTER_APPLY}}"), ("a,b", r#"["a","b"]"#)];
    for (sibling_output, (parameter, after)) in SiblingOutput::ALL.into_iter().zip(shown) {
        let mut world = family(Switches { sibling_output, ..Switches::default() }, NODES);
        let root = world.create_change_set("edit", &parent().parameter("Note", "two")).unwrap();
        let child = nodes_change_set(&mut world, &root);
        assert_eq!(describe(&mut world, &child)["Parameters"][0]["ParameterValue"], parameter);
        assert_eq!(changes(&mut world, &child, false)["Workers"]["Replacement"], "True");
        let workers = &changes(&mut world, &child, true)["Workers"];
        assert_eq!(workers["Replacement"], "True");
        assert_eq!(workers["Details"][0]["Target"]["AfterValue"], after);

        world.deploy(&parent().parameter("Note", "two")).assert_succeeded();
        assert_eq!(world.nodegroups().len(), 1);
    }
}

#[test]
fn a_sibling_that_is_not_in_the_change_set_overstates_nothing() {
    let mut world = family(Switches::default(), NODES);
    let root = world.create_change_set("edit", &parent().parameter("Tier", "api")).unwrap();
    let child = nodes_change_set(&mut world, &root);
    assert_eq!(changes(&mut world, &child, false)["Workers"]["Replacement"], "False");
}

#[test]
fn selecting_past_a_placeholder_fails_the_child_and_the_root_points_at_it() {
    let edit = parent().parameter("Note", "two");
    let mut world = family(Switches::default(), &NODES.replace("!Ref Subnets", "[!Select [0, !Ref Subnets]]"));
    world.deploy(&edit).assert_succeeded();

    let mut world = family(Switches::default(), &NODES.replace("!Ref Subnets", "[!Select [1, !Ref Subnets]]"));
    let root = world.create_change_set("edit", &edit).unwrap();
    let (child, described) = (nodes_change_set(&mut world, &root), describe(&mut world, &root));
    assert_eq!([&described["Status"], &described["ExecutionStatus"]], ["FAILED", "UNAVAILABLE"]);
    assert_eq!(
        described["StatusReason"],
        format!("Nested change set {child} was not successfully created: Currently in FAILED.")
    );
    let reason = "Template error: Fn::Select cannot select nonexistent value at index 1";
    assert_eq!(describe(&mut world, &child)["StatusReason"], reason);
    world.deploy(&without_nested(edit)).assert_succeeded();
}

#[test]
fn an_import_in_a_template_url_fails_only_with_nested_stacks() {
    const REASON: &str = "TemplateURL must be a supported URL.";
    let url = "https://s3.amazonaws.com/templates/nodes";
    let edit = Deployment::new("Parent", &PARENT.replace(url, "!ImportValue url")).parameter("Tier", "api");
    let mut world = family(Switches::default(), NODES);
    world.add_export("url", url);
    let root = world.create_change_set("late", &edit).unwrap();
    assert_eq!(describe(&mut world, &root)["StatusReason"], REASON);
    world.switches.imported_template_url_fails_late = false;
    assert_eq!(world.create_change_set("early", &edit).unwrap_err().message, REASON);
    world.deploy(&without_nested(edit)).assert_succeeded();
}

#[test]
fn only_describe_events_explains_early_validation() {
    let mut world = family(Switches::default(), NODES);
    world.fail_early_validation("Workers", "planted");
    let root = world.create_change_set("edit", &parent().parameter("Tier", "api")).unwrap();
    let child = nodes_change_set(&mut world, &root);
    assert!(describe(&mut world, &root)["StatusReason"].as_str().unwrap().contains(&child));
    let described = describe(&mut world, &child).to_string();
    assert!(described.contains("AWS::EarlyValidation") && !described.contains("planted"), "{described}");

    let sim = Sim::start(world);
    let form = format!("Action=DescribeEvents&Filters.FailedEvents=true&ChangeSetName={child}");
    let reply = send(&sim, "any", "cloudformation", "POST /", &form);
    assert!(reply.contains("<ValidationStatusReason>planted<") && !reply.contains("STACK_EVENT"), "{reply}");
    sim.world().call_as_someone_else(DeleteChangeSet, json!({"ChangeSetName": root})).unwrap();
    assert!(send(&sim, "any", "cloudformation", "POST /", &form).contains("ChangeSetNotFound"));
    sim.world().deploy(&parent().parameter("Tier", "api")).assert_succeeded();
}

#[test]
fn a_stack_name_gives_the_events_of_the_latest_operation() {
    let mut world = deployed(Switches::default());
    world.fail_resource("Workers", "planted");
    world.deploy(&nodes().parameter("Tier", "api").disable_rollback()).assert_failed_with("planted");
    let input = json!({"StackName": "Nodes", "Filters": {"FailedEvents": true}});
    let failed = &world.call_as_someone_else(DescribeEvents, input).unwrap()["OperationEvents"][0];
    assert_eq!([&failed["OperationType"], &failed["ResourceStatusReason"]], ["UPDATE_STACK", "planted"]);
    let all = world.call_as_someone_else(DescribeEvents, json!({"OperationId": failed["OperationId"]})).unwrap();
    assert_eq!(all["OperationEvents"][0]["OperationStatus"], "FAILED");
}
