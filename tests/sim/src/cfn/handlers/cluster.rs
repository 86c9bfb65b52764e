//! AWS::EKS::Cluster, and the CDK's custom resource for a cluster.

use super::{Site, Started, Wait};
use crate::World;
use crate::cfn::Resource;

const DEFAULT_VERSION: &str = "1.33";

fn version(cluster: &Resource) -> Option<&str> {
    cluster.properties["Version"].as_str().or(cluster.properties["Config"]["version"].as_str())
}

fn cdk_name(cluster: &Resource) -> Option<&str> {
    cluster.properties["Config"]["name"].as_str()
}

impl World {
    pub(super) fn create_cluster_resource(&mut self, site: &Site, new: &mut Resource) -> Started {
        let name = cdk_name(new).map_or_else(|| self.name_for(site, new), Into::into);
        self.create_cluster(site.environment(), &name, version(new).unwrap_or(DEFAULT_VERSION))
            .map_err(|error| self.eks_failure(&error))?;
        new.attributes.insert("Arn".into(), site.environment().arn("eks", &format!("cluster/{name}")));
        new.physical_id = name;
        Ok(Wait::Nothing)
    }

    /// A cluster cannot go back, so the rollback of an upgrade fails.
    pub(super) fn update_cluster_resource(&mut self, site: &Site, old: &Resource, new: &mut Resource) -> Started {
        if cdk_name(old) != cdk_name(new) {
            return self.create_cluster_resource(site, new);
        }
        let Some(wanted) = version(new).filter(|wanted| Some(*wanted) != version(old)) else {
            return Ok(Wait::Nothing);
        };
        let index =
            self.find_cluster(site.environment(), &new.physical_id).map_err(|error| self.eks_failure(&error))?;
        if self.eks.clusters[index].version == wanted {
            return Ok(Wait::Nothing);
        }
        let due = self.upgrade_cluster(site.environment(), &new.physical_id, wanted);
        due.map(Wait::Until).map_err(|error| self.eks_failure(&error))
    }
}
