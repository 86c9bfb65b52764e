//! Decides from the differences in a resource's properties whether the deployment replaces it.

use std::cell::OnceCell;

use crate::model::template::compare::{Difference, differences, strongest};
use crate::model::template::resource_types::{CreateOnly, is_tag_property, known_type, stable_type};
use crate::model::template::value::{Movement, Step};

/// What the deployment does to a resource of the new side. The default is that it does nothing.
#[derive(Default)]
pub struct Fate {
    pub created: bool,
    pub differences: Vec<Difference>,
    /// The movement is certain only if the resource is surely replaced. Otherwise the resource may be replaced, or may
    /// get new attributes.
    pub replaced: Option<Movement>,
    /// A create-only property may change, by an edit or because another resource is surely replaced.
    pub may_be_replaced: bool,
    /// Caches the result of `Resource::new_version`.
    pub(super) new_version: OnceCell<Option<Movement>>,
}

/// What one difference does to a resource. The gravest comes first, so it is the minimum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Replaces,
    MayReplace,
    MayChangeAttributes,
}

impl Fate {
    pub(super) fn of_new_resource() -> Self {
        Self { created: true, ..Self::default() }
    }

    pub(super) fn of_existing_resource(logical_id: &str, type_name: &str, differences: Vec<Difference>) -> Self {
        let gravest = gravest_effect(type_name, &differences);
        let replaced = gravest.map(|(effect, difference)| replacement(logical_id, type_name, effect, difference));
        let may_be_replaced = gravest.is_some_and(|(effect, difference)| {
            effect == Effect::MayReplace && difference.ripple.as_ref().is_none_or(|ripple| ripple.certain)
        });
        Self { replaced, may_be_replaced, differences, ..Self::default() }
    }
}

fn replacement(logical_id: &str, type_name: &str, effect: Effect, difference: &Difference) -> Movement {
    let mut cause = difference.cause_in(logical_id);
    if stable_type(type_name).is_none() {
        // A resource of any other type may hold secrets that ngplan cannot recognise.
        cause = cause.iter().map(Step::without_values).collect();
    }
    let outcome = match effect {
        Effect::Replaces => "is replaced",
        Effect::MayReplace => "may be replaced",
        Effect::MayChangeAttributes => "may get new attributes",
    };
    cause.push(Step::says(format!("{logical_id} {outcome}")));
    Movement { certain: effect == Effect::Replaces, cause, place: difference.place.clone(), tags_only: false }
}

/// The gravest effect that any of the differences has, and the first difference that has it.
fn gravest_effect<'d>(type_name: &str, differences: &'d [Difference]) -> Option<(Effect, &'d Difference)> {
    // Most resources are unchanged, and for those the table of create-only properties need not be loaded.
    if differences.is_empty() {
        return None;
    }
    let create_only: Vec<CreateOnly> = match known_type(type_name) {
        Some(known) => known.create_only().collect(),
        None => Vec::new(),
    };
    let mut gravest = None;
    for difference in differences {
        if let Some(effect) = effect_of(difference, type_name, &create_only)
            && gravest.is_none_or(|(so_far, _)| effect < so_far)
        {
            gravest = Some((effect, difference));
        }
    }
    gravest
}

/// Returns `None` if the resource keeps its `Ref` and its attributes.
fn effect_of(difference: &Difference, type_name: &str, create_only: &[CreateOnly]) -> Option<Effect> {
    if let Some(effect) = create_only.iter().filter_map(|property| effect_through(property, difference)).min() {
        return Some(effect);
    }
    // Only a top-level property holds the resource's own tags. Deeper down, `tags` may be the filter of a lookup.
    let is_own_tag = difference.path.first().is_some_and(|name| is_tag_property(name));
    if is_own_tag || stable_type(type_name).is_some() {
        return None;
    }
    Some(Effect::MayChangeAttributes)
}

/// What a difference does by way of one create-only property. Returns `None` if it leaves that property alone.
fn effect_through(property: &CreateOnly, difference: &Difference) -> Option<Effect> {
    let mut names = property.path.split('.');
    for changed in &difference.path {
        let Some(name) = names.next() else { break };
        if name != "*" && name != &**changed {
            return None;
        }
    }
    // Any names that are left lead from the difference down to the property. The difference then counts only if the
    // property itself differs too.
    let mut certain = difference.certain && property.always_replaces;
    let mut before = difference.before.clone();
    let mut after = difference.after.clone();
    for name in names {
        if name == "*" {
            // It is not established whether adding or removing an item counts as a change to the item's properties.
            return Some(Effect::MayReplace);
        }
        before = before.field(name);
        after = after.field(name);
        certain &= strongest(&differences(name, &before, &after))?.certain;
    }
    Some(if certain { Effect::Replaces } else { Effect::MayReplace })
}
