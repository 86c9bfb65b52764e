//! The optional reads that failed. A plan goes on without them, and lists them in one note.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::model::plan::{Code, Finding, Severity, StackId};
use crate::workflow::cloud::{ErrorKind, Reply};

#[derive(Default)]
pub struct Skipped {
    /// The first failure of each action.
    by_action: RefCell<BTreeMap<&'static str, (StackId, String)>>,
}

impl Skipped {
    /// The answer of a read of `what`, or `None` after noting why there is none.
    pub fn unless_failed<T>(&self, stack: &StackId, what: &str, answer: Reply<T>) -> Reply<Option<T>> {
        let error = match answer {
            Ok(answer) => return Ok(Some(answer)),
            Err(error) if error.is_about_credentials() => return Err(error),
            Err(error) => error,
        };
        let line = match error.kind {
            ErrorKind::Denied => format!("{what}: allow {}", error.action),
            _ => format!("{what}: {error}"),
        };
        self.by_action.borrow_mut().entry(error.action).or_insert((stack.clone(), line));
        Ok(None)
    }

    pub fn into_finding(self) -> Option<Finding> {
        let failures = self.by_action.into_inner();
        let (stack, _) = failures.values().next()?;
        let message = "some reads failed, so what depends on them is uncertain";
        let finding = Finding::on_stack(Severity::Note, Code::NotChecked, stack, message);
        Some(
            finding
                .details(failures.into_values().map(|(_, line)| line))
                .help("docs/permissions.md has the statements"),
        )
    }
}
