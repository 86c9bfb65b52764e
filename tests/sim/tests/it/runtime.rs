use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use ngplan_sim::*;
use serde_json::Value;

use crate::custom_resources::{custom, response};

/// The body of the reply.
fn http(address: &str, request_line: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let length = body.len();
    write!(stream, "{request_line} HTTP/1.1\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply.split_once("\r\n\r\n").unwrap().1.into()
}

/// The test binary doubles as the function. It hangs on a size of 0.
#[test]
#[ignore = "runs only as a child of the other tests"]
fn function() {
    let Ok(runtime) = std::env::var("AWS_LAMBDA_RUNTIME_API") else { return };
    let endpoint = std::env::var("AWS_ENDPOINT_URL").unwrap();
    loop {
        let event: Value =
            serde_json::from_str(&http(&runtime, "GET /2018-06-01/runtime/invocation/next", "")).unwrap();
        println!("got {}", event["RequestType"]);
        if event["ResourceProperties"]["Size"] == "0" {
            std::thread::sleep(Duration::from_secs(60));
        }
        let target = event["ResponseURL"].as_str().unwrap().strip_prefix(&endpoint).unwrap();
        http(endpoint.trim_start_matches("http://"), &format!("PUT {target}"), &response(&event, "SUCCESS", "it"));
        http(&runtime, "POST /2018-06-01/runtime/invocation/any/response", "null");
    }
}

fn provider() -> Function {
    let function = Function::new("provider", std::env::current_exe().unwrap());
    function.arg("runtime::function").arg("--ignored").arg("--nocapture")
}

#[test]
fn a_binary_serves_a_stack() {
    let sim = Sim::start(World::default());
    let function = sim.run_function(provider());
    sim.deploy(&custom(function.arn(), 1)).assert_succeeded();
    sim.deploy(&custom(function.arn(), 2)).assert_succeeded();
    sim.wait_until("the update is logged", |_| function.logs().contains("got \"Update\""));
}

#[test]
fn a_crash_and_a_timeout_are_both_retried() {
    let sim = Sim::start(World::default());
    let function = sim.run_function(provider().timeout(Duration::from_secs(1)));
    sim.world().start_deployment(&custom(function.arn(), 0)).unwrap();
    sim.wait_until("the function is killed", |_| function.crash() == 1);
    sim.wait_until("the third attempt is queued", |world| world.invocations().len() == 3);
    let states: Vec<_> = sim.world().invocations().iter().map(|it| it.state.clone()).collect();
    assert_eq!(states[..2], [InvocationState::Failed("Runtime.ExitError".into()), InvocationState::TimedOut]);
}
