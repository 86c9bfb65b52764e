//! Compares one `AWS::EKS::Nodegroup` between two templates.

use std::collections::BTreeSet;

use super::comparison::Comparison;
use super::diff::{DiffInput, UnfollowedTemplate};
use super::launch::{Launch, TemplateData, may_launch_anew};
use super::origin::Origin;
use super::retention::Retention;
use super::ties::NodegroupTies;
use super::{drift, holds, live};
use crate::model::nodegroup::{Property, Reading};
use crate::model::plan::Address;
use crate::model::template::compare::tag_map;
use crate::model::template::document::Node;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::NODEGROUP;
use crate::model::template::value::Value;

/// What is known of a nodegroup besides its templates.
pub struct NodegroupFacts<'a> {
    pub reading: Option<&'a Reading>,
    /// CloudFormation resolves values again only when the stack has something to deploy.
    pub stack_differs: bool,
    pub stack_is_half_deployed: bool,
    pub expects_roll: bool,
    /// What EC2 has of its launch template, if that is from outside the app and it is to start from another version.
    pub outside_template_data: Option<&'a Value>,
}

/// A nodegroup's properties, with the stack's tags as one more.
pub fn properties(resource: &Resource<'_>) -> Value {
    let properties = resource.properties().with(Property::StackTags.name(), resource.scope.stack_tags());
    // Hand-written templates often give the tags as the list that most other resource types take.
    match properties.field("Tags").as_list().and_then(tag_map) {
        Some(tags) => properties.with("Tags", tags),
        None => properties,
    }
}

pub fn diff_input<'a>(ties: &NodegroupTies<'a>, resource: &Resource<'a>, facts: &NodegroupFacts<'_>) -> DiffInput {
    let template = ties.launch_template(resource);
    let (old, new) = sides(resource, template.as_ref(), facts);
    let mut comparison = Comparison::of(&resource.logical_id, old, new, facts.reading);
    for edit in &mut comparison.edits {
        edit.unholdable = holds::why_unholdable(ties.side, resource, edit);
    }
    let has_own_image = template.as_ref().is_some_and(|template| runs_own_image(template, &comparison));
    let has_outside_image = facts.outside_template_data.is_some_and(|data| !data.field("ImageId").is_absent());
    DiffInput {
        launch: launch(resource, template.as_ref(), facts, &comparison),
        construct_path: resource.construct_path(),
        presence_is_certain: presence_is_certain(resource),
        cluster: ties.clusters.facts_for(resource, facts.reading),
        custom_ami: comparison.has_custom_ami() || has_outside_image || has_own_image,
        unfollowed_template: template.and_then(|template| unfollowed(&template, &comparison)),
        retention: Retention::on_replacement(resource),
        depends_on: awaited_nodegroups(resource),
        ..DiffInput::plain(Origin::Resource, resource.address(), comparison.goal(), comparison)
    }
}

/// The old and the new properties, corrected by all else that is known of the nodegroup.
fn sides(resource: &Resource<'_>, template: Option<&Resource<'_>>, facts: &NodegroupFacts<'_>) -> (Value, Value) {
    let mut old = resource.previous().as_ref().map_or_else(Value::absent, properties);
    let mut new = properties(resource);
    if let Some(template) = template {
        let name = template.properties().field("LaunchTemplateName");
        old = live::align_launch_template(&old, &new, &template.attribute(None), &name);
    }
    if let Some(reading) = facts.reading {
        if facts.stack_is_half_deployed {
            old = drift::as_far_as_applied(&old, &reading.live);
        }
        old = live::align_with_live(&old, &new, reading);
        old = live::fill_create_only(&old, &reading.live);
        new = live::doubt_size_from_ssm(&old, &new);
        if facts.stack_differs || new.at(Property::LaunchTemplateVersion.name()).may_lag {
            new = live::resolve_launch_template_version(&new, reading);
        }
    }
    if facts.expects_roll && facts.stack_differs {
        new = live::expect_roll(&new);
    }
    (old, new)
}

fn launch(
    resource: &Resource<'_>,
    template: Option<&Resource<'_>>,
    facts: &NodegroupFacts<'_>,
    comparison: &Comparison,
) -> Option<Launch> {
    if !may_launch_anew(comparison) {
        return None;
    }
    let template = match template {
        Some(template) => Some(TemplateData::declared(template, resource)),
        None => facts.outside_template_data.map(|data| TemplateData::told("its launch template", data.clone())),
    };
    let is_conditional = !resource.condition().known;
    Some(Launch { nodegroup: resource.properties(), is_whole: true, is_conditional, template })
}

fn presence_is_certain(resource: &Resource<'_>) -> bool {
    let condition = resource.condition();
    match resource.previous() {
        Some(old) => old.condition().same(&condition),
        None => condition.known,
    }
}

/// Whether the version of `template` that the nodegroup is to run names an image.
fn runs_own_image(template: &Resource<'_>, comparison: &Comparison) -> bool {
    let properties = match template.previous() {
        Some(old) if comparison.keeps_launch_template_version() => old.properties(),
        _ => template.properties(),
    };
    !properties.at("LaunchTemplateData.ImageId").may_be_absent()
}

fn unfollowed(template: &Resource<'_>, comparison: &Comparison) -> Option<UnfollowedTemplate> {
    if !comparison.keeps_launch_template_version() {
        return None;
    }
    let version = template.new_version()?;
    Some(UnfollowedTemplate { logical_id: template.logical_id.to_string(), certain: version.certain })
}

/// Follows `DependsOn` through other resources, and stops at each nodegroup.
fn awaited_nodegroups(nodegroup: &Resource<'_>) -> Vec<Address> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![nodegroup.clone()];
    while let Some(resource) = pending.pop() {
        let Some(depends_on) = resource.node.get("DependsOn") else { continue };
        for name in depends_on.one_or_many().iter().filter_map(Node::text) {
            if !seen.insert(name.clone()) {
                continue;
            }
            match resource.scope.resource(name) {
                Some(other) if other.type_name() == NODEGROUP => found.push(other.address()),
                Some(other) => pending.push(other),
                None => {}
            }
        }
    }
    found
}
