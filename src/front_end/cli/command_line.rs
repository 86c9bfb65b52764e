//! Builds a command for the user to copy.

use crate::front_end::render::safe;
use crate::model::shell;

/// Its words are quoted already.
#[derive(Default)]
pub struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn word(&mut self, word: &str) {
        self.0.push(shell::command([word]));
    }

    pub fn switch(&mut self, flag: &str, is_given: bool) {
        if is_given {
            self.word(flag);
        }
    }

    /// Adds the flag once for each value, and so not at all for `None`.
    pub fn flag(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values {
            self.list(flag, [value]);
        }
    }

    /// Adds the flag once, with all the values after it.
    pub fn list(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.word(flag);
        for value in values {
            self.word(&value.to_string());
        }
    }

    /// A secret comes from a shell variable, and so does a value that would not be printed as it is. The shell stops if
    /// that is not set, and so passes no empty value.
    pub fn parameter(&mut self, name: &str, value: Option<&str>) {
        match value {
            Some(value) if safe(value) == value && !value.contains('`') => self.word(&format!("{name}={value}")),
            _ => self.0.push(format!("{}=\"${{{}:?}}\"", shell::command([name]), variable_for(name))),
        }
    }
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

/// The prefix keeps a parameter such as `Path` or `PWD` from taking a value that the shell has for itself.
fn variable_for(parameter: &str) -> String {
    format!("SECRET_{}", parameter.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}
