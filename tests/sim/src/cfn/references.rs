//! Dynamic references: `{{resolve:ssm:...}}`, and the two secure kinds that only a handler sees resolved.

use std::collections::BTreeMap;

use serde_json::Value;

use super::definition::{Definition, unknown};
use super::template::{Evaluator, Read, replace_references};
use super::{Resource, schema};
use crate::ssm::ParameterType;
use crate::{Environment, World};

/// The value of each `ssm` reference, by its `NAME` or `NAME:VERSION`.
pub(super) type SsmValues = BTreeMap<String, String>;

impl World {
    /// The value of a parameter that is not secure.
    pub(super) fn ssm_value(&self, environment: &Environment, name: &str) -> Result<String, String> {
        let found = self.find_parameter(environment, name).map_err(|_| not_in_store(name))?;
        if found.kind == ParameterType::SecureString {
            return Err(format!(
                "Parameters [{name}] referenced by template have types not supported by CloudFormation."
            ));
        }
        Ok(found.value)
    }

    /// The present values of the `ssm` references whose names are known before the deployment.
    pub(super) fn ssm_values_in(&self, definition: &Definition) -> Result<SsmValues, String> {
        let mut evaluator = Evaluator::new(definition, &unknown);
        for declared in &definition.resources {
            evaluator.resolve(&definition.declaration(&declared.logical_id)["Properties"])?;
        }
        Ok(self.ssm_values_among(&evaluator.reads, &definition.identity.environment, &SsmValues::new()))
    }

    /// What the `ssm` references among these reads give: the value in `fixed`, or else the present one.
    pub(super) fn ssm_values_among(&self, reads: &[Read], environment: &Environment, fixed: &SsmValues) -> SsmValues {
        let mut values = SsmValues::new();
        for read in reads {
            if let Read::Ssm(name) = read
                && let Some(value) = fixed.get(name).cloned().or_else(|| self.ssm_value(environment, name).ok())
            {
                values.insert(name.clone(), value);
            }
        }
        values
    }

    /// Puts the secrets in the properties that a handler is about to get.
    pub(super) fn reveal_secrets(&self, environment: &Environment, resource: &mut Resource) -> Result<(), String> {
        // A custom resource gets the reference itself. So does a nested stack, which resolves it where it is used.
        if schema::is_custom(&resource.kind) || resource.kind == schema::STACK {
            return Ok(());
        }
        let properties = &mut resource.properties;
        replace_references(properties, "ssm-secure", &mut |name| self.secure_ssm_value(environment, name))?;
        replace_references(properties, "secretsmanager", &mut |reference| self.secret_value(environment, reference))
    }

    fn secure_ssm_value(&self, environment: &Environment, name: &str) -> Result<String, String> {
        let found = self.find_parameter(environment, name).map_err(|_| not_in_store(name))?;
        if found.kind != ParameterType::SecureString {
            return Err(format!("Secure ssm-secure prefix was used for non-secure parameter {name}"));
        }
        Ok(found.value)
    }

    /// The reference is `NAME_OR_ARN:SecretString:JSON_KEY`, and may stop after any part.
    fn secret_value(&self, environment: &Environment, reference: &str) -> Result<String, String> {
        let after_arn_prefix = reference.strip_prefix(&environment.arn("secretsmanager", "secret:"));
        let mut parts = after_arn_prefix.unwrap_or(reference).split(':');
        let name = parts.next().unwrap_or_default();
        let secret = self.secrets.get(&(environment.clone(), name.into()));
        let secret = secret.ok_or("Secrets Manager can't find the specified secret.")?;
        let Some(key) = parts.nth(1).filter(|key| !key.is_empty()) else { return Ok(secret.clone()) };
        let members: Value = serde_json::from_str(secret).map_err(|_| "Could not parse SecretString JSON")?;
        match &members[key] {
            Value::Null => Err("Could not find a value associated with JSONKey in SecretString".into()),
            Value::String(text) => Ok(text.clone()),
            other => Ok(other.to_string()),
        }
    }
}

fn not_in_store(name: &str) -> String {
    format!("Unable to fetch parameters [{name}] from parameter store for this account.")
}
