//! The properties that cannot change in place, for the types that feed nodegroups.

use serde_json::Value;

use super::schema;

/// The `createOnlyProperties` of each type's schema for us-east-1, as cfn-lint 1.64 ships them.
fn paths(kind: &str) -> &'static [&'static str] {
    match kind {
        "AWS::EC2::CapacityReservation" => &[
            "AvailabilityZone",
            "AvailabilityZoneId",
            "EbsOptimized",
            "EphemeralStorage",
            "InstancePlatform",
            "InstanceType",
            "OutPostArn",
            "PlacementGroupArn",
            "Tenancy",
        ],
        "AWS::EC2::Host" => &["AssetId", "AvailabilityZone", "InstanceFamily", "InstanceType", "OutpostArn"],
        "AWS::EC2::KeyPair" => &["KeyFormat", "KeyName", "KeyType", "PublicKeyMaterial", "Tags"],
        "AWS::EC2::LaunchTemplate" => &["LaunchTemplateName"],
        "AWS::EC2::NetworkInterface" => &["InterfaceType", "PrivateIpAddress", "SubnetId"],
        "AWS::EC2::PlacementGroup" => &["ParentGroupId", "PartitionCount", "SpreadLevel", "Strategy", "Tags"],
        "AWS::EC2::SecurityGroup" => &["GroupDescription", "GroupName", "VpcId"],
        "AWS::EC2::Subnet" => &[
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
        "AWS::EC2::VPC" => &["CidrBlock", "Ipv4IpamPoolId", "Ipv4NetmaskLength", "VpcEncryptionControl"],
        "AWS::EFS::FileSystem" => &["AvailabilityZoneName", "Encrypted", "KmsKeyId", "PerformanceMode"],
        "AWS::EKS::Cluster" => &[
            "AccessConfig/BootstrapClusterCreatorAdminPermissions",
            "BootstrapSelfManagedAddons",
            "EncryptionConfig",
            "KubernetesNetworkConfig/IpFamily",
            "KubernetesNetworkConfig/ServiceIpv4Cidr",
            "Name",
            "OutpostConfig",
            "RoleArn",
        ],
        "AWS::EKS::Nodegroup" => &[
            "AmiType",
            "CapacityType",
            "ClusterName",
            "DiskSize",
            "InstanceTypes",
            "NodeRole",
            "NodegroupName",
            "RemoteAccess",
            "Subnets",
        ],
        "AWS::FSx::FileSystem" => &["BackupId", "FileSystemType", "KmsKeyId", "SecurityGroupIds", "SubnetIds"],
        "AWS::IAM::Group" => &["GroupName"],
        "AWS::IAM::InstanceProfile" => &["InstanceProfileName", "Path"],
        "AWS::IAM::ManagedPolicy" => &["Description", "ManagedPolicyName", "Path"],
        "AWS::IAM::Role" => &["Path", "RoleName"],
        "AWS::IAM::User" => &["UserName"],
        "AWS::ImageBuilder::Image" => &[
            "ContainerRecipeArn",
            "DistributionConfigurationArn",
            "EnhancedImageMetadataEnabled",
            "ImageRecipeArn",
            "ImageScanningConfiguration",
            "ImageTestsConfiguration",
            "InfrastructureConfigurationArn",
            "Workflows",
        ],
        "AWS::KMS::Alias" => &["AliasName"],
        "AWS::Lambda::Function" => &["FunctionName", "PackageType", "TenancyConfig"],
        "AWS::Logs::LogGroup" => &["LogGroupName"],
        "AWS::ResourceGroups::Group" => &["Name"],
        "AWS::S3::Bucket" => &["BucketName", "BucketNamePrefix", "BucketNamespace"],
        "AWS::SNS::Topic" => &["FifoTopic", "TopicName"],
        "AWS::SQS::Queue" => &["FifoQueue", "QueueName"],
        "AWS::SSM::Parameter" => &["Name"],
        "AWS::SecretsManager::Secret" => &["Name"],
        _ => &[],
    }
}

/// Whether the property as a whole is create-only.
pub(super) fn is_create_only(kind: &str, property: &str) -> bool {
    paths(kind).contains(&property)
}

/// Whether going from one value of a property to another changes it, or a part of it, where it is create-only.
pub(super) fn forces_replacement(kind: &str, property: &str, old: &Value, new: &Value) -> bool {
    paths(kind).iter().any(|path| match path.split_once('/') {
        Some((parent, part)) => parent == property && old[part] != new[part],
        None => *path == property && !schema::same(kind, property, old, new),
    })
}
