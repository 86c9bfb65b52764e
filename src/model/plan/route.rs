//! Who makes a plan's calls, and in which order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// CloudFormation makes the calls, in consecutive deployments
    #[default]
    Stack,
    /// ngplan calls EKS itself
    Direct,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Order {
    /// Config that helps a roll goes before it; config that shrinks or evicts goes after it
    #[default]
    Auto,
    /// All config goes before the roll
    ConfigFirst,
    /// All config goes after the roll
    VersionFirst,
}
