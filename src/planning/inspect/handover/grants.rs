//! Reads a resource's **grants** and denials, and whom they are for. A grant is one statement of a policy, one rule, or one managed
//! policy of a role.

use super::attachments::{addressees, is_attachment, is_of_network};
use super::belongings::Belongings;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::{MANAGED_POLICY, ROLE, SECURITY_GROUP};
use crate::model::template::value::Value;

/// The properties in which a resource of each type has its grants.
const GRANTING_PROPERTIES: [(&str, &[&str]); 12] = [
    (SECURITY_GROUP, &["SecurityGroupIngress", "SecurityGroupEgress"]),
    (ROLE, &["AssumeRolePolicyDocument", "ManagedPolicyArns", "Policies"]),
    ("AWS::IAM::Policy", &["PolicyDocument"]),
    (MANAGED_POLICY, &["PolicyDocument"]),
    ("AWS::IAM::RolePolicy", &["PolicyDocument"]),
    ("AWS::S3::BucketPolicy", &["PolicyDocument"]),
    ("AWS::SQS::QueuePolicy", &["PolicyDocument"]),
    ("AWS::SNS::TopicPolicy", &["PolicyDocument"]),
    ("AWS::KMS::Key", &["KeyPolicy"]),
    ("AWS::ECR::Repository", &["RepositoryPolicyText"]),
    ("AWS::EFS::FileSystem", &["FileSystemPolicy"]),
    ("AWS::SecretsManager::ResourcePolicy", &["ResourcePolicy"]),
];

/// The fields of a grant that say who gets it.
const GRANTEE_FIELDS: [&str; 3] = ["Principal", "SourceSecurityGroupId", "DestinationSecurityGroupId"];

/// The fields of a grant that are only for people.
const REMARK_FIELDS: [&str; 3] = ["Sid", "Description", "Tags"];

pub(super) fn grants_anything(resource: &Resource<'_>, abandoned: &Belongings) -> bool {
    grants_in(resource).iter().any(|grant| applies_to(abandoned, grant, resource))
}

/// Each grant or denial of their own role or group applies to them, and so does each of an attachment that serves them.
pub(super) fn applies_to(belongings: &Belongings, statement: &Value, grantor: &Resource<'_>) -> bool {
    belongings.are_named_in(&grantor.attribute(None))
        || (is_attachment(grantor) && belongings.are_named_in(&addressees(grantor)))
        || grantees(statement).iter().any(|grantee| belongings.are_named_in(grantee))
}

fn grantees(grant: &Value) -> Vec<Value> {
    if is_resource_policy_in_one_string(grant) {
        return quoted_parts(grant);
    }
    let mut grantees: Vec<Value> = GRANTEE_FIELDS.iter().filter_map(|key| entry(grant, key)).collect();
    // A resource's policy often admits everyone, and narrows that to a role in a condition.
    if entry(grant, "Principal").is_some() {
        grantees.extend(entry(grant, "Condition"));
    }
    grantees
}

fn is_resource_policy_in_one_string(grant: &Value) -> bool {
    grant.pieces().iter().filter_map(Value::as_text).any(|text| text.contains(r#""Principal""#))
}

/// A policy that is written as one string counts as one grant, to everyone it names. It is not parsed as JSON, since
/// some of its pieces may be unknown.
fn quoted_parts(policy: &Value) -> Vec<Value> {
    let mut parts = Vec::new();
    for piece in policy.pieces() {
        match piece.as_text() {
            Some(text) => parts.extend(text.split('"').map(Value::text)),
            None => parts.push(piece.clone()),
        }
    }
    parts
}

pub(super) fn grants_in(resource: &Resource<'_>) -> Vec<Value> {
    statements_in(resource).into_iter().filter(|statement| !denies(statement)).collect()
}

pub(super) fn denials_in(resource: &Resource<'_>) -> Vec<Value> {
    statements_in(resource).into_iter().filter(denies).collect()
}

fn denies(statement: &Value) -> bool {
    statement.field("Effect").as_text().is_some_and(|effect| &**effect == "Deny")
}

/// Its grants and its denials. A rule or a route that is a resource of its own is one grant.
fn statements_in(resource: &Resource<'_>) -> Vec<Value> {
    let properties = resource.properties();
    if is_of_network(resource) {
        return vec![without_remarks(&properties)];
    }
    let granting = GRANTING_PROPERTIES.iter().filter(|(type_name, _)| *type_name == resource.type_name());
    granting.flat_map(|(_, keys)| *keys).flat_map(|key| split_into_statements(&properties.field(key))).collect()
}

/// `value` is a list, a role's inline policy, a policy document or one statement.
fn split_into_statements(value: &Value) -> Vec<Value> {
    if let Some(items) = value.as_list() {
        return items.iter().flat_map(split_into_statements).collect();
    }
    if let Some(inner) = entry(value, "PolicyDocument").or_else(|| entry(value, "Statement")) {
        return split_into_statements(&inner);
    }
    if value.is_absent() { Vec::new() } else { vec![without_remarks(value)] }
}

fn without_remarks(grant: &Value) -> Value {
    if !grant.is_map() {
        return grant.clone();
    }
    REMARK_FIELDS.iter().fold(grant.clone(), |grant, key| grant.with(key, Value::absent()))
}

/// Every field of a value that is not known is itself not known, and never absent. So only a map has entries here.
pub(super) fn entry(value: &Value, key: &str) -> Option<Value> {
    let field = value.field(key);
    if value.is_map() && !field.is_absent() { Some(field) } else { None }
}

/// `key` is a field of a statement, such as `NotPrincipal`, or the operator of a condition, such as `ArnNotLike`.
pub(super) fn is_exception(key: &str) -> bool {
    key.contains("Not")
}
