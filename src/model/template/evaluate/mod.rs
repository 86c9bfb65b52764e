//! Evaluates one side of a comparison, lazily. The new side knows the old one, and so which values move.

mod conditions;
mod deployed;
mod dynamic;
mod functions;
mod guessed;
mod hidden;
mod inputs;
mod json_string;
mod outputs;
mod resources;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::app::{App, ResourceKey, Stack};
use super::document::{Name, Node, NodeKind};
use super::for_each::{self, Expander};
use super::repeated::{self, Either};
use super::value::{Place, Symbol, Value};
use super::{Template, section};
use crate::model::input::{InputError, MAX_EXPANDED_BYTES, NODE_BYTES};
use crate::model::plan::StackId;
pub use guessed::confirmed;
pub use outputs::Output;
pub use resources::{Fate, Resource};

/// A chain of references through all 500 resources that a stack may have fits several times over.
const MAX_DEPTH: usize = 5_000;
/// A large app may do more work than a small one, but no more than its text accounts for.
const WORK_PER_BYTE: usize = 8;

pub struct Side<'a> {
    pub app: &'a App,
    previous: Option<&'a Side<'a>>,
    /// A parameter that is not given keeps its old value, even if it has a default.
    keeps_parameters: bool,
    states: Vec<State>,
    index: HashMap<Rc<(StackId, Vec<String>)>, usize>,
    exports: OnceCell<outputs::Exports>,
    listing_exports: Cell<bool>,
    ssm_names: dynamic::SsmNames,
    depth: Cell<usize>,
    /// The work that evaluation may still do.
    bytes_left: Cell<usize>,
    /// The first error that stops the whole plan. Evaluation winds down once it is set.
    failure: OnceCell<InputError>,
}

struct State {
    key: Rc<(StackId, Vec<String>)>,
    sections: RefCell<Rc<Sections>>,
    /// `None` marks a value that is being evaluated, which is how cycles show.
    values: RefCell<HashMap<(Section, Name), Option<Value>>>,
    fates: RefCell<HashMap<Name, Rc<Fate>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Section {
    Parameter,
    Condition,
    Resource,
    Output,
}

struct Sections {
    conditions: BTreeMap<Name, Node>,
    resources: BTreeMap<Name, Node>,
    outputs: BTreeMap<Name, Node>,
    /// A transform may define functions and resources that ngplan cannot see.
    has_macros: bool,
    /// So may a loop that is not expanded, or an include.
    has_hidden_resources: bool,
    /// The `Conditions` section, if it has such a loop or an include.
    hidden_conditions: Option<Node>,
}

impl Sections {
    fn of(template: &Template, root: &Node) -> Rc<Self> {
        let named = |name| section(root, name).filter(|(key, _)| !key.starts_with("Fn::")).collect();
        Rc::new(Self {
            conditions: named("Conditions"),
            resources: named("Resources"),
            outputs: named("Outputs"),
            has_macros: template.foreign_transforms().next().is_some(),
            has_hidden_resources: section(&template.root, "Resources").any(|(key, _)| key.starts_with("Fn::")),
            hidden_conditions: match section(root, "Conditions").any(|(key, _)| key.starts_with("Fn::")) {
                true => root.get("Conditions").cloned(),
                false => None,
            },
        })
    }
}

/// One stack of one side.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    side: &'a Side<'a>,
    index: usize,
}

impl<'a> Side<'a> {
    pub fn old(app: &'a App) -> Result<Self, InputError> {
        Self::build(app, None, false)
    }

    pub fn new(app: &'a App, previous: &'a Side<'a>, keeps_parameters: bool) -> Result<Self, InputError> {
        if !app.deployed {
            let mut selected = app.stacks.iter().filter(|stack| stack.selected);
            selected.try_for_each(|stack| stack.template.require_distinct_resources())?;
        }
        Self::build(app, Some(previous), keeps_parameters)
    }

