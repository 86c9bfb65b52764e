use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::stacks::{NODES, deployed, nodes};

fn nodegroup_details(world: &mut World, id: &str, with_values: bool) -> Value {
    let input = json!({"ChangeSetName": id, "IncludePropertyValues": with_values});
    let described = world.call_as_someone_else(DescribeChangeSet, input).unwrap();
    described["Changes"][1]["ResourceChange"]["Details"].clone()
}

#[test]
fn the_view_with_values_misreports_the_ripple() {
    let afters = [Value::Null, "1".into(), "{{changeSet:KNOWN_AFTER_APPLY}}".into()];
    for (ripple, after) in Ripple::ALL.into_iter().zip(afters) {
        let mut world = deployed(Switches { ripple, ..Switches::default() });
        let id = world.create_change_set("edit", &nodes().parameter("Data", "two")).unwrap();
        assert_eq!(nodegroup_details(&mut world, &id, false)[0]["CausingEntity"], "Template.LatestVersionNumber");
        assert_eq!(nodegroup_details(&mut world, &id, true)[0]["Target"]["AfterValue"], after);
    }
}

#[test]
fn executing_one_deletes_the_others() {
    let mut world = deployed(Switches::default());
    world.create_change_set("pipeline", &nodes().parameter("Data", "two")).unwrap();
    assert_eq!(world.create_change_set("pipeline", &nodes()).unwrap_err().code, "AlreadyExistsException");
    world.create_change_set("idle", &nodes()).unwrap();
    assert!(world.change_sets("Nodes")[1].has_no_changes());
    world.deploy(&nodes().parameter("Tier", "api")).assert_succeeded();
    assert!(world.change_sets("Nodes").is_empty());
}

#[test]
fn bad_requests_are_refused() {
    let mut world = deployed(Switches::default());
    let previous = json!([{"ParameterKey": "New", "UsePreviousValue": true}]);
    for (mut input, text) in [
        (json!({"TemplateBody": format!("{NODES}{}", " ".repeat(51_200))}), "51200"),
        (json!({"TemplateURL": "https://bucket.s3.amazonaws.com/absent"}), "does not exist"),
        (json!({"TemplateBody": format!("{NODES}  Role: {{Type: AWS::IAM::Role}}")}), "CAPABILITY_IAM"),
        (json!({"TemplateBody": format!("{NODES}Transform: AWS::LanguageExtensions")}), "CAPABILITY_AUTO_EXPAND"),
        (json!({"TemplateBody": format!("{NODES}  Loop: {{Type: A::B::C, DependsOn: Loop}}")}), "Circular"),
        (json!({"UsePreviousTemplate": true, "Parameters": previous}), "not in the previous template"),
    ] {
        (input["StackName"], input["ChangeSetName"]) = ("Nodes".into(), "bad".into());
        let refusal = world.call_as_someone_else(CreateChangeSet, input).unwrap_err();
        assert!(refusal.message.contains(text), "{refusal}");
    }
}

#[test]
fn reads_lose_accents_and_secrets() {
    let mut world = deployed(Switches::default());
    let template = format!("# café{}", NODES.replace("Default: one", "NoEcho: true"));
    world.deploy(&Deployment::new("Nodes", &template).parameter("Data", "secret")).assert_succeeded();
    let mut read = |action| world.call_as_someone_else(action, json!({"StackName": "Nodes"})).unwrap();
    assert!(read(GetTemplate)["TemplateBody"].as_str().unwrap().starts_with("# caf?\n"));
    assert_eq!(read(DescribeStacks)["Stacks"][0]["Parameters"][0]["ParameterValue"], "****");
    assert_eq!(read(DescribeStackEvents)["StackEvents"][0]["ResourceStatus"], "UPDATE_COMPLETE");
    assert_eq!(world.stack("Nodes").template(), template);
}

/// Each resource's change in one view, by its logical id.
pub fn changes(world: &mut World, id: &str, with_values: bool) -> serde_json::Map<String, Value> {
    let input = json!({"ChangeSetName": id, "IncludePropertyValues": with_values});
    let described = world.call_as_someone_else(DescribeChangeSet, input).unwrap();
    let changes = described["Changes"].as_array().unwrap().iter().map(|change| &change["ResourceChange"]);
    changes.map(|change| (change["LogicalResourceId"].as_str().unwrap().into(), change.clone())).collect()
}

#[test]
fn an_edit_outside_ascii_is_deployed_though_get_template_hides_it() {
    let mut world = deployed(Switches::default());
    let mut fetched = Vec::new();
    for city in ["東京", "大阪"] {
        world.deploy(&Deployment::new("Nodes", &NODES.replace("!Ref Data", city))).assert_succeeded();
        fetched.push(world.call_as_someone_else(GetTemplate, json!({"StackName": "Nodes"})).unwrap());
    }
    assert_eq!(fetched[0], fetched[1]);
    assert_eq!(world.launch_template("nodes").data(3)["UserData"], "大阪");
    assert_eq!(world.nodegroup("prod", "workers").roll_count(), 2);
}
