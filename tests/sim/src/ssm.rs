//! SSM's Parameter Store.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::Display;

use crate::error::Answer;
use crate::ids::Ids;
use crate::shape::parse;
use crate::{ApiError, Environment, World};

const MAX_NAMES: usize = 10;

/// The versions of each parameter, from version 1, by its ARN.
pub(crate) type ParameterStore = BTreeMap<String, Vec<ParameterVersion>>;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
pub(crate) enum ParameterType {
    String,
    StringList,
    SecureString,
}

#[derive(Clone)]
pub(crate) struct ParameterVersion {
    pub kind: ParameterType,
    pub value: String,
    name: String,
    number: usize,
    written_at: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetParameter<'a> {
    name: &'a str,
    #[serde(default)]
    with_decryption: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetParameters {
    names: Vec<String>,
    #[serde(default)]
    with_decryption: bool,
}

/// Splits `name:3` or `name:label` at the colon. The name may be an ARN, which has five colons of its own.
fn split_selector(query: &str) -> (&str, Option<&str>) {
    let own_colons = if query.starts_with("arn:") { 5 } else { 0 };
    match query.match_indices(':').nth(own_colons) {
        Some((colon, _)) => (&query[..colon], Some(&query[colon + 1..])),
        None => (query, None),
    }
}

pub(crate) fn parameter_arn(environment: &Environment, name: &str) -> String {
    if name.starts_with("arn:") {
        return name.into();
    }
    // AWS's public parameters belong to no account, so every account in the region reads the same ones.
    let account = if name.starts_with("/aws/") { "" } else { &environment.account };
    format!("arn:aws:ssm:{}:{account}:parameter/{}", environment.region, name.trim_start_matches('/'))
}

fn invalid(message: String) -> ApiError {
    ApiError::new(400, "ValidationException", message)
}

fn check_name(query: &str) -> Result<(), ApiError> {
    if query.is_empty() || !query.chars().all(|it| it.is_ascii_alphanumeric() || "_.-/:".contains(it)) {
        return Err(invalid("Parameter name: can only contain letters, numbers and the symbols .-_/".into()));
    }
    Ok(())
}

impl World {
    /// Adds a version of a String parameter. The first is version 1.
    pub fn set_ssm_parameter(&mut self, name: &str, value: &str) {
        self.put_parameter(name, ParameterType::String, value);
    }

    /// Adds a version of a StringList parameter.
    pub fn set_ssm_parameter_list(&mut self, name: &str, items: &[&str]) {
        self.put_parameter(name, ParameterType::StringList, &items.join(","));
    }

    /// Adds a version of a SecureString parameter.
    pub fn set_secure_ssm_parameter(&mut self, name: &str, value: &str) {
        self.put_parameter(name, ParameterType::SecureString, value);
    }

    fn put_parameter(&mut self, name: &str, kind: ParameterType, value: &str) {
        let written_at = self.now();
        let versions = self.parameter_store.entry(parameter_arn(&self.home, name)).or_default();
        let number = versions.len() + 1;
        versions.push(ParameterVersion { kind, value: value.into(), name: name.into(), number, written_at });
    }

    /// Takes a name or an ARN, with or without a version.
    pub(crate) fn find_parameter(&self, environment: &Environment, query: &str) -> Result<ParameterVersion, ApiError> {
        let (name, selector) = split_selector(query);
        let Some(versions) = self.parameter_store.get(&parameter_arn(environment, name)) else {
            let value = cdk_bootstrap_version(name).or_else(|| self.published_release(name));
            // SSM sends this error without a message.
            return value
                .map(|value| always_there(name, value))
                .ok_or_else(|| ApiError::new(400, "ParameterNotFound", ""));
        };
        let found = match selector {
            Some(selector) => versions.iter().find(|version| version.number.to_string() == selector),
            None => versions.last(),
        };
        found.cloned().ok_or_else(|| {
            let message = format!("Systems Manager could not find version {} of {name}.", selector.unwrap_or_default());
            ApiError::new(400, "ParameterVersionNotFound", message)
        })
    }

    pub(crate) fn get_parameter(&self, environment: &Environment, input: &Value) -> Answer {
        let GetParameter { name, with_decryption } = parse(input)?;
        check_name(name.trim())?;
        Ok(json!({"Parameter": self.describe_parameter(environment, name.trim(), with_decryption)?}))
    }

    pub(crate) fn get_parameters(&self, environment: &Environment, input: &Value) -> Answer {
        let GetParameters { names, with_decryption } = parse(input)?;
        if !(1..=MAX_NAMES).contains(&names.len()) {
            return Err(invalid(format!(
                "1 validation error detected: Value at 'names' failed to satisfy constraint: \
                 Member must have length between 1 and {MAX_NAMES}"
            )));
        }
        // The reply is in alphabetical order, not in that of the request.
        let queries: BTreeSet<&str> = names.iter().map(|name| name.trim()).collect();
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for query in queries {
            check_name(query)?;
            match self.describe_parameter(environment, query, with_decryption) {
                Ok(parameter) => found.push(parameter),
                Err(_) => missing.push(query),
            }
        }
        Ok(json!({"Parameters": found, "InvalidParameters": missing}))
    }

    fn describe_parameter(&self, environment: &Environment, query: &str, with_decryption: bool) -> Answer {
        let version = self.find_parameter(environment, query)?;
        let (name, selector) = split_selector(query);
        let value = if version.kind == ParameterType::SecureString && !with_decryption {
            STANDARD.encode(Ids::derived_from((&version.name, version.number)).hex(96))
        } else {
            version.value
        };
        Ok(json!({
            "Name": version.name,
            "Type": version.kind.to_string(),
            "Value": value,
            "Version": version.number,
            "Selector": selector.map(|selector| format!(":{selector}")),
            "LastModifiedDate": self.timestamp(version.written_at),
            "ARN": parameter_arn(environment, name),
            "DataType": "text",
        }))
    }
}

/// Every account counts as bootstrapped for the CDK.
fn cdk_bootstrap_version(name: &str) -> Option<String> {
    if name.starts_with("/cdk-bootstrap/") && name.ends_with("/version") { Some("30".into()) } else { None }
}

fn always_there(name: &str, value: String) -> ParameterVersion {
    ParameterVersion { kind: ParameterType::String, value, name: name.into(), number: 1, written_at: Duration::ZERO }
}
