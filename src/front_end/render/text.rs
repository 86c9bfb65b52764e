//! A plan for a terminal: the verdict, a table of the nodegroups, why they change, and what ngplan will do.

use super::detail::{Detail, SEE_ALL};
use super::groups::{self, Group};
use super::names::{Names, label};
use super::safe_text::safe;
use super::steps::{self, Wording};
use super::style::BOLD;
use super::verdict::verdict;
use super::words::{self, OwnCall, count};
use super::{findings, table};
use crate::model::plan::{Change, Plan, StackId};
use crate::model::template::value::Step;

/// With these, the plan for a fleet is about two screens long.
const MOST_GROUPS_OF_CHANGES: usize = 6;
const MOST_CALLS: usize = 12;
const MOST_STEPS: usize = 8;

/// `next` is the step that the user takes from here.
pub fn plan(plan: &Plan, next: Option<&str>, detail: Detail) -> String {
    let names = Names::of(plan);
    let mut paragraphs = vec![verdict_paragraph(plan, detail)];
    paragraphs.extend(nodegroups(plan, detail));
    paragraphs.extend(calls(plan, detail));
    paragraphs.extend(step_list(&Wording { plan, names: &names, detail }));
    paragraphs.extend(findings::paragraphs(&findings::of_plan(plan, &names), detail));
    if let Some(next) = next {
        paragraphs.push(format!("{BOLD}Next{BOLD:#}: {}", safe(next)));
    }
    paragraphs.join("\n\n") + "\n"
}

fn verdict_paragraph(plan: &Plan, detail: Detail) -> String {
    let mut lines: Vec<String> = verdict(plan, detail).iter().map(safe).collect();
    if let Some(first) = lines.first_mut() {
        *first = format!("{BOLD}{first}{BOLD:#}");
    }
    lines.join("\n")
}

fn nodegroups(plan: &Plan, detail: Detail) -> Vec<String> {
    if plan.nodegroups.is_empty() {
        return vec!["No nodegroup is listed.".into()];
    }
    let only_stack = groups::only_stack(plan);
    let rows = groups::by_headline(plan, detail);
    let changes = groups::by_changes(plan, detail);
    let mut lines: Vec<String> = only_stack.iter().map(|stack| heading(stack, plan)).collect();
    lines.extend(table_lines(&rows, only_stack.is_none(), detail));
    // One nodegroup needs no second heading for its changes.
    let has_one_nodegroup = matches!(&rows[..], [only] if only.len() == 1);
    if has_one_nodegroup {
        lines.extend(changes.iter().flat_map(|group| change_lines(&group.first().changes)));
    }
    let unchanged = groups::unchanged(plan);
    if unchanged > 0 {
        lines.push(format!("  {} unchanged", count(unchanged, "nodegroup")));
    }
    let mut paragraphs = vec![lines.join("\n")];
    if !has_one_nodegroup {
        paragraphs.extend(change_paragraphs(&changes, only_stack.is_none(), detail));
    }
    paragraphs
}

fn heading(stack: &StackId, plan: &Plan) -> String {
    // `ngplan update` has no stack, so its heading names the cluster.
    let text = match plan.nodegroups.iter().find_map(|nodegroup| nodegroup.name.as_ref()) {
        Some(name) if stack.name.is_empty() => format!("Cluster {} ({stack})", name.cluster),
        _ => stack.to_string(),
    };
    format!("{BOLD}{}{BOLD:#}", safe(text))
}

fn table_lines(groups: &[Group], names_stacks: bool, detail: Detail) -> Vec<String> {
    let mut rows = Vec::new();
    for group in groups {
        let mut row = vec![group.title(detail), group.headline()];
        if names_stacks {
            row.insert(0, group.stacks());
        }
        rows.push(row);
    }
    table::text_lines(&rows).iter().map(|line| format!("  {line}")).collect()
}

fn change_paragraphs(groups: &[Group], names_stacks: bool, detail: Detail) -> Vec<String> {
    let (shown, others) = detail.cut(groups, MOST_GROUPS_OF_CHANGES);
    let mut paragraphs = Vec::new();
    for group in shown {
        let stacks = if names_stacks { format!(" in {}", safe(group.stacks())) } else { String::new() };
        let title = format!("  {BOLD}{}{BOLD:#}{stacks}", safe(group.title(detail)));
        paragraphs.push([vec![title], change_lines(&group.first().changes)].concat().join("\n"));
    }
    if !others.is_empty() {
        let nodegroups = count(others.iter().map(Group::len).sum(), "more nodegroup");
        paragraphs.push(format!("  {nodegroups} have other changes; {SEE_ALL}"));
    }
    paragraphs
}

fn change_lines(changes: &[Change]) -> Vec<String> {
    let kind_width = changes.iter().map(|change| change.kind.to_string().len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for change in changes {
        let kind = change.kind.to_string();
        for part in words::parts(change) {
            lines.push(format!("    {kind:kind_width$}  {}  {}", safe(part.name), safe(part.values)));
        }
        for (index, link) in words::because(change).iter().enumerate() {
            let (lead, link) = match Step::as_sibling(link) {
                Some(sibling) => ("and", sibling),
                None if index == 0 => ("because", link.as_str()),
                None => (">", link.as_str()),
            };
            lines.push(format!("    {:kind_width$}  {lead:>7} {}", "", safe(link)));
        }
        if let (Some(place), Some(last)) = (words::place(change), lines.last_mut()) {
            *last += &format!("  ({})", safe(place));
        }
    }
    lines
}

fn calls(plan: &Plan, detail: Detail) -> Option<String> {
    let calls = words::own_calls(plan);
    if calls.is_empty() {
        return None;
    }
    let (shown, others) = detail.cut(&calls, MOST_CALLS);
    let mut text = String::from("ngplan calls EKS, in this order for each nodegroup:");
    for (OwnCall { nodegroup, call }, number) in shown.iter().zip(1..) {
        let arguments = safe(words::arguments(call));
        text += &format!("\n  {number}. {}  {}  {arguments}", safe(label(nodegroup)), call.request.api());
    }
    if !others.is_empty() {
        text += &format!("\n  and {} more calls; {SEE_ALL}", others.len());
    }
    Some(text)
}

fn step_list(wording: &Wording) -> Option<String> {
    let steps = steps::in_order(wording.plan);
    if steps.is_empty() {
        return None;
    }
    let (shown, others) = wording.detail.cut(&steps, MOST_STEPS);
    let mut text = steps::heading(wording.plan);
    for (step, number) in shown.iter().zip(1..) {
        text += &format!("\n  {number}. {}", safe(wording.title(*step)));
        for effect in wording.effects(*step) {
            text += &format!("\n       {}", safe(effect));
        }
    }
    if !others.is_empty() {
        text += &format!("\n  and {} more steps; {SEE_ALL}", others.len());
    }
    Some(text)
}
