//! A value as it may be printed and saved.

use std::fmt;

use serde_json::Value as Json;

use super::{Data, Function, Symbol, Value};
use crate::model::nodegroup::HIDDEN;
use crate::model::plan::Shown;

impl Value {
    pub fn to_shown(&self) -> Shown {
        match &self.data {
            Data::Absent => Shown::Absent,
            Data::List(items) => Shown::List(items.iter().map(Self::to_shown).collect()),
            Data::Map(map) => {
                let present = map.iter().filter(|(_, value)| !value.is_absent());
                Shown::Map(present.map(|(key, value)| (key.to_string(), value.to_shown())).collect())
            }
            _ if self.secret => Shown::Hidden,
            Data::Text(text) => Shown::Text(text.to_string()),
            Data::Symbol(_) => Shown::Unknown(self.to_string()),
        }
    }

    /// Only the parts that are literal.
    pub fn literal_parts(&self) -> Option<Json> {
        match &self.data {
            Data::List(items) => {
                Some(items.iter().filter(|i| i.is_literal()).filter_map(Self::literal_parts).collect())
            }
            Data::Map(map) => Some(map.iter().filter_map(|(k, v)| Some((&**k, v.literal_parts()?))).collect()),
            _ => self.shown().map(Json::String),
        }
    }
}

fn joined(items: impl Iterator<Item: fmt::Display> + Clone) -> impl fmt::Display {
    let separators = || std::iter::once("").chain(std::iter::repeat(", "));
    fmt::from_fn(move |f| separators().zip(items.clone()).try_for_each(|(comma, item)| write!(f, "{comma}{item}")))
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.data {
            Data::Absent => f.write_str("(none)"),
            Data::List(items) => write!(f, "[{}]", joined(items.iter())),
            Data::Map(map) => {
                let entries = map.iter().filter(|(_, v)| !v.is_absent());
                write!(f, "{{{}}}", joined(entries.map(|(k, v)| fmt::from_fn(move |f| write!(f, "{k}: {v}")))))
            }
            _ if self.secret => f.write_str(HIDDEN),
            Data::Text(text) if text.is_empty() => f.write_str("\"\""),
            Data::Text(text) => f.write_str(text),
            Data::Symbol(symbol) => match &**symbol {
                Symbol::Input(label) | Symbol::Moved { label, .. } => f.write_str(label),
                Symbol::Attribute { resource, attribute: Some(name), .. } => {
                    write!(f, "{}.{name}", resource.logical_id)
                }
                Symbol::Attribute { resource, .. } => f.write_str(&resource.logical_id),
                Symbol::Invalid(_) => f.write_str("(invalid)"),
                Symbol::Call(Function::Concat, parts) => {
                    parts.iter().try_for_each(|part| if part.known { part.fmt(f) } else { write!(f, "${{{part}}}") })
                }
                Symbol::Call(Function::If, parts) => write!(f, "If({})", joined(parts.iter())),
                // Base64 is how user data is written.
                Symbol::Call(Function::Base64, _) => f.write_str("Base64(...)"),
                Symbol::Call(Function::Ssm, name) => write!(f, "SSM({})", joined(name.iter())),
                Symbol::Call(Function::Damaged, _) => f.write_str("a text that GetTemplate does not give whole"),
                Symbol::Call(Function::Other(name), parts) => write!(f, "{name}({})", joined(parts.iter())),
            },
        }
    }
}
