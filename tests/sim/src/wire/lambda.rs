//! Lambda's Invoke, and the PUT of a custom resource's response.

use hyper::body::Bytes;
use hyper::{Method, Request, Response};
use serde_json::{Value, json};

use super::{percent_decoded, response};
use crate::Action;
use crate::cfn::RESPONSE_BUCKET;

fn header<'a>(request: &'a Request<Bytes>, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let name = request.uri().path().strip_prefix("/2015-03-31/functions/")?.strip_suffix("/invocations")?;
    let input = json!({
        "FunctionName": percent_decoded(name),
        "InvocationType": header(request, "x-amz-invocation-type"),
        "TraceHeader": header(request, "x-amzn-trace-id"),
        "Payload": String::from_utf8_lossy(request.body()),
    });
    Some((Action::Invoke, input))
}

pub fn accepted() -> Response<Bytes> {
    response(202, &[], String::new())
}

/// The input of [`Action::PutResponse`], if the request is one. Its URL is presigned, so it has no credential scope.
pub fn decode_response_put(request: &Request<Bytes>) -> Option<Value> {
    let target = request.uri().path_and_query()?.as_str();
    (request.method() == Method::PUT && target.starts_with(RESPONSE_BUCKET)).then(|| {
        json!({
            "Target": target,
            "ContentType": header(request, "content-type"),
            "Body": String::from_utf8_lossy(request.body()),
        })
    })
}
