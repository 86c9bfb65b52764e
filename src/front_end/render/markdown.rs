//! A plan for a pull-request comment.

use std::collections::BTreeMap;

use super::{safe, words};
use crate::model::plan::{Edge, Finding, Plan};

/// A larger diagram cannot be read, and may not fit in a comment.
const MOST_EDGES_IN_A_DIAGRAM: usize = 100;

/// Users' text with nothing left that Markdown or HTML would act on. A word joiner stops mentions and automatic links.
pub fn escape(text: impl ToString) -> String {
    let text = safe(text).replace("://", ":\u{2060}//").replace("www.", "www\u{2060}.");
    let escape = |c: char| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '@' | '#' => format!("\\{c}\u{2060}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '!' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Keeps one part in backticks, such as a command to copy, as code.
fn with_code(text: &str) -> String {
    match safe(text).split('`').collect::<Vec<_>>()[..] {
        [before, code, after] if !code.is_empty() => format!("{}`{code}`{}", escape(before), escape(after)),
        _ => escape(text),
    }
}

pub fn plan(plan: &Plan, next: Option<&str>) -> String {
    let (notable, unchanged): (Vec<_>, Vec<_>) =
        plan.nodegroups.iter().partition(|nodegroup| words::is_notable(nodegroup));
    let mut blocks = vec![format!(
        "## ngplan: {} to change, {} unchanged",
        words::count(notable.len(), "nodegroup"),
        unchanged.len()
    )];
    for nodegroup in notable {
        let path = nodegroup.construct_path.iter().map(|path| format!(" ({})", escape(path))).collect::<String>();
        blocks.push(format!("### {}{path}", escape(&nodegroup.address)));
        blocks.push(format!("In {}: **{}**", escape(&nodegroup.address.stack), words::headline(nodegroup)));
        let rows = nodegroup.changes.iter().flat_map(|change| {
            let cause: Vec<String> =
                words::because(change).iter().cloned().chain(words::place(change)).map(escape).collect();
            words::parts(change).into_iter().map(move |(name, values)| {
                format!("\n| {} | {} | {} | {} |", change.kind, escape(name), escape(values), cause.join("<br>"))
            })
        });
        let rows: String = rows.collect();
        blocks.extend(
            (!rows.is_empty()).then(|| format!("| Kind | Property | Change | Cause |\n|---|---|---|---|{rows}")),
        );
    }
    let calls = words::own_calls(plan);
    if !calls.is_empty() {
        let lines = calls.iter().zip(1..).map(|((n, call), number)| {
            format!(
                "\n{number}. `{}` on {}: {}",
                call.request.api(),
                escape(&n.address),
                escape(words::arguments(call))
            )
        });
        blocks.push(format!("### Calls\n{}", lines.collect::<String>()));
    }
    if !plan.deployments.is_empty() {
        let lines = plan.deployments.iter().enumerate().map(|(index, deployment)| {
            let effects: String =
                words::effects(plan, index).iter().map(|effect| format!("\n    - {}", escape(effect))).collect();
            format!("\n{}. {}{effects}", index + 1, escape(words::deployment(deployment)))
        });
        blocks.push(format!("### Deployments\n\n{}\n{}", words::deployments_heading(plan), lines.collect::<String>()));
    }
    blocks.extend((plan.deployments.len() > 1).then(|| order_diagram(plan)));
    blocks.extend((!plan.findings.is_empty()).then(|| "### Findings".to_owned()));
    for item in &plan.findings {
        blocks.push(finding(item));
        if (1..=MOST_EDGES_IN_A_DIAGRAM).contains(&item.cycle.len()) {
            blocks.push(cycle_diagram(&item.cycle));
        }
    }
    blocks.extend(words::has_nothing_to_do(plan).then(|| "Nothing to do.".to_owned()));
    blocks.extend(next.map(|next| format!("**Next:** {}", with_code(next))));
    blocks.join("\n\n") + "\n"
}

fn finding(finding: &Finding) -> String {
    let allowed = if finding.allowed { " (allowed)" } else { "" };
    let head = format!("- **{}** `{}`{allowed}: {}", finding.severity, finding.code, escape(&finding.message));
    let help = finding.help.iter().map(|help| format!("Help: {}", with_code(help)));
    let lines = finding.details.iter().map(escape).chain(help).map(|line| format!("\n  - {line}"));
    [head].into_iter().chain(lines).collect()
}

/// Mermaid reads `#35;` as a character, and a label needs nothing else to be safe.
fn label(text: &str) -> String {
    let keep =
        |c: char| if c.is_alphanumeric() || " .,:-/_".contains(c) { c.to_string() } else { format!("#{};", c as u32) };
    format!("\"{}\"", safe(text).chars().map(keep).collect::<String>())
}

fn diagram(lines: impl Iterator<Item = String>) -> String {
    format!("```mermaid\nflowchart TD\n{}```", lines.map(|line| format!("  {line}\n")).collect::<String>())
}

fn order_diagram(plan: &Plan) -> String {
    let numbered = || plan.deployments.iter().enumerate();
    let nodes = numbered().map(|(index, deployment)| {
        format!("d{index}[{}]", label(&format!("{}: {}", index + 1, words::deployment(deployment))))
    });
    let edges = numbered()
        .flat_map(|(index, deployment)| deployment.after.iter().map(move |earlier| format!("d{earlier} --> d{index}")));
    diagram(nodes.chain(edges))
}

fn cycle_diagram(edges: &[Edge]) -> String {
    let ids: BTreeMap<&str, usize> = edges.iter().flat_map(|edge| [&*edge.from, &*edge.to]).zip(0..).collect();
    let nodes = ids.iter().map(|(name, id)| format!("n{id}[{}]", label(name)));
    let arrows = edges.iter().map(|edge| {
        let (arrow, via) = if edge.cut { ("-.->", format!("cut: {}", edge.via)) } else { ("-->", edge.via.clone()) };
        format!("n{} {arrow}|{}| n{}", ids[&*edge.from], label(&via), ids[&*edge.to])
    });
    diagram(nodes.chain(arrows))
}
