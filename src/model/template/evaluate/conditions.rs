//! Conditions, in three-valued logic: true, false or a symbol.

use super::{Scope, Section};
use crate::model::template::document::{Name, Node};
use crate::model::template::value::{Step, Value};

impl Scope<'_> {
    /// A cycle is an error even among conditions that no nodegroup reads.
    pub(super) fn evaluate_conditions(self) {
        for (name, node) in &self.sections().conditions {
            self.condition(name, node.line);
        }
    }

    pub fn condition(self, name: &Name, line: u32) -> Value {
        let Some(node) = self.sections().conditions.get(name).cloned() else {
            return self.undeclared_condition(name, line);
        };
        let compute = || {
            let value = self.test(&node);
            let old = self.previous().filter(|old| old.sections().conditions.contains_key(name));
            match old.map(|old| old.condition(name, line)) {
                Some(old) if !old.same(&value) => {
                    let step = Step::edit(format!("condition {name}"), &old, &value);
                    let step = if old.known && value.known { step } else { step.without_values() };
                    let trail = [value.trail(), &[step]].concat();
                    value.after_steps(&trail)
                }
                _ => {
                    let mut unchanged = value;
                    unchanged.origin.trail = None;
                    unchanged
                }
            }
        };
        self.memoized(Section::Condition, name, compute).unwrap_or_else(|| {
            self.fail(self.error(
                line,
                format!("condition `{name}` depends on itself"),
                "break the cycle of Conditions",
            ));
            Value::absent()
        })
    }

    fn undeclared_condition(self, name: &Name, line: u32) -> Value {
        let compute = || match self.makers_of_conditions() {
            Some(makers) => self.hidden_condition(name, &makers),
            None => self.invalid(line, format!("no condition is named `{name}`"), "declare it under `Conditions`"),
        };
        self.memoized(Section::Condition, name, compute).unwrap_or_else(|| Value::input("a cycle"))
    }

    /// The value of the `Condition` key of a resource or an output.
    pub(super) fn guard(self, node: &Node) -> Value {
        let Some(condition) = node.get("Condition") else { return Value::boolean(true) };
        match condition.text() {
            Some(name) => self.condition(name, condition.line),
            None if let Some(either) = condition.as_either() => self.repeated(either.key, condition.line),
            None => Value::boolean(true),
        }
    }

    fn test(self, node: &Node) -> Value {
        let Some(name) = node.get_text("Condition") else { return self.evaluate(node) };
        // Evaluating the name counts this link of the chain against the depth limit.
        self.side.depth.set(self.side.depth.get() + 1);
        let within_limits = !self.evaluate(&Node { line: node.line, ..Node::string(name) }).is_absent();
        let value = if within_limits { self.condition(name, node.line) } else { Value::absent() };
        self.side.depth.set(self.side.depth.get() - 1);
        value
    }

    pub(super) fn equals(self, left: &Node, right: &Node) -> Value {
        let (left, right) = (self.evaluate(left), self.evaluate(right));
        let trail = [left.trail(), right.trail()].concat();
        let value = match left.same(&right) {
            same if same || (left.known && right.known) => Value::boolean(same),
            _ => {
                let mut operands = vec![left.clone(), right.clone()];
                operands.sort_by_key(Value::identity);
                Value::call("Equals", operands)
            }
        };
        self.comparison_as_deployed(value, &left, &right).after_steps(&trail)
    }

    pub(super) fn not(self, operand: &Node) -> Value {
        let operand = self.test(operand);
        let value = operand.as_bool().map_or_else(|| Value::call("Not", vec![operand.clone()]), |b| Value::boolean(!b));
        value.after_steps(operand.trail())
    }

    /// `Fn::Or` when one true operand decides, `Fn::And` when one false operand does.
    pub(super) fn any_or_all(self, decisive: bool, operands: &[Node]) -> Value {
        let mut operands: Vec<Value> = operands.iter().map(|operand| self.test(operand)).collect();
        let trail: Vec<Step> = operands.iter().flat_map(Value::trail).cloned().collect();
        let decided = operands.iter().any(|operand| operand.as_bool() == Some(decisive));
        operands.retain(|operand| operand.as_bool().is_none());
        operands.sort_by_key(Value::identity);
        operands.dedup_by_key(|operand| operand.identity());
        let value = match operands.len() {
            _ if decided => Value::boolean(decisive),
            0 => Value::boolean(!decisive),
            1 => operands.remove(0),
            _ => Value::call(if decisive { "Or" } else { "And" }, operands),
        };
        value.after_steps(&trail)
    }

    /// `Fn::If`. `read` gives the value of a branch.
    pub(super) fn choose(self, name: &Name, line: u32, branches: [&Node; 2], read: fn(Self, &Node) -> Value) -> Value {
        let (condition, [then, otherwise]) = (self.condition(name, line), branches);
        let chosen = match condition.as_bool() {
            Some(holds) => read(self, if holds { then } else { otherwise }),
            None => Value::choice(condition.clone(), read(self, then), read(self, otherwise)),
        };
        chosen.after_steps(condition.trail())
    }
}
