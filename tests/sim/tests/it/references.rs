use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::change_sets::changes;
use crate::stacks::NODES;

const TYPED: &str = "
Parameters:
  Image: {Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: /ami}
Resources:
  It: {Type: A::B::C, Properties: {Image: !Ref Image}}
";

const REFERENCES: &str = "
Parameters:
  Note: {Type: String, Default: one}
  Path: {Type: String, Default: /ami}
Resources:
  Other: {Type: A::B::C, Properties: {Note: !Ref Note}}
  It:
    Type: A::B::C
    Properties:
      Image: '{{resolve:ssm:/ami}}'
      Pinned: '{{resolve:ssm:/ami:1}}'
      Sub: !Sub '{{resolve:ssm:${Path}}} {{resolve:ssm:${Path}:1}}'
      Join: !Join ['', ['{{resolve:ssm:', !Ref Path, '}}']]
      Encoded: {'Fn::Base64': !Sub '{{resolve:ssm:${Path}}}'}
";

fn stack(template: &str) -> Deployment {
    Deployment::new("Stack", template)
}

/// The stack is deployed with ami-1, and SSM has moved on to ami-2.
fn moved(switches: Switches, template: &str) -> World {
    let mut world = World::new(switches);
    world.set_ssm_parameter("/ami", "ami-1");
    world.deploy(&stack(template)).assert_succeeded();
    world.set_ssm_parameter("/ami", "ami-2");
    world
}

fn deployed_properties(world: &World) -> &Value {
    &world.stack("Stack").resources["It"].properties
}

fn execute(world: &mut World, id: &str) {
    world.call_as_someone_else(ExecuteChangeSet, json!({"ChangeSetName": id})).unwrap();
    world.settle();
}

#[test]
fn a_typed_parameter_is_read_when_the_change_set_is_created() {
    let mut world = moved(Switches::default(), TYPED);
    let id = world.create_change_set("patch", &stack(TYPED)).unwrap();
    world.set_ssm_parameter("/ami", "ami-3");
    let change_set = world.call_as_someone_else(DescribeChangeSet, json!({"ChangeSetName": id})).unwrap();
    assert_eq!(change_set["Parameters"][0]["ResolvedValue"], "ami-2");
    assert_eq!(changes(&mut world, &id, false)["It"]["Details"][0]["ChangeSource"], "DirectModification");
    let described = world.call_as_someone_else(DescribeStacks, json!({"StackName": "Stack"})).unwrap();
    assert_eq!(described["Stacks"][0]["Parameters"][0]["ResolvedValue"], "ami-1");
    execute(&mut world, &id);
    assert_eq!(deployed_properties(&world)["Image"], "ami-2");
}

#[test]
fn a_typed_parameter_cannot_name_a_secure_string() {
    let mut world = World::default();
    world.set_secure_ssm_parameter("/ami", "hunter2");
    assert!(world.start_deployment(&stack(TYPED)).unwrap_err().message.contains("types not supported"));
}

#[test]
fn a_moved_reference_waits_for_another_update() {
    let expected =
        json!({"Image": "ami-2", "Pinned": "ami-1", "Sub": "ami-2 ami-1", "Join": "ami-2", "Encoded": "YW1pLTI="});
    let described = format!("Description: new{REFERENCES}");
    for seed in 0..16 {
        for update in [stack(REFERENCES).parameter("Note", "two"), stack(REFERENCES).tag("a", "b"), stack(&described)] {
            let mut world = moved(Switches::from_seed(seed), REFERENCES);
            assert!(!world.deploy(&stack(REFERENCES)).executed);
            world.deploy(&update).assert_succeeded();
            assert_eq!(*deployed_properties(&world), expected);
        }
    }
}

#[test]
fn a_moved_reference_in_a_nested_stack_waits_for_an_update_of_the_root() {
    let parent = "
Resources:
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b.s3.amazonaws.com/child'}}
";
    let mut world = World::default();
    world.add_object("b", "child", REFERENCES);
    world.set_ssm_parameter("/ami", "ami-1");
    world.deploy(&stack(parent)).assert_succeeded();
    world.set_ssm_parameter("/ami", "ami-2");
    assert!(!world.deploy(&stack(parent)).executed);
    world.deploy(&stack(&format!("Description: new{parent}"))).assert_succeeded();
    assert_eq!(world.child_stack("Stack", "Child").resources["It"].properties["Image"], "ami-2");
}

#[test]
fn a_change_set_may_hide_a_moved_reference() {
    for hides in [true, false] {
        let mut world = moved(Switches { change_set_hides_moved_references: hides, ..Switches::default() }, REFERENCES);
        let id = world.create_change_set("note", &stack(REFERENCES).parameter("Note", "two")).unwrap();
        assert_eq!(changes(&mut world, &id, false).contains_key("It"), !hides);
        assert_eq!(changes(&mut world, &id, true).contains_key("It"), !hides);
    }
}

#[test]
fn a_reference_may_move_again_before_execution() {
    for (execution_rereads_references, image) in [(true, "ami-3"), (false, "ami-2")] {
        let mut world = moved(Switches { execution_rereads_references, ..Switches::default() }, REFERENCES);
        let id = world.create_change_set("note", &stack(REFERENCES).parameter("Note", "two")).unwrap();
        world.set_ssm_parameter("/ami", "ami-3");
        execute(&mut world, &id);
        assert_eq!(deployed_properties(&world)["Image"], image);
    }
}

#[test]
fn secrets_reach_eks_and_stay_out_of_change_sets() {
    let labels = "a: '{{resolve:secretsmanager:app:SecretString:key}}', b: '{{resolve:ssm-secure:/token:1}}', tier:";
    let template = NODES.replace("{tier:", &format!("{{{labels}")) + "  Other: {Type: A::B::C}";
    let live = |world: &World, key: &str| world.nodegroup("prod", "workers").settings.labels[key].clone();
    let mut world = World::default();
    world.add_cluster("prod", "1.33");
    world.set_secret("app", r#"{"key": "hunter1"}"#);
    world.set_secure_ssm_parameter("/token", "hunter2");
    world.deploy(&stack(&template)).assert_succeeded();
    assert_eq!([live(&world, "a"), live(&world, "b")], ["hunter1", "hunter2"]);

    world.set_secret("app", r#"{"key": "hunter3"}"#);
    assert!(!world.deploy(&stack(&template)).executed);
    world.deploy(&stack(&template.replace("Other", "Another"))).assert_succeeded();
    assert_eq!(live(&world, "a"), "hunter1");

    let id = world.create_change_set("tier", &stack(&template).parameter("Tier", "api")).unwrap();
    let shown = changes(&mut world, &id, true)["Workers"].to_string();
    assert!(shown.contains("{{resolve:secretsmanager:app") && !shown.contains("hunter"), "{shown}");
    execute(&mut world, &id);
    assert_eq!(live(&world, "a"), "hunter3");
}

#[test]
fn a_missing_secret_fails_the_deployment() {
    let template = "Resources: {It: {Type: A::B::C, Properties: {Key: '{{resolve:secretsmanager:absent}}'}}}";
    World::default().deploy(&stack(template)).assert_failed_with("can't find the specified secret");
}
