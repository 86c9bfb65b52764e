//! Dependency cycles, among a stack's resources or an app's stacks.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::{is_cyclic_directed, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed};

use crate::template::evaluate::Scope;
use crate::template::references::Target;

pub struct Cycle<N> {
    /// Each edge says that its first node waits for its second.
    pub edges: Vec<Dependency<N>>,
    /// The edge to cut, by its index.
    pub cut: usize,
    /// They depend on the cycle without being part of it.
    pub waiting: Vec<N>,
}

#[derive(Clone)]
pub struct Dependency<N> {
    pub from: N,
    pub to: N,
    pub via: String,
    /// Lower is easier to do without.
    pub cost: u8,
    /// How to do without it.
    pub how_to_cut: String,
}

pub fn cycles_in<N: Ord + Clone + std::hash::Hash>(dependencies: &[Dependency<N>]) -> Vec<Cycle<N>> {
    let graph: DiGraphMap<&N, ()> = dependencies.iter().map(|edge| (&edge.from, &edge.to)).collect();
    let is_cycle = |members: &Vec<&N>| members.len() > 1 || graph.contains_edge(members[0], members[0]);
    let cycle = |members: Vec<&N>| {
        let members: BTreeSet<&N> = members.into_iter().collect();
        let inside = |edge: &&Dependency<N>| members.contains(&edge.from) && members.contains(&edge.to);
        let edges: Vec<_> = dependencies.iter().filter(inside).cloned().collect();
        let (mut search, mut waiting) = (Dfs::new(Reversed(&graph), *members.first()?), BTreeSet::new());
        while let Some(node) = search.next(Reversed(&graph)) {
            waiting.extend((!members.contains(node)).then(|| node.clone()));
        }
        Some(Cycle { cut: edge_to_cut(&edges)?, edges, waiting: waiting.into_iter().collect() })
    };
    kosaraju_scc(&graph).into_iter().filter(is_cycle).filter_map(cycle).collect()
}

/// The cheapest edge whose loss ends the cycle, or else the cheapest of all.
fn edge_to_cut<N: Ord + std::hash::Hash>(edges: &[Dependency<N>]) -> Option<usize> {
    // Each trial walks the graph, so a huge tangle is not tried edge by edge.
    const MOST_TRIALS: usize = 64;
    let mut by_cost: Vec<usize> = (0..edges.len()).collect();
    by_cost.sort_by_key(|&index| edges[index].cost);
    let ends_it = |cut: &&usize| {
        let rest = edges.iter().enumerate().filter(|(index, _)| index != *cut);
        !is_cyclic_directed(&rest.map(|(_, edge)| (&edge.from, &edge.to)).collect::<DiGraphMap<&N, ()>>())
    };
    by_cost.iter().take(MOST_TRIALS).find(ends_it).or(by_cost.first()).copied()
}

pub(super) fn resource_cycles(scope: Scope<'_>) -> Vec<Cycle<String>> {
    let mut edges = BTreeMap::new();
    for resource in scope.resources() {
        for reference in resource.references() {
            let Some(to) = reference.target.logical_id().filter(|id| scope.resource(id).is_some()) else { continue };
            edges.entry((resource.logical_id.clone(), to.clone())).or_insert_with(Vec::new).push(reference);
        }
    }
    let graph: DiGraphMap<&str, ()> = edges.keys().map(|(from, to)| (&**from, &**to)).collect();
    if !is_cyclic_directed(&graph) {
        return Vec::new();
    }
    let dependencies = edges.iter().map(|((from, to), references)| {
        let kinds = references.iter().map(|reference| match &reference.target {
            Target::GetAtt(_, attribute) => format!("GetAtt {attribute}"),
            Target::DependsOn(_) => "DependsOn".into(),
            _ => "Ref".into(),
        });
        let via = kinds.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ");
        let place = format!("{}:{}", scope.stack().template.file, references[0].line);
        let (cost, how_to_cut) = if via == "DependsOn" {
            (0, format!("remove {to} from the DependsOn of {from} ({place}): no data needs it"))
        } else {
            (1, format!("move the use of {to} out of {from} ({place}) into a resource of its own, or use a fixed name"))
        };
        Dependency { from: from.to_string(), to: to.to_string(), via, cost, how_to_cut }
    });
    cycles_in(&dependencies.collect::<Vec<_>>())
}
