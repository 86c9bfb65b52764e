//! The types that feed nodegroups, and whose `Ref` and attributes stay the same unless the resource is replaced.

use super::names::{CDK_CLUSTER, CLUSTER, LAUNCH_TEMPLATE, NODEGROUP, ROLE, SECURITY_GROUP, SUBNET};

/// The create-only properties of these types hold no secrets. The paths of properties are dotted.
pub struct StableType {
    pub(super) name: &'static str,
    /// The property that `Ref` returns, when it is set.
    pub named_by: Option<&'static str>,
    /// The attribute that equals `Ref`.
    pub id_attribute: Option<&'static str>,
    /// Where a cluster keeps its Kubernetes version.
    pub kubernetes_version: Option<&'static str>,
}

const fn plain(name: &'static str) -> StableType {
    StableType { name, named_by: None, id_attribute: None, kubernetes_version: None }
}

pub(super) const STABLE: &[StableType] = &[
    plain(NODEGROUP),
    StableType { id_attribute: Some("LaunchTemplateId"), ..plain(LAUNCH_TEMPLATE) },
    StableType { named_by: Some("RoleName"), ..plain(ROLE) },
    plain("AWS::IAM::InstanceProfile"),
    StableType { named_by: Some("KeyName"), ..plain("AWS::EC2::KeyPair") },
    StableType { id_attribute: Some("GroupName"), ..plain("AWS::EC2::PlacementGroup") },
    StableType { id_attribute: Some("GroupId"), ..plain(SECURITY_GROUP) },
    StableType { id_attribute: Some("VpcId"), ..plain("AWS::EC2::VPC") },
    StableType { id_attribute: Some("SubnetId"), ..plain(SUBNET) },
    StableType { id_attribute: Some("KeyId"), ..plain("AWS::KMS::Key") },
    StableType { named_by: Some("Name"), kubernetes_version: Some("Version"), ..plain(CLUSTER) },
    StableType { named_by: Some("Config.name"), kubernetes_version: Some("Config.version"), ..plain(CDK_CLUSTER) },
];

pub fn stable_type(name: &str) -> Option<&'static StableType> {
    STABLE.iter().find(|stable| stable.name == name)
}
