//! The sentences that a plan begins with: which nodes go, how fast, and what cannot be undone. Nothing is escaped yet.

use super::detail::{Detail, grouped};
use super::names::{label, resource_label};
use super::words::{self, about, count, nodes};
use crate::model::plan::{Action, AfterDrain, Code, Drain, Nodegroup, Nodes, OtherResource, Plan, Source, Timeline};

/// From the gravest down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Deleted,
    Replaced,
    Drained,
    Rolled,
    #[strum(to_string = "scaled in")]
    ScaledIn,
}

/// What one nodegroup loses.
#[derive(Clone, Copy)]
pub struct Loss {
    pub fate: Fate,
    pub is_certain: bool,
    nodes: Option<i32>,
}

impl Loss {
    /// A loss that is certain comes before a graver one that is only possible.
    pub fn of(nodegroup: &Nodegroup) -> Option<Self> {
        Self::all_of(nodegroup).first().copied()
    }

    /// A scale-in leaves nodes, so a possible loss of them all counts beside it.
    fn counted_for(nodegroup: &Nodegroup) -> Vec<Self> {
        let mut losses = Self::all_of(nodegroup);
        let leaves_nodes = losses.first().is_some_and(|loss| loss.fate == Fate::ScaledIn);
        losses.truncate(if leaves_nodes { 2 } else { 1 });
        losses
    }

    fn all_of(nodegroup: &Nodegroup) -> Vec<Self> {
        let of_all = |fate, is_certain| Self { fate, is_certain, nodes: nodegroup.largest_size() };
        let mut losses = Vec::new();
        match nodegroup.nodes {
            Nodes::Deleted if nodegroup.retained => {}
            Nodes::Deleted => losses.push(of_all(Fate::Deleted, nodegroup.certain)),
            Nodes::Replaced => losses.push(of_all(Fate::Replaced, true)),
            Nodes::Rolled => losses.push(of_all(Fate::Rolled, nodegroup.certainly_rolls())),
            Nodes::Kept | Nodes::Created => {}
        }
        if nodegroup.may_be_replaced() {
            losses.push(of_all(Fate::Replaced, false));
        }
        if nodegroup.may_be_deleted {
            losses.push(of_all(Fate::Deleted, false));
        }
        if let Some(scale_in) = nodegroup.scale_in {
            losses.push(Self {
                fate: Fate::ScaledIn,
                is_certain: scale_in.certain,
                nodes: nodegroup.nodes_scaled_in(),
            });
        }
        losses.retain(|loss| loss.nodes != Some(0));
        losses.sort_by_key(|loss| (!loss.is_certain, loss.fate));
        losses
    }
}

/// The first sentence can stand alone, as a title.
pub fn verdict(plan: &Plan, detail: Detail) -> Vec<String> {
    if words::has_nothing_to_do(plan) {
        let updating = labels(plan, |nodegroup| nodegroup.updating);
        if updating.is_empty() {
            return vec!["Nothing to do.".into()];
        }
        return vec![format!("Nothing more to do, if the running update of {} succeeds.", detail.list(&updating))];
    }
    let (certain, possible): (Vec<Loss>, Vec<Loss>) = losses(plan).into_iter().partition(|loss| loss.is_certain);
    let has_gap = plan.gaps().next().is_some() || plan.findings.iter().any(|finding| finding.code == Code::SsmNotRead);
    let mut lines = Vec::new();
    lines.extend(nodes_that_go(&certain, ""));
    lines.extend(nodes_that_go(&possible, if certain.is_empty() { "may " } else { "may also " }));
    if lines.is_empty() {
        let is_in_doubt = has_gap || plan.nodegroups.iter().any(|nodegroup| !nodegroup.certain);
        lines.push(if is_in_doubt { "No node is known to go." } else { "No node goes." }.into());
    } else {
        lines.extend(pace(plan));
    }
    let tainted = labels(plan, Nodegroup::gets_evicting_taint);
    if !tainted.is_empty() {
        lines.push(format!("A NO_EXECUTE taint may evict the pods of {} all at once.", detail.list(&tainted)));
    }
    let lasting = lasting_effects(plan, detail);
    if !lasting.is_empty() {
        lines.push(format!("Cannot be undone: {}.", lasting.join("; ")));
    }
    if has_gap {
        lines.push("Not everything could be inspected, so more may happen than this plan shows.".into());
    }
    let codes = grouped(plan.blockers(), |finding| finding.code);
    if !codes.is_empty() {
        let codes: Vec<String> = codes.iter().map(|findings| findings[0].code.to_string()).collect();
        lines.push(format!("Blocked by {}.", codes.join(", ")));
    }
    lines
}

fn losses(plan: &Plan) -> Vec<Loss> {
    let mut losses: Vec<Loss> = plan.nodegroups.iter().flat_map(Loss::counted_for).collect();
    for drain in plan.all_drains().iter().filter(|drain| drain.nodes != Some(0) && is_extra(drain, plan)) {
        losses.push(Loss { fate: Fate::Drained, is_certain: drain.certain, nodes: drain.nodes });
    }
    losses
}

