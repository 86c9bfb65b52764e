use std::io::{Read, Write};
use std::net::TcpStream;

use ngplan_sim::*;

/// The raw reply to one request; empty if the connection was dropped.
pub fn send(sim: &Sim, access_key: &str, service: &str, request_line: &str, body: &str) -> String {
    send_with_headers(sim, access_key, service, request_line, "", body)
}

/// Each header ends with `\r\n`.
pub fn send_with_headers(
    sim: &Sim,
    access_key: &str,
    service: &str,
    request_line: &str,
    headers: &str,
    body: &str,
) -> String {
    let mut reply = String::new();
    start_request(sim, access_key, service, request_line, headers, body).read_to_string(&mut reply).unwrap();
    reply
}

/// Sends a request, and leaves its reply unread.
pub fn start_request(
    sim: &Sim,
    access_key: &str,
    service: &str,
    request_line: &str,
    headers: &str,
    body: &str,
) -> TcpStream {
    let mut stream = TcpStream::connect(sim.endpoint().trim_start_matches("http://")).unwrap();
    let scope = format!("{access_key}/20270101/eu-west-1/{service}/aws4_request");
    let request = format!(
        "{request_line} HTTP/1.1\r\n{headers}host: sim\r\nconnection: close\r\ncontent-length: {}\r\n\
         authorization: AWS4-HMAC-SHA256 Credential={scope}, Signature=0\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[test]
fn a_lost_reply_drops_the_connection_after_acting() {
    let sim = Sim::start(World::default());
    sim.world().add_cluster("prod", "1.33");
    sim.world().add_nodegroup(NodegroupSeed::new("prod", "web"));
    sim.world().hold_rolls();
    sim.world().inject(Fault::on_any(Effect::LoseReply).times(1));
    let update = || send(&sim, "any", "eks", "POST /clusters/prod/node-groups/web/update-version", "{}");
    assert_eq!(update(), "");
    sim.wait_until_rolling("prod", "web");
    assert!(update().contains("x-amzn-errortype: ResourceInUseException"));
}

#[test]
fn an_assumed_role_acts_in_its_own_account() {
    let sim = Sim::start(World::default());
    sim.world().within(&Environment::new("444455556666", "eu-west-1"), |world| world.add_cluster("prod", "1.33"));
    assert!(send(&sim, "any", "eks", "GET /clusters/prod", "").starts_with("HTTP/1.1 404"));

    let assume = "Action=AssumeRole&RoleSessionName=test&RoleArn=arn:aws:iam::444455556666:role/lookup";
    let reply = send(&sim, "any", "sts", "POST /", assume);
    let key = reply.split_once("<AccessKeyId>").unwrap().1.split_once('<').unwrap().0;
    assert!(send(&sim, key, "eks", "GET /clusters/prod", "").starts_with("HTTP/1.1 200"));
    assert_eq!(sim.world().log()[2].caller.role.as_deref(), Some("arn:aws:iam::444455556666:role/lookup"));
}

#[test]
fn an_object_comes_back_as_it_was_put() {
    let sim = Sim::start(World::default());
    sim.world().add_bucket("templates");
    send(&sim, "any", "s3", "PUT /templates/a%20b/c.yaml?x-id=PutObject", "café");
    assert_eq!(sim.world().object("templates", "a b/c.yaml"), Some("café"));
    assert!(send(&sim, "any", "s3", "GET /templates/a%20b/c.yaml", "").ends_with("café"));
    assert!(send(&sim, "any", "s3", "HEAD /templates/other", "").starts_with("HTTP/1.1 404"));
}
