//! What comes from outside a template: parameters, pseudo parameters and stack tags.

use super::{Scope, Section};
use crate::model::arn::partition_of;
use crate::model::template::Parameter;
use crate::model::template::compare::tag_map;
use crate::model::template::document::Name;
use crate::model::template::value::{Step, Value};

impl Scope<'_> {
    pub(super) fn reference(self, name: &Name, line: u32) -> Value {
        if let Some(value) = self.parameter(name) {
            value
        } else if name.starts_with("AWS::") {
            self.pseudo_parameter(name)
        } else {
            self.attribute(name, None, line)
        }
    }

    fn pseudo_parameter(self, name: &str) -> Value {
        let stack = self.stack();
        let partition = stack.root.region.as_deref().and_then(partition_of);
        let known = match name {
            "AWS::NoValue" => return Value::absent(),
            "AWS::AccountId" => stack.root.account.as_deref(),
            "AWS::Region" => stack.root.region.as_deref(),
            "AWS::Partition" => partition.map(|partition| partition.name),
            "AWS::URLSuffix" => partition.map(|partition| partition.url_suffix),
            "AWS::StackName" if stack.named => Some(stack.root.name.as_str()),
            "AWS::StackName" | "AWS::StackId" if !stack.is_root() => {
                return Value::input(format!("{name} of {}", stack.nested.join("/")));
            }
            _ => None,
        };
        known.map_or_else(|| Value::input(name), Value::text)
    }

    pub fn parameter(self, name: &Name) -> Option<Value> {
        let declared = self.stack().template.parameters.get(name)?;
        let compute = || {
            let mut value = self.parameter_text(name, declared);
            if declared.is_from_ssm() {
                value = match self.stack().resolved_parameters.get(&**name) {
                    Some(resolved) => Value::text(resolved.as_str()).derived_from(&value),
                    None => self.ssm_value(value),
                };
            }
            if declared.is_list() {
                value = trimmed(self.split(Value::text(","), value, 0));
            }
            let old = self.previous().and_then(|old| old.parameter(name));
            if declared.no_echo {
                // What was given may be a reference to a secret, with more of the secret around it.
                value.origin.written = None;
            }
            if declared.no_echo || old.as_ref().is_some_and(|old| old.secret) {
                value = value.into_secret();
            }
            match old {
                Some(old) if !old.same(&value) && value.known && value.trail().is_empty() => {
                    let step = Step::edit(format!("parameter {name}"), &old, &value);
                    let shown = self.stack().template.may_show(name);
                    value.after_steps(&[if shown { step } else { step.without_values() }])
                }
                _ => value,
            }
        };
        Some(self.memoized(Section::Parameter, name, compute).unwrap_or_else(|| Value::input("a cycle")))
    }

    /// A parameter as CloudFormation is given it, before its type is applied.
    pub fn parameter_text(self, name: &Name, declared: &Parameter) -> Value {
        let default = || declared.default.clone().map(|text| self.with_dynamic_references(Value::text(text)));
        let unknown = || Value::input(format!("parameter {name}"));
        if let Some(parent) = self.parent() {
            let passed = parent.properties().field("Parameters").field(name);
            return if passed.is_absent() { default().unwrap_or_else(unknown) } else { passed };
        }
        if let Some(given) = self.stack().parameters.get(&**name) {
            return self.with_dynamic_references(Value::text(given.as_str()));
        }
        let kept = || {
            let old = self.previous()?;
            Some(old.parameter_text(name, old.stack().template.parameters.get(name)?))
        };
        let value = match self.side {
            // Only a NoEcho parameter is missing from a deployed stack's, and its default says nothing.
            side if side.app.deployed => None,
            side if side.keeps_parameters => kept().or_else(default),
            _ => default().or_else(kept),
        };
        value.unwrap_or_else(unknown)
    }

    /// The stack's own tags, with those it inherits.
    pub fn stack_tags(self) -> Value {
        let Some(parent) = self.parent() else {
            return Value::strings(&self.stack().tags);
        };
        let (inherited, own) = (parent.scope.stack_tags(), parent.properties().field("Tags"));
        match own.as_list().and_then(tag_map) {
            _ if own.is_absent() => inherited,
            Some(own) if inherited.as_symbol().is_none() => Value::map(
                [inherited, own].iter().flat_map(|tags| tags.keys().into_iter().map(|k| (k.clone(), tags.field(&k)))),
            ),
            _ => Value::call("Tags", vec![inherited, own]),
        }
    }
}

/// CloudFormation trims the items of a list parameter.
fn trimmed(list: Value) -> Value {
    let trim = |item: &Value| match item.as_text() {
        Some(text) if text.trim().len() < text.len() => Value::text(text.trim()).derived_from(item),
        _ => item.clone(),
    };
    list.as_list().map_or_else(|| list.clone(), |items| Value::list(items.iter().map(trim)).derived_from(&list))
}
