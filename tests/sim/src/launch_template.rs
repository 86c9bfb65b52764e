//! EC2 launch templates, and reading them through Cloud Control.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::shape::parse;
use crate::{ApiError, Environment, World};

#[derive(Clone, Debug)]
pub struct LaunchTemplate {
    pub environment: Environment,
    pub id: String,
    pub name: String,
    pub default_version: u32,
    /// The LaunchTemplateData of each version, from version 1. Versions are only ever added.
    pub versions: Vec<Value>,
    /// The tags on the launch template itself, not those that it gives to instances.
    pub tags: BTreeMap<String, String>,
}

impl LaunchTemplate {
    pub fn latest_version(&self) -> u32 {
        self.versions.len() as u32
    }

    pub fn data(&self, version: u32) -> &Value {
        &self.versions[version as usize - 1]
    }

    pub(crate) fn image_id(&self, version: u32) -> Option<&str> {
        self.data(version)["ImageId"].as_str()
    }

    /// The number that `version` stands for; none means the default version.
    pub(crate) fn resolve(&self, version: Option<&str>) -> Result<u32, ApiError> {
        match version {
            None | Some("$Default") => Ok(self.default_version),
            Some("$Latest") => Ok(self.latest_version()),
            Some(text) => {
                text.parse().ok().filter(|number| (1..=self.latest_version()).contains(number)).ok_or_else(|| {
                    ApiError::invalid_parameter(format!(
                        "Could not find the specified version {text} for the launch template with ID {}.",
                        self.id
                    ))
                })
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct LaunchTemplateSeed {
    name: String,
    id: Option<String>,
    default_version: u32,
    versions: Vec<Value>,
}

impl LaunchTemplateSeed {
    /// One version, with no image.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), id: None, default_version: 1, versions: vec![json!({})] }
    }

    pub fn id(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// This many versions, none with an image.
    pub fn versions(self, count: usize) -> Self {
        Self { versions: vec![json!({}); count], ..self }
    }

    /// One version for each image id.
    pub fn custom_amis(self, image_ids: &[&str]) -> Self {
        Self { versions: image_ids.iter().map(|id| json!({"ImageId": id})).collect(), ..self }
    }

    /// One version for each LaunchTemplateData.
    pub fn data(self, versions: &[Value]) -> Self {
        Self { versions: versions.to_vec(), ..self }
    }

    pub fn default_version(self, default_version: u32) -> Self {
        Self { default_version, ..self }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetResource<'a> {
    type_name: &'a str,
    identifier: &'a str,
}

impl World {
    /// Returns the template's id.
    pub fn add_launch_template(&mut self, seed: LaunchTemplateSeed) -> String {
        let LaunchTemplateSeed { name, id, default_version, versions } = seed;
        let id = id.unwrap_or_else(|| self.new_launch_template_id());
        let (environment, tags) = (self.home.clone(), BTreeMap::new());
        self.launch_templates.push(LaunchTemplate {
            environment,
            id: id.clone(),
            name,
            default_version,
            versions,
            tags,
        });
        id
    }

    /// Adds a version with this LaunchTemplateData, and returns its number.
    pub fn add_launch_template_version(&mut self, id_or_name: &str, data: Value) -> u32 {
        let index = self.home_launch_template(id_or_name);
        self.launch_templates[index].versions.push(data);
        self.launch_templates[index].latest_version()
    }

    pub fn launch_template(&self, id_or_name: &str) -> &LaunchTemplate {
        &self.launch_templates[self.home_launch_template(id_or_name)]
    }

    fn home_launch_template(&self, id_or_name: &str) -> usize {
        let named = |it: &LaunchTemplate| it.environment == self.home && (it.id == id_or_name || it.name == id_or_name);
        self.launch_templates.iter().position(named).unwrap_or_else(|| panic!("no launch template {id_or_name}"))
    }

    pub(crate) fn new_launch_template_id(&mut self) -> String {
        format!("lt-0{}", self.ids.hex(16))
    }

    pub(crate) fn find_launch_template(
        &self,
        environment: &Environment,
        id: Option<&str>,
        name: Option<&str>,
    ) -> Result<&LaunchTemplate, ApiError> {
        let mut here = self.launch_templates.iter().filter(|template| template.environment == *environment);
        let (found, wanted) = match (id, name) {
            (Some(id), None) => (here.find(|template| template.id == id), id),
            (None, Some(name)) => (here.find(|template| template.name == name), name),
            _ => {
                let message = "Either provide launch template ID or launch template name in the request.";
                return Err(ApiError::invalid_parameter(message));
            }
        };
        found.ok_or_else(|| ApiError::invalid_parameter(format!("The launch template {wanted} does not exist.")))
    }

    pub(crate) fn get_resource(&self, environment: &Environment, input: &Value) -> Answer {
        let GetResource { type_name, identifier } = parse(input)?;
        if type_name != "AWS::EC2::LaunchTemplate" {
            return Err(ApiError::new(400, "UnsupportedActionException", format!("{type_name} is not simulated")));
        }
        let template = self.find_launch_template(environment, Some(identifier), None).map_err(|_| {
            ApiError::not_found(format!("Resource of type '{type_name}' with identifier '{identifier}' was not found."))
        })?;
        let properties = json!({
            "LaunchTemplateId": template.id,
            "LaunchTemplateName": template.name,
            "LatestVersionNumber": template.latest_version().to_string(),
            "DefaultVersionNumber": template.default_version.to_string(),
        });
        Ok(json!({
            "TypeName": type_name,
            "ResourceDescription": {"Identifier": identifier, "Properties": properties.to_string()},
        }))
    }
}
