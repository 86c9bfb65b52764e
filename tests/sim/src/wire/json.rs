//! awsJson1.0, as Cloud Control speaks it.

use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Value, json};

use super::response;
use crate::{Action, ApiError};

const CONTENT_TYPE: (&str, &str) = ("content-type", "application/x-amz-json-1.0");

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let (_, action) = request.headers().get("x-amz-target")?.to_str().ok()?.split_once('.')?;
    Some((action.parse().ok()?, serde_json::from_slice(request.body()).ok()?))
}

pub fn encode(output: &Value) -> Response<Bytes> {
    response(200, &[CONTENT_TYPE], output.to_string())
}

pub fn encode_error(error: &ApiError) -> Response<Bytes> {
    response(error.status, &[CONTENT_TYPE], json!({"__type": error.code, "Message": error.message}).to_string())
}
