//! Conditions and mappings that an include or a macro may add. They are unknown, not missing.

use super::Scope;
use crate::model::template::document::{Name, Node, NodeKind};
use crate::model::template::value::{Step, Value};

impl Scope<'_> {
    /// What may add entries to `map`: its own includes and loops, and the template's macros. `None` if nothing can.
    pub(super) fn makers_of(self, map: Option<&Node>) -> Option<Value> {
        let template = &self.stack().template;
        let mut makers = Vec::new();
        // AWS::Serverless and AWS::SecretsManager add nothing that a template can name.
        if template.foreign_transforms().any(|name| !name.starts_with("AWS::S")) {
            makers.extend(template.root.get("Transform").cloned());
        }
        makers.extend(template.root.get("Fn::Transform").cloned());
        for entry in map.map_or(&[][..], Node::entries) {
            if entry.0.text.starts_with("Fn::") {
                let line = entry.1.line;
                makers.push(Node { kind: NodeKind::Map([entry.clone()].into_iter().collect()), line });
            }
        }
        if makers.is_empty() {
            return None;
        }
        Some(Value::list(makers.iter().map(|maker| self.evaluate(maker))))
    }

    pub(super) fn makers_of_conditions(self) -> Option<Value> {
        self.makers_of(self.sections().hidden_conditions.as_ref())
    }

    /// A condition that cannot be seen may test any parameter. It stays as it was only if they all do.
    pub(super) fn hidden_condition(self, name: &Name, makers: &Value) -> Value {
        let label = format!("condition {name}");
        let Some(old) = self.previous() else { return Value::input(label) };
        let cause = if !old.makers_of_conditions().is_some_and(|old| old.same(makers)) {
            format!("the include or macro that may make condition {name} changes")
        } else if let Some(parameter) = self.changed_parameter(old) {
            format!("parameter {parameter} changes, and condition {name} of an include or macro may test it")
        } else {
            return Value::input(label);
        };
        Value::moved(format!("{label}, after the deployment"), false, vec![Step::says(cause)])
    }

    fn changed_parameter(self, old: Scope<'_>) -> Option<Name> {
        let is_changed = |name: &&Name| match (old.parameter(name), self.parameter(name)) {
            (Some(old), Some(new)) => !old.same(&new),
            _ => false,
        };
        self.stack().template.parameters.keys().find(is_changed).cloned()
    }
}
