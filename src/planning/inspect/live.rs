//! Joins what a template says with what EKS and EC2 report.

use super::secrets;
use crate::model::nodegroup::{Live, Property, Reading};
use crate::model::template::document::Name;
use crate::model::template::evaluate::confirmed;
use crate::model::template::resource_types::{DEFAULT_VERSION, LATEST_VERSION};
use crate::model::template::returned::as_returned;
use crate::model::template::value::{Function, Step, Symbol, Value};

/// `old`, with live values in place of the parts that the deployed template does not tell.
pub fn fill(old: &Value, new: &Value, live: &Value) -> Value {
    if let Some(chosen) = confirmed(old, live) {
        return chosen;
    }
    if old.is_absent() || live.is_absent() {
        return old.clone();
    }
    if old.is_map() {
        let entries = old.keys().into_iter().map(|key| fill_entry(&key, old, new, live));
        return Value::map(entries).or_place(&old.origin.place);
    }
    if let Some(taints) = fill_taints(old, new, live) {
        return taints;
    }
    // A deployed stack may have read another stack's output before it changed.
    let is_in_doubt = if old.same(new) { old.may_lag && new.known } else { !old.known || old.may_lag };
    if !old.secret && (is_in_doubt || is_damaged(old, live)) { live.clone() } else { old.clone() }
}

/// One entry of the map `old`. A key that GetTemplate damaged is put right from the live key that looks like it.
fn fill_entry(key: &Name, old: &Value, new: &Value, live: &Value) -> (Name, Value) {
    let (declared, damaged_key) = (old.field(key), as_returned(key));
    let mut lookalikes = Vec::new();
    if damaged_key.contains('?') && live.field(key).is_absent() {
        lookalikes = live.keys();
        lookalikes.retain(|other| as_returned(other) == damaged_key && old.field(other).is_absent());
    }
    let key = match &lookalikes[..] {
        [] => key,
        [only] => only,
        _ => return (key.clone(), Value::symbol(Symbol::Call(Function::Damaged, vec![declared]))),
    };
    (key.clone(), fill(&declared, &new.field(key), &live.field(key)))
}

/// Whether `live` differs from `old` only where GetTemplate cannot tell them apart.
fn is_damaged(old: &Value, live: &Value) -> bool {
    old.as_text().zip(live.as_text()).is_some_and(|(old, live)| old != live && as_returned(old) == as_returned(live))
}

/// Fills each declared taint from the live one with its key and effect. The other live taints are someone else's.
fn fill_taints(old: &Value, new: &Value, live: &Value) -> Option<Value> {
    let twin = |taint: &Value, list: &Value| {
        let is_twin = |other: &&Value| ["Key", "Effect"].iter().all(|it| other.field(it).same(&taint.field(it)));
        list.as_list()?.iter().find(is_twin).cloned()
    };
    let mut filled = Vec::new();
    for taint in old.as_list()? {
        if !taint.is_map() || !taint.field("Key").known {
            return None;
        }
        let [new, live] = [new, live].map(|list| twin(taint, list).unwrap_or_else(Value::absent));
        filled.push(fill(taint, &new, &live));
    }
    Some(Value::list(filled).or_place(&old.origin.place))
}

/// `new`, with a number for a launch template version that the deployment itself does not move.
pub fn resolve_launch_template_version(new: &Value, reading: &Reading) -> Value {
    let path = Property::LaunchTemplateVersion.name();
    let version = new.at(path);
    let Some(Symbol::Attribute { resource, attribute: Some(attribute), .. }) = version.as_symbol() else {
        return new.clone();
    };
    let template = &resource.logical_id;
    let number = match (&**attribute, reading.versions()) {
        (LATEST_VERSION, Some(versions)) => versions.latest,
        (DEFAULT_VERSION, Some(versions)) => versions.default,
        (LATEST_VERSION, None) => {
            let cause = Step::says(format!("the latest version of {template} could not be read"));
            return new.with(path, Value::moved(format!("the latest version of {template}"), false, vec![cause]));
        }
        _ => return new.clone(),
    };
    let cause = Step::says(format!("{template}.{attribute} is already {number}"));
    new.with(path, Value::text(number.to_string()).or_place(&version.origin.place).after_steps(&[cause]))
}

