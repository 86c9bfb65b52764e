//! From JSON or YAML text to a tree whose scalars are all strings.

use std::collections::BTreeMap;

use granit_parser::{Event, Parser, ScalarStyle, Tag};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

pub fn parse(text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return serde_json::from_str(&with_scalars_quoted(text)).map_err(|error| error.to_string());
    }
    yaml(text).map_err(|problem| format!("YAML not well-formed. ({problem})"))
}

/// Quotes the numbers and booleans in valid JSON, so that `1.30` does not become `1.3`.
fn with_scalars_quoted(json: &str) -> String {
    let bytes = json.as_bytes();
    let mut quoted = String::with_capacity(json.len() + 64);
    let (mut at, mut copied) = (0, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'"' => {
                at += 1;
                while bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
            }
            b'-' | b'0'..=b'9' | b't' | b'f' => {
                let end = at + json[at..].find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(json.len() - at);
                quoted.extend([&json[copied..at], "\"", &json[at..end], "\""]);
                (at, copied) = (end, end);
            }
            _ => at += 1,
        }
    }
    quoted + &json[copied..]
}

/// A list or mapping that has not ended yet. A mapping's keys and values alternate.
struct Open {
    items: Vec<Value>,
    anchor: usize,
    function: Option<String>,
}

fn yaml(text: &str) -> Result<Value, String> {
    let mut open: Vec<Open> = Vec::new();
    let mut anchors = BTreeMap::new();
    for event in Parser::new_from_str(text) {
        let (value, anchor, function) = match event.map_err(|error| error.to_string())?.0 {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let bare = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                let null = bare && matches!(&*value, "" | "~" | "null");
                (if null { Value::Null } else { value.into() }, anchor_id, function_of(tag.as_deref()))
            }
            Event::Alias { anchor_id, .. } => (anchors.get(&anchor_id).cloned().ok_or("unknown alias")?, 0, None),
            Event::SequenceStart { anchor_id, tag, .. } | Event::MappingStart { anchor_id, tag, .. } => {
                open.push(Open { items: Vec::new(), anchor: anchor_id, function: function_of(tag.as_deref()) });
                continue;
            }
            end @ (Event::SequenceEnd { .. } | Event::MappingEnd { .. }) => {
                let Open { items, anchor, function } = open.pop().ok_or("unbalanced")?;
                (if matches!(end, Event::MappingEnd { .. }) { mapping(items)? } else { items.into() }, anchor, function)
            }
            _ => continue,
        };
        let value = match function {
            Some(function) => json!({function: value}),
            None => value,
        };
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(value),
            None => return Ok(value),
        }
    }
    Err("the document is empty".into())
}

fn function_of(tag: Option<&Tag>) -> Option<String> {
    Some(match tag.filter(|tag| tag.handle() == "!")?.suffix() {
        bare @ ("Ref" | "Condition") => bare.into(),
        name => format!("Fn::{name}"),
    })
}

fn mapping(items: Vec<Value>) -> Result<Value, String> {
    let (mut own, mut merged) = (Map::new(), Map::new());
    let mut items = items.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        let Value::String(key) = key else { return Err("a key is not text".into()) };
        if key == "<<" {
            let sources = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            merged.extend(sources.iter().rev().flat_map(super::members).map(|(k, v)| (k.clone(), v.clone())));
        } else if own.insert(key.clone(), value).is_some() {
            return Err(format!("duplicate key {key}"));
        }
    }
    merged.append(&mut own);
    Ok(merged.into())
}
