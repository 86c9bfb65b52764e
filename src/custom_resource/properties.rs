//! The resource's properties, typed.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::inspect::custom::{LONGEST_TIMEOUT_SECONDS, OWN_PROPERTIES, is_updatable};
use crate::nodegroup::{NodegroupName, Property, Settings};
use crate::plan::{Code, Kind, Order};

/// What could be read, and what is wrong with the rest.
pub struct Properties {
    pub name: NodegroupName,
    pub settings: Settings,
    pub order: Order,
    pub allow: Vec<Code>,
    pub timeout: Duration,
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
        managed.retain(|key, _| !OWN_PROPERTIES.contains(&key.as_str()));
        problems.extend(managed.keys().filter(|key| !is_updatable(key)).map(|key| refusal(key)));
        managed.retain(|key, _| is_updatable(key));
        let (settings, unreadable) = Settings::read(managed);
        problems.extend(unreadable.into_iter().map(|bad| format!("{}: {}", bad.key, bad.problem)));

        let order = noted(order(&given["Order"]), &mut problems).unwrap_or_default();
        let allow = noted(allow(&given["Allow"]), &mut problems).unwrap_or_default();
        let seconds = noted(timeout_seconds(&given["ServiceTimeout"]), &mut problems);
        let timeout = Duration::from_secs(seconds.unwrap_or(LONGEST_TIMEOUT_SECONDS).into());
        Self { name, settings, order, allow, timeout, problems }
    }
}

fn noted<T>(result: Result<T, String>, problems: &mut Vec<String>) -> Option<T> {
    result.map_err(|problem| problems.push(problem)).ok()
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

fn refusal(key: &str) -> String {
    match Property::named(key).kind() {
        Kind::Replacement => format!("{key} is create-only, and belongs on the AWS::EKS::Nodegroup"),
        _ => format!("{key} is not a property of Custom::NodegroupUpdate"),
    }
}

pub fn order(given: &Json) -> Result<Order, String> {
    let order = Option::<Order>::deserialize(given).map(Option::unwrap_or_default);
    order.map_err(|_| format!("Order: {given} is not auto, config-first or version-first"))
}

pub fn allow(given: &Json) -> Result<Vec<Code>, String> {
    let code = |item: &Json| Code::deserialize(item).map_err(|_| format!("Allow: {item} is not a finding's code"));
    match given {
        Json::Null => Ok(Vec::new()),
        Json::Array(items) => items.iter().map(code).collect(),
        _ => Err("Allow is not a list".into()),
    }
}

pub fn timeout_seconds(given: &Json) -> Result<u32, String> {
    let seconds = match stringified(given) {
        Json::Null => Some(LONGEST_TIMEOUT_SECONDS),
        given => given.as_str().and_then(|text| text.parse().ok()),
    };
    seconds
        .filter(|seconds| (1..=LONGEST_TIMEOUT_SECONDS).contains(seconds))
        .ok_or_else(|| format!("ServiceTimeout: {given} is not between 1 and {LONGEST_TIMEOUT_SECONDS} seconds"))
}
