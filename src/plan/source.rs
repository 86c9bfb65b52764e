//! What a plan was made from, and what it is bound to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::StackId;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Source {
    /// Files alone. Such a plan cannot be applied.
    Offline,
    /// Changes to one nodegroup, with no template.
    Update,
    ChangeSet {
        stack_name: String,
        change_set_name: String,
    },
    /// Templates, compared with what is deployed.
    Deployed(Box<Inputs>),
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inputs {
    /// The template, folder or cloud assembly, as it was given.
    pub path: String,
    pub stack_name: Option<String>,
    /// The patterns of `--stacks`.
    pub stacks: Vec<String>,
    /// Given parameters. The value is null for one that is NoEcho or may reach user data.
    pub parameters: BTreeMap<String, Option<String>>,
    pub parameters_file: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub remove_tags: Vec<String>,
    /// Logical ids of nodegroups whose launch template version is taken to change.
    pub expect_roll: Vec<String>,
    pub deploy: DeployOptions,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeployOptions {
    pub capabilities: Vec<String>,
    pub role_arn: Option<String>,
    pub s3_bucket: Option<String>,
    pub disable_rollback: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    #[serde(flatten)]
    pub stack: StackId,
    /// The deployed stack.
    pub stack_arn: Option<String>,
    /// When it was last updated, in seconds since 1970.
    pub updated_at: Option<f64>,
    /// SHA-256 of the old templates, parameters and tags.
    pub old_digest: Option<String>,
    /// SHA-256 of the new templates, parameters and tags.
    pub new_digest: Option<String>,
    /// SHA-256 of the values that the new templates take from SSM, when there are some and all were read.
    pub ssm_digest: Option<String>,
}
