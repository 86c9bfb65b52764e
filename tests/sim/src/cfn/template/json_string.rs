//! `Fn::ToJsonString`.
//!
//! The form that is evaluated has neither types nor an order of keys. So this function's argument is marked before it is
//! evaluated, and the marks are read back afterwards.

use serde_json::{Value, json};

use super::Node;

/// Holds a map, as a list of pairs.
const PAIRS: &str = "Json::Pairs";
/// Holds JSON text that takes no quotes.
const BARE: &str = "Json::Bare";

pub fn marked(node: &Node) -> Value {
    match node {
        Node::Null | Node::Boolean(_) | Node::Number(_) => json!({BARE: node.to_json()}),
        Node::Text(_) => node.to_value(),
        Node::List(items) => items.iter().map(marked).collect(),
        Node::Map(entries) => match &entries[..] {
            [(name, argument)] if name == "Ref" || name.starts_with("Fn::") => marked_call(node, name, argument),
            _ => json!({PAIRS: entries.iter().map(|(key, member)| json!([key, marked(member)])).collect::<Value>()}),
        },
    }
}

fn marked_call(call: &Node, function: &str, argument: &Node) -> Value {
    match (function, argument.items()) {
        ("Fn::If", [condition, yes, no]) => json!({function: [condition.to_value(), marked(yes), marked(no)]}),
        ("Fn::Length", _) => json!({BARE: call.to_value()}),
        _ => call.to_value(),
    }
}

/// The JSON text of an argument that was marked and then evaluated.
pub fn render(value: &Value) -> String {
    if let Some(text) = value[BARE].as_str() {
        return text.into();
    }
    if let Some(pairs) = value[PAIRS].as_array() {
        // A pair whose value was AWS::NoValue has only its key left.
        let present = pairs.iter().filter(|pair| !pair[1].is_null());
        let members: Vec<_> = present.map(|pair| format!("{}:{}", pair[0], render(&pair[1]))).collect();
        return format!("{{{}}}", members.join(","));
    }
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(render).collect::<Vec<_>>().join(",")),
        other => other.to_string(),
    }
}
