//! The HTTP server on loopback.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::sim::SharedWorld;
use crate::wire::{self, CredentialScope};

/// Runs on a thread and a runtime of its own, so that neither a blocking test nor a paused clock stalls it.
pub(crate) struct Server {
    pub address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(world: Arc<SharedWorld>) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("simulated-aws".into()).spawn(move || {
            runtime.spawn(accept(listener, world));
            _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: std::net::TcpListener, world: Arc<SharedWorld>) {
    let listener = TcpListener::from_std(listener).expect("the listener joins the runtime");
    loop {
        // A client that is killed while it connects is no reason to stop.
        let Ok((stream, _)) = listener.accept().await else { continue };
        _ = stream.set_nodelay(true);
        let world = world.clone();
        let service = service_fn(move |request| respond(world.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error makes hyper close the connection without a reply.
async fn respond(world: Arc<SharedWorld>, request: Request<Incoming>) -> io::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await.map_err(io::Error::other)?.to_bytes());
    let Some(scope) = CredentialScope::of(&request) else { return Ok(wire::unsigned().map(Full::new)) };
    let (action, input) = match wire::decode(scope.service, &request) {
        Ok(call) => call,
        Err(error) => return Ok(wire::encode_error(scope.service, &error).map(Full::new)),
    };
    let latency = world.lock().latency(action);
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let mut world = world.lock();
    let (now, caller) = (world.now(), world.caller_for(&scope.access_key, &scope.region));
    match world.call(now, &caller, action, input) {
        Err(error) if error.is_lost_reply() => Err(io::Error::other(error)),
        answer => Ok(wire::encode(action, answer).map(Full::new)),
    }
}
