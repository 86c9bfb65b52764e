//! A plan for a terminal: nodes first, then why, then what ngplan will do.

use std::collections::BTreeSet;

use super::{BOLD, safe, style_of, words};
use crate::model::plan::{Finding, Nodegroup, Plan};
use crate::model::template::value::Step;

/// `next` is the step that the user takes from here.
pub fn plan(plan: &Plan, next: Option<&str>) -> String {
    let stacks: BTreeSet<_> = plan.nodegroups.iter().map(|nodegroup| &nodegroup.address.stack).collect();
    let mut paragraphs = Vec::new();
    for stack in &stacks {
        let own = plan.nodegroups.iter().filter(|nodegroup| nodegroup.address.stack == **stack);
        // `ngplan update` has no stack.
        let name = own.clone().find_map(|nodegroup| nodegroup.name.as_ref()).filter(|_| stack.name.is_empty());
        let heading = name.map_or_else(|| stack.to_string(), |name| format!("Cluster {} ({stack})", name.cluster));
        paragraphs.push(format!("{BOLD}{}{BOLD:#}", safe(heading)));
        let (notable, unchanged): (Vec<_>, Vec<_>) = own.partition(|nodegroup| words::is_notable(nodegroup));
        paragraphs.extend(notable.into_iter().map(nodegroup));
        paragraphs.extend(
            (!unchanged.is_empty()).then(|| format!("  {} unchanged", words::count(unchanged.len(), "nodegroup"))),
        );
    }
    paragraphs.extend(stacks.is_empty().then(|| "No nodegroup is listed.".to_owned()));
    let calls = words::own_calls(plan);
    if !calls.is_empty() {
        let lines = calls.iter().zip(1..).map(|((nodegroup, call), number)| {
            format!(
                "\n  {number}. {}  {}  {}",
                safe(&nodegroup.address),
                call.request.api(),
                safe(words::arguments(call))
            )
        });
        paragraphs.push(format!("ngplan calls EKS, in this order for each nodegroup:{}", lines.collect::<String>()));
    }
    if !plan.deployments.is_empty() {
        let lines = plan.deployments.iter().enumerate().map(|(index, deployment)| {
            let effects: String =
                words::effects(plan, index).iter().map(|effect| format!("\n       {}", safe(effect))).collect();
            format!("\n  {}. {}{effects}", index + 1, safe(words::deployment(deployment)))
        });
        paragraphs.push(words::deployments_heading(plan) + &lines.collect::<String>());
    }
    paragraphs.extend(plan.findings.iter().map(finding));
    paragraphs.extend(words::has_nothing_to_do(plan).then(|| "Nothing to do.".to_owned()));
    paragraphs.extend(next.map(|next| format!("{BOLD}Next{BOLD:#}: {}", safe(next))));
    paragraphs.join("\n\n") + "\n"
}

fn nodegroup(nodegroup: &Nodegroup) -> String {
    let path = nodegroup.construct_path.as_ref().map(|path| format!(" ({})", safe(path))).unwrap_or_default();
    let mut lines =
        vec![format!("  {BOLD}{}{BOLD:#}{path}   {}", safe(&nodegroup.address), words::headline(nodegroup))];
    let width = nodegroup.changes.iter().map(|change| change.kind.to_string().len()).max().unwrap_or(0);
    for change in &nodegroup.changes {
        let parts = words::parts(change).into_iter();
        lines.extend(
            parts.map(|(name, values)| {
                format!("    {:width$}  {}  {}", change.kind.to_string(), safe(name), safe(values))
            }),
        );
        for (index, link) in words::because(change).iter().enumerate() {
            let (lead, link) = match Step::as_sibling(link) {
                Some(sibling) => ("and", sibling),
                None if index == 0 => ("because", link.as_str()),
                None => (">", link.as_str()),
            };
            lines.push(format!("    {:width$}  {lead:>7} {}", "", safe(link)));
        }
        if let Some((line, place)) = lines.last_mut().zip(words::place(change)) {
            line.push_str(&format!("  ({})", safe(place)));
        }
    }
    lines.join("\n")
}

fn finding(finding: &Finding) -> String {
    let style = style_of(finding.severity);
    let allowed = if finding.allowed { " (allowed)" } else { "" };
    let head = format!("{style}{}[{}]{style:#}{allowed}: {}", finding.severity, finding.code, safe(&finding.message));
    let details = finding.details.iter().map(|detail| format!("\n    {}", safe(detail)));
    let help = finding.help.iter().map(|help| format!("\n  help: {}", safe(help)));
    [head].into_iter().chain(details).chain(help).collect()
}
