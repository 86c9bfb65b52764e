//! Intrinsic functions, parameters and conditions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::{json_string, members};
use crate::Environment;
use crate::cfn::definition::Definition;
use crate::sts::split_role_arn;

/// Stands for a value that only the deployment will tell.
pub const UNKNOWN: &str = "{{changeSet:KNOWN_AFTER_APPLY}}";
const MAX_CONDITION_DEPTH: usize = 64;

type Evaluated<T = Value> = Result<T, String>;

/// Something that a value was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Read {
    Parameter(String),
    Resource(String),
    Attribute { resource: String, name: String },
    Export(String),
    Output { environment: Environment, stack: String, name: String },
    Ssm(String),
}

pub fn is_unknown(value: &Value) -> bool {
    match value {
        Value::String(text) => text == UNKNOWN,
        Value::Array(items) => items.iter().any(is_unknown),
        Value::Object(members) => members.values().any(is_unknown),
        _ => false,
    }
}

/// `AWS::NoValue` evaluates to null, which lists and objects drop.
pub struct Evaluator<'a> {
    definition: &'a Definition,
    /// Answers every read except that of a parameter.
    outside: &'a dyn Fn(&Read) -> Evaluated,
    pub reads: Vec<Read>,
    condition_depth: usize,
}

fn text(value: &Value) -> Evaluated<&str> {
    value.as_str().ok_or_else(|| format!("Template error: expected a string, found {value}"))
}

fn list(value: &Value) -> Evaluated<&[Value]> {
    Ok(value.as_array().ok_or_else(|| format!("Template error: expected a list, found {value}"))?)
}

impl<'a> Evaluator<'a> {
    pub fn new(definition: &'a Definition, outside: &'a dyn Fn(&Read) -> Evaluated) -> Self {
        Self { definition, outside, reads: Vec::new(), condition_depth: 0 }
    }

    /// Evaluates a value, and then the SSM dynamic references in it.
    pub fn resolve(&mut self, expression: &Value) -> Evaluated {
        let mut value = self.evaluate(expression)?;
        self.resolve_ssm_references(&mut value)?;
        Ok(value)
    }

    /// Whether a resource or output exists, going by its `Condition`.
    pub fn includes(&mut self, declaration: &Value) -> Evaluated<bool> {
        declaration["Condition"].as_str().map_or(Ok(true), |name| self.condition(name))
    }

