//! Lays out what `ngplan doctor` prints.

use super::advice::{Command, WordedDiagnosis};
use super::names::Names;
use super::safe_text::safe;
use super::style::BOLD;
use super::words;
use crate::planning::diagnosis::{LeftoverState, NodegroupState, StackState};

pub fn text(diagnosis: &WordedDiagnosis) -> String {
    let state = &diagnosis.state;
    let names = Names::of_stack(state);
    let mut paragraphs = vec![status(state)];
    if !state.failures.is_empty() {
        let failures = state.failures.iter().map(|it| it.under_name(&names.in_text(&it.logical_id, None))).collect();
        paragraphs.push(with_details("What failed:".into(), failures));
    }
    paragraphs.extend(state.nodegroups.iter().map(|it| nodegroup(it, &names)));
    paragraphs.extend(state.leftovers.iter().map(leftover));
    if !state.not_checked.is_empty() {
        paragraphs.push(with_details("Not checked:".into(), state.not_checked.clone()));
    }
    let conclusions: Vec<String> = diagnosis.conclusions.iter().map(|it| safe(names.in_text(it, None))).collect();
    paragraphs.push(conclusions.join("\n"));
    paragraphs.extend(diagnosis.commands.iter().map(command));
    paragraphs.join("\n\n") + "\n"
}

/// The text as an indented code block, in which nothing is markup.
pub fn markdown(diagnosis: &WordedDiagnosis) -> String {
    let plain = anstream::adapter::strip_str(&text(diagnosis)).to_string();
    let mut page = String::from("## ngplan doctor\n\n");
    for line in plain.lines() {
        page += &format!("    {line}\n");
    }
    page
}

fn status(state: &StackState) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#} is {}", safe(&state.stack), safe(&state.status));
    if let Some(reason) = &state.status_reason {
        text += &format!("\n  {}", safe(reason));
    }
    text
}

fn nodegroup(state: &NodegroupState, names: &Names) -> String {
    let status = match &state.status {
        Some(status) => status.as_str(),
        None if state.unread.is_empty() => "missing",
        None => "unread",
    };
    let NodegroupState { logical_id, name, .. } = state;
    let label = names.in_text(logical_id, None);
    // The commands and CloudFormation's events have the logical id, so it is always shown.
    let other_names = if label == *logical_id { name.clone() } else { format!("{name}, {logical_id}") };
    let head = format!("{BOLD}{}{BOLD:#} ({}) is {}", safe(label), safe(other_names), safe(status));
    let mut facts: Vec<String> = state.health.iter().map(ToString::to_string).collect();
    facts.extend(state.drift.iter().map(ToString::to_string));
    if let (Some(runs), Some(latest)) = (state.launch_template_version, state.latest_launch_template_version) {
        facts.push(format!("launch template version {runs} of {latest}"));
    }
    if let Some(id) = &state.running_update {
        facts.push(format!("update {id} is running"));
    }
    if let Some(roll) = &state.failed_roll {
        facts.push(format!("update {} failed:", roll.id));
        facts.extend(roll.causes.iter().map(|cause| format!("  {cause}")));
    }
    with_details(head, facts)
}

fn leftover(state: &LeftoverState) -> String {
    let nodes = words::nodes(state.nodes);
    let draining = if state.draining { ", which take no pods" } else { "" };
    format!("{BOLD}{}{BOLD:#} (outside the stack) is {}\n  {nodes}{draining}", safe(&state.name), safe(&state.status))
}

fn command(command: &Command) -> String {
    let Command { purpose, command, leaves } = command;
    format!("{BOLD}{purpose}{BOLD:#}:\n    {}\n  It leaves {}.", safe(command), safe(leaves))
}

fn with_details(mut text: String, details: Vec<String>) -> String {
    for detail in details {
        text += &format!("\n  {}", safe(detail));
    }
    text
}
