//! Text to [`Node`]. The only user of the YAML parser.

use std::collections::{BTreeSet, HashMap};

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::document::{Node, NodeKind, Scalar};
use super::json::{self, Token};
use super::returned::MASK;
use crate::input::{InputError, MAX_EXPANDED_BYTES, MAX_KEY_BYTES, MAX_NESTING, NODE_BYTES};

/// Errors never quote the text, which may be user data.
pub fn parse(file: &str, text: &str) -> Result<Node, InputError> {
    build(file, text, false)
}

/// Each mask stands for a `?`, and keys that have one may have come to look alike.
pub(super) fn parse_damaged(file: &str, masked: &str) -> Result<Node, InputError> {
    build(file, masked, true)
}

fn build(file: &str, text: &str, is_damaged: bool) -> Result<Node, InputError> {
    let (open, children, anchors) = Default::default();
    let mut builder = Builder { file, is_damaged, open, children, anchors, bytes: 0, root: None };
    if json::is_json(text) { builder.read_json(text) } else { builder.read_yaml(text) }?;
    builder.root.ok_or_else(|| InputError::new(file, "the file is empty", "check the step that writes it"))
}

/// A node with what an alias to it would cost.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    height: usize,
}

struct Collection {
    is_map: bool,
    /// Where its children start in [`Builder::children`].
    first_child: usize,
    line: u32,
    anchor: usize,
    function: Option<String>,
    bytes_before: usize,
    height: usize,
}

struct Builder<'a> {
    file: &'a str,
    is_damaged: bool,
    open: Vec<Collection>,
    /// Those of every open collection, outermost first.
    children: Vec<Node>,
    anchors: HashMap<usize, Measured>,
    bytes: usize,
    root: Option<Node>,
}

