use ngplan_sim::StackStatus::*;
use ngplan_sim::*;
use serde_json::json;

pub const NODES: &str = "
Parameters:
  Data: {Type: String, Default: one}
  Tier: {Type: String, Default: web}
  Max: {Type: Number, Default: 10}
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateName: nodes, LaunchTemplateData: {UserData: !Ref Data}}
  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: prod
      NodegroupName: workers
      NodeRole: role
      Subnets: [a, b]
      Labels: {tier: !Ref Tier}
      ScalingConfig: {MinSize: 1, DesiredSize: 2, MaxSize: !Ref Max}
      LaunchTemplate: {Id: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
";

pub fn nodes() -> Deployment {
    Deployment::new("Nodes", NODES)
}

pub fn deployed(switches: Switches) -> World {
    let mut world = World::new(switches);
    world.add_cluster("prod", "1.33");
    world.deploy(&nodes()).assert_succeeded();
    world
}

fn in_mode(handler_mode: HandlerMode) -> World {
    deployed(Switches { handler_mode, ..Switches::default() })
}

#[test]
fn a_combined_update_is_refused_and_leaves_the_launch_template_ahead() {
    for mode in HandlerMode::ALL {
        let mut world = in_mode(mode);
        let result = world.deploy(&nodes().parameter("Data", "two").parameter("Tier", "api"));
        result.assert_failed_with("cannot be combined");
        assert_eq!(result.status, UpdateRollbackComplete);
        assert_eq!(world.launch_template("nodes").latest_version(), 3);
        assert!(world.nodegroup("prod", "workers").updates.is_empty());

        world.deploy(&nodes().parameter("Tier", "api")).assert_failed_with("cannot be combined");
        assert_eq!(world.combined_updates_refused(), 2);
    }
}

#[test]
fn two_deployments_get_through_under_any_switches() {
    for seed in 0..100 {
        let mut world = deployed(Switches::from_seed(seed));
        world.deploy(&nodes().parameter("Tier", "api")).assert_succeeded();
        world.deploy(&nodes().parameter("Data", "two")).assert_succeeded();
        assert_eq!((world.nodegroup("prod", "workers").roll_count(), world.drift("Nodes")), (1, vec![]), "{seed}");
    }
}

#[test]
fn the_modes_differ_on_a_label_set_beforehand_and_on_drift() {
    for (mode, helped, minds_drift) in
        [(HandlerMode::Template, false, false), (HandlerMode::Live, true, true), (HandlerMode::Both, true, false)]
    {
        let mut world = in_mode(mode);
        let label = json!({"labels": {"addOrUpdateLabels": {"tier": "api"}}});
        world.start_update_as_someone_else(Action::UpdateNodegroupConfig, "prod", "workers", label).unwrap();
        world.settle();
        assert_eq!(world.drift("Nodes")[0].property, "Labels");
        assert_eq!(world.deploy(&nodes().parameter("Data", "two").parameter("Tier", "api")).succeeded(), helped);

        let mut world = in_mode(mode);
        world.autoscale("prod", "workers", 7);
        assert_eq!(world.deploy(&nodes().parameter("Data", "two")).succeeded(), !minds_drift);
    }
}

#[test]
fn a_stack_tag_counts_as_another_update() {
    let mut world = in_mode(HandlerMode::Both);
    world.deploy(&nodes().parameter("Data", "two").tag("release", "2")).assert_failed_with("cannot be combined");
    assert!(world.stack("Nodes").tags().is_empty());
}

#[test]
fn a_scaling_change_resets_the_live_size() {
    let mut world = in_mode(HandlerMode::Both);
    world.autoscale("prod", "workers", 9);
    world.deploy(&nodes().parameter("Max", "20")).assert_succeeded();
    assert_eq!(world.nodegroup("prod", "workers").settings.scaling.desired_size, 2);
}

#[test]
fn a_replacement_collides_with_its_own_name() {
    let mut world = in_mode(HandlerMode::Both);
    assert!(world.deploy(&Deployment::new("Nodes", &NODES.replace("[a, b]", "[b, a]"))).succeeded());
    let moved = NODES.replace("[a, b]", "[c]");
    world.deploy(&Deployment::new("Nodes", &moved)).assert_failed_with("NodeGroup already exists");
    world.deploy(&Deployment::new("Nodes", &moved.replace(": workers", ": next"))).assert_succeeded();
    assert_eq!(world.nodegroups().iter().map(|it| it.deleted).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_failed_roll_after_a_cluster_upgrade_needs_the_rollback_continued() {
    let template = |version: &str| {
        let text = "
Resources:
  Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: prod, Version: VERSION}}
  A: &nodegroup
    Type: AWS::EKS::Nodegroup
    Properties: {ClusterName: !Ref Cluster, NodeRole: role, Subnets: [a], Version: VERSION}
  B: *nodegroup";
        Deployment::new("All", &text.replace("VERSION", version))
    };
    let mut world = World::default();
    world.deploy(&template("1.30")).assert_succeeded();
    for _ in 0..2 {
        world.fail_next_roll(RollFailure::new("PodEvictionFailure", &["node-1"]));
    }
    let result = world.deploy(&template("1.31"));
    result.assert_failed_with("PodEvictionFailure");
    assert_eq!((result.status, world.peak_concurrent_rolls()), (UpdateRollbackFailed, 2));
    assert!(world.start_deployment(&template("1.31")).unwrap_err().message.contains("can not be updated"));

    let skip = json!({"StackName": "All", "ResourcesToSkip": ["Cluster"]});
    world.call_as_someone_else(Action::ContinueUpdateRollback, skip).unwrap();
    world.settle();
    assert_eq!((world.stack("All").status, &*world.cluster("prod").version), (UpdateRollbackComplete, "1.31"));
}

#[test]
fn an_export_in_use_cannot_change() {
    let producer = "
Parameters: {Value: {Type: String}}
Resources: {Topic: {Type: AWS::SNS::Topic}}
Outputs: {Out: {Value: !Ref Value, Export: {Name: shared}}}";
    let producer = |value| Deployment::new("Producer", producer).parameter("Value", value);
    let consumer = |value| {
        Deployment::new(
            "Consumer",
            &format!("Resources: {{Topic: {{Type: AWS::SNS::Topic, Properties: {{DisplayName: {value}}}}}}}"),
        )
    };
    let mut world = World::default();
    world.deploy(&producer("one")).assert_succeeded();
    world.deploy(&consumer("!ImportValue shared")).assert_succeeded();
    world.deploy(&producer("two")).assert_failed_with("Export shared cannot be updated as it is in use by Consumer");
    assert!(world.start_stack_deletion("Producer").is_err());

    world.deploy(&consumer("one")).assert_succeeded();
    world.deploy(&producer("two")).assert_succeeded();
}

#[test]
fn a_nested_stack_rolls_back_with_its_parent_and_is_deleted_with_it() {
    let parent = "
Parameters: {Tier: {Type: String}}
Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: 'https://s3.eu-west-1.amazonaws.com/templates/child', Parameters: {Tier: !Ref Tier}}
  Later: {Type: AWS::SNS::Topic, DependsOn: Child, Properties: {DisplayName: !Ref Tier}}";
    let parent = |tier| Deployment::new("Parent", parent).parameter("Tier", tier);
    let mut world = World::default();
    world.add_cluster("prod", "1.33");
    world.add_object("templates", "child", NODES);
    world.deploy(&parent("web")).assert_succeeded();

    world.fail_resource("Later", "planted");
    world.deploy(&parent("api")).assert_failed_with("planted");
    let workers = world.nodegroup("prod", "workers");
    assert_eq!((workers.updates.len(), &*workers.settings.labels["tier"]), (2, "web"));
    assert_eq!(world.child_stack("Parent", "Child").status, UpdateRollbackComplete);

    world.start_stack_deletion("Parent").unwrap();
    world.settle();
    assert!(world.stacks().iter().all(|stack| stack.status == DeleteComplete) && world.nodegroups()[0].deleted);
}

#[test]
fn without_rollback_the_next_deployment_retries_what_failed() {
    let mut world = in_mode(HandlerMode::Template);
    world.fail_next_roll(RollFailure::new("NodeCreationFailure", &[]));
    assert_eq!(world.deploy(&nodes().parameter("Data", "two").disable_rollback()).status, UpdateFailed);
    assert_eq!(world.deploy(&nodes()).status, UpdateComplete);
    assert_eq!(world.nodegroup("prod", "workers").launch_template_version(), Some(2));
}
