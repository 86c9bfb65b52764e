//! How a nodegroup's new properties differ from its old ones and from what is live.

use super::Tags;
use super::handlers::Model;
use crate::eks::{ConfigRequest, LabelsPatch, TaintsPatch};
use crate::{HandlerMode, NodeRepairConfig, Nodegroup, Settings, Taint, UpdateConfig, WarmPoolConfig, World};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Version,
    Config,
    Tags,
}

pub(super) struct Property {
    pub name: &'static str,
    kind: Kind,
    declared: bool,
    differs_from_old: bool,
    pub differs_from_live: bool,
}

/// The requests hold what would bring the live nodegroup in line. Labels, taints and tags that no template declared
/// are no difference.
pub(super) struct Difference {
    pub properties: Vec<Property>,
    pub config: ConfigRequest,
    pub tag: Tags,
    pub untag: Vec<String>,
}

/// What to set and what to remove.
fn map_patch(live: &Tags, old: &Tags, new: &Tags) -> (Tags, Vec<String>) {
    let set = new.iter().filter(|(key, value)| live.get(*key) != Some(value));
    let removed = old.keys().filter(|key| !new.contains_key(*key) && live.contains_key(*key));
    (set.map(|(key, value)| (key.clone(), value.clone())).collect(), removed.cloned().collect())
}

fn taints_patch(live: &[Taint], old: &[Taint], new: &[Taint]) -> TaintsPatch {
    let among = |taints: &[Taint], taint: &Taint| taints.iter().any(|it| it.is_same(taint));
    TaintsPatch {
        add_or_update_taints: new.iter().filter(|taint| !live.contains(taint)).cloned().collect(),
        remove_taints: old.iter().filter(|taint| !among(new, taint) && among(live, taint)).cloned().collect(),
    }
}

fn config_request(world: &World, live: &Settings, old: &Model, new: &Model) -> ConfigRequest {
    let (add_or_update_labels, remove_labels) = map_patch(&live.labels, &old.labels, &new.labels);
    let resets = |was_declared: bool| was_declared && world.switches.removed_block_resets;
    let default_updates = UpdateConfig { update_strategy: Some("DEFAULT".into()), ..UpdateConfig::default() };
    let no_repair = NodeRepairConfig { enabled: Some(false), ..NodeRepairConfig::default() };
    let no_pool = WarmPoolConfig { enabled: Some(false), ..WarmPoolConfig::default() };
    let update_config = new.update_config.clone().or(resets(old.update_config.is_some()).then_some(default_updates));
    let repair = new.node_repair_config.clone().or(resets(old.node_repair_config.is_some()).then_some(no_repair));
    let pool = new.warm_pool_config.clone().or(resets(old.warm_pool_config.is_some()).then_some(no_pool));
    let none = ConfigRequest::default;
    // A block that would change nothing is left out, as EKS may refuse it.
    let effective = |only: ConfigRequest| {
        if only != none() && only.applied_to(live, &world.switches).as_ref() != Ok(live) { only } else { none() }
    };
    ConfigRequest {
        labels: Some(LabelsPatch { add_or_update_labels, remove_labels }).filter(|it| *it != LabelsPatch::default()),
        taints: Some(taints_patch(&live.taints, &old.taints, &new.taints)).filter(|it| *it != TaintsPatch::default()),
        scaling_config: Some(new.scaling).filter(|sizes| live.scaling.patched(*sizes) != live.scaling),
        update_config: effective(ConfigRequest { update_config, ..none() }).update_config,
        node_repair_config: effective(ConfigRequest { node_repair_config: repair, ..none() }).node_repair_config,
        warm_pool_config: effective(ConfigRequest { warm_pool_config: pool, ..none() }).warm_pool_config,
    }
}

