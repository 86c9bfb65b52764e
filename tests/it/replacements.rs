//! What replaces the resources around a nodegroup, and what that does to its nodes.

use insta::assert_snapshot;
use ngplan_sim::Switches;
use serde_json::json;

use crate::support::{Run, Workspace};
use crate::templates::{AFTER, BEFORE, Edit, compare, deployed, nodes};

/// Changes the properties of a resource `It`, from which the launch template takes `value`.
fn change(type_name: &str, value: &str, old: &str, new: &str) -> Run {
    let with = |properties: &str| {
        BEFORE
            .with_resource(&format!("It: {{Type: 'AWS::{type_name}', Properties: {{{properties}}}}}"))
            .edit("m7i.large", value)
    };
    compare(&with(old), &with(new), "").exits(0)
}

/// The action on `It`, then the nodegroup's classification.
fn outcome(run: &Run) -> String {
    let plan = run.json();
    let others = plan["deployments"][0]["other_resources"].as_array().unwrap();
    let it = others.iter().find(|other| other["logical_id"] == "It").unwrap();
    format!("{} {}", it["action"].as_str().unwrap(), run.classification("Workers"))
}

#[test]
fn a_tag_replaces_only_the_types_whose_schema_says_so() {
    let (old, new) = ("Tags: [{Key: release, Value: v1}]", "Tags: [{Key: release, Value: v2}]");
    for (type_name, expected) in [
        ("EC2::PlacementGroup", "replace version"),
        ("EC2::KeyPair", "replace version"),
        ("Kinesis::StreamConsumer", "replace version"),
        ("EC2::SecurityGroup", "update none"),
        ("SQS::Queue", "update none"),
    ] {
        assert_eq!(outcome(&change(type_name, "!Ref It", old, new)), expected, "{type_name}");
    }
    change("EC2::PlacementGroup", "!Ref It", old, new).stdout_has("tag release changes").stdout_has("It is replaced");
}

#[test]
fn a_replacement_surely_changes_only_the_attributes_that_identify_the_resource() {
    for (type_name, property, value, expected) in [
        ("SQS::Queue", "QueueName", "!Ref It", "replace version"),
        ("SQS::Queue", "QueueName", "!GetAtt It.Arn", "replace version"),
        ("ImageBuilder::Image", "ImageRecipeArn", "!GetAtt It.ImageId", "replace version"),
        ("EC2::NetworkInterface", "SubnetId", "!GetAtt It.VpcId", "replace version?"),
        ("SSM::Parameter", "Name", "!GetAtt It.Value", "replace version?"),
    ] {
        let run = change(type_name, value, &format!("{property}: a"), &format!("{property}: b"));
        assert_eq!(outcome(&run), expected, "{type_name} {value}");
    }
}

#[test]
fn an_update_in_place_may_change_attributes() {
    for (type_name, property, value, expected) in [
        ("SSM::Parameter", "Value", "!GetAtt It.Value", "update version?"),
        ("Batch::JobDefinition", "Timeout", "!Ref It", "update version?"),
        ("ImageBuilder::Image", "ImagePipelineExecutionSettings", "!GetAtt It.ImageId", "update version?"),
        ("CloudFormation::CustomResource", "ServiceToken", "!Ref It", "update version?"),
        ("Later::Invention", "Name", "!Ref It", "update version?"),
        ("EKS::Cluster", "EncryptionConfig", "!GetAtt It.Endpoint", "update version?"),
        ("KMS::Key", "KeyPolicy", "!GetAtt It.Arn", "update none"),
    ] {
        let run = change(type_name, value, &format!("{property}: a"), &format!("{property}: b"));
        assert_eq!(outcome(&run), expected, "{type_name}");
    }
}

#[test]
fn a_create_only_property_may_be_inside_a_map_or_a_list() {
    let network = |old: &str, new: &str| outcome(&change("EKS::Cluster", "!GetAtt It.Endpoint", old, new));
    let with = |config: &str| format!("KubernetesNetworkConfig: {{{config}}}");
    assert_eq!(network(&with("IpFamily: ipv4"), &with("IpFamily: ipv6")), "replace version");
    assert_eq!(network("", &with("IpFamily: ipv6")), "replace version");
    assert_eq!(network("", &with("ElasticLoadBalancing: {Enabled: true}")), "update none");
    assert_eq!(network(&with("IpFamily: ipv4"), &with("IpFamily: !ImportValue Family")), "update version?");

    let definitions = |new: &str| {
        let (old, new) = ("ConfigurationDefinitions: [{Type: a, Role: a}]", format!("ConfigurationDefinitions: {new}"));
        change("SSMQuickSetup::ConfigurationManager", "!Ref It", old, &new)
    };
    assert_eq!(outcome(&definitions("[{Type: b, Role: a}]")), "replace version");
    assert_eq!(
        outcome(&definitions("[{Type: a, Role: b}]").stdout_has("It may get new attributes")),
        "update version?"
    );
    assert_eq!(outcome(&definitions("[{Type: a}, {Type: b}]").stdout_has("It may be replaced")), "update version?");
}

