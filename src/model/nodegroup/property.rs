//! The property table.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Kind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Property {
    Version,
    ReleaseVersion,
    LaunchTemplateVersion,
    /// Which launch template it is, as opposed to which version of it.
    LaunchTemplate,
    Labels,
    Taints,
    ScalingConfig,
    UpdateConfig,
    NodeRepairConfig,
    WarmPoolConfig,
    ForceUpdateEnabled,
    Tags,
    /// Not written on the nodegroup: CloudFormation passes the stack's tags on to it.
    StackTags,
    /// One that needs no code of its own, or that the table does not have.
    Other(Cow<'static, str>),
}

const fn create_only(name: &'static str) -> (Property, &'static str, Kind) {
    (Property::Other(Cow::Borrowed(name)), name, Kind::Replacement)
}

static TABLE: [(Property, &str, Kind); 22] = [
    (Property::Version, "Version", Kind::Version),
    (Property::ReleaseVersion, "ReleaseVersion", Kind::Version),
    (Property::LaunchTemplateVersion, "LaunchTemplate.Version", Kind::Version),
    (Property::LaunchTemplate, "LaunchTemplate", Kind::Version),
    (Property::Labels, "Labels", Kind::Config),
    (Property::Taints, "Taints", Kind::Config),
    (Property::ScalingConfig, "ScalingConfig", Kind::Config),
    (Property::UpdateConfig, "UpdateConfig", Kind::Config),
    (Property::NodeRepairConfig, "NodeRepairConfig", Kind::Config),
    (Property::WarmPoolConfig, "WarmPoolConfig", Kind::Config),
    (Property::ForceUpdateEnabled, "ForceUpdateEnabled", Kind::Config),
    (Property::Tags, "Tags", Kind::Tags),
    (Property::StackTags, "StackTags", Kind::Tags),
    create_only("AmiType"),
    create_only("CapacityType"),
    create_only("ClusterName"),
    create_only("DiskSize"),
    create_only("InstanceTypes"),
    create_only("NodeRole"),
    create_only("NodegroupName"),
    create_only("RemoteAccess"),
    create_only("Subnets"),
];

impl Property {
    pub fn all() -> impl Iterator<Item = &'static Property> {
        TABLE.iter().map(|(property, ..)| property)
    }

    pub fn named(name: &str) -> Self {
        let row = TABLE.iter().find(|row| row.1 == name);
        row.map_or_else(|| Self::Other(name.to_owned().into()), |row| row.0.clone())
    }

    fn row(&self) -> Option<&'static (Property, &'static str, Kind)> {
        TABLE.iter().find(|row| row.0 == *self)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Other(name) => name,
            _ => self.row().map_or("", |row| row.1),
        }
    }

    pub fn is_known(&self) -> bool {
        self.row().is_some()
    }

    /// An unknown property counts as config, so that it is kept apart from a roll.
    pub fn kind(&self) -> Kind {
        self.row().map_or(Kind::Config, |row| row.2)
    }

    /// The key under `Properties` that holds it.
    pub fn key(&self) -> &str {
        if *self == Self::LaunchTemplateVersion { Self::LaunchTemplate.name() } else { self.name() }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<String> for Property {
    fn from(name: String) -> Self {
        Self::named(&name)
    }
}

impl From<Property> for String {
    fn from(property: Property) -> Self {
        property.name().to_owned()
    }
}

impl schemars::JsonSchema for Property {
    fn schema_name() -> Cow<'static, str> {
        "Property".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let description = "A property of AWS::EKS::Nodegroup, `LaunchTemplate.Version`, or `StackTags`.";
        schemars::json_schema!({ "type": "string", "description": description })
    }
}
