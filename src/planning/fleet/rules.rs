//! One rule for each finding of `ngplan status`.

use super::facts::{ClusterFacts, FleetFacts};
use super::status::{FleetFinding, Row};
use crate::model::nodegroup::ami::{CUSTOM, ImageFamily};
use crate::model::nodegroup::release::{LAST_AL2, Minor};
use crate::model::nodegroup::{Live, Status};
use crate::model::plan::advice::Mend;
use crate::model::plan::{Address, Code, Finding, Severity, advice};

pub fn about_cluster(cluster: &ClusterFacts, facts: &FleetFacts) -> Vec<FleetFinding> {
    let name = &cluster.name;
    let on_cluster =
        |code, message, help: &str| FleetFinding { cluster: Some(name.clone()), ..warning(code, message, help) };
    let mut findings = Vec::new();
    if !cluster.errors.is_empty() {
        let message = format!("cluster {name} could not be read whole, so some of its nodegroups may be missing");
        let help = "check its name, and allow eks:DescribeCluster, eks:ListNodegroups and eks:DescribeNodegroup";
        findings
            .push(FleetFinding { details: cluster.errors.clone(), ..on_cluster(Code::NotInspected, message, help) });
    }
    if let Some(ending) = cluster.version.as_deref().and_then(|version| ending_of_support(version, facts)) {
        let help = "upgrade the control plane by one minor, and then its nodegroups";
        findings.push(on_cluster(Code::SupportEnding, format!("cluster {name} runs {ending}"), help));
    }
    findings
}

pub fn about_nodegroup(live: &Live, row: &Row, facts: &FleetFacts) -> Vec<FleetFinding> {
    let rules = [unhealthy, support_ending, nodes_behind_cluster, ami_behind, launch_template_ahead];
    let mut findings = Vec::new();
    for rule in rules {
        if let Some(finding) = rule(live, row, facts) {
            findings.push(FleetFinding {
                cluster: Some(row.cluster.clone()),
                nodegroup: Some(row.name.clone()),
                ..finding
            });
        }
    }
    findings
}

fn warning(code: Code, message: String, help: impl Into<String>) -> FleetFinding {
    let (severity, details) = (Severity::Warning, Vec::new());
    FleetFinding { code, severity, cluster: None, nodegroup: None, message, details, help: help.into() }
}

/// A nodegroup in a stack is mended in its template, since a direct call would leave the stack with drift.
fn remedy(live: &Live, mend: Mend<'_>, facts: &FleetFacts) -> String {
    match live.owning_stack() {
        Some(stack) => mend.in_template(stack),
        None => mend.by_command(&live.name, facts.profile.as_deref(), facts.region.as_deref()),
    }
}

fn unhealthy(live: &Live, _: &Row, _: &FleetFacts) -> Option<FleetFinding> {
    let Some((first, others)) = live.health.split_first() else {
        if matches!(live.status, Status::Active | Status::Creating | Status::Updating | Status::Deleting) {
            return None;
        }
        let message = format!("{} is {}, and EKS names no issue", live.name, live.status);
        return Some(warning(
            Code::NodegroupUnhealthy,
            message,
            "read its Auto Scaling group's activity, or replace it",
        ));
    };
    let details = others.iter().map(|issue| format!("{issue}; {}", issue.remedy())).collect();
    let message = format!("{} is unhealthy: {first}", live.name);
    Some(FleetFinding { details, ..warning(Code::NodegroupUnhealthy, message, first.remedy()) })
}

fn runs_al2(row: &Row) -> bool {
    row.ami_type.as_deref().and_then(ImageFamily::of_ami_type) == Some(ImageFamily::Al2)
}

fn way_off_al2(live: &Live) -> &'static str {
    if live.owning_stack().is_some() { advice::LEAVE_AL2 } else { advice::LEAVE_AL2_BY_HAND }
}

fn support_ending(live: &Live, row: &Row, facts: &FleetFacts) -> Option<FleetFinding> {
    if runs_al2(row) {
        let message = format!("{} runs Amazon Linux 2, which gets no more AMIs", live.name);
        return Some(warning(Code::SupportEnding, message, way_off_al2(live)));
    }
    // The cluster has the finding for its own version.
    if row.version == row.cluster_version {
        return None;
    }
    let message = format!("{} runs {}", live.name, ending_of_support(row.version.as_deref()?, facts)?);
    Some(warning(Code::SupportEnding, message, "upgrade it to its cluster's version"))
}

