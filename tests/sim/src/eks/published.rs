//! The public SSM parameters in which AWS names its newest AMI releases.

use serde_json::json;

use super::releases::check_ami_type;
use crate::World;

impl World {
    /// `None` if AWS has no such parameter.
    pub(crate) fn published_release(&self, name: &str) -> Option<String> {
        let path: Vec<&str> = name.strip_prefix("/aws/service/")?.split('/').collect();
        match path[..] {
            ["eks", "optimized-ami", version, ref image @ .., "recommended", "release_version"] => {
                let family = match image {
                    ["amazon-linux-2023", "x86_64", "standard" | "nvidia" | "neuron"] => "AL2023_",
                    ["amazon-linux-2023", "arm64", "standard" | "nvidia"] => "AL2023_",
                    ["amazon-linux-2" | "amazon-linux-2-gpu" | "amazon-linux-2-arm64"] => "AL2_",
                    _ => return None,
                };
                check_ami_type(family, version).ok()?;
                Some(self.newest_release(family, version))
            }
            ["bottlerocket", variant, "x86_64" | "arm64", "latest", "image_version"] => {
                let variant = variant.strip_prefix("aws-k8s-")?;
                let version = variant.strip_suffix("-nvidia").or(variant.strip_suffix("-fips")).unwrap_or(variant);
                if version.contains('-') { None } else { Some(self.newest_release("BOTTLEROCKET_", version)) }
            }
            ["ami-windows-latest", image] => match image.split('-').collect::<Vec<_>>()[..] {
                ["Windows_Server", "2019" | "2022" | "2025", "English", "Core" | "Full", "EKS_Optimized", version] => {
                    let release = self.newest_release("WINDOWS_", version);
                    Some(json!({"image_id": "ami-0123456789abcdef0", "release_version": release}).to_string())
                }
                _ => None,
            },
            _ => None,
        }
    }
}
