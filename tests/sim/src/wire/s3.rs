//! S3's REST protocol, with the bucket in the path.

use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Value, json};

use super::query::{CONTENT_TYPE, xml};
use super::{REQUEST_ID, percent_decoded, response};
use crate::s3::version_id_in;
use crate::{Action, ApiError};

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let (bucket, key) = request.uri().path().strip_prefix('/')?.split_once('/').filter(|(_, key)| !key.is_empty())?;
    let mut input = json!({"Bucket": bucket, "Key": percent_decoded(key)});
    if let Some(version_id) = request.uri().query().and_then(version_id_in) {
        input["VersionId"] = version_id.into();
    }
    let action = match request.method().as_str() {
        "GET" => Action::GetObject,
        "HEAD" => Action::HeadObject,
        "PUT" => {
            let chunked = request.headers().contains_key("x-amz-decoded-content-length");
            let body = if chunked { unchunked(request.body())? } else { request.body().to_vec() };
            input["Body"] = String::from_utf8_lossy(&body).into();
            Action::PutObject
        }
        _ => return None,
    };
    Some((action, input))
}

/// Undoes `aws-chunked`, which an SDK uses to send a checksum after the body.
fn unchunked(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let (header, chunk) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let size = usize::from_str_radix(str::from_utf8(header).ok()?.split([';', '\r']).next()?, 16).ok()?;
        if size == 0 {
            return Some(body);
        }
        body.extend(chunk.get(..size)?);
        rest = chunk[size..].strip_prefix(b"\r\n")?;
    }
}

pub fn encode(output: &Value) -> Response<Bytes> {
    let text = |name: &str| output[name].as_str().unwrap_or_default();
    let length = output["ContentLength"].as_u64().unwrap_or(0).to_string();
    let mut headers = vec![("etag", text("ETag")), ("content-length", &length)];
    if let Some(version_id) = output["VersionId"].as_str() {
        headers.push(("x-amz-version-id", version_id));
    }
    response(200, &headers, text("Body").into())
}

pub fn encode_error(error: &ApiError) -> Response<Bytes> {
    let body = json!({"Code": error.code, "Message": error.message, "RequestId": REQUEST_ID});
    response(error.status, &[CONTENT_TYPE], xml("Error", &body))
}
