//! S3's REST protocol, with the bucket in the path.

use hyper::body::Bytes;
use hyper::{Request, Response};
use serde_json::{Value, json};

use super::query::{CONTENT_TYPE, xml};
use super::{REQUEST_ID, percent_decoded, response};
use crate::{Action, ApiError};

/// The headers that say how an object is encrypted, with the members that they stand for.
const ENCRYPTION_HEADERS: [(&str, &str); 2] = [
    ("x-amz-server-side-encryption", "ServerSideEncryption"),
    ("x-amz-server-side-encryption-aws-kms-key-id", "SSEKMSKeyId"),
];

pub fn decode(request: &Request<Bytes>) -> Option<(Action, Value)> {
    let path = request.uri().path().strip_prefix('/')?;
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    if key.is_empty() { decode_bucket_call(request, bucket) } else { decode_object_call(request, bucket, key) }
}

fn decode_bucket_call(request: &Request<Bytes>, bucket: &str) -> Option<(Action, Value)> {
    if request.method() != "GET" {
        return None;
    }
    let (mut action, mut input) = (None, json!({"Bucket": bucket}));
    for (name, value) in form_urlencoded::parse(request.uri().query()?.as_bytes()) {
        match &*name {
            "encryption" => action = Some(Action::GetBucketEncryption),
            "location" => action = Some(Action::GetBucketLocation),
            "list-type" => action = Some(Action::ListObjectsV2),
            "prefix" => input["Prefix"] = value.into(),
            "max-keys" => input["MaxKeys"] = value.parse::<u64>().ok()?.into(),
            "continuation-token" => input["ContinuationToken"] = value.into(),
            // A client decodes keys only if the reply says that they are encoded, and it never does.
            "encoding-type" | "x-id" => {}
            _ => return None,
        }
    }
    Some((action?, input))
}

fn decode_object_call(request: &Request<Bytes>, bucket: &str, key: &str) -> Option<(Action, Value)> {
    let mut input = json!({"Bucket": bucket, "Key": percent_decoded(key)});
    for (name, value) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
        match &*name {
            "versionId" => input["VersionId"] = value.into(),
            "x-id" => {}
            // Anything else, such as `tagging` or `partNumber`, makes it another call.
            _ => return None,
        }
    }
    let action = match request.method().as_str() {
        "GET" => Action::GetObject,
        "HEAD" => Action::HeadObject,
        "PUT" => {
            let chunked = request.headers().contains_key("x-amz-decoded-content-length");
            let body = if chunked { unchunked(request.body())? } else { request.body().to_vec() };
            input["Body"] = String::from_utf8_lossy(&body).into();
            for (header, member) in ENCRYPTION_HEADERS {
                if let Some(value) = request.headers().get(header) {
                    input[member] = value.to_str().ok()?.into();
                }
            }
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

pub fn encode(action: Action, output: &Value) -> Response<Bytes> {
    let document = match action {
        Action::GetBucketLocation => xml("LocationConstraint", output.get("LocationConstraint").unwrap_or(&json!(""))),
        Action::GetBucketEncryption => {
            let rule = &output["ServerSideEncryptionConfiguration"]["Rules"][0];
            xml("ServerSideEncryptionConfiguration", &json!({"Rule": rule}))
        }
        Action::ListObjectsV2 => listing(output),
        _ => return encode_object(output),
    };
    response(200, &[CONTENT_TYPE], document)
}

/// S3 repeats a list's own element for each item, with nothing around them.
fn listing(output: &Value) -> String {
    let mut content = String::new();
    for (name, member) in output.as_object().into_iter().flatten() {
        match member {
            Value::Array(items) => content.extend(items.iter().map(|item| xml(name, item))),
            _ => content += &xml(name, member),
        }
    }
    format!("<ListBucketResult>{content}</ListBucketResult>")
}

fn encode_object(output: &Value) -> Response<Bytes> {
    let text = |name: &str| output[name].as_str().unwrap_or_default();
    let length = output["ContentLength"].as_u64().unwrap_or(0).to_string();
    let mut headers = vec![("etag", text("ETag")), ("content-length", &length)];
    if let Some(version_id) = output["VersionId"].as_str() {
        headers.push(("x-amz-version-id", version_id));
    }
    for (header, member) in ENCRYPTION_HEADERS {
        if let Some(value) = output[member].as_str() {
            headers.push((header, value));
        }
    }
    response(200, &headers, text("Body").into())
}

pub fn encode_error(error: &ApiError) -> Response<Bytes> {
    let body = json!({"Code": error.code, "Message": error.message, "RequestId": REQUEST_ID});
    response(error.status, &[CONTENT_TYPE], xml("Error", &body))
}
