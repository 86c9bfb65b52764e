//! Tells whether an edit turns a policy, an access entry, a rule or a route away from the old nodes.

use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::resource_types::{LAUNCH_TEMPLATE, NODEGROUP};
use crate::model::template::value::Value;

pub(super) const ROLE: &str = "AWS::IAM::Role";

/// These give nodes their rights and their network, and no nodegroup refers to them.
const ATTACHMENT_TYPES: [&str; 13] = [
    "AWS::IAM::Policy",
    "AWS::IAM::ManagedPolicy",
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
];

pub(super) fn is_attachment(resource: &Resource<'_>) -> bool {
    ATTACHMENT_TYPES.contains(&resource.type_name())
}

/// What an attachment may know the old nodes by, whether that is a resource, a parameter or a text.
pub(super) struct OldNodes {
    /// Their roles, subnets and security groups.
    identifiers: Vec<Value>,
    /// They have a subnet that no nodegroup has afterwards.
    pub leave_a_subnet: bool,
}

impl OldNodes {
    /// `used` are the old nodegroups, with all that they refer to.
    pub fn of(used: &[Resource<'_>], new: &Side<'_>) -> Self {
        let new_subnets: Vec<Value> = new.resources().flat_map(|resource| subnets(&resource)).collect();
        let leave_a_subnet = used.iter().flat_map(subnets).any(|subnet| !contains(&new_subnets, &subnet));
        Self { identifiers: identifiers(used), leave_a_subnet }
    }

    pub fn are_named_by(&self, attachment: &Resource<'_>) -> bool {
        let values = leaves(&attachment.properties());
        self.identifiers.iter().any(|identifier| contains(&values, identifier))
    }

    /// `old` and `new` are one attachment on the two sides.
    pub fn lose(&self, old: &Resource<'_>, new: &Resource<'_>) -> bool {
        let (before, after) = (leaves(&old.properties()), leaves(&new.properties()));
        let stops_naming_them = self.identifiers.iter().any(|it| contains(&before, it) && !contains(&after, it));
        // A rule or a route may know a subnet by its range of addresses, which no nodegroup names.
        let is_of_network = old.type_name().starts_with("AWS::EC2::");
        stops_naming_them || (self.leave_a_subnet && is_of_network && new.is_certainly_replaced())
    }
}

/// The roles, subnets and security groups of the nodes. `used` are nodegroups, with all that they refer to.
pub(super) fn identifiers(used: &[Resource<'_>]) -> Vec<Value> {
    let mut identifiers = Vec::new();
    for resource in used {
        let properties = resource.properties();
        if resource.type_name() == NODEGROUP {
            let role = properties.field("NodeRole");
            identifiers.extend(role.shown().and_then(|arn| arn.rsplit('/').next().map(Value::text)));
            identifiers.push(role);
            identifiers.extend(subnets(resource));
        } else if resource.type_name() == ROLE {
            identifiers.push(resource.attribute(None));
        } else if resource.type_name() == LAUNCH_TEMPLATE {
            identifiers.extend(leaves(&properties.at("LaunchTemplateData.SecurityGroupIds")));
            for interface in properties.at("LaunchTemplateData.NetworkInterfaces").as_list().unwrap_or_default() {
                identifiers.extend(leaves(&interface.field("Groups")));
            }
        }
    }
    identifiers
}

/// Empty for a resource that is no nodegroup.
fn subnets(resource: &Resource<'_>) -> Vec<Value> {
    if resource.type_name() == NODEGROUP { leaves(&resource.properties().field("Subnets")) } else { Vec::new() }
}

pub(super) fn contains(values: &[Value], wanted: &Value) -> bool {
    values.iter().any(|value| value.same(wanted))
}

/// The texts and the unknown values in `value`, at any depth.
pub(super) fn leaves(value: &Value) -> Vec<Value> {
    if value.is_map() || value.as_list().is_some() {
        return value.data.parts().flat_map(leaves).collect();
    }
    if value.is_absent() { Vec::new() } else { vec![value.clone()] }
}
