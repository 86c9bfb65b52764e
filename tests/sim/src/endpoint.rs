//! The one endpoint that serves every simulated service.

use std::io;
use std::sync::Arc;

use hyper::body::Bytes;
use hyper::header::CONTENT_TYPE;
use hyper::{Request, Response};

use crate::server::Responder;
use crate::sim::SharedWorld;
use crate::wire::{self, CredentialScope};
use crate::{Action, Caller};

impl Responder for Arc<SharedWorld> {
    async fn respond(self, request: Request<Bytes>) -> io::Result<Response<Bytes>> {
        let scope = CredentialScope::of(&request);
        let (action, input) = match (wire::decode_response_put(&request), &scope) {
            (Some(input), _) => (Action::PutResponse, input),
            (None, None) => return Ok(wire::unsigned()),
            (None, Some(scope)) => match wire::decode(scope.service, &request) {
                Ok(call) => call,
                Err(error) => return Ok(wire::encode_error(scope.service, &error)),
            },
        };
        let latency = self.lock().latency(action);
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        let answer = {
            let mut world = self.lock();
            let caller = match scope {
                Some(scope) => world.caller_for(&scope.access_key, &scope.region),
                None => Caller::client(world.home().clone()),
            };
            let now = world.now();
            world.call(now, &caller, action, input)
        };
        match answer {
            Err(error) if error.is_silence() => std::future::pending().await,
            Err(error) if error.is_lost_reply() => Err(io::Error::other(error)),
            Err(error) if error.is_bare_status() => proxy_page(error.status),
            answer => Ok(wire::encode(action, answer)),
        }
    }
}

/// It has none of AWS's headers, not even a request id.
fn proxy_page(status: u16) -> io::Result<Response<Bytes>> {
    let page =
        format!("<html>\n<head><title>{status}</title></head>\n<body><h1>{status}</h1><hr>proxy</body>\n</html>\n");
    Response::builder().status(status).header(CONTENT_TYPE, "text/html").body(page.into()).map_err(io::Error::other)
}