/// Whether its nodes are none that a nodegroup of the plan loses. So it is for `ngplan drain`, and for a leftover.
fn is_extra(drain: &Drain, plan: &Plan) -> bool {
    let Some(name) = &drain.name else {
        return plan.nodegroups.iter().any(|nodegroup| nodegroup.retained && nodegroup.address == drain.address);
    };
    let is_counted = plan.nodegroups.iter().any(|it| it.name.as_ref() == Some(name) && Loss::of(it).is_some());
    let mut temporary_names = plan.deployments.iter().filter_map(|it| it.bridge.temporary_name(&drain.address));
    !is_counted && !temporary_names.any(|temporary| temporary == name.nodegroup)
}

/// `doubt` is empty, or ends in a space.
fn nodes_that_go(losses: &[Loss], doubt: &str) -> Option<String> {
    if losses.is_empty() {
        return None;
    }
    let total = losses.iter().try_fold(0_i32, |sum, loss| Some(sum.saturating_add(loss.nodes?)));
    let (subject, is_singular) = match total {
        Some(total) => (nodes(total), total == 1),
        None if losses.iter().any(|loss| loss.fate == Fate::ScaledIn) => ("Nodes".into(), false),
        None => ("Every node".into(), true),
    };
    let verb = if is_singular && doubt.is_empty() { "goes" } else { "go" };
    let mut by_fate = grouped(losses, |loss| loss.fate);
    by_fate.sort_by_key(|group| group[0].fate);
    let fates: Vec<String> = match &by_fate[..] {
        [only] => vec![only[0].fate.to_string()],
        several => several.iter().map(|group| format!("{} {}", group.len(), group[0].fate)).collect(),
    };
    Some(format!("{subject} {doubt}{verb}, in {} ({}).", count(losses.len(), "nodegroup"), fates.join(", ")))
}

/// `None` for a plan that a cycle has left without steps.
fn pace(plan: &Plan) -> Option<String> {
    let timeline = Timeline::of(plan);
    let nodegroups = timeline.most_nodegroups_at_once();
    if nodegroups == 0 {
        return None;
    }
    let mut text = match timeline.most_nodes_at_once() {
        Some(most) if nodegroups == 1 => format!("At most {} at once.", nodes(most)),
        Some(most) => format!("At most {} at once, in {nodegroups} nodegroups.", nodes(most)),
        None => format!("At most {} at once.", count(nodegroups, "nodegroup")),
    };
    match timeline.minutes() {
        Some(0) => {}
        Some(minutes) => text += &format!(" It takes {} in all.", about(minutes)),
        None if matches!(plan.source, Source::Offline) => {
            text += " The time depends on sizes that only a live plan reads."
        }
        None => text += " The time depends on a size that is not known.",
    }
    Some(text)
}

fn lasting_effects(plan: &Plan, detail: Detail) -> Vec<String> {
    let mut effects = Vec::new();
    if plan.deployments.iter().any(|deployment| deployment.control_plane) {
        effects.push("the upgrade of the control plane".into());
    }
    let lists = [
        ("the deletion of", deleted(plan)),
        ("the replacement of", replaced(plan)),
        ("the possible deletion of", labels(plan, |nodegroup| nodegroup.may_be_deleted)),
        ("the possible replacement of", possibly_replaced(plan)),
    ];
    for (what, names) in lists {
        if !names.is_empty() {
            effects.push(format!("{what} {}", detail.list(&names)));
        }
    }
    if plan.nodegroups.iter().any(|nodegroup| nodegroup.nodes == Nodes::Rolled && nodegroup.largest_size() != Some(0)) {
        effects.push("a roll, which nothing stops once it has begun".into());
    }
    effects
}

fn labels(plan: &Plan, is_meant: impl Fn(&Nodegroup) -> bool) -> Vec<String> {
    let meant = plan.nodegroups.iter().filter(|nodegroup| is_meant(nodegroup));
    let mut labels = Vec::new();
    for namesakes in grouped(meant, |nodegroup| label(nodegroup)) {
        match namesakes[..] {
            [only] => labels.push(label(only)),
            _ => labels.extend(namesakes.iter().map(|it| format!("{} of {}", label(it), it.address.stack))),
        }
    }
    labels
}

fn deleted(plan: &Plan) -> Vec<String> {
    let leftovers = plan.all_drains().iter().filter(|drain| drain.then == AfterDrain::Delete && drain.after.is_empty());
    let mut names = labels(plan, |nodegroup| nodegroup.nodes == Nodes::Deleted && !nodegroup.retained);
    names.extend(leftovers.filter_map(|drain| Some(drain.name.as_ref()?.nodegroup.clone())));
    names.extend(other_resources(plan, |resource| resource.action == Action::Delete && !resource.retained));
    names
}

fn replaced(plan: &Plan) -> Vec<String> {
    let nodegroups = labels(plan, |nodegroup| nodegroup.nodes == Nodes::Replaced);
    [nodegroups, other_resources(plan, |resource| resource.action == Action::Replace)].concat()
}

fn possibly_replaced(plan: &Plan) -> Vec<String> {
    [labels(plan, Nodegroup::may_be_replaced), other_resources(plan, |resource| resource.may_be_replaced)].concat()
}

fn other_resources(plan: &Plan, is_meant: impl Fn(&OtherResource) -> bool) -> Vec<String> {
    let resources = plan.deployments.iter().flat_map(|deployment| &deployment.other_resources);
    resources.filter(|resource| is_meant(resource)).map(resource_label).collect()
}
