//! A YAML or JSON document as a tree that keeps each scalar's text and line.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::scalar::Type;
pub use super::scalar::{Scalar, Style};
use crate::model::input::NODE_BYTES;

pub type Name = Rc<str>;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Null,
    Scalar(Scalar),
    List(Rc<[Node]>),
    /// A short tag such as `!Ref X` is stored in its long form, as a map of one entry.
    Map(Entries),
}

/// A map's entries in their written order.
#[derive(Clone, Debug)]
pub struct Entries {
    list: Rc<[(Scalar, Node)]>,
    /// Only a long map has one, built at the first lookup.
    index: Option<Rc<OnceCell<HashMap<Name, usize>>>>,
}

impl Entries {
    fn get(&self, key: &str) -> Option<&Node> {
        let build = || self.list.iter().map(|(name, _)| name.text.clone()).zip(0..).collect();
        let position = match &self.index {
            Some(index) => index.get_or_init(build).get(key).copied(),
            None => self.list.iter().position(|(name, _)| &*name.text == key),
        };
        position.map(|position| &self.list[position].1)
    }
}

impl FromIterator<(Scalar, Node)> for Entries {
    fn from_iter<I: IntoIterator<Item = (Scalar, Node)>>(entries: I) -> Self {
        const LONGEST_SCAN: usize = 32;
        let list: Rc<[_]> = entries.into_iter().collect();
        Self { index: (list.len() > LONGEST_SCAN).then(Rc::default), list }
    }
}

impl std::ops::Deref for Entries {
    type Target = [(Scalar, Node)];

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

impl Node {
    pub fn null() -> Self {
        Self { kind: NodeKind::Null, line: 0 }
    }

    pub fn string(text: &str) -> Self {
        Self { kind: NodeKind::Scalar(Scalar::quoted(text)), line: 0 }
    }

    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self { kind: NodeKind::List(items.into_iter().collect()), line: 0 }
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        Self { kind: NodeKind::Map(entries.into_iter().map(|(k, v)| (Scalar::quoted(k), v)).collect()), line: 0 }
    }

    pub fn from_json(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::null(),
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json)),
            Json::Object(entries) => Self::map(entries.iter().map(|(k, v)| (k.as_str(), Self::from_json(v)))),
            literal => Self { kind: NodeKind::Scalar(Scalar::json_literal(&literal.to_string())), line: 0 },
        }
    }

    /// Every scalar becomes a string, as it does inside CloudFormation.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            NodeKind::Null => serde_json::Value::Null,
            NodeKind::Scalar(scalar) => (*scalar.text).into(),
            NodeKind::List(items) => items.iter().map(Self::to_json).collect(),
            NodeKind::Map(entries) => entries.iter().map(|(k, v)| (&*k.text, v.to_json())).collect(),
        }
    }

    pub fn text(&self) -> Option<&Name> {
        self.scalar().map(|scalar| &scalar.text)
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.kind {
            NodeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    /// The items of a list, or the node itself where CloudFormation takes either.
    pub fn one_or_many(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            NodeKind::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> &[(Scalar, Node)] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, NodeKind::Null | NodeKind::Scalar(Scalar { style: Style::Tagged(Type::Null), .. }))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.kind {
            NodeKind::Map(entries) => entries.get(key),
            _ => None,
        }
    }

    pub fn get_text(&self, key: &str) -> Option<&Name> {
        self.get(key)?.text()
    }

    /// The name and argument, when this node calls an intrinsic function.
    pub fn function(&self) -> Option<(&str, &Node)> {
        match self.entries() {
            [(name, argument)] if &*name.text == "Ref" || name.text.starts_with("Fn::") => Some((&name.text, argument)),
            _ => None,
        }
    }

    /// This map with `key` set, or removed. Other entries keep their order.
    pub fn with(&self, key: &str, value: Option<Node>) -> Self {
        let mut entries = self.entries().to_vec();
        match (entries.iter().position(|(name, _)| &*name.text == key), value) {
            (Some(index), Some(value)) => entries[index].1 = value,
            (Some(index), None) => drop(entries.remove(index)),
            (None, Some(value)) => entries.push((Scalar::quoted(key), value)),
            (None, None) => {}
        }
        Self { kind: NodeKind::Map(entries.into_iter().collect()), line: self.line }
    }

    /// What it counts for against the limits on size.
    pub fn bytes(&self) -> usize {
        let content = match &self.kind {
            NodeKind::Null => 0,
            NodeKind::Scalar(scalar) => scalar.text.len(),
            NodeKind::List(items) => items.iter().map(Self::bytes).sum(),
            NodeKind::Map(entries) => {
                entries.iter().map(|(key, node)| NODE_BYTES + key.text.len() + node.bytes()).sum()
            }
        };
        NODE_BYTES + content
    }

    /// Calls `visit` with every key and scalar.
    pub fn each_text(&self, visit: &mut impl FnMut(&Name)) {
        match &self.kind {
            NodeKind::Null => {}
            NodeKind::Scalar(scalar) => visit(&scalar.text),
            NodeKind::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            NodeKind::Map(entries) => entries.iter().for_each(|(key, node)| {
                visit(&key.text);
                node.each_text(visit);
            }),
        }
    }

    pub fn any_text(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut found = false;
        self.each_text(&mut |text| found |= test(text));
        found
    }

    /// A copy with every key and scalar rewritten. One that changes is a string, whatever its new text looks like.
    pub fn map_text(&self, rewrite: &impl Fn(&Name) -> Name) -> Self {
        let scalar = |old: &Scalar| {
            let text = rewrite(&old.text);
            let style = if text == old.text { old.style } else { Style::Quoted };
            Scalar { text, style }
        };
        let kind = match &self.kind {
            NodeKind::Null => NodeKind::Null,
            NodeKind::Scalar(old) => NodeKind::Scalar(scalar(old)),
            NodeKind::List(items) => NodeKind::List(items.iter().map(|item| item.map_text(rewrite)).collect()),
            NodeKind::Map(entries) => {
                NodeKind::Map(entries.iter().map(|(key, node)| (scalar(key), node.map_text(rewrite))).collect())
            }
        };
        Self { kind, line: self.line }
    }

    /// Text that is equal for two documents that differ only in layout, quoting and key order.
    pub fn canonical(&self) -> String {
        let mut out = String::new();
        self.write_canonical(&mut out);
        out
    }

    fn write_canonical(&self, out: &mut String) {
        // Control characters delimit, because a template cannot hold them unescaped.
        match &self.kind {
            NodeKind::Null => out.push('\u{1}'),
            NodeKind::Scalar(scalar) => out.push_str(&scalar.digested_text()),
            NodeKind::List(items) => {
                out.push('\u{2}');
                items.iter().for_each(|item| item.write_canonical(out));
            }
            NodeKind::Map(entries) => {
                let mut sorted: Vec<_> = entries.iter().collect();
                sorted.sort_unstable_by_key(|(key, _)| &key.text);
                out.push('\u{3}');
                for (key, node) in sorted {
                    out.push_str(&key.text);
                    out.push('\u{4}');
                    node.write_canonical(out);
                }
            }
        }
        out.push('\u{0}');
    }
}
