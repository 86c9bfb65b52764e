//! [`Node`] to text. A scalar written without quotes stays so, and CloudFormation reads it as it did before.

use super::document::{Node, NodeKind, Scalar};
use super::json::is_json;

pub fn json(node: &Node, out: &mut String) {
    match &node.kind {
        NodeKind::Null => out.push_str("null"),
        NodeKind::Scalar(scalar) if scalar.plain && is_json_literal(&scalar.text) => out.push_str(&scalar.text),
        NodeKind::Scalar(scalar) => quote(&scalar.text, out),
        NodeKind::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                json(item, out);
            }
            out.push(']');
        }
        NodeKind::Map(entries) => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                quote(&key.text, out);
                out.push(':');
                json(value, out);
            }
            out.push('}');
        }
    }
}

/// Writes the entries or items of a collection, one on each line.
pub fn yaml(node: &Node, indent: usize, out: &mut String) {
    let entries = node.entries().iter().map(|(key, value)| (Some(key), value));
    for (key, value) in entries.chain(node.items().iter().map(|item| (None, item))) {
        out.push_str(&" ".repeat(indent));
        key.into_iter().for_each(|key| yaml_scalar(key, out));
        out.push(if key.is_some() { ':' } else { '-' });
        match &value.kind {
            NodeKind::Scalar(scalar) => {
                out.push(' ');
                yaml_scalar(scalar, out);
            }
            _ if value.entries().is_empty() && value.items().is_empty() => {
                out.push(' ');
                json(value, out);
            }
            _ if key.is_none() => {
                // An item starts on the line of its dash.
                let mut item = String::new();
                yaml(value, indent + 2, &mut item);
                out.push_str(&item[indent + 1..]);
                continue;
            }
            _ => {
                out.push('\n');
                yaml(value, indent + 2, out);
                continue;
            }
        }
        out.push('\n');
    }
}

fn yaml_scalar(scalar: &Scalar, out: &mut String) {
    // A plain scalar that was folded over several lines is a string anyway.
    if scalar.plain && !scalar.text.is_empty() && !scalar.text.contains('\n') {
        out.push_str(&scalar.text);
    } else {
        quote(&scalar.text, out);
    }
}

fn is_json_literal(text: &str) -> bool {
    matches!(text, "true" | "false") || (text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && is_json(text))
}

/// A JSON string is a YAML string too, once the characters that YAML forbids or takes for line breaks are escaped.
fn quote(text: &str, out: &mut String) {
    for c in serde_json::Value::from(text).to_string().chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                out.push_str(&format!("\\u{:04x}", c as u32));
            }
            _ => out.push(c),
        }
    }
}
