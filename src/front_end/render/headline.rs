//! Says in one line what happens to a nodegroup. Nothing here is escaped yet.

use super::words::{UNCERTAIN, about, nodes};
use crate::model::plan::{Classification, Nodegroup, Nodes, Roll, ScaleIn};

/// Whose nodes the numbers in a nodegroup count.
#[derive(Clone, Copy)]
pub enum Numbers {
    OfOne,
    OfSeveral,
}

pub fn headline(nodegroup: &Nodegroup, numbers: Numbers) -> String {
    let by = if nodegroup.custom_resource { " by a custom resource" } else { "" };
    format!("{}{by}, {}", kind_of_change(nodegroup), fate_of_nodes(nodegroup, numbers).join(", and "))
}

fn kind_of_change(nodegroup: &Nodegroup) -> String {
    let kind = match nodegroup.classification {
        Classification::None if nodegroup.may_be_replaced() => return "possible replacement".into(),
        Classification::None if !nodegroup.certain => return "possible change".into(),
        Classification::None => "no change",
        Classification::Tags => "tag update",
        Classification::Config => "config update",
        Classification::Version => "version update",
        Classification::Combined => "combined update",
        Classification::Replacement => "replacement",
        Classification::Create => "new nodegroup",
        Classification::Delete => "deletion",
    };
    if nodegroup.may_be_replaced() {
        format!("{kind} or possible replacement")
    } else if nodegroup.certain {
        kind.into()
    } else {
        format!("{kind}{UNCERTAIN}")
    }
}

fn fate_of_nodes(nodegroup: &Nodegroup, numbers: Numbers) -> Vec<String> {
    let mut clauses = Vec::new();
    match (nodegroup.nodes, &nodegroup.roll) {
        (Nodes::Rolled, Some(roll)) => clauses.push(rolled(nodegroup, roll)),
        (Nodes::Replaced, _) if nodegroup.name_collides => clauses.push("fails on its fixed name".into()),
        (Nodes::Replaced, _) => clauses.push(to_all("replaces", nodegroup.size)),
        (Nodes::Deleted, _) if nodegroup.retained => clauses.push("leaves its nodes running outside the stack".into()),
        (Nodes::Deleted, _) => clauses.push(to_all("deletes", nodegroup.size)),
        (Nodes::Created, _) => clauses.push("creates its nodes".into()),
        (Nodes::Kept | Nodes::Rolled, _) => {}
    }
    clauses.extend(nodegroup.scale_in.map(|scale_in| scaled_in(nodegroup.size, scale_in, numbers)));
    if nodegroup.may_be_replaced() {
        let risk =
            if nodegroup.name_collides { "would fail on its fixed name if replaced" } else { "may replace every node" };
        clauses.push(risk.into());
    }
    if nodegroup.may_be_deleted {
        clauses.push("may lose its nodes".into());
    }
    if clauses.is_empty() {
        let may_go = nodegroup.classification == Classification::None && !nodegroup.certain;
        clauses.push(if may_go { "may lose its nodes" } else { "keeps its nodes" }.into());
    }
    if nodegroup.gets_evicting_taint() {
        clauses.push("may evict its pods by a taint".into());
    }
    clauses
}

fn to_all(verb: &str, size: Option<i32>) -> String {
    match size {
        Some(0) => "has no nodes".into(),
        Some(1) => format!("{verb} its 1 node"),
        Some(size) => format!("{verb} all {size} nodes"),
        None => format!("{verb} every node"),
    }
}

fn rolled(nodegroup: &Nodegroup, roll: &Roll) -> String {
    if roll.nodes == Some(0) {
        return "has no nodes to roll".into();
    }
    let mut text = to_all(if nodegroup.certainly_rolls() { "rolls" } else { "may roll" }, roll.nodes);
    if let Some(minutes) = roll.minutes {
        text += &format!(" ({})", about(minutes));
    }
    if let Some(percent) = roll.percent_at_once {
        text += &format!(", {percent}% at once");
    }
    if let Some(extra) = roll.extra_nodes.filter(|extra| *extra > 0) {
        text += &format!(", with up to {extra} extra");
    }
    if roll.forced {
        text += ", forced";
    }
    text
}

fn scaled_in(size: Option<i32>, scale_in: ScaleIn, numbers: Numbers) -> String {
    let verb = if scale_in.certain { "scales in" } else { "may scale in" };
    let whose = match numbers {
        Numbers::OfOne => "",
        Numbers::OfSeveral => " between them",
    };
    match (size, scale_in.to) {
        (Some(from), Some(to)) => format!("{verb} from {} to {to}{whose}", nodes(from)),
        (None, Some(to)) => format!("{verb} to {}{whose}", nodes(to)),
        (_, None) => verb.into(),
    }
}
