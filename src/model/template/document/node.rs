//! The nodes of a document's tree, and how to make them and look into them.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::model::input::NODE_BYTES;
use crate::model::template::lookup_table::LookupTable;
use crate::model::template::scalar::{Name, Scalar, Style, Type};

/// A map of up to this many entries is searched from its start. Nearly every map is that short and is looked into only
/// a few times, so an index would cost more than it saves.
const LONGEST_MAP_WITHOUT_INDEX: usize = 32;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// The line in its file, or 0 for a node that ngplan made.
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
    /// The position of each key. Only a long map has an index, which is built at the first lookup.
    index: Option<Rc<OnceCell<LookupTable<Name, usize>>>>,
}

impl Entries {
    fn get(&self, key: &str) -> Option<&Node> {
        let position = match &self.index {
            Some(index) => *index.get_or_init(|| self.positions()).get(key)?,
            None => self.list.iter().position(|(name, _)| &*name.text == key)?,
        };
        let (_, value) = &self.list[position];
        Some(value)
    }

    fn positions(&self) -> LookupTable<Name, usize> {
        self.list.iter().enumerate().map(|(position, (key, _))| (key.text.clone(), position)).collect()
    }
}

impl FromIterator<(Scalar, Node)> for Entries {
    fn from_iter<I: IntoIterator<Item = (Scalar, Node)>>(entries: I) -> Self {
        let list: Rc<[_]> = entries.into_iter().collect();
        let index = if list.len() > LONGEST_MAP_WITHOUT_INDEX { Some(Rc::default()) } else { None };
        Self { list, index }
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

    pub fn from_scalar(scalar: Scalar) -> Self {
        Self { kind: NodeKind::Scalar(scalar), line: 0 }
    }

    pub fn string(text: &str) -> Self {
        Self::from_scalar(Scalar::quoted(text))
    }

    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self { kind: NodeKind::List(items.into_iter().collect()), line: 0 }
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (Scalar::quoted(key), value));
        Self { kind: NodeKind::Map(entries.collect()), line: 0 }
    }

    /// The call of a function, which is a map of one entry.
    pub fn call(function: Scalar, argument: Node, line: u32) -> Self {
        Self { kind: NodeKind::Map(Entries::from_iter([(function, argument)])), line }
    }

    pub fn is_null(&self) -> bool {
        match &self.kind {
            NodeKind::Null => true,
            NodeKind::Scalar(scalar) => scalar.style == Style::Tagged(Type::Null),
            NodeKind::List(_) | NodeKind::Map(_) => false,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    /// Whether this is a scalar that is written as `expected`.
    pub fn has_text(&self, expected: &str) -> bool {
        self.text().is_some_and(|text| &**text == expected)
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

    /// The items of a list. Any other node has none.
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

    /// The entries of a map. Any other node has none.
    pub fn entries(&self) -> &[(Scalar, Node)] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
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

    /// This map with `key` set to `value`, or without `key` if `value` is `None`. Other entries keep their order.
    pub fn with(&self, key: &str, value: Option<Node>) -> Self {
        let mut entries = self.entries().to_vec();
        let position = entries.iter().position(|(name, _)| &*name.text == key);
        match (position, value) {
            (Some(position), Some(value)) => entries[position].1 = value,
            (Some(position), None) => {
                entries.remove(position);
            }
            (None, Some(value)) => entries.push((Scalar::quoted(key), value)),
            (None, None) => {}
        }
        Self { kind: NodeKind::Map(entries.into_iter().collect()), line: self.line }
    }

    /// What this node and all below it count for against the limits on size.
    pub fn bytes(&self) -> usize {
        let content = match &self.kind {
            NodeKind::Null => 0,
            NodeKind::Scalar(scalar) => scalar.text.len(),
            NodeKind::List(items) => items.iter().map(Self::bytes).sum(),
            NodeKind::Map(entries) => {
                entries.iter().map(|(key, value)| NODE_BYTES + key.text.len() + value.bytes()).sum()
            }
        };
        NODE_BYTES + content
    }
}
