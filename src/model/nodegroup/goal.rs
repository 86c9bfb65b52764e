//! What a nodegroup should come to have. Whatever a goal does not mention is left alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::launch_template_version::{LaunchTemplateVersion, LaunchTemplateVersions};
use super::property::Property;
use super::scaling::Scaling;
use super::settings::Settings;
use super::taint::{Taint, TaintKey};

/// Labels or tags.
type Entries = Option<BTreeMap<String, String>>;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Goal {
    /// The values to reach. Its ScalingConfig never has a DesiredSize.
    pub set: Settings,
    pub desired_size: Option<DesiredSize>,
    pub remove_labels: Vec<String>,
    pub remove_taints: Vec<TaintKey>,
    pub remove_tags: Vec<String>,
}

/// The live size belongs to the autoscaler, so a goal has one only when the user changed it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DesiredSize {
    /// The user lowered it.
    Exactly(i32),
    /// The user raised it, which is no reason to shrink a nodegroup that is larger still.
    AtLeast(i32),
}

impl DesiredSize {
    fn between(old: Option<i32>, new: Option<i32>) -> Option<Self> {
        let new = new?;
        match old {
            Some(old) if new == old => None,
            Some(old) if new < old => Some(Self::Exactly(new)),
            _ => Some(Self::AtLeast(new)),
        }
    }
}

impl Goal {
    /// Sets all of `new`, and undoes what only `old` declared.
    pub fn between(old: &Settings, new: &Settings) -> Self {
        let mut set = new.clone();
        if let Some(scaling) = &mut set.scaling_config {
            scaling.desired_size = None;
        }
        if let Some(template) = &mut set.launch_template {
            template.version.get_or_insert(LaunchTemplateVersion::Default);
        }
        set.reset_dropped(old);
        let mut remove_tags = dropped_keys(&old.tags, &new.tags);
        remove_tags.retain(|key| !key.starts_with("aws:"));
        Self {
            set,
            desired_size: DesiredSize::between(old.scaling().desired_size, new.scaling().desired_size),
            remove_labels: dropped_keys(&old.labels, &new.labels),
            remove_taints: old.taints_missing_from(new),
            remove_tags,
        }
    }

    /// The part of the goal that concerns some properties. Whether to force a roll always stays.
    pub fn only(&self, keep: impl Fn(&Property) -> bool) -> Self {
        let mut part = Self::default();
        part.set.force_update_enabled = self.set.force_update_enabled;
        for property in Settings::properties() {
            if keep(property) {
                part.set.copy(property, &self.set);
            }
        }
        if keep(&Property::ScalingConfig) {
            part.desired_size = self.desired_size;
        }
        if keep(&Property::Labels) {
            part.remove_labels = self.remove_labels.clone();
        }
        if keep(&Property::Taints) {
            part.remove_taints = self.remove_taints.clone();
        }
        if keep(&Property::Tags) || keep(&Property::StackTags) {
            part.set.tags = self.set.tags.clone();
            part.remove_tags = self.remove_tags.clone();
        }
        part
    }

    /// EKS reports a number where it was given `$Latest` or `$Default`, so only numbers can be compared.
    pub fn needs_launch_template_versions(&self) -> bool {
        self.set.launch_template_version().is_some_and(LaunchTemplateVersion::is_alias)
    }

    pub fn resolve_launch_template(&mut self, versions: LaunchTemplateVersions) {
        let Some(template) = &mut self.set.launch_template else { return };
        let number = match template.version {
            Some(LaunchTemplateVersion::Latest) => versions.latest,
            Some(LaunchTemplateVersion::Default) => versions.default,
            Some(LaunchTemplateVersion::Number(_) | LaunchTemplateVersion::Other(_)) | None => return,
        };
        template.version = Some(LaunchTemplateVersion::Number(number));
    }

