//! What happens to one nodegroup. A diff is built once, from a [`DiffInput`], and can only be read after that.

use std::ops::Deref;

use super::cluster::ClusterFacts;
use super::comparison::{Comparison, Presence};
use super::edits::{Edit, replaces};
use super::launch::Launch;
use super::origin::{Custom, Origin};
use super::retention::Retention;
use crate::model::nodegroup::{
    Goal, HIDDEN, LaunchTemplateVersion, NodegroupName, Property, Reading, Settings, Unreadable,
};
use crate::model::plan::{Address, Classification, Kind, classify};
use crate::model::template::value::Value;

/// Only [`Diffs`] can make or own one, and it lends only shared references. So no field can be assigned to.
pub struct Diff {
    origin: Origin,
    pub address: Address,
    pub construct_path: Option<String>,
    pub name: Option<NodegroupName>,
    pub presence: Presence,
    /// False where a Condition that is not known decides whether it exists, or its nested stack is out of sight.
    pub presence_is_certain: bool,
    pub edits: Vec<Edit>,
    pub old: Value,
    pub new: Value,
    /// The known parts of `old`. It is empty if nothing changes.
    pub from: Settings,
    /// The known parts of what the user declared. It is empty if nothing changes.
    pub to: Settings,
    pub unreadable: Vec<Unreadable>,
    /// What the direct route would converge on.
    pub goal: Goal,
    /// It lacks the values that either side keeps secret.
    pub reading: Option<Reading>,
    pub cluster: ClusterFacts,
    pub custom_ami: bool,
    /// Only a nodegroup that may get nodes from other data than it runs now has this.
    pub launch: Option<Launch>,
    pub unfollowed_template: Option<UnfollowedTemplate>,
    /// An earlier deployment of this plan holds its launch template version.
    pub is_held: bool,
    /// What the user's own policy does with the old nodegroup when this one is replaced or removed.
    pub retention: Retention,
    /// The nearest nodegroups of its template that it waits for through `DependsOn`.
    pub depends_on: Vec<Address>,
}

/// A launch template that gets a version which its nodegroup does not follow.
pub struct UnfollowedTemplate {
    pub logical_id: String,
    /// False if it only may get one.
    pub certain: bool,
}

/// All that a diff is built from. The fields mean what those of [`Diff`] do.
pub(super) struct DiffInput {
    pub origin: Origin,
    pub address: Address,
    pub comparison: Comparison,
    pub goal: Goal,
    pub construct_path: Option<String>,
    pub name: Option<NodegroupName>,
    pub presence_is_certain: bool,
    pub cluster: ClusterFacts,
    pub custom_ami: bool,
    pub launch: Option<Launch>,
    pub unfollowed_template: Option<UnfollowedTemplate>,
    pub is_held: bool,
    pub retention: Retention,
    pub depends_on: Vec<Address>,
}

impl DiffInput {
    /// The input for a nodegroup of which nothing is known but its comparison and its goal.
    pub fn plain(origin: Origin, address: Address, goal: Goal, comparison: Comparison) -> Self {
        Self {
            origin,
            address,
            goal,
            construct_path: None,
            name: comparison.name(),
            presence_is_certain: true,
            cluster: ClusterFacts::live(comparison.reading.as_ref()),
            custom_ami: comparison.has_custom_ami(),
            launch: None,
            unfollowed_template: None,
            is_held: false,
            retention: Retention::Deleted,
            depends_on: Vec::new(),
            comparison,
        }
    }
}

/// A list of diffs that can only be read.
#[derive(Default)]
pub struct Diffs(Vec<Diff>);

impl Diffs {
    pub(super) fn build(inputs: impl IntoIterator<Item = DiffInput>) -> Self {
        Self(inputs.into_iter().map(Diff::new).collect())
    }
}

impl Deref for Diffs {
    type Target = [Diff];

