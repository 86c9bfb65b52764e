//! Which side of the roll each changed property goes on.

use crate::nodegroup::{Effect, Property, Settings};
use crate::plan::{Kind, Order};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Tags,
    BeforeRoll,
    Roll,
    AfterRoll,
}

/// One nodegroup's way from its current settings to its new ones. Values that are not known are `None`.
pub struct Transition<'a> {
    pub changed: &'a [Property],
    pub from: &'a Settings,
    pub to: &'a Settings,
    pub order: Order,
    pub capacity_block: bool,
}

impl Transition<'_> {
    pub fn phase(&self, property: &Property) -> Phase {
        let rolls = self.changed.iter().any(|property| property.kind() == Kind::Version);
        let after = match (property.kind(), self.order) {
            (Kind::Tags, _) => return Phase::Tags,
            (Kind::Version, _) => return Phase::Roll,
            _ if !rolls => false,
            // A Capacity Block cannot roll unless it is empty.
            _ if self.capacity_block => self.capacity_block_goes_after(property),
            (_, Order::ConfigFirst) => false,
            (_, Order::VersionFirst) => true,
            (_, Order::Auto) => self.goes_after(property),
        };
        if after { Phase::AfterRoll } else { Phase::BeforeRoll }
    }

    fn capacity_block_goes_after(&self, property: &Property) -> bool {
        match (property, self.order) {
            (Property::ScalingConfig | Property::UpdateConfig, _) => self.to.scaling().desired_size != Some(0),
            (_, Order::Auto) => self.goes_after(property),
            (_, order) => order == Order::VersionFirst,
        }
    }

    fn goes_after(&self, property: &Property) -> bool {
        let (from, to) = (self.from.scaling(), self.to.scaling());
        let falls = |from: Option<i32>, to: Option<i32>| from.zip(to).is_some_and(|(from, to)| to < from);
        let loses_nodes = falls(from.desired_size, to.desired_size);
        // MaxUnavailable may never exceed MaxSize, so then the two cannot go on different sides.
        let tied = self.changed.contains(&Property::ScalingConfig) && falls(self.to.max_unavailable(), from.max_size);
        match property {
            Property::ScalingConfig | Property::UpdateConfig if tied => loses_nodes,
            Property::ScalingConfig => {
                loses_nodes || falls(from.min_size, to.min_size) || falls(from.max_size, to.max_size)
            }
            Property::Taints => {
                let mut evicting = self.to.taints.iter().flatten().filter(|taint| taint.effect == Effect::NoExecute);
                evicting.any(|taint| self.from.taint(&taint.identity()) != Some(taint))
            }
            _ => false,
        }
    }
}
