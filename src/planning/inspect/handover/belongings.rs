//! The roles, security groups and subnets that some nodes have, and how to tell that a value names one of them.

use crate::model::nodegroup::Live;
use crate::model::template::app::ResourceKey;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::{
    LAUNCH_TEMPLATE, MANAGED_POLICY, NODEGROUP, ROLE, SECURITY_GROUP, SUBNET,
};
use crate::model::template::value::Value;

/// Running nodes cannot do without those of these that their nodegroup refers to.
pub(super) const VITAL_TYPES: [&str; 5] = [ROLE, MANAGED_POLICY, SECURITY_GROUP, SUBNET, LAUNCH_TEMPLATE];

#[derive(Default)]
pub(super) struct Belongings(Vec<Belonging>);

#[derive(Clone)]
struct Belonging {
    /// `None` if it is from outside the templates.
    resource: Option<ResourceKey>,
    /// What it is known by, such as a role's ARN and its name.
    names: Vec<Value>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Role,
    Subnet,
    /// A security group, or a managed policy of the role.
    Other,
}

impl Belongings {
    /// `used` is a nodegroup, with all that it refers to. Not all of that is its own: its security group may only admit
    /// another. `leftover` is a nodegroup that no template has any longer.
    pub fn of(used: &[Resource<'_>], leftover: Option<&Live>) -> Self {
        let of_type = |type_name| used.iter().filter(move |resource| resource.type_name() == type_name);
        let mut belongings = Self::default();
        for nodegroup in of_type(NODEGROUP) {
            let properties = nodegroup.properties();
            belongings.add_role_and_subnets(properties.field("NodeRole"), leaves(&properties.field("Subnets")));
            belongings.add_all(cluster_security_group(&properties, used));
        }
        if let Some(live) = leftover {
            let role = live.placement.node_role.as_deref().map_or_else(Value::absent, Value::text);
            let subnets = live.placement.subnets.iter().flatten().map(|subnet| Value::text(subnet.as_str()));
            belongings.add_role_and_subnets(role, subnets.collect());
        }
        for template in of_type(LAUNCH_TEMPLATE) {
            belongings.add_all(security_groups(template));
        }
        for role in of_type(ROLE) {
            if belongings.tie_to(role) {
                belongings.add_all(leaves(&role.properties().field("ManagedPolicyArns")));
            }
        }
        for resource in [MANAGED_POLICY, SECURITY_GROUP, SUBNET].into_iter().flat_map(of_type) {
            belongings.tie_to(resource);
        }
        belongings
    }

    fn add_role_and_subnets(&mut self, role: Value, subnets: Vec<Value>) {
        if !role.is_absent() {
            let mut names = vec![role.clone()];
            names.extend(role_names_in(&role).pop());
            self.0.push(Belonging { resource: None, names, kind: Kind::Role });
        }
        for subnet in subnets {
            self.0.push(Belonging { resource: None, names: vec![subnet], kind: Kind::Subnet });
        }
    }

    fn add_all(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.0.push(Belonging { resource: None, names: vec![value], kind: Kind::Other });
        }
    }

    /// Lets each belonging that is this resource be known by its other names too. Returns whether there was one.
    fn tie_to(&mut self, resource: &Resource<'_>) -> bool {
        let mut names = vec![resource.attribute(None), resource.properties().field("RoleName")];
        names.retain(|name| !name.is_absent());
        let declared = Belonging { resource: Some(resource.key()), names, kind: Kind::Other };
        let mut is_theirs = false;
        for belonging in self.0.iter_mut().filter(|belonging| declared.is_same(belonging)) {
            belonging.resource = declared.resource.clone();
            belonging.names.extend_from_slice(&declared.names);
            is_theirs = true;
        }
        is_theirs
    }

    pub fn append(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    pub fn lacked_by_all(&self, others: &[&Self]) -> Self {
        Self(self.0.iter().filter(|own| !others.iter().any(|other| other.include(own))).cloned().collect())
    }

    /// A pod may land on any of its nodegroup's successors, so each of them needs its role and its security groups. But it
    /// is usual to share the subnets out among all new nodegroups, with one for each zone.
    pub fn lost_in_move(&self, own_successors: &[&Self], all_successors: &[&Self]) -> Self {
        let is_kept = |own: &Belonging| {
            if own.kind == Kind::Subnet {
                all_successors.iter().any(|successor| successor.include(own))
            } else {
                own_successors.iter().all(|successor| successor.include(own))
            }
        };
        Self(self.0.iter().filter(|own| !is_kept(own)).cloned().collect())
    }

    fn include(&self, wanted: &Belonging) -> bool {
        self.0.iter().any(|belonging| belonging.is_same(wanted))
    }

    pub fn include_a_role_not_named_in(&self, value: &Value) -> bool {
        self.0.iter().any(|belonging| belonging.kind == Kind::Role && !belonging.is_named_in(value))
    }

    pub fn include_a_subnet(&self) -> bool {
        self.0.iter().any(|belonging| belonging.kind == Kind::Subnet)
    }

    pub fn are_named_in(&self, value: &Value) -> bool {
        self.0.iter().any(|belonging| belonging.is_named_in(value))
    }

    /// Whether `before` names one of them that `after` does not.
    pub fn are_dropped(&self, before: &Value, after: &Value) -> bool {
        self.0.iter().any(|belonging| belonging.is_named_in(before) && !belonging.is_named_in(after))
    }
}

impl Belonging {
    fn is_same(&self, other: &Self) -> bool {
        let is_same_resource = self.resource.is_some() && self.resource == other.resource;
        is_same_resource || other.names.iter().any(|name| self.is_named_in(name))
    }

    fn is_named_in(&self, value: &Value) -> bool {
        let is_its_attribute =
            value.origin.attribute_of.as_deref().is_some_and(|(resource, _)| self.resource.as_ref() == Some(resource));
        is_its_attribute
            || contains(&self.names, value)
            || role_names_in(value).iter().any(|name| contains(&self.names, name))
            || value.data.parts().any(|part| self.is_named_in(part))
    }
}

/// The parts of an ARN that may be a role's name. It is the last in the role's own ARN, and comes before the session's
/// name in that of an assumed role.
fn role_names_in(value: &Value) -> Vec<Value> {
    let Some((_, path)) = value.as_text().and_then(|text| text.split_once("role/")) else { return Vec::new() };
    let parts = path.split('/').map(|part| part.trim_end_matches('*'));
    parts.filter(|part| !part.is_empty()).map(Value::text).collect()
}

fn security_groups(launch_template: &Resource<'_>) -> Vec<Value> {
    let data = launch_template.properties().field("LaunchTemplateData");
    let mut groups = leaves(&data.field("SecurityGroupIds"));
    for interface in data.field("NetworkInterfaces").as_list().unwrap_or_default() {
        groups.extend(leaves(&interface.field("Groups")));
    }
    groups
}

/// EKS gives the nodes their cluster's group, unless their launch template names any.
fn cluster_security_group(nodegroup: &Value, used: &[Resource<'_>]) -> Option<Value> {
    let resource_behind = |path: &str| {
        let (key, _) = &*nodegroup.at(path).origin.attribute_of?;
        used.iter().find(|resource| resource.key() == *key)
    };
    let template = resource_behind("LaunchTemplate.Id").or_else(|| resource_behind("LaunchTemplate.Name"));
    if template.is_some_and(|template| !security_groups(template).is_empty()) {
        return None;
    }
    Some(resource_behind("ClusterName")?.attribute(Some("ClusterSecurityGroupId")))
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
