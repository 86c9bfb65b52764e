//! A plan for a pull-request comment: the verdict and a table, with the rest folded away.

use super::comment::{Fold, clipped, comment, short_list};
use super::detail::Detail;
use super::findings::{self, Worded};
use super::groups::{self, Group};
use super::markup::{escape, with_code};
use super::names::{Names, label};
use super::steps::{self, Wording};
use super::verdict::verdict;
use super::words::{self, OwnCall, count};
use super::{mermaid, table};
use crate::model::plan::{Change, Plan};

/// With these, at most 40 lines come before the first fold.
const MOST_ROWS: usize = 10;
const MOST_CODES: usize = 10;
/// A larger diagram cannot be read.
const MOST_EDGES_IN_A_DIAGRAM: usize = 100;
/// A command cannot be cut short, so a longer one is left out.
const LONGEST_NEXT_STEP: usize = 4000;

/// `next` is the step that the user takes from here. An `objection` of theirs is shown too, since the readers of a comment
/// do not see stderr.
pub fn plan(plan: &Plan, next: Option<&str>, objection: Option<&str>) -> String {
    let names = Names::of(plan);
    let findings = findings::of_plan(plan, &names);
    let mut visible = verdict_paragraphs(plan);
    visible.extend(nodegroup_table(plan));
    if !findings.is_empty() {
        visible.push(short_list(&findings::summary_lines(&findings), MOST_CODES, "codes"));
    }
    if let Some(objection) = objection {
        visible.push(clipped(&format!("**Stopped:** {}", escape(objection))));
    }
    if let Some(next) = next.map(with_code) {
        let fits = next.len() <= LONGEST_NEXT_STEP;
        visible.push(format!(
            "**Next:** {}",
            if fits { &next } else { "run the command that `--format text` ends with." }
        ));
    }
    let folds = vec![calls(plan), step_list(plan, &names), finding_list(plan, &findings), changes(plan)];
    comment(&visible, folds)
}

fn verdict_paragraphs(plan: &Plan) -> Vec<String> {
    let mut lines = verdict(plan, Detail::Brief).into_iter().map(escape);
    let blocked = if plan.blockers().next().is_some() { " (blocked)" } else { "" };
    let mut paragraphs =
        vec![format!("## ngplan{blocked}: {}", lines.next().unwrap_or_default().trim_end_matches('.'))];
    let others: Vec<String> = lines.map(|line| clipped(&format!("- {line}"))).collect();
    if !others.is_empty() {
        paragraphs.push(others.join("\n"));
    }
    paragraphs
}

fn nodegroup_table(plan: &Plan) -> Option<String> {
    let groups = groups::by_headline(plan, Detail::Brief);
    let (shown, others) = Detail::Brief.cut(&groups, MOST_ROWS);
    let mut rows = Vec::new();
    for group in shown {
        rows.push([group.title(Detail::Brief), group.stacks(), group.headline()]);
    }
    if !others.is_empty() {
        let nodegroups = count(others.iter().map(Group::len).sum(), "more nodegroup");
        rows.push([nodegroups, String::new(), "other changes".into()]);
    }
    let unchanged = groups::unchanged(plan);
    if unchanged > 0 {
        rows.push([count(unchanged, "nodegroup"), String::new(), "unchanged".into()]);
    }
    if rows.is_empty() {
        return None;
    }
    let rows: String = rows.iter().map(|row| table::markdown_row(row)).collect();
    Some(table::markdown_head(&["Nodegroup", "Stack", "What happens"]) + rows.trim_end())
}

fn changes(plan: &Plan) -> Fold {
    let mut blocks = Vec::new();
    for group in groups::by_changes(plan, Detail::Brief) {
        let mut block = format!("#### {}\n\n", escape(group.title(Detail::Whole)));
        if group.len() > 1 {
            block += &format!("The same for {}.\n\n", escape(Detail::Brief.list_up_to(&group.labels()[1..], 200)));
        }
        blocks.push(block + &change_table(&group.first().changes) + "\n");
    }
    Fold { summary: "What changes, and why".into(), head: String::new(), blocks }
}

fn change_table(changes: &[Change]) -> String {
    let mut table = table::markdown_head(&["Kind", "Property", "Change", "Cause"]);
    for change in changes {
        let mut links: Vec<String> = words::because(change).iter().map(escape).collect();
        if let Some(place) = words::place(change) {
            links.push(escape(place));
        }
        let cause = links.join("<br>");
        for part in words::parts(change) {
            table += &format!("| {} | {} | {} | {cause} |\n", change.kind, escape(part.name), escape(part.values));
        }
    }
    table
}

fn calls(plan: &Plan) -> Fold {
    let mut blocks = Vec::new();
    for (OwnCall { nodegroup, call }, number) in words::own_calls(plan).iter().zip(1..) {
        let arguments = escape(words::arguments(call));
        blocks.push(format!("{number}. `{}` on {}: {arguments}\n", call.request.api(), escape(label(nodegroup))));
    }
    Fold { summary: format!("{} to EKS", count(blocks.len(), "call")), head: String::new(), blocks }
}

fn step_list(plan: &Plan, names: &Names) -> Fold {
    let wording = Wording { plan, names, detail: Detail::Brief };
    let steps = steps::in_order(plan);
    let mut blocks = Vec::new();
    for (step, number) in steps.iter().zip(1..) {
        let mut block = format!("{number}. {}\n", escape(wording.title(*step)));
        for effect in wording.effects(*step) {
            block += &format!("    - {}\n", escape(effect));
        }
        blocks.push(block);
    }
    let arrows = steps::arrows(plan);
    if steps::branches(&steps, &arrows) && arrows.len() <= MOST_EDGES_IN_A_DIAGRAM {
        blocks.push(format!("\n{}\n", mermaid::order_of_steps(&wording, &steps, &arrows)));
    }
    Fold { summary: count(steps.len(), "step"), head: format!("{}\n\n", steps::heading(plan)), blocks }
}

fn finding_list(plan: &Plan, findings: &[Worded]) -> Fold {
    let mut blocks = Vec::new();
    for (finding, worded) in plan.findings.iter().zip(findings) {
        blocks.push(worded.markdown() + "\n");
        if (1..=MOST_EDGES_IN_A_DIAGRAM).contains(&finding.cycle.len()) {
            blocks.push(format!("\n{}\n\n", mermaid::cycle(&finding.cycle)));
        }
    }
    Fold { summary: format!("{} in full", count(findings.len(), "finding")), head: String::new(), blocks }
}
