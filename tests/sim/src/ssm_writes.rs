//! The calls that change SSM's Parameter Store.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::shape::parse;
use crate::ssm::parameter_arn;
use crate::{ApiError, Environment, World};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PutParameter<'a> {
    name: &'a str,
    value: &'a str,
    #[serde(rename = "Type")]
    kind: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

impl World {
    /// Of every environment.
    pub fn ssm_parameter_arns(&self) -> Vec<&str> {
        self.parameter_store.keys().map(String::as_str).collect()
    }

    pub(crate) fn answer_put_parameter(&mut self, environment: &Environment, input: &Value) -> Answer {
        let PutParameter { name, value, kind, overwrite } = parse(input)?;
        let arn = parameter_arn(environment, name);
        let latest = self.parameter_store.get(&arn).and_then(|versions| versions.last());
        if latest.is_some() && !overwrite {
            let message = "The parameter already exists. To overwrite this value, set the overwrite option to true.";
            return Err(ApiError::new(400, "ParameterAlreadyExists", message));
        }
        match kind.or(latest.map(|latest| latest.kind.to_string())).as_deref() {
            Some("String") => self.within(environment, |world| world.set_ssm_parameter(name, value)),
            Some("StringList") => self.within(environment, |world| world.set_ssm_parameter_list(name, &[value])),
            Some("SecureString") => self.within(environment, |world| world.set_secure_ssm_parameter(name, value)),
            _ => return Err(ApiError::new(400, "ValidationException", "A new parameter needs a valid type.")),
        }
        Ok(json!({"Version": self.parameter_store[&arn].len(), "Tier": "Standard"}))
    }

    pub(crate) fn delete_parameter(&mut self, environment: &Environment, input: &Value) -> Answer {
        let arn = parameter_arn(environment, input["Name"].as_str().unwrap_or_default());
        match self.parameter_store.remove(&arn) {
            Some(_) => Ok(json!({})),
            None => Err(ApiError::new(400, "ParameterNotFound", "")),
        }
    }
}
