//! One deployment of a stack, and what it holds back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_with::skip_serializing_none;

use super::address::{Address, LocalAddress, StackId};
use super::drain::Bridge;
use super::shown::Shown;
use crate::model::nodegroup::Property;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Deployment {
    #[serde(flatten)]
    pub stack: StackId,
    /// Empty for a stack's last deployment, which is the user's own template.
    pub holds: Vec<Hold>,
    /// Only a plan with drains has these, and never in a stack's last deployment.
    #[serde(default, skip_serializing_if = "Bridge::is_empty")]
    pub bridge: Bridge,
    /// It upgrades a control plane, which cannot be rolled back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control_plane: bool,
    /// The deployments, counted from 0, that come directly before it.
    pub after: Vec<usize>,
    /// Those of them that it cannot do without.
    pub needs: Vec<usize>,
    pub other_resources: Vec<OtherResource>,
}

/// A cluster whose Kubernetes version changes.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ControlPlane {
    #[serde(flatten)]
    pub address: Address,
    /// Each version is absent when it is not known.
    pub from: Option<String>,
    pub to: Option<String>,
}

/// A nodegroup property that keeps its current value for one deployment.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nested: Vec<String>,
    pub logical_id: String,
    pub property: Property,
    /// Null keeps the property absent. `{"unknown": "..."}` stands for a value that only AWS knows.
    #[schemars(with = "Json")]
    pub value: Shown,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OtherResource {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nested: Vec<String>,
    pub logical_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub construct_path: Option<String>,
    #[serde(rename = "type")]
    pub type_name: String,
    pub action: Action,
    /// It is updated, and is replaced instead if a create-only property turns out to change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_replaced: bool,
    /// It is deleted only from the stack, since its DeletionPolicy keeps it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
}

impl Hold {
    pub fn is_on(&self, address: &Address) -> bool {
        self.logical_id == address.logical_id && self.nested == address.nested
    }
}

impl OtherResource {
    pub fn local(&self) -> LocalAddress {
        LocalAddress { nested: self.nested.clone(), logical_id: self.logical_id.clone() }
    }
}

impl Deployment {
    /// Whether it deploys the user's own template.
    pub fn is_as_written(&self) -> bool {
        self.holds.is_empty() && self.bridge.is_empty()
    }

    pub fn holds(&self, address: &Address, property: &Property) -> bool {
        self.stack == address.stack && self.holds.iter().any(|hold| hold.is_on(address) && hold.property == *property)
    }
}
