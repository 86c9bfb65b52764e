//! Which side of the roll each changed property goes on.

use std::collections::BTreeMap;

use crate::model::nodegroup::{Effect, Property, Settings};
use crate::model::plan::{Kind, Order};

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
    /// The changed properties of each phase that has any.
    pub fn phases(&self) -> BTreeMap<Phase, Vec<Property>> {
        let rolls = self.changed.iter().any(|property| property.kind() == Kind::Version);
        let mut phases = BTreeMap::<_, Vec<_>>::new();
        for property in self.changed {
            let phase = match property.kind() {
                Kind::Tags => Phase::Tags,
                Kind::Version => Phase::Roll,
                _ if rolls && self.follows_the_roll(property) => Phase::AfterRoll,
                _ => Phase::BeforeRoll,
            };
            phases.entry(phase).or_default().push(property.clone());
        }
        phases
    }

    fn follows_the_roll(&self, property: &Property) -> bool {
        match self.order {
            // A Capacity Block cannot roll unless it is empty.
            _ if self.capacity_block => self.capacity_block_goes_after(property),
            Order::ConfigFirst => false,
            Order::VersionFirst => true,
            Order::Auto => self.goes_after(property),
        }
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
        let is_tied =
            || self.changed.contains(&Property::ScalingConfig) && falls(self.to.max_unavailable(), from.max_size);
        match property {
            Property::ScalingConfig | Property::UpdateConfig if is_tied() => loses_nodes,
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
