//! Why a value changes.

use std::fmt;

use super::Value;
use crate::template::document::Name;

#[derive(Clone, Debug)]
pub struct Movement {
    pub certain: bool,
    pub cause: Vec<Step>,
    pub place: Option<Place>,
    pub tags_only: bool,
}

/// One link of a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub subject: String,
    pub values: Option<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Name,
    pub line: u32,
}

impl Step {
    pub fn says(subject: impl Into<String>) -> Self {
        Self { subject: abridged(subject.into()), values: None }
    }

    pub fn edit(subject: impl Into<String>, before: &Value, after: &Value) -> Self {
        let subject = subject.into();
        match (before.is_absent(), after.is_absent()) {
            (true, _) => Self::says(format!("{subject} is added")),
            (_, true) => Self::says(format!("{subject} is removed")),
            _ => Self { subject: abridged(subject), values: Some((abridged(before), abridged(after))) },
        }
    }

    pub fn without_values(&self) -> Self {
        if self.values.is_some() { Self::says(format!("{} changes", self.subject)) } else { self.clone() }
    }
}

/// A step is copied into the cause of everything that follows from it, so it stays short.
fn abridged(text: impl fmt::Display) -> String {
    /// Refuses more text once it is full, which ends the formatting of a huge value early.
    struct Bounded(String);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            const LONGEST: usize = 400;
            let fits = text.floor_char_boundary(LONGEST - self.0.len());
            self.0.push_str(&text[..fits]);
            if fits < text.len() { Err(fmt::Error) } else { Ok(()) }
        }
    }
    let mut bounded = Bounded(String::new());
    let is_whole = fmt::write(&mut bounded, format_args!("{text}")).is_ok();
    bounded.0 + if is_whole { "" } else { "..." }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.values {
            Some((before, after)) => write!(f, "{} {before} -> {after}", self.subject),
            None => f.write_str(&self.subject),
        }
    }
}
