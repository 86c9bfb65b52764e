//! Resources: what the deployment does to each, and so what happens to its `Ref` and attributes.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Scope, Section};
use crate::model::plan::Address;
use crate::model::template::app::ResourceKey;
use crate::model::template::compare::{Difference, differences, launch_template, strongest};
use crate::model::template::document::{Name, Node};
use crate::model::template::resource_types::{
    CreateOnly, DEFAULT_VERSION, KnownType, LATEST_VERSION, LAUNCH_TEMPLATE, NESTED_STACK, NODEGROUP,
    changes_when_replaced, is_tag_property, known_type, stable_type,
};
use crate::model::template::value::{Function, Movement, Step, Symbol, Value};

/// A resource whose Condition is not false.
#[derive(Clone)]
pub struct Resource<'a> {
    pub scope: Scope<'a>,
    pub logical_id: Name,
    pub node: Node,
}

/// What the deployment does to a resource of the new side.
#[derive(Default)]
pub struct Fate {
    pub created: bool,
    pub differences: Vec<Difference>,
    /// It is certain only if the resource is surely replaced. Otherwise it may be, or may get new attributes.
    pub replaced: Option<Movement>,
    new_version: OnceCell<Option<Movement>>,
}

/// What one difference does to a resource, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Replaces,
    MayReplace,
    MayChangeAttributes,
}

impl<'a> Scope<'a> {
    pub fn resource(self, logical_id: &str) -> Option<Resource<'a>> {
        let sections = self.sections();
        let (logical_id, node) = sections.resources.get_key_value(logical_id)?;
        let exists = self.resource_guard(logical_id, node).as_bool() != Some(false);
        exists.then(|| Resource { scope: self, logical_id: logical_id.clone(), node: node.clone() })
    }

    /// Where a deployed condition is only a guess, the stack's list of resources tells how it fell.
    fn resource_guard(self, logical_id: &str, node: &Node) -> Value {
        let guard = self.guard(node);
        if guard.calls(&Function::Damaged) && self.side.app.deployed {
            return Value::boolean(self.stack().physical_ids.contains_key(logical_id));
        }
        guard
    }

    pub fn resources(self) -> Vec<Resource<'a>> {
        self.sections().resources.keys().filter_map(|logical_id| self.resource(logical_id)).collect()
    }

    pub(super) fn attribute(self, logical_id: &str, attribute: Option<&str>, line: u32) -> Value {
        if let Some(resource) = self.resource(logical_id) {
            return resource.attribute(attribute);
        }
        let sections = self.sections();
        // A shell's `${NAME:-default}` in user data gets here, and only its first word is a name.
        let name = logical_id.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let more = if name == logical_id { "" } else { "..." };
        if sections.resources.contains_key(logical_id) {
            let problem = format!("`{logical_id}` is used, but its Condition is false");
            self.invalid(line, problem, "guard the use with `Fn::If`, or set the parameters that the Condition reads")
        } else if sections.has_macros || sections.has_hidden_resources {
            Value::input(format!("{logical_id}.{}", attribute.unwrap_or("Ref")))
        } else {
            self.invalid(
                line,
                format!("no parameter or resource is named `{name}{more}`"),
                "declare it, or fix the name",
            )
        }
    }
}

impl<'a> Resource<'a> {
    pub fn key(&self) -> ResourceKey {
        ResourceKey { stack: self.scope.state().key.clone(), logical_id: self.logical_id.clone() }
    }

    pub fn address(&self) -> Address {
        let stack = self.scope.stack();
        Address { stack: stack.root.clone(), nested: stack.nested.clone(), logical_id: self.logical_id.to_string() }
    }

    pub fn type_name(&self) -> &str {
        self.node.get_text("Type").map_or("", |name| name)
    }

    pub fn construct_path(&self) -> Option<String> {
        self.node.get("Metadata")?.get_text("aws:cdk:path").map(ToString::to_string)
    }

