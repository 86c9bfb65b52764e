//! EKS calls and their arguments.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::nodegroup::{LaunchTemplate, Property, Settings, TaintKey};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    #[serde(flatten)]
    pub request: Request,
    /// The changed properties that it carries.
    pub properties: Vec<Property>,
    /// The deployment that makes it, counted from 0. Absent when ngplan makes it.
    pub deployment: Option<usize>,
}

/// Arguments that are not known while planning are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "api", content = "arguments")]
pub enum Request {
    UntagResource { keys: Vec<String> },
    TagResource { tags: BTreeMap<String, String> },
    UpdateNodegroupConfig(Box<ConfigRequest>),
    UpdateNodegroupVersion(VersionRequest),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigRequest {
    /// Labels and taints to add or update, sizes to set, and whole blocks.
    pub set: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remove_labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remove_taints: Vec<TaintKey>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VersionRequest {
    pub version: Option<String>,
    pub release_version: Option<String>,
    pub launch_template: Option<LaunchTemplate>,
    pub force: bool,
}

impl Request {
    pub fn api(&self) -> &'static str {
        self.into()
    }

    pub fn rolls(&self) -> bool {
        matches!(self, Self::UpdateNodegroupVersion(_))
    }

    pub fn is_tagging(&self) -> bool {
        matches!(self, Self::TagResource { .. } | Self::UntagResource { .. })
    }
}

impl Call {
    pub fn resizes(&self) -> bool {
        self.properties.contains(&Property::ScalingConfig)
    }

    /// False for a call that CloudFormation makes during a deployment.
    pub fn is_made_by_ngplan(&self) -> bool {
        self.deployment.is_none()
    }
}

/// The settings that `calls` leave. Their limits bind the size, even where they name none.
pub fn settings_after(calls: &[Call], current: &Settings) -> Settings {
    let mut settings = current.clone();
    for call in calls {
        if let Request::UpdateNodegroupConfig(config) = &call.request {
            settings.apply(&config.set);
        }
    }
    if let Some(scaling) = &mut settings.scaling_config {
        scaling.desired_size = scaling.desired_size.map(|size| scaling.within_limits(size));
    }
    settings
}
