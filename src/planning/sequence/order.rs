//! Orders the deployments of all stacks.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::Direction::Incoming;
use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;

use super::exports::{Import, Remedy};
use super::schedule::Schedule;
use crate::model::plan::{Deployment, Kind, StackId};
use crate::planning::inspect::Inspection;

/// One deployment. A stack with nothing to deploy still has one node, so that an order can pass through it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Node {
    /// The index of the stack's schedule.
    stack: usize,
    slot: usize,
}

/// Why one deployment comes before another.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// The later one would fail, or get a wrong value, without the earlier one.
    Needed,
    /// The later one's stack depends on the earlier one's, so this is the order that the user would choose.
    Usual,
}

/// Two stacks, by the indexes of their schedules.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Dependency {
    producer: usize,
    consumer: usize,
}

struct Graph<'a> {
    edges: DiGraphMap<Node, Tie>,
    schedules: &'a [Schedule<'a>],
    indexes: BTreeMap<&'a StackId, usize>,
    /// These get their usual ties last, so that a usual tie never stands in the way of a needed one.
    dependencies: BTreeSet<Dependency>,
}

/// An import that no order can free loses its remedy.
pub fn deployments(inspection: &Inspection, schedules: &[Schedule<'_>], imports: &mut [Import]) -> Vec<Deployment> {
    let mut graph = Graph::new(schedules);
    graph.put_new_values_before_their_readers(inspection);
    graph.put_control_planes_before_rolls(inspection);
    graph.put_importers_before_their_producers(inspection, imports);
    graph.put_creations_before_drained_removals(inspection);
    graph.add_usual_ties();
    graph.deployments()
}

fn first_of(stack: usize) -> Node {
    Node { stack, slot: 0 }
}

impl<'a> Graph<'a> {
    /// A graph in which only the deployments of each stack are tied, one after the other.
    fn new(schedules: &'a [Schedule<'a>]) -> Self {
        let mut edges = DiGraphMap::new();
        let mut indexes = BTreeMap::new();
        for (stack, schedule) in schedules.iter().enumerate() {
            indexes.insert(schedule.stack.id(), stack);
            edges.add_node(first_of(stack));
            for slot in 1..schedule.length {
                edges.add_edge(Node { stack, slot: slot - 1 }, Node { stack, slot }, Tie::Needed);
            }
        }
        Self { edges, schedules, indexes, dependencies: BTreeSet::new() }
    }

    /// `None` when either stack is outside the plan.
    fn dependency(&self, producer: &StackId, consumer: &StackId) -> Option<Dependency> {
        Some(Dependency { producer: *self.indexes.get(producer)?, consumer: *self.indexes.get(consumer)? })
    }

    fn last_of(&self, stack: usize) -> Node {
        Node { stack, slot: self.schedules[stack].length.saturating_sub(1) }
    }

    /// Puts `first` before `then` and returns true, unless that would close a loop.
    fn tie(&mut self, first: Node, then: Node, tie: Tie) -> bool {
        if has_path_connecting(&self.edges, then, first, None) {
            return false;
        }
        if self.edges.edge_weight(first, then) != Some(&Tie::Needed) {
            self.edges.add_edge(first, then, tie);
        }
        true
    }

    fn put_new_values_before_their_readers(&mut self, inspection: &Inspection) {
        for link in &inspection.links {
            let Some(dependency) = self.dependency(&link.producer, &link.consumer) else { continue };
            self.dependencies.insert(dependency);
            if let Some(reader) = &link.reader
                && reader.changes
            {
                let slot = match &reader.property {
                    Some(property) => self.schedules[dependency.consumer].slot(&reader.address, property),
                    None => 0,
                };
                self.tie(self.last_of(dependency.producer), Node { stack: dependency.consumer, slot }, Tie::Needed);
            }
        }
    }

    fn put_control_planes_before_rolls(&mut self, inspection: &Inspection) {
        for diff in &inspection.diffs {
            let Some(upgrader) = &diff.cluster.upgraded_by else { continue };
            let Some(dependency) = self.dependency(upgrader, &diff.address.stack) else { continue };
            // Within one stack, the schedule has put the control plane first already.
            if dependency.producer == dependency.consumer {
                continue;
            }
            self.dependencies.insert(dependency);
            for edit in diff.edits_of(Kind::Version) {
                let slot = self.schedules[dependency.consumer].slot(&diff.address, edit.property());
                self.tie(first_of(dependency.producer), Node { stack: dependency.consumer, slot }, Tie::Needed);
            }
        }
    }

    fn put_importers_before_their_producers(&mut self, inspection: &Inspection, imports: &mut [Import]) {
        for import in imports.iter_mut().filter(|import| !import.is_stuck()) {
            let is_tied = match self.dependency(&inspection.exports[import.export].producer, &import.importer) {
                Some(Dependency { producer, consumer }) => {
                    self.tie(first_of(consumer), first_of(producer), Tie::Needed)
                }
                None => false,
            };
            if !is_tied {
                import.remedy = Remedy::None(vec!["it cannot deploy first, because it needs another new value".into()]);
            }
        }
    }

    /// A nodegroup that moves to another stack has its successor there. A rule reports a move that cannot be ordered.
    fn put_creations_before_drained_removals(&mut self, inspection: &Inspection) {
        let Some(handover) = &inspection.handover else { return };
        for removed in &handover.retirements {
            for created in inspection.diffs.iter().filter(|diff| removed.may_move_to(diff)) {
                if let Some(Dependency { producer, consumer }) =
                    self.dependency(&created.address.stack, &removed.address.stack)
                    && let Some(bridges) = self.schedules[consumer].bridges()
                {
                    let removal = Node { stack: consumer, slot: bridges.slot_of_removals() };
                    self.tie(first_of(producer), removal, Tie::Needed);
                }
            }
        }
    }

    /// Each producer goes before the earliest of its consumer's deployments that can follow it.
    fn add_usual_ties(&mut self) {
        for Dependency { producer, consumer } in self.dependencies.clone() {
            for slot in 0..=self.last_of(consumer).slot {
                if self.tie(self.last_of(producer), Node { stack: consumer, slot }, Tie::Usual) {
                    break;
                }
            }
        }
    }

    /// Each node after those that it is tied to. Of the nodes that could come next, the first stack's does.
    fn sorted_nodes(&self) -> Vec<Node> {
        let mut waits_for = BTreeMap::new();
        let mut ready = BTreeSet::new();
        for node in self.edges.nodes() {
            let count = self.edges.neighbors_directed(node, Incoming).count();
            waits_for.insert(node, count);
            if count == 0 {
                ready.insert(node);
            }
        }
        let mut sorted = Vec::new();
        while let Some(node) = ready.pop_first() {
            sorted.push(node);
            for next in self.edges.neighbors(node) {
                let count = waits_for.entry(next).or_insert(1);
                *count -= 1;
                if *count == 0 {
                    ready.insert(next);
                }
            }
        }
        sorted
    }

    fn deployments(&self) -> Vec<Deployment> {
        let mut deployments = Vec::new();
        // A node stands for its own deployment. If its stack has none, it stands for the deployments before it.
        let mut stands_for = BTreeMap::<Node, BTreeSet<usize>>::new();
        for node in self.sorted_nodes() {
            let mut after = BTreeSet::new();
            let mut needs = BTreeSet::new();
            for (earlier, _, tie) in self.edges.edges_directed(node, Incoming) {
                after.extend(&stands_for[&earlier]);
                if *tie == Tie::Needed && self.schedules[earlier.stack].length > 0 {
                    needs.extend(&stands_for[&earlier]);
                }
            }
            let schedule = &self.schedules[node.stack];
            if schedule.length == 0 {
                stands_for.insert(node, after);
                continue;
            }
            stands_for.insert(node, BTreeSet::from([deployments.len()]));
            let is_first = node.slot == 0;
            deployments.push(Deployment {
                stack: schedule.stack.id().clone(),
                holds: schedule.holds(node.slot),
                bridge: schedule.bridges().map(|bridges| bridges.at(node.slot)).unwrap_or_default(),
                control_plane: is_first && schedule.stack.upgrades_control_plane,
                after: after.into_iter().collect(),
                needs: needs.into_iter().collect(),
                other_resources: schedule.other_resources(node.slot),
            });
        }
        deployments
    }
}
