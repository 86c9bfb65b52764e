//! What a deployed template leaves in doubt, and how a launch template's data in EC2 settles it.
//!
//! There are two doubts. GetTemplate turns each character outside ASCII into `?`, so such a text is known only roughly.
//! And a `{{resolve:ssm:}}` reference does not say what its value was when it was deployed.

use base64::Engine;

use super::{Resource, Scope, confirmed};
use crate::model::template::resource_types::{CUSTOM_UPDATE, LAUNCH_TEMPLATE, NESTED_STACK, NODEGROUP};
use crate::model::template::returned::as_returned;
use crate::model::template::value::{Data, Function, Symbol, Value};

const DATA: &str = "LaunchTemplateData";

impl Resource<'_> {
    /// The properties of a deployed resource, with each doubt either settled or left as a symbol.
    pub(super) fn as_deployed(&self, properties: Value) -> Value {
        let app = self.scope.side.app;
        // EKS settles a nodegroup's own values, and a nested stack's inputs count where they are used.
        if !app.deployed || [NODEGROUP, CUSTOM_UPDATE, NESTED_STACK].contains(&self.type_name()) {
            return properties;
        }
        let data = self.physical_id().and_then(|id| app.launch_template_data.get(id));
        let live = data.map(|data| Value::map([(DATA.into(), Value::from_node(data, &|it| Value::text(it.clone())))]));
        self.scope.settle("", &properties, &live.unwrap_or_else(|| Value::input("data that was not read")))
    }

    /// Whether this is a deployed launch template whose data EC2 would have to tell.
    pub fn has_data_in_doubt(&self) -> bool {
        self.type_name() == LAUNCH_TEMPLATE && self.properties().field(DATA).needs_live_value()
    }
}

impl Scope<'_> {
    /// `declared` is the property `name`, and `live` is what EC2 has in its place, if anything.
    fn settle(self, name: &str, declared: &Value, live: &Value) -> Value {
        if let Some(chosen) = confirmed(declared, live) {
            return chosen;
        }
        let settled = match &declared.data {
            Data::Map(map) => {
                Value::map(map.iter().map(|(key, value)| (key.clone(), self.settle(key, value, &field_of(live, key)))))
            }
            Data::List(items) => Value::list(
                items.iter().enumerate().map(|(index, item)| self.settle("", item, &twin(index, item, live))),
            ),
            // An item that may have been left out has no sure place in a live list.
            _ if name.is_empty() && declared.may_be_absent() && declared.calls(&Function::Damaged) => {
                return declared.clone();
            }
            _ if has_doubt(declared) && live.as_list().is_some() => return self.settle_list(declared, live),
            _ if name == "UserData" => return self.settle_user_data(declared, live),
            _ => return self.settle_text(declared, live.as_text().map(|text| &**text)),
        };
        if settled.same(declared) { declared.clone() } else { settled.or_place(&declared.origin.place) }
    }

    /// A list that a function gives.
    fn settle_list(self, declared: &Value, live: &Value) -> Value {
        let items: Option<Vec<&str>> = live.data.parts().map(|item| item.as_text().map(|text| &**text)).collect();
        match (declared.as_symbol(), items) {
            // CloudFormation may split before it resolves a reference. The joined text is the same either way.
            (Some(Symbol::Call(Function::Other(name), arguments)), Some(items))
                if &**name == "Split"
                    && let [separator, whole] = &arguments[..]
                    && let Some(separator_text) = separator.as_text() =>
            {
                let whole = self.settle_text(whole, Some(&items.join(separator_text)));
                self.split(separator.clone(), whole, 1)
            }
            (_, Some(_)) if declared.calls(&Function::Damaged) => live.clone().derived_from(declared),
            _ => self.settle_text(declared, None),
        }
    }

    fn settle_user_data(self, declared: &Value, live: &Value) -> Value {
        let plain = match declared.as_symbol() {
            Some(Symbol::Call(Function::Base64, plain)) => plain.first().cloned(),
            _ => decoded(declared).map(Value::text),
        };
        match plain {
            Some(plain) if has_doubt(&plain) => {
                self.base64(self.settle_text(&plain, decoded(live).as_deref()), 1).derived_from(declared)
            }
            _ => self.settle_text(declared, live.as_text().map(|text| &**text)),
        }
    }

    fn settle_text(self, declared: &Value, live: Option<&str>) -> Value {
        if !has_doubt(declared) {
            return declared.clone();
        }
        let pieces = declared.pieces();
        let Some(found) = live.and_then(|live| split_like(pieces, live)) else {
            if has_damage(declared) {
                return Value::symbol(Symbol::Call(Function::Damaged, vec![declared.clone()]));
            }
            return declared.clone();
        };
        let settled = pieces.iter().zip(found).map(|(piece, text)| match piece.as_symbol() {
            // CloudFormation left the reference as it was, so no value in SSM can change this text.
            Some(Symbol::Call(Function::Ssm, name)) if text.starts_with("{{resolve:") => {
                self.ssm_value_now(&name[0]).unwrap_or_else(|| piece.clone())
            }
            None | Some(Symbol::Call(Function::Ssm, _)) => Value::text(text),
            Some(_) if piece.calls(&Function::Damaged) => Value::text(text),
            Some(_) => piece.clone(),
        });
        self.concat(settled, 1).derived_from(declared)
    }
}

