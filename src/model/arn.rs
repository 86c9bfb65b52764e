//! ARNs, partitions and S3 addresses.

#[derive(Clone, Copy)]
pub struct Partition {
    pub name: &'static str,
    pub url_suffix: &'static str,
}

/// `None` for the isolated partitions, whose values then stay symbolic.
pub fn partition_of(region: &str) -> Option<Partition> {
    let (name, url_suffix) = match region {
        _ if region.contains("-iso") => return None,
        _ if region.starts_with("cn-") => ("aws-cn", "amazonaws.com.cn"),
        _ if region.starts_with("us-gov-") => ("aws-us-gov", "amazonaws.com"),
        _ if region.starts_with("eusc-") => ("aws-eusc", "amazonaws.eu"),
        _ => ("aws", "amazonaws.com"),
    };
    Some(Partition { name, url_suffix })
}

pub fn region_of(arn: &str) -> Option<String> {
    field(arn, 3)
}

pub fn account_of(arn: &str) -> Option<String> {
    field(arn, 4)
}

fn field(arn: &str, index: usize) -> Option<String> {
    arn.split(':').nth(index).filter(|field| arn.starts_with("arn:") && !field.is_empty()).map(str::to_owned)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct S3Object {
    pub bucket: String,
    pub key: String,
}

impl S3Object {
    /// Reads a `TemplateURL`, in path or virtual-hosted style. A query is dropped, since it may be a signature.
    /// The object is read through the SDK, so the host that the URL names is never contacted.
    pub fn from_url(url: &str) -> Option<Self> {
        let (_scheme, address) = url.split_once("://")?;
        let (host, path) = address.split('?').next()?.split_once('/')?;
        let is_public_endpoint = host.contains(".amazonaws.") && !host.contains(".vpce.");
        let (bucket, key) = match host.rfind(".s3.").or_else(|| host.rfind(".s3-")) {
            Some(end) if is_public_endpoint => (&host[..end], path),
            // `aws cloudformation package` puts the bucket after whichever endpoint it is configured with.
            _ => path.split_once('/')?,
        };
        Some(Self { bucket: bucket.into(), key: key.into() })
    }

    /// The version of the object that a `TemplateURL` asks for.
    pub fn version_in(url: &str) -> Option<String> {
        let (_, query) = url.split_once('?')?;
        // S3's version ids may hold a `+`, which in a URL is no space.
        let query = query.replace('+', "%2B");
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        pairs.find(|(name, _)| name == "versionId").map(|(_, version)| version.into_owned())
    }

    pub fn url(&self, region: &str) -> String {
        let suffix = partition_of(region).map_or("amazonaws.com", |partition| partition.url_suffix);
        format!("https://s3.{region}.{suffix}/{}/{}", self.bucket, self.key)
    }
}
