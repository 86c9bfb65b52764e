//! S3, as far as templates and assets need it. Bodies are text, and buckets are open to every account.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::ids::Ids;
use crate::shape::parse;
use crate::{ApiError, World};

/// The version id of an object that was stored while its bucket kept no versions.
const UNVERSIONED: &str = "null";

pub(crate) type Buckets = BTreeMap<String, Bucket>;

#[derive(Default)]
pub(crate) struct Bucket {
    keeps_versions: bool,
    /// The versions under each key, oldest first.
    objects: BTreeMap<String, Vec<Object>>,
}

pub(crate) struct Object {
    version_id: String,
    pub body: String,
}

impl Bucket {
    fn store(&mut self, key: &str, body: &str) -> &Object {
        let versions = self.objects.entry(key.into()).or_default();
        let version_id = if self.keeps_versions {
            let mut ids = Ids::derived_from((key, versions.len()));
            format!("{}.{}_{}", ids.hex(10), ids.hex(10).to_uppercase(), ids.hex(10))
        } else {
            versions.clear();
            UNVERSIONED.into()
        };
        versions.push(Object { version_id, body: body.into() });
        &versions[versions.len() - 1]
    }
}

impl Object {
    fn describe(&self) -> Value {
        let mut described = json!({"ETag": format!("\"{}\"", Ids::derived_from(&self.body).hex(32))});
        if self.version_id != UNVERSIONED {
            described["VersionId"] = self.version_id.as_str().into();
        }
        described
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ObjectRequest<'a> {
    bucket: &'a str,
    key: &'a str,
    version_id: Option<&'a str>,
    #[serde(default)]
    body: &'a str,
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
        self.buckets.entry(bucket.into()).or_default().store(key, body);
    }

    /// As [`Self::add_object`], but turns on the bucket's versioning first. Returns the new version's id.
    pub fn add_object_version(&mut self, bucket: &str, key: &str, body: &str) -> String {
        let bucket = self.buckets.entry(bucket.into()).or_default();
        bucket.keeps_versions = true;
        bucket.store(key, body).version_id.clone()
    }

    /// The latest version.
    pub fn object(&self, bucket: &str, key: &str) -> Option<&str> {
        Some(&self.find_object(bucket, key, None).ok()?.body)
    }

    pub(crate) fn find_object(&self, bucket: &str, key: &str, version_id: Option<&str>) -> Result<&Object, ApiError> {
        let objects = &self.buckets.get(bucket).ok_or_else(no_such_bucket)?.objects;
        let mut versions = objects.get(key).into_iter().flatten();
        match version_id {
            None => {
                versions.next_back().ok_or_else(|| ApiError::new(404, "NoSuchKey", "The specified key does not exist."))
            }
            Some(id) => versions
                .find(|version| version.version_id == id)
                .ok_or_else(|| ApiError::new(404, "NoSuchVersion", "The specified version does not exist.")),
        }
    }

    pub(crate) fn put_object(&mut self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, body, .. } = parse(input)?;
        Ok(self.buckets.get_mut(bucket).ok_or_else(no_such_bucket)?.store(key, body).describe())
    }

    pub(crate) fn get_object(&self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, version_id, .. } = parse(input)?;
        let object = self.find_object(bucket, key, version_id)?;
        let mut output = object.describe();
        (output["Body"], output["ContentLength"]) = (object.body.as_str().into(), object.body.len().into());
        Ok(output)
    }

    pub(crate) fn head_object(&self, input: &Value) -> Answer {
        let ObjectRequest { bucket, key, version_id, .. } = parse(input)?;
        let object =
            self.find_object(bucket, key, version_id).map_err(|_| ApiError::new(404, "NotFound", "Not Found"))?;
        let mut output = object.describe();
        output["ContentLength"] = object.body.len().into();
        Ok(output)
    }
}

/// The `versionId` in a URL's query.
pub(crate) fn version_id_in(query: &str) -> Option<String> {
    form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "versionId").map(|(_, id)| id.into_owned())
}
