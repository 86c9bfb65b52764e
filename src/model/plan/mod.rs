//! The plan format. Doc comments on its types become the descriptions in its JSON Schema.

mod address;
pub mod advice;
mod call;
mod classify;
mod deployment;
mod drain;
mod finding;
mod nodegroup;
mod route;
mod shown;
mod source;
mod timeline;
mod whole;
mod workload;

pub use crate::model::nodegroup::Kind;
pub use address::{Address, LocalAddress, StackId};
pub use call::{Call, ConfigRequest, Request, VersionRequest, settings_after};
pub use classify::classify;
pub use deployment::{Action, ControlPlane, Deployment, Hold, OtherResource};
pub use drain::{AfterDrain, Bridge, Drain, Successor, TemporaryName};
pub use finding::{Code, Edge, Finding, Severity};
pub use nodegroup::{Change, Classification, Nodegroup, Nodes, Roll, ScaleIn};
pub use route::{Order, Route};
pub use shown::Shown;
pub use source::{Binding, DeployOptions, Inputs, Source, TagRule};
pub use timeline::{Timeline, minutes_side_by_side};
pub use whole::Plan;
pub use workload::{BlockingWorkload, DrainObstacle};
