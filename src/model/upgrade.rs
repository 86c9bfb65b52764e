//! What EKS knows of a cluster's fitness for another Kubernetes version.

/// An add-on that EKS manages in a cluster.
#[derive(Clone, Debug)]
pub struct Addon {
    pub name: String,
    pub version: String,
}

/// One of the checks that EKS runs on a cluster each day.
#[derive(Clone, Debug)]
pub struct Insight {
    pub name: String,
    /// The Kubernetes version that it is about.
    pub kubernetes_version: Option<String>,
    pub status: String,
    pub reason: Option<String>,
}

impl Insight {
    pub fn is_passing(&self) -> bool {
        self.status == "PASSING"
    }
}

/// How long EKS supports one Kubernetes version.
#[derive(Clone, Debug)]
pub struct Support {
    pub version: String,
    pub standard_ends_on: Date,
    pub extended_ends_on: Date,
}

/// A day as `2026-11-26`, in which form the text sorts as the days do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub String);

impl std::fmt::Display for Date {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
