//! Keeps parameters' values out of clap's errors. These quote the word that clap could not place, and on a mistyped
//! command line that word may be a password.

use clap::error::{ContextKind, ContextValue, ErrorKind};

const TIP: &str = "the argument is not shown, since it may be a secret. Check that each value has its flag and its \
                   quotes, and put the template before any flag that takes a list";

/// `arguments` starts with the program's name.
pub fn without_values(mut error: clap::Error, arguments: &[String]) -> clap::Error {
    let place = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => ContextKind::InvalidValue,
    };
    let Some(ContextValue::String(word)) = error.get(place) else { return error };
    if may_show(&error, word) {
        return error;
    }
    let stand_in = match position_of(word, arguments) {
        Some(position) => format!("<argument {position}>"),
        None => "<hidden>".into(),
    };
    error.insert(place, ContextValue::String(stand_in));
    // This replaces clap's own tips, which repeat the word.
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![TIP.into()]));
    error
}

fn may_show(error: &clap::Error, word: &str) -> bool {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:$".contains(c));
    match error.kind() {
        ErrorKind::UnknownArgument => is_flag(word),
        ErrorKind::InvalidSubcommand => is_plain,
        // A plain word straight after its flag was meant for that flag. A list also takes words that were not.
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => word.is_empty() || (is_plain && !is_about_list(error)),
        _ => false,
    }
}

fn is_flag(word: &str) -> bool {
    let has_dashes = word.starts_with("--") || (word.starts_with('-') && word.len() == 2);
    has_dashes && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
}

/// clap writes such a flag as `--capabilities [<CAPABILITY>...]`.
fn is_about_list(error: &clap::Error) -> bool {
    error.get(ContextKind::InvalidArg).is_some_and(|flag| flag.to_string().contains("..."))
}

fn position_of(word: &str, arguments: &[String]) -> Option<usize> {
    arguments.iter().rposition(|argument| argument == word)
}
