//! Sending a command to a running server.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use ngplan_sim::CONTROL_PATH;
use serde_json::json;

const REMEDY: &str = "run `sim start`, and paste what it prints into this shell";

/// Returns what the command prints.
pub fn send(words: &[String]) -> Result<String, String> {
    let endpoint = std::env::var("AWS_ENDPOINT_URL").unwrap_or_default();
    let Some(port) = endpoint.strip_prefix("http://127.0.0.1:").and_then(|port| port.parse().ok()) else {
        return Err(format!("AWS_ENDPOINT_URL is not of the form http://127.0.0.1:PORT; {REMEDY}"));
    };
    let reply = post(port, &json!(words).to_string()).map_err(|error| format!("{endpoint}: {error}; {REMEDY}"))?;
    let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
    match head.split(' ').nth(1) {
        Some("200") => Ok(body.into()),
        Some("400") => Err(body.into()),
        _ => Err(format!("{endpoint} is not the simulator; {REMEDY}")),
    }
}

/// In HTTP/1.0 a reply is never chunked, and ends when the connection closes.
fn post(port: u16, body: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    write!(stream, "POST {CONTROL_PATH} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    Ok(reply)
}
