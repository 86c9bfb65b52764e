//! Who makes a request, and where.

use std::sync::Arc;

/// An account and a region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Environment {
    pub account: Arc<str>,
    pub region: Arc<str>,
}

impl Environment {
    pub fn new(account: &str, region: &str) -> Self {
        Self { account: account.into(), region: region.into() }
    }

    pub(crate) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{}:{resource}", self.region, self.account)
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self::new("111122223333", "eu-west-1")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The program under test. Faults and hooks apply to it alone.
    Client,
    /// A resource handler, during a stack operation.
    CloudFormation,
    /// A test helper, standing in for the user or a colleague.
    SomeoneElse,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub environment: Environment,
    /// The ARN of the assumed role; `None` for the account's own user.
    pub role: Option<String>,
    pub origin: Origin,
}

impl Caller {
    /// The program under test, with the account's own credentials.
    pub fn client(environment: Environment) -> Self {
        Self { environment, role: None, origin: Origin::Client }
    }

    pub fn arn(&self) -> String {
        let account = &self.environment.account;
        match self.role.as_deref().and_then(|arn| arn.rsplit('/').next()) {
            Some(role) => format!("arn:aws:sts::{account}:assumed-role/{role}/simulated"),
            None => format!("arn:aws:iam::{account}:user/simulated"),
        }
    }
}

impl Default for Caller {
    fn default() -> Self {
        Self::client(Environment::default())
    }
}
