//! What the command line prints: plans, the fleet's status, diagnoses, explanations, errors and progress.

pub mod advice;
pub mod catalog;
mod comment;
mod deployments;
mod detail;
pub mod diagnosis;
mod error;
mod findings;
pub mod fleet;
mod groups;
mod headline;
pub mod markdown;
mod markup;
mod mermaid;
mod names;
pub mod progress;
mod safe_text;
mod steps;
mod style;
mod table;
pub mod text;
mod verdict;
mod words;

pub use detail::Detail;
pub use error::error;
pub use safe_text::safe;
