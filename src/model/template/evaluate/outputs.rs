//! Follows values between stacks: outputs, exports and `Fn::GetStackOutput`.

use std::collections::HashMap;

use super::{Scope, Section, Side};
use crate::model::arn::account_of;
use crate::model::template::document::{Name, Node};
use crate::model::template::value::{Step, Value};

#[derive(Default)]
pub(super) struct Exports {
    list: Vec<Export>,
    /// Places in the list, by the identity of the name.
    by_name: HashMap<u64, Vec<usize>>,
}

struct Export {
    name: Value,
    stack: usize,
    output: Name,
}

/// An output that exists.
#[derive(Clone)]
pub struct Output<'a> {
    pub scope: Scope<'a>,
    pub name: Name,
}

impl<'a> Output<'a> {
    pub fn value(&self) -> Value {
        let scope = self.scope;
        let node = scope.sections().outputs.get(&self.name).and_then(|output| output.get("Value").cloned());
        let compute = || node.map_or_else(Value::absent, |node| scope.evaluate(&node));
        scope.memoized(Section::Output, &self.name, compute).unwrap_or_else(|| Value::input("a cycle"))
    }

    pub fn previous(&self) -> Option<Output<'a>> {
        self.scope.previous()?.output(&self.name)
    }

    fn changes(&self) -> bool {
        self.previous().is_some_and(|old| !old.value().same(&self.value()))
    }

    /// The value, with `route` added to its cause if it changes.
    pub(super) fn read_through(&self, route: impl FnOnce() -> String) -> Value {
        let value = self.value();
        if !self.changes() {
            return value;
        }
        let trail = [value.trail(), &[Step::says(route())]].concat();
        value.after_steps(&trail)
    }
}

impl Side<'_> {
    fn export_table(&self) -> Option<&Exports> {
        // An export's name cannot depend on an import, so a lookup made while listing finds nothing.
        if self.exports.get().is_none() && !self.listing_exports.replace(true) {
            let exports = self.scopes().flat_map(Scope::outputs).filter_map(|output| {
                let name = output.scope.sections().outputs.get(&output.name)?.get("Export")?.get("Name")?.clone();
                Some(Export { name: output.scope.evaluate(&name), stack: output.scope.index, output: output.name })
            });
            let mut table = Exports { list: exports.collect(), ..Exports::default() };
            for (index, export) in table.list.iter().enumerate() {
                table.by_name.entry(export.name.identity()).or_default().push(index);
            }
            self.exports.get_or_init(|| table);
        }
        self.exports.get()
    }

    fn exported(&self, export: &Export) -> Output<'_> {
        Output { scope: Scope { side: self, index: export.stack }, name: export.output.clone() }
    }

    fn exports_named<'s>(&'s self, name: &Value) -> impl Iterator<Item = Output<'s>> + use<'s> {
        let found = self.export_table().and_then(|table| Some((table, table.by_name.get(&name.identity())?)));
        found.into_iter().flat_map(move |(table, places)| places.iter().map(move |&at| self.exported(&table.list[at])))
    }

    /// Every export, by name.
    pub fn exports(&self) -> impl Iterator<Item = (&Value, Output<'_>)> {
        self.export_table()
            .into_iter()
            .flat_map(|table| &table.list)
            .map(|export| (&export.name, self.exported(export)))
    }
}

impl<'a> Scope<'a> {
    pub fn output(self, name: &str) -> Option<Output<'a>> {
        let sections = self.sections();
        let (name, node) = sections.outputs.get_key_value(name)?;
        (self.guard(node).as_bool() != Some(false)).then(|| Output { scope: self, name: name.clone() })
    }

    pub fn outputs(self) -> Vec<Output<'a>> {
        self.sections().outputs.keys().filter_map(|name| self.output(name)).collect()
    }

    pub fn output_node(self, name: &str) -> Option<Node> {
        self.sections().outputs.get(name).cloned()
    }

    /// Stacks may give one symbolic name different values, so there may be several.
    fn exporters(self, name: &Value) -> impl Iterator<Item = Output<'a>> {
        let here = &self.stack().root;
        let is_in_reach = move |output: &Output<'_>| {
            output.scope.index != self.index && output.scope.stack().root.may_share_environment(here)
        };
        self.side.exports_named(name).filter(is_in_reach)
    }

    /// The output of this app that an import of `name` here would read. Of several, one that changes.
    pub fn exporter(self, name: &Value) -> Option<Output<'a>> {
        self.exporters(name).reduce(|first, other| if first.changes() { first } else { other })
    }

    pub(super) fn import(self, name: &Value) -> Value {
        let is_ambiguous = self.exporters(name).nth(1).is_some();
        match self.exporter(name) {
            Some(output) if !is_ambiguous => {
                return output.read_through(|| format!("export {name} changes")).after_steps(name.trail());
            }
            Some(output) if output.changes() => {
                let cause = format!("export {name} may be that of {}, which changes", output.scope.stack().root.name);
                return Value::moved(format!("export {name}, after the deployment"), false, vec![Step::says(cause)]);
            }
            _ => {}
        }
        let root = &self.stack().root;
        let deployed =
            self.side.previous.unwrap_or(self.side).app.exports.get(&(root.account.clone(), root.region.clone()));
        match deployed.zip(name.as_text()).and_then(|(exports, name)| exports.get(&**name)) {
            Some(value) => Value::text(value.as_str()).after_steps(name.trail()),
            None => Value::call("ImportValue", vec![name.clone()]).derived_from(name),
        }
    }

    /// The output of this app that `Fn::GetStackOutput` with these arguments would read.
    pub fn producer(self, arguments: &Value) -> Option<Output<'a>> {
        let mut wanted = self.stack().root.clone();
        wanted.name = arguments.field("StackName").shown()?;
        wanted.region = arguments.field("Region").shown().or(wanted.region);
        let role = arguments.field("RoleArn");
        if !role.is_absent() {
            wanted.account = role.shown().and_then(|arn| account_of(&arn));
        }
        let is_wanted = |scope: &Scope<'_>| {
            let stack = scope.stack();
            stack.is_root() && stack.root.name == wanted.name && stack.root.may_share_environment(&wanted)
        };
        self.side.all_scopes().find(is_wanted)?.output(arguments.field("OutputName").as_text()?)
    }

    pub(super) fn stack_output(self, arguments: &Value) -> Value {
        let mut value = match self.producer(arguments) {
            Some(output) => {
                output.read_through(|| format!("output {} of {} changes", output.name, output.scope.stack().root.name))
            }
            None => self.read_at_deployment(Value::call("GetStackOutput", vec![arguments.clone()])),
        };
        value.may_lag = true;
        value
    }
}
