//! Derives an intermediate template from the user's own, with some nodegroup properties held.

use std::collections::BTreeSet;

use super::document::{Name, Node, NodeKind};
use super::json::is_json;
use super::{Template, emit};
use crate::nodegroup::Property;
use crate::plan::Hold;

const MARKER: &str = "ngplan";

/// What an intermediate template says of itself, in its `Metadata`.
pub struct Marker {
    /// The digest of the templates, parameters and tags that it leads to.
    pub target: String,
    /// Each as `Nested/LogicalId.Property`.
    pub holds: Vec<String>,
}

impl Marker {
    pub fn of(template: &Template) -> Option<Self> {
        let marker = template.root.get("Metadata")?.get(MARKER)?;
        let holds = marker.get("Holds")?.items().iter().filter_map(Node::text).map(ToString::to_string);
        Some(Self { target: marker.get_text("Target")?.to_string(), holds: holds.collect() })
    }

    pub fn entry(nested: &[String], logical_id: &str, property: &Property) -> String {
        let path: Vec<&str> = nested.iter().map(String::as_str).chain([logical_id]).collect();
        format!("{}.{property}", path.join("/"))
    }
}

/// A template being edited.
pub struct Draft {
    root: Node,
    is_json: bool,
}

impl Draft {
    pub fn of(template: &Template) -> Self {
        Self { root: template.root.clone(), is_json: is_json(&template.text) }
    }

    /// `ordered_after` names the resources that the held value referred to. `None` if there is no text to hold.
    pub fn hold(&mut self, hold: &Hold, value: &Node, ordered_after: &BTreeSet<Name>) -> Option<()> {
        let value = (!matches!(value.kind, NodeKind::Null)).then(|| value.clone());
        let resource = with_property(self.root.get("Resources")?.get(&hold.logical_id)?, &hold.property, &value)?;
        let written = resource.get("DependsOn").map_or(&[][..], Node::one_or_many);
        let added = ordered_after.iter().filter(|id| !written.iter().any(|node| node.text() == Some(id)));
        let depends_on: Vec<Node> = written.iter().cloned().chain(added.map(|id| Node::string(id))).collect();
        let resource = resource.with("DependsOn", (!depends_on.is_empty()).then(|| Node::list(depends_on)));
        self.set_resource(&hold.logical_id, resource)
    }

    pub fn point_at(&mut self, nested_stack: &str, template_url: &str) -> Option<()> {
        let resource = self.root.get("Resources")?.get(nested_stack)?;
        let resource = with_field(resource, &["Properties", "TemplateURL"], &Some(Node::string(template_url)))?;
        self.set_resource(nested_stack, resource)
    }

    fn set_resource(&mut self, logical_id: &str, resource: Node) -> Option<()> {
        self.root = self.root.with("Resources", Some(self.root.get("Resources")?.with(logical_id, Some(resource))));
        Some(())
    }

    pub fn mark(&mut self, marker: &Marker) {
        let holds = Node::list(marker.holds.iter().map(|hold| Node::string(hold)));
        let marker = Node::map([("Target", Node::string(&marker.target)), ("Holds", holds)]);
        let metadata = self.root.get("Metadata").cloned().unwrap_or_else(|| Node::map([]));
        self.root = self.root.with("Metadata", Some(metadata.with(MARKER, Some(marker))));
    }

    pub fn extension(&self) -> &'static str {
        if self.is_json { "json" } else { "yaml" }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        if self.is_json {
            emit::json(&self.root, &mut text)
        } else {
            emit::yaml(&self.root, 0, &mut text)
        }
        text
    }
}

pub fn can_hold(template: &Template, logical_id: &str, property: &Property) -> bool {
    template.written_resource(logical_id).is_some_and(|resource| with_property(resource, property, &None).is_some())
}

/// The text that a hold on `property` replaces.
pub fn held_text<'a>(resource: &'a Node, property: &Property) -> Option<&'a Node> {
    let whole = resource.get("Properties")?.get(property.key())?;
    if *property == Property::LaunchTemplateVersion { whole.get("Version").or(Some(whole)) } else { Some(whole) }
}

fn with_property(resource: &Node, property: &Property, value: &Option<Node>) -> Option<Node> {
    let path: Vec<&str> = ["Properties"].into_iter().chain(property.name().split('.')).collect();
    with_field(resource, &path, value)
}

/// Sets a field in every branch that has the map around it. `None` where a function hides that map.
fn with_field(node: &Node, path: &[&str], value: &Option<Node>) -> Option<Node> {
    match (node.function().map(|(name, argument)| (name, argument, argument.items())), path) {
        (Some(("Fn::If", _, [condition, then, otherwise])), _) => {
            let branches = [condition.clone(), with_field(then, path, value)?, with_field(otherwise, path, value)?];
            Some(Node::map([("Fn::If", Node::list(branches))]))
        }
        (Some(("Ref", name, _)), _) if name.text().is_some_and(|name| &**name == "AWS::NoValue") => Some(node.clone()),
        (Some(_), _) | (_, []) => None,
        (None, [name]) => Some(node.with(name, value.clone())),
        (None, [name, below @ ..]) => match node.get(name) {
            Some(inner) => Some(node.with(name, Some(with_field(inner, below, value)?))),
            None => Some(node.clone()),
        },
    }
}
