use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::wire::send;

const TEMPLATE: &str = "
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: nodes
      TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: team, Value: web}]}]
      LaunchTemplateData:
        ImageId: ami-1
        EbsOptimized: 'True'
        SecurityGroupIds: [sg-1]
        NetworkInterfaces: [{Groups: [sg-2]}]
        BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20}}]
        TagSpecifications: [{ResourceType: instance, Tags: [{Key: site, Value: 東京&}, {Key: blank, Value: ''}]}]
";

fn with_templates() -> World {
    let mut world = World::default();
    let images = ["ami-1", "ami-2", "resolve:ssm:/ami"];
    world.add_launch_template(LaunchTemplateSeed::new("gpu").id("lt-01").custom_amis(&images).default_version(2));
    world.deploy(&Deployment::new("Nodes", TEMPLATE)).assert_succeeded();
    world
}

fn each(items: &Value, member: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

#[test]
fn templates_are_picked_by_id_name_or_filter() {
    for (input, names) in [
        (json!({"LaunchTemplateIds": ["lt-01"]}), json!(["gpu"])),
        (json!({"LaunchTemplateNames": ["nodes"]}), json!(["nodes"])),
        (json!({"Filters": [{"Name": "launch-template-name", "Values": ["absent", "g?u*"]}]}), json!(["gpu"])),
        (json!({"Filters": [{"Name": "tag:team", "Values": ["web"]}]}), json!(["nodes"])),
        (json!({"Filters": [{"Name": "tag-key", "Values": ["site"]}]}), json!([])),
    ] {
        let output = with_templates().call_as_someone_else(DescribeLaunchTemplates, input).unwrap();
        assert_eq!(each(&output["LaunchTemplates"], "LaunchTemplateName"), names);
    }
}

#[test]
fn one_bad_item_fails_the_whole_call() {
    let (templates, versions) = (DescribeLaunchTemplates, DescribeLaunchTemplateVersions);
    for (action, input, code) in [
        (templates, json!({"LaunchTemplateIds": ["lt-01", "lt-02"]}), "InvalidLaunchTemplateId.NotFound"),
        (templates, json!({"LaunchTemplateIds": ["lt-01", "gpu"]}), "InvalidLaunchTemplateId.Malformed"),
        (templates, json!({"LaunchTemplateNames": ["gpu", "cpu"]}), "InvalidLaunchTemplateName.NotFoundException"),
        (
            templates,
            json!({"LaunchTemplateIds": ["lt-01"], "LaunchTemplateNames": ["gpu"]}),
            "InvalidParameterCombination",
        ),
        (templates, json!({"Filters": [{"Name": "launch-template-id", "Values": ["lt-01"]}]}), "InvalidParameterValue"),
        (
            versions,
            json!({"LaunchTemplateId": "lt-01", "Versions": ["1", "4"]}),
            "InvalidLaunchTemplateId.VersionNotFound",
        ),
        (versions, json!({"Versions": ["1"]}), "MissingParameter"),
    ] {
        assert_eq!(with_templates().call_as_someone_else(action, input).unwrap_err().code, code);
    }
}

#[test]
fn versions_come_newest_first_and_in_pages() {
    let mut world = with_templates();
    world.set_ssm_parameter("/ami", "ami-3");
    let mut input =
        json!({"LaunchTemplateName": "gpu", "Versions": ["1", "2", "$Default", "$Latest"], "MaxResults": 2});
    let first = world.call_as_someone_else(DescribeLaunchTemplateVersions, input.clone()).unwrap();
    assert_eq!(each(&first["LaunchTemplateVersions"], "VersionNumber"), json!([3, 2]));
    assert_eq!(each(&first["LaunchTemplateVersions"], "DefaultVersion"), json!([false, true]));
    input["NextToken"] = first["NextToken"].clone();
    let second = world.call_as_someone_else(DescribeLaunchTemplateVersions, input).unwrap();
    assert_eq!(each(&second["LaunchTemplateVersions"], "VersionNumber"), json!([1]));
    assert_eq!(second.get("NextToken"), None);

    let input = json!({"LaunchTemplateId": "lt-01", "Versions": ["$Latest"], "ResolveAlias": true});
    let resolved = world.call_as_someone_else(DescribeLaunchTemplateVersions, input).unwrap();
    assert_eq!(resolved["LaunchTemplateVersions"][0]["LaunchTemplateData"]["ImageId"], "ami-3");
}

/// The reply, without the space between its elements.
fn post(sim: &Sim, form: &str) -> String {
    send(sim, "any", "ec2", "POST /", &format!("Version=2016-11-15&{form}")).lines().map(str::trim).collect()
}

#[test]
fn the_wire_has_the_element_names_of_ec2() {
    let sim = Sim::start(with_templates());
    let reply =
        post(&sim, "Action=DescribeLaunchTemplateVersions&LaunchTemplateName=nodes&LaunchTemplateVersion.1=%24Latest");
    for expected in [
        "<launchTemplateVersionSet><item>",
        "<launchTemplateData><blockDeviceMappingSet><item><deviceName>/dev/xvda</deviceName><ebs><volumeSize>20<",
        "<ebsOptimized>true</ebsOptimized><imageId>ami-1</imageId>",
        "<networkInterfaceSet><item><groupSet><groupId>sg-2</groupId>",
        "<securityGroupIdSet><item>sg-1</item>",
        "<tagSpecificationSet><item><resourceType>instance</resourceType><tagSet><item><key>site</key><value>東京&amp;<",
        "<key>blank</key><value/>",
    ] {
        assert!(reply.contains(expected), "{expected} in {reply}");
    }
    let reply = post(&sim, "Action=DescribeLaunchTemplates&LaunchTemplateId.1=lt-01");
    assert!(reply.contains("<launchTemplates><item>") && reply.contains("<latestVersionNumber>3<"), "{reply}");
}

#[test]
fn a_denial_comes_in_the_envelope_of_ec2() {
    let sim = Sim::start(with_templates());
    sim.world().inject(Fault::on(DescribeLaunchTemplates, Effect::Deny));
    let reply = post(&sim, "Action=DescribeLaunchTemplates");
    assert!(reply.starts_with("HTTP/1.1 403"), "{reply}");
    assert!(reply.contains("<Response><Errors><Error><Code>UnauthorizedOperation</Code>"), "{reply}");
    assert!(reply.contains("ec2:DescribeLaunchTemplates"), "{reply}");
}
