//! A value as a held template writes it.

use super::{Data, Value};
use crate::model::template::document::{Node, NodeKind, Scalar};

impl Value {
    pub fn written_as(mut self, scalar: &Scalar) -> Self {
        self.origin.written = Some(scalar.clone());
        self
    }

    /// The value without functions, each scalar with the type that it was written with. An absent value is null.
    /// `None` if a part is not known, or is NoEcho.
    pub fn to_node(&self) -> Option<Node> {
        match &self.data {
            Data::Absent => Some(Node::from_json(&serde_json::Value::Null)),
            Data::List(items) => Some(Node::list(items.iter().map(Self::to_node).collect::<Option<Vec<_>>>()?)),
            Data::Map(map) => {
                let present = map.iter().filter(|(_, value)| !value.is_absent());
                let entries = present.map(|(key, value)| Some((&**key, value.to_node()?)));
                Some(Node::map(entries.collect::<Option<Vec<_>>>()?))
            }
            // A reference to a secret is no secret itself, and stands for the same value again.
            Data::Symbol(_) => {
                let reference = self.origin.written.clone()?;
                let mut node = Node::string(&reference.text);
                node.kind = NodeKind::Scalar(reference);
                Some(node)
            }
            Data::Text(_) => {
                let mut node = Node::string(&self.shown()?);
                if let Some(scalar) = &self.origin.written {
                    node.kind = NodeKind::Scalar(scalar.clone());
                }
                Some(node)
            }
        }
    }
}
