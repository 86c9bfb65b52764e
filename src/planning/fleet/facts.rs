//! What `ngplan status` has read of a region.

use std::collections::BTreeMap;

use crate::model::nodegroup::{LaunchTemplateVersions, Live};
use crate::model::plan::Code;
use crate::model::upgrade::{Date, Support};

pub struct FleetFacts {
    pub region: Option<String>,
    /// The profile that a suggested command has to name.
    pub profile: Option<String>,
    pub today: Date,
    /// Support that ends by this day is said to be ending.
    pub horizon: Date,
    pub clusters: Vec<ClusterFacts>,
    /// By the name of the SSM parameter.
    pub newest_releases: BTreeMap<String, String>,
    /// By the launch template's id.
    pub launch_templates: BTreeMap<String, LaunchTemplateVersions>,
    pub support: Vec<Support>,
    pub gaps: Vec<Gap>,
}

pub struct ClusterFacts {
    pub name: String,
    pub version: Option<String>,
    pub nodegroups: Vec<Live>,
    /// The reads of it and of its nodegroups that failed.
    pub errors: Vec<String>,
}

/// An optional read that failed.
pub struct Gap {
    /// The finding that may be missing because of it.
    pub hides: Code,
    pub why: String,
}

impl FleetFacts {
    pub(super) fn newest_release(&self, live: &Live) -> Option<&String> {
        self.newest_releases.get(&live.release_parameter()?)
    }

    pub(super) fn latest_launch_template_version(&self, live: &Live) -> Option<u64> {
        Some(self.launch_templates.get(live.settings.launch_template.as_ref()?.id.as_ref()?)?.latest)
    }
}
