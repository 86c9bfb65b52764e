//! A CDK cloud assembly.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::nested::Finder;
use super::{Selection, read_template, read_text};
use crate::model::arn::S3Object;
use crate::model::input::InputError;
use crate::model::plan::{Code, Finding, Severity, StackId};
use crate::model::template::app::Stack;
use crate::workflow::cloud::{Access, Role, Session};
use crate::workflow::project::{Asset, AssetListing, Project, Target};

pub const MANIFEST: &str = "manifest.json";
const RESYNTHESIZE: &str = "synthesize the assembly again with `cdk synth`";

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    artifacts: BTreeMap<String, Artifact>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    r#type: String,
    environment: Option<String>,
    display_name: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
    #[serde(default)]
    properties: Properties,
}

/// Those of stacks, asset manifests and nested assemblies.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Properties {
    template_file: String,
    stack_name: Option<String>,
    parameters: BTreeMap<String, String>,
    tags: BTreeMap<String, String>,
    notification_arns: Vec<String>,
    #[serde(flatten)]
    role: RoleToAssume,
    cloud_formation_execution_role_arn: Option<String>,
    lookup_role: RoleToAssume,
    stack_template_asset_object_url: Option<String>,
    file: String,
    directory_name: String,
    display_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RoleToAssume {
    /// The lookup role has it as `arn`.
    #[serde(alias = "arn")]
    assume_role_arn: Option<String>,
    assume_role_external_id: Option<String>,
    assume_role_additional_options: Session,
}

impl RoleToAssume {
    fn to_role(&self) -> Option<Role> {
        Some(Role {
            arn: self.assume_role_arn.clone()?,
            external_id: self.assume_role_external_id.clone(),
            session: self.assume_role_additional_options.clone(),
        })
    }
}

#[derive(Deserialize)]
struct AssetManifest {
    #[serde(default)]
    files: BTreeMap<String, FileAsset>,
}

#[derive(Deserialize)]
struct FileAsset {
    source: AssetSource,
    destinations: BTreeMap<String, Destination>,
}

#[derive(Deserialize)]
struct AssetSource {
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Destination {
    bucket_name: String,
    object_key: String,
    region: Option<String>,
    #[serde(flatten)]
    role: RoleToAssume,
}

struct Loader<'a> {
    project: Project,
    finder: Finder,
    selection: &'a mut Selection,
    /// The display name of each stack's artifact.
    artifacts: BTreeMap<StackId, String>,
    /// Each stack's dependencies, by artifact id, which may be of another stage.
    dependencies: Vec<(StackId, Vec<String>)>,
    ids: BTreeMap<String, StackId>,
    folders: Vec<std::path::PathBuf>,
}

pub fn load(folder: &Path, selection: &mut Selection) -> Result<Project, InputError> {
    let boundary = folder
        .canonicalize()
        .map_err(|error| InputError::new(folder.display(), error.to_string(), "check the path"))?;
    let mut loader = Loader {
        project: Project::default(),
        finder: Finder::within(boundary),
        selection,
        artifacts: BTreeMap::new(),
        dependencies: Vec::new(),
        ids: BTreeMap::new(),
        folders: Vec::new(),
    };
    loader.assembly(folder, None)?;
    for stack in loader.project.app.stacks.iter_mut().filter(|stack| stack.is_root()) {
        let named =
            loader.dependencies.iter().filter(|(id, _)| *id == stack.root).flat_map(|(_, dependencies)| dependencies);
        stack.after =
            named.filter_map(|artifact| loader.ids.get(artifact)).filter(|id| **id != stack.root).cloned().collect();
    }
    if loader.project.app.stacks.is_empty() {
        return Err(InputError::new(folder.join(MANIFEST).display(), "lists no stacks", RESYNTHESIZE));
    }
    Ok(loader.project)
}

