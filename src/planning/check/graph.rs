//! Rules about dependencies: cycles, exports and stages.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::listed;
use crate::model::plan::{Code, Edge, Finding, Severity, StackId};
use crate::planning::inspect::{Cycle, Dependency, Inspection, Link, cycles_in};
use crate::planning::sequence::{Import, Remedy};

/// The 500 resources of one stack can have 250,000 edges between them, which nobody would read.
const MOST_EDGES_IN_WORDS: usize = 100;

pub fn cycles(inspection: &Inspection) -> Vec<Finding> {
    let of_resources = inspection.resource_cycles.iter().map(|(stack, nested, cycle)| {
        let finding = cycle_finding(Code::ResourceCycle, stack, cycle, |id| id);
        Finding { nested: nested.clone(), logical_id: Some(cycle.edges[cycle.cut].from.clone()), ..finding }
    });
    let is_selected = |edge: &Dependency<StackId>| inspection.stack(&edge.from).is_some_and(|stack| stack.selected);
    let of_stacks =
        cycles_in(stack_dependencies(inspection)).into_iter().filter(|cycle| cycle.edges.iter().any(is_selected));
    of_resources
        .chain(
            of_stacks.map(|cycle| cycle_finding(Code::StackCycle, &cycle.edges[cycle.cut].from, &cycle, |id| &id.name)),
        )
        .collect()
}

fn cycle_finding<N>(code: Code, stack: &StackId, cycle: &Cycle<N>, name: impl Fn(&N) -> &String) -> Finding {
    let edges = cycle.edges.iter().enumerate();
    let edges: Vec<Edge> = edges
        .map(|(index, e)| Edge {
            from: name(&e.from).clone(),
            to: name(&e.to).clone(),
            via: e.via.clone(),
            cut: index == cycle.cut,
        })
        .collect();
    let members: BTreeSet<&String> = edges.iter().map(|edge| &edge.from).collect();
    let message = format!("{} wait for one another, so none can be deployed", listed(members).unwrap_or_default());
    let mut lines: Vec<String> = edges
        .iter()
        .take(MOST_EDGES_IN_WORDS)
        .map(|edge| format!("{} -> {}: {}", edge.from, edge.to, edge.via))
        .collect();
    if edges.len() > lines.len() {
        lines.push(format!("and {} more, which --format json lists", edges.len() - lines.len()));
    }
    let waiting = listed(cycle.waiting.iter().map(&name)).map(|names| format!("only waiting on the cycle: {names}"));
    let finding = Finding::on_stack(Severity::Error, code, stack, message).details(lines.into_iter().chain(waiting));
    Finding { cycle: edges, ..finding.help(&cycle.edges[cycle.cut].how_to_cut) }
}

fn stack_dependencies(inspection: &Inspection) -> Vec<Dependency<StackId>> {
    let mut by_pair = BTreeMap::<_, Vec<&Link>>::new();
    inspection.links.iter().for_each(|link| by_pair.entry((&link.consumer, &link.producer)).or_default().push(link));
    let dependency = |((from, to), links): ((&StackId, &StackId), Vec<&Link>)| {
        let readers: Vec<_> = links.iter().filter_map(|link| link.reader.as_ref()).collect();
        let literals = readers.iter().map(|reader| {
            let name = reader.export.as_ref().unwrap_or(&reader.output);
            Some(format!("write \"{}\" in place of {name} in {}", reader.literal.as_ref()?, reader.address))
        });
        let (cost, how_to_cut) = match literals.collect::<Option<BTreeSet<_>>>().map(listed) {
            Some(None) => (0, format!("remove the dependency of {} on {}: no data needs it", from.name, to.name)),
            Some(Some(edits)) => (1, format!("in {}, {edits}: the value is known without deploying", from.name)),
            None => (
                2,
                format!("move what {} reads from {} into a third stack, or give it a fixed name", from.name, to.name),
            ),
        };
        let via = listed(readers.iter().map(|reader| reader.describe()).collect::<BTreeSet<_>>());
        Dependency {
            from: from.clone(),
            to: to.clone(),
            via: via.unwrap_or_else(|| "a dependency in the manifest".into()),
            cost,
            how_to_cut,
        }
    };
    by_pair.into_iter().map(dependency).collect()
}

