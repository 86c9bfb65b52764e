//! A nodegroup's two sides, from what the two views say of it.

use std::collections::BTreeSet;

use super::replacement;
use super::views::{Merged, Views};
use crate::model::change_set::Detail;
use crate::model::nodegroup::Property;
use crate::model::plan::Kind;
use crate::model::template::compare::launch_template::DATA;
use crate::model::template::compare::{differences, launch_template};
use crate::model::template::resource_types::{LATEST_VERSION, LAUNCH_TEMPLATE, changes_when_replaced, stable_type};
use crate::model::template::value::{Movement, Step, Symbol, Value};

pub fn sides(stack: &Merged<'_>, views: Views<'_>) -> (Value, Value) {
    let told = views.sides();
    let (mut old, mut new) = told.clone().unwrap_or_else(|| (Value::map([]), Value::map([])));
    match views.change.action.as_str() {
        "Add" | "Import" => return (Value::absent(), if new.is_absent() { Value::map([]) } else { new }),
        "Remove" => return (if old.is_absent() { Value::map([]) } else { old }, Value::absent()),
        _ => {}
    }
    let mut moves: Vec<(Property, Movement)> =
        views.details().filter_map(|detail| judge(stack, views, told.as_ref(), detail)).collect();
    let names_tags =
        |detail: &Detail| detail.target.attribute == "Tags" || detail.target.name.as_deref() == Some("Tags");
    if views.change.scope.iter().any(|scope| scope == "Tags") && !views.details().any(names_tags) {
        moves.push((Property::StackTags, movement(true, "the change set lists its tags")));
    }
    if views.change.action == "Dynamic" {
        let cause = "CloudFormation cannot tell what happens to it";
        moves.extend(
            [Property::LaunchTemplateVersion, Property::Labels].map(|property| (property, movement(false, cause))),
        );
    }
    if views.change.replacement.as_deref() == Some("True") {
        let differs = |property: &&Property| {
            moves.iter().any(|(moved, _)| moved == *property) || !old.at(property.name()).same(&new.at(property.name()))
        };
        let create_only = || Property::all().filter(|property| property.kind() == Kind::Replacement);
        let is_certain =
            |p: &Property| differences(p.name(), &old.at(p.name()), &new.at(p.name())).iter().any(|d| d.certain);
        if !create_only().any(is_certain)
            && !moves.iter().any(|(p, movement)| p.kind() == Kind::Replacement && movement.certain)
        {
            let property = create_only().find(differs).cloned().unwrap_or_else(|| Property::named("NodegroupName"));
            let property = named_reason(views).unwrap_or(property);
            moves.push((
                property,
                movement(replacement::is_certain(stack, views), "the change set says that it is replaced"),
            ));
        }
    }
    // The strongest reason for each property comes last, and stays.
    moves.sort_by_key(|(_, movement)| (movement.certain, movement.cause.len()));
    for (property, movement) in moves {
        (old, new) = moved(&old, &new, &property, movement);
    }
    (old, new)
}

/// The first create-only property that the details list.
fn named_reason(views: Views<'_>) -> Option<Property> {
    let mut listed = views.details().filter_map(|detail| detail.target.name.as_deref()).map(Property::named);
    listed.find(|property| property.kind() == Kind::Replacement)
}

/// The two sides with a property changed to a value that is not known.
pub fn moved(old: &Value, new: &Value, property: &Property, movement: Movement) -> (Value, Value) {
    let path = if *property == Property::LaunchTemplate { "LaunchTemplate.Id" } else { property.name() };
    let old = if old.at(path).is_absent() { old.with(path, Value::input("its current value")) } else { old.clone() };
    let label = if *property == Property::LaunchTemplateVersion { "a new version" } else { "a new value" };
    (old, new.with(path, Value::symbol(Symbol::Moved { label: label.into(), movement })))
}

pub fn movement(certain: bool, cause: impl Into<String>) -> Movement {
    Movement { certain, cause: vec![Step::says(cause)], place: None, tags_only: false }
}

