//! Turns templates, a change set or a request into nodegroup diffs with their causes.

mod blind_spots;
mod bystanders;
pub mod change_set;
mod cluster;
mod comparison;
mod context;
mod custom;
mod cycles;
mod defaults;
mod diff;
mod drift;
mod edits;
mod exports;
mod handover;
mod holds;
mod inspection;
mod known_settings;
mod launch;
mod leftovers;
mod links;
mod live;
mod native;
mod nodegroups;
mod origin;
mod other_resources;
mod requested;
mod resource_cycles;
mod retention;
mod secrets;
mod shared_roles;
mod ssm;
mod stack;
mod templates;
mod ties;
mod unread;
mod wanted;

pub use bystanders::{Bystanders, ChangeSetListing, FirstInspection, WantedBystanders};
pub use cluster::ClusterUpgrade;
pub use comparison::{Presence, declared_name};
pub use context::{Context, Leftover, Readings, SkipReason, SkippedRead, StackFacts, Unread};
pub use cycles::{Cycle, Dependency, cycles_in};
pub use diff::Diff;
pub use drift::{Drift, drift};
pub use edits::Edit;
pub use exports::ExportChange;
pub use handover::{Departure, Detour, Handover, NameHolder, Retirement};
pub use inspection::{DoubtedReplacement, Inspection, StackDiff};
pub use launch::{Launch, TemplateData};
pub use links::{Link, Reader};
pub use requested::requested;
pub use retention::Retention;
pub use templates::templates;
pub use unread::note_skipped_reads;
pub use wanted::{
    NestedTemplate, custom_targets, wanted_clusters, wanted_launch_templates, wanted_nested_templates, wanted_ssm_names,
};
