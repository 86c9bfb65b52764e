//! Choices that a deployed template makes by a text outside ASCII.
//!
//! GetTemplate does not give such a text whole, and it is repaired from the new template. So the outcome of an
//! `Fn::Equals` or an `Fn::FindInMap` on it is only a guess, until what is live agrees with it.

use super::Scope;
use crate::model::template::returned::as_returned;
use crate::model::template::value::{Data, Function, Symbol, Value};

impl Scope<'_> {
    pub(super) fn comparison_as_deployed(self, outcome: Value, left: &Value, right: &Value) -> Value {
        let surely_differ = left.as_text().zip(right.as_text()).is_some_and(|(a, b)| as_returned(a) != as_returned(b));
        if surely_differ { outcome } else { self.lookup_as_deployed(outcome, &[left, right]) }
    }

    pub(super) fn lookup_as_deployed(self, outcome: Value, keys: &[&Value]) -> Value {
        if self.side.app.deployed && keys.iter().any(|key| may_be_damaged(key)) {
            return Value::symbol(Symbol::Call(Function::Damaged, vec![outcome]));
        }
        outcome
    }
}

fn may_be_damaged(key: &Value) -> bool {
    key.as_text().is_some_and(|text| !text.is_ascii() || text.contains('?'))
}

/// The guess that `live` bears out, or the one branch of a guessed `Fn::If` that it does.
pub fn confirmed(declared: &Value, live: &Value) -> Option<Value> {
    let candidates = match (declared.as_symbol()?, declared.as_choice()) {
        (Symbol::Call(Function::Damaged, guess), _) => guess.iter().collect(),
        (_, Some((condition, then, otherwise))) if condition.calls(&Function::Damaged) => vec![then, otherwise],
        _ => return None,
    };
    let agreeing: Vec<&Value> = candidates.into_iter().filter(|candidate| agrees(candidate, live)).collect();
    match agreeing[..] {
        [only] => Some(only.clone().derived_from(declared)),
        _ => None,
    }
}

/// AWS adds defaults to a map, so only the declared entries are compared.
fn agrees(declared: &Value, live: &Value) -> bool {
    match (&declared.data, &live.data) {
        (Data::Absent, Data::Absent) => true,
        (Data::Absent, Data::List(_) | Data::Map(_)) => live.data.parts().next().is_none(),
        (Data::Text(_), Data::Text(_)) => declared.same(live),
        (Data::List(items), Data::List(live)) => {
            items.len() == live.len() && items.iter().zip(live.iter()).all(|(item, live)| agrees(item, live))
        }
        (Data::Map(map), Data::Map(_)) => map.iter().all(|(key, value)| agrees(value, &live.field(key))),
        _ => false,
    }
}
