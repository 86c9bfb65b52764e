//! `Fn::ToJsonString`. Its text has the order of the keys and the types of the scalars, which a [`Value`] leaves out,
//! so it is made from the template's own nodes.

use super::Scope;
use crate::model::digest::digest;
use crate::model::template::document::{Node, NodeKind, Scalar};
use crate::model::template::emit::json_scalar;
use crate::model::template::value::{Data, Value};

impl Scope<'_> {
    pub(super) fn json_string(self, argument: &Node) -> Value {
        let text = self.json_of(argument);
        if !argument.any_text(|text| text == "UserData") {
            return text;
        }
        // Once it is one text, nothing else can tell that there is user data inside.
        text.into_secret()
    }

    /// Absent where the node is `AWS::NoValue`.
    fn json_of(self, node: &Node) -> Value {
        let line = node.line;
        let has_function = node.entries().iter().any(|(key, _)| key.text.starts_with("Fn::"));
        match (&node.kind, node.function().map(|(name, argument)| (name, argument.items()))) {
            (_, Some(("Fn::If", [condition, then, otherwise]))) if let Some(name) = condition.text() => {
                self.choose(name, line, [then, otherwise], Self::json_of)
            }
            _ if node.is_null() => Value::text("null"),
            (NodeKind::List(items), _) => {
                let items = items.iter().map(|item| (String::new(), self.json_of(item)));
                self.enclosed(["[", "]"], items, line)
            }
            (NodeKind::Map(entries), None) if !has_function => {
                let entries = entries.iter().map(|(key, value)| (json_key(key), self.json_of(value)));
                self.enclosed(["{", "}"], entries, line)
            }
            _ => self.json_of_value(&self.evaluate(node), node),
        }
    }

    fn json_of_value(self, value: &Value, node: &Node) -> Value {
        let text = match &value.data {
            Data::Absent => return value.clone(),
            Data::Text(text) => match &value.origin.written {
                Some(scalar) if scalar.value() == *text => Value::text(json_scalar(scalar)),
                _ => Value::text(json_scalar(&Scalar::quoted(text))),
            },
            Data::List(items) => {
                let items = items.iter().map(|item| (String::new(), self.json_of_value(item, node)));
                self.enclosed(["[", "]"], items, node.line)
            }
            Data::Symbol(_) if !has_written_map(node) => Value::call("ToJsonString", vec![value.clone()]),
            // A function gave this map, so its order is not known. It is the same while the function's text is.
            _ => Value::call("ToJsonString", vec![value.clone(), Value::text(order_of_keys(node))]),
        };
        text.derived_from(value)
    }

    /// Each member comes with the text that goes before it.
    fn enclosed(self, [open, close]: [&str; 2], members: impl Iterator<Item = (String, Value)>, line: u32) -> Value {
        let (mut parts, mut comma) = (vec![Value::text(open)], "");
        for (label, member) in members {
            if !member.is_absent() {
                parts.push(Value::text(format!("{comma}{label}")));
                comma = ",";
            }
            parts.push(member);
        }
        parts.push(Value::text(close));
        self.concat(parts.into_iter(), line)
    }
}

fn json_key(key: &Scalar) -> String {
    format!("{}:", json_scalar(&Scalar::quoted(&key.value())))
}

/// Whether there is a map of data, and not a function, somewhere in a function's arguments.
fn has_written_map(node: &Node) -> bool {
    match node.function() {
        Some((_, argument)) => has_written_map(argument),
        None => node.is_map() || node.items().iter().any(has_written_map),
    }
}

fn order_of_keys(node: &Node) -> String {
    let entries = node.entries().iter().map(|(key, value)| format!("{}{}", key.text, order_of_keys(value)));
    digest(entries.chain(node.items().iter().map(order_of_keys)))
}
