//! What ngplan writes on a nodegroup in EKS, so that any later run can finish its replacement.
//!
//! Nodegroups carry these tags and this taint from one release to the next, so their form must stay readable.

use std::collections::BTreeMap;

use super::live::Live;
use super::taint::{Effect, Taint};

const STACK_TAG: &str = "ngplan:stack";
const RESOURCE_TAG: &str = "ngplan:resource";
const REASON_TAG: &str = "ngplan:reason";

/// Says that a nodegroup is to be drained once it is no longer among its stack's resources.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// The ARN of the root stack.
    pub stack_arn: String,
    /// The resource that it was, as `Nested/LogicalId`.
    pub resource: String,
    pub reason: MarkReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum MarkReason {
    Replaced,
    /// The user's own template retains it, so it is never deleted.
    ReplacedAndRetained,
    /// It was to be the successor, and a rollback left it behind.
    RolledBack,
    /// It was part of a replacement, and its stack has dropped it after failing to delete it.
    DeletionFailed,
}

impl Mark {
    pub fn of(live: &Live) -> Option<Self> {
        let tags = live.settings.tags.as_ref()?;
        Some(Self {
            stack_arn: tags.get(STACK_TAG)?.clone(),
            resource: tags.get(RESOURCE_TAG)?.clone(),
            reason: tags.get(REASON_TAG)?.parse().ok()?,
        })
    }

    pub fn tags(&self) -> BTreeMap<String, String> {
        BTreeMap::from([
            (STACK_TAG.into(), self.stack_arn.clone()),
            (RESOURCE_TAG.into(), self.resource.clone()),
            (REASON_TAG.into(), self.reason.to_string()),
        ])
    }

    pub fn tag_keys() -> Vec<String> {
        vec![STACK_TAG.into(), RESOURCE_TAG.into(), REASON_TAG.into()]
    }
}

/// A cordon covers only the nodes that exist. This also keeps pods off those that an autoscaler adds.
pub fn drain_taint() -> Taint {
    Taint { key: "ngplan/draining".into(), value: "true".into(), effect: Effect::NoSchedule }
}

impl Live {
    pub fn has_drain_taint(&self) -> bool {
        self.settings.has_taint(&drain_taint())
    }
}
