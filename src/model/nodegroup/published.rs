//! Where in SSM AWS publishes the newest release of each kind of AMI.

use serde::Deserialize;

use super::ami::{Architecture, ImageFamily};
use super::live::Live;
use super::release::{Os, Release};

#[derive(Deserialize)]
struct WindowsImage {
    release_version: String,
}

/// `None` for a custom AMI, and for an AmiType that is newer than this table.
pub fn release_parameter(ami_type: &str, minor: &str) -> Option<String> {
    let is_arm = Architecture::of_ami_type(ami_type)? == Architecture::Arm;
    let architecture = if is_arm { "arm64" } else { "x86_64" };
    // What follows the architecture, such as `-nvidia-fips`.
    let variant = ami_type.split_once("_64")?.1.to_lowercase().replace('_', "-");
    let amazon_linux = |image: &str| format!("eks/optimized-ami/{minor}/{image}/recommended/release_version");
    let path = match ImageFamily::of_ami_type(ami_type)? {
        ImageFamily::Al2023 => {
            amazon_linux(&format!("amazon-linux-2023/{architecture}/{}", variant.strip_prefix('-')?))
        }
        ImageFamily::Al2 if is_arm => amazon_linux("amazon-linux-2-arm64"),
        ImageFamily::Al2 => amazon_linux(&format!("amazon-linux-2{variant}")),
        ImageFamily::Bottlerocket => {
            format!("bottlerocket/aws-k8s-{minor}{variant}/{architecture}/latest/image_version")
        }
        ImageFamily::Windows => {
            let (edition, year) = match ami_type.split('_').collect::<Vec<_>>()[..] {
                [_, "CORE", year, ..] => ("Core", year),
                [_, "FULL", year, ..] => ("Full", year),
                _ => return None,
            };
            format!("ami-windows-latest/Windows_Server-{year}-English-{edition}-EKS_Optimized-{minor}")
        }
    };
    Some(format!("/aws/service/{path}"))
}

/// The release in the value of such a parameter. Only Windows has it inside a JSON object.
pub fn release_in(value: &str) -> String {
    serde_json::from_str(value).map_or_else(|_| value.to_owned(), |image: WindowsImage| image.release_version)
}

impl Live {
    /// The parameter for its own AmiType and Kubernetes version.
    pub fn release_parameter(&self) -> Option<String> {
        release_parameter(self.ami_type.as_deref()?, self.settings.version.as_deref()?)
    }

    /// SSM has been seen to trail EKS, so the published release is not always the newer one.
    pub fn is_behind(&self, published: &str) -> bool {
        let Some(own) = &self.settings.release_version else { return false };
        let os = self.ami_type.as_deref().and_then(Os::of_ami_type);
        match (Release::parse(own, os), Release::parse(published, os)) {
            (Some(own), Some(published)) => own.is_older_than(&published),
            _ => own != published,
        }
    }
}
