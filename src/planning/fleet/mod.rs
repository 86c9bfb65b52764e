//! Judges a region's nodegroups as they are, with no template: what is behind, and what would mend it.

mod facts;
mod rules;
mod status;

pub use facts::{ClusterFacts, FleetFacts, Gap};
pub use rules::ami_behind_note;
pub use status::{FleetFinding, Row, Status, status};
