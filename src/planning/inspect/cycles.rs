//! Dependency cycles, among a stack's resources or an app's stacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use petgraph::algo::{is_cyclic_directed, kosaraju_scc};
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Reversed, Walker};

use crate::model::template::evaluate::{Resource, Scope};
use crate::model::template::references::{Reference, Target};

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

pub fn cycles_in<N: Ord + Clone + Hash>(dependencies: Vec<Dependency<N>>) -> Vec<Cycle<N>> {
    let graph = graph_of(&dependencies);
    let components = kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (component, members) in components.iter().enumerate() {
        for member in members {
            component_of[member.index()] = component;
        }
    }
    // An edge is part of a cycle exactly when both its ends are in one component.
    let mut inside = BTreeMap::<usize, Vec<Dependency<N>>>::new();
    for (edge, dependency) in graph.edge_references().zip(dependencies) {
        let component = component_of[edge.source().index()];
        if component == component_of[edge.target().index()] {
            inside.entry(component).or_default().push(dependency);
        }
    }
    let mut cycles = Vec::new();
    for (component, edges) in inside {
        let dependants = Dfs::new(Reversed(&graph), components[component][0]).iter(Reversed(&graph));
        let outside = dependants.filter(|node| component_of[node.index()] != component);
        let mut waiting: Vec<N> = outside.map(|node| graph[node].clone()).collect();
        waiting.sort();
        cycles.push(Cycle { cut: edge_to_cut(&edges), edges, waiting });
    }
    cycles
}

/// An edge has the index of its dependency.
fn graph_of<N: Eq + Clone + Hash>(dependencies: &[Dependency<N>]) -> DiGraph<N, ()> {
    let mut graph = DiGraph::new();
    let mut nodes = HashMap::<&N, NodeIndex>::new();
    for Dependency { from, to, .. } in dependencies {
        let [from, to] = [from, to].map(|name| *nodes.entry(name).or_insert_with(|| graph.add_node(name.clone())));
        graph.add_edge(from, to, ());
    }
    graph
}

/// The cheapest edge whose loss ends the cycle, or else the cheapest of all. There is at least one edge.
fn edge_to_cut<N: Eq + Clone + Hash>(edges: &[Dependency<N>]) -> usize {
    // Each trial may walk the whole graph, so a huge tangle is not tried edge by edge.
    const MOST_TRIALS: usize = 64;
    let graph = graph_of(edges);
    let mut by_cost: Vec<usize> = (0..edges.len()).collect();
    by_cost.sort_by_key(|&index| edges[index].cost);
    for &cut in by_cost.iter().take(MOST_TRIALS) {
        let rest = EdgeFiltered::from_fn(&graph, |edge: EdgeReference<'_, ()>| edge.id().index() != cut);
        if !is_cyclic_directed(&rest) {
            return cut;
        }
    }
    by_cost[0]
}

pub(super) fn resource_cycles(scope: Scope<'_>) -> Vec<Cycle<String>> {
    let resources = scope.resources();
    let positions: HashMap<&str, usize> = resources.iter().map(|resource| &*resource.logical_id).zip(0..).collect();
    let mut edges = Vec::new();
    for (from, resource) in resources.iter().enumerate() {
        let mut by_target = BTreeMap::<usize, Vec<Reference>>::new();
        for reference in resource.references() {
            if let Some(&to) = reference.target.logical_id().and_then(|id| positions.get(&**id)) {
                by_target.entry(to).or_default().push(reference);
            }
        }
        edges.extend(by_target.into_iter().map(|(to, references)| (from, to, references)));
    }
    // Nearly every template has no cycle, and then no edge needs describing.
    let graph = DiGraph::<(), (), usize>::from_edges(edges.iter().map(|(from, to, _)| (*from, *to)));
    if !is_cyclic_directed(&graph) {
        return Vec::new();
    }
    let described =
        edges.into_iter().map(|(from, to, references)| dependency(&resources[from], &resources[to], &references));
    cycles_in(described.collect())
}

fn dependency(from: &Resource<'_>, to: &Resource<'_>, references: &[Reference]) -> Dependency<String> {
    let kinds = references.iter().map(|reference| match &reference.target {
        Target::GetAtt(_, attribute) => format!("GetAtt {attribute}"),
        Target::DependsOn(_) => "DependsOn".into(),
        _ => "Ref".into(),
    });
    let via = kinds.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ");
    let place = format!("{}:{}", from.scope.stack().template.file, references[0].line);
    let (from, to) = (from.logical_id.to_string(), to.logical_id.to_string());
    let (cost, how_to_cut) = if via == "DependsOn" {
        (0, format!("remove {to} from the DependsOn of {from} ({place}): no data needs it"))
    } else {
        (1, format!("move the use of {to} out of {from} ({place}) into a resource of its own, or use a fixed name"))
    };
    Dependency { from, to, via, cost, how_to_cut }
}
