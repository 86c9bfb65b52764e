//! Why a value changes.

use std::fmt;

use super::Value;
use crate::model::template::document::Name;

#[derive(Clone, Debug)]
pub struct Movement {
    pub certain: bool,
    pub cause: Vec<Step>,
    pub place: Option<Place>,
    /// The edits behind it are all to tags. If some are certain, the uncertain ones do not count.
    pub tags_only: bool,
}

/// A cause is a chain in which each link leads to the next. Where several edits have one effect, each edit after the
/// first starts a chain of its own with this word.
const SIBLING: &str = "and ";

/// One link of a cause. Its texts are shared, since it is copied into everything that follows from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub subject: Name,
    pub values: Option<(Name, Name)>,
    /// It may not happen, although the effect at the end of the chain is certain.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Name,
    pub line: u32,
}

impl Step {
    pub fn says(subject: impl Into<String>) -> Self {
        Self { subject: abridged(subject.into()), values: None, is_doubtful: false }
    }

    pub fn edit(subject: impl Into<String>, before: &Value, after: &Value) -> Self {
        let subject = subject.into();
        match (before.is_absent(), after.is_absent()) {
            (true, _) => Self::says(format!("{subject} is added")),
            (_, true) => Self::says(format!("{subject} is removed")),
            _ => Self::with_values(subject, before, after),
        }
    }

    /// Shows both values, also where one is absent.
    pub fn with_values(subject: impl Into<String>, before: &Value, after: &Value) -> Self {
        Self { values: Some((abridged(before), abridged(after))), ..Self::says(subject) }
    }

    pub fn without_values(&self) -> Self {
        if self.values.is_none() {
            return self.clone();
        }
        Self { is_doubtful: self.is_doubtful, ..Self::says(format!("{} changes", self.subject)) }
    }

    /// Marks this step as standing beside the one before it, and not following from it.
    pub fn make_sibling(&mut self) {
        self.subject = format!("{SIBLING}{}", self.subject).into();
    }

    /// The rest of a plan's link, if it was made a sibling.
    pub fn as_sibling(link: &str) -> Option<&str> {
        link.strip_prefix(SIBLING)
    }
}

/// A step is copied into the cause of everything that follows from it, so it stays short.
fn abridged(text: impl fmt::Display) -> Name {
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
    Name::from(bounded.0 + if is_whole { "" } else { "..." })
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.subject)?;
        if let Some((before, after)) = &self.values {
            write!(f, " {before} -> {after}")?;
        }
        if self.is_doubtful {
            f.write_str(" (uncertain)")?;
        }
        Ok(())
    }
}
