//! AMI releases: which is newest, and which Kubernetes version each belongs to.

use crate::{ApiError, World};

#[derive(Default)]
pub(super) struct Releases {
    /// Kubernetes version and release, oldest first.
    published: Vec<(String, String)>,
    retired: Vec<String>,
}

/// The 33 of `1.33` or of `1.33.5-20251029`.
pub(super) fn minor(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.split('.').next()?.parse().ok()
}

/// The Kubernetes version in a release's name. Bottlerocket names its releases after the OS, with a commit for a date.
pub(crate) fn kubernetes_version_of(release: &str) -> Option<&str> {
    let (version, build) = release.split_once('-')?;
    let is_date = build.starts_with("20") && build.bytes().all(|digit| digit.is_ascii_digit());
    // Windows releases have no patch number and a dotted date.
    if build.contains('.') { Some(version) } else { Some(version.rsplit_once('.')?.0).filter(|_| is_date) }
}

fn is_bottlerocket(ami_type: &str) -> bool {
    ami_type.starts_with("BOTTLEROCKET")
}

fn is_windows(ami_type: &str) -> bool {
    ami_type.starts_with("WINDOWS")
}

/// A release that is behind the newest, so that a call which fails to pin it shows.
pub(super) fn early_release(ami_type: &str, version: &str) -> String {
    if is_bottlerocket(ami_type) {
        "1.30.0-0a1b2c3d".into()
    } else if is_windows(ami_type) {
        format!("{version}-2025.01.01")
    } else {
        format!("{version}.0-20250101")
    }
}

pub(super) fn check_ami_type(ami_type: &str, version: &str) -> Result<(), ApiError> {
    if ami_type.starts_with("AL2_") && minor(version) > Some(32) {
        let message = format!("AMI Type {ami_type} is only supported for kubernetes versions 1.32 or earlier");
        return Err(ApiError::invalid_parameter(message));
    }
    Ok(())
}

impl World {
    /// Makes `release` the newest for a Kubernetes version.
    pub fn publish_release(&mut self, version: &str, release: &str) {
        self.eks.releases.published.push((version.into(), release.into()));
    }

    /// Marks a release as too old; see [`crate::Switches::retired_release_refused`].
    pub fn retire_release(&mut self, release: &str) {
        self.eks.releases.retired.push(release.into());
    }

    /// What a call that names no release gets.
    pub fn newest_release(&self, ami_type: &str, version: &str) -> String {
        let bottlerocket = is_bottlerocket(ami_type);
        let mut published = self.eks.releases.published.iter().rev();
        match published.find(|it| it.0 == version && kubernetes_version_of(&it.1).is_none() == bottlerocket) {
            Some((_, release)) => release.clone(),
            None if bottlerocket => "1.60.0-4e5f6a7b".into(),
            None if is_windows(ami_type) => format!("{version}-2026.12.01"),
            None => format!("{version}.20-20261201"),
        }
    }

    pub(super) fn choose_release(
        &self,
        ami_type: &str,
        version: &str,
        asked: Option<&str>,
    ) -> Result<String, ApiError> {
        let Some(release) = asked else { return Ok(self.newest_release(ami_type, version)) };
        let fits = match kubernetes_version_of(release) {
            Some(own) => own == version && !is_bottlerocket(ami_type),
            None => is_bottlerocket(ami_type) && release.contains('-'),
        };
        let retired = self.switches.retired_release_refused && self.eks.releases.retired.iter().any(|it| it == release);
        if !fits || retired {
            let message = format!("Requested release version {release} is not valid for kubernetes version {version}.");
            return Err(ApiError::invalid_parameter(message));
        }
        Ok(release.into())
    }
}
