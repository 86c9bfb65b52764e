//! The SDK's clients, bundled. Each service's file implements its trait for the bundle.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use aws_config::SdkConfig;

use super::config::for_optional_reads;
#[cfg(feature = "cli")]
use super::kubernetes::Clusters;
use super::pace::Pace;
use super::patience::Patience;
use super::protocols;
use super::unmodelled::Service;
use crate::model::nodegroup::Update;
use crate::workflow::cloud::{AwsError, ErrorKind};

/// By id. A finished update never changes, and a plan and its run both read a nodegroup's updates.
pub(super) type FinishedUpdates = Rc<RefCell<BTreeMap<String, Update>>>;

/// The clients of one region and identity.
#[derive(Clone)]
pub struct Client {
    pub(super) eks: aws_sdk_eks::Client,
    /// EKS with a short timeout, for reads that a plan can do without.
    pub(super) optional_eks: aws_sdk_eks::Client,
    pub(super) cloudformation: aws_sdk_cloudformation::Client,
    pub(super) ec2: Rc<Service>,
    pub(super) optional_ec2: Rc<Service>,
    pub(super) ssm: Rc<Service>,
    pub(super) quotas: Rc<Service>,
    pub(super) patience_with_ec2: Rc<Patience<AwsError>>,
    pub(super) patience_with_quotas: Rc<Patience<AwsError>>,
    /// `None` where the Kubernetes checks are not wanted.
    #[cfg(feature = "cli")]
    pub(super) clusters: Option<Rc<Clusters>>,
    #[cfg(feature = "cli")]
    pub(super) s3: aws_sdk_s3::Client,
    pub(super) pace: Rc<Pace>,
    pub(super) finished_updates: FinishedUpdates,
}

impl Client {
    pub fn new(config: &SdkConfig, pace: Rc<Pace>) -> Self {
        let optional = for_optional_reads(config);
        Self {
            eks: aws_sdk_eks::Client::new(config),
            optional_eks: aws_sdk_eks::Client::new(&optional),
            cloudformation: aws_sdk_cloudformation::Client::new(config),
            ec2: Rc::new(Service::new(&protocols::EC2, config)),
            optional_ec2: Rc::new(Service::new(&protocols::EC2, &optional)),
            ssm: Rc::new(Service::new(&protocols::SSM, &optional)),
            quotas: Rc::new(Service::new(&protocols::SERVICE_QUOTAS, &optional)),
            patience_with_ec2: Rc::new(Patience::new(is_unanswered)),
            patience_with_quotas: Rc::new(Patience::new(is_unanswered)),
            #[cfg(feature = "cli")]
            clusters: None,
            #[cfg(feature = "cli")]
            s3: s3_client(config),
            pace,
            finished_updates: Rc::default(),
        }
    }
}

fn is_unanswered(error: &AwsError) -> bool {
    error.kind == ErrorKind::Unavailable
}

#[cfg(feature = "cli")]
fn s3_client(config: &SdkConfig) -> aws_sdk_s3::Client {
    // A custom endpoint seldom has a host name for each bucket.
    let builder = aws_sdk_s3::config::Builder::from(config).force_path_style(config.endpoint_url().is_some());
    aws_sdk_s3::Client::from_conf(builder.build())
}
