//! Turns diffs into ordered calls and deployments.

mod bridges;
mod calls;
mod declared;
#[cfg(test)]
mod drain_tests;
mod drains;
mod exports;
mod order;
mod phase;
#[cfg(test)]
mod property_tests;
mod roll;
mod routes;
mod schedule;
mod sequencer;
mod strategy;
mod waves;

pub use calls::{differing, direct_calls};
#[cfg(feature = "cli")]
pub use drains::{Share, size_for};
pub use exports::{Import, Remedy};
pub use roll::{config_of_roll, roll};
pub use routes::Steps;
pub use sequencer::Sequence;
pub use strategy::Strategy;