/// `new`, with a launch template version that may change for a reason that only the user knows.
pub fn expect_roll(new: &Value) -> Value {
    let path = Property::LaunchTemplateVersion.name();
    if new.at(path).is_absent() || matches!(new.at(path).as_symbol(), Some(Symbol::Moved { .. })) {
        return new.clone();
    }
    new.with(path, Value::moved("a new version", false, vec![Step::says("--expect-roll names it")]))
}

/// `old`, with the live value of each create-only property that was read from SSM when it was deployed, or that was
/// chosen by a text which GetTemplate does not give whole.
pub fn fill_create_only(old: &Value, live: &Live) -> Value {
    if !old.needs_live_value() {
        return old.clone();
    }
    let (mut old, live) = (old.clone(), Value::literal(&live.create_only_properties()));
    for key in live.keys() {
        let declared = old.field(&key);
        if declared.needs_live_value() && declared.data.parts().all(|it| it.known || it.needs_live_value()) {
            old = old.with(&key, live.field(&key).derived_from(&declared));
        }
    }
    old
}

/// `new`, with a DesiredSize that is not known if the deployed one came from SSM. The live size belongs to the
/// autoscaler and cannot stand in for that, or a smaller size would pass for one that the user has lowered.
pub fn doubt_size_from_ssm(old: &Value, new: &Value) -> Value {
    let path = "ScalingConfig.DesiredSize";
    if !old.at(path).calls(&Function::Ssm) || !new.at(path).from_ssm_reference {
        return new.clone();
    }
    let cause = vec![Step::says("the size that was read from SSM at the last deployment is not known")];
    new.with(path, Value::moved("a size from SSM", false, cause))
}

/// `old`, naming its launch template as `new` does, if an id on one side and a name on the other are the same template.
pub fn align_launch_template(old: &Value, new: &Value, id: &Value, name: &Value) -> Value {
    let names_it = |side: &Value| {
        let is = |field, wanted: &Value| !wanted.is_absent() && side.at(field).same(wanted);
        is("LaunchTemplate.Id", id) || is("LaunchTemplate.Name", name)
    };
    let by_id = |side: &Value| !side.at("LaunchTemplate.Id").is_absent();
    if by_id(old) == by_id(new) || !names_it(old) || !names_it(new) {
        return old.clone();
    }
    ["LaunchTemplate.Id", "LaunchTemplate.Name"].into_iter().fold(old.clone(), |old, path| old.with(path, new.at(path)))
}

pub fn align_with_live(old: &Value, new: &Value, reading: &Reading) -> Value {
    let live = Value::literal(&serde_json::json!(reading.live.settings.launch_template));
    align_launch_template(old, new, &live.field("Id"), &live.field("Name"))
}

/// The parts of `live` that `declared` has too.
pub fn declared_part(live: &Value, declared: &Value) -> Value {
    if !declared.is_map() || !live.is_map() {
        return live.clone();
    }
    Value::map(
        declared.keys().into_iter().map(|key| (key.clone(), declared_part(&live.field(&key), &declared.field(&key)))),
    )
}

/// The live values, without the taints that `declared` does not name. Like labels, those are someone else's.
pub fn declarable(declared: &Value, live: &Live) -> Value {
    let (mut settings, taints) = (live.settings.clone(), declared.field("Taints"));
    let is_declared = |key: &str| {
        taints.as_list().into_iter().flatten().any(|taint| taint.field("Key").shown().as_deref() == Some(key))
    };
    settings.taints.iter_mut().for_each(|live| live.retain(|taint| is_declared(&taint.key)));
    secrets::live_value(&settings, [declared, declared])
}

/// After a failure with rollback disabled, the deployed template says what was tried, and only EKS what was done.
pub fn as_far_as_applied(old: &Value, reading: &Reading) -> Value {
    let live = declarable(old, &reading.live);
    let desired = "ScalingConfig.DesiredSize";
    let live = live.with(desired, old.at(desired));
    // EKS spells some values differently, such as a taint's empty one, and a hold must not edit those.
    let drifted = super::drift(old, &reading.live);
    let has_drifted = |key: &str| !old.field(key).is_literal() || drifted.iter().any(|it| it.property.starts_with(key));
    let keys = live.keys().into_iter().filter(|key| !old.field(key).is_absent() && has_drifted(key));
    keys.fold(old.clone(), |old, key| old.with(&key, declared_part(&live.field(&key), &old.field(&key))))
}
