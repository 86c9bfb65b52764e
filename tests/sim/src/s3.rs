//! S3, as far as templates and assets need it. Bodies are text, and buckets are open to every account.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::ids::Ids;
use crate::shape::{page, parse};
use crate::{ApiError, Environment, World};

/// The version id of an object that was stored while its bucket kept no versions.
const UNVERSIONED: &str = "null";

pub(crate) type Buckets = BTreeMap<String, Bucket>;

/// The most keys that one listing holds.
const MAX_KEYS: usize = 1000;

/// How S3 encrypts an object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Encryption {
    #[default]
    Aes256,
    /// Without a key, S3 takes the one that AWS manages.
    Kms { key_id: Option<String> },
}

impl Encryption {
    fn algorithm(&self) -> &'static str {
        match self {
            Self::Aes256 => "AES256",
            Self::Kms { .. } => "aws:kms",
        }
    }

    fn key_id(&self) -> Option<&str> {
        match self {
            Self::Aes256 => None,
            Self::Kms { key_id } => key_id.as_deref(),
        }
    }

    /// What an upload's headers ask for; `None` leaves it to the bucket.
    fn requested(input: &Value) -> Result<Option<Self>, ApiError> {
        let invalid = |message| Err(ApiError::new(400, "InvalidArgument", message));
        match (input["ServerSideEncryption"].as_str(), input["SSEKMSKeyId"].as_str()) {
            (None, None) => Ok(None),
            (Some("AES256"), None) => Ok(Some(Self::Aes256)),
            (Some("aws:kms"), key_id) => Ok(Some(Self::Kms { key_id: key_id.map(Into::into) })),
            (_, Some(_)) => invalid("A KMS key requires the header x-amz-server-side-encryption: aws:kms"),
            (Some(_), None) => invalid("The encryption method specified is not supported"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Bucket {
    /// For an upload that asks for none.
    encryption: Encryption,
    keeps_versions: bool,
    /// The versions under each key, oldest first.
    objects: BTreeMap<String, Vec<Object>>,
}

pub(crate) struct Object {
    version_id: String,
    encryption: Encryption,
    pub body: String,
}

impl Bucket {
    fn store(&mut self, key: &str, body: &str, encryption: Option<Encryption>) -> &Object {
        let encryption = encryption.unwrap_or_else(|| self.encryption.clone());
        let versions = self.objects.entry(key.into()).or_default();
        let version_id = if self.keeps_versions {
            let mut ids = Ids::derived_from((key, versions.len()));
            format!("{}.{}_{}", ids.hex(10), ids.hex(10).to_uppercase(), ids.hex(10))
        } else {
            versions.clear();
            UNVERSIONED.into()
        };
        versions.push(Object { version_id, encryption, body: body.into() });
        &versions[versions.len() - 1]
    }
}

impl Object {
    fn describe(&self) -> Value {
        let mut described = json!({
            "ETag": format!("\"{}\"", Ids::derived_from(&self.body).hex(32)),
            "ServerSideEncryption": self.encryption.algorithm(),
            "SSEKMSKeyId": self.encryption.key_id(),
        });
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

    /// Sets the encryption of uploads that ask for none, and makes the bucket if need be.
    pub fn set_bucket_encryption(&mut self, bucket: &str, encryption: Encryption) {
        self.buckets.entry(bucket.into()).or_default().encryption = encryption;
    }

    /// Stores an object, and makes its bucket if need be.
    pub fn add_object(&mut self, bucket: &str, key: &str, body: &str) {
        self.buckets.entry(bucket.into()).or_default().store(key, body, None);
    }

    /// As [`Self::add_object`], but turns on the bucket's versioning first. Returns the new version's id.
    pub fn add_object_version(&mut self, bucket: &str, key: &str, body: &str) -> String {
        let bucket = self.buckets.entry(bucket.into()).or_default();
        bucket.keeps_versions = true;
        bucket.store(key, body, None).version_id.clone()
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
        let encryption = Encryption::requested(input)?;
        Ok(self.buckets.get_mut(bucket).ok_or_else(no_such_bucket)?.store(key, body, encryption).describe())
    }

    fn requested_bucket(&self, input: &Value) -> Result<&Bucket, ApiError> {
        self.buckets.get(input["Bucket"].as_str().unwrap_or_default()).ok_or_else(no_such_bucket)
    }

    /// A bucket is in whichever region it is asked about. S3 gives no name for us-east-1.
    pub(crate) fn get_bucket_location(&self, environment: &Environment, input: &Value) -> Answer {
        self.requested_bucket(input)?;
        match &*environment.region {
            "us-east-1" => Ok(json!({})),
            region => Ok(json!({"LocationConstraint": region})),
        }
    }

    pub(crate) fn get_bucket_encryption(&self, input: &Value) -> Answer {
        let encryption = &self.requested_bucket(input)?.encryption;
        let default = json!({"SSEAlgorithm": encryption.algorithm(), "KMSMasterKeyID": encryption.key_id()});
        Ok(json!({"ServerSideEncryptionConfiguration": {"Rules": [{"ApplyServerSideEncryptionByDefault": default}]}}))
    }

    pub(crate) fn list_objects(&self, input: &Value) -> Answer {
        let prefix = input["Prefix"].as_str().unwrap_or_default();
        let mut listed = Vec::new();
        for (key, versions) in &self.requested_bucket(input)?.objects {
            if key.starts_with(prefix)
                && let Some(latest) = versions.last()
            {
                listed.push(json!({"Key": key, "Size": latest.body.len(), "ETag": latest.describe()["ETag"]}));
            }
        }
        let size = input["MaxKeys"].as_u64().map_or(MAX_KEYS, |asked| MAX_KEYS.min(asked as usize));
        let (contents, next_token) = page(&listed, input["ContinuationToken"].as_str(), size)?;
        Ok(json!({
            "Name": input["Bucket"],
            "Prefix": prefix,
            "Contents": contents,
            "KeyCount": contents.len(),
            "IsTruncated": next_token.is_some(),
            "NextContinuationToken": next_token,
        }))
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
