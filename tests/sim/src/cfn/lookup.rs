//! What a template reads from outside itself: resources, exports, other stacks' outputs and SSM.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::definition::Definition;
use super::template::{Evaluator, Read, members};
use super::{Output, Resource, Stack};
use crate::{Environment, World};

pub(super) type Resources = BTreeMap<String, Resource>;
pub(super) type Outputs = BTreeMap<String, Output>;

pub(super) fn imports_among(reads: &[Read]) -> BTreeSet<String> {
    reads.iter().filter_map(|read| if let Read::Export(name) = read { Some(name.clone()) } else { None }).collect()
}

pub(super) fn evaluate_outputs(
    definition: &Definition,
    outside: &dyn Fn(&Read) -> Result<Value, String>,
) -> Result<Outputs, String> {
    let mut outputs = Outputs::new();
    for (key, declaration) in members(&definition.document["Outputs"]) {
        let mut evaluator = Evaluator::new(definition, outside);
        if evaluator.includes(declaration)? {
            let Value::String(value) = evaluator.evaluate(&declaration["Value"])? else {
                return Err(format!(
                    "Template format error: The Value field of output {key} must evaluate to a String."
                ));
            };
            let export = evaluator.evaluate(&declaration["Export"]["Name"])?.as_str().map(Into::into);
            outputs.insert(key.clone(), Output { value, export, imports: imports_among(&evaluator.reads) });
        }
    }
    Ok(outputs)
}

impl World {
    /// The value that `read` has now.
    pub(super) fn look_up(
        &self,
        environment: &Environment,
        resources: &Resources,
        read: &Read,
    ) -> Result<Value, String> {
        let resource =
            |id: &String| resources.get(id).ok_or_else(|| format!("Unresolved resource dependencies [{id}]"));
        let text = match read {
            Read::Parameter(name) => Err(format!("Unresolved parameter {name}")),
            Read::Resource(id) => Ok(resource(id)?.physical_id.clone()),
            Read::Attribute { resource: id, name } => self
                .attribute(environment, resource(id)?, name)
                .ok_or_else(|| format!("Requested attribute {name} does not exist for resource {id}")),
            Read::Export(name) => {
                let export = self.exports(environment).find(|export| export.1 == name);
                export.map(|export| export.2.into()).ok_or_else(|| format!("No export named {name} found"))
            }
            Read::Output { environment, stack, name } => {
                let stack = &self.cfn.stacks[self.find_stack(environment, stack).map_err(|error| error.message)?];
                let output = stack.outputs.get(name).map(|output| output.value.clone());
                output.ok_or_else(|| format!("Output {name} was not found in stack {}", stack.name()))
            }
            Read::Ssm(name) => self.ssm_value(environment, name),
        };
        text.map(Value::from)
    }

    /// The exporting stack, name and value of each export.
    pub(super) fn exports(&self, environment: &Environment) -> impl Iterator<Item = (&Stack, &str, &str)> {
        self.live_stacks(environment).flat_map(|stack| {
            stack.outputs.values().filter_map(move |output| Some((stack, output.export.as_deref()?, &*output.value)))
        })
    }

    pub(super) fn importers(&self, environment: &Environment, export: &str) -> Vec<&str> {
        let importing = self.live_stacks(environment).filter(|stack| stack.imports().iter().any(|it| *it == export));
        importing.map(Stack::name).collect()
    }

    /// Whether a stack may go from its outputs to these.
    pub(super) fn check_exports(&self, index: usize, outputs: &Outputs) -> Result<(), String> {
        let own = &self.cfn.stacks[index];
        for (stack, name, value) in self.exports(own.environment()) {
            let next = outputs.values().find(|output| output.export.as_deref() == Some(name));
            if stack.id() != own.id() {
                if next.is_some() {
                    return Err(format!("Export with name {name} is already exported by stack {}", stack.name()));
                }
            } else if next.is_none_or(|next| next.value != value) {
                let users = self.importers(own.environment(), name).join(", ");
                match next {
                    _ if users.is_empty() => {}
                    Some(_) => return Err(format!("Export {name} cannot be updated as it is in use by {users}")),
                    None => {
                        return Err(format!("Delete canceled. Cannot delete export {name} as it is in use by {users}"));
                    }
                }
            }
        }
        Ok(())
    }
}
