//! Telling apart the ways in which one expression can be written.

use serde_json::{Value, json};

use super::{Node, texts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// At most the layout, the comments, the order of keys or quotes that keep the type differ.
    None,
    /// The same expression, with a scalar of another type or the other form of `Fn::GetAtt`.
    Respelt,
    /// Another expression, which may yet have the same value.
    Rewritten,
}

impl Edit {
    pub fn between(old: &Node, new: &Node) -> Self {
        if is_spelt_alike(old, new) {
            Self::None
        } else if with_dotted_attributes(old.to_value()) == with_dotted_attributes(new.to_value()) {
            Self::Respelt
        } else {
            Self::Rewritten
        }
    }
}

fn is_spelt_alike(old: &Node, new: &Node) -> bool {
    match (old, new) {
        (Node::Null, Node::Null) => true,
        (Node::Boolean(old), Node::Boolean(new)) => old == new,
        (Node::Number(old), Node::Number(new)) | (Node::Text(old), Node::Text(new)) => old == new,
        (Node::List(old), Node::List(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_spelt_alike(old, new))
        }
        (Node::Map(entries), Node::Map(others)) => {
            entries.len() == others.len() && entries.iter().all(|(key, member)| is_spelt_alike(member, new.get(key)))
        }
        _ => false,
    }
}

fn with_dotted_attributes(value: Value) -> Value {
    if let Some(parts @ Value::Array(items)) = value.get("Fn::GetAtt")
        && items.iter().all(Value::is_string)
    {
        return json!({"Fn::GetAtt": texts(parts).collect::<Vec<_>>().join(".")});
    }
    match value {
        Value::Array(items) => items.into_iter().map(with_dotted_attributes).collect(),
        Value::Object(members) => members.into_iter().map(|(key, it)| (key, with_dotted_attributes(it))).collect(),
        scalar => scalar,
    }
}
