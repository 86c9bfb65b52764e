//! Clusters and their upgrades.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::InsightSeed;
use super::releases::minor;
use crate::error::Answer;
use crate::{ApiError, Environment, World};

#[derive(Clone, Debug)]
pub struct Cluster {
    pub environment: Environment,
    pub name: String,
    pub version: String,
    /// The version that a running upgrade leads to, and when it ends.
    pub upgrade: Option<(String, Duration)>,
    pub(super) created_at: Duration,
    /// The version of each add-on.
    pub(super) addons: BTreeMap<String, String>,
    pub(super) insights: Vec<InsightSeed>,
    endpoint_access: Option<EndpointAccess>,
}

/// What DescribeCluster says about who can reach the Kubernetes API. It does not keep anyone out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EndpointAccess {
    pub public: bool,
    pub private: bool,
    pub public_cidrs: Vec<String>,
}

impl Default for EndpointAccess {
    fn default() -> Self {
        Self { public: true, private: false, public_cidrs: vec!["0.0.0.0/0".into()] }
    }
}

impl Cluster {
    pub fn arn(&self) -> String {
        self.environment.arn("eks", &format!("cluster/{}", self.name))
    }
}

impl World {
    pub fn add_cluster(&mut self, name: &str, version: &str) {
        self.create_cluster(&self.home.clone(), name, version).expect("the cluster can be created");
    }

    pub fn cluster(&self, name: &str) -> &Cluster {
        &self.eks.clusters[self.find_cluster(&self.home, name).expect("the cluster exists")]
    }

    pub fn set_endpoint_access(&mut self, cluster: &str, access: EndpointAccess) {
        self.cluster_mut(cluster).endpoint_access = Some(access);
    }

    pub(super) fn cluster_mut(&mut self, name: &str) -> &mut Cluster {
        let index = self.find_cluster(&self.home, name).expect("the cluster exists");
        &mut self.eks.clusters[index]
    }

    pub(super) fn requested_cluster(&self, environment: &Environment, input: &Value) -> Result<&Cluster, ApiError> {
        Ok(&self.eks.clusters[self.find_cluster(environment, input["clusterName"].as_str().unwrap_or_default())?])
    }

    /// Starts someone else's upgrade of the control plane.
    pub fn start_cluster_upgrade(&mut self, name: &str, version: &str) -> Result<(), ApiError> {
        self.upgrade_cluster(&self.home.clone(), name, version).map(drop)
    }

    pub(crate) fn find_cluster(&self, environment: &Environment, name: &str) -> Result<usize, ApiError> {
        let found = self.eks.clusters.iter().position(|it| it.name == name && it.environment == *environment);
        found.ok_or_else(|| ApiError::not_found(format!("No cluster found for name: {name}.")))
    }

    pub(crate) fn create_cluster(
        &mut self,
        environment: &Environment,
        name: &str,
        version: &str,
    ) -> Result<(), ApiError> {
        if self.find_cluster(environment, name).is_ok() {
            return Err(ApiError::in_use(format!("Cluster already exists with name: {name}")));
        }
        self.eks.clusters.push(Cluster {
            environment: environment.clone(),
            name: name.into(),
            version: version.into(),
            upgrade: None,
            created_at: self.now(),
            addons: BTreeMap::new(),
            insights: Vec::new(),
            endpoint_access: None,
        });
        Ok(())
    }

    /// Returns when the upgrade ends.
    pub(crate) fn upgrade_cluster(
        &mut self,
        environment: &Environment,
        name: &str,
        version: &str,
    ) -> Result<Duration, ApiError> {
        let index = self.find_cluster(environment, name)?;
        let cluster = &self.eks.clusters[index];
        if cluster.upgrade.is_some() {
            return Err(ApiError::in_use(format!("Cluster {name} already has an update in progress")));
        }
        if minor(version) != minor(&cluster.version).map(|current| current + 1) {
            let from = &cluster.version;
            let message = format!("Unsupported Kubernetes minor version update from {from} to {version}");
            return Err(ApiError::invalid_parameter(message));
        }
        let due = self.wake_after(self.timing.cluster_update);
        self.eks.clusters[index].upgrade = Some((version.into(), due));
        Ok(due)
    }

    pub(super) fn finish_cluster_upgrades(&mut self) {
        let now = self.now();
        for cluster in &mut self.eks.clusters {
            if let Some((version, _)) = cluster.upgrade.take_if(|(_, due)| *due <= now) {
                cluster.version = version;
            }
        }
    }

    pub(crate) fn list_clusters(&self, environment: &Environment, input: &Value) -> Answer {
        let own = self.eks.clusters.iter().filter(|cluster| cluster.environment == *environment);
        let names: Vec<&String> = own.map(|cluster| &cluster.name).collect();
        let (names, next_token) = self.eks_page(&names, input)?;
        Ok(json!({"clusters": names, "nextToken": next_token}))
    }

    pub(crate) fn describe_cluster(&self, environment: &Environment, input: &Value) -> Answer {
        let cluster = &self.eks.clusters[self.find_cluster(environment, input["name"].as_str().unwrap_or_default())?];
        let endpoint = self
            .cluster_endpoint(&(environment.clone(), cluster.name.clone()))
            .map_err(|error| ApiError::new(500, "ServerException", format!("The API server did not start: {error}")))?;
        let access = cluster.endpoint_access.clone().unwrap_or_default();
        Ok(json!({"cluster": {
            "name": cluster.name,
            "arn": cluster.arn(),
            "createdAt": self.timestamp(cluster.created_at),
            "version": cluster.version,
            "status": if cluster.upgrade.is_some() { "UPDATING" } else { "ACTIVE" },
            "endpoint": endpoint.url,
            "certificateAuthority": {"data": STANDARD.encode(endpoint.ca_pem)},
            "resourcesVpcConfig": {
                "endpointPublicAccess": access.public,
                "endpointPrivateAccess": access.private,
                "publicAccessCidrs": access.public_cidrs,
            },
        }}))
    }
}