/// `None` while the end is far off.
fn ending_of_support(version: &str, facts: &FleetFacts) -> Option<String> {
    let support = facts.support.iter().find(|support| support.version == version)?;
    let (standard_end, extended_end) = (&support.standard_ends_on, &support.extended_ends_on);
    let ending = if *extended_end <= facts.today {
        format!("whose support ended on {extended_end}")
    } else if *standard_end <= facts.today {
        format!("which is in extended support until {extended_end}")
    } else if *standard_end <= facts.horizon {
        format!("whose standard support ends on {standard_end}")
    } else {
        return None;
    };
    Some(format!("Kubernetes {version}, {ending}"))
}

fn nodes_behind_cluster(live: &Live, row: &Row, facts: &FleetFacts) -> Option<FleetFinding> {
    let cluster_version = row.cluster_version.as_deref()?;
    let (nodes, cluster) = (Minor::parse(row.version.as_deref()?)?, Minor::parse(cluster_version)?);
    if nodes >= cluster {
        return None;
    }
    let help = if live.has_custom_ami() {
        format!("put an AMI for {cluster} in a new launch template version, and roll the nodegroup to that")
    } else if runs_al2(row) && cluster > LAST_AL2 {
        way_off_al2(live).into()
    } else {
        remedy(live, Mend::Version(cluster_version), facts)
    };
    let message = format!("{} runs Kubernetes {nodes}, and its cluster {cluster}", live.name);
    Some(warning(Code::NodesBehindCluster, message, help))
}

fn ami_behind(live: &Live, row: &Row, facts: &FleetFacts) -> Option<FleetFinding> {
    let newest = row.newest_release.as_deref()?;
    Some(warning(Code::AmiBehind, newer_release(live, newest)?, remedy(live, Mend::Release(newest), facts)))
}

/// For an update that asks for the Kubernetes version which the nodegroup has, and so leaves its AMI as it is.
pub fn ami_behind_note(address: &Address, live: &Live, newest: &str) -> Option<Finding> {
    let finding = Finding::on(Severity::Note, Code::AmiBehind, address, newer_release(live, newest)?);
    Some(finding.help(advice::TAKE_LATEST))
}

fn newer_release(live: &Live, newest: &str) -> Option<String> {
    let own = live.settings.release_version.as_ref()?;
    if !live.is_behind(newest) {
        return None;
    }
    Some(format!("{} runs release {own}, and the newest is {newest}", live.name))
}

fn launch_template_ahead(live: &Live, row: &Row, facts: &FleetFacts) -> Option<FleetFinding> {
    let (runs, latest) = (row.launch_template_version?, row.latest_launch_template_version?);
    if latest <= runs {
        return None;
    }
    let help = remedy(live, Mend::LaunchTemplateVersion(latest), facts);
    let message = format!("{} runs launch template version {runs}, and the latest is {latest}", live.name);
    Some(warning(Code::LaunchTemplateAhead, message, help))
}

/// One line for each kind of AMI that SSM was asked for, and does not know.
pub fn unpublished_releases(rows: &[Row], facts: &FleetFacts) -> Vec<String> {
    if facts.gaps.iter().any(|gap| gap.hides == Code::AmiBehind) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for row in rows.iter().filter(|row| row.newest_release.is_none()) {
        if let (Some(ami_type), Some(version)) = (&row.ami_type, &row.version)
            && ami_type != CUSTOM
        {
            lines.push(format!("no newest release was found for {ami_type} on Kubernetes {version}"));
        }
    }
    lines.sort();
    lines.dedup();
    lines
}

/// EKS may report the versions that a roll is going to, and the roll may yet fail.
pub fn running_updates(facts: &FleetFacts) -> Vec<String> {
    let nodegroups = facts.clusters.iter().flat_map(|cluster| &cluster.nodegroups);
    let updating = nodegroups.filter(|live| live.status == Status::Updating);
    updating
        .map(|live| format!("{} is being updated, so its nodes may not have the versions shown", live.name))
        .collect()
}

pub fn not_checked(facts: &FleetFacts, mut details: Vec<String>) -> Option<FleetFinding> {
    details.extend(facts.gaps.iter().map(|gap| format!("for {}: {}", gap.hides, gap.why)));
    if details.is_empty() {
        return None;
    }
    let message = "not everything could be compared, so findings may be missing".into();
    let help = "run it again once no update is running; docs/permissions.md has the policy for `status`";
    let finding = warning(Code::NotChecked, message, help);
    Some(FleetFinding { severity: Severity::Note, details, ..finding })
}
