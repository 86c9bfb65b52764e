//! Two sets of nodegroup properties to a list of changes.

use std::collections::BTreeSet;

use crate::model::nodegroup::Property;
use crate::model::plan::Change;
use crate::model::template::compare::{Difference, differences, strongest};
use crate::model::template::document::Name;
use crate::model::template::value::{Step, Value};

/// A change, with what sequencing and checking need to know of it.
#[derive(Clone)]
pub struct Edit {
    pub change: Change,
    /// The value to hold it at.
    pub held: Value,
    /// Every changed part has a known new value.
    pub known: bool,
    /// The only edits that are certain to cause it are to tags.
    pub tags_only: bool,
    /// Beside the certain edits that cause it, there are some that may not happen.
    pub has_doubtful_cause: bool,
    /// Why it cannot be held.
    pub unholdable: Option<&'static str>,
}

impl Edit {
    pub fn property(&self) -> &Property {
        &self.change.property
    }
}

/// `old` and `new` are the properties, with the stack's tags under `StackTags`.
pub fn edits(logical_id: &str, old: &Value, new: &Value) -> Vec<Edit> {
    if old.same(new) {
        return Vec::new();
    }
    let declared: BTreeSet<Name> = old.keys().into_iter().chain(new.keys()).collect();
    let unknown: Vec<Property> = declared.iter().map(|key| Property::named(key)).filter(|p| !p.is_known()).collect();
    let edit = |property: &Property| {
        let (before, after) = (old.at(property.name()), new.at(property.name()));
        let found = match property {
            _ if before.same(&after) => return None,
            Property::LaunchTemplate => other_launch_template(&before, &after),
            _ => differences(property.name(), &before, &after),
        };
        let main = strongest(&found)?;
        let subject = match property {
            Property::StackTags => format!("the stack's tags reach {logical_id}"),
            _ => format!("{logical_id}.{property}"),
        };
        let place =
            main.place.clone().or_else(|| new.origin.place.clone()).filter(|_| *property != Property::StackTags);
        let change = Change {
            property: property.clone(),
            kind: property.kind(),
            certain: main.certain,
            before: before.to_shown(),
            after: after.to_shown(),
            cause: main.trail.iter().map(Step::to_string).chain([subject]).collect(),
            file: place.as_ref().map(|place| place.file.to_string()),
            line: place.map(|place| place.line),
        };
        let known = found.iter().all(|difference| difference.after.is_literal());
        let tags_only = main.ripple.as_ref().is_some_and(|ripple| ripple.tags_only);
        let has_doubtful_cause = main.trail.iter().any(|step| step.is_doubtful);
        Some(Edit { change, held: before, known, tags_only, has_doubtful_cause, unholdable: None })
    };
    let known = Property::all().filter_map(edit);
    known.chain(unknown.iter().filter_map(edit)).collect()
}

/// Differences in which launch template it is. Its version is a property of its own.
fn other_launch_template(old: &Value, new: &Value) -> Vec<Difference> {
    let name = Property::LaunchTemplate.name();
    if old.is_absent() || new.is_absent() {
        return differences(name, old, new);
    }
    let in_both = |field: &&str| !old.field(field).is_absent() && !new.field(field).is_absent();
    match ["Id", "Name"].into_iter().find(in_both) {
        Some(field) => differences(name, &old.field(field), &new.field(field)),
        // An id and a name may be of the same template.
        None => {
            let identity = |template: &Value| template.with("Version", Value::absent());
            let found = differences(name, &identity(old), &identity(new));
            found.into_iter().map(|difference| Difference { certain: false, ..difference }).collect()
        }
    }
}