    fn deref(&self) -> &[Diff] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Diffs {
    type Item = &'a Diff;
    type IntoIter = std::slice::Iter<'a, Diff>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Diff {
    fn new(input: DiffInput) -> Self {
        let Comparison { presence, old, new, reading, edits, known } = input.comparison;
        let to = match input.origin {
            Origin::Resource | Origin::CustomResource(_) => known.to,
            // A request declares only what its goal has. The rest of its new side is live state.
            Origin::Request => input.goal.set.clone(),
        };
        Self {
            origin: input.origin,
            address: input.address,
            construct_path: input.construct_path,
            name: input.name,
            presence,
            presence_is_certain: input.presence_is_certain,
            edits,
            old,
            new,
            from: known.from,
            to,
            unreadable: known.unreadable,
            goal: input.goal,
            reading,
            cluster: input.cluster,
            custom_ami: input.custom_ami,
            launch: input.launch,
            unfollowed_template: input.unfollowed_template,
            is_held: input.is_held,
            retention: input.retention,
            depends_on: input.depends_on,
        }
    }

    pub fn is_requested(&self) -> bool {
        matches!(self.origin, Origin::Request)
    }

    pub fn custom(&self) -> Option<&Custom> {
        match &self.origin {
            Origin::CustomResource(custom) => Some(custom),
            Origin::Resource | Origin::Request => None,
        }
    }

    pub fn edit(&self, property: &Property) -> Option<&Edit> {
        self.edits.iter().find(|edit| edit.property() == property)
    }

    pub fn changes(&self, property: &Property) -> bool {
        self.edit(property).is_some()
    }

    pub fn edits_of(&self, kind: Kind) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(move |edit| edit.change.kind == kind)
    }

    pub fn changes_anything(&self) -> bool {
        self.presence == Presence::Created || !self.edits.is_empty()
    }

    /// The classification, and whether it is certain.
    pub fn classification(&self) -> (Classification, bool) {
        let (classification, certain) = match self.presence {
            Presence::Created => (Classification::Create, true),
            Presence::Deleted => (Classification::Delete, true),
            Presence::Stays => classify(self.edits.iter().map(|edit| &edit.change)),
        };
        (classification, certain && self.presence_is_certain)
    }

    pub fn is_replaced(&self) -> bool {
        replaces(&self.edits)
    }

    /// The same nodegroup is there before and after.
    pub fn is_kept(&self) -> bool {
        self.presence == Presence::Stays && !self.is_replaced()
    }

    pub fn rolls(&self) -> bool {
        self.is_kept() && self.edits_of(Kind::Version).next().is_some()
    }

    /// The reading, if it is of the nodegroup that the new side describes.
    pub fn live_nodegroup(&self) -> Option<&Reading> {
        if self.is_kept() { self.reading.as_ref() } else { None }
    }

    /// Whether its name or its cluster's is a secret. EKS can be called only by name.
    pub fn has_secret_name(&self) -> bool {
        [&self.old, &self.new].iter().any(|side| side.field("ClusterName").secret || side.field("NodegroupName").secret)
    }

    pub fn may_be_in_cluster(&self, cluster: &str) -> bool {
        self.new.field("ClusterName").shown().is_none_or(|name| name == cluster)
    }

    /// Whether its new side declares the name and the cluster that the old side of `predecessor` does.
    pub fn takes_name_of(&self, predecessor: &Diff) -> bool {
        ["NodegroupName", "ClusterName"].iter().all(|key| predecessor.old.field(key).same(&self.new.field(key)))
    }

    pub fn ami_type(&self) -> Option<String> {
        self.new.field("AmiType").shown().or_else(|| self.live_nodegroup()?.live.ami_type.clone())
    }

    pub fn is_capacity_block(&self) -> bool {
        self.new.field("CapacityType").shown().is_some_and(|capacity| capacity == "CAPACITY_BLOCK")
            || self.live_nodegroup().is_some_and(|reading| reading.live.is_capacity_block())
    }

    /// The deployed template's value and EKS's, where a version property differs between them.
    pub fn drift(&self, property: &Property) -> Option<(String, String)> {
        if property.kind() != Kind::Version {
            return None;
        }
        let declared = self.edit(property)?.held.shown()?;
        let live_settings = Value::literal(&self.live_nodegroup()?.live.settings.to_json());
        let live = live_settings.at(property.name()).shown()?;
        if declared == live || live == HIDDEN || LaunchTemplateVersion::from(declared.clone()).is_alias() {
            return None;
        }
        Some((declared, live))
    }

    /// The launch template version that it is to run has not been made yet.
    pub fn awaits_launch_template_version(&self) -> bool {
        let Some(versions) = self.reading.as_ref().and_then(Reading::versions) else { return false };
        let wanted = self.goal.set.launch_template_version().and_then(LaunchTemplateVersion::number);
        wanted.is_some_and(|wanted| wanted > versions.latest)
    }

    /// Whether it is certain to be rolled, and not only possible.
    pub fn certainly_rolls(&self) -> bool {
        self.is_kept() && self.edits_of(Kind::Version).any(|edit| edit.change.certain)
    }

    /// What the nodegroup has now: its live settings, or else what the old side says.
    pub fn current(&self) -> &Settings {
        self.live_nodegroup().map_or(&self.from, |reading| &reading.live.settings)
    }
}
