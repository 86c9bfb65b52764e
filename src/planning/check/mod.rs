//! One rule for each finding, and a verifier that shares no logic with the sequencer.

mod capacity;
mod config;
mod control_plane;
mod custom;
mod cycles;
mod deployments;
mod drains;
mod exports;
mod facts;
mod identity;
pub mod launch;
mod listed;
mod new_nodes;
mod outcome;
mod purpose;
mod renames;
mod rollback;
mod rolls;
mod route;
mod rules;
mod sizes;
mod stages;
mod verify;
mod versions;
mod wait;

pub use cycles::cycles;
#[cfg(feature = "cli")]
pub use drains::drains_planned;
pub use identity::successor_has_its_name;
pub use listed::listed;
pub use outcome::fall_in_size;
pub use purpose::Purpose;
pub use rules::findings;
pub use verify::{Verified, VerifyError, verify};
