use std::io::{ErrorKind, Read};

use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::stacks::{deployed, nodes};
use crate::wire::{send, start_request};

const DESCRIBE_STACKS: &str = "Action=DescribeStacks&StackName=Nodes";

fn call(world: &mut World, action: Action, input: &Value) -> Result<Value, ApiError> {
    world.call(world.now(), &Caller::default(), action, input.clone())
}

#[test]
fn a_bare_status_has_nothing_of_aws() {
    let sim = Sim::start(deployed(Switches::default()));
    sim.world().inject(Fault::on(DescribeStacks, Effect::BareStatus(404)));
    let reply = send(&sim, "any", "cloudformation", "POST /", DESCRIBE_STACKS);
    assert!(reply.starts_with("HTTP/1.1 404") && reply.contains("<html>"), "{reply}");
    assert!(!reply.contains("x-amzn") && !reply.contains("<Code>"), "{reply}");
}

#[test]
fn a_silent_request_stays_open_while_others_are_answered() {
    let sim = Sim::start(deployed(Switches::default()));
    sim.world().inject(Fault::on(DescribeStacks, Effect::Silence).times(1));
    let mut silent = start_request(&sim, "any", "cloudformation", "POST /", "", DESCRIBE_STACKS);
    sim.wait_until("the request is logged", |world| world.requests().count() == 1);
    assert!(send(&sim, "any", "cloudformation", "POST /", DESCRIBE_STACKS).starts_with("HTTP/1.1 200"));
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_repeated_token_leads_to_the_same_page_until_the_fault_ends() {
    for (action, mut input, token) in [
        (ListStackResources, json!({"StackName": "Nodes"}), "NextToken"),
        (DescribeStackEvents, json!({"StackName": "Nodes"}), "NextToken"),
        (ListUpdates, json!({"name": "prod", "nodegroupName": "workers"}), "nextToken"),
    ] {
        let mut world = deployed(Switches::default());
        let healthy = call(&mut world, action, &input).unwrap();
        world.inject(Fault::on(action, Effect::RepeatToken).times(2));
        let first = call(&mut world, action, &input).unwrap();
        input[token] = first[token].as_str().unwrap().into();
        assert_eq!(call(&mut world, action, &input).unwrap(), first);
        assert_eq!(call(&mut world, action, &input).unwrap(), healthy);
    }
}

#[test]
fn an_update_that_exists_may_not_be_found_at_first() {
    let mut world = deployed(Switches::default());
    world.deploy(&nodes().parameter("Tier", "api")).assert_succeeded();
    let id = &world.nodegroup("prod", "workers").updates[0].id;
    let input = json!({"name": "prod", "nodegroupName": "workers", "updateId": id});
    world.inject(Fault::on(DescribeUpdate, Effect::NotFound).times(1));
    assert_eq!(call(&mut world, DescribeUpdate, &input).unwrap_err().code, "ResourceNotFoundException");
    assert_eq!(call(&mut world, DescribeUpdate, &input).unwrap()["update"]["status"], "Successful");
}