fn runs_launch_template(world: &World, nodegroup: &Nodegroup, model: &Model) -> bool {
    let live = nodegroup.settings.software.launch_template.as_ref();
    let Some(spec) = &model.launch_template else { return live.is_none() };
    let template = world.find_launch_template(&nodegroup.environment, spec.id.as_deref(), spec.name.as_deref());
    template
        .ok()
        .zip(live)
        .is_some_and(|(it, live)| it.id == live.id && it.resolve(spec.version.as_deref()) == Ok(live.version))
}

impl Difference {
    pub fn between(world: &World, nodegroup: &Nodegroup, old: &Model, new: &Model) -> Self {
        let live = &nodegroup.settings;
        let config = config_request(world, live, old, new);
        let (tag, untag) = map_patch(&live.tags, &old.tags, &new.tags);
        let unlike = |declared: &Option<String>, live: &String| declared.as_ref().is_some_and(|it| it != live);
        let version = |name, declared, differs_from_old, differs_from_live| Property {
            name,
            kind: Kind::Version,
            declared,
            differs_from_old,
            differs_from_live,
        };
        let other = |name, differs_from_old, differs_from_live| {
            let kind = if name == "Tags" { Kind::Tags } else { Kind::Config };
            Property { name, kind, declared: true, differs_from_old, differs_from_live }
        };
        let write_only_changed = old.write_only != new.write_only;
        let properties = vec![
            version(
                "Version",
                new.version.is_some(),
                old.version != new.version,
                unlike(&new.version, &live.software.version),
            ),
            version(
                "ReleaseVersion",
                new.release_version.is_some(),
                old.release_version != new.release_version,
                unlike(&new.release_version, &live.software.release_version),
            ),
            version(
                "LaunchTemplate",
                new.launch_template.is_some(),
                old.launch_template != new.launch_template,
                !runs_launch_template(world, nodegroup, new),
            ),
            other("Labels", old.labels != new.labels, config.labels.is_some()),
            other("Taints", old.taints != new.taints, config.taints.is_some()),
            other("ScalingConfig", old.scaling != new.scaling, config.scaling_config.is_some()),
            other("UpdateConfig", old.update_config != new.update_config, config.update_config.is_some()),
            other(
                "NodeRepairConfig",
                old.node_repair_config != new.node_repair_config,
                config.node_repair_config.is_some(),
            ),
            other("WarmPoolConfig", old.warm_pool_config != new.warm_pool_config, config.warm_pool_config.is_some()),
            other("ForceUpdateEnabled", write_only_changed, write_only_changed),
            other("Tags", old.tags != new.tags, !tag.is_empty() || !untag.is_empty()),
        ];
        Self { properties, config, tag, untag }
    }

    /// Drops the properties that a handler in this mode takes to be unchanged, and their requests.
    pub fn keep_changed(&mut self, mode: HandlerMode) {
        let changed = |it: &Property| match mode {
            HandlerMode::Template => it.differs_from_old,
            HandlerMode::Live => it.differs_from_live,
            HandlerMode::Both => it.differs_from_old && it.differs_from_live,
        };
        for unchanged in self.properties.extract_if(.., |it| !changed(it)) {
            match unchanged.name {
                "Labels" => self.config.labels = None,
                "Taints" => self.config.taints = None,
                "ScalingConfig" => self.config.scaling_config = None,
                "UpdateConfig" => self.config.update_config = None,
                "NodeRepairConfig" => self.config.node_repair_config = None,
                "WarmPoolConfig" => self.config.warm_pool_config = None,
                "Tags" => (self.tag, self.untag) = Default::default(),
                _ => {}
            }
        }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.properties.iter().any(|property| property.kind == kind)
    }

    /// Removing a pin makes no call.
    pub fn needs_version_call(&self, even_if_live: bool) -> bool {
        self.properties
            .iter()
            .any(|it| it.kind == Kind::Version && it.declared && (it.differs_from_live || even_if_live))
    }

    pub fn reset_desired_size(&mut self, live: &Settings, new: &Model) {
        if new.scaling.desired_size.is_some_and(|size| size != live.scaling.desired_size) {
            self.config.scaling_config.get_or_insert(new.scaling);
        }
    }
}
