//! What replaces the resource types that feed nodegroups.

pub const NODEGROUP: &str = "AWS::EKS::Nodegroup";
pub const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
pub const NESTED_STACK: &str = "AWS::CloudFormation::Stack";
pub const CUSTOM_UPDATE: &str = "Custom::NodegroupUpdate";
pub const LATEST_VERSION: &str = "LatestVersionNumber";
pub const DEFAULT_VERSION: &str = "DefaultVersionNumber";

/// A type whose `Ref` and attributes stay the same unless it is replaced. Property paths are dotted.
pub struct KnownType {
    pub name: &'static str,
    pub create_only: &'static [&'static str],
    pub sometimes_create_only: &'static [&'static str],
    /// The property that `Ref` returns, when it is set.
    pub named_by: Option<&'static str>,
    /// The attribute that equals `Ref`.
    pub id_attribute: Option<&'static str>,
    /// Where a cluster keeps its Kubernetes version.
    pub kubernetes_version: Option<&'static str>,
}

const fn plain(name: &'static str, create_only: &'static [&'static str]) -> KnownType {
    KnownType {
        name,
        create_only,
        sometimes_create_only: &[],
        named_by: None,
        id_attribute: None,
        kubernetes_version: None,
    }
}

const KNOWN: &[KnownType] = &[
    // The nodegroup's create-only properties are in the property table.
    plain(NODEGROUP, &[]),
    KnownType { id_attribute: Some("LaunchTemplateId"), ..plain(LAUNCH_TEMPLATE, &["LaunchTemplateName"]) },
    KnownType { named_by: Some("RoleName"), ..plain("AWS::IAM::Role", &["Path", "RoleName"]) },
    plain("AWS::IAM::InstanceProfile", &["Path", "InstanceProfileName"]),
    KnownType {
        named_by: Some("KeyName"),
        ..plain("AWS::EC2::KeyPair", &["KeyName", "KeyType", "KeyFormat", "PublicKeyMaterial"])
    },
    KnownType {
        id_attribute: Some("GroupId"),
        ..plain("AWS::EC2::SecurityGroup", &["GroupDescription", "GroupName", "VpcId"])
    },
    KnownType {
        id_attribute: Some("VpcId"),
        sometimes_create_only: &["InstanceTenancy"],
        ..plain("AWS::EC2::VPC", &["CidrBlock", "Ipv4IpamPoolId", "Ipv4NetmaskLength"])
    },
    KnownType {
        id_attribute: Some("SubnetId"),
        sometimes_create_only: &["Ipv6CidrBlock"],
        ..plain(
            "AWS::EC2::Subnet",
            &[
                "AvailabilityZone",
                "AvailabilityZoneId",
                "CidrBlock",
                "Ipv4IpamPoolId",
                "Ipv4NetmaskLength",
                "Ipv6IpamPoolId",
                "Ipv6Native",
                "Ipv6NetmaskLength",
                "OutpostArn",
                "VpcId",
            ],
        )
    },
    KnownType {
        named_by: Some("Name"),
        kubernetes_version: Some("Version"),
        sometimes_create_only: &["EncryptionConfig"],
        ..plain(
            "AWS::EKS::Cluster",
            &[
                "AccessConfig.BootstrapClusterCreatorAdminPermissions",
                "BootstrapSelfManagedAddons",
                "KubernetesNetworkConfig.IpFamily",
                "KubernetesNetworkConfig.ServiceIpv4Cidr",
                "Name",
                "OutpostConfig",
                "RoleArn",
            ],
        )
    },
    KnownType {
        named_by: Some("Config.name"),
        kubernetes_version: Some("Config.version"),
        // Whether these replace depends on the version of the CDK's handler.
        sometimes_create_only: &[
            "Config.accessConfig.bootstrapClusterCreatorAdminPermissions",
            "Config.bootstrapSelfManagedAddons",
            "Config.resourcesVpcConfig.securityGroupIds",
            "Config.resourcesVpcConfig.subnetIds",
        ],
        ..plain("Custom::AWSCDK-EKS-Cluster", &["Config.name", "Config.roleArn"])
    },
];

pub fn known_type(name: &str) -> Option<&'static KnownType> {
    KNOWN.iter().find(|known| known.name == name)
}

pub fn is_tag_property(name: &str) -> bool {
    matches!(name, "Tags" | "tags" | "TagSpecifications")
}
