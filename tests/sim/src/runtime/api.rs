//! The Lambda Runtime API (2018-06-01), as one process sees it.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use hyper::body::Bytes;
use hyper::{Request, Response};

use super::{TICK, locked};
use crate::Invocation;
use crate::server::Responder;

/// What passes between a process and its supervisor.
#[derive(Default)]
pub(super) struct Mailbox {
    /// With its deadline by the wall clock, which a world may have run ahead of.
    pub next: Option<(Invocation, SystemTime)>,
    pub result: Option<Result<(), String>>,
}

impl Responder for Arc<Mutex<Mailbox>> {
    async fn respond(self, request: Request<Bytes>) -> io::Result<Response<Bytes>> {
        let path = request.uri().path().strip_prefix("/2018-06-01/runtime/").unwrap_or_default();
        let result = match (request.method().as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["invocation", "next"]) => return next(&self).await,
            ("POST", ["invocation", _, "response"]) => Ok(()),
            ("POST", ["invocation", _, "error"] | ["init", "error"]) => {
                Err(String::from_utf8_lossy(request.body()).into())
            }
            _ => return Response::builder().status(404).body(Bytes::new()).map_err(io::Error::other),
        };
        locked(&self).result = Some(result);
        Response::builder().status(202).body(r#"{"status":"OK"}"#.into()).map_err(io::Error::other)
    }
}

async fn next(mailbox: &Mutex<Mailbox>) -> io::Result<Response<Bytes>> {
    let (invocation, deadline) = loop {
        let next = locked(mailbox).next.take();
        match next {
            Some(next) => break next,
            None => tokio::time::sleep(TICK).await,
        }
    };
    let deadline = deadline.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO);
    Response::builder()
        .header("content-type", "application/json")
        .header("lambda-runtime-aws-request-id", &invocation.request_id)
        .header("lambda-runtime-deadline-ms", deadline.as_millis().to_string())
        .header("lambda-runtime-invoked-function-arn", &invocation.function_arn)
        .header("lambda-runtime-trace-id", invocation.trace_header())
        .body(invocation.payload.to_string().into())
        .map_err(io::Error::other)
}
