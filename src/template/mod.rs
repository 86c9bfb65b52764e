//! CloudFormation templates: reading them, evaluating them and comparing the results.

pub mod app;
pub mod compare;
pub mod document;
mod emit;
pub mod evaluate;
mod for_each;
pub mod hold;
pub mod intermediate;
mod json;
pub mod parse;
pub mod references;
pub mod resource_types;
pub mod returned;
#[cfg(test)]
mod round_trip;
pub mod value;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use crate::digest::digest;
use crate::input::InputError;
use document::{Name, Node, NodeKind};
use resource_types::NODEGROUP;

const LANGUAGE_EXTENSIONS: &str = "AWS::LanguageExtensions";

#[derive(Clone, Debug)]
pub struct Template {
    /// How messages name it.
    pub file: Name,
    pub text: Name,
    pub root: Node,
    pub parameters: BTreeMap<Name, Parameter>,
    /// Every word in a place from which it may reach user data.
    user_data_words: OnceCell<HashSet<String>>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub type_name: Name,
    pub default: Option<Name>,
    pub no_echo: bool,
}

impl Parameter {
    /// Its value names an SSM parameter, which CloudFormation reads at every deployment.
    pub fn is_from_ssm(&self) -> bool {
        self.type_name.starts_with("AWS::SSM::Parameter::Value<")
    }

    pub fn is_list(&self) -> bool {
        self.type_name.contains("List")
    }
}

impl Template {
    pub fn parse(file: &str, text: &str) -> Result<Self, InputError> {
        Self::from_document(file, text, parse::parse(file, text)?)
    }

    pub fn from_document(file: &str, text: &str, root: Node) -> Result<Self, InputError> {
        let Some(resources) = root.get("Resources").filter(|resources| resources.is_map()) else {
            let remedy = if root.entries().iter().any(|(_, entry)| entry.get("Type").is_some()) {
                "these look like resources: put them under a top-level `Resources` key"
            } else {
                "give a CloudFormation template, in YAML or JSON"
            };
            return Err(InputError::new(file, "no `Resources` map at the top level", remedy).at(root.line));
        };
        for (id, resource) in resources.entries() {
            let missing = match resource.get("Type").map(Node::text) {
                _ if id.text.starts_with("Fn::") || resource.get("Fn::Transform").is_some() => continue,
                None => "Type",
                Some(Some(name)) if &**name == NODEGROUP && !resource.get("Properties").is_some_and(Node::is_map) => {
                    "Properties"
                }
                _ => continue,
            };
            let problem = format!("resource `{}` has no `{missing}`", id.text);
            let remedy = "add it, and check the indentation and that the file is not cut short";
            return Err(InputError::new(file, problem, remedy).at(resource.line));
        }
        let parameters = parameters(&root);
        Ok(Self { file: file.into(), text: text.into(), root, parameters, user_data_words: OnceCell::new() })
    }

    /// Transforms other than the language extensions, which ngplan evaluates itself.
    pub fn foreign_transforms(&self) -> impl Iterator<Item = &Name> {
        let transforms = self.root.get("Transform").map_or(&[][..], Node::one_or_many);
        let names = transforms.iter().filter_map(|transform| transform.text().or_else(|| transform.get_text("Name")));
        names.filter(|name| &***name != LANGUAGE_EXTENSIONS)
    }

    /// A resource as the file spells it. One that `Fn::ForEach` generates is not found.
    pub fn written_resource(&self, logical_id: &str) -> Option<&Node> {
        self.root.get("Resources")?.get(logical_id)
    }

    pub fn digest(&self) -> String {
        digest([self.root.canonical()])
    }

    /// Undoes GetTemplate's damage to every text that `original` still has.
    pub fn repaired_from(&self, original: &Template) -> Self {
        let root = returned::repair(&self.root, &original.root);
        Self { parameters: parameters(&root), root, user_data_words: OnceCell::new(), ..self.clone() }
    }

    /// Whether a parameter's value may be shown or saved: it is not NoEcho, and cannot end up in user data.
    pub fn may_show(&self, name: &str) -> bool {
        let used = self.user_data_words.get_or_init(|| {
            let mut used = HashSet::new();
            self.root.get("Resources").into_iter().for_each(|resources| add_user_data_words(resources, &mut used));
            used
        });
        !self.parameters.get(name).is_some_and(|parameter| parameter.no_echo)
            && !words(name).all(|word| used.contains(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn add_user_data_words(node: &Node, used: &mut HashSet<String>) {
    node.items().iter().for_each(|item| add_user_data_words(item, used));
    for (key, value) in node.entries() {
        match &*key.text {
            // A nested stack may put any of its `Parameters` there, and a loop's collection comes before its fragment.
            "UserData" | "Parameters" => value.each_text(&mut |text| used.extend(words(text).map(Into::into))),
            name => {
                let collection = value.items().get(1).filter(|_| name.starts_with(for_each::PREFIX));
                collection
                    .filter(|_| value.any_text(|text| text == "UserData"))
                    .into_iter()
                    .for_each(|list| list.each_text(&mut |text| used.extend(words(text).map(Into::into))));
                add_user_data_words(value, used);
            }
        }
    }
}

fn section<'a>(root: &'a Node, name: &str) -> impl Iterator<Item = (Name, Node)> + 'a {
    root.get(name).map_or(&[][..], Node::entries).iter().map(|(key, node)| (key.text.clone(), node.clone()))
}

fn parameters(root: &Node) -> BTreeMap<Name, Parameter> {
    section(root, "Parameters").map(|(name, node)| (name, parameter(&node))).collect()
}

fn parameter(node: &Node) -> Parameter {
    let default = node.get("Default").map(|default| match &default.kind {
        NodeKind::Scalar(scalar) => scalar.text.clone(),
        _ => default.items().iter().filter_map(Node::text).cloned().collect::<Vec<_>>().join(",").into(),
    });
    Parameter {
        type_name: node.get_text("Type").cloned().unwrap_or_else(|| "String".into()),
        default,
        // Anything but a clear "false" hides the value.
        no_echo: node.get_text("NoEcho").is_some_and(|flag| !flag.eq_ignore_ascii_case("false")),
    }
}
