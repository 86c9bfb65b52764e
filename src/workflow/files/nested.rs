//! Finds nested stacks' templates on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::read_template;
use crate::model::input::{InputError, MAX_APP_BYTES, MAX_STACKS};
use crate::model::template::app::{App, Stack};
use crate::model::template::document::Node;
use crate::model::template::resource_types::NESTED_STACK;

#[derive(Default)]
pub struct Finder {
    /// A cloud assembly's folder, which nothing in it may lead out of.
    pub boundary: Option<PathBuf>,
    /// Local files by their keys in S3, from the assembly's asset manifests.
    pub assets: BTreeMap<String, PathBuf>,
    /// Every file that some stack nests.
    pub found: BTreeSet<PathBuf>,
    /// In a folder of templates, a URL that ends in a file's name is taken to mean that file.
    guesses: bool,
    stacks: usize,
    bytes: usize,
}

impl Finder {
    pub fn within(boundary: PathBuf) -> Self {
        Self { boundary: Some(boundary), ..Self::default() }
    }

    pub fn guessing() -> Self {
        Self { guesses: true, ..Self::default() }
    }

    /// `path` if it exists. `named_by` is the file that asks for it.
    pub fn confine(&self, path: &Path, named_by: &Path) -> Result<Option<PathBuf>, InputError> {
        let Ok(real) = path.canonicalize() else { return Ok(None) };
        if self.boundary.as_ref().is_some_and(|boundary| !real.starts_with(boundary)) {
            let problem = format!("{} is outside the cloud assembly", path.display());
            return Err(InputError::new(named_by.display(), problem, "synthesize the assembly again"));
        }
        Ok(Some(path.to_owned()))
    }

    /// Adds `stack`, read from `path`, and all that is nested in it.
    pub fn add(&mut self, app: &mut App, stack: Stack, path: &Path) -> Result<(), InputError> {
        const DEEPEST: usize = 16;
        self.stacks += 1;
        self.bytes += stack.template.text.len() + stack.template.root.bytes();
        let past =
            |limit: String, remedy| InputError::new(path.display(), format!("past the limit of {limit}"), remedy);
        if stack.nested.len() > DEEPEST {
            return Err(past(format!("{DEEPEST} levels of nested stacks"), "check that no template nests itself"));
        }
        if self.stacks > MAX_STACKS || self.bytes > MAX_APP_BYTES {
            let limit = format!("{MAX_STACKS} stacks and {} MiB of templates in one app", MAX_APP_BYTES >> 20);
            return Err(past(limit, "plan a part of the app, such as one stage's assembly"));
        }
        app.stacks.push(stack.clone());
        for (id, resource) in stack.template.root.get("Resources").map_or(&[][..], Node::entries) {
            if resource.get_text("Type").is_none_or(|name| &**name != NESTED_STACK) {
                continue;
            }
            let located = self.locate(resource, path)?;
            let is_guess = stack.is_guess || located.is_none();
            if let Some(file) = located.or_else(|| namesake(resource, path).filter(|_| self.guesses)) {
                self.found.extend(file.canonicalize());
                self.add(app, Stack { is_guess, ..stack.child(&id.text, read_template(&file)?) }, &file)?;
            }
        }
        Ok(())
    }

    fn locate(&self, resource: &Node, parent: &Path) -> Result<Option<PathBuf>, InputError> {
        let folder = parent.parent().unwrap_or(Path::new(""));
        let url = resource.get("Properties").and_then(|properties| properties.get("TemplateURL"));
        let by_metadata = resource.get("Metadata").and_then(|metadata| metadata.get_text("aws:asset:path"));
        let by_path = url.and_then(Node::text).filter(|url| !url.contains("://"));
        let by_key =
            self.assets.iter().find(|(key, _)| url.is_some_and(|url| url.any_text(|text| text.contains(*key))));
        let beside = by_metadata.into_iter().chain(by_path).map(|relative| folder.join(&**relative));
        for candidate in beside.chain(by_key.map(|(_, file)| file.clone())) {
            if let Some(file) = self.confine(&candidate, parent)?.filter(|file| file.is_file()) {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}

/// The file beside `parent` whose name ends the nested stack's URL.
fn namesake(resource: &Node, parent: &Path) -> Option<PathBuf> {
    let mut found = None;
    resource.get("Properties")?.get("TemplateURL")?.each_text(&mut |text| {
        let file = parent.with_file_name(text.rsplit(['/', '\\', '}']).next().unwrap_or_default());
        if file.is_file() && file != parent {
            found = Some(file);
        }
    });
    found
}
