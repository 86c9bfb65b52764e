//! The calls that ngplan makes to AWS, as one trait for each service. CloudFormation's are in `stacks`.

use std::collections::BTreeMap;

use super::access::Access;
use super::draining::{Draining, Nodegroups};
use super::error::Reply;
use super::readiness::{Capacity, Kubernetes, Upgrades};
use super::stacks::Stacks;
use crate::model::arn::S3Object;
use crate::model::nodegroup::{Cluster, LaunchTemplate, LaunchTemplateVersions, Live, NodegroupName, Update};
use crate::model::plan::Request;

/// Gives clients for the regions and roles of an app.
pub trait Cloud {
    type Client: Eks
        + LaunchTemplates
        + ParameterStore
        + Stacks
        + Storage
        + Capacity
        + Upgrades
        + Kubernetes
        + Nodegroups
        + Draining;

    async fn client(&self, access: &Access) -> Reply<Self::Client>;
    /// False if `access` has no role, or the user's own credentials stand in for it.
    async fn assumes_role(&self, access: &Access) -> Reply<bool> {
        Ok(access.role.is_some())
    }
    /// The account that `access` acts in.
    async fn account(&self, access: &Access) -> Reply<String>;
    fn default_region(&self) -> Option<String>;
}

pub trait Eks {
    async fn nodegroup(&self, name: &NodegroupName) -> Reply<Live>;
    async fn cluster(&self, name: &str) -> Reply<Cluster>;
    async fn update_ids(&self, name: &NodegroupName) -> Reply<Vec<String>>;
    async fn update(&self, name: &NodegroupName, id: &str) -> Reply<Update>;
    /// Tagging starts no update.
    async fn send(&self, live: &Live, request: &Request, token: &str) -> Reply<Option<Update>>;
}

pub trait LaunchTemplates {
    /// By id. One id that does not exist fails the whole request.
    async fn launch_template_versions(&self, ids: &[String]) -> Reply<BTreeMap<String, LaunchTemplateVersions>>;
    async fn launch_template_data(&self, template: &LaunchTemplate) -> Reply<LaunchTemplateData>;
}

/// One version's data, in the shape that a template gives it. It holds user data, so it has no `Debug`.
pub struct LaunchTemplateData(pub serde_json::Value);

/// The most names that GetParameters takes.
pub const MOST_SSM_NAMES: usize = 10;

pub trait ParameterStore {
    /// Takes [`MOST_SSM_NAMES`] at most. One that does not exist, or is a SecureString, is left out.
    async fn ssm_values(&self, names: &[String]) -> Reply<BTreeMap<String, String>>;
}

pub trait Storage {
    async fn has_object(&self, object: &S3Object) -> Reply<bool>;
    async fn object(&self, object: &S3Object, version: Option<&str>) -> Reply<Vec<u8>>;
    async fn put_object(&self, object: &S3Object, text: &str, encryption: &Encryption) -> Reply<()>;
}

/// The encryption header of an upload. A bucket's policy may require one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Encryption {
    BucketDefault,
    Aes256,
    /// With this key, or else AWS's own.
    Kms(Option<String>),
}