    pub fn physical_id(&self) -> Option<&'a str> {
        self.scope.stack().physical_ids.get(&*self.logical_id).map(String::as_str)
    }

    /// True, or the symbol that decides whether it exists.
    pub fn condition(&self) -> Value {
        let own = self.scope.resource_guard(&self.logical_id, &self.node);
        match self.scope.parent().map(|parent| parent.condition()) {
            Some(outer) if !outer.known => Value::call("And", vec![outer, own]),
            _ => own,
        }
    }

    pub fn properties(&self) -> Value {
        let compute = || match self.node.get("Properties").map(|node| self.scope.evaluate(node)) {
            Some(properties) if !properties.is_absent() => self.as_deployed(properties),
            _ => Value::map([]).or_place(&Some(self.scope.place(self.node.line))),
        };
        self.scope.memoized(Section::Resource, &self.logical_id, compute).unwrap_or_else(|| Value::input("a cycle"))
    }

    pub fn previous(&self) -> Option<Resource<'a>> {
        self.scope.previous()?.resource(&self.logical_id).filter(|old| old.type_name() == self.type_name())
    }

    /// The one of `others` that this resource means by `name`: in its own stack, or else in its environment.
    /// Between stacks only a known name counts, since each has parameters of its own.
    pub fn nearest<'b, 'c>(
        &self,
        others: &'b [Resource<'c>],
        name: &Value,
        name_of: impl Fn(&Resource<'c>) -> Value,
    ) -> Option<&'b Resource<'c>> {
        let here = &self.scope.stack().root;
        let named = || others.iter().filter(|other| name_of(other).same(name));
        let is_nearby = |other: &&Resource<'_>| name.known && other.scope.stack().root.may_share_environment(here);
        named().find(|other| other.scope.stack().root == *here).or_else(|| named().find(is_nearby))
    }

    /// The stack that this resource nests, if its template was found.
    pub fn nested_stack(&self) -> Option<Scope<'a>> {
        let stack = self.scope.stack();
        let path = stack.nested.iter().cloned().chain([self.logical_id.to_string()]).collect();
        self.scope.side.scope(&(stack.root.clone(), path))
    }

    pub fn fate(&self) -> Rc<Fate> {
        let fates = &self.scope.state().fates;
        if let Some(fate) = fates.borrow().get(&self.logical_id) {
            return fate.clone();
        }
        // A resource that a cycle leads back to sees itself unchanged.
        fates.borrow_mut().insert(self.logical_id.clone(), Rc::default());
        let fate = Rc::new(match self.previous() {
            _ if self.scope.side.previous.is_none() => Fate::default(),
            None => Fate { created: true, ..Fate::default() },
            Some(old) => {
                let differences = differences("", &old.properties(), &self.properties());
                Fate { replaced: self.replacement(&differences), differences, ..Fate::default() }
            }
        });
        fates.borrow_mut().insert(self.logical_id.clone(), fate.clone());
        fate
    }

    fn replacement(&self, differences: &[Difference]) -> Option<Movement> {
        if differences.is_empty() {
            return None;
        }
        let is_stable = stable_type(self.type_name()).is_some();
        let create_only: Vec<_> = known_type(self.type_name()).into_iter().flat_map(KnownType::create_only).collect();
        let effects = differences.iter().filter_map(|difference| {
            let effect = create_only.iter().filter_map(|property| effect_through(property, difference)).min();
            // Deeper down, `tags` may be anything, such as the filter of a lookup.
            let is_own_tag = difference.path.first().is_some_and(|name| is_tag_property(name));
            if effect.is_none() && (is_stable || is_own_tag) {
                return None;
            }
            Some((effect.unwrap_or(Effect::MayChangeAttributes), difference))
        });
        let (effect, difference) = effects.min_by_key(|(effect, _)| *effect)?;
        let outcome = match effect {
            Effect::Replaces => "is replaced",
            Effect::MayReplace => "may be replaced",
            Effect::MayChangeAttributes => "may get new attributes",
        };
        let mut cause = difference.cause_in(&self.logical_id);
        if !is_stable {
            // A resource of any other type may hold secrets that ngplan cannot recognise.
            cause = cause.iter().map(Step::without_values).collect();
        }
        cause.push(Step::says(format!("{} {outcome}", self.logical_id)));
        Some(Movement { certain: effect == Effect::Replaces, cause, place: difference.place.clone(), tags_only: false })
    }

    /// Why a launch template gets a new version, if it does.
    pub fn new_version(&self) -> Option<Movement> {
        // Many nodegroups may share a launch template, and each asks more than once.
        let fate = self.fate();
        if let Some(known) = fate.new_version.get() {
            return known.clone();
        }
        let found = launch_template::new_version(&self.logical_id, &fate.differences);
        let found = found.or_else(|| self.new_version_by_stack_tag());
        fate.new_version.get_or_init(|| found).clone()
    }

    fn new_version_by_stack_tag(&self) -> Option<Movement> {
        let changed = differences("", &self.scope.previous()?.stack_tags(), &self.scope.stack_tags());
        let tag = changed.first()?;
        let step = Step::edit(format!("stack tag {}", tag.dotted_path()), &tag.before, &tag.after);
        let cause = vec![step, launch_template::outcome(&self.logical_id, false)];
        Some(Movement { certain: false, cause, place: Some(self.scope.place(self.node.line)), tags_only: false })
    }

    /// `None` is `Ref`.
    pub fn attribute(&self, attribute: Option<&str>) -> Value {
        if self.type_name() == NESTED_STACK
            && let Some(name) = attribute.and_then(|attribute| attribute.strip_prefix("Outputs."))
            && let Some(output) = self.nested_stack().and_then(|nested| nested.output(name))
        {
            return output.read_through(|| format!("output {name} of {} changes", self.logical_id));
        }
        let id_attribute = stable_type(self.type_name()).and_then(|stable| stable.id_attribute);
        let attribute = attribute.filter(|&attribute| Some(attribute) != id_attribute);
        let mut value = self.own_attribute(attribute);
        value.origin.attribute_of = Some(Rc::new((self.key(), attribute.map(Name::from))));
        value
    }

    fn own_attribute(&self, attribute: Option<&str>) -> Value {
        let (stable, fate) = (stable_type(self.type_name()), self.fate());
        let named_by = match attribute {
            None => stable.and_then(|stable| stable.named_by),
            Some(name @ ("ClusterName" | "NodegroupName")) if self.type_name() == NODEGROUP => Some(name),
            Some(_) => None,
        };
        let name = || named_by.map(|path| self.properties().at(path)).filter(|name| !name.may_be_absent());
        let is_version =
            self.type_name() == LAUNCH_TEMPLATE && matches!(attribute, Some(LATEST_VERSION | DEFAULT_VERSION));
        let label = attribute.map_or_else(|| self.logical_id.to_string(), |name| format!("{}.{name}", self.logical_id));
        let moved = |label, movement| Value::symbol(Symbol::Moved { label, movement });

        if fate.created {
            let cause = vec![Step::says(format!("{} is created", self.logical_id))];
            let place = Some(self.scope.place(self.node.line));
            let movement = Movement { certain: stable.is_some(), cause, place, tags_only: false };
            return name().unwrap_or_else(|| moved(label, movement));
        }
        if let Some(movement) = &fate.replaced {
            let certain = movement.certain && changes_when_replaced(self.type_name(), attribute);
            return moved(format!("{label}, after the deployment"), Movement { certain, ..movement.clone() });
        }
        if is_version
            && attribute == Some(LATEST_VERSION)
            && let Some(movement) = self.new_version()
        {
            return moved(format!("a new version of {}", self.logical_id), movement);
        }
        let deployed = self.previous().unwrap_or_else(|| self.clone()).physical_id().filter(|_| attribute.is_none());
        deployed.map(Value::text).or_else(name).unwrap_or_else(|| {
            let distinct = stable.is_some() && !is_version && self.type_name() != NODEGROUP;
            Value::symbol(Symbol::Attribute { resource: self.key(), attribute: attribute.map(Name::from), distinct })
        })
    }
}

/// What a difference does by way of one create-only property. `None` if it leaves that property alone.
fn effect_through(property: &CreateOnly, difference: &Difference) -> Option<Effect> {
    let mut names = property.path.split('.');
    if !difference.path.iter().zip(&mut names).all(|(changed, name)| name == "*" || **changed == *name) {
        return None;
    }
    let mut certain = difference.certain && property.always_replaces;
    // The difference may be above the property, and then it counts only if the property differs too.
    let (mut before, mut after) = (difference.before.clone(), difference.after.clone());
    for name in names {
        if name == "*" {
            // Whether a list that gains or loses items counts as a change to their properties is not established.
            return Some(Effect::MayReplace);
        }
        (before, after) = (before.field(name), after.field(name));
        certain &= strongest(&differences(name, &before, &after))?.certain;
    }
    Some(if certain { Effect::Replaces } else { Effect::MayReplace })
}
