//! Which properties replace a resource of each type, and which attributes a replacement changes.

use std::sync::LazyLock;

use super::names::{CDK_CLUSTER, CLUSTER};
use super::stable::stable_type;
use crate::model::template::lookup_table::LookupTable;

/// Each type's create-only properties, in the format that the file describes. It is indexed at the first lookup.
static CREATE_ONLY: LazyLock<LookupTable<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("../create_only.txt").lines().filter(|line| !line.starts_with('#'));
    let mut table: LookupTable<_, _> = rows.map(|row| row.split_once(' ').unwrap_or((row, ""))).collect();
    // The CDK's cluster has no schema. Whether the properties marked with `?` replace it depends on the version of
    // its handler.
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
    /// The dotted path of the property, in which `*` is any item of a list.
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
        self.create_only.split_ascii_whitespace().map(move |word| self.read_property(word))
    }

    fn read_property(self, word: &'static str) -> CreateOnly {
        if let Some(path) = word.strip_prefix('?') {
            return CreateOnly { path, always_replaces: false };
        }
        // The schema calls this create-only, but EKS can add encryption to a cluster that exists.
        let is_disputed = self.name == CLUSTER && word == "EncryptionConfig";
        CreateOnly { path: word, always_replaces: !is_disputed }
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
    // `Arn`, `Id` and a name such as `ImageId` on an `AWS::ImageBuilder::Image` identify the resource itself.
    let owner = attribute.strip_suffix("Arn").or_else(|| attribute.strip_suffix("Id"));
    owner.is_some_and(|owner| type_name.ends_with(owner))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::model::nodegroup::Property;
    use crate::model::plan::Kind;
    use crate::model::template::resource_types::names::NODEGROUP;
    use crate::model::template::resource_types::stable::STABLE;

    /// A stable type that the table lacked would seem never to be replaced.
    #[test]
    fn every_stable_type_is_in_the_table() {
        for stable in STABLE {
            assert!(known_type(stable.name).is_some(), "{}", stable.name);
        }
    }

    #[test]
    fn the_property_table_agrees_with_the_nodegroups_schema() {
        let in_schema: BTreeSet<_> =
            known_type(NODEGROUP).unwrap().create_only().map(|property| property.path).collect();
        let replacing = Property::all().filter(|property| property.kind() == Kind::Replacement);
        assert_eq!(in_schema, replacing.map(Property::name).collect());
    }
}