impl Builder<'_> {
    fn read_json(&mut self, text: &str) -> Result<(), InputError> {
        json::tokens(text).try_for_each(|(line, token)| match token {
            Ok(Token::Start { is_map }) => self.start(is_map, line, 0, None),
            Ok(Token::End) => self.end(),
            Ok(Token::Text(text)) => self.scalar(&text, false, line, 0, None),
            Ok(Token::Literal(text)) => self.scalar(text, true, line, 0, None),
            Err(_) => Err(self.error(line, "a `\\u` escape is half of a surrogate pair", "complete it, or remove it")),
        })
    }

    /// It also says where a text that was meant as JSON is broken.
    fn read_yaml(&mut self, text: &str) -> Result<(), InputError> {
        for next in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false }) {
            let (event, span) = next.map_err(|error| {
                let problem =
                    format!("not valid YAML or JSON at column {}: {}", error.marker().col() + 1, error.info());
                let has_odd_space = text.lines().take(error.marker().line()).any(|line| line.contains(":\u{a0}"));
                let remedy = match has_odd_space {
                    true => "a colon on this line or above is followed by a no-break space; type a plain one",
                    false => "fix the syntax there, and check that the file is not cut short",
                };
                self.error(error.marker().line() as u32, &problem, remedy)
            })?;
            self.accept(event, span.start.line() as u32)?;
        }
        Ok(())
    }

    fn accept(&mut self, event: Event<'_>, line: u32) -> Result<(), InputError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                self.scalar(&value, plain, line, anchor_id, tag.as_deref())
            }
            Event::SequenceStart { anchor_id, tag, .. } => self.start(false, line, anchor_id, tag.as_deref()),
            Event::MappingStart { anchor_id, tag, .. } => self.start(true, line, anchor_id, tag.as_deref()),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                    self.error(line, "an alias is used inside its own anchor", "move the alias out of the anchor")
                })?;
                self.bytes += target.bytes;
                if self.bytes > MAX_EXPANDED_BYTES {
                    return Err(InputError::too_large(self.file, line, "aliases expand the document"));
                }
                self.check_nesting(target.height, line)?;
                self.add(target, 0)
            }
            _ => Ok(()),
        }
    }

    fn scalar(
        &mut self,
        value: &str,
        plain: bool,
        line: u32,
        anchor: usize,
        tag: Option<&Tag>,
    ) -> Result<(), InputError> {
        let kind = match value {
            "" | "~" | "null" | "Null" | "NULL" if plain && !self.expects_key() => NodeKind::Null,
            text if self.is_damaged => NodeKind::Scalar(Scalar { text: text.replace(MASK, "?").into(), plain }),
            text => NodeKind::Scalar(Scalar { text: text.into(), plain }),
        };
        let bytes = NODE_BYTES + value.len();
        self.bytes += bytes;
        let node = call(tag.and_then(function_name), Node { kind, line });
        self.add(Measured { node, bytes, height: 0 }, anchor)
    }

    fn expects_key(&self) -> bool {
        self.open
            .last()
            .is_some_and(|parent| parent.is_map && (self.children.len() - parent.first_child).is_multiple_of(2))
    }

    fn check_nesting(&self, extra: usize, line: u32) -> Result<(), InputError> {
        if self.open.len() + extra > MAX_NESTING {
            return Err(self.error(line, &format!("nested past the limit of {MAX_NESTING} levels"), "flatten it"));
        }
        Ok(())
    }

    fn start(&mut self, is_map: bool, line: u32, anchor: usize, tag: Option<&Tag>) -> Result<(), InputError> {
        self.check_nesting(1, line)?;
        let (function, bytes_before) = (tag.and_then(function_name), self.bytes);
        self.open.push(Collection {
            is_map,
            first_child: self.children.len(),
            line,
            anchor,
            function,
            bytes_before,
            height: 0,
        });
        self.bytes += NODE_BYTES;
        Ok(())
    }

    fn end(&mut self) -> Result<(), InputError> {
        let Some(done) = self.open.pop() else { return Ok(()) };
        let children = self.children.split_off(done.first_child);
        let kind = if done.is_map { self.pair_up(children)? } else { NodeKind::List(children.into()) };
        let node = call(done.function, Node { kind, line: done.line });
        self.add(Measured { node, bytes: self.bytes - done.bytes_before, height: done.height + 1 }, done.anchor)
    }

    fn add(&mut self, child: Measured, anchor: usize) -> Result<(), InputError> {
        let line = child.node.line;
        if self.bytes > MAX_EXPANDED_BYTES {
            return Err(InputError::too_large(self.file, line, "the document grows"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, child.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.height = parent.height.max(child.height);
                self.children.push(child.node);
            }
            None if matches!(child.node.kind, NodeKind::Null) => {}
            None if self.root.is_some() => {
                return Err(self.error(line, "a second document starts here", "keep one document in a file"));
            }
            None => self.root = Some(child.node),
        }
        Ok(())
    }

    fn pair_up(&self, children: Vec<Node>) -> Result<NodeKind, InputError> {
        let mut entries: Vec<(Scalar, Node)> = Vec::with_capacity(children.len() / 2);
        let (mut seen, mut merged, is_lone) = (BTreeSet::new(), Vec::new(), children.len() == 2);
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = match key.kind {
                NodeKind::Scalar(name) => name,
                // CloudFormation has no such keys, but one in an unrelated resource need not stop a plan.
                _ => Scalar::quoted(&key.to_json().to_string()),
            };
            if name.text.len() > MAX_KEY_BYTES {
                let problem = format!("a key is past the limit of {MAX_KEY_BYTES} bytes");
                return Err(self.error(key.line, &problem, "shorten it, and check the brackets and quotes around it"));
            }
            if name.plain && &*name.text == "<<" {
                merged.push(value);
            } else if is_lone || seen.insert(name.text.clone()) || (self.is_damaged && name.text.contains('?')) {
                // The key's line, because a block value starts on the next one.
                entries.push((name, Node { line: key.line, ..value }));
            } else if !(self.open.is_empty() && is_inert(&name.text)) {
                return Err(self.error(key.line, &format!("duplicate key `{}`", name.text), "keep one of the two"));
            }
        }
        for source in merged.iter().flat_map(Node::one_or_many) {
            if !source.is_map() {
                return Err(self.error(source.line, "`<<` merges something that is not a map", "merge a map"));
            }
            entries.extend(source.entries().iter().filter(|(key, _)| seen.insert(key.text.clone())).cloned());
        }
        Ok(NodeKind::Map(entries.into_iter().collect()))
    }

    fn error(&self, line: u32, problem: &str, remedy: &str) -> InputError {
        InputError::new(self.file, problem, remedy).at(line)
    }
}

/// Deployed templates repeat these at the top level, where they decide nothing.
fn is_inert(key: &str) -> bool {
    matches!(key, "AWSTemplateFormatVersion" | "Description")
}

fn function_name(tag: &Tag) -> Option<String> {
    match tag.parts() {
        ("!", name @ ("Ref" | "Condition")) => Some(name.to_owned()),
        ("!", name) if !name.is_empty() => Some(format!("Fn::{name}")),
        _ => None,
    }
}

fn call(function: Option<String>, argument: Node) -> Node {
    let Some(function) = function else { return argument };
    let line = argument.line;
    // The short form of GetAtt is one string; the long form, which every reader takes, is a list.
    let argument = match argument.text().and_then(|text| text.split_once('.')) {
        Some((resource, attribute)) if function == "Fn::GetAtt" => {
            Node { line, ..Node::list([resource, attribute].map(Node::string)) }
        }
        _ => argument,
    };
    Node { line, ..Node::map([(function.as_str(), argument)]) }
}
