//! GetTemplate turns each character outside ASCII into `?`. That is not a change.

use std::collections::HashMap;

use super::Template;
use super::document::{Name, Node, NodeKind, Scalar};
use super::parse::parse_damaged;
use crate::model::input::InputError;

/// Stands for `?` while the text is parsed, since YAML reads a `?` before a space as the start of a key.
pub(super) const MASK: char = '\u{fffd}';

/// Reads what GetTemplate gave.
pub fn read(file: &str, text: &str) -> Result<Template, InputError> {
    // A leading one was a byte-order mark.
    let text = text.trim_start_matches('?');
    let has_explicit_keys = text.lines().any(|line| line.trim_start().starts_with(": "));
    let mask = |line: &str| {
        let rest = line.trim_start().strip_prefix("? ").filter(|_| has_explicit_keys).unwrap_or(line);
        line[..line.len() - rest.len()].to_owned() + &rest.replace('?', MASK.encode_utf8(&mut [0; 4]))
    };
    let masked: String = text.split_inclusive('\n').map(mask).collect();
    Template::from_document(file, text, parse_damaged(file, &masked)?)
}

pub fn as_returned(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii(), "?")
}

/// `returned` with each damaged text that `original` still has, in the same place or another, put right.
pub fn repair(returned: &Node, original: &Node) -> Node {
    let mut originals = HashMap::new();
    original.each_text(&mut |text| {
        if !text.is_ascii() {
            originals.insert(as_returned(text), text.clone());
        }
    });
    if originals.is_empty() { returned.clone() } else { Repair { originals }.node(returned, Some(original)) }
}

struct Repair {
    originals: HashMap<String, Name>,
}

impl Repair {
    /// Two texts may be damaged alike, so the one in the same place is tried first.
    fn scalar(&self, scalar: &Scalar, twin: Option<&Name>) -> Scalar {
        let twin = twin.filter(|twin| as_returned(twin) == *scalar.text);
        Scalar { text: twin.or(self.originals.get(&*scalar.text)).unwrap_or(&scalar.text).clone(), style: scalar.style }
    }

    fn node(&self, node: &Node, twin: Option<&Node>) -> Node {
        let kind = match &node.kind {
            NodeKind::Null => NodeKind::Null,
            NodeKind::Scalar(scalar) => NodeKind::Scalar(self.scalar(scalar, twin.and_then(Node::text))),
            NodeKind::List(items) => {
                let twin = |index: usize| twin?.items().get(index);
                NodeKind::List(items.iter().enumerate().map(|(index, item)| self.node(item, twin(index))).collect())
            }
            NodeKind::Map(entries) => {
                // Keys that are damaged alike pair up in their order.
                let mut twins = HashMap::<_, Vec<_>>::new();
                for entry in twin.map_or(&[][..], Node::entries).iter().rev() {
                    twins.entry(as_returned(&entry.0.text)).or_default().push(entry);
                }
                let entries = entries.iter().map(|(key, value)| {
                    let twin = twins.get_mut(&*key.text).and_then(Vec::pop);
                    (self.scalar(key, twin.map(|(key, _)| &key.text)), self.node(value, twin.map(|(_, value)| value)))
                });
                NodeKind::Map(entries.collect())
            }
        };
        Node { kind, line: node.line }
    }
}
