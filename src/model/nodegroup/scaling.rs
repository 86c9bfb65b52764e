//! The ScalingConfig of a nodegroup.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::setting::Setting;
use super::stringified::stringified;

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase", default)]
pub struct Scaling {
    #[serde(deserialize_with = "stringified")]
    pub min_size: Option<i32>,
    #[serde(deserialize_with = "stringified")]
    pub max_size: Option<i32>,
    #[serde(deserialize_with = "stringified")]
    pub desired_size: Option<i32>,
}

impl Scaling {
    /// The nearest to `size` that the limits allow.
    pub fn within_limits(&self, size: i32) -> i32 {
        // `clamp` would panic on a MinSize above MaxSize, which is reported as a finding.
        size.max(self.min_size.unwrap_or(i32::MIN)).min(self.max_size.unwrap_or(i32::MAX))
    }
}

/// Each size is set by itself. One that is not given, or no longer declared, stays as it is.
impl Setting for Scaling {
    fn applied_to(&self, current: Option<&Self>) -> Option<Self> {
        let current = current.copied().unwrap_or_default();
        Some(Self {
            min_size: self.min_size.or(current.min_size),
            max_size: self.max_size.or(current.max_size),
            desired_size: self.desired_size.or(current.desired_size),
        })
    }

    fn to_set(_old: &Self, new: Option<&Self>) -> Option<Self> {
        new.copied()
    }

    fn is_same(one: Option<&Self>, other: Option<&Self>) -> bool {
        one.copied().unwrap_or_default() == other.copied().unwrap_or_default()
    }
}