pub fn exports_in_use(inspection: &Inspection, imports: &[Import]) -> Vec<Finding> {
    let findings = inspection.exports.iter().enumerate().filter_map(|(index, export)| {
        let imports: Vec<&Import> = imports.iter().filter(|import| import.export == index).collect();
        let inside = imports.iter().map(|import| (&import.importer.name, describe(import, &export.producer)));
        let outside = export.outside_importers.iter().map(|name| (name, "it is outside this plan".to_owned()));
        let importers: Vec<_> = inside.chain(outside).collect();
        let is_stuck = !export.outside_importers.is_empty()
            || imports.iter().any(|import| matches!(import.remedy, Remedy::None(_)));
        let verb = match (export.certain, export.removed) {
            (true, true) => "goes",
            (true, false) => "changes",
            (false, _) => "may change",
        };
        let names = listed(importers.iter().map(|(name, _)| name))?;
        let message = format!(
            "export {} of {} {verb}, which CloudFormation refuses while it is imported by {names}",
            export.name, export.producer.name
        );
        let (severity, help) = match is_stuck {
            true if export.certain => {
                (Severity::Error, "first deploy the importers without the import, or read it with Fn::GetStackOutput")
            }
            true => (Severity::Warning, "if it does change, first deploy the importers without the import"),
            false => (Severity::Warning, "the plan's order gets round it; keep to that order"),
        };
        let details = importers.iter().map(|(name, how)| format!("{name}: {how}"));
        Some(Finding::on_stack(severity, Code::ExportInUse, &export.producer, message).details(details).help(help))
    });
    findings.collect()
}

fn describe(import: &Import, producer: &StackId) -> String {
    fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
        listed(items).unwrap_or_default()
    }
    match &import.remedy {
        Remedy::ImporterFirst => format!("it stops importing it, and deploys before {}", producer.name),
        Remedy::Hold(held) => format!(
            "holding {} frees it",
            joined(held.iter().map(|(address, property)| format!("{address}.{property}")))
        ),
        Remedy::None(reasons) => joined(reasons),
    }
}

pub fn across_stacks(inspection: &Inspection) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    // A link with a reader says more than the manifest's, so it comes first and stays.
    let links = inspection
        .links
        .iter()
        .filter(|link| link.reader.is_some())
        .chain(inspection.links.iter().filter(|link| link.reader.is_none()));
    let mut reported = BTreeSet::new();
    for link in links {
        let Some((consumer, producer)) = inspection.stack(&link.consumer).zip(inspection.stack(&link.producer)) else {
            continue;
        };
        let how = || link.reader.as_ref().map_or("the manifest orders them".into(), |reader| reader.describe());
        let mut report = |code, message: String, help: &str| {
            if consumer.selected && reported.insert((code, &link.consumer, &link.producer)) {
                findings.push(Finding::on_stack(Severity::Warning, code, &link.consumer, message).help(help));
            }
        };
        let (from, to) = (&link.consumer.name, &link.producer.name);
        if consumer.stage != producer.stage {
            let stage =
                |stage: &Option<String>| stage.as_ref().map_or("no stage".into(), |name| format!("stage {name}"));
            let message = format!(
                "{from} in {} depends on {to} in {}: {}",
                stage(&consumer.stage),
                stage(&producer.stage),
                how()
            );
            report(
                Code::CrossStageDependency,
                message,
                "a pipeline deploys stages apart, so give each its own producer",
            );
        }
        if !producer.selected && link.reader.as_ref().is_some_and(|reader| reader.changes) {
            let message = format!("{from} reads a value that changes with {to}, which --stacks leaves out: {}", how());
            report(Code::ProducerNotSelected, message, "select that stack too, or deploy it first");
        }
    }
    findings
}
