//! S3, as far as templates and assets need it. Bodies are text, and buckets are open to every account.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::ids::Ids;
use crate::shape::parse;
use crate::{ApiError, World};

pub(crate) type Buckets = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ObjectRequest<'a> {
    bucket: &'a str,
    key: &'a str,
    #[serde(default)]
    body: &'a str,
}

fn entity_tag(body: &str) -> String {
    format!("\"{}\"", Ids::derived_from(body).hex(32))
}

fn no_such_bucket() -> ApiError {
    ApiError::new(404, "NoSuchBucket", "The specified bucket does not exist")
}

impl World {
    pub fn add_bucket(&mut self, bucket: &str) {
        self.buckets.entry(bucket.into()).or_default();
    }

    /// Stores an object, and makes its bucket if need be.
    pub fn add_object(&mut self, bucket: &str, key: &str, body: &str) {
        self.buckets.entry(bucket.into()).or_default().insert(key.into(), body.into());
    }

    pub fn object(&self, bucket: &str, key: &str) -> Option<&str> {
        Some(self.buckets.get(bucket)?.get(key)?)
    }

    pub(crate) fn put_object(&mut self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, body } = parse(input)?;
        self.buckets.get_mut(bucket).ok_or_else(no_such_bucket)?.insert(key.into(), body.into());
        Ok(json!({"ETag": entity_tag(body)}))
    }

    pub(crate) fn get_object(&self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, .. } = parse(input)?;
        let body = self.buckets.get(bucket).ok_or_else(no_such_bucket)?.get(key);
        let body = body.ok_or_else(|| ApiError::new(404, "NoSuchKey", "The specified key does not exist."))?;
        Ok(json!({"Body": body, "ContentLength": body.len(), "ETag": entity_tag(body)}))
    }

    pub(crate) fn head_object(&self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, .. } = parse(input)?;
        let body = self.object(bucket, key).ok_or_else(|| ApiError::new(404, "NotFound", "Not Found"))?;
        Ok(json!({"ContentLength": body.len(), "ETag": entity_tag(body)}))
    }
}
