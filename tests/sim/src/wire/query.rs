//! The query protocol, as STS and CloudFormation speak it: a form in, XML out.

use hyper::body::Bytes;
use hyper::{Request, Response};
use quick_xml::escape::escape;
use serde_json::{Value, json};

use super::{REQUEST_ID, response};
use crate::{Action, ApiError};

pub const CONTENT_TYPE: (&str, &str) = ("content-type", "text/xml");

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let (mut action, mut input) = (None, json!({}));
    for (path, text) in form_urlencoded::parse(request.body()) {
        match &*path {
            "Action" => action = text.parse().ok(),
            "Version" => {}
            _ => *slot(&mut input, &path)? = typed(path.rsplit('.').next()?, &text)?,
        }
    }
    Some((action?, input))
}

/// The place that a path such as `Tags.member.1.Key` names, made if need be.
pub fn slot<'a>(root: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.').filter(|step| *step != "member").try_fold(root, |parent, step| {
        let position = step.parse::<u16>().ok();
        if parent.is_null() {
            *parent = if position.is_some() { json!([]) } else { json!({}) };
        }
        let Some(position) = position.map(usize::from) else {
            return Some(parent.as_object_mut()?.entry(step).or_insert(Value::Null));
        };
        let items = parent.as_array_mut()?;
        items.resize(items.len().max(position), Value::Null);
        items.get_mut(position.checked_sub(1)?)
    })
}

/// A form has only text, so a member's name has to tell its type.
fn typed(name: &str, text: &str) -> Option<Value> {
    Some(match name {
        "DisableRollback"
        | "EnableTerminationProtection"
        | "FailedEvents"
        | "ForceRollback"
        | "ImportExistingResources"
        | "IncludeNestedStacks"
        | "IncludePropertyValues"
        | "RetainExceptOnCreate"
        | "UsePreviousTemplate"
        | "UsePreviousValue" => text.parse::<bool>().ok()?.into(),
        "DurationSeconds" | "MonitoringTimeInMinutes" => text.parse::<u64>().ok()?.into(),
        "Capabilities" | "NotificationARNs" | "Parameters" | "ResourcesToSkip" | "RollbackTriggers" | "Tags" => {
            json!([])
        }
        "PolicyArns" | "TransitiveTagKeys" => json!([]),
        "RollbackConfiguration" => json!({}),
        _ => text.into(),
    })
}

pub fn encode(action: Action, output: &Value) -> Response<Bytes> {
    // The SDK takes the first child for the result.
    let result = xml(&format!("{action}Result"), output);
    let metadata = xml("ResponseMetadata", &json!({"RequestId": REQUEST_ID}));
    response(200, &[CONTENT_TYPE], format!("<{action}Response>{result}{metadata}</{action}Response>"))
}

pub fn encode_error(error: &ApiError) -> Response<Bytes> {
    let party = if error.status >= 500 { "Receiver" } else { "Sender" };
    let body = json!({"Error": {"Type": party, "Code": error.code, "Message": error.message}, "RequestId": REQUEST_ID});
    response(error.status, &[CONTENT_TYPE], xml("ErrorResponse", &body))
}

pub fn escaped(text: &str) -> String {
    // An XML parser would turn a bare carriage return into a line feed.
    escape(text).replace('\r', "&#13;")
}

pub fn xml(name: &str, value: &Value) -> String {
    let content = match value {
        Value::Object(members) => members.iter().map(|(name, member)| xml(name, member)).collect(),
        Value::Array(items) => items.iter().map(|item| xml("member", item)).collect(),
        Value::String(text) => escaped(text),
        other => other.to_string(),
    };
    format!("<{name}>{content}</{name}>")
}
