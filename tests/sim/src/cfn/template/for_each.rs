//! `Fn::ForEach`, as the AWS::LanguageExtensions transform expands it.

use super::{Evaluator, Node, texts};

pub fn expand_loops(node: &Node, evaluator: &mut Evaluator) -> Result<Node, String> {
    match node {
        Node::List(items) => {
            items.iter().map(|item| expand_loops(item, evaluator)).collect::<Result<_, _>>().map(Node::List)
        }
        Node::Map(entries) => {
            let mut expanded = Vec::new();
            for (key, member) in entries {
                if !key.starts_with("Fn::ForEach::") {
                    expanded.push((key.clone(), expand_loops(member, evaluator)?));
                    continue;
                }
                let [Node::Text(identifier), collection, body] = member.items() else {
                    return Err(format!("{key} layout is incorrect"));
                };
                for item in texts(&evaluator.evaluate(&collection.to_value())?) {
                    expanded.extend_from_slice(expand_loops(&bind(body, identifier, item), evaluator)?.entries());
                }
            }
            Ok(Node::Map(expanded))
        }
        scalar => Ok(scalar.clone()),
    }
}

/// Puts `item` wherever a key, a `Ref` or an `Fn::Sub` names the loop's identifier.
fn bind(node: &Node, identifier: &str, item: &str) -> Node {
    match node {
        Node::Map(_) if node.get("Ref").text() == Some(identifier) => Node::Text(item.into()),
        Node::Map(entries) => {
            let mut bound = Vec::new();
            for (key, member) in entries {
                let mut member = bind(member, identifier, item);
                if key == "Fn::Sub"
                    && let Some(pattern) = pattern_of(&mut member)
                {
                    *pattern = fill(pattern, identifier, item);
                }
                bound.push((fill(key, identifier, item), member));
            }
            Node::Map(bound)
        }
        Node::List(items) => Node::List(items.iter().map(|it| bind(it, identifier, item)).collect()),
        scalar => scalar.clone(),
    }
}

/// The text in either form of the argument of `Fn::Sub`.
fn pattern_of(argument: &mut Node) -> Option<&mut String> {
    match argument {
        Node::Text(pattern) => Some(pattern),
        Node::List(items) => pattern_of(items.first_mut()?),
        _ => None,
    }
}

fn fill(text: &str, identifier: &str, item: &str) -> String {
    let alphanumeric: String = item.chars().filter(char::is_ascii_alphanumeric).collect();
    text.replace(&format!("${{{identifier}}}"), item).replace(&format!("&{{{identifier}}}"), &alphanumeric)
}
