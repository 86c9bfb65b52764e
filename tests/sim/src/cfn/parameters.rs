//! Giving a template's parameters their values.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::template::{UNKNOWN, members, texts};
use crate::{Environment, World};

pub(super) const MASK: &str = "****";

pub(super) type Parameters = BTreeMap<String, Parameter>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Parameter {
    pub value: String,
    /// For an SSM-typed parameter, what `value` names.
    pub resolved: Option<String>,
    pub no_echo: bool,
    is_list: bool,
}

impl Parameter {
    pub fn in_template(&self) -> Value {
        let text = self.resolved.as_ref().unwrap_or(&self.value);
        if self.is_list && text != UNKNOWN { text.split(',').map(str::trim).collect() } else { text.as_str().into() }
    }
}

/// As DescribeStacks and DescribeChangeSet show them.
pub(super) fn describe(parameters: &Parameters) -> Option<Vec<Value>> {
    let describe = |(key, parameter): (&String, &Parameter)| {
        let shown = |text: &String| if parameter.no_echo { MASK.to_owned() } else { text.clone() };
        json!({
            "ParameterKey": key,
            "ParameterValue": shown(&parameter.value),
            "ResolvedValue": parameter.resolved.as_ref().map(shown),
        })
    };
    (!parameters.is_empty()).then(|| parameters.iter().map(describe).collect())
}

impl World {
    pub(super) fn bind_parameters(
        &self,
        environment: &Environment,
        declarations: &Value,
        given: &BTreeMap<String, String>,
    ) -> Result<Parameters, String> {
        let extra: Vec<&str> = given.keys().filter(|key| declarations.get(key).is_none()).map(|it| &**it).collect();
        if !extra.is_empty() {
            return Err(format!("Parameters: [{}] do not exist in the template", extra.join(", ")));
        }
        let (mut parameters, mut missing) = (Parameters::new(), Vec::new());
        for (key, declaration) in members(declarations) {
            let Some(value) = given.get(key).map(String::as_str).or(declaration["Default"].as_str()) else {
                missing.push(key.as_str());
                continue;
            };
            let kind = declaration["Type"].as_str().unwrap_or_default();
            let (is_list, allowed) = (kind.contains("List"), &declaration["AllowedValues"]);
            if allowed.is_array() && !is_list && value != UNKNOWN && !texts(allowed).any(|it| it == value) {
                return Err(format!("Parameter '{key}' must be one of AllowedValues"));
            }
            let from_ssm = kind.starts_with("AWS::SSM::Parameter::Value<") && value != UNKNOWN;
            let resolved = from_ssm.then(|| self.ssm_value(environment, value)).transpose()?;
            let no_echo = declaration["NoEcho"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("true"));
            parameters.insert(key.clone(), Parameter { value: value.into(), resolved, no_echo, is_list });
        }
        if missing.is_empty() {
            Ok(parameters)
        } else {
            Err(format!("Parameters: [{}] must have values", missing.join(", ")))
        }
    }
}