#[test]
fn the_values_that_replace_other_types_stay_hidden() {
    let run = change("RDS::DBInstance", "!Ref It", "MasterUsername: hunter1", "MasterUsername: hunter2");
    run.stdout_has("It.MasterUsername changes").stdout_has("It is replaced").never_says("hunter");
}

#[test]
fn a_change_set_is_as_sure_of_a_replaced_resources_attributes() {
    let classification = |type_name: &str, source: &str, entity: &str| {
        let target = json!({"Attribute": "Properties", "Name": "Labels"});
        let detail = json!({"Target": target, "Evaluation": "Static", "ChangeSource": source, "CausingEntity": entity});
        let changes = json!([
            {"ResourceChange": {"Action": "Modify", "LogicalResourceId": "It", "ResourceType": type_name, "Replacement": "True"}},
            {"ResourceChange": {"Action": "Modify", "LogicalResourceId": "Workers", "ResourceType": "AWS::EKS::Nodegroup", "Details": [detail]}},
        ]);
        let workspace = Workspace::offline();
        workspace.write("c.json", changes.to_string());
        workspace.run("plan --change-set-file c.json --format json").exits(0).classification("Workers")
    };
    assert_eq!(classification("AWS::SSM::Parameter", "ResourceReference", "It"), "config");
    assert_eq!(classification("AWS::SSM::Parameter", "ResourceAttribute", "It.Value"), "config?");
    assert_eq!(classification("Custom::Lookup", "ResourceAttribute", "It.Id"), "config?");
}

fn with_topic(template: &str, name: &str) -> String {
    template.with_resource(&format!("Topic: {{Type: AWS::SNS::Topic, Properties: {{TopicName: {name}}}}}"))
}

#[test]
fn a_replacement_that_the_plan_shows_goes_ahead() {
    let (_sim, workspace) = deployed(Switches::default(), &nodes(&with_topic(BEFORE, "a")));
    workspace.write("t.yaml", with_topic(AFTER, "b"));
    workspace
        .run("prepare t.yaml --stack-name Nodes --yes")
        .exits(0)
        .stdout_has("replaces Topic")
        .stdout_has("early-removal");
}

#[test]
fn a_replacement_that_the_plan_shows_as_an_update_needs_accepting() {
    // The deployed value of a NoEcho parameter cannot be read, so only the change set tells that the name changes.
    let old = with_topic(BEFORE, "!Ref Name").with_parameter("Name: {Type: String, NoEcho: true, Default: first}");
    let (sim, workspace) = deployed(Switches::default(), &nodes(&old));
    workspace.write("t.yaml", with_topic(AFTER, "second"));
    let prepare = "prepare t.yaml --stack-name Nodes --yes";
    assert_snapshot!(workspace.run(prepare).stdout_has("updates or replaces Topic").final_error(), @"
    exit 5
    --- end of stderr
    error: the change set for Nodes goes beyond the plan, and was not executed
      it may replace Topic, although the values that it shows are equal or not known
      not done: Nodes, holding Workers.LaunchTemplate.Version
      help: plan again. If a launch template changes in a way that ngplan cannot see, add --expect-roll LOGICAL_ID; to accept a replacement that it did not foresee, --allow possible-replacement
    ");
    assert_eq!(sim.world().stack("Nodes").template(), old);
    workspace.run(&format!("{prepare} --allow possible-replacement")).exits(0);
}

#[test]
fn a_replacement_that_a_saved_plan_did_not_show_is_stopped() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(&with_topic(BEFORE, "a")));
    workspace.write("t.yaml", with_topic(AFTER, "b")).run("plan t.yaml --stack-name Nodes --out plan.json").exits(0);
    // This is what an ngplan with an older table would have saved.
    workspace.write("plan.json", workspace.read("plan.json").edit("\"replace\"", "\"update\""));
    assert_snapshot!(workspace.run("apply --plan plan.json --yes").transcript(), @"
    exit 5
    --- stdout
    --- stderr
    error: the plan is stale: it would replace Topic, which it did not show
      help: plan again, and review what has changed
    ");
    assert_eq!(sim.world().stack("Nodes").template(), with_topic(BEFORE, "a"));
}
