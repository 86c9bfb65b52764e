//! The diff of one `Custom::NodegroupUpdate` between two templates.

use std::time::Duration;

use super::diff::{Diff, declared_name};
use super::native::{Surroundings, properties};
use super::{live, secrets};
use crate::model::custom_properties::{Options, is_updatable};
use crate::model::nodegroup::{Goal, NodegroupName, Property, Reading};
use crate::model::plan::{Address, Code, Kind, Order};
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::{LAUNCH_TEMPLATE, NODEGROUP};
use crate::model::template::value::Value;

#[derive(Clone)]
pub struct Custom {
    pub order: Order,
    pub allow: Vec<Code>,
    pub timeout: Duration,
    /// The native resource of the same nodegroup.
    pub native: Option<Address>,
    /// The properties that it manages.
    pub sets: Vec<Property>,
    /// What the function will refuse, among the names of its properties and the values of its own.
    pub refuses: Vec<String>,
}

/// The native resource that a custom resource updates.
pub fn native_of<'a>(around: &Surroundings<'a>, resource: &Resource<'a>) -> Option<Resource<'a>> {
    let own = resource.properties();
    let names_it = |native: &Resource<'_>| {
        ["ClusterName", "NodegroupName"].iter().all(|name| native.properties().field(name).same(&own.field(name)))
    };
    let is_nodegroup = |resource: &Resource<'_>| resource.type_name() == NODEGROUP;
    let behind = around.side.resource_behind(&own.field("NodegroupName")).filter(is_nodegroup);
    behind.or_else(|| around.side.resources().filter(is_nodegroup).find(names_it))
}

/// The nodegroup that a custom resource updates, when its name is known before the deployment.
pub fn target<'a>(around: &Surroundings<'a>, resource: &Resource<'a>) -> Option<NodegroupName> {
    let deployed = || NodegroupName::from_physical_id(native_of(around, resource)?.previous()?.physical_id()?);
    declared_name(&resource.properties()).or_else(deployed)
}

/// A launch template that the deployment creates has one version.
fn at_first_version(around: &Surroundings<'_>, properties: &Value) -> Value {
    let path = Property::LaunchTemplateVersion.name();
    let source = around.side.resource_behind(&properties.at(path));
    match source.filter(|source| source.type_name() == LAUNCH_TEMPLATE && source.fate().created) {
        Some(_) => properties.with(path, Value::text("1")),
        None => properties.clone(),
    }
}

pub fn diff<'a>(around: &Surroundings<'a>, resource: &Resource<'a>, reading: Option<&Reading>) -> Diff {
    let own = resource.properties();
    let native = native_of(around, resource);
    let managed = |from: &Value, keys: &Value| {
        let keys = keys.keys().into_iter().filter(|key| is_updatable(key));
        Value::map(keys.map(|key| (key.clone(), from.field(&key)))).or_place(&from.origin.place)
    };
    let previous = resource.previous().map(|old| old.properties());
    let is_new_nodegroup = native
        .as_ref()
        .is_some_and(|native| native.fate().created || native.fate().replaced.as_ref().is_some_and(|m| m.certain));
    // Until it has run once, the nodegroup has what the native resource gave it.
    let adopts = previous.is_none() || is_new_nodegroup;
    let reading = reading.filter(|_| !is_new_nodegroup);
    let old = match (&previous, &native, reading) {
        (Some(old), ..) if !adopts => managed(old, old),
        (.., Some(reading)) => {
            live::declared_part(&secrets::live_value(&reading.live.settings, [&own, &own]), &managed(&own, &own))
        }
        (_, Some(native), _) => {
            let given = properties(&native.previous().filter(|_| !is_new_nodegroup).unwrap_or(native.clone()));
            live::declared_part(&at_first_version(around, &given), &managed(&own, &own))
        }
        _ => Value::map([]),
    };
    let mut new = at_first_version(around, &managed(&own, &own));
    if let Some(reading) = reading.filter(|_| !old.same(&new)) {
        new = live::resolve_launch_template_version(&new, reading);
    }
    let mut diff = Diff::new(resource.address(), old, new, reading.cloned());
    // It is given its launch template whole, and a version property that it no longer lists is left alone.
    diff.edits.retain(|edit| {
        let is_dropped = edit.change.kind == Kind::Version && diff.new.field(edit.property().key()).is_absent();
        !is_dropped && (*edit.property() != Property::LaunchTemplate || !edit.change.before.is_absent())
    });
    let sets: Vec<Property> = Property::all().filter(|p| !diff.new.field(p.key()).is_absent()).cloned().collect();
    if adopts || !diff.edits.is_empty() {
        diff.read_settings();
        let declared_before = if adopts { Default::default() } else { diff.from.clone() };
        let is_known = |property: &Property| diff.new.at(property.name()).is_literal();
        diff.goal = Goal::between(&declared_before, &diff.to).only(is_known);
        diff.resolve_goal();
    }
    diff.name = target(around, resource);
    diff.construct_path = resource.construct_path();
    around.add_cluster(native.as_ref().unwrap_or(resource), &mut diff);
    // A value that is not known yet is taken to be right.
    let known = |key: &str| Some(own.field(key)).filter(Value::is_literal)?.literal_parts();
    let given = own.keys().into_iter().map(|key| (key.to_string(), known(&key).unwrap_or_default())).collect();
    let mut refuses = Vec::new();
    let options = Options::read(&given, &mut refuses);
    let Options { order, allow, timeout } = if previous.is_none() { options.without_scale_in() } else { options };
    let required = ["ClusterName", "NodegroupName"].into_iter().filter(|key| own.field(key).is_absent());
    refuses.extend(required.map(|key| format!("{key} is required")));
    diff.custom = Some(Custom { order, allow, timeout, native: native.as_ref().map(Resource::address), sets, refuses });
    diff
}
