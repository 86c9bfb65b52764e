//! How far `Replacement: True` can be believed.
//!
//! CloudFormation says it of a property that is only respelt, and of one that a nested stack takes from a sibling's
//! output, whether or not the value changes.

use super::views::{Merged, Views};
use crate::model::change_set::Detail;
use crate::model::template::compare::differences;
use crate::planning::inspect::inspection::DoubtedReplacement;

pub fn doubted(stack: &Merged<'_>) -> Vec<DoubtedReplacement> {
    let mut doubted = Vec::new();
    for (logical_id, views) in &stack.resources {
        if is_claimed(*views) && !is_certain(stack, *views) {
            let properties = reasons(*views).filter_map(|detail| detail.target.name.clone()).collect();
            doubted.push(DoubtedReplacement {
                nested: stack.nested.clone(),
                logical_id: logical_id.to_string(),
                properties,
            });
        }
    }
    doubted
}

pub fn is_certain(stack: &Merged<'_>, views: Views<'_>) -> bool {
    is_certain_within(stack, views, &mut Vec::new())
}

/// Whether a property may change that always replaces the resource.
pub fn is_possible(views: Views<'_>) -> bool {
    views.details().any(|detail| detail.target.requires_recreation == "Always")
}

fn is_claimed(views: Views<'_>) -> bool {
    views.change.replacement.as_deref() == Some("True")
}

fn reasons<'a>(views: Views<'a>) -> impl Iterator<Item = &'a Detail> {
    views.details().filter(|detail| detail.target.requires_recreation != "Never")
}

/// `asked` has the resources that this question has already led to.
fn is_certain_within<'a>(stack: &Merged<'a>, views: Views<'a>, asked: &mut Vec<&'a str>) -> bool {
    if !is_claimed(views) || asked.contains(&views.change.logical_resource_id.as_str()) {
        return false;
    }
    asked.push(&views.change.logical_resource_id);
    // With no values to go by, CloudFormation's word stands.
    if !stack.has_values_view || reasons(views).next().is_none() {
        return true;
    }
    reasons(views).any(|detail| has_other_value(views, detail) || follows_a_new_resource(stack, detail, asked))
}

fn has_other_value(views: Views<'_>, detail: &Detail) -> bool {
    let Some(((old, new), name)) = views.sides().zip(detail.target.name.as_deref()) else { return false };
    differences(name, &old.field(name), &new.field(name)).iter().any(|difference| difference.certain)
}

fn follows_a_new_resource<'a>(stack: &Merged<'a>, detail: &Detail, asked: &mut Vec<&'a str>) -> bool {
    if !matches!(detail.change_source.as_str(), "ResourceAttribute" | "ResourceReference") {
        return false;
    }
    let logical_id = detail.causing_entity.as_deref().and_then(|entity| entity.split('.').next());
    let Some(source) = logical_id.and_then(|logical_id| stack.resources.get(logical_id)) else { return false };
    source.change.action == "Add" || is_certain_within(stack, *source, asked)
}
