//! GetTemplate turns each character outside ASCII into `?`. That is not a change.

use std::collections::HashMap;

use super::document::{Name, Node, NodeKind, Scalar};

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
        Scalar { text: twin.or(self.originals.get(&*scalar.text)).unwrap_or(&scalar.text).clone(), plain: scalar.plain }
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
                let twins: HashMap<_, _> =
                    twin.into_iter().flat_map(Node::entries).map(|e| (as_returned(&e.0.text), e)).collect();
                let entries = entries.iter().map(|(key, value)| {
                    let twin = twins.get(&*key.text);
                    (self.scalar(key, twin.map(|(key, _)| &key.text)), self.node(value, twin.map(|(_, value)| value)))
                });
                NodeKind::Map(entries.collect())
            }
        };
        Node { kind, line: node.line }
    }
}
