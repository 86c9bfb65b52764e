//! YAML 1.1, with CloudFormation's short forms of functions.

use std::collections::{BTreeMap, BTreeSet};

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, Tag};

use super::{Node, scalar};

/// A list or mapping that has not ended yet. A mapping's keys and values alternate.
struct Open {
    items: Vec<Node>,
    anchor: usize,
    function: Option<String>,
}

/// A key that is repeated stays so.
pub fn parse(text: &str) -> Result<Node, String> {
    let mut text = text.to_owned();
    loop {
        let events: Result<Vec<_>, _> = Parser::new_from_str(&text).map(|it| it.map(|(event, _)| event)).collect();
        let error = match events {
            Ok(events) => return build(events),
            Err(error) => error,
        };
        // The parser follows YAML 1.2, which forbids the lone dash in `[-, [a, b]]`. With quotes it means the same.
        match (error.kind(), text.char_indices().nth(error.marker().index())) {
            (ErrorKind::PlainScalarStartsWithDashFlowIndicator, Some((at, '-'))) => text.replace_range(at..=at, "'-'"),
            _ => return Err(error.to_string()),
        }
    }
}

fn build(events: Vec<Event>) -> Result<Node, String> {
    let mut open: Vec<Open> = Vec::new();
    let mut anchors = BTreeMap::new();
    for event in events {
        let (node, anchor, function) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                (typed(&value, style, tag.as_deref())?, anchor_id, function_of(tag.as_deref()))
            }
            Event::Alias { anchor_id, .. } => (anchors.get(&anchor_id).cloned().ok_or("unknown alias")?, 0, None),
            Event::SequenceStart { anchor_id, tag, .. } | Event::MappingStart { anchor_id, tag, .. } => {
                open.push(Open { items: Vec::new(), anchor: anchor_id, function: function_of(tag.as_deref()) });
                continue;
            }
            end @ (Event::SequenceEnd { .. } | Event::MappingEnd { .. }) => {
                let Open { items, anchor, function } = open.pop().ok_or("unbalanced")?;
                let node = if matches!(end, Event::MappingEnd { .. }) { mapping(items)? } else { Node::List(items) };
                (node, anchor, function)
            }
            _ => continue,
        };
        let node = match function {
            Some(function) => Node::Map(vec![(function, node)]),
            None => node,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(node),
            None => return Ok(node),
        }
    }
    Err("the document is empty".into())
}

fn typed(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Node, String> {
    if let Some(core_tag) = tag.and_then(Tag::core_suffix) {
        return scalar::tagged(core_tag, text);
    }
    if tag.is_none() && matches!(style, ScalarStyle::Plain { .. }) {
        return Ok(scalar::plain(text));
    }
    Ok(Node::Text(text.into()))
}

fn function_of(tag: Option<&Tag>) -> Option<String> {
    Some(match tag.filter(|tag| tag.handle() == "!")?.suffix() {
        bare @ ("Ref" | "Condition") => bare.into(),
        name => format!("Fn::{name}"),
    })
}

fn mapping(items: Vec<Node>) -> Result<Node, String> {
    let (mut own, mut sources) = (Vec::new(), Vec::new());
    let mut items = items.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        match (key.text().ok_or("a key is not text")?, value) {
            ("<<", Node::List(maps)) => sources.extend(maps),
            ("<<", map) => sources.push(map),
            (key, value) => own.push((key.to_owned(), value)),
        }
    }
    // The map's own keys win over merged ones, and an earlier source wins over a later one.
    let mut entries = own;
    for source in sources {
        let Node::Map(mut merged) = source else { return Err("only maps can be merged".into()) };
        let taken: BTreeSet<&String> = entries.iter().map(|(key, _)| key).collect();
        merged.retain(|(key, _)| !taken.contains(key));
        entries.splice(..0, merged);
    }
    Ok(Node::Map(entries))
}
