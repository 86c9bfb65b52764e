//! The Lambda function behind `Custom::NodegroupUpdate`. The logic is in the `ngplan` library.

mod host;

use lambda_runtime::{Error, LambdaEvent, service_fn};
use ngplan::Provider;
use serde_json::Value as Json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use host::Clients;

#[cfg(panic = "abort")]
compile_error!("a panic must unwind, so that CloudFormation still gets an answer");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    // The level is fixed: below it, the runtime and the HTTP client log events and URLs whole.
    let levels = Targets::new().with_default(Level::WARN).with_target("ngplan", Level::INFO);
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry().with(json).with(levels).init();

    let provider = Provider::from_env().await;
    let clients = Clients::new(&provider)?;
    // A typed event that failed to parse would never reach the handler, and so never be answered.
    let serve = async |event: LambdaEvent<Json>| provider.handle(&event.payload, &clients.host(&event.context)).await;
    lambda_runtime::run(service_fn(&serve)).await
}
