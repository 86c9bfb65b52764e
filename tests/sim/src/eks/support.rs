//! How long EKS supports each Kubernetes version.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::World;
use crate::error::Answer;

/// Extended support follows standard support for twelve months.
const EXTENDED_SUPPORT: Duration = Duration::from_secs(365 * 24 * 3600);

impl World {
    /// DescribeClusterVersions lists only the versions that have been given a date.
    pub fn end_standard_support(&mut self, version: &str, at: SystemTime) {
        self.eks.standard_support_ends.insert(version.into(), at);
    }

    pub(crate) fn describe_cluster_versions(&self, input: &Value) -> Answer {
        let now = self.epoch + self.now();
        let wants_all = input["includeAll"] == true || input["includeAll"] == "true";
        let mut versions = Vec::new();
        for (version, &standard_end) in &self.eks.standard_support_ends {
            let extended_end = standard_end + EXTENDED_SUPPORT;
            let status = if now < standard_end {
                "STANDARD_SUPPORT"
            } else if now < extended_end {
                "EXTENDED_SUPPORT"
            } else if wants_all {
                "UNSUPPORTED"
            } else {
                continue;
            };
            versions.push(json!({
                "clusterVersion": version,
                "clusterType": "eks",
                "versionStatus": status,
                "endOfStandardSupportDate": humantime::format_rfc3339_seconds(standard_end).to_string(),
                "endOfExtendedSupportDate": humantime::format_rfc3339_seconds(extended_end).to_string(),
            }));
        }
        let (versions, next_token) = self.eks_page(&versions, input)?;
        Ok(json!({"clusterVersions": versions, "nextToken": next_token}))
    }
}
