use ngplan_sim::*;

use crate::change_sets::changes;

const PLACED: &str = "
Parameters:
  GroupTag: {Type: String, Default: one}
  KeyTag: {Type: String, Default: one}
  KeyName: {Type: String, Default: one}
Resources:
  Group: {Type: AWS::EC2::PlacementGroup, Properties: {Tags: [{Key: release, Value: !Ref GroupTag}]}}
  Key: {Type: AWS::EC2::KeyPair, Properties: {KeyName: !Ref KeyName, Tags: [{Key: release, Value: !Ref KeyTag}]}}
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: nodes
      LaunchTemplateData: {KeyName: !Ref Key, Placement: {GroupName: !Ref Group}}
";

fn placed() -> Deployment {
    Deployment::new("Stack", PLACED)
}

fn deployed(switches: Switches) -> World {
    let mut world = World::new(switches);
    world.deploy(&placed()).assert_succeeded();
    world
}

#[test]
fn a_tag_replaces_a_placement_group_and_so_makes_a_launch_template_version() {
    let (mut world, retagged) = (deployed(Switches::default()), placed().parameter("GroupTag", "two"));
    let id = world.create_change_set("retag", &retagged).unwrap();
    let listed = changes(&mut world, &id, false);
    assert_eq!(listed["Group"]["Replacement"], "True");
    assert_eq!(listed["Template"]["Details"][0]["CausingEntity"], "Group");
    world.deploy(&retagged).assert_succeeded();
    let template = world.launch_template("nodes");
    assert_ne!(template.data(2)["Placement"], template.data(1)["Placement"]);
}

#[test]
fn a_tag_replaces_a_key_pair_which_then_needs_a_new_name() {
    let (mut world, retagged) = (deployed(Switches::default()), placed().parameter("KeyTag", "two"));
    let id = world.create_change_set("retag", &retagged).unwrap();
    assert_eq!(changes(&mut world, &id, false)["Key"]["Replacement"], "True");
    world.deploy(&retagged).assert_failed_with("custom-named resource requires replacing");
    world.deploy(&retagged.parameter("KeyName", "two")).assert_succeeded();
    assert_eq!(world.launch_template("nodes").data(2)["KeyName"], "two");
}

#[test]
fn a_stack_tag_may_replace_a_placement_group() {
    for (stack_tags_replace, replacement) in [(true, "True"), (false, "False")] {
        let mut world = deployed(Switches { stack_tags_replace, ..Switches::default() });
        let before = world.stack("Stack").resources["Group"].physical_id.clone();
        let retagged = placed().tag("release", "two").parameter("KeyName", "two");
        let id = world.create_change_set("retag", &retagged).unwrap();
        assert_eq!(changes(&mut world, &id, false)["Group"]["Replacement"], replacement);
        world.deploy(&retagged).assert_succeeded();
        assert_eq!(world.stack("Stack").resources["Group"].physical_id != before, stack_tags_replace);
    }
}

#[test]
fn a_part_of_a_property_can_be_create_only() {
    let cluster = |network: &str| {
        let properties = format!("{{Version: '1.33', KubernetesNetworkConfig: {{{network}}}}}");
        Deployment::new("Stack", &format!("Resources: {{It: {{Type: AWS::EKS::Cluster, Properties: {properties}}}}}"))
    };
    for (network, replacement) in [("IpFamily: ipv6", "True"), ("IpFamily: ipv4, ElasticLoadBalancing: {}", "False")] {
        let mut world = World::default();
        world.deploy(&cluster("IpFamily: ipv4")).assert_succeeded();
        let id = world.create_change_set("network", &cluster(network)).unwrap();
        assert_eq!(changes(&mut world, &id, false)["It"]["Replacement"], replacement);
    }
}