    fn build(app: &'a App, previous: Option<&'a Side<'a>>, keeps_parameters: bool) -> Result<Self, InputError> {
        let state = |stack: &Stack| State {
            key: Rc::new((stack.root.clone(), stack.nested.clone())),
            sections: RefCell::new(Sections::of(&stack.template, &stack.template.root)),
            values: RefCell::default(),
            fates: RefCell::default(),
        };
        let states: Vec<State> = app.stacks.iter().map(state).collect();
        let text_bytes: usize = app.stacks.iter().map(|stack| stack.template.text.len()).sum();
        let side = Self {
            app,
            previous,
            keeps_parameters,
            index: states.iter().enumerate().map(|(index, state)| (state.key.clone(), index)).collect(),
            states,
            exports: OnceCell::new(),
            listing_exports: Cell::new(false),
            ssm_names: dynamic::SsmNames::default(),
            depth: Cell::new(0),
            bytes_left: Cell::new(MAX_EXPANDED_BYTES + WORK_PER_BYTE * text_bytes),
            failure: OnceCell::new(),
        };
        let mut expanded_bytes = 0;
        side.all_scopes().try_for_each(|scope| scope.expand_loops(&mut expanded_bytes))?;
        side.all_scopes().for_each(Scope::evaluate_conditions);
        side.finish().map(|()| side)
    }

