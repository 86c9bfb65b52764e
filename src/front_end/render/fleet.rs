//! Lays out what `ngplan status` prints.

use super::comment::{Fold, comment, short_list};
use super::detail::{Detail, grouped};
use super::findings::{self, Worded};
use super::markup::escape;
use super::safe_text::safe;
use super::style::BOLD;
use super::table;
use super::words::count;
use crate::model::nodegroup::ami::{CUSTOM, ImageFamily};
use crate::model::nodegroup::release::Minor;
use crate::model::plan::Code;
use crate::planning::fleet::{FleetFinding, Row, Status};

const TITLES: [&str; 9] =
    ["Cluster", "Nodegroup", "Size", "Kubernetes", "AMI", "Release", "Launch template", "Health", "Stack"];
/// A longer table is folded away in Markdown.
const MOST_ROWS_IN_VIEW: usize = 20;

pub fn text(status: &Status, detail: Detail) -> String {
    let mut paragraphs = vec![format!("{BOLD}{}{BOLD:#}\n{}", safe(scope(status)), tally(status))];
    if !status.nodegroups.is_empty() {
        let rows = [vec![TITLES.map(str::to_uppercase).to_vec()], rows(status)].concat();
        paragraphs.push(table::text_lines(&rows).join("\n"));
    }
    paragraphs.extend(findings::paragraphs(&worded(status), detail));
    paragraphs.join("\n\n") + "\n"
}

pub fn markdown(status: &Status) -> String {
    let findings = worded(status);
    let mut visible = vec![format!("## ngplan status: {}", escape(scope(status))), tally(status)];
    let rows: Vec<String> = rows(status).iter().map(|row| table::markdown_row(row)).collect();
    let mut folds = Vec::new();
    if rows.len() > MOST_ROWS_IN_VIEW {
        folds.push(Fold { summary: count(rows.len(), "nodegroup"), head: table::markdown_head(&TITLES), blocks: rows });
    } else if !rows.is_empty() {
        visible.push(table::markdown_head(&TITLES) + rows.concat().trim_end());
    }
    if !findings.is_empty() {
        visible.push(short_list(&findings::summary_lines(&findings), usize::MAX, "codes"));
    }
    let blocks = findings.iter().map(|finding| finding.markdown() + "\n").collect();
    folds.push(Fold { summary: format!("{} in full", count(findings.len(), "finding")), head: String::new(), blocks });
    comment(&visible, folds)
}

fn scope(status: &Status) -> String {
    let region = status.region.as_ref().map(|region| format!(" of {region}")).unwrap_or_default();
    format!("{} in {}{region}", count(status.nodegroups.len(), "nodegroup"), count(status.clusters.len(), "cluster"))
}

fn tally(status: &Status) -> String {
    let by_code = grouped(&status.findings, |finding| finding.code);
    if by_code.is_empty() {
        return all_clear(status);
    }
    let counts: Vec<String> = by_code.iter().map(|group| format!("{} {}", group.len(), group[0].code)).collect();
    format!("Findings: {}.", counts.join(", "))
}

fn all_clear(status: &Status) -> String {
    if status.nodegroups.is_empty() {
        return "No nodegroup was found.".into();
    }
    let mut text = String::from("Nothing is behind or unhealthy.");
    let custom = status.nodegroups.iter().filter(|row| row.ami_type.as_deref() == Some(CUSTOM)).count();
    if custom > 0 {
        text += &format!(" The custom AMI of {} is not compared.", count(custom, "nodegroup"));
    }
    text
}

fn rows(status: &Status) -> Vec<Vec<String>> {
    let behind = status.findings.iter().filter(|finding| finding.code == Code::AmiBehind);
    let behind: std::collections::BTreeSet<String> = behind.map(subject).collect();
    let cells = |row: &Row| cells(row, behind.contains(&format!("{}/{}", row.cluster, row.name)));
    status.nodegroups.iter().map(cells).collect()
}

/// A value that is behind is followed by `<` and the newer one.
fn cells(row: &Row, is_release_behind: bool) -> Vec<String> {
    let minor = |version: &Option<String>| version.as_deref().and_then(Minor::parse);
    let (runs, latest) = (row.launch_template_version, row.latest_launch_template_version);
    let family = row.ami_type.as_deref().and_then(ImageFamily::of_ami_type);
    let codes: Vec<&str> = row.health.iter().map(|issue| issue.code.as_str()).collect();
    vec![
        row.cluster.clone(),
        row.name.clone(),
        row.size.to_string(),
        against(&row.version, &row.cluster_version, minor(&row.version) < minor(&row.cluster_version)),
        family.map_or_else(|| or_dash(&row.ami_type), |family| family.to_string()),
        against(&row.release, &row.newest_release, is_release_behind),
        against(&runs, &latest, runs < latest),
        if codes.is_empty() { row.status.clone() } else { codes.join(", ") },
        or_dash(&row.stack),
    ]
}

fn against<T: ToString>(own: &Option<T>, newest: &Option<T>, is_behind: bool) -> String {
    if is_behind { format!("{} < {}", or_dash(own), or_dash(newest)) } else { or_dash(own) }
}

fn or_dash<T: ToString>(value: &Option<T>) -> String {
    value.as_ref().map_or("-".into(), ToString::to_string)
}

fn subject(finding: &FleetFinding) -> String {
    let parts: Vec<&str> = finding.cluster.iter().chain(&finding.nodegroup).map(String::as_str).collect();
    parts.join("/")
}

fn worded(status: &Status) -> Vec<Worded> {
    let word = |finding: &FleetFinding| Worded {
        severity: finding.severity,
        code: finding.code,
        is_allowed: false,
        subject: subject(finding),
        message: finding.message.clone(),
        details: finding.details.clone(),
        help: Some(finding.help.clone()),
    };
    status.findings.iter().map(word).collect()
}
