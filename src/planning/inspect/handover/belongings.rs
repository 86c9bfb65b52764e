//! The roles, security groups and subnets that some nodes have, and how to tell that a value names one of them.

use crate::model::nodegroup::Live;
use crate::model::template::app::ResourceKey;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::{LAUNCH_TEMPLATE, NODEGROUP};
use crate::model::template::value::Value;

pub(super) const ROLE: &str = "AWS::IAM::Role";
pub(super) const SECURITY_GROUP: &str = "AWS::EC2::SecurityGroup";
const SUBNET: &str = "AWS::EC2::Subnet";

/// Running nodes cannot do without those of these that their nodegroup refers to.
pub(super) const VITAL_TYPES: [&str; 5] = [ROLE, "AWS::IAM::ManagedPolicy", SECURITY_GROUP, SUBNET, LAUNCH_TEMPLATE];

#[derive(Default)]
pub(super) struct Belongings(Vec<Belonging>);

#[derive(Clone)]
struct Belonging {
    /// `None` if it is from outside the templates.
    resource: Option<ResourceKey>,
    /// What it is known by, such as a role's ARN and its name.
    names: Vec<Value>,
    is_subnet: bool,
}

impl Belongings {
    /// `used` are nodegroups, with all that they refer to.
    pub fn of(used: &[Resource<'_>]) -> Self {
        let mut belongings = Self::default();
        for resource in used.iter().filter(|resource| VITAL_TYPES.contains(&resource.type_name())) {
            let mut names = vec![resource.attribute(None), resource.properties().field("RoleName")];
            names.retain(|name| !name.is_absent());
            belongings.0.push(Belonging {
                resource: Some(resource.key()),
                names,
                is_subnet: resource.type_name() == SUBNET,
            });
        }
        for resource in used {
            let properties = resource.properties();
            if resource.type_name() == NODEGROUP {
                belongings.add_role_and_subnets(properties.field("NodeRole"), leaves(&properties.field("Subnets")));
            } else if resource.type_name() == LAUNCH_TEMPLATE {
                for group in security_groups(&properties.field("LaunchTemplateData")) {
                    belongings.add(Belonging { resource: None, names: vec![group], is_subnet: false });
                }
            }
        }
        belongings
    }

    /// For a nodegroup that no template has any longer.
    pub fn add_those_of(&mut self, live: &Live) {
        let role = live.placement.node_role.as_deref().map_or_else(Value::absent, Value::text);
        let subnets = live.placement.subnets.iter().flatten().map(|subnet| Value::text(subnet.as_str()));
        self.add_role_and_subnets(role, subnets.collect());
    }

    fn add_role_and_subnets(&mut self, role: Value, subnets: Vec<Value>) {
        if !role.is_absent() {
            let mut names = vec![role.clone()];
            names.extend(role_name_in(&role));
            self.add(Belonging { resource: None, names, is_subnet: false });
        }
        for subnet in subnets {
            self.add(Belonging { resource: None, names: vec![subnet], is_subnet: true });
        }
    }

    fn add(&mut self, new: Belonging) {
        match self.0.iter_mut().find(|known| known.is_same(&new)) {
            Some(known) => known.names.extend(new.names),
            None => self.0.push(new),
        }
    }

    pub fn without(&self, others: &Self) -> Self {
        Self(self.0.iter().filter(|own| !others.0.iter().any(|other| other.is_same(own))).cloned().collect())
    }

    pub fn include_a_subnet(&self) -> bool {
        self.0.iter().any(|belonging| belonging.is_subnet)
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
            || role_name_in(value).is_some_and(|name| contains(&self.names, &name))
            || value.data.parts().any(|part| self.is_named_in(part))
    }
}

/// The text may be a role's whole ARN, or the last piece of one that a function puts together.
fn role_name_in(value: &Value) -> Option<Value> {
    let (_, path) = value.as_text()?.split_once(":role/")?;
    path.rsplit('/').next().map(Value::text)
}

fn security_groups(launch_template_data: &Value) -> Vec<Value> {
    let mut groups = leaves(&launch_template_data.field("SecurityGroupIds"));
    for interface in launch_template_data.field("NetworkInterfaces").as_list().unwrap_or_default() {
        groups.extend(leaves(&interface.field("Groups")));
    }
    groups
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