/// What one detail adds to the values that the view tells.
fn judge(
    stack: &Merged<'_>,
    views: Views<'_>,
    told: Option<&(Value, Value)>,
    detail: &Detail,
) -> Option<(Property, Movement)> {
    let property = match (detail.target.attribute.as_str(), &detail.target.name) {
        ("Tags", _) if detail.change_source.is_empty() => Property::StackTags,
        ("Tags", _) => Property::Tags,
        ("Properties", Some(name)) => Property::named(name),
        _ => return None,
    };
    let values = told.map(|(old, new)| (old.field(property.key()), new.field(property.key())));
    let is_told = |(old, new): &(Value, Value)| !old.same(new) && new.known;
    if matches!(detail.change_source.as_str(), "ResourceAttribute" | "ResourceReference") {
        let ripple = ripple(stack, &property, detail)?;
        // A predicted launch template version does not exist yet, and a stale one is no news.
        return (ripple.0 == Property::LaunchTemplateVersion || !values.as_ref().is_some_and(is_told))
            .then_some(ripple);
    }
    let is_static = detail.evaluation != "Dynamic";
    let certain = match &values {
        _ if property == Property::StackTags => true,
        Some((old, new)) if !old.same(new) => return None,
        // The plain view lists an edit of the text even where the value stays.
        Some((old, _)) if old.known && !old.is_absent() && !stack.warns && property != Property::LaunchTemplate => {
            return None;
        }
        Some((old, _)) => is_static && old.secret,
        // A changed parameter has a Dynamic twin, and a replaced resource's value has one in the view with values.
        None if !is_static
            && views.details().any(|other| other.target.name == detail.target.name && other.evaluation == "Static") =>
        {
            return None;
        }
        None => is_static && !stack.has_values_view,
    };
    let cause = match &detail.causing_entity {
        Some(parameter) => format!("parameter {parameter} changes"),
        None => "the change set lists it".into(),
    };
    let property = if property == Property::LaunchTemplate { Property::LaunchTemplateVersion } else { property };
    Some((property, movement(certain, cause)))
}

/// The plain view lists every attribute of a changed resource, also those that stay the same.
fn ripple(stack: &Merged<'_>, property: &Property, detail: &Detail) -> Option<(Property, Movement)> {
    let entity = detail.causing_entity.as_deref().unwrap_or("another resource");
    let (logical_id, attribute) = entity.split_once('.').unwrap_or((entity, ""));
    let is_version = *property == Property::LaunchTemplate && attribute.contains("Version");
    let property = if is_version { Property::LaunchTemplateVersion } else { property.clone() };
    let source = stack.resources.get(logical_id).copied();
    let is_stable = source.is_some_and(|source| stable_type(&source.change.resource_type).is_some());
    let movement =
        match source.map(|source| (source, source.change.action.as_str(), source.change.replacement.as_deref())) {
            Some((_, "Add", _)) => movement(is_stable, format!("{logical_id} is created")),
            Some((source, _, Some("True"))) => {
                let attribute = if attribute.is_empty() { None } else { Some(attribute) };
                let certain = changes_when_replaced(&source.change.resource_type, attribute)
                    && replacement::is_certain(stack, source);
                movement(certain, format!("{logical_id} is replaced"))
            }
            Some((source, ..)) if source.change.resource_type == LAUNCH_TEMPLATE && attribute == LATEST_VERSION => {
                new_version(stack, source)
            }
            Some((_, _, Some("False"))) if is_stable => return None,
            _ => movement(false, format!("{entity} may change")),
        };
    // A value from a resource of an unknown type, or from a nested stack, is more likely a version than an id.
    let is_guess = property == Property::LaunchTemplate && !is_stable;
    Some((if is_guess { Property::LaunchTemplateVersion } else { property }, movement))
}

pub fn new_version(stack: &Merged<'_>, template: Views<'_>) -> Movement {
    let logical_id = &template.change.logical_resource_id;
    let sides = template.sides();
    let found = sides.as_ref().map(|(old, new)| differences("", old, new)).unwrap_or_default();
    let data = sides.map(|(old, new)| (old.field(DATA), new.field(DATA)));
    let is_listed =
        template.details().any(|detail| detail.target.name.as_deref() == Some(DATA) && detail.evaluation == "Static");
    // A nested change set lists a value that it cannot tell yet as a static change too.
    let is_only_a_placeholder = !found.is_empty() && found.iter().all(|difference| difference.ripple.is_some());
    let is_disproved =
        is_only_a_placeholder || data.map_or(stack.has_values_view, |(old, new)| old.same(&new) && old.known);
    let mut movement = launch_template::new_version(logical_id, &found).unwrap_or_else(|| {
        let mut cause = listed_edits(template);
        cause.push(launch_template::outcome(logical_id, false));
        Movement { certain: false, cause, place: None, tags_only: false }
    });
    if is_listed && !is_disproved && !movement.certain {
        movement.certain = true;
        movement.cause.pop();
        movement.cause.push(launch_template::outcome(logical_id, true));
    }
    movement
}

/// What the details say changes in a launch template whose values are not told.
fn listed_edits(template: Views<'_>) -> Vec<Step> {
    let logical_id = &template.change.logical_resource_id;
    let paths = template.details().filter_map(|detail| detail.target.path.as_deref()?.strip_prefix("/Properties/"));
    let paths: BTreeSet<String> = paths.map(|path| path.replace('/', ".")).collect();
    if paths.is_empty() {
        return vec![Step::says(format!("{logical_id} changes"))];
    }
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_key(|path| launch_template::rank(path.split('.')));
    launch_template::side_by_side(paths.iter().map(|path| vec![Step::says(format!("{logical_id}.{path} changes"))]))
}
