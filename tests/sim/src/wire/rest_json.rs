//! rest-json, as EKS speaks it.

use std::time::SystemTime;

use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Map, Value, json};

use super::{percent_decoded, response};
use crate::{Action, ApiError};

const CONTENT_TYPE: (&str, &str) = ("content-type", "application/json");

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let path: Vec<&str> = request.uri().path().split('/').skip(1).collect();
    let nodegroup = |cluster, name| vec![("clusterName", cluster), ("nodegroupName", name)];
    let (action, labels) = match (request.method().as_str(), &path[..]) {
        ("GET", &["clusters"]) => (Action::ListClusters, vec![]),
        ("GET", &["cluster-versions"]) => (Action::DescribeClusterVersions, vec![]),
        ("GET", &["clusters", name]) => (Action::DescribeCluster, vec![("name", name)]),
        ("GET", &["clusters", name, "updates"]) => (Action::ListUpdates, vec![("name", name)]),
        ("GET", &["clusters", name, "updates", id]) => (Action::DescribeUpdate, vec![("name", name), ("updateId", id)]),
        ("GET", &["clusters", cluster, "node-groups", name]) => (Action::DescribeNodegroup, nodegroup(cluster, name)),
        ("DELETE", &["clusters", cluster, "node-groups", name]) => (Action::DeleteNodegroup, nodegroup(cluster, name)),
        ("GET", &["clusters", cluster, "node-groups"]) => (Action::ListNodegroups, vec![("clusterName", cluster)]),
        ("POST", &["clusters", cluster, "node-groups", name, "update-config"]) => {
            (Action::UpdateNodegroupConfig, nodegroup(cluster, name))
        }
        ("POST", &["clusters", cluster, "node-groups", name, "update-version"]) => {
            (Action::UpdateNodegroupVersion, nodegroup(cluster, name))
        }
        ("GET", &["clusters", cluster, "addons"]) => (Action::ListAddons, vec![("clusterName", cluster)]),
        ("GET", &["clusters", cluster, "addons", name]) => {
            (Action::DescribeAddon, vec![("clusterName", cluster), ("addonName", name)])
        }
        ("GET", &["addons", "supported-versions"]) => (Action::DescribeAddonVersions, vec![]),
        ("POST", &["clusters", cluster, "insights"]) => (Action::ListInsights, vec![("clusterName", cluster)]),
        ("GET", &["clusters", cluster, "insights", id]) => {
            (Action::DescribeInsight, vec![("clusterName", cluster), ("id", id)])
        }
        ("POST", &["tags", arn]) => (Action::TagResource, vec![("resourceArn", arn)]),
        ("DELETE", &["tags", arn]) => (Action::UntagResource, vec![("resourceArn", arn)]),
        _ => return None,
    };
    let mut input = if request.body().is_empty() { Map::new() } else { serde_json::from_slice(request.body()).ok()? };
    input.extend(labels.into_iter().map(|(name, value)| (name.to_owned(), percent_decoded(value).into())));
    for (name, value) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
        match &*name {
            "tagKeys" => input.entry(name).or_insert(json!([])).as_array_mut()?.push(value.into()),
            "maxResults" => input.extend([(name.into(), value.parse::<u64>().ok()?.into())]),
            _ => input.extend([(name.into(), value.into())]),
        }
    }
    Some((action, input.into()))
}

pub fn encode(mut output: Value) -> Response<Bytes> {
    // The CLI prints dates; the wire carries seconds.
    for described in output.as_object_mut().into_iter().flat_map(Map::values_mut) {
        match described {
            Value::Array(items) => items.iter_mut().for_each(dates_to_seconds),
            _ => dates_to_seconds(described),
        }
    }
    response(200, &[CONTENT_TYPE], output.to_string())
}

fn dates_to_seconds(described: &mut Value) {
    let support_dates = ["endOfStandardSupportDate", "endOfExtendedSupportDate"];
    for name in ["createdAt", "modifiedAt", "lastRefreshTime", "lastTransitionTime"].into_iter().chain(support_dates) {
        if let Some(seconds) = described.get(name).and_then(Value::as_str).and_then(epoch_seconds) {
            described[name] = seconds.into();
        }
    }
}

pub fn encode_error(error: &ApiError) -> Response<Bytes> {
    let headers = [CONTENT_TYPE, ("x-amzn-errortype", error.code)];
    response(error.status, &headers, json!({"message": error.message}).to_string())
}

pub fn epoch_seconds(date: &str) -> Option<f64> {
    Some(humantime::parse_rfc3339(date).ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64())
}
