//! The parameters that a nested change set does not resolve, because a sibling's output feeds them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::definition::{Definition, unknown};
use super::template::{Evaluator, Read, UNKNOWN, members};
use crate::SiblingOutput;

/// The `{{IntrinsicFunction:...}}` that stands for each such parameter of one stack.
#[derive(Clone, Default)]
pub(super) struct Placeholders(BTreeMap<String, String>);

pub(super) fn reads_of(definition: &Definition, expression: &Value) -> Vec<Read> {
    let mut evaluator = Evaluator::new(definition, &unknown);
    // The real evaluation reports what is wrong with the expression.
    _ = evaluator.evaluate(expression);
    evaluator.reads
}

/// The name and argument of the intrinsic function that an expression calls.
fn call_in(expression: &Value) -> Option<(&str, &Value)> {
    let (name, argument) = members(expression).next()?;
    let is_call = members(expression).count() == 1 && (name == "Ref" || name.starts_with("Fn::"));
    is_call.then_some((name, argument))
}

impl Placeholders {
    /// Those of the child `logical_id`. A parameter that is unresolved here stays so when it is handed down.
    pub fn of_child(&self, parent: &Definition, logical_id: &str, is_changing_stack: impl Fn(&str) -> bool) -> Self {
        let mut child = BTreeMap::new();
        for (key, expression) in members(&parent.declaration(logical_id)["Properties"]["Parameters"]) {
            for read in reads_of(parent, expression) {
                let placeholder = match read {
                    Read::Attribute { resource, name } if is_changing_stack(&resource) => {
                        let stack = &parent.identity.name;
                        ["{{IntrinsicFunction:", stack, "/", &resource, ".", &name, "/Fn::GetAtt}}"].concat()
                    }
                    Read::Parameter(name) if self.0.contains_key(&name) => self.0[&name].clone(),
                    _ => continue,
                };
                child.insert(key.clone(), placeholder);
            }
        }
        Self(child)
    }

    /// The name of the unresolved parameter that `read` reads.
    pub fn parameter_in<'r>(&self, read: &'r Read) -> Option<&'r String> {
        match read {
            Read::Parameter(name) if self.0.contains_key(name) => Some(name),
            _ => None,
        }
    }

    /// Puts the placeholders into the `Parameters` of DescribeChangeSet.
    pub fn show_in(&self, definition: &Definition, parameters: &mut Value) {
        for parameter in parameters.as_array_mut().into_iter().flatten() {
            let key = parameter["ParameterKey"].as_str().unwrap_or_default();
            if let Some(placeholder) = self.0.get(key)
                && !definition.parameters[key].no_echo
            {
                parameter["ParameterValue"] = placeholder.as_str().into();
            }
        }
    }

    /// The value of an expression, with a placeholder for each call that reads an unresolved parameter.
    pub fn overstate(
        &self,
        definition: &Definition,
        expression: &Value,
        form: SiblingOutput,
        evaluate: &dyn Fn(&Value) -> Result<Value, String>,
    ) -> Result<Value, String> {
        let reads = reads_of(definition, expression);
        let Some(parameter) = reads.iter().find_map(|read| self.parameter_in(read)) else {
            return evaluate(expression);
        };
        match (call_in(expression), form) {
            (_, SiblingOutput::SameValue) => return evaluate(expression),
            (Some(_), SiblingOutput::KnownAfterApply) => return Ok(UNKNOWN.into()),
            (Some(("Ref", _)), _) => return Ok(self.0[parameter].as_str().into()),
            (Some((function, _)), _) => return Ok(["{{IntrinsicFunction://", function, "}}"].concat().into()),
            (None, _) => {}
        }
        if let Value::Array(items) = expression {
            let items = items.iter().map(|item| self.overstate(definition, item, form, evaluate));
            return items.filter(|item| !matches!(item, Ok(Value::Null))).collect();
        }
        let mut object = serde_json::Map::new();
        for (key, member) in members(expression) {
            let value = self.overstate(definition, member, form, evaluate)?;
            if !value.is_null() {
                object.insert(key.clone(), value);
            }
        }
        Ok(object.into())
    }

    /// CloudFormation selects from the text of a placeholder as if it were the list, which is then too short.
    pub fn check_selections(&self, definition: &Definition) -> Result<(), String> {
        for declared in &definition.resources {
            self.check_selections_in(definition, &definition.declaration(&declared.logical_id)["Properties"])?;
        }
        for (_, output) in members(&definition.document["Outputs"]) {
            if Evaluator::new(definition, &unknown).includes(output)? {
                self.check_selections_in(definition, &output["Value"])?;
            }
        }
        Ok(())
    }

    fn check_selections_in(&self, definition: &Definition, expression: &Value) -> Result<(), String> {
        let mut evaluator = Evaluator::new(definition, &unknown);
        match call_in(expression) {
            Some(("Fn::If", argument)) => {
                let branch = if evaluator.includes(&json!({"Condition": argument[0]}))? { 1 } else { 2 };
                return self.check_selections_in(definition, &argument[branch]);
            }
            Some(("Fn::Select", argument)) => {
                let index = evaluator.evaluate(&argument[0])?.as_str().and_then(|it| it.parse::<usize>().ok());
                if let (Some(index), Some(length)) = (index, self.length_of(definition, &argument[1]))
                    && index >= length
                {
                    return Err(format!("Template error: Fn::Select cannot select nonexistent value at index {index}"));
                }
            }
            _ => {}
        }
        let items = expression.as_array().into_iter().flatten();
        let mut parts = items.chain(members(expression).map(|(_, member)| member));
        parts.try_for_each(|part| self.check_selections_in(definition, part))
    }

    /// The length of a list that is made from a placeholder. None for any other list.
    fn length_of(&self, definition: &Definition, list: &Value) -> Option<usize> {
        let (delimiter, source) = match call_in(list)? {
            ("Ref", _) => (",", list),
            ("Fn::Split", argument) => (argument[0].as_str()?, &argument[1]),
            _ => return None,
        };
        let ("Ref", Value::String(name)) = call_in(source)? else { return None };
        let text = match self.0.get(name) {
            Some(placeholder) => placeholder,
            None if definition.parameters.get(name)?.value == UNKNOWN => UNKNOWN,
            None => return None,
        };
        Some(text.split(delimiter).count())
    }
}
