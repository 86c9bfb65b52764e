//! The UpdateConfig of a nodegroup, which says how its nodes are rolled.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::block::Block;
use super::stringified::stringified;

// These are what EKS gives a nodegroup that declares no UpdateConfig.
const DEFAULT_MAX_UNAVAILABLE: i32 = 1;
const DEFAULT_STRATEGY: &str = "DEFAULT";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase", default)]
pub struct UpdateConfig {
    #[serde(deserialize_with = "stringified")]
    pub max_unavailable: Option<i32>,
    #[serde(deserialize_with = "stringified")]
    pub max_unavailable_percentage: Option<i32>,
    pub update_strategy: Option<String>,
}

/// Users report half an hour for a roll of two nodes, and about five minutes a node for larger ones. The difference is
/// the time that EKS takes to scale the nodegroup up before the first drain, and down after the last.
const MINUTES_TO_SCALE_UP_AND_DOWN: i32 = 20;
const MINUTES_PER_BATCH: i32 = 5;

impl UpdateConfig {
    /// A rough estimate for a roll of so many nodes.
    pub fn roll_minutes(&self, nodes: i32) -> i32 {
        if nodes <= 0 {
            return MINUTES_PER_BATCH;
        }
        let at_once = self.nodes_at_once(nodes);
        let batches = nodes.saturating_add(at_once - 1) / at_once;
        batches.saturating_mul(MINUTES_PER_BATCH).saturating_add(MINUTES_TO_SCALE_UP_AND_DOWN)
    }

    /// The most nodes that EKS adds for the time of a roll, to a nodegroup that spans so many zones.
    pub fn extra_nodes(&self, nodes: i32, zones: usize) -> i32 {
        if nodes <= 0 || self.update_strategy.as_deref() == Some("MINIMAL") {
            return 0;
        }
        let two_in_each_zone = i32::try_from(zones).unwrap_or(i32::MAX).saturating_mul(2);
        two_in_each_zone.max(self.nodes_at_once(nodes))
    }

    pub fn nodes_at_once(&self, nodes: i32) -> i32 {
        let by_share = self.max_unavailable_percentage.map(|percent| nodes.saturating_mul(percent) / 100);
        self.max_unavailable.or(by_share).unwrap_or(DEFAULT_MAX_UNAVAILABLE).max(1)
    }

    fn has_limit(&self) -> bool {
        self.max_unavailable.is_some() || self.max_unavailable_percentage.is_some()
    }
}

impl Block for UpdateConfig {
    fn over(&self, base: &Self) -> Self {
        // A count and a percentage exclude each other, so both come from the same block. EKS needs one of them.
        let limit = if self.has_limit() { self } else { base };
        Self {
            max_unavailable: if limit.has_limit() { limit.max_unavailable } else { Some(DEFAULT_MAX_UNAVAILABLE) },
            max_unavailable_percentage: limit.max_unavailable_percentage,
            update_strategy: self.update_strategy.clone().or(base.update_strategy.clone()),
        }
    }

    fn means_the_same_as(&self, other: &Self) -> bool {
        let defaults = Self { update_strategy: Some(DEFAULT_STRATEGY.into()), ..Self::default() };
        self.over(&defaults) == other.over(&defaults)
    }

    fn replacing(old: &Self, new: Option<&Self>) -> Self {
        let mut block = new.cloned().unwrap_or_default();
        if old.has_limit() && !block.has_limit() {
            block.max_unavailable = Some(DEFAULT_MAX_UNAVAILABLE);
        }
        if old.update_strategy.is_some() && block.update_strategy.is_none() {
            block.update_strategy = Some(DEFAULT_STRATEGY.into());
        }
        block
    }
}
