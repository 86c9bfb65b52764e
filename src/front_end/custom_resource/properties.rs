//! The resource's properties, typed.

use serde_json::Value as Json;

use crate::model::custom_properties::{Options, is_updatable};
use crate::model::nodegroup::{NodegroupName, Settings};

/// What could be read, and what is wrong with the rest.
pub struct Properties {
    pub name: NodegroupName,
    pub settings: Settings,
    pub options: Options,
    pub problems: Vec<String>,
}

impl Properties {
    pub fn read(given: &Json) -> Self {
        let given = stringified(given);
        let mut problems = Vec::new();
        let mut name = |key: &str| {
            let name = given[key].as_str().unwrap_or_default();
            problems.extend(name.is_empty().then(|| format!("{key} is required")));
            name.to_owned()
        };
        let name = NodegroupName { cluster: name("ClusterName"), nodegroup: name("NodegroupName") };

        let mut managed = given.as_object().cloned().unwrap_or_default();
        managed.retain(|key, _| is_updatable(key));
        let (settings, unreadable) = Settings::read(managed);
        problems.extend(unreadable.into_iter().map(|bad| format!("{}: {}", bad.key, bad.problem)));

        let options = Options::read(&given, &mut problems);
        Self { name, settings, options, problems }
    }
}

/// As CloudFormation sends it. Emulators leave numbers and booleans as they are.
fn stringified(value: &Json) -> Json {
    match value {
        Json::Bool(_) | Json::Number(_) => value.to_string().into(),
        Json::Array(items) => items.iter().map(stringified).collect(),
        Json::Object(entries) => entries.iter().map(|(key, value)| (key.clone(), stringified(value))).collect(),
        Json::Null | Json::String(_) => value.clone(),
    }
}
