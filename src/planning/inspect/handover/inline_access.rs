//! Tells whether an edit takes away access that is written inside a resource, such as a security group's own rules.
//! Such a resource cannot simply be kept as it is, because the new nodes may need the same edit.

use super::attachments::{ROLE, contains, identifiers, leaves};
use crate::model::template::evaluate::Resource;
use crate::model::template::value::Value;

const SECURITY_GROUP: &str = "AWS::EC2::SecurityGroup";

/// The properties in which a resource of each type gives access.
const ACCESS_PROPERTIES: [(&str, &[&str]); 12] = [
    (SECURITY_GROUP, &["SecurityGroupIngress", "SecurityGroupEgress"]),
    (ROLE, &["AssumeRolePolicyDocument", "ManagedPolicyArns", "Policies"]),
    ("AWS::IAM::Policy", &["PolicyDocument"]),
    ("AWS::IAM::ManagedPolicy", &["PolicyDocument"]),
    ("AWS::IAM::RolePolicy", &["PolicyDocument"]),
    ("AWS::S3::BucketPolicy", &["PolicyDocument"]),
    ("AWS::SQS::QueuePolicy", &["PolicyDocument"]),
    ("AWS::SNS::TopicPolicy", &["PolicyDocument"]),
    ("AWS::KMS::Key", &["KeyPolicy"]),
    ("AWS::ECR::Repository", &["RepositoryPolicyText"]),
    ("AWS::EFS::FileSystem", &["FileSystemPolicy"]),
    ("AWS::SecretsManager::ResourcePolicy", &["ResourcePolicy"]),
];

/// The roles, security groups and subnets that old nodes have, and no nodegroup has afterwards. What the user takes from
/// one that stays in use, they mean the pods to do without.
pub(super) struct Abandoned {
    identifiers: Vec<Value>,
    has_subnet: bool,
}

impl Abandoned {
    /// `before` are the old nodegroups and `after` all those of the new side, each with all that they refer to.
    pub fn between(before: &[Resource<'_>], after: &[Resource<'_>], has_subnet: bool) -> Self {
        let still_used = identifiers(after);
        let mut identifiers = identifiers(before);
        identifiers.retain(|identifier| !contains(&still_used, identifier));
        Self { identifiers, has_subnet }
    }

    /// `old` and `new` are one resource on the two sides.
    pub fn lose_access(&self, old: &Resource<'_>, new: &Resource<'_>) -> bool {
        let is_edited = new.fate().differences.iter().any(|difference| difference.certain);
        if !is_edited {
            return false;
        }
        let after = access_in(new);
        let mut lost = access_in(old);
        lost.retain(|value| !contains(&after, value));
        let stops_naming_them = lost.iter().any(|value| contains(&self.identifiers, value));
        // A rule may know a subnet by its range of addresses, which no nodegroup names.
        let drops_a_range = self.has_subnet && ranges_in(old).iter().any(|range| contains(&lost, range));
        stops_naming_them || drops_a_range || (!lost.is_empty() && self.is_theirs(old))
    }

    /// Whether it is their role or their security group, or a policy of their role.
    fn is_theirs(&self, resource: &Resource<'_>) -> bool {
        let properties = resource.properties();
        let names = match resource.type_name() {
            ROLE => vec![resource.attribute(Some("Arn"))],
            SECURITY_GROUP => vec![resource.attribute(None), resource.attribute(Some("GroupId"))],
            _ => [leaves(&properties.field("Roles")), leaves(&properties.field("RoleName"))].concat(),
        };
        names.iter().any(|name| contains(&self.identifiers, name))
    }
}

fn access_in(resource: &Resource<'_>) -> Vec<Value> {
    let Some((_, keys)) = ACCESS_PROPERTIES.iter().find(|(type_name, _)| *type_name == resource.type_name()) else {
        return Vec::new();
    };
    keys.iter().flat_map(|key| leaves(&resource.properties().field(key))).collect()
}

/// The ranges of addresses from which a security group takes traffic.
fn ranges_in(resource: &Resource<'_>) -> Vec<Value> {
    let rules = resource.properties().field("SecurityGroupIngress");
    let rules = rules.as_list().unwrap_or_default();
    rules.iter().flat_map(|rule| [rule.field("CidrIp"), rule.field("CidrIpv6")]).collect()
}
