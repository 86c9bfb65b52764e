//! What a piece of a template refers to: the edges of the dependency graph.

use super::document::{Name, Node};
use super::evaluate::{Resource, Scope};
use super::value::Value;

#[derive(Clone, Debug)]
pub struct Reference {
    pub target: Target,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Target {
    DependsOn(Name),
    /// A resource or a parameter.
    Ref(Name),
    GetAtt(Name, Name),
    /// An export's name.
    Import(Value),
    /// The arguments of `Fn::GetStackOutput`.
    StackOutput(Value),
}

impl Target {
    pub fn logical_id(&self) -> Option<&Name> {
        match self {
            Self::DependsOn(id) | Self::Ref(id) | Self::GetAtt(id, _) => Some(id),
            Self::Import(_) | Self::StackOutput(_) => None,
        }
    }
}

pub enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
}

/// The parts of an `Fn::Sub` string. `${!x}` stands for the text `${x}`.
pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest.find("${") {
            _ if rest.is_empty() => return None,
            Some(0) if rest.starts_with("${!") => (Piece::Text("${"), 3),
            Some(0) => match rest.find('}') {
                Some(end) => (Piece::Variable(rest[2..end].trim()), end + 1),
                None => (Piece::Text(rest), rest.len()),
            },
            Some(start) => (Piece::Text(&rest[..start]), start),
            None => (Piece::Text(rest), rest.len()),
        };
        rest = &rest[length..];
        Some(piece)
    })
}

impl Resource<'_> {
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        for (key, node) in self.node.entries() {
            match &*key.text {
                "DependsOn" => found.extend(node.one_or_many().iter().filter_map(|item| {
                    Some(Reference { target: Target::DependsOn(item.text()?.clone()), line: item.line })
                })),
                _ => self.scope.collect_references(node, &mut found),
            }
        }
        found
    }
}

impl Scope<'_> {
    /// The branch of an `Fn::If` that is not taken refers to nothing.
    pub fn references(self, node: &Node) -> Vec<Reference> {
        let mut found = Vec::new();
        self.collect_references(node, &mut found);
        found
    }

    fn collect_references(self, node: &Node, found: &mut Vec<Reference>) {
        let text = |node: &Node| node.text().cloned().or_else(|| self.evaluate(node).as_text().cloned());
        let dotted = |path: &str| match path.split_once('.') {
            Some((resource, attribute)) => Target::GetAtt(resource.into(), attribute.into()),
            None => Target::Ref(path.into()),
        };
        let targets = match node.function().map(|(name, argument)| (name, argument, argument.one_or_many())) {
            Some(("Fn::If", _, [condition, then, otherwise])) => {
                let holds = condition.text().and_then(|name| self.condition(name, node.line).as_bool());
                for (branch, taken) in [(then, holds != Some(false)), (otherwise, holds != Some(true))] {
                    if taken {
                        self.collect_references(branch, found);
                    }
                }
                return;
            }
            Some(("Ref" | "Fn::GetAtt", _, [path])) => text(path).map(|path| dotted(&path)).into_iter().collect(),
            Some(("Fn::GetAtt", _, [resource, attribute, ..])) => {
                text(resource).map(|id| Target::GetAtt(id, text(attribute).unwrap_or_default())).into_iter().collect()
            }
            Some(("Fn::Sub", _, [template, variables @ ..])) => {
                let is_local = |name| variables.first().is_some_and(|variables| variables.get(name).is_some());
                let targets = pieces(template.text().map_or("", |text| text)).filter_map(|piece| match piece {
                    Piece::Variable(name) if !is_local(name) => Some(dotted(name)),
                    _ => None,
                });
                targets.collect()
            }
            Some(("Fn::ImportValue", name, _)) => vec![Target::Import(self.evaluate(name))],
            Some(("Fn::GetStackOutput", arguments, _)) => vec![Target::StackOutput(self.evaluate(arguments))],
            _ => Vec::new(),
        };
        found.extend(targets.into_iter().map(|target| Reference { target, line: node.line }));
        for child in node.items().iter().chain(node.entries().iter().map(|(_, child)| child)) {
            self.collect_references(child, found);
        }
    }
}
