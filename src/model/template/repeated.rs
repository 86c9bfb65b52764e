//! Keys that a map has twice. CloudFormation takes such a template, and nobody has established which value it uses.

use std::collections::HashMap;

use super::document::{Name, Node, NodeKind, Scalar, Style};
use super::resource_types::{LAUNCH_TEMPLATE, NESTED_STACK, NODEGROUP};
use crate::model::input::InputError;

/// It has a function's name, so that code which looks for a plain map or text does not pick one of the values.
const EITHER: &str = "Fn::Either";

#[derive(Clone, Debug)]
pub struct RepeatedKey {
    pub key: Name,
    /// That of the later one.
    pub line: u32,
    pub kind: Repetition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    SameValue,
    OtherValue,
    /// It leaves open which resources the stack has.
    Resource,
}

/// The two values of a repeated key. One is null where only one of two repeated maps has the key.
pub struct Either<'a> {
    pub key: &'a Name,
    pub first: &'a Node,
    pub second: &'a Node,
}

pub fn error(file: &str, key: &str, line: u32) -> InputError {
    InputError::new(file, format!("duplicate key `{key}`"), "keep one of the two").at(line)
}

impl Node {
    pub fn as_either(&self) -> Option<Either<'_>> {
        let [(name, arguments)] = self.entries() else { return None };
        match (name.style, arguments.items()) {
            (Style::Repeated, [key, first, second]) => Some(Either { key: key.text()?, first, second }),
            _ => None,
        }
    }
}

/// `path` has the keys that lead from the top of the template to the repeated one, and ends with it.
pub fn classify(path: &[&str], first: &Node, second: &Node) -> Repetition {
    let is_same = first.reads_the_same_as(second);
    match path {
        ["Resources"] | ["Resources", _] => Repetition::Resource,
        ["Resources", _, "Type"] if !is_same && (is_planned_type(first) || is_planned_type(second)) => {
            Repetition::Resource
        }
        _ if is_same => Repetition::SameValue,
        _ => Repetition::OtherValue,
    }
}

fn is_planned_type(name: &Node) -> bool {
    name.text().is_some_and(|name| [NODEGROUP, LAUNCH_TEMPLATE, NESTED_STACK].contains(&&**name))
}

/// One node for both values, in which only the parts that they disagree on are in doubt.
pub fn combine(path: &[&str], first: &Node, second: &Node) -> Node {
    if first.reads_the_same_as(second) {
        return first.clone();
    }
    match path {
        ["AWSTemplateFormatVersion" | "Description"] => first.clone(),
        ["Transform"] => Node::list(first.one_or_many().iter().chain(second.one_or_many()).cloned()),
        ["Resources", _, "Type"] if is_planned_type(second) => second.clone(),
        ["Resources", _, "Type"] => first.clone(),
        [_] if first.is_null() => second.clone(),
        [_] if second.is_null() => first.clone(),
        [_] if first.is_map() && second.is_map() => combine_maps(path, first, second),
        _ if is_plain_map(first) && is_plain_map(second) => combine_maps(path, first, second),
        _ => either(path.last().unwrap_or(&""), first, second),
    }
}

fn is_plain_map(node: &Node) -> bool {
    node.is_map() && node.function().is_none()
}

fn combine_maps(path: &[&str], first: &Node, second: &Node) -> Node {
    let mut unmatched: HashMap<_, _> = second.entries().iter().map(|(key, node)| (key.value(), node)).collect();
    let mut entries = Vec::new();
    for (key, node) in first.entries() {
        let combined = match unmatched.remove(&key.value()) {
            Some(twin) => combine(&[path, &[&key.text]].concat(), node, twin),
            None => in_one_only(path, node),
        };
        entries.push((key.clone(), combined));
    }
    for (key, node) in second.entries().iter().filter(|(key, _)| unmatched.contains_key(&key.value())) {
        entries.push((key.clone(), in_one_only(path, node)));
    }
    Node { kind: NodeKind::Map(entries.into_iter().collect()), line: first.line }
}

fn in_one_only(path: &[&str], node: &Node) -> Node {
    match path {
        // If CloudFormation drops the section that declares a name, a template that uses the name does not deploy.
        [_section] => node.clone(),
        _ => either(path.last().unwrap_or(&""), &Node::null(), node),
    }
}

fn either(key: &str, first: &Node, second: &Node) -> Node {
    let name = Scalar { text: EITHER.into(), style: Style::Repeated };
    let arguments = Node::list([Node::string(key), first.clone(), second.clone()]);
    Node { kind: NodeKind::Map([(name, arguments)].into_iter().collect()), line: second.line }
}
