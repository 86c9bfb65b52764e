//! One nodegroup's calls, in order.

use std::collections::BTreeMap;

use super::phase::Transition;
use crate::model::nodegroup::{Goal, LaunchTemplate, Live, Property, Scaling, Settings};
use crate::model::plan::{Call, ConfigRequest, Order, Request, VersionRequest};

/// The calls that take a live nodegroup to its goal.
pub fn direct_calls(goal: &Goal, live: &Live, order: Order) -> Vec<Call> {
    let (from, to) = (&live.settings, goal.applied_to(&live.settings));
    let mut changed = differing(from, &to);
    // A custom AMI brings its own Kubernetes and release.
    changed
        .retain(|property| !live.has_custom_ami() || !matches!(property, Property::Version | Property::ReleaseVersion));
    let transition = Transition { changed: &changed, from, to: &to, order, capacity_block: live.is_capacity_block() };
    let version = pinned_version_request(goal, live, &to);
    transition.phases().values().flat_map(|properties| calls_for(properties, from, &to, &version)).collect()
}

/// EKS takes an omitted release to mean the newest, and may take an omitted version to mean the cluster's.
fn pinned_version_request(goal: &Goal, live: &Live, to: &Settings) -> VersionRequest {
    let minor_moves = to.version != live.settings.version;
    let release = if minor_moves { &goal.set.release_version } else { &to.release_version };
    let by_id_or_name = |template: &LaunchTemplate| LaunchTemplate {
        name: template.name.clone().filter(|_| template.id.is_none()),
        ..template.clone()
    };
    VersionRequest {
        version: to.version.clone().filter(|_| !live.has_custom_ami()),
        release_version: release.clone().filter(|_| !live.has_custom_ami()),
        launch_template: to.launch_template.as_ref().map(by_id_or_name),
        force: goal.set.force_update_enabled == Some(true),
    }
}

pub fn differing(from: &Settings, to: &Settings) -> Vec<Property> {
    let same_map =
        |a: &Option<BTreeMap<String, String>>, b: &Option<BTreeMap<_, _>>| a.iter().flatten().eq(b.iter().flatten());
    let has_taints_of =
        |a: &Settings, b: &Settings| b.taints.iter().flatten().all(|t| a.taint(&t.identity()) == Some(t));
    let same = [
        (Property::Version, from.version == to.version),
        (Property::ReleaseVersion, from.release_version == to.release_version),
        (Property::LaunchTemplateVersion, from.launch_template_version() == to.launch_template_version()),
        (Property::Labels, same_map(&from.labels, &to.labels)),
        (Property::Taints, has_taints_of(from, to) && has_taints_of(to, from)),
        (Property::ScalingConfig, from.scaling() == to.scaling()),
        (Property::UpdateConfig, from.update_config == to.update_config),
        (Property::NodeRepairConfig, from.node_repair_config == to.node_repair_config),
        (Property::WarmPoolConfig, from.warm_pool_config == to.warm_pool_config),
        (Property::Tags, same_map(&from.tags, &to.tags)),
    ];
    same.into_iter().filter(|(_, same)| !same).map(|(property, _)| property).collect()
}

/// The calls for properties that go together: tags first, with removals ahead because of the limit of 50.
pub fn calls_for(properties: &[Property], from: &Settings, to: &Settings, version: &VersionRequest) -> Vec<Call> {
    use crate::model::plan::Kind;
    let of_kind = |kind| -> Vec<Property> {
        let has_call = |property: &&Property| property.kind() == kind && **property != Property::ForceUpdateEnabled;
        properties.iter().filter(has_call).cloned().collect()
    };
    let (tags, keys) = map_edit(&from.tags, &to.tags);
    let tags_are_set = !tags.is_empty() || keys.is_empty();
    let config = config_request(&of_kind(Kind::Config), from, to);
    let requests = [
        (Kind::Tags, (!keys.is_empty()).then_some(Request::UntagResource { keys })),
        (Kind::Tags, tags_are_set.then_some(Request::TagResource { tags })),
        (Kind::Config, Some(Request::UpdateNodegroupConfig(Box::new(config)))),
        (Kind::Version, Some(Request::UpdateNodegroupVersion(version.clone()))),
    ];
    let calls = requests
        .into_iter()
        .filter_map(|(kind, request)| Some(Call { request: request?, properties: of_kind(kind), deployment: None }));
    calls.filter(|call| !call.properties.is_empty()).collect()
}

fn config_request(properties: &[Property], from: &Settings, to: &Settings) -> ConfigRequest {
    let mut request = ConfigRequest::default();
    let set = &mut request.set;
    for property in properties {
        match property {
            Property::Labels => {
                let (labels, removed) = map_edit(&from.labels, &to.labels);
                (set.labels, request.remove_labels) = (Some(labels).filter(|labels| !labels.is_empty()), removed);
            }
            Property::Taints => {
                let added = to.taints.iter().flatten().filter(|taint| from.taint(&taint.identity()) != Some(taint));
                set.taints = Some(added.cloned().collect::<Vec<_>>()).filter(|taints| !taints.is_empty());
                let before = from.taints.iter().flatten().map(|taint| taint.identity());
                request.remove_taints = before.filter(|key| to.taint(key).is_none()).collect();
            }
            Property::ScalingConfig => {
                let (from, to) = (from.scaling(), to.scaling());
                let moved = |from, to: Option<i32>| to.filter(|_| from != to);
                set.scaling_config = Some(Scaling {
                    min_size: moved(from.min_size, to.min_size),
                    max_size: moved(from.max_size, to.max_size),
                    desired_size: moved(from.desired_size, to.desired_size),
                });
            }
            // Whether EKS merges a block with the old one is not established, so blocks go whole.
            Property::UpdateConfig => set.update_config.clone_from(&to.update_config),
            Property::NodeRepairConfig => set.node_repair_config.clone_from(&to.node_repair_config),
            Property::WarmPoolConfig => set.warm_pool_config.clone_from(&to.warm_pool_config),
            _ => {}
        }
    }
    request
}

/// The entries to set and the keys to remove.
fn map_edit(
    from: &Option<BTreeMap<String, String>>,
    to: &Option<BTreeMap<String, String>>,
) -> (BTreeMap<String, String>, Vec<String>) {
    let (from, mut to) = (from.clone().unwrap_or_default(), to.clone().unwrap_or_default());
    let removed = from.keys().filter(|key| !to.contains_key(*key)).cloned().collect();
    to.retain(|key, value| from.get(key) != Some(value));
    (to, removed)
}
