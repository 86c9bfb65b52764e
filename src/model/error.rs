//! Why a command stopped, in the form that the user is told.

use crate::model::input::InputError;

const RESUMES: &str = "AWS goes on with what has started; the same command resumes";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Error {
    pub outcome: Outcome,
    pub problem: String,
    pub details: Vec<String>,
    pub remedy: Option<String>,
    pub cause: Option<Cause>,
}

/// The causes that a loop may outwait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// AWS could not be reached, or no longer takes the credentials.
    LostTouch,
    /// A stack was read while it was being deployed.
    StackInProgress,
}

/// The exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Failed = 1,
    Usage = 2,
    Blocked = 3,
    FailOn = 4,
    Stale = 5,
    StoppedWaiting = 6,
}

impl Error {
    pub fn new(outcome: Outcome, problem: impl Into<String>) -> Self {
        Self { outcome, problem: problem.into(), details: Vec::new(), remedy: None, cause: None }
    }

    pub fn failed(problem: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, problem)
    }

    pub fn usage(problem: impl Into<String>) -> Self {
        Self::new(Outcome::Usage, problem)
    }

    pub fn stale(problem: impl Into<String>) -> Self {
        Self::new(Outcome::Stale, problem).remedy("plan again, and review what has changed")
    }

    pub fn stopped_waiting(why: impl Into<String>) -> Self {
        Self::new(Outcome::StoppedWaiting, why).remedy(RESUMES)
    }

    /// Once something runs in AWS, losing touch is not a failure of the update.
    pub fn while_waiting(self) -> Self {
        match &self.remedy {
            Some(remedy) if self.cause == Some(Cause::LostTouch) && self.outcome == Outcome::Failed => {
                Self { remedy: Some(format!("{remedy}. {RESUMES}")), outcome: Outcome::StoppedWaiting, ..self }
            }
            _ => self,
        }
    }

    /// The gravest of several errors, with the others as its details.
    pub fn of_all(errors: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let mut errors: Vec<Self> = errors.into_iter().collect();
        errors.sort_by_key(|error| error.outcome as u8);
        let merged = errors.into_iter().reduce(|first, other| first.details([other.problem]).details(other.details));
        merged.map_or(Ok(()), Err)
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn caused_by(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::failed(error.to_string()).remedy(error.remedy)
    }
}
