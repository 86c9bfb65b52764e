//! What a plan says about one nodegroup.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_with::skip_serializing_none;

use super::address::Address;
use super::call::{Call, Request};
use super::shown::Shown;
use crate::model::nodegroup::{Effect, Goal, Kind, NodegroupName, Property, Settings};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Nodegroup {
    #[serde(flatten)]
    pub address: Address,
    pub construct_path: Option<String>,
    /// This is a `Custom::NodegroupUpdate`, which orders its own calls and is never held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub custom_resource: bool,
    /// Its name in EKS.
    pub name: Option<NodegroupName>,
    pub classification: Classification,
    /// False when an uncertain change could alter the classification.
    pub certain: bool,
    pub nodes: Nodes,
    /// Its live size, when that was read.
    pub size: Option<i32>,
    pub roll: Option<Roll>,
    /// Present when it stays, and its size falls or may.
    pub scale_in: Option<ScaleIn>,
    /// It is replaced or may be, and EKS would refuse the successor because it has the same name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub name_collides: bool,
    /// It is not known to go, but a Condition that is not known may remove it, or its nested stack is out of sight.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_deleted: bool,
    /// It leaves the stack, and its DeletionPolicy keeps it running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retained: bool,
    /// An update was running when it was read. Its live values may be those of that update, which may yet fail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub updating: bool,
    pub changes: Vec<Change>,
    pub calls: Vec<Call>,
    /// What the direct route converges on.
    pub goal: Option<Goal>,
    /// The live values that its changes touch, as they were read.
    pub observed: Option<Settings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Classification {
    None,
    Tags,
    Config,
    Version,
    Combined,
    Replacement,
    Create,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Nodes {
    Kept,
    Rolled,
    Replaced,
    Created,
    Deleted,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Roll {
    /// Its size when it rolls, if the live size was read.
    pub nodes: Option<i32>,
    /// The most nodes that EKS takes out at once, when that is known.
    pub at_once: Option<i32>,
    /// The share of its nodes that EKS takes out at once, if its UpdateConfig gives a percentage.
    pub percent_at_once: Option<i32>,
    /// The most nodes that EKS launches beyond that size, for the time of the roll.
    pub extra_nodes: Option<i32>,
    /// The roll overrides pod disruption budgets.
    pub forced: bool,
    /// A rough estimate.
    pub minutes: Option<i32>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScaleIn {
    /// The size that it falls to, when that is known.
    pub to: Option<i32>,
    /// False when that depends on a size that was not read, or on whether CloudFormation resets DesiredSize.
    pub certain: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub property: Property,
    pub kind: Kind,
    pub certain: bool,
    /// Null when absent. Scalars are strings. A part may be `{"unknown": "..."}` or `{"hidden": true}`.
    #[schemars(with = "Json")]
    pub before: Shown,
    #[schemars(with = "Json")]
    pub after: Shown,
    /// From the edit to the property.
    pub cause: Vec<String>,
    /// Where the edit is.
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Nodegroup {
    /// It stays unless an uncertain change turns out to be real.
    pub fn may_be_replaced(&self) -> bool {
        let stays = matches!(self.nodes, Nodes::Kept | Nodes::Rolled);
        stays && self.changes.iter().any(|change| change.kind == Kind::Replacement)
    }

    /// False too if all its version changes are uncertain.
    pub fn certainly_rolls(&self) -> bool {
        let mut version_changes = self.changes.iter().filter(|change| change.kind == Kind::Version).peekable();
        let has_certain_cause = version_changes.peek().is_none() || version_changes.any(|change| change.certain);
        self.nodes == Nodes::Rolled && has_certain_cause
    }

    /// The most nodes that it has before or during its roll, which may follow a resize.
    pub fn largest_size(&self) -> Option<i32> {
        self.size.max(self.roll.as_ref().and_then(|roll| roll.nodes))
    }

    /// Whether it has nodes that get a NO_EXECUTE taint, which may evict their pods although the nodes stay.
    pub fn gets_evicting_taint(&self) -> bool {
        let sets_one = |call: &Call| match &call.request {
            Request::UpdateNodegroupConfig(config) => {
                config.set.all_taints().iter().any(|taint| taint.effect == Effect::NoExecute)
            }
            _ => false,
        };
        self.largest_size() != Some(0) && self.calls.iter().any(sets_one)
    }

    /// How many nodes a scale-in takes, if both sizes are known.
    pub fn nodes_scaled_in(&self) -> Option<i32> {
        Some(self.size?.saturating_sub(self.scale_in?.to?))
    }
}
