//! What CloudFormation knows about resource types.

use serde_json::Value;

use super::template::texts;

pub(super) const NODEGROUP: &str = "AWS::EKS::Nodegroup";
pub(super) const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
pub(super) const CLUSTER: &str = "AWS::EKS::Cluster";
pub(super) const CDK_CLUSTER: &str = "Custom::AWSCDK-EKS-Cluster";
pub(super) const STACK: &str = "AWS::CloudFormation::Stack";

/// The property that fixes a resource's name.
pub(super) fn name_property(kind: &str) -> Option<&'static str> {
    Some(match kind {
        NODEGROUP => "NodegroupName",
        LAUNCH_TEMPLATE => "LaunchTemplateName",
        CLUSTER | "AWS::SSM::Parameter" => "Name",
        "AWS::IAM::Role" => "RoleName",
        "AWS::IAM::User" => "UserName",
        "AWS::IAM::Group" => "GroupName",
        "AWS::IAM::ManagedPolicy" => "ManagedPolicyName",
        "AWS::IAM::InstanceProfile" => "InstanceProfileName",
        "AWS::EC2::KeyPair" => "KeyName",
        "AWS::Lambda::Function" => "FunctionName",
        "AWS::S3::Bucket" => "BucketName",
        "AWS::SNS::Topic" => "TopicName",
        "AWS::SQS::Queue" => "QueueName",
        _ => return None,
    })
}

/// Compares two values of a property, ignoring the order of lists that have none.
pub(super) fn same(kind: &str, property: &str, old: &Value, new: &Value) -> bool {
    fn sorted(list: &Value) -> Vec<&str> {
        let mut items: Vec<_> = texts(list).collect();
        items.sort_unstable();
        items
    }
    match (kind, property) {
        (NODEGROUP, "Subnets" | "InstanceTypes") => sorted(old) == sorted(new),
        (NODEGROUP, "RemoteAccess") => {
            ["Ec2SshKey", "SourceSecurityGroups"].iter().all(|part| sorted(&old[part]) == sorted(&new[part]))
        }
        _ => old == new,
    }
}

pub(super) fn is_custom(kind: &str) -> bool {
    kind.starts_with("Custom::") || kind == "AWS::CloudFormation::CustomResource"
}

pub(super) fn takes_stack_tags(kind: &str) -> bool {
    const UNTAGGED: [&str; 8] =
        ["Metadata", "Policy", "Route", "Association", "Attachment", "LayerVersion", "Permission", "Handle"];
    !is_custom(kind) && !UNTAGGED.iter().any(|ending| kind.ends_with(ending))
}

pub(super) fn iam_capability(declaration: &Value) -> Option<&'static str> {
    let kind = declaration["Type"].as_str().filter(|kind| kind.starts_with("AWS::IAM::"))?;
    let named = name_property(kind).is_some_and(|name| declaration["Properties"].get(name).is_some());
    Some(if named { "CAPABILITY_NAMED_IAM" } else { "CAPABILITY_IAM" })
}
