//! The only place that imports an SDK.

#[cfg(feature = "cli")]
mod accounts;
mod change_set;
mod cloudformation;
mod ec2;
mod eks;
mod eks_settings;
#[cfg(feature = "cli")]
mod identity;
#[cfg(feature = "cli")]
mod role;
#[cfg(feature = "cli")]
mod s3;
mod ssm;
mod unmodelled;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, ConfigLoader, SdkConfig};
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_eks::config::http::HttpResponse;
use aws_sdk_eks::error::{ProvideErrorMetadata, SdkError};
use tokio::time::Instant;

use crate::workflow::cloud::{AwsError, ErrorKind, Reply};
#[cfg(feature = "cli")]
pub use accounts::Accounts;
use unmodelled::Service;

/// The clients of one region and identity.
#[derive(Clone)]
pub struct Client {
    eks: aws_sdk_eks::Client,
    cloudformation: aws_sdk_cloudformation::Client,
    ec2: Rc<Service>,
    optional_ec2: Rc<Service>,
    ssm: Rc<Service>,
    #[cfg(feature = "cli")]
    s3: aws_sdk_s3::Client,
    pace: Rc<Pace>,
}

/// Several times as long as a slow CreateChangeSet takes to answer.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(15);
/// For a request with all of its attempts. The pauses between eight throttled ones add up to 21 seconds at most.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(35);

/// The SDK's usual configuration, with more patience for throttling, and none for a connection that hangs.
pub fn config_loader() -> ConfigLoader {
    let attempts = std::env::var("AWS_MAX_ATTEMPTS").ok().and_then(|text| text.parse().ok()).filter(|&n| n > 0);
    let retry = RetryConfig::standard()
        .with_max_attempts(attempts.unwrap_or(8))
        .with_initial_backoff(Duration::from_millis(200))
        .with_max_backoff(Duration::from_secs(5));
    let timeouts =
        TimeoutConfig::builder().operation_attempt_timeout(ATTEMPT_TIMEOUT).operation_timeout(REQUEST_TIMEOUT).build();
    aws_config::defaults(BehaviorVersion::latest()).retry_config(retry).timeout_config(timeouts)
}

impl Client {
    pub fn new(config: &SdkConfig, pace: Rc<Pace>) -> Self {
        Self {
            eks: aws_sdk_eks::Client::new(config),
            cloudformation: aws_sdk_cloudformation::Client::new(config),
            ec2: Rc::new(Service::new(&ec2::PROTOCOL, config)),
            optional_ec2: Rc::new(Service::optional(&ec2::PROTOCOL, config)),
            ssm: Rc::new(Service::optional(&ssm::PROTOCOL, config)),
            #[cfg(feature = "cli")]
            s3: s3::client(config),
            pace,
        }
    }
}

/// One overall request rate. AWS publishes none for these APIs; this one stays within 40 a second.
#[derive(Default)]
pub struct Pace {
    next: Cell<Option<Instant>>,
}

impl Pace {
    const SPACING: Duration = Duration::from_millis(28);
    const BURST: u32 = 4;

    async fn request<T, E>(
        &self,
        action: &'static str,
        request: impl Future<Output = Result<T, SdkError<E, HttpResponse>>>,
    ) -> Reply<T>
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let now = Instant::now();
        let slot = self.next.get().map_or(now, |next| next.max(now));
        self.next.set(Some(slot + Self::SPACING));
        tokio::time::sleep((slot - now).saturating_sub(Self::SPACING * (Self::BURST - 1))).await;
        tracing::debug!(action, "request");
        // SDK futures are tens of kilobytes, and every caller's future would hold one.
        Box::pin(request).await.map_err(|error| translate(action, &error))
    }
}

/// The SDK's paginators would bypass the request rate. `page` gives its items and the next token.
async fn all_pages<T>(
    action: &'static str,
    mut page: impl AsyncFnMut(Option<String>) -> Reply<(Vec<T>, Option<String>)>,
) -> Reply<Vec<T>> {
    let (mut all, mut token) = page(None).await?;
    let mut followed = BTreeSet::new();
    while let Some(next) = token {
        if !followed.insert(next.clone()) {
            let message = "the answer leads back to a page that was already read".into();
            return Err(AwsError { action, kind: ErrorKind::Unavailable, message });
        }
        let (items, after) = page(Some(next)).await?;
        all.extend(items);
        token = after;
    }
    Ok(all)
}

fn translate<E>(action: &'static str, error: &SdkError<E, HttpResponse>) -> AwsError
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    if let SdkError::ServiceError(context) = error {
        let (code, message) = (error.code().unwrap_or_default(), error.message().unwrap_or_default());
        return AwsError::from_response(action, context.raw().status().as_u16(), code, message);
    }
    let causes = || std::iter::successors(Some(error as &(dyn std::error::Error + 'static)), |cause| cause.source());
    let message = causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
    let lacks_credentials = causes().any(|cause| cause.is::<CredentialsError>());
    // A role's session is renewed in the middle of some other request.
    if let Some(error) = causes().find_map(|cause| cause.downcast_ref::<AwsError>()) {
        return error.clone();
    }
    // A profile's own role is assumed by the SDK, which gives only its text.
    if lacks_credentials && message.contains("sts:AssumeRole") {
        let message = causes().last().map(ToString::to_string).unwrap_or_default();
        return AwsError { action: "sts:AssumeRole", kind: ErrorKind::Denied, message };
    }
    let kind = if lacks_credentials { ErrorKind::NoCredentials } else { ErrorKind::Unavailable };
    AwsError { action, kind, message }
}

fn incomplete(action: &'static str) -> AwsError {
    AwsError { action, kind: ErrorKind::Unavailable, message: "the answer lacks a required field".into() }
}