    pub fn evaluate(&mut self, expression: &Value) -> Evaluated {
        match expression {
            Value::Array(items) => {
                let items = items.iter().map(|item| self.evaluate(item));
                items.filter(|item| !matches!(item, Ok(Value::Null))).collect()
            }
            Value::Object(object) => {
                let mut evaluated = Map::new();
                for (name, member) in object {
                    if object.len() == 1 && (name == "Ref" || name.starts_with("Fn::")) {
                        return self.call(name, member);
                    }
                    let value = self.evaluate(member)?;
                    if !value.is_null() {
                        evaluated.insert(name.clone(), value);
                    }
                }
                Ok(evaluated.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }

    fn call(&mut self, function: &str, argument: &Value) -> Evaluated {
        match function {
            "Fn::If" => {
                let branch = if self.condition(text(&argument[0])?)? { 1 } else { 2 };
                return self.evaluate(&argument[branch]);
            }
            "Fn::Sub" => return self.substitute(argument),
            "Fn::FindInMap" => return self.find_in_map(argument),
            _ => {}
        }
        // An `ssm` reference cannot be found once it is encoded.
        let argument = if function == "Fn::Base64" { self.resolve(argument)? } else { self.evaluate(argument)? };
        let picks_from_known_list = function == "Fn::Select" && argument[1].is_array() && !is_unknown(&argument[0]);
        if is_unknown(&argument) && !picks_from_known_list {
            return Ok(UNKNOWN.into());
        }
        match function {
            "Ref" => self.reference(text(&argument)?),
            "Fn::GetAtt" => match &argument {
                Value::String(dotted) => self.variable(dotted),
                parts => self.variable(&super::texts(parts).collect::<Vec<_>>().join(".")),
            },
            "Fn::Join" => {
                let parts: Vec<&str> = list(&argument[1])?.iter().map(text).collect::<Evaluated<_>>()?;
                Ok(parts.join(text(&argument[0])?).into())
            }
            "Fn::Split" => Ok(text(&argument[1])?.split(text(&argument[0])?).collect()),
            "Fn::Select" => {
                let (index, items) = (text(&argument[0])?, list(&argument[1])?);
                let item = index.parse().ok().and_then(|index: usize| items.get(index)).cloned();
                item.ok_or_else(|| {
                    format!("Template error: Fn::Select cannot select nonexistent value at index {index}")
                })
            }
            "Fn::Base64" => Ok(STANDARD.encode(text(&argument)?).into()),
            "Fn::GetAZs" => {
                let region = argument.as_str().filter(|it| !it.is_empty());
                let region = region.unwrap_or(&self.definition.identity.environment.region);
                Ok(["a", "b", "c"].iter().map(|zone| format!("{region}{zone}")).collect())
            }
            "Fn::Cidr" => {
                let count: usize = text(&argument[1])?.parse().map_err(|_| "Template error: bad Fn::Cidr count")?;
                Ok((0..count.min(256)).map(|block| format!("10.0.{block}.0/24")).collect())
            }
            "Fn::ImportValue" => self.read(Read::Export(text(&argument)?.into())),
            "Fn::GetStackOutput" => {
                let own = &self.definition.identity.environment;
                let account = argument["RoleArn"].as_str().and_then(split_role_arn).map_or(&*own.account, |it| it.0);
                self.read(Read::Output {
                    environment: Environment::new(account, argument["Region"].as_str().unwrap_or(&own.region)),
                    stack: text(&argument["StackName"])?.into(),
                    name: text(&argument["OutputName"])?.into(),
                })
            }
            "Fn::Length" => Ok(list(&argument)?.len().to_string().into()),
            "Fn::ToJsonString" => Ok(json_string::render(&argument).into()),
            _ => Err(format!("Template Error: Encountered unsupported function: {function}")),
        }
    }

    fn read(&mut self, read: Read) -> Evaluated {
        let value = (self.outside)(&read);
        self.reads.push(read);
        value
    }

    fn reference(&mut self, name: &str) -> Evaluated {
        let Definition { identity, parameters, options, .. } = self.definition;
        Ok(match name {
            "AWS::NoValue" => Value::Null,
            "AWS::AccountId" => (*identity.environment.account).into(),
            "AWS::Region" => (*identity.environment.region).into(),
            "AWS::Partition" => "aws".into(),
            "AWS::URLSuffix" => "amazonaws.com".into(),
            "AWS::StackName" => identity.name.as_str().into(),
            "AWS::StackId" => identity.id.as_str().into(),
            "AWS::NotificationARNs" => options.notification_arns.clone().into(),
            _ => {
                let Some(parameter) = parameters.get(name) else { return self.read(Read::Resource(name.into())) };
                self.reads.push(Read::Parameter(name.into()));
                parameter.in_template()
            }
        })
    }

    /// `Name` or `Resource.Attribute`.
    fn variable(&mut self, name: &str) -> Evaluated {
        match name.split_once('.') {
            Some((resource, name)) => self.read(Read::Attribute { resource: resource.into(), name: name.into() }),
            None => self.reference(name),
        }
    }

    fn substitute(&mut self, argument: &Value) -> Evaluated {
        let mut rest = text(if argument.is_array() { &argument[0] } else { argument })?;
        let (mut result, mut unknown) = (String::new(), false);
        while let Some((before, (name, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            result += before;
            rest = after;
            if let Some(literal) = name.strip_prefix('!') {
                result.extend(["${", literal, "}"]);
                continue;
            }
            let value = match argument[1].get(name) {
                Some(local) => self.evaluate(local)?,
                None => self.variable(name.trim())?,
            };
            unknown |= is_unknown(&value);
            result += if value.is_null() { "" } else { text(&value)? };
        }
        Ok(if unknown { UNKNOWN.into() } else { (result + rest).into() })
    }

    fn find_in_map(&mut self, argument: &Value) -> Evaluated {
        let mut found = &self.definition.document["Mappings"];
        let mut path = Vec::new();
        for position in 0..3 {
            let key = self.evaluate(&argument[position])?;
            if is_unknown(&key) {
                return Ok(key);
            }
            found = &found[text(&key)?];
            path.push(text(&key)?.to_owned());
        }
        match (found, argument[3].get("DefaultValue")) {
            (Value::Null, Some(default)) => self.evaluate(default),
            (Value::Null, None) => Err(format!("Template error: Unable to get mapping for {}", path.join("::"))),
            _ => Ok(found.clone()),
        }
    }

    fn condition(&mut self, name: &str) -> Evaluated<bool> {
        let expression = self.definition.document["Conditions"].get(name);
        let expression = expression.ok_or_else(|| format!("Template format error: Unresolved condition {name}"))?;
        if self.condition_depth == MAX_CONDITION_DEPTH {
            return Err(format!("Template format error: Circular dependency in condition {name}"));
        }
        self.condition_depth += 1;
        let holds = self.test(expression);
        self.condition_depth -= 1;
        holds
    }

    fn test(&mut self, expression: &Value) -> Evaluated<bool> {
        match members(expression).next().map(|(function, argument)| (function.as_str(), argument)) {
            Some(("Condition", name)) => self.condition(text(name)?),
            Some(("Fn::Equals", pair)) => Ok(self.evaluate(&pair[0])? == self.evaluate(&pair[1])?),
            Some(("Fn::Not", operand)) => Ok(!self.test(&operand[0])?),
            Some(("Fn::And", operands)) => list(operands)?.iter().try_fold(true, |all, it| Ok(all && self.test(it)?)),
            Some(("Fn::Or", operands)) => list(operands)?.iter().try_fold(false, |any, it| Ok(any || self.test(it)?)),
            _ => Ok(self.evaluate(expression)? == "true"),
        }
    }

    fn resolve_ssm_references(&mut self, value: &mut Value) -> Evaluated<()> {
        replace_references(value, "ssm", &mut |name| Ok(text(&self.read(Read::Ssm(name.into()))?)?.into()))
    }
}

/// Replaces each `{{resolve:SERVICE:KEY}}`, at any depth, with what `look_up` gives for its key.
pub fn replace_references(
    value: &mut Value,
    service: &str,
    look_up: &mut dyn FnMut(&str) -> Evaluated<String>,
) -> Evaluated<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| replace_references(item, service, look_up)),
        Value::Object(members) => members.values_mut().try_for_each(|it| replace_references(it, service, look_up)),
        Value::String(string) if string.contains("{{resolve:") => {
            let opening = ["{{resolve:", service, ":"].concat();
            let (mut replaced, mut rest) = (String::new(), string.as_str());
            while let Some((before, inside)) = rest.split_once(&opening)
                && let Some((key, after)) = inside.split_once("}}")
            {
                replaced.extend([before, &look_up(key)?]);
                rest = after;
            }
            *string = if replaced.contains(UNKNOWN) { UNKNOWN.into() } else { replaced + rest };
            Ok(())
        }
        _ => Ok(()),
    }
}