fn has_doubt(value: &Value) -> bool {
    has_damage(value) || value.needs_live_value()
}

fn has_damage(value: &Value) -> bool {
    value.as_text().is_some_and(|text| !text.is_ascii()) || value.data.parts().any(has_damage)
}

/// A part of data that was not read was not read either, which is not the same as absent.
fn field_of(live: &Value, key: &str) -> Value {
    if live.known { live.field(key) } else { live.clone() }
}

fn decoded(encoded: &Value) -> Option<String> {
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(&**encoded.as_text()?).ok()?).ok()
}

/// The item of a live list that stands for a declared one. EC2 does not promise to keep the order of tags.
fn twin(index: usize, declared: &Value, live: &Value) -> Value {
    let Some(items) = live.as_list() else { return live.clone() };
    let rough = |item: &Value, field| item.field(field).as_text().map(|text| as_returned(text));
    let found = match ["Key", "ResourceType"].into_iter().find(|field| rough(declared, field).is_some()) {
        Some(field) => {
            let exact = items.iter().find(|item| item.field(field).same(&declared.field(field)));
            exact.or_else(|| items.iter().find(|item| rough(item, field) == rough(declared, field)))
        }
        None => items.get(index),
    };
    found.cloned().unwrap_or_else(Value::absent)
}

/// Cuts `live` into one part for each piece. A text matches its damaged form, and a symbol takes what lies between.
/// `None` if `live` was not made from such pieces, or if they do not show where to cut.
fn split_like(pieces: &[Value], live: &str) -> Option<Vec<String>> {
    // The damaged form has one byte for each character, so a position in it is an index into `characters`.
    let (characters, rough): (Vec<char>, String) = (live.chars().collect(), as_returned(live));
    let rough_text = |piece: &Value| piece.as_text().map(|text| as_returned(text));
    let (mut start, mut parts) = (0, Vec::new());
    for (index, piece) in pieces.iter().enumerate() {
        let rest = &rough[start..];
        let length = match (rough_text(piece), &pieces[index + 1..]) {
            (Some(text), _) => rest.starts_with(&text).then_some(text.len())?,
            (None, []) => rest.len(),
            (None, [last]) => rest.strip_suffix(&rough_text(last)?)?.len(),
            (None, [next, ..]) => match rough_text(next) {
                Some(text) => rest.find(&text)?,
                // Where one symbol ends and the next starts matters only if one of them is to be settled.
                None if has_doubt(piece) || has_doubt(next) => return None,
                None => 0,
            },
        };
        parts.push(characters[start..start + length].iter().collect());
        start += length;
    }
    (start == rough.len()).then_some(parts)
}
