//! A folder of templates, each named after its stack.

use std::path::{Path, PathBuf};

use super::nested::Finder;
use super::{Selection, read_text, stem};
use crate::model::input::InputError;
use crate::model::plan::StackId;
use crate::model::template::Template;
use crate::model::template::app::{App, Stack};
use crate::model::template::parse::parse_template;
use crate::workflow::project::Project;

pub fn load(folder: &Path, selection: &mut Selection) -> Result<Project, InputError> {
    let unreadable = |error| InputError::new(folder.display(), format!("cannot be read: {error}"), "check the path");
    let entries = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>, _>>());
    let mut paths = entries.map_err(unreadable)?;
    paths.retain(|path| {
        path.is_file() && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    let (mut finder, mut families) = (Finder::guessing(), Vec::new());
    for path in paths {
        if let Some(template) = template_in(&path)? {
            let mut family = App::default();
            finder.add(&mut family, Stack::new(StackId::named(stem(&path)), template), &path)?;
            families.push((path, family.stacks));
        }
    }
    let mut project = Project::default();
    for (path, stacks) in
        families.into_iter().filter(|(path, _)| !path.canonicalize().is_ok_and(|path| finder.found.contains(&path)))
    {
        let name = stem(&path);
        if let Some(twin) = project.app.root(&StackId::named(&name)) {
            let problem = format!("it and {} would both be stack {name}", twin.template.file);
            return Err(InputError::new(path.display(), problem, "rename or move one"));
        }
        let selected = selection.takes(&name, None);
        project.app.stacks.extend(stacks.into_iter().map(|stack| Stack { selected, ..stack }));
    }
    if project.app.stacks.is_empty() {
        return Err(InputError::new(
            folder.display(),
            "holds neither templates nor a manifest.json",
            "give a template, a folder of them, or cdk.out",
        ));
    }
    Ok(project)
}

/// Other files may lie beside the templates, but a broken template is never passed over.
fn template_in(path: &Path) -> Result<Option<Template>, InputError> {
    let file = path.display().to_string();
    let is_structured = path
        .extension()
        .is_some_and(|extension| ["json", "yaml", "yml", "template"].iter().any(|e| extension.eq_ignore_ascii_case(e)));
    let is_manifest = |text: &String| text.contains("apiVersion:") && !text.contains("AWS::");
    let parsed = match read_text(path) {
        // Kubernetes manifests come several to a file.
        Ok(text) if is_manifest(&text) => return Ok(None),
        read => read.and_then(|text| parse_template(&file, &text).map(|document| (text, document))),
    };
    let (text, document) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return if is_structured { Err(error) } else { Ok(None) },
    };
    let root = &document.root;
    let has_resources =
        root.entries().iter().any(|(_, entry)| entry.get_text("Type").is_some_and(|name| name.contains("::")));
    let is_template = has_resources
        || ["Resources", "AWSTemplateFormatVersion", "Transform"].iter().any(|key| root.get(key).is_some());
    is_template.then(|| Template::from_document(&file, &text, document)).transpose()
}
