//! The result of `ngplan status`, which is also its JSON.

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::facts::{ClusterFacts, FleetFacts};
use super::rules;
use crate::model::nodegroup::{Issue, LaunchTemplateVersion, Live};
use crate::model::plan::{Code, Severity};

const FORMAT_VERSION: &str = "1.0";

#[derive(Serialize)]
pub struct Status {
    pub format_version: &'static str,
    pub region: Option<String>,
    /// The names of all that were looked at, with nodegroups or without.
    pub clusters: Vec<String>,
    pub nodegroups: Vec<Row>,
    pub findings: Vec<FleetFinding>,
    /// The findings that failed reads or running updates may have kept from showing.
    #[serde(skip)]
    hidden: Vec<Code>,
}

/// A value that does not apply, or could not be read, is null.
#[derive(Serialize)]
pub struct Row {
    pub cluster: String,
    pub name: String,
    pub status: String,
    pub size: i32,
    pub version: Option<String>,
    pub cluster_version: Option<String>,
    pub ami_type: Option<String>,
    pub release: Option<String>,
    pub newest_release: Option<String>,
    pub launch_template_id: Option<String>,
    pub launch_template_version: Option<u64>,
    pub latest_launch_template_version: Option<u64>,
    pub health: Vec<Issue>,
    pub stack: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct FleetFinding {
    pub code: Code,
    pub severity: Severity,
    pub cluster: Option<String>,
    pub nodegroup: Option<String>,
    pub message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    pub help: String,
}

pub fn status(facts: &FleetFacts) -> Status {
    let mut nodegroups = Vec::new();
    let mut findings = Vec::new();
    for cluster in &facts.clusters {
        findings.extend(rules::about_cluster(cluster, facts));
        for live in &cluster.nodegroups {
            let row = row(live, cluster, facts);
            findings.extend(rules::about_nodegroup(live, &row, facts));
            nodegroups.push(row);
        }
    }
    let unpublished = rules::unpublished_releases(&nodegroups, facts);
    let mut hidden: Vec<Code> = facts.gaps.iter().map(|gap| gap.hides).collect();
    if !unpublished.is_empty() {
        hidden.push(Code::AmiBehind);
    }
    let updating = rules::running_updates(facts);
    if !updating.is_empty() {
        hidden.extend([Code::AmiBehind, Code::NodesBehindCluster, Code::LaunchTemplateAhead]);
    }
    findings.extend(rules::not_checked(facts, [unpublished, updating].concat()));
    // What could not be read comes first, since it puts all the rest in doubt.
    findings.sort_by_key(|finding| (finding.severity, finding.code != Code::NotInspected, finding.code));
    Status {
        format_version: FORMAT_VERSION,
        region: facts.region.clone(),
        clusters: facts.clusters.iter().map(|cluster| cluster.name.clone()).collect(),
        nodegroups,
        findings,
        hidden,
    }
}

fn row(live: &Live, cluster: &ClusterFacts, facts: &FleetFacts) -> Row {
    Row {
        cluster: cluster.name.clone(),
        name: live.name.nodegroup.clone(),
        status: live.status.to_string(),
        size: live.size(),
        version: live.settings.version.clone(),
        cluster_version: cluster.version.clone(),
        ami_type: live.ami_type.clone(),
        release: live.settings.release_version.clone(),
        newest_release: facts.newest_release(live).cloned(),
        launch_template_id: live.settings.launch_template.as_ref().and_then(|template| template.id.clone()),
        launch_template_version: live.settings.launch_template_version().and_then(LaunchTemplateVersion::number),
        latest_launch_template_version: facts.latest_launch_template_version(live),
        health: live.health.clone(),
        stack: live.owning_stack().cloned(),
    }
}

impl Status {
    pub fn count(&self, code: Code) -> usize {
        self.findings.iter().filter(|finding| finding.code == code).count()
    }

    /// Whether a failed read or a running update may have kept a finding with this code from showing.
    pub fn may_hide(&self, code: Code) -> bool {
        self.count(Code::NotInspected) > 0 || self.hidden.contains(&code)
    }
}
