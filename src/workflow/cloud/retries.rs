//! Repeats a request to a cluster. The SDK does this for AWS, and the Kubernetes client is told not to.

use std::time::Duration;

use tokio::time::Instant;

use super::poll::Poll;
use crate::model::kubernetes::ClusterError;

/// How long a run keeps asking a cluster whose answers fail. It asks between its writes too, and one dropped
/// connection must not stop it there.
pub const FAILED_REQUESTS_LIMIT: Duration = Duration::from_secs(10);

/// No new try begins after a failure that comes later than `limit`.
pub async fn with_retries<T>(
    limit: Duration,
    request: impl AsyncFn() -> Result<T, ClusterError>,
) -> Result<T, ClusterError> {
    let started = Instant::now();
    let mut poll = Poll::new();
    loop {
        match request().await {
            Err(error) if error.may_pass() && started.elapsed() < limit => poll.pause().await,
            result => return result,
        }
    }
}
