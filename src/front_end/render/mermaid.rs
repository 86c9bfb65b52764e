//! The diagrams in a plan's Markdown.

use std::collections::BTreeMap;

use super::safe_text::safe;
use super::steps::{Step, Wording};
use crate::model::plan::Edge;

pub fn order_of_steps(wording: &Wording, steps: &[Step], arrows: &[(Step, Step)]) -> String {
    let mut nodes = Vec::new();
    for (step, number) in steps.iter().zip(1..) {
        let text = label(&format!("{number}: {}", wording.title(*step)));
        nodes.push(match step {
            Step::Deployment(_) => format!("{}[{text}]", id(*step)),
            Step::Drain(_) => format!("{}([{text}])", id(*step)),
        });
    }
    let arrows: Vec<String> =
        arrows.iter().map(|(earlier, later)| format!("{} --> {}", id(*earlier), id(*later))).collect();
    flowchart(&nodes, &arrows)
}

fn id(step: Step) -> String {
    match step {
        Step::Deployment(index) => format!("d{index}"),
        Step::Drain(index) => format!("e{index}"),
    }
}

pub fn cycle(edges: &[Edge]) -> String {
    // A name may hold anything, so each node goes by a number: the last place of its name among the edges' ends.
    let ids: BTreeMap<&str, usize> = edges.iter().flat_map(|edge| [&*edge.from, &*edge.to]).zip(0..).collect();
    let nodes: Vec<String> = ids.iter().map(|(name, id)| format!("n{id}[{}]", label(name))).collect();
    let mut arrows = Vec::new();
    for edge in edges {
        let arrow = if edge.cut {
            format!("-.->|{}|", label(&format!("cut: {}", edge.via)))
        } else {
            format!("-->|{}|", label(&edge.via))
        };
        arrows.push(format!("n{} {arrow} n{}", ids[&*edge.from], ids[&*edge.to]));
    }
    flowchart(&nodes, &arrows)
}

fn flowchart(nodes: &[String], arrows: &[String]) -> String {
    let mut text = String::from("```mermaid\nflowchart TD\n");
    for line in nodes.iter().chain(arrows) {
        text += &format!("  {line}\n");
    }
    text + "```"
}

/// Mermaid reads `#35;` as a character, and a label needs nothing else to be safe.
fn label(text: &str) -> String {
    let mut escaped = String::new();
    for c in safe(text).chars() {
        if c.is_alphanumeric() || " .,:-/_".contains(c) {
            escaped.push(c);
        } else {
            escaped += &format!("#{};", c as u32);
        }
    }
    format!("\"{escaped}\"")
}
