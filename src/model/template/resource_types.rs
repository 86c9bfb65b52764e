//! What replaces a resource of each type, and which types keep their attributes otherwise.

use std::collections::HashMap;
use std::sync::LazyLock;

pub const NODEGROUP: &str = "AWS::EKS::Nodegroup";
pub const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
pub const NESTED_STACK: &str = "AWS::CloudFormation::Stack";
pub const CUSTOM_UPDATE: &str = "Custom::NodegroupUpdate";
pub const LATEST_VERSION: &str = "LatestVersionNumber";
pub const DEFAULT_VERSION: &str = "DefaultVersionNumber";

const CLUSTER: &str = "AWS::EKS::Cluster";
const CDK_CLUSTER: &str = "Custom::AWSCDK-EKS-Cluster";

/// Each type's create-only properties, in the format that the file describes. It is indexed at the first lookup.
static CREATE_ONLY: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("create_only.txt").lines().filter(|line| !line.starts_with('#'));
    let mut table: HashMap<_, _> = rows.map(|row| row.split_once(' ').unwrap_or((row, ""))).collect();
    // The CDK's cluster has no schema. Whether the marked ones replace it depends on the version of its handler.
    table.insert(
        CDK_CLUSTER,
        "Config.name Config.roleArn ?Config.accessConfig.bootstrapClusterCreatorAdminPermissions \
         ?Config.bootstrapSelfManagedAddons ?Config.resourcesVpcConfig.securityGroupIds \
         ?Config.resourcesVpcConfig.subnetIds",
    );
    table
});

/// A type for which ngplan knows what replaces it. That says nothing of what an update in place does to its
/// attributes: an SSM parameter's `Value` changes, and so does the revision in a Batch job definition's `Ref`.
#[derive(Clone, Copy)]
pub struct KnownType {
    name: &'static str,
    create_only: &'static str,
}

pub struct CreateOnly {
    /// Dotted. `*` is any item of a list.
    pub path: &'static str,
    /// False if only some changes to it replace the resource.
    pub always_replaces: bool,
}

pub fn known_type(name: &str) -> Option<KnownType> {
    let (name, create_only) = CREATE_ONLY.get_key_value(name)?;
    Some(KnownType { name, create_only })
}

impl KnownType {
    pub fn create_only(self) -> impl Iterator<Item = CreateOnly> {
        self.create_only.split_ascii_whitespace().map(move |word| match word.strip_prefix('?') {
            Some(path) => CreateOnly { path, always_replaces: false },
            None => {
                // The schema calls this create-only, but EKS can add encryption to a cluster that exists.
                let is_disputed = self.name == CLUSTER && word == "EncryptionConfig";
                CreateOnly { path: word, always_replaces: !is_disputed }
            }
        })
    }
}

/// Whether a replacement surely changes an attribute, or `Ref` for `None`. An image's `Arn` and `ImageId` are its own,
/// but a new network interface may well have the `VpcId` of the old one.
pub fn changes_when_replaced(type_name: &str, attribute: Option<&str>) -> bool {
    if stable_type(type_name).is_some() {
        return true;
    }
    // A custom resource, for one, may give its replacement any attributes.
    if known_type(type_name).is_none() {
        return false;
    }
    let Some(attribute) = attribute else { return true };
    let owner = attribute.strip_suffix("Arn").or_else(|| attribute.strip_suffix("Id"));
    owner.is_some_and(|owner| type_name.ends_with(owner))
}

/// A type that feeds nodegroups, and whose `Ref` and attributes stay the same unless it is replaced. Its create-only
/// properties hold no secrets. Property paths are dotted.
pub struct StableType {
    name: &'static str,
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

const STABLE: &[StableType] = &[
    plain(NODEGROUP),
    StableType { id_attribute: Some("LaunchTemplateId"), ..plain(LAUNCH_TEMPLATE) },
    StableType { named_by: Some("RoleName"), ..plain("AWS::IAM::Role") },
    plain("AWS::IAM::InstanceProfile"),
    StableType { named_by: Some("KeyName"), ..plain("AWS::EC2::KeyPair") },
    StableType { id_attribute: Some("GroupName"), ..plain("AWS::EC2::PlacementGroup") },
    StableType { id_attribute: Some("GroupId"), ..plain("AWS::EC2::SecurityGroup") },
    StableType { id_attribute: Some("VpcId"), ..plain("AWS::EC2::VPC") },
    StableType { id_attribute: Some("SubnetId"), ..plain("AWS::EC2::Subnet") },
    StableType { id_attribute: Some("KeyId"), ..plain("AWS::KMS::Key") },
    StableType { named_by: Some("Name"), kubernetes_version: Some("Version"), ..plain(CLUSTER) },
    StableType { named_by: Some("Config.name"), kubernetes_version: Some("Config.version"), ..plain(CDK_CLUSTER) },
];

pub fn stable_type(name: &str) -> Option<&'static StableType> {
    STABLE.iter().find(|stable| stable.name == name)
}

pub fn is_tag_property(name: &str) -> bool {
    matches!(name, "Tags" | "tags" | "TagSpecifications")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::model::nodegroup::Property;
    use crate::model::plan::Kind;

    /// A stable type that the table lacked would seem never to be replaced.
    #[test]
    fn every_stable_type_is_in_the_table() {
        for stable in STABLE {
            assert!(known_type(stable.name).is_some(), "{}", stable.name);
        }
    }

    #[test]
    fn the_property_table_agrees_with_the_nodegroups_schema() {
        let in_schema: BTreeSet<_> = known_type(NODEGROUP).unwrap().create_only().map(|it| it.path).collect();
        let replacing = Property::all().filter(|property| property.kind() == Kind::Replacement);
        assert_eq!(in_schema, replacing.map(Property::name).collect());
    }
}
