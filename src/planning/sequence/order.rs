//! Orders the deployments of all stacks.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::Direction::Incoming;
use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;

use super::exports::{Import, Remedy};
use super::schedule::Schedule;
use crate::model::plan::{Deployment, Kind, StackId};
use crate::planning::inspect::Inspection;

/// A stack, by its index, and a slot. A stack with nothing to deploy has one node, which passes order on.
type Node = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Needed,
    Usual,
}

struct Graph<'a> {
    edges: DiGraphMap<Node, Tie>,
    schedules: &'a [Schedule<'a>],
}

/// An import that no order can free loses its remedy.
pub fn deployments(inspection: &Inspection, schedules: &[Schedule<'_>], imports: &mut [Import]) -> Vec<Deployment> {
    let mut graph = Graph { edges: DiGraphMap::new(), schedules };
    for (stack, schedule) in schedules.iter().enumerate() {
        graph.edges.add_node((stack, 0));
        for slot in 1..schedule.length {
            graph.edges.add_edge((stack, slot - 1), (stack, slot), Tie::Needed);
        }
    }
    let index: BTreeMap<&StackId, usize> =
        schedules.iter().enumerate().map(|(index, s)| (s.stack.id(), index)).collect();
    let mut usual = BTreeSet::new();
    for link in &inspection.links {
        let Some((&producer, &consumer)) = index.get(&link.producer).zip(index.get(&link.consumer)) else { continue };
        usual.insert((producer, consumer));
        if let Some(reader) = link.reader.as_ref().filter(|reader| reader.changes) {
            let slot =
                reader.property.as_ref().map_or(0, |property| schedules[consumer].slot(&reader.address, property));
            graph.tie(graph.last(producer), (consumer, slot), Tie::Needed);
        }
    }
    for diff in &inspection.diffs {
        let producer = diff.cluster.upgraded_by.as_ref().and_then(|stack| index.get(stack));
        if let Some((&producer, &consumer)) = producer.zip(index.get(&diff.address.stack)).filter(|(a, b)| a != b) {
            usual.insert((producer, consumer));
            for edit in diff.edits_of(Kind::Version) {
                graph.tie(
                    (producer, 0),
                    (consumer, schedules[consumer].slot(&diff.address, edit.property())),
                    Tie::Needed,
                );
            }
        }
    }
    for import in imports.iter_mut().filter(|import| !matches!(import.remedy, Remedy::None(_))) {
        let stacks = index.get(&import.importer).zip(index.get(&inspection.exports[import.export].producer));
        if !stacks.is_some_and(|(&importer, &producer)| graph.tie((importer, 0), (producer, 0), Tie::Needed)) {
            import.remedy = Remedy::None(vec!["it cannot deploy first, because it needs another new value".into()]);
        }
    }
    for (producer, consumer) in usual {
        // The earliest of the consumer's deployments that can follow the producer does.
        (0..schedules[consumer].length.max(1))
            .any(|slot| graph.tie(graph.last(producer), (consumer, slot), Tie::Usual));
    }
    graph.in_order()
}

impl Graph<'_> {
    fn last(&self, stack: usize) -> Node {
        (stack, self.schedules[stack].length.saturating_sub(1))
    }

    /// Puts `first` before `then`, unless that would close a loop.
    fn tie(&mut self, first: Node, then: Node, tie: Tie) -> bool {
        let is_possible = !has_path_connecting(&self.edges, then, first, None);
        if is_possible && self.edges.edge_weight(first, then) != Some(&Tie::Needed) {
            self.edges.add_edge(first, then, tie);
        }
        is_possible
    }

    /// Of the deployments that could come next, the first stack's does.
    fn in_order(&self) -> Vec<Deployment> {
        let mut waits: BTreeMap<Node, usize> =
            self.edges.nodes().map(|n| (n, self.edges.neighbors_directed(n, Incoming).count())).collect();
        let mut ready: BTreeSet<Node> = waits.iter().filter(|(_, count)| **count == 0).map(|(node, _)| *node).collect();
        // For each placed node, the deployments that stand for it.
        let (mut deployments, mut placed) = (Vec::new(), BTreeMap::<Node, BTreeSet<usize>>::new());
        while let Some(node @ (stack, slot)) = ready.pop_first() {
            let schedule = &self.schedules[stack];
            let earlier = || self.edges.edges_directed(node, Incoming);
            let after: BTreeSet<usize> = earlier().flat_map(|(from, ..)| &placed[&from]).copied().collect();
            let needed = earlier().filter(|(from, _, tie)| **tie == Tie::Needed && self.schedules[from.0].length > 0);
            let needs: BTreeSet<usize> = needed.flat_map(|(from, ..)| &placed[&from]).copied().collect();
            if schedule.length == 0 {
                placed.insert(node, after);
            } else {
                placed.insert(node, [deployments.len()].into());
                deployments.push(Deployment {
                    stack: schedule.stack.id().clone(),
                    holds: schedule.holds(slot),
                    control_plane: slot == 0 && schedule.stack.upgrades_control_plane,
                    after: after.into_iter().collect(),
                    needs: needs.into_iter().collect(),
                    other_resources: if slot == 0 { schedule.stack.other_resources.clone() } else { Vec::new() },
                });
            }
            for next in self.edges.neighbors(node) {
                let count = waits.entry(next).or_insert(1);
                *count -= 1;
                ready.extend((*count == 0).then_some(next));
            }
        }
        deployments
    }
}