impl Loader<'_> {
    fn require(&self, path: &Path, manifest: &Path) -> Result<(), InputError> {
        let missing = || {
            InputError::new(
                manifest.display(),
                format!("it names {}, which does not exist", path.display()),
                RESYNTHESIZE,
            )
        };
        self.finder.confine(path, manifest)?.map(drop).ok_or_else(missing)
    }

    fn assembly(&mut self, folder: &Path, stage: Option<&str>) -> Result<(), InputError> {
        let file = folder.join(MANIFEST);
        self.require(&file, &file)?;
        let real = folder.canonicalize().unwrap_or_default();
        if self.folders.contains(&real) {
            return Err(InputError::new(file.display(), "the assembly is nested in itself, or twice", RESYNTHESIZE));
        }
        self.folders.push(real);
        let manifest: Manifest = read_json(&file)?;
        for (id, artifact) in &manifest.artifacts {
            match artifact.r#type.as_str() {
                "aws:cloudformation:stack" => self.stack(&file, &manifest, id, stage)?,
                "cdk:cloud-assembly" => {
                    let nested = folder.join(&artifact.properties.directory_name);
                    self.require(&nested, &file)?;
                    self.assembly(&nested, Some(artifact.properties.display_name.as_ref().unwrap_or(id)))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn stack(
        &mut self,
        file: &Path,
        manifest: &Manifest,
        artifact_id: &str,
        stage: Option<&str>,
    ) -> Result<(), InputError> {
        let artifact = &manifest.artifacts[artifact_id];
        let properties = &artifact.properties;
        let environment = artifact.environment.as_deref().and_then(|text| text.strip_prefix("aws://")?.split_once('/'));
        let known = |text: &str| (!text.starts_with("unknown-")).then(|| text.to_owned());
        let id = StackId {
            name: properties.stack_name.clone().unwrap_or_else(|| artifact_id.into()),
            account: environment.and_then(|(account, _)| known(account)),
            region: environment.and_then(|(_, region)| known(region)),
        };
        let display_name = artifact.display_name.as_deref().unwrap_or(artifact_id);
        let selected = self.selection.takes(&id.name, Some(display_name));
        self.ids.insert(artifact_id.into(), id.clone());
        if let Some(twin) = self.project.app.root(&id) {
            let (first, both) = (&self.artifacts[&id], twin.selected && selected);
            if twin.selected || selected {
                let message = format!("{first} and {display_name} both deploy to stack {id}, and overwrite each other");
                let help = "give each its own stack name or environment. Only one is planned; --stacks chooses which";
                self.project
                    .findings
                    .push(Finding::on_stack(Severity::Warning, Code::CrossStageDependency, &id, message).help(help));
            }
            self.project.has_duplicates |= both;
            if twin.selected || !selected {
                return Ok(());
            }
            self.project.app.stacks.retain(|stack| stack.root != id);
        }
        self.artifacts.insert(id.clone(), display_name.into());
        self.dependencies.push((id.clone(), artifact.dependencies.clone()));
        let target = self.target(file, manifest, artifact, display_name)?;
        self.project.targets.insert(id.clone(), target);
        let path = file.with_file_name("").join(&properties.template_file);
        self.require(&path, file)?;
        let stack = Stack {
            parameters: properties.parameters.clone(),
            tags: properties.tags.clone(),
            stage: stage.map(Into::into),
            selected,
            ..Stack::new(id, read_template(&path)?)
        };
        self.finder.add(&mut self.project.app, stack, &path)
    }

    fn target(
        &mut self,
        file: &Path,
        manifest: &Manifest,
        artifact: &Artifact,
        display_name: &str,
    ) -> Result<Target, InputError> {
        let (folder, properties) = (file.with_file_name(""), &artifact.properties);
        let mut target = Target {
            reading_role: properties.lookup_role.to_role(),
            deploy_role: properties.role.to_role(),
            execution_role: properties.cloud_formation_execution_role_arn.clone(),
            notification_arns: properties.notification_arns.clone(),
            ..Target::default()
        };
        let needed = artifact.dependencies.iter().filter_map(|id| manifest.artifacts.get(id));
        for listing in needed.filter(|artifact| artifact.r#type == "cdk:asset-manifest") {
            let Some(path) = self.finder.confine(&folder.join(&listing.properties.file), file)? else { continue };
            target.asset_listing = Some(AssetListing {
                manifest: path.display().to_string(),
                assembly: path.with_file_name("").display().to_string(),
                display_name: display_name.into(),
            });
            for asset in read_json::<AssetManifest>(&path)?.files.into_values() {
                for destination in asset.destinations.into_values() {
                    let access = Access { region: destination.region, role: destination.role.to_role() };
                    let object = S3Object { bucket: destination.bucket_name, key: destination.object_key };
                    self.finder
                        .assets
                        .extend(asset.source.path.as_ref().map(|source| (object.key.clone(), folder.join(source))));
                    let is_own_template = properties
                        .stack_template_asset_object_url
                        .as_ref()
                        .is_some_and(|url| url.ends_with(&object.key));
                    if is_own_template {
                        target.template = Some(Asset { object, access })
                    } else {
                        target.assets.push(Asset { object, access })
                    }
                }
            }
        }
        Ok(target)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    serde_json::from_str(&read_text(path)?).map_err(|error| {
        let problem = format!("not a cloud assembly's manifest (column {})", error.column());
        InputError::new(path.display(), problem, RESYNTHESIZE).at(error.line() as u32)
    })
}
