//! S3, for templates and assets.

use aws_config::SdkConfig;
use aws_sdk_s3::types::ServerSideEncryption;

use super::Client;
use crate::arn::S3Object;
use crate::cloud::{AwsError, Encryption, ErrorKind, Reply, Storage};

pub(super) fn client(config: &SdkConfig) -> aws_sdk_s3::Client {
    // A custom endpoint seldom has a host name for each bucket.
    let builder = aws_sdk_s3::config::Builder::from(config).force_path_style(config.endpoint_url().is_some());
    aws_sdk_s3::Client::from_conf(builder.build())
}

impl Storage for Client {
    async fn has_object(&self, object: &S3Object) -> Reply<bool> {
        let request = self.s3.head_object().bucket(&object.bucket).key(&object.key);
        match self.pace.request("s3:GetObject", request.send()).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
            answer => answer.map(|_| true),
        }
    }

    async fn object(&self, object: &S3Object, version: Option<&str>) -> Reply<Vec<u8>> {
        let action = if version.is_some() { "s3:GetObjectVersion" } else { "s3:GetObject" };
        let request = self.s3.get_object().bucket(&object.bucket).key(&object.key);
        let request = request.set_version_id(version.map(Into::into));
        let body = self.pace.request(action, request.send()).await?.body.collect().await;
        let cut_short = |error| AwsError { action, kind: ErrorKind::Unavailable, message: format!("{error}") };
        body.map(|bytes| bytes.to_vec()).map_err(cut_short)
    }

    async fn put_object(&self, object: &S3Object, text: &str, encryption: &Encryption) -> Reply<()> {
        let request =
            self.s3.put_object().bucket(&object.bucket).key(&object.key).body(text.as_bytes().to_vec().into());
        let request = match encryption {
            Encryption::BucketDefault => request,
            Encryption::Aes256 => request.server_side_encryption(ServerSideEncryption::Aes256),
            Encryption::Kms(key) => {
                request.server_side_encryption(ServerSideEncryption::AwsKms).set_ssekms_key_id(key.clone())
            }
        };
        self.pace.request("s3:PutObject", request.send()).await.map(drop)
    }
}
