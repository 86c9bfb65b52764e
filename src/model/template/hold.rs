//! Derives an intermediate template from the user's own, with some nodegroup properties held.

use std::collections::BTreeSet;

use super::document::{Name, Node};
use super::emit::Language;
use super::parse::parse_template;
use super::{Template, local_paths, splice};
use crate::model::input::InputError;
use crate::model::nodegroup::Property;
use crate::model::plan::Hold;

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

/// A template being edited. The edits are made to its tree, and [`Draft::text`] then splices them into its text.
pub struct Draft<'a> {
    template: &'a Template,
    pub(super) root: Node,
    language: Language,
}

impl<'a> Draft<'a> {
    pub fn of(template: &'a Template) -> Self {
        Self { template, root: template.root.clone(), language: Language::of(&template.text) }
    }

    /// `ordered_after` names the resources that the held value referred to. `None` if there is no text to hold.
    pub fn hold(&mut self, hold: &Hold, value: &Node, ordered_after: &BTreeSet<Name>) -> Option<()> {
        let value = if value.is_null() { None } else { Some(self.language.adopt(value)) };
        let resource = with_property(self.root.get("Resources")?.get(&hold.logical_id)?, &hold.property, &value)?;
        self.set_resource(&hold.logical_id, depending_on(resource, ordered_after))
    }

    pub fn move_local_paths(&mut self, move_path: local_paths::Move<'_>) {
        self.root = local_paths::moved(&self.root, move_path);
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

    pub fn mark(&mut self, marker: &Marker) -> Result<(), InputError> {
        let holds = Node::list(marker.holds.iter().map(|hold| Node::string(hold)));
        let marker = Node::map([("Target", Node::string(&marker.target)), ("Holds", holds)]);
        let metadata = self.root.get("Metadata").cloned().unwrap_or_else(Node::null);
        if !metadata.is_map() && !metadata.is_null() {
            let problem = "`Metadata` is not a map, so the holds cannot be noted in it";
            return Err(InputError::new(&self.template.file, problem, "put its content under a key").at(metadata.line));
        }
        self.root = self.root.with("Metadata", Some(metadata.with(MARKER, Some(marker))));
        Ok(())
    }

    pub fn extension(&self) -> &'static str {
        self.language.extension()
    }

    /// The user's text with the edits. It is read back first, so a fault in splicing can never reach a stack.
    pub fn text(&self) -> Result<String, InputError> {
        let Template { file, text, root, .. } = self.template;
        let edited = splice::edits(text, root, &self.root).and_then(|edits| splice::apply(text, &edits));
        match edited {
            Some(edited) if self.is_written_by(&edited) => Ok(edited),
            _ => Err(InputError::new(
                file,
                "the holds cannot be written into this text without changing something else",
                "write the nodegroup out without repeated keys or aliases, and report this as a fault of ngplan",
            )),
        }
    }

    fn is_written_by(&self, text: &str) -> bool {
        let stays_json = self.language == Language::Yaml || Language::of(text) == Language::Json;
        stays_json
            && parse_template(&self.template.file, text).is_ok_and(|read| read.root.reads_the_same_as(&self.root))
    }
}

fn depending_on(resource: Node, others: &BTreeSet<Name>) -> Node {
    let written = resource.get("DependsOn").map_or(&[][..], Node::one_or_many);
    let is_written = |id: &Name| written.iter().any(|node| node.text() == Some(id));
    let mut depends_on: Vec<Node> = others.iter().filter(|id| !is_written(id)).map(|id| Node::string(id)).collect();
    if depends_on.is_empty() {
        return resource;
    }
    depends_on.extend_from_slice(written);
    resource.with("DependsOn", Some(Node::list(depends_on)))
}

pub fn can_hold(template: &Template, logical_id: &str, property: &Property) -> bool {
    let path: Vec<&str> = ["Properties"].into_iter().chain(property.name().split('.')).collect();
    template.written_resource(logical_id).is_some_and(|resource| can_reach(resource, &path))
}

/// Whether no function hides the map around a field, in any branch.
fn can_reach(node: &Node, path: &[&str]) -> bool {
    match (node.function().map(|(name, argument)| (name, argument, argument.items())), path) {
        (Some(("Fn::If", _, [_, then, otherwise])), _) => can_reach(then, path) && can_reach(otherwise, path),
        (Some(("Ref", name, _)), _) => name.text().is_some_and(|name| &**name == "AWS::NoValue"),
        (Some(_), _) | (_, []) => false,
        (None, [_]) => true,
        (None, [name, below @ ..]) => node.get(name).is_none_or(|inner| can_reach(inner, below)),
    }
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
            Some(node.with("Fn::If", Some(Node::list(branches))))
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
