//! A template as it was written: scalars have their types, and keys their order.

use std::collections::BTreeMap;

use serde_json::Value;

use super::json_string;
use super::scalar::json_number;
use crate::RepeatedKey;

#[derive(Clone, Debug, Default)]
pub enum Node {
    #[default]
    Null,
    Boolean(bool),
    /// With its text, so that `1.30` does not become `1.3`.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The members of a map; none for anything else.
    pub fn entries(&self) -> &[(String, Node)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Null if there is no such member.
    pub fn get(&self, key: &str) -> &Node {
        self.entries().iter().find(|(name, _)| name == key).map_or(&Self::Null, |(_, member)| member)
    }

    /// A scalar's text, as a handler gets it.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Boolean(true) => Some("true"),
            Self::Boolean(false) => Some("false"),
            Self::Number(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Keeps one value for each key, at the place where the key first appears.
    pub fn without_repeats(self, winner: RepeatedKey) -> Self {
        match self {
            Self::List(items) => Self::List(items.into_iter().map(|item| item.without_repeats(winner)).collect()),
            Self::Map(entries) => {
                let (mut kept, mut places) = (Vec::new(), BTreeMap::new());
                for (key, member) in entries {
                    let place = *places.entry(key.clone()).or_insert(kept.len());
                    if place == kept.len() {
                        kept.push((key, member.without_repeats(winner)));
                    } else if winner == RepeatedKey::LastWins {
                        kept[place].1 = member.without_repeats(winner);
                    }
                }
                Self::Map(kept)
            }
            scalar => scalar,
        }
    }

    /// The form that is evaluated, in which every scalar is text.
    pub fn to_value(&self) -> Value {
        match self {
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Map(entries) => entries.iter().map(|(key, member)| (key.clone(), member.value_under(key))).collect(),
            scalar => scalar.text().into(),
        }
    }

    fn value_under(&self, key: &str) -> Value {
        if key == "Fn::ToJsonString" { json_string::marked(self) } else { self.to_value() }
    }

    pub fn to_json(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Boolean(value) => value.to_string(),
            Self::Number(text) => json_number(text).unwrap_or_else(|| text.clone()),
            Self::Text(text) => Value::from(text.as_str()).to_string(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::to_json).collect::<Vec<_>>().join(",")),
            Self::Map(entries) => {
                let members = entries.iter().map(|(key, it)| format!("{}:{}", Value::from(key.as_str()), it.to_json()));
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }
        }
    }
}
