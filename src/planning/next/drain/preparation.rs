//! The first stage of a drain: the successors get their size and become Ready, and the old nodes stop taking pods.

use super::memory::Memory;
use super::observation::Observation;
use super::state::State;
use super::task::Task;
use super::{CallOnOld, Write};
use crate::model::kubernetes::{Node, NodeEdit, Pod};
use crate::model::nodegroup::{Live, Mark, Status};
use crate::model::plan::AfterDrain;
use crate::planning::sequence::{Share, size_for};

/// Another AMI family leaves a little less of the same instance to pods. That is no reason for a further node.
const SAME_SIZE_WITHIN: f64 = 1.05;

/// `None` once every old node is cordoned.
pub(super) fn prepare(
    tasks: &[Task],
    index: usize,
    seen: &Observation<'_>,
    memory: &Memory,
    writes: &mut Vec<Write>,
) -> Option<State> {
    let task = &tasks[index];
    let old = seen.old(task)?;
    let nodes = seen.nodes_of(&task.name.nodegroup);
    if has_hidden_nodes(old, &nodes, seen) {
        return Some(State::NodesNotListed);
    }
    let has_pods = !seen.pods_left(task).is_empty();
    if has_pods {
        protect_successors(task, seen, writes);
    }
    let has_begun =
        old.has_drain_taint() || memory.has_tainted(index) || nodes.iter().any(|node| node.draining_since().is_some());
    // A running roll raises the size for a while. Once the drain has begun, the update is that of its own taint.
    if !has_begun && matches!(old.status, Status::Updating | Status::Creating) {
        return Some(awaiting_eks(old));
    }
    // When the pods have moved, the successors are the autoscaler's again.
    if (!has_begun || has_pods)
        && let Some(state) = await_successors(tasks, task, old, seen, writes)
    {
        return Some(state);
    }

    let earlier_writes = writes.len();
    if needs_mark(task, old) {
        writes.push(Write::ToOld { task: index, call: CallOnOld::Mark });
    } else if !old.has_drain_taint() && !memory.has_tainted(index) && can_be_updated(old) {
        writes.push(Write::ToOld { task: index, call: CallOnOld::Taint });
    }
    cordon(&nodes, seen, writes);
    if writes.len() > earlier_writes { Some(State::Cordoning) } else { None }
}

/// If every node of the cluster is known to be someone else's, this one's have never joined, and have no pods.
fn has_hidden_nodes(old: &Live, nodes: &[&Node], seen: &Observation<'_>) -> bool {
    let has_node_of_unknown_origin = seen.contents.nodes.iter().any(|node| !node.tells_its_origin());
    nodes.is_empty() && old.size() > 0 && can_be_updated(old) && has_node_of_unknown_origin
}

/// If a nodegroup that was marked in its stack has lost its mark, someone wants it kept.
fn needs_mark(task: &Task, old: &Live) -> bool {
    task.is_marked_late() && Mark::of(old).is_none() && (task.then == AfterDrain::Delete || !old.has_drain_taint())
}

pub(super) fn can_be_updated(live: &Live) -> bool {
    matches!(live.status, Status::Active | Status::Degraded | Status::Updating)
}

fn protect_successors(task: &Task, seen: &Observation<'_>, writes: &mut Vec<Write>) {
    for node in task.successors.iter().flat_map(|successor| seen.nodes_of(successor)) {
        if !node.is_kept_from_autoscaler() {
            let edit = NodeEdit::Protect { nodegroup: task.name.nodegroup.clone() };
            writes.push(Write::EditNode { node: node.name().into(), edit });
        }
    }
}

fn cordon(nodes: &[&Node], seen: &Observation<'_>, writes: &mut Vec<Write>) {
    let newest_pod = seen.contents.pods.iter().map(Pod::created_at).max().unwrap_or_default();
    let since = nodes.iter().find_map(|node| node.draining_since()).unwrap_or(newest_pod);
    for node in nodes.iter().filter(|node| node.is_schedulable() || node.draining_since().is_none()) {
        let moving = seen.pods_on(node).into_iter().filter(|pod| pod.has_to_be_evicted() && pod.is_recreated());
        let workloads = moving.map(Pod::workload);
        let ready_pods = workloads.map(|it| (it.to_string(), seen.workloads.ready_count(&it))).collect();
        let edit = NodeEdit::Cordon { newest_pod: since.into(), ready_pods, was_schedulable: node.is_schedulable() };
        writes.push(Write::EditNode { node: node.name().into(), edit });
    }
}

/// `None` once each successor has enough nodes that are Ready.
fn await_successors(
    tasks: &[Task],
    task: &Task,
    old: &Live,
    seen: &Observation<'_>,
    writes: &mut Vec<Write>,
) -> Option<State> {
    let successors = seen.successors(task);
    // Someone else's deployment may have deleted one. The old nodes may then be the only ones that take pods.
    let is_gone =
        |name: &&String| !successors.iter().any(|it| it.name.nodegroup == **name && it.status != Status::Deleting);
    if let Some(gone) = task.successors.iter().find(is_gone) {
        return Some(State::AwaitingNodes { successor: gone.clone(), ready: 0, wanted: old.size() });
    }
    let mut first_wait = None;
    for successor in successors {
        let name = &successor.name.nodegroup;
        let wanted = wanted_size(tasks, successor, seen);
        let ready = seen.ready_nodes(name);
        if successor.size() < wanted && can_be_updated(successor) {
            writes.push(Write::Grow { nodegroup: name.clone(), size: wanted, is_for_a_pod: false });
        }
        if ready < wanted || successor.size() < wanted {
            first_wait.get_or_insert(State::AwaitingNodes { successor: name.clone(), ready, wanted });
        }
    }
    first_wait
}

fn awaiting_eks(live: &Live) -> State {
    State::AwaitingEks { nodegroup: live.name.nodegroup.clone(), status: live.status.clone() }
}

fn wanted_size(tasks: &[Task], successor: &Live, seen: &Observation<'_>) -> i32 {
    let name = &successor.name.nodegroup;
    let mut shares = Vec::new();
    for task in tasks.iter().filter(|task| task.successors.contains(name)) {
        let Some(old) = seen.old(task) else { continue };
        let factor = new_nodes_for_one(&seen.nodes_of(&task.name.nodegroup), &seen.nodes_of(name));
        shares.push(Share { of: &task.address, nodes: f64::from(old.size()) * factor / task.successors.len() as f64 });
    }
    size_for(&shares).min(successor.settings.scaling().max_size.unwrap_or(i32::MAX))
}

/// It is 1 unless the new nodes are smaller, which shows only once some have joined.
fn new_nodes_for_one(old: &[&Node], new: &[&Node]) -> f64 {
    let mut factor: f64 = 1.0;
    for resource in ["cpu", "memory"] {
        if let (Some(old), Some(new)) = (average(old, resource), average(new, resource)) {
            factor = factor.max(old / new);
        }
    }
    if factor <= SAME_SIZE_WITHIN { 1.0 } else { factor }
}

fn average(nodes: &[&Node], resource: &str) -> Option<f64> {
    let amounts = nodes.iter().map(|node| node.allocatable().amount(resource) as f64);
    let known: Vec<f64> = amounts.filter(|amount| *amount > 0.0).collect();
    if known.is_empty() { None } else { Some(known.iter().sum::<f64>() / known.len() as f64) }
}
