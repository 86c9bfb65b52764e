//! Makes users' text safe to put in Markdown.

use super::safe_text::safe;

/// Users' text with nothing left that Markdown or HTML would act on. A word joiner stops mentions and automatic links.
pub fn escape(text: impl ToString) -> String {
    let text = safe(text).replace("://", ":\u{2060}//").replace("www.", "www\u{2060}.");
    text.chars().map(escape_character).collect()
}

fn escape_character(c: char) -> String {
    match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '@' | '#' => format!("\\{c}\u{2060}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '!' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    }
}

/// Keeps one part in backticks, such as a command to copy, as code.
pub fn with_code(text: &str) -> String {
    match safe(text).split('`').collect::<Vec<_>>()[..] {
        [before, code, after] if !code.is_empty() => format!("{}`{code}`{}", escape(before), escape(after)),
        _ => escape(text),
    }
}
