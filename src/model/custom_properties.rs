//! The properties of `Custom::NodegroupUpdate`, which the function and `ngplan plan` read alike.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::model::nodegroup::Property;
use crate::model::plan::{Code, Kind, Order};

const OWN_PROPERTIES: [&str; 6] = ["ServiceToken", "ServiceTimeout", "ClusterName", "NodegroupName", "Order", "Allow"];
/// The longest that CloudFormation waits for a custom resource.
const LONGEST_TIMEOUT_SECONDS: u64 = 3600;

pub fn is_updatable(key: &str) -> bool {
    Property::all().any(|p| p.key() == key && p.kind() != Kind::Replacement && *p != Property::StackTags)
}

#[derive(Clone)]
pub struct Options {
    pub order: Order,
    pub allow: Vec<Code>,
    pub timeout: Duration,
}

impl Options {
    /// Notes each option that is wrong, and each property that the resource does not have.
    pub fn read(given: &Json, problems: &mut Vec<String>) -> Self {
        let keys = given.as_object().into_iter().flat_map(|properties| properties.keys());
        let unknown = keys.filter(|key| !is_updatable(key) && !OWN_PROPERTIES.contains(&key.as_str()));
        problems.extend(unknown.map(|key| refusal(key)));
        let seconds = noted(timeout_seconds(&given["ServiceTimeout"]), problems).unwrap_or(LONGEST_TIMEOUT_SECONDS);
        Self {
            order: noted(order(&given["Order"]), problems).unwrap_or_default(),
            allow: noted(allow(&given["Allow"]), problems).unwrap_or_default(),
            timeout: Duration::from_secs(seconds),
        }
    }

    /// Creation and rollback never lower the size, whatever `Allow` says.
    pub fn without_scale_in(mut self) -> Self {
        self.allow.retain(|code| *code != Code::ScaleIn);
        self
    }
}

fn noted<T>(result: Result<T, String>, problems: &mut Vec<String>) -> Option<T> {
    result.map_err(|problem| problems.push(problem)).ok()
}

fn refusal(key: &str) -> String {
    match Property::named(key).kind() {
        Kind::Replacement => format!("{key} is create-only, and belongs on the AWS::EKS::Nodegroup"),
        _ => format!("{key} is not a property of Custom::NodegroupUpdate"),
    }
}

fn order(given: &Json) -> Result<Order, String> {
    let order = Option::<Order>::deserialize(given).map(Option::unwrap_or_default);
    order.map_err(|_| format!("Order: {given} is not auto, config-first or version-first"))
}

fn allow(given: &Json) -> Result<Vec<Code>, String> {
    let code = |item: &Json| Code::deserialize(item).map_err(|_| format!("Allow: {item} is not a finding's code"));
    match given {
        Json::Null => Ok(Vec::new()),
        Json::Array(items) => items.iter().map(code).collect(),
        _ => Err("Allow is not a list".into()),
    }
}

fn timeout_seconds(given: &Json) -> Result<u64, String> {
    let seconds = match given {
        Json::Null => Some(LONGEST_TIMEOUT_SECONDS),
        _ => given.as_u64().or_else(|| given.as_str()?.parse().ok()),
    };
    seconds
        .filter(|seconds| (1..=LONGEST_TIMEOUT_SECONDS).contains(seconds))
        .ok_or_else(|| format!("ServiceTimeout: {given} is not between 1 and {LONGEST_TIMEOUT_SECONDS} seconds"))
}
