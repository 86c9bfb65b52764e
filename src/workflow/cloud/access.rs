//! Where, and as whom, a call is made.

use serde::Deserialize;

/// The default is the user's own region and credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub region: Option<String>,
    pub role: Option<Role>,
}

impl Access {
    /// The user's own credentials.
    pub fn own(region: Option<String>) -> Self {
        Self { region, role: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Role {
    pub arn: String,
    pub external_id: Option<String>,
    pub session: Session,
}

/// A cloud assembly's `assumeRoleAdditionalOptions`, which are named as in AssumeRole.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Session {
    pub role_session_name: Option<String>,
    pub external_id: Option<String>,
    pub duration_seconds: Option<i32>,
    pub source_identity: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Vec<SessionPolicy>,
    pub tags: Vec<SessionTag>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct SessionPolicy {
    pub arn: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SessionTag {
    pub key: String,
    pub value: String,
}
