use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::wire::send_with_headers;

fn with_parameters() -> World {
    let mut world = World::default();
    world.set_ssm_parameter("/ami", "ami-1");
    world.set_ssm_parameter("/ami", "ami-2");
    world.set_ssm_parameter_list("/subnets", &["a", "b"]);
    world.set_secure_ssm_parameter("/token", "hunter2");
    world
}

#[test]
fn a_batch_comes_back_sorted_with_the_missing_names_apart() {
    let names = ["/subnets", "/ami:1", "/ami", "/absent", "/ami:3"];
    let output = with_parameters().call_as_someone_else(GetParameters, json!({"Names": names})).unwrap();
    let summary = |it: &Value| json!([it["Name"], it["Selector"], it["Type"], it["Value"], it["Version"]]);
    let found: Value = output["Parameters"].as_array().unwrap().iter().map(summary).collect();
    let expected = json!([
        ["/ami", null, "String", "ami-2", 2],
        ["/ami", ":1", "String", "ami-1", 1],
        ["/subnets", null, "StringList", "a,b", 1],
    ]);
    assert_eq!(found, expected);
    assert_eq!(output["InvalidParameters"], json!(["/absent", "/ami:3"]));
}

#[test]
fn bad_reads_are_refused() {
    for (action, input, code) in [
        (GetParameters, json!({"Names": vec!["/ami"; 11]}), "ValidationException"),
        (GetParameters, json!({"Names": []}), "ValidationException"),
        (GetParameters, json!({"Names": ["/ami", "two words"]}), "ValidationException"),
        (GetParameter, json!({"Name": "/absent"}), "ParameterNotFound"),
        (GetParameter, json!({"Name": "/ami:3"}), "ParameterVersionNotFound"),
    ] {
        assert_eq!(with_parameters().call_as_someone_else(action, input).unwrap_err().code, code);
    }
}

#[test]
fn a_secure_string_is_decrypted_only_on_request() {
    let mut world = with_parameters();
    let mut read = |input| world.call_as_someone_else(GetParameter, input).unwrap()["Parameter"].clone();
    let encrypted = read(json!({"Name": "/token"}));
    assert_eq!(encrypted["Type"], "SecureString");
    assert_ne!(encrypted["Value"], "hunter2");
    assert_eq!(read(json!({"Name": "/token", "WithDecryption": true}))["Value"], "hunter2");
}

#[test]
fn another_account_reads_public_parameters_by_name_and_shared_ones_by_arn() {
    let mut world = with_parameters();
    world.set_ssm_parameter("/aws/service/eks/image_id", "ami-3");
    let names = ["/ami", "/aws/service/eks/image_id", "arn:aws:ssm:eu-west-1:111122223333:parameter/ami:1"];
    let caller = Caller::client(Environment::new("444455556666", "eu-west-1"));
    let output = world.call(world.now(), &caller, GetParameters, json!({"Names": names})).unwrap();
    assert_eq!(output["InvalidParameters"], json!(["/ami"]));
    assert_eq!([&output["Parameters"][0]["Value"], &output["Parameters"][1]["Value"]], ["ami-3", "ami-1"]);
}

#[test]
fn reads_over_the_wire_are_logged_and_can_be_denied() {
    let sim = Sim::start(with_parameters());
    let headers = "content-type: application/x-amz-json-1.1\r\nx-amz-target: AmazonSSM.GetParameters\r\n";
    let read = || send_with_headers(&sim, "any", "ssm", "POST /", headers, r#"{"Names": ["/ami"]}"#);
    let body: Value = serde_json::from_str(read().split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!(body["Parameters"][0]["Value"], "ami-2");
    assert!(body["Parameters"][0]["LastModifiedDate"].is_number());

    sim.world().inject(Fault::on(GetParameters, Effect::Deny));
    let denied = read();
    assert!(denied.starts_with("HTTP/1.1 400") && denied.contains(r#""__type":"AccessDeniedException""#), "{denied}");
    assert!(denied.contains("ssm:GetParameters on resource: arn:aws:ssm:eu-west-1:111122223333:parameter/ami"));
    assert_eq!(sim.world().requests().count(), 2);
    assert!(sim.world().writes().is_empty());
}
