//! What the templates and EKS tell of a drain that cannot be made.

use super::retirements::{Departure, Retirement};
use crate::model::nodegroup::{NodegroupName, Property};
use crate::model::plan::{Address, Code, Finding, Kind, Severity, advice};
use crate::model::template::evaluate::Side;
use crate::model::template::hold::{Marker, can_hold};
use crate::planning::inspect::{Diff, Presence};

pub(super) fn findings(new: &Side<'_>, diffs: &[&Diff], retirements: &[Retirement]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for diff in diffs {
        let mut own = retirements.iter().filter(|retirement| retirement.address == diff.address);
        if own.any(|it| it.is_yet_to_be_replaced() || it.departure == Departure::Removed) {
            findings.extend(obstacle(new, diff));
        }
    }
    findings
}

/// The successors whose fixed names `strangers` have. `diffs` are those of all stacks, since another may free a name first.
pub(super) fn names_taken(diffs: &[Diff], retirements: &[Retirement], strangers: &[NodegroupName]) -> Vec<Finding> {
    let going = diffs.iter().filter(|diff| !diff.is_kept()).filter_map(|diff| diff.reading.as_ref());
    let freed: Vec<&NodegroupName> = going.map(|reading| &reading.live.name).collect();
    let mut findings = Vec::new();
    for diff in diffs.iter().filter(|diff| diff.presence_is_certain) {
        let predecessor = retirements.iter().find(|old| old.successors.contains(&diff.address));
        let Some(old_name) = predecessor.and_then(Retirement::name) else { continue };
        let Some(nodegroup) = diff.new.field("NodegroupName").shown() else { continue };
        let wanted = NodegroupName { cluster: old_name.cluster.clone(), nodegroup };
        if strangers.contains(&wanted) && diff.may_be_in_cluster(&wanted.cluster) && !freed.contains(&&wanted) {
            let message = format!(
                "{wanted} runs outside the stack, so EKS will refuse to create {} under that name",
                diff.address
            );
            let finding = Finding::on(Severity::Error, Code::ReplacementNameCollision, &diff.address, message);
            findings.push(finding.help("choose another NodegroupName, or remove it"));
        }
    }
    findings
}

/// A nodegroup that stays takes no pods while it has a drain's taint. If the deployed template kept it for that drain, the
/// user has changed their mind, and its successor's pods are to come back to it.
pub(super) fn still_drained(diffs: &[&Diff], deployed: Option<&Marker>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for diff in diffs.iter().filter(|diff| diff.edits_of(Kind::Replacement).next().is_none()) {
        let Some(live) = diff.live_nodegroup().map(|reading| &reading.live) else { continue };
        if !live.has_drain_taint() || diff.has_secret_name() {
            continue;
        }
        let was_kept = deployed.is_some_and(|marker| marker.keeps.iter().any(|it| it.contains(&diff.address.local())));
        let message = format!("{} stays, and takes no pods because it has been drained", diff.address);
        let finding = Finding::on(Severity::error_if(was_kept), Code::DrainBlocked, &diff.address, message);
        findings.push(finding.help(advice::undo_drain(&live.name)).beyond_accepting());
    }
    findings
}

fn obstacle(new: &Side<'_>, diff: &Diff) -> Option<Finding> {
    let address = &diff.address;
    let blocked = |why: &str, help: &str| {
        let message = format!("{address} cannot be drained, because {why}");
        Some(Finding::on(Severity::Error, Code::DrainBlocked, address, message).help(help).beyond_accepting())
    };
    if diff.changes(&Property::named("ClusterName")) || loses_its_cluster(new, diff) {
        let help = "move the workloads to the other cluster yourself, and deploy without a drain";
        return blocked("its cluster may change or go, and pods move only within a cluster", help);
    }
    if diff.has_secret_name() {
        return blocked("its name or its cluster's is a secret, which a drain would show", advice::DRAIN_BY_HAND);
    }
    let template = new.app.find(&address.stack, &address.nested).map(|index| &new.app.stacks[index].template);
    let is_written_out =
        template.is_some_and(|it| can_hold(it, &address.logical_id, &Property::named("NodegroupName")));
    if diff.presence == Presence::Stays && !is_written_out {
        return Some(cannot_keep(address, "a transform generates it, so there is no text to put a policy in"));
    }
    None
}

fn loses_its_cluster(new: &Side<'_>, diff: &Diff) -> bool {
    let name = diff.old.field("ClusterName");
    let Some((cluster, _)) = name.origin.attribute_of.as_deref() else { return false };
    let (root, _) = &*cluster.stack;
    // ngplan deletes no stack, so a cluster stays if its stack is not among the new templates.
    new.app.root(root).is_some() && new.resource(cluster).is_none_or(|cluster| cluster.is_certainly_replaced())
}

pub(super) fn cannot_keep(address: &Address, why: &str) -> Finding {
    let message = format!("{address} has to stay as it is until the old nodes are empty, and cannot be kept: {why}");
    Finding::on(Severity::Error, Code::CannotHold, address, message).help(advice::DRAIN_BY_HAND)
}

pub(super) fn may_lose_access(address: &Address) -> Finding {
    let message = format!("{address} changes before the old nodes are empty, and their pods may need it as it is");
    let help = "if they do, have it serve both the old and the new nodes for now, and narrow it in a later edit";
    Finding::on(Severity::Warning, Code::EarlyRemoval, address, message).help(help)
}
