//! Tells whether an edit turns a policy, an access entry, a rule or a route away from the old nodes.

use super::old_nodes::OldNodes;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::MANAGED_POLICY;
use crate::model::template::value::Value;

/// These give nodes their rights and their network, and no nodegroup refers to them.
const ATTACHMENT_TYPES: [&str; 15] = [
    "AWS::IAM::Policy",
    MANAGED_POLICY,
    "AWS::IAM::RolePolicy",
    "AWS::EKS::AccessEntry",
    "AWS::EC2::SecurityGroupIngress",
    "AWS::EC2::SecurityGroupEgress",
    "AWS::EC2::Route",
    "AWS::EC2::SubnetRouteTableAssociation",
    "AWS::EC2::SubnetNetworkAclAssociation",
    "AWS::EC2::NetworkAclEntry",
    "AWS::EC2::VPCGatewayAttachment",
    "AWS::EC2::VPCEndpoint",
    "AWS::EC2::TransitGatewayAttachment",
    "AWS::EC2::PrefixList",
    "AWS::EFS::MountTarget",
];

pub(super) fn is_attachment(resource: &Resource<'_>) -> bool {
    ATTACHMENT_TYPES.contains(&resource.type_name())
}

pub(super) fn is_of_network(resource: &Resource<'_>) -> bool {
    is_attachment(resource) && resource.type_name().starts_with("AWS::EC2::")
}

/// The properties that say whom an attachment serves. An IAM policy's document is left out, since a role that it names,
/// as for `iam:PassRole`, gets nothing from it.
pub(super) fn addressees(attachment: &Resource<'_>) -> Value {
    let properties = attachment.properties();
    if attachment.type_name().starts_with("AWS::IAM::") {
        properties.with("PolicyDocument", Value::absent())
    } else {
        properties
    }
}

/// `old` and `new` are one attachment on the two sides.
pub(super) fn is_turned_away(old: &Resource<'_>, new: &Resource<'_>, old_nodes: &OldNodes) -> bool {
    // A rule or a route may know a subnet by its range of addresses, which no nodegroup names. Halfway, its replacement is
    // more likely to be the very correction that the new subnets need, and to block it would leave no way forward.
    let may_follow_the_subnets = old_nodes.abandoned.include_a_subnet()
        && !old_nodes.is_corrected_halfway
        && is_of_network(old)
        && new.is_certainly_replaced();
    old_nodes.belongings.are_dropped(&addressees(old), &addressees(new)) || may_follow_the_subnets
}
