//! The properties of AWS::EKS::Nodegroup, in the types of the EKS API.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::cfn::create_only::is_create_only;
use crate::cfn::schema::NODEGROUP;
use crate::cfn::{Resource, Tags};
use crate::eks::{LaunchTemplateSpec, ScalingPatch};
use crate::{NodeRepairConfig, Taint, UpdateConfig, WarmPoolConfig};

/// The properties that can change in place.
#[derive(Default)]
pub(in crate::cfn) struct Model {
    pub version: Option<String>,
    pub release_version: Option<String>,
    pub launch_template: Option<LaunchTemplateSpec>,
    pub labels: BTreeMap<String, String>,
    /// Sorted, since their order means nothing.
    pub taints: Vec<Taint>,
    pub scaling: ScalingPatch,
    pub update_config: Option<UpdateConfig>,
    pub node_repair_config: Option<NodeRepairConfig>,
    pub warm_pool_config: Option<WarmPoolConfig>,
    /// The stack's tags, and over them the nodegroup's own.
    pub tags: Tags,
    /// ForceUpdateEnabled, and any property newer than this simulator. EKS shows no value for them.
    pub write_only: Map<String, Value>,
}

impl Model {
    pub fn of(resource: &Resource) -> Result<Self, String> {
        let mut model = Self { tags: resource.stack_tags.clone(), ..Self::default() };
        for (name, value) in resource.properties.as_object().into_iter().flatten() {
            model.set(name, value).map_err(|error| format!("Model validation failed (#/{name}: {error})"))?;
        }
        model.taints.sort();
        Ok(model)
    }

    pub fn forced(&self) -> bool {
        self.write_only
            .get("ForceUpdateEnabled")
            .and_then(Value::as_str)
            .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    fn set(&mut self, name: &str, value: &Value) -> serde_json::Result<()> {
        fn read<T: DeserializeOwned>(value: Value) -> serde_json::Result<T> {
            serde_json::from_value(value)
        }
        match name {
            "Version" => self.version = read(value.clone())?,
            "ReleaseVersion" => self.release_version = read(value.clone())?,
            "LaunchTemplate" => self.launch_template = read(in_api_shape(value, false))?,
            "Labels" => self.labels = read(value.clone())?,
            "Taints" => self.taints = read(in_api_shape(value, false))?,
            "ScalingConfig" => self.scaling = read(in_api_shape(value, true))?,
            "UpdateConfig" => self.update_config = read(in_api_shape(value, true))?,
            "NodeRepairConfig" => self.node_repair_config = read(in_api_shape(value, true))?,
            "WarmPoolConfig" => self.warm_pool_config = read(in_api_shape(value, true))?,
            "Tags" => self.tags.extend(read::<Tags>(value.clone())?),
            _ if is_create_only(NODEGROUP, name) => {}
            _ => _ = self.write_only.insert(name.into(), value.clone()),
        }
        Ok(())
    }
}

/// Lowers the first letter of each key. With `typed`, text that spells a number or a boolean becomes one.
pub(super) fn in_api_shape(value: &Value, typed: bool) -> Value {
    let lowered = |key: &str| {
        key.chars().take(1).map(|it| it.to_ascii_lowercase()).chain(key.chars().skip(1)).collect::<String>()
    };
    match value {
        Value::Object(members) => members.iter().map(|(key, it)| (lowered(key), in_api_shape(it, typed))).collect(),
        Value::Array(items) => items.iter().map(|item| in_api_shape(item, typed)).collect(),
        Value::String(text) if typed => {
            let number = text.parse::<i64>().map(Value::from);
            number.or_else(|_| text.to_lowercase().parse::<bool>().map(Value::from)).unwrap_or_else(|_| value.clone())
        }
        other => other.clone(),
    }
}