    pub fn previous_app(&self) -> Option<&'a App> {
        self.previous.map(|previous| previous.app)
    }

    fn all_scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        (0..self.states.len()).map(|index| Scope { side: self, index })
    }

    /// The stacks that exist: a nested stack whose Condition is false does not.
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        self.all_scopes().filter(|scope| scope.exists())
    }

    fn scope(&self, key: &(StackId, Vec<String>)) -> Option<Scope<'_>> {
        self.index.get(key).map(|&index| Scope { side: self, index })
    }

    pub fn resource(&self, key: &ResourceKey) -> Option<Resource<'_>> {
        self.scope(&key.stack).filter(|scope| scope.exists())?.resource(&key.logical_id)
    }

    /// The resource that `value` is the `Ref` or an attribute of.
    pub fn resource_behind(&self, value: &Value) -> Option<Resource<'_>> {
        self.resource(&value.origin.attribute_of.as_ref()?.0)
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.scopes().flat_map(Scope::resources)
    }

    /// Call after evaluating: values are not to be trusted if a limit was hit.
    pub fn finish(&self) -> Result<(), InputError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl<'a> Scope<'a> {
    pub fn stack(self) -> &'a Stack {
        &self.side.app.stacks[self.index]
    }

    fn state(self) -> &'a State {
        &self.side.states[self.index]
    }

    fn sections(self) -> Rc<Sections> {
        self.state().sections.borrow().clone()
    }

    /// The same stack on the old side.
    pub fn previous(self) -> Option<Scope<'a>> {
        self.side.previous?.scope(&self.state().key).filter(|scope| scope.exists())
    }

    /// The resource in the parent stack that makes this one.
    pub fn parent(self) -> Option<Resource<'a>> {
        let (logical_id, above) = self.stack().nested.split_last()?;
        self.side.scope(&(self.stack().root.clone(), above.to_vec()))?.resource(logical_id)
    }

    fn exists(self) -> bool {
        self.stack().is_root() || self.parent().is_some_and(|parent| parent.scope.exists())
    }

    pub fn place(self, line: u32) -> Place {
        Place { file: self.stack().template.file.clone(), line }
    }

    fn expand_loops(self, bytes: &mut usize) -> Result<(), InputError> {
        let template = &self.stack().template;
        if template.text.contains(for_each::PREFIX) {
            // Items become parts of names, which are printed, so a NoEcho list counts as not known.
            let collection = |node: &Node| {
                let list =
                    Some(self.evaluate(node)).filter(|list| list.is_literal() && self.spend(list.bytes, node.line))?;
                list.as_list()?.iter().map(|item| item.as_text().cloned()).collect()
            };
            let root = Expander { file: &template.file, collection: &collection, bytes }.expand(&template.root);
            let root = self.side.finish().and(root)?;
            self.state().sections.replace(Sections::of(template, &root));
        }
        Ok(())
    }

    pub fn evaluate(self, node: &Node) -> Value {
        let side = self.side;
        if side.depth.get() > MAX_DEPTH {
            let problem = format!("references are chained past the limit of {MAX_DEPTH} levels");
            self.fail(self.error(node.line, problem, "shorten the chain, or break the loop in it"));
        }
        if !self.spend(NODE_BYTES + node.text().map_or(0, |text| text.len()), node.line) {
            return Value::absent();
        }
        side.depth.set(side.depth.get() + 1);
        let open_loop = node.entries().iter().find(|(key, _)| key.text.starts_with(for_each::PREFIX));
        let mut value = match (&node.kind, node.function()) {
            _ if let Some((key, node)) = open_loop => {
                Value::symbol(Symbol::Invalid(for_each::unknown_list(&self.stack().template.file, key, node)))
            }
            _ if let Some(Either { key, first, second }) = node.as_either() => {
                Value::choice(self.repeated(key, node.line), self.evaluate(first), self.evaluate(second))
            }
            (_, Some((name, argument))) => self.function(name, argument),
            (NodeKind::Null, _) => Value::absent(),
            (NodeKind::Scalar(_), _) if node.is_null() => Value::absent(),
            (NodeKind::Scalar(scalar), _) => {
                self.with_dynamic_references(Value::text(scalar.value()).written_as(scalar))
            }
            (NodeKind::List(items), _) => Value::list(items.iter().map(|item| self.evaluate(item))),
            (NodeKind::Map(map), _) => Value::map(map.iter().map(|(k, v)| (k.value(), self.evaluate(v)))),
        };
        side.depth.set(side.depth.get() - 1);
        if value.bytes > MAX_EXPANDED_BYTES {
            self.fail(InputError::too_large(&self.stack().template.file, node.line, "a value grows"));
            return Value::absent();
        }
        value.origin.place = Some(self.place(node.line));
        value
    }

    /// Counts work against the limit, and says whether to go on.
    fn spend(self, bytes: usize, line: u32) -> bool {
        let side = self.side;
        side.bytes_left.set(side.bytes_left.get().saturating_sub(bytes));
        if side.bytes_left.get() == 0 && side.failure.get().is_none() {
            self.fail(InputError::too_large(&self.stack().template.file, line, "evaluating the template takes it"));
        }
        side.failure.get().is_none()
    }

    /// Computes a named value once. `None` means that it depends on itself.
    fn memoized(self, section: Section, name: &Name, compute: impl FnOnce() -> Value) -> Option<Value> {
        let (values, key) = (&self.state().values, (section, name.clone()));
        if let Some(known) = values.borrow().get(&key) {
            return known.clone();
        }
        values.borrow_mut().insert(key.clone(), None);
        // A value that shares its parts is cheap to make, but is compared and printed in full.
        let value = Some(compute());
        let line = |value: &Value| value.origin.place.as_ref().map_or(1, |place| place.line);
        let value = value.filter(|value| self.spend(value.bytes, line(value))).unwrap_or_else(Value::absent);
        values.borrow_mut().insert(key, Some(value.clone()));
        Some(value)
    }

    fn fail(self, error: InputError) {
        self.side.failure.get_or_init(|| error);
    }

    fn error(self, line: u32, problem: impl Into<String>, remedy: &str) -> InputError {
        InputError::new(&self.stack().template.file, problem, remedy).at(line)
    }

    /// Stands for CloudFormation's choice between a repeated key's values. That is a mistake if a nodegroup of the new
    /// side reads it, and merely unknown anywhere else.
    fn repeated(self, key: &str, line: u32) -> Value {
        Value::symbol(Symbol::Invalid(repeated::error(&self.stack().template.file, key, line)))
    }

    fn invalid(self, line: u32, problem: impl Into<String>, remedy: &str) -> Value {
        Value::symbol(Symbol::Invalid(self.error(line, problem, remedy)))
    }
}