    /// A size that is not below the live one was approved as a scale-out, and must not turn into a scale-in.
    pub fn resolve_size(&mut self, live: i32) {
        if let Some(DesiredSize::Exactly(size)) = self.desired_size
            && size >= live
        {
            self.desired_size = Some(DesiredSize::AtLeast(size));
        }
    }

    /// `current` once the goal is reached.
    pub fn applied_to(&self, current: &Settings) -> Settings {
        let mut next = current.clone();
        next.labels.get_or_insert_default().retain(|key, _| !self.remove_labels.contains(key));
        next.tags.get_or_insert_default().retain(|key, _| !self.remove_tags.contains(key));
        next.taints.get_or_insert_default().retain(|taint| !self.remove_taints.contains(&taint.identity()));
        next.apply(&self.set);
        let scaling = next.scaling_config.get_or_insert_default();
        scaling.desired_size = self.size_within(*scaling, current.scaling().desired_size);
        next
    }

    /// The size that a nodegroup with `live` nodes gets, when its limits become those of `limits`.
    fn size_within(&self, limits: Scaling, live: Option<i32>) -> Option<i32> {
        let max = limits.max_size.unwrap_or(i32::MAX);
        match (self.desired_size, live) {
            (Some(DesiredSize::Exactly(size)), _) | (Some(DesiredSize::AtLeast(size)), None) => Some(size),
            (Some(DesiredSize::AtLeast(size)), Some(live)) => Some(live.min(max).max(size)),
            (None, Some(live)) => Some(limits.within_limits(live)),
            (None, None) => None,
        }
    }

    /// The live size and what it would fall to, when the user did not lower it.
    pub fn unasked_scale_in(&self, current: &Settings) -> Option<(i32, i32)> {
        if let Some(DesiredSize::Exactly(_)) = self.desired_size {
            return None;
        }
        let from = current.scaling().desired_size?;
        let to = self.applied_to(current).scaling().desired_size?;
        if to < from { Some((from, to)) } else { None }
    }

    /// The values in `current` that this goal sets or removes. The live size is the autoscaler's, and is left out.
    pub fn touched(&self, current: &Settings) -> Settings {
        let mut touched = Settings::default();
        for property in Settings::properties() {
            if self.set.has(property) {
                touched.copy(property, current);
            }
        }
        // Of these four, a goal touches only the entries that it names.
        touched.labels = touched_entries(&current.labels, &self.set.labels, &self.remove_labels);
        touched.tags = touched_entries(&current.tags, &self.set.tags, &self.remove_tags);
        touched.taints = self.touched_taints(current);
        touched.scaling_config = self.touched_limits(current.scaling());
        touched
    }

    fn touched_taints(&self, current: &Settings) -> Option<Vec<Taint>> {
        let mut taints = Vec::new();
        for taint in current.all_taints() {
            let key = taint.identity();
            if self.set.taint(&key).is_some() || self.remove_taints.contains(&key) {
                taints.push(taint.clone());
            }
        }
        if taints.is_empty() { None } else { Some(taints) }
    }

    fn touched_limits(&self, current: Scaling) -> Option<Scaling> {
        let wanted = self.set.scaling_config?;
        Some(Scaling {
            min_size: wanted.min_size.and(current.min_size),
            max_size: wanted.max_size.and(current.max_size),
            desired_size: None,
        })
    }
}

fn has_key(entries: &Entries, key: &str) -> bool {
    entries.as_ref().is_some_and(|entries| entries.contains_key(key))
}

fn dropped_keys(old: &Entries, new: &Entries) -> Vec<String> {
    let Some(old) = old else { return Vec::new() };
    old.keys().filter(|key| !has_key(new, key)).cloned().collect()
}

fn touched_entries(current: &Entries, set: &Entries, removed: &[String]) -> Entries {
    let mut entries = current.clone()?;
    entries.retain(|key, _| has_key(set, key) || removed.contains(key));
    if entries.is_empty() { None } else { Some(entries) }
}
