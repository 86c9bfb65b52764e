//! A resource of one side: its properties, and how it compares with the same resource on the old side.

use std::rc::Rc;

use super::fate::Fate;
use super::scope::Scope;
use super::side::{Section, Side};
use crate::model::plan::Address;
use crate::model::template::app::ResourceKey;
use crate::model::template::compare::{differences, launch_template};
use crate::model::template::document::{Name, Node};
use crate::model::template::value::{Function, Movement, Step, Value};

/// A resource whose Condition is not false.
#[derive(Clone)]
pub struct Resource<'a> {
    pub scope: Scope<'a>,
    pub logical_id: Name,
    pub node: Node,
}

impl Side<'_> {
    pub fn resource(&self, key: &ResourceKey) -> Option<Resource<'_>> {
        self.scope(&key.stack).filter(|scope| scope.exists())?.resource(&key.logical_id)
    }

    pub fn resource_at(&self, address: &Address) -> Option<Resource<'_>> {
        let stack = Rc::new((address.stack.clone(), address.nested.clone()));
        self.resource(&ResourceKey { stack, logical_id: address.logical_id.as_str().into() })
    }

    /// The resource that `value` is the `Ref` or an attribute of.
    pub fn resource_behind(&self, value: &Value) -> Option<Resource<'_>> {
        let (key, _) = value.origin.attribute_of.as_deref()?;
        self.resource(key)
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.scopes().flat_map(Scope::resources)
    }
}

impl<'a> Scope<'a> {
    pub fn resource(self, logical_id: &str) -> Option<Resource<'a>> {
        let sections = self.sections();
        let (logical_id, node) = sections.resources.get_key_value(logical_id)?;
        if self.resource_condition(logical_id, node).as_bool() == Some(false) {
            return None;
        }
        Some(Resource { scope: self, logical_id: logical_id.clone(), node: node.clone() })
    }

    pub fn resources(self) -> Vec<Resource<'a>> {
        self.sections().resources.keys().filter_map(|logical_id| self.resource(logical_id)).collect()
    }

    fn resource_condition(self, logical_id: &str, node: &Node) -> Value {
        let condition = self.condition_of(node);
        // Where a deployed condition is only a guess, the stack's list of resources shows whether it was true.
        if condition.calls(&Function::Damaged) && self.side.app.deployed {
            return Value::boolean(self.stack().physical_ids.contains_key(logical_id));
        }
        condition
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

    /// Either true, or the symbol that decides whether the resource exists.
    pub fn condition(&self) -> Value {
        let own = self.scope.resource_condition(&self.logical_id, &self.node);
        match self.scope.parent().map(|parent| parent.condition()) {
            Some(of_stack) if !of_stack.known => Value::call("And", vec![of_stack, own]),
            _ => own,
        }
    }

    pub fn properties(&self) -> Value {
        self.scope.memoized(Section::Resource, &self.logical_id, || self.compute_properties())
    }

    fn compute_properties(&self) -> Value {
        match self.node.get("Properties").map(|node| self.scope.evaluate(node)) {
            Some(properties) if !properties.is_absent() => self.as_deployed(properties),
            _ => Value::map([]).or_place(&Some(self.scope.place(self.node.line))),
        }
    }

    /// The resource on the old side that has the same logical id and type.
    pub fn previous(&self) -> Option<Resource<'a>> {
        self.scope.previous()?.resource(&self.logical_id).filter(|old| old.type_name() == self.type_name())
    }

    /// The one of `others` that this resource means by `name`. One under the same root stack comes first, and then one
    /// in the same account and region.
    pub fn nearest<'b, 'c>(
        &self,
        others: &'b [Resource<'c>],
        name: &Value,
        name_of: impl Fn(&Resource<'c>) -> Value,
    ) -> Option<&'b Resource<'c>> {
        let own_root = &self.scope.stack().root;
        let mut in_same_environment = None;
        for other in others.iter().filter(|other| name_of(other).same(name)) {
            let root = &other.scope.stack().root;
            if root == own_root {
                return Some(other);
            }
            // Each stack has parameters of its own, so between stacks only a known name counts.
            if in_same_environment.is_none() && name.known && root.may_share_environment(own_root) {
                in_same_environment = Some(other);
            }
        }
        in_same_environment
    }

    pub fn fate(&self) -> Rc<Fate> {
        let fates = &self.scope.state().fates;
        if let Some(fate) = fates.borrow().get(&self.logical_id) {
            return fate.clone();
        }
        // If a cycle of references leads back here while the fate is computed, it finds the resource unchanged.
        fates.borrow_mut().insert(self.logical_id.clone(), Rc::default());
        let fate = Rc::new(self.compute_fate());
        fates.borrow_mut().insert(self.logical_id.clone(), fate.clone());
        fate
    }

    pub fn is_certainly_replaced(&self) -> bool {
        self.fate().replaced.as_ref().is_some_and(|movement| movement.certain)
    }

    fn compute_fate(&self) -> Fate {
        let is_on_old_side = self.scope.side.previous.is_none();
        if is_on_old_side {
            return Fate::default();
        }
        let Some(old) = self.previous() else { return Fate::of_new_resource() };
        let differences = differences("", &old.properties(), &self.properties());
        Fate::of_existing_resource(&self.logical_id, self.type_name(), differences)
    }

    /// Why a launch template gets a new version, if it does.
    pub fn new_version(&self) -> Option<Movement> {
        // The answer is cached because many nodegroups may share a launch template, and each asks more than once.
        let fate = self.fate();
        if let Some(cached) = fate.new_version.get() {
            return cached.clone();
        }
        let by_edit = launch_template::new_version(&self.logical_id, &fate.differences);
        let movement = by_edit.or_else(|| self.new_version_by_stack_tag());
        fate.new_version.get_or_init(|| movement).clone()
    }

    fn new_version_by_stack_tag(&self) -> Option<Movement> {
        let changed_tags = differences("", &self.scope.previous()?.stack_tags(), &self.scope.stack_tags());
        let tag = changed_tags.first()?;
        let step = Step::edit(format!("stack tag {}", tag.dotted_path()), &tag.before, &tag.after);
        let cause = vec![step, launch_template::may_get_a_version(&self.logical_id)];
        Some(Movement { certain: false, cause, place: Some(self.scope.place(self.node.line)), tags_only: false })
    }
}
