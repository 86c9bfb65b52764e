//! Findings as text and as Markdown, for a plan and for the fleet alike.

use super::detail::{Detail, SEE_ALL, grouped};
use super::markup::{escape, with_code};
use super::names::Names;
use super::safe_text::safe;
use super::style::style_of;
use crate::model::plan::{Code, LocalAddress, Plan, Severity};

/// Of more findings than this with one code, the first few stand for the rest.
const MOST_OF_ONE_CODE: usize = 3;

/// Nothing in it is escaped yet.
pub struct Worded {
    pub severity: Severity,
    pub code: Code,
    pub is_allowed: bool,
    /// The nodegroup, stack or cluster that it is about.
    pub subject: String,
    pub message: String,
    pub details: Vec<String>,
    pub help: Option<String>,
}

pub fn of_plan(plan: &Plan, names: &Names) -> Vec<Worded> {
    let mut worded = Vec::new();
    for finding in &plan.findings {
        let renamed = |text: &String| names.in_text(text, Some(&finding.stack));
        let resource =
            finding.logical_id.clone().map(|logical_id| LocalAddress { nested: finding.nested.clone(), logical_id });
        worded.push(Worded {
            severity: finding.severity,
            code: finding.code,
            is_allowed: finding.allowed,
            subject: resource.map_or_else(|| finding.stack.name.clone(), |resource| renamed(&resource.to_string())),
            message: renamed(&finding.message),
            details: finding.details.iter().map(renamed).collect(),
            // It may name the resource that the user is to edit, or to give to a flag.
            help: finding.help.clone(),
        });
    }
    worded
}

fn alike(findings: &[Worded]) -> Vec<Vec<&Worded>> {
    grouped(findings, |finding| (finding.severity, finding.code, finding.is_allowed))
}

impl Worded {
    fn allowed(&self) -> &'static str {
        if self.is_allowed { " (allowed)" } else { "" }
    }

    fn text_label(&self) -> String {
        let style = style_of(self.severity);
        format!("{style}{}[{}]{style:#}{}", self.severity, self.code, self.allowed())
    }

    fn text(&self) -> String {
        let mut text = format!("{}: {}", self.text_label(), safe(&self.message));
        for detail in &self.details {
            text += &format!("\n    {}", safe(detail));
        }
        if let Some(help) = &self.help {
            text += &format!("\n  help: {}", safe(help));
        }
        text
    }

    fn markdown_label(&self) -> String {
        format!("- **{}** `{}`{}", self.severity, self.code, self.allowed())
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("{}: {}", self.markdown_label(), escape(&self.message));
        for detail in &self.details {
            text += &format!("\n  - {}", escape(detail));
        }
        if let Some(help) = &self.help {
            text += &format!("\n  - Help: {}", with_code(help));
        }
        text
    }
}

pub fn paragraphs(findings: &[Worded], detail: Detail) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for group in alike(findings) {
        let (shown, others) = detail.cut(&group, MOST_OF_ONE_CODE);
        paragraphs.extend(shown.iter().map(|finding| finding.text()));
        if let Some(first) = others.first() {
            let subjects: Vec<String> = others.iter().map(|finding| finding.subject.clone()).collect();
            let subjects = safe(detail.list(&subjects));
            paragraphs.push(format!("{}: {} more, on {subjects}; {SEE_ALL}", first.text_label(), others.len()));
        }
    }
    paragraphs
}

/// One Markdown line for each code.
pub fn summary_lines(findings: &[Worded]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in alike(findings) {
        let times = if group.len() > 1 { format!(", {} times, such as", group.len()) } else { String::new() };
        lines.push(format!("{}{times}: {}", group[0].markdown_label(), escape(&group[0].message)));
    }
    lines
}
