//! UpdateNodegroupConfig.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::{ScalingPatch, require};
use super::updates::Params;
use super::version::unhealthy;
use super::{Mover, NodeRepairConfig, Settings, Taint, UpdateConfig, UpdateKind, WarmPoolConfig};
use crate::error::Answer;
use crate::shape::parse;
use crate::{ApiError, Caller, KeyInBothLists, Switches, World};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigRequest {
    pub labels: Option<LabelsPatch>,
    pub taints: Option<TaintsPatch>,
    pub scaling_config: Option<ScalingPatch>,
    pub update_config: Option<UpdateConfig>,
    pub node_repair_config: Option<NodeRepairConfig>,
    pub warm_pool_config: Option<WarmPoolConfig>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct LabelsPatch {
    pub add_or_update_labels: BTreeMap<String, String>,
    pub remove_labels: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct TaintsPatch {
    pub add_or_update_taints: Vec<Taint>,
    pub remove_taints: Vec<Taint>,
}

impl World {
    pub(crate) fn update_nodegroup_config(&mut self, caller: &Caller, input: &Value) -> Answer {
        let request: ConfigRequest = parse(input).map_err(|error| ApiError::invalid_parameter(error.message))?;
        self.once_per_token(caller, input, |world, index| {
            require(request != ConfigRequest::default(), || "You cannot specify an empty request".into())?;
            world.check_accepts_config(index)?;
            let now = world.now();
            let nodegroup = &mut world.eks.nodegroups[index];
            let settings = request.applied_to(&nodegroup.settings, &world.switches)?;
            settings.check(&nodegroup.fixed.ami_type)?;
            require(settings != nodegroup.settings || !world.switches.identical_config_refused, || {
                "The requested configuration is the one that the node group already has.".into()
            })?;
            nodegroup.note_size(now, settings.scaling.desired_size, Mover::Call(caller.origin));
            let kind = UpdateKind::Config { before: Box::new(std::mem::replace(&mut nodegroup.settings, settings)) };
            Ok(world.start_update(index, caller.origin, kind, request.params(), world.timing.config_update, None))
        })
    }

    fn check_accepts_config(&self, index: usize) -> Result<(), ApiError> {
        let nodegroup = &self.eks.nodegroups[index];
        nodegroup.check_idle(self.now())?;
        if self.switches.config_while_degraded_refused && !nodegroup.health_issues.is_empty() {
            return Err(unhealthy());
        }
        let cluster = &self.eks.clusters[self.find_cluster(&nodegroup.environment, &nodegroup.cluster)?];
        if self.switches.config_during_cluster_update_refused && cluster.upgrade.is_some() {
            return Err(ApiError::invalid_request(format!("Cluster '{}' is not in ACTIVE status", cluster.name)));
        }
        Ok(())
    }
}

impl ConfigRequest {
    pub fn applied_to(&self, live: &Settings, switches: &Switches) -> Result<Settings, ApiError> {
        let mut settings = live.clone();
        if let Some(labels) = &self.labels {
            labels.apply(&mut settings.labels, switches)?;
        }
        if let Some(taints) = &self.taints {
            taints.apply(&mut settings.taints, switches)?;
        }
        settings.scaling = live.scaling.patched(self.scaling_config.unwrap_or_default());
        let merge = !switches.config_blocks_replace;
        if let Some(config) = self.update_config.clone() {
            settings.update_config = if merge { config.over(&live.update_config) } else { config };
        }
        if let Some(config) = self.node_repair_config.clone() {
            settings.node_repair_config = Some(match &live.node_repair_config {
                Some(old) if merge => config.over(old),
                _ => config,
            });
        }
        if let Some(config) = self.warm_pool_config.clone() {
            settings.warm_pool_config = Some(match &live.warm_pool_config {
                Some(old) if merge => config.over(old),
                // Leaving out `enabled` is documented to keep the pool.
                Some(old) => WarmPoolConfig { enabled: config.enabled.or(old.enabled), ..config },
                None => config,
            });
        }
        Ok(settings)
    }

    fn params(&self) -> Params {
        let request = json!(self);
        let param = |(kind, pointer)| match request.pointer(pointer)? {
            Value::Null => None,
            Value::Array(items) if items.is_empty() => None,
            Value::Object(members) if members.is_empty() => None,
            Value::String(text) => Some((kind, text.clone())),
            other => Some((kind, other.to_string())),
        };
        PARAMS.into_iter().filter_map(param).collect()
    }
}

const PARAMS: [(&str, &str); 17] = [
    ("LabelsToAdd", "/labels/addOrUpdateLabels"),
    ("LabelsToRemove", "/labels/removeLabels"),
    ("TaintsToAdd", "/taints/addOrUpdateTaints"),
    ("TaintsToRemove", "/taints/removeTaints"),
    ("MinSize", "/scalingConfig/minSize"),
    ("MaxSize", "/scalingConfig/maxSize"),
    ("DesiredSize", "/scalingConfig/desiredSize"),
    ("MaxUnavailable", "/updateConfig/maxUnavailable"),
    ("MaxUnavailablePercentage", "/updateConfig/maxUnavailablePercentage"),
    ("UpdateStrategy", "/updateConfig/updateStrategy"),
    ("NodeRepairEnabled", "/nodeRepairConfig/enabled"),
    ("NodeRepairConfig", "/nodeRepairConfig"),
    ("WarmPoolEnabled", "/warmPoolConfig/enabled"),
    ("WarmPoolMinSize", "/warmPoolConfig/minSize"),
    ("WarmPoolMaxGroupPreparedCapacity", "/warmPoolConfig/maxGroupPreparedCapacity"),
    ("WarmPoolState", "/warmPoolConfig/poolState"),
    ("WarmPoolReuseOnScaleIn", "/warmPoolConfig/reuseOnScaleIn"),
];

/// Whether a removal goes ahead, given that the key exists or not, and that the same call adds it or not.
fn removal_applies(key: &str, exists: bool, also_added: bool, switches: &Switches) -> Result<bool, ApiError> {
    if also_added {
        require(switches.key_in_both_lists != KeyInBothLists::Refused, || {
            format!("{key} cannot be both added and removed")
        })?;
        return Ok(switches.key_in_both_lists == KeyInBothLists::Removed);
    }
    require(exists || !switches.removing_absent_key_refused, || format!("{key} is not on the node group"))?;
    Ok(true)
}

impl LabelsPatch {
    fn apply(&self, labels: &mut BTreeMap<String, String>, switches: &Switches) -> Result<(), ApiError> {
        require(*self != Self::default(), || {
            "both or either addOrUpdateLabels or removeLabels must not be empty".into()
        })?;
        labels.extend(self.add_or_update_labels.clone());
        for key in &self.remove_labels {
            if removal_applies(key, labels.contains_key(key), self.add_or_update_labels.contains_key(key), switches)? {
                labels.remove(key);
            }
        }
        Ok(())
    }
}

impl TaintsPatch {
    fn apply(&self, taints: &mut Vec<Taint>, switches: &Switches) -> Result<(), ApiError> {
        require(*self != Self::default(), || {
            "both or either addOrUpdateTaints or removeTaints must not be empty".into()
        })?;
        for added in &self.add_or_update_taints {
            match taints.iter_mut().find(|taint| taint.is_same(added)) {
                Some(taint) => taint.clone_from(added),
                None => taints.push(added.clone()),
            }
        }
        for removed in &self.remove_taints {
            removed.check()?;
            let among = |taints: &[Taint]| taints.iter().any(|taint| taint.is_same(removed));
            if removal_applies(&removed.key, among(taints), among(&self.add_or_update_taints), switches)? {
                taints.retain(|taint| !taint.is_same(removed));
            }
        }
        Ok(())
    }
}
