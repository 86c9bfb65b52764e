use std::time::Duration;

use ngplan_sim::StackStatus::*;
use ngplan_sim::*;
use serde_json::{Value, json};

pub fn custom(token: &str, size: u32) -> Deployment {
    let properties = json!({"ServiceToken": token, "ServiceTimeout": 600, "Size": size});
    Deployment::new(
        "Stack",
        &json!({"Resources": {"It": {"Type": "Custom::It", "Properties": properties}}}).to_string(),
    )
}

pub fn response(event: &Value, status: &str, id: &str) -> String {
    let mut body = json!({"Status": status, "PhysicalResourceId": id, "Reason": "as told"});
    for member in ["StackId", "RequestId", "LogicalResourceId"] {
        body[member] = event[member].clone();
    }
    body.to_string()
}

/// Answers the next request, and returns it.
fn answer(world: &mut World, status: &str, id: &str) -> Value {
    let Invocation { id: invocation, payload: event, .. } = world.take_invocation().unwrap();
    world.put_response(event["ResponseURL"].as_str().unwrap(), &response(&event, status, id)).unwrap();
    world.finish_invocation(invocation, Ok(()));
    world.settle();
    event
}

fn creating() -> (World, String) {
    let mut world = World::default();
    let token = world.add_function("provider", Duration::from_secs(60));
    assert_eq!(world.deploy(&custom(&token, 1)).status, CreateInProgress);
    (world, token)
}

#[test]
fn a_failed_update_is_swapped_and_a_replaced_id_is_deleted() {
    let (mut world, token) = creating();
    assert_eq!(answer(&mut world, "SUCCESS", "first")["ResourceProperties"]["Size"], "1");

    world.deploy(&custom(&token, 2));
    let (forward, back) = (answer(&mut world, "FAILED", "first"), answer(&mut world, "SUCCESS", "first"));
    assert_eq!(back["OldResourceProperties"], forward["ResourceProperties"]);
    assert_eq!(back["ResourceProperties"], forward["OldResourceProperties"]);
    assert_eq!(world.stack("Stack").status, UpdateRollbackComplete);

    world.deploy(&custom(&token, 3));
    answer(&mut world, "SUCCESS", "second");
    let cleanup = answer(&mut world, "SUCCESS", "first");
    assert_eq!([&cleanup["RequestType"], &cleanup["PhysicalResourceId"]], ["Delete", "first"]);
    assert_eq!(world.stack("Stack").status, UpdateComplete);
}

#[test]
fn an_invalid_response_fails_the_create_and_a_delete_follows() {
    for (id, text) in [(String::new(), "Invalid PhysicalResourceId"), ("x".repeat(4096), "too long")] {
        let (mut world, _) = creating();
        answer(&mut world, "SUCCESS", &id);
        assert!(world.stack("Stack").failure.as_ref().unwrap().contains(text));
        assert_eq!(world.take_invocation().unwrap().payload["RequestType"], "Delete");
    }
}

#[test]
fn a_function_that_hangs_is_retried_twice_and_then_given_up_on() {
    let (mut world, _) = creating();
    for attempt in 1..=3 {
        let invocation = world.take_invocation().unwrap();
        assert_eq!(invocation.attempt, attempt);
        world.advance_to(invocation.deadline);
        world.settle();
    }
    assert!(world.stack("Stack").failure.as_ref().unwrap().contains("did not receive a response"));
}

#[test]
fn a_response_url_must_arrive_unchanged() {
    let (mut world, _) = creating();
    let url = world.custom_requests()[0].event["ResponseURL"].as_str().unwrap().to_owned();
    assert_eq!(world.put_response(&url.replace("%7C", "|"), "{}").unwrap_err().status, 403);
}

#[test]
fn a_chain_of_invocations_is_cut() {
    let (mut world, token) = creating();
    while let Some(invocation) = world.take_invocation() {
        let input = json!({"FunctionName": token, "InvocationType": "Event", "Payload": {}, "TraceHeader": invocation.trace_header()});
        _ = world.call(world.now(), &Caller::default(), Action::Invoke, input);
    }
    assert_eq!(world.invocations().len(), 16);
}
