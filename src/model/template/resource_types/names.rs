//! The names of the resource types, attributes and properties that ngplan treats specially.

pub const NODEGROUP: &str = "AWS::EKS::Nodegroup";
pub const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
pub const NESTED_STACK: &str = "AWS::CloudFormation::Stack";
pub const CUSTOM_UPDATE: &str = "Custom::NodegroupUpdate";
pub const WAIT_CONDITION_HANDLE: &str = "AWS::CloudFormation::WaitConditionHandle";
pub const LATEST_VERSION: &str = "LatestVersionNumber";
pub const DEFAULT_VERSION: &str = "DefaultVersionNumber";

pub const ROLE: &str = "AWS::IAM::Role";
pub const MANAGED_POLICY: &str = "AWS::IAM::ManagedPolicy";
pub const SECURITY_GROUP: &str = "AWS::EC2::SecurityGroup";
pub const SUBNET: &str = "AWS::EC2::Subnet";

pub const CLUSTER: &str = "AWS::EKS::Cluster";
pub const ADDON: &str = "AWS::EKS::Addon";
pub const CDK_CLUSTER: &str = "Custom::AWSCDK-EKS-Cluster";

pub fn is_tag_property(name: &str) -> bool {
    matches!(name, "Tags" | "tags" | "TagSpecifications")
}
