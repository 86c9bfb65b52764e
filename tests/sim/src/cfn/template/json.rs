//! JSON, keeping what serde_json's own tree would lose: the text of numbers, and the order and repetition of keys.

use serde_json::{Deserializer, Value};

use super::Node;

const SEPARATORS: [char; 6] = [',', ':', ' ', '\t', '\r', '\n'];

/// None unless the text is a JSON object.
pub fn parse(mut text: &str) -> Option<Node> {
    // What follows relies on the text being valid, and skips separators without looking at them.
    serde_json::from_str::<Value>(text).ok().filter(Value::is_object)?;
    node(&mut text)
}

fn node(rest: &mut &str) -> Option<Node> {
    if take(rest, '{') {
        let mut entries = Vec::new();
        while !take(rest, '}') {
            entries.push((string(rest)?, node(rest)?));
        }
        return Some(Node::Map(entries));
    }
    if take(rest, '[') {
        let mut items = Vec::new();
        while !take(rest, ']') {
            items.push(node(rest)?);
        }
        return Some(Node::List(items));
    }
    if rest.starts_with('"') {
        return string(rest).map(Node::Text);
    }
    let (word, after) = rest.split_at(rest.find(|it| SEPARATORS.contains(&it) || it == '}' || it == ']')?);
    *rest = after;
    Some(match word {
        "null" => Node::Null,
        "true" => Node::Boolean(true),
        "false" => Node::Boolean(false),
        number => Node::Number(number.into()),
    })
}

/// Skips separators, and then `bracket` if that comes next.
fn take(rest: &mut &str, bracket: char) -> bool {
    *rest = rest.trim_start_matches(SEPARATORS);
    let Some(after) = rest.strip_prefix(bracket) else { return false };
    *rest = after;
    true
}

fn string(rest: &mut &str) -> Option<String> {
    let mut strings = Deserializer::from_str(rest).into_iter();
    let text = strings.next()?.ok()?;
    *rest = &rest[strings.byte_offset()..];
    Some(text)
}
