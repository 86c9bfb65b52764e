//! Carries out a verified plan. Each route is a loop that observes AWS, asks `planning::next` what to do, and does it.

pub mod direct;
#[cfg(feature = "cli")]
pub mod drain;
mod secrets;
#[cfg(feature = "cli")]
pub mod stack;
mod unfinished;
pub mod watch;

use std::ops::RangeInclusive;

pub use direct::DirectError;
#[cfg(feature = "cli")]
pub use drain::DrainError;
#[cfg(feature = "cli")]
pub use stack::{BucketNeed, StackError};
pub use unfinished::Unfinished;

/// Is told what is happening. Each `subject` is a nodegroup or a stack.
pub trait Progress {
    /// `subject` is now doing this.
    fn step(&self, subject: &str, step: &str);
    /// `subject` has stopped doing it.
    fn finished(&self, subject: &str, outcome: &str);
    /// Something has happened to `subject`, which goes on with its step.
    fn line(&self, subject: &str, text: &str);
    /// The run as a whole has moved on.
    fn stage(&self, _stage: Stage) {}
    /// Whether CloudFormation's events about other resources than nodegroups are wanted while all goes well.
    #[cfg(feature = "cli")]
    fn wants_every_event(&self) -> bool {
        true
    }
}

/// How far a run has come. Its steps are deployments and drains, or on the direct route calls.
#[derive(Clone, PartialEq)]
pub struct Stage {
    /// The numbers of the steps that are under way, counted from 1.
    pub steps: RangeInclusive<usize>,
    pub all_steps: usize,
    pub rolling: Vec<String>,
    pub draining: Vec<String>,
    /// A rough estimate for all that the run has yet to do. `None` if a size is not known.
    pub minutes_left: Option<i32>,
}
