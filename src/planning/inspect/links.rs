//! What stacks read from one another, and which exports change.

use crate::model::nodegroup::Property;
use crate::model::plan::{Address, StackId};
use crate::model::template::compare::differences;
use crate::model::template::document::Node;
use crate::model::template::evaluate::{Output, Scope, Side};
use crate::model::template::references::Target;
use crate::model::template::resource_types::NODEGROUP;
use crate::model::template::value::Value;

/// One stack waits for another.
#[derive(Clone)]
pub struct Link {
    pub consumer: StackId,
    pub producer: StackId,
    /// `None` for an order that only a manifest gives.
    pub reader: Option<Reader>,
}

#[derive(Clone)]
pub struct Reader {
    /// The resource or output.
    pub address: Address,
    /// Set when a nodegroup reads it.
    pub property: Option<Property>,
    /// `None` for `Fn::GetStackOutput`.
    pub export: Option<String>,
    pub output: String,
    /// The producer's deployment creates or changes the value.
    pub changes: bool,
    /// The value, when it is known without deploying.
    pub literal: Option<String>,
}

#[derive(Clone)]
pub struct ExportChange {
    pub name: String,
    pub producer: StackId,
    pub certain: bool,
    pub removed: bool,
    /// The stacks of the app that import it now.
    pub importers: Vec<StackId>,
    /// Those of them whose new side imports it although it goes.
    pub still_imported_by: Vec<StackId>,
    /// Deployed stacks outside the app that do.
    pub outside_importers: Vec<String>,
}

impl Reader {
    pub fn describe(&self) -> String {
        match &self.export {
            Some(export) => format!("{} imports {export}", self.address),
            None => format!("{} reads output {} with Fn::GetStackOutput", self.address, self.output),
        }
    }
}

pub fn links(side: &Side<'_>) -> Vec<Link> {
    let mut links = Vec::new();
    if side.app.roots().nth(1).is_none() {
        return links;
    }
    for scope in side.scopes() {
        let stack = scope.stack();
        let address =
            |logical_id: String| Address { stack: stack.root.clone(), nested: stack.nested.clone(), logical_id };
        for resource in scope.resources() {
            let parts = match resource.type_name() {
                NODEGROUP => nodegroup_parts(&resource.node),
                _ => vec![(None, resource.node.clone())],
            };
            for (property, node) in parts {
                links.extend(reads(scope, &node, &resource.address(), &property));
            }
        }
        for output in scope.outputs() {
            let node = scope.output_node(&output.name);
            links.extend(
                node.iter().flat_map(|node| reads(scope, node, &address(format!("output {}", output.name)), &None)),
            );
        }
        let ordered = stack.after.iter().filter(|producer| side.app.root(producer).is_some());
        links.extend(ordered.map(|producer| Link {
            consumer: stack.root.clone(),
            producer: producer.clone(),
            reader: None,
        }));
    }
    links
}

/// A nodegroup's text, cut up as holds cut it.
fn nodegroup_parts(resource: &Node) -> Vec<(Option<Property>, Node)> {
    let mut parts = vec![(None, resource.with("Properties", None))];
    for (key, node) in resource.get("Properties").map_or(&[][..], Node::entries) {
        let property = Property::named(&key.text);
        match node.get("Version").filter(|_| property == Property::LaunchTemplate) {
            Some(version) => {
                parts.extend([
                    (Some(Property::LaunchTemplateVersion), version.clone()),
                    (Some(property), node.with("Version", None)),
                ]);
            }
            None => parts.push((Some(property), node.clone())),
        }
    }
    parts
}

fn reads(scope: Scope<'_>, node: &Node, address: &Address, property: &Option<Property>) -> Vec<Link> {
    let link = |output: Output<'_>, export: Option<&Value>| {
        let value = output.value();
        let reader = Reader {
            address: address.clone(),
            property: property.clone(),
            export: export.map(ToString::to_string),
            output: output.name.to_string(),
            changes: output.previous().is_none_or(|old| !old.value().same(&value)),
            literal: value.shown(),
        };
        Link { consumer: address.stack.clone(), producer: output.scope.stack().root.clone(), reader: Some(reader) }
    };
    let links = scope.references(node).into_iter().filter_map(|reference| match &reference.target {
        Target::Import(name) => Some(link(scope.exporter(name)?, Some(name))),
        Target::StackOutput(arguments) => Some(link(scope.producer(arguments)?, None)),
        _ => None,
    });
    links.filter(|link| link.producer != link.consumer).collect()
}

pub fn export_changes(old: &Side<'_>, new: &Side<'_>) -> Vec<ExportChange> {
    let old_links = std::cell::LazyCell::new(|| links(old));
    let change = |(name, before): (&Value, Output<'_>)| {
        let producer = before.scope.stack().root.clone();
        Some(new.app.root(&producer).unwrap_or(before.scope.stack())).filter(|stack| stack.selected)?;
        let after = new.exports().find(|(other, after)| other.same(name) && after.scope.stack().root == producer);
        let certain = match &after {
            Some((_, after)) => {
                differences("", &before.value(), &after.value()).iter().map(|found| found.certain).max()?
            }
            None => name.known,
        };
        let imports_it_still = |scope: Scope<'_>| {
            let mut references = scope.references(&scope.stack().template.root).into_iter();
            references.any(|reference| matches!(&reference.target, Target::Import(other) if other.same(name)))
        };
        let still_imported_by = new.scopes().filter(|scope| after.is_none() && imports_it_still(*scope));
        let still_imported_by: Vec<_> = still_imported_by.map(|scope| scope.stack().root.clone()).collect();
        // ngplan deletes no stack, so there is no order to plan for one that is gone.
        if new.app.root(&producer).is_none() && still_imported_by.is_empty() {
            return None;
        }
        let name = name.to_string();
        let imports_it = |link: &&Link| {
            link.producer == producer
                && link.reader.as_ref().is_some_and(|reader| reader.export.as_ref() == Some(&name))
        };
        let mut importers: Vec<StackId> =
            old_links.iter().filter(imports_it).map(|link| link.consumer.clone()).collect();
        importers.dedup();
        Some(ExportChange {
            name,
            producer,
            certain,
            removed: after.is_none(),
            importers,
            still_imported_by,
            outside_importers: Vec::new(),
        })
    };
    old.exports().filter_map(change).collect()
}
