//! A CDK cloud assembly, read as `cdk deploy` would.

use std::path::Path;

use serde_json::Value;

use super::Deployment;
use super::template::{members, texts};
use crate::{Environment, World};

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// One for each stack of every stage, each after those it depends on.
    pub deployments: Vec<Deployment>,
    /// The bucket, key and body of each file asset.
    assets: Vec<(String, String, String)>,
}

fn read_text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_str(&read_text(path)).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Fills in the placeholders of a manifest.
fn filled(value: &Value, environment: &Environment) -> String {
    let text = value.as_str().unwrap_or_default().replace("${AWS::Partition}", "aws");
    text.replace("${AWS::AccountId}", &environment.account).replace("${AWS::Region}", &environment.region)
}

/// A stack that names no account or region gets the default one.
fn environment_of(artifact: &Value) -> Environment {
    let named = artifact["environment"].as_str().and_then(|it| it.strip_prefix("aws://")?.split_once('/'));
    let (default, (account, region)) = (Environment::default(), named.unwrap_or(("unknown-", "unknown-")));
    Environment::new(
        if account.starts_with("unknown-") { &default.account } else { account },
        if region.starts_with("unknown-") { &default.region } else { region },
    )
}

impl Assembly {
    /// Panics if the folder is not an assembly.
    pub fn read(folder: impl AsRef<Path>) -> Self {
        let mut assembly = Self::default();
        assembly.add_folder(folder.as_ref());
        assembly
    }

    #[track_caller]
    pub fn deployment(&self, stack: &str) -> &Deployment {
        self.deployments.iter().find(|it| it.stack == stack).expect("the assembly has the stack")
    }

    fn add_folder(&mut self, folder: &Path) {
        let (manifest, mut seen) = (read_json(&folder.join("manifest.json")), Vec::new());
        for (id, _) in members(&manifest["artifacts"]) {
            self.add_artifact(folder, &manifest["artifacts"], id, &mut seen);
        }
    }

    fn add_artifact<'a>(&mut self, folder: &Path, artifacts: &'a Value, id: &'a str, seen: &mut Vec<&'a str>) {
        if seen.contains(&id) {
            return;
        }
        seen.push(id);
        let (artifact, properties) = (&artifacts[id], &artifacts[id]["properties"]);
        texts(&artifact["dependencies"]).for_each(|other| self.add_artifact(folder, artifacts, other, seen));
        let environment = environment_of(artifact);
        let path = |member: &str| folder.join(properties[member].as_str().unwrap_or_default());
        match artifact["type"].as_str() {
            Some("cdk:cloud-assembly") => self.add_folder(&path("directoryName")),
            Some("cdk:asset-manifest") => {
                for (_, asset) in members(&read_json(&path("file"))["files"]) {
                    // Only templates are ever read back, so code needs no content.
                    let body = std::fs::read_to_string(folder.join(filled(&asset["source"]["path"], &environment)));
                    let body = body.unwrap_or_default();
                    for (_, to) in members(&asset["destinations"]) {
                        self.assets.push((
                            filled(&to["bucketName"], &environment),
                            filled(&to["objectKey"], &environment),
                            body.clone(),
                        ));
                    }
                }
            }
            Some("aws:cloudformation:stack") => {
                let mut deployment =
                    Deployment::new(properties["stackName"].as_str().unwrap_or(id), &read_text(&path("templateFile")));
                for (key, value) in members(&properties["tags"]) {
                    deployment = deployment.tag(key, value.as_str().unwrap_or_default());
                }
                for (key, value) in members(&properties["parameters"]) {
                    deployment = deployment.parameter(key, value.as_str().unwrap_or_default());
                }
                if let Some(role) = properties.get("cloudFormationExecutionRoleArn") {
                    deployment = deployment.role(&filled(role, &environment));
                }
                deployment.environment = Some(environment);
                self.deployments.push(deployment);
            }
            _ => {}
        }
    }
}

impl World {
    /// Uploads every file asset, nested templates among them.
    pub fn publish_assets(&mut self, assembly: &Assembly) {
        for (bucket, key, body) in &assembly.assets {
            self.add_object(bucket, key, body);
        }
    }

    /// Publishes the assets and deploys every stack, stopping at the first that fails. Returns the last result.
    #[track_caller]
    pub fn deploy_assembly(&mut self, assembly: &Assembly) -> super::Deployed {
        self.publish_assets(assembly);
        let mut last = None;
        for deployment in &assembly.deployments {
            if !last.insert(self.deploy(deployment)).succeeded() {
                break;
            }
        }
        last.expect("the assembly has a stack")
    }
}
