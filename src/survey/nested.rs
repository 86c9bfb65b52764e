//! Fetches the nested templates that the user's files only point at.

use std::collections::BTreeSet;

use crate::arn::S3Object;
use crate::cloud::{Cloud, ErrorKind, Storage};
use crate::error::Error;
use crate::input::{MAX_STACKS, decode};
use crate::target::Project;
use crate::template::Template;
use crate::template::app::App;
use crate::template::evaluate::Side;
use crate::template::resource_types::NESTED_STACK;

/// A template that cannot be fetched is left out, and becomes a finding.
pub async fn fetch_templates(cloud: &impl Cloud, project: &Project, old: &App, new: &mut App) -> Result<(), Error> {
    let mut tried = BTreeSet::new();
    while new.stacks.len() < MAX_STACKS && new.stacks.iter().any(|stack| stack.template.text.contains(NESTED_STACK)) {
        let old_side = Side::old(old)?;
        let side = Side::new(new, &old_side, true)?;
        let unfound = side
            .resources()
            .filter(|resource| resource.type_name() == NESTED_STACK && resource.nested_stack().is_none());
        let wanted = unfound.filter(|resource| tried.insert(resource.address())).filter_map(|resource| {
            let object = S3Object::from_url(&resource.properties().field("TemplateURL").shown()?)?;
            Some((resource.scope.stack().clone(), resource.logical_id.clone(), object))
        });
        let wanted: Vec<_> = wanted.collect();
        if wanted.is_empty() {
            break;
        }
        for (parent, logical_id, object) in wanted {
            let file = format!("s3://{}/{}", object.bucket, object.key);
            match cloud.client(&project.reading(&parent.root)).await?.object(&object).await {
                Ok(bytes) => {
                    new.stacks.push(parent.child(&logical_id, Template::parse(&file, &decode(&file, &bytes)?)?))
                }
                Err(error) if matches!(error.kind, ErrorKind::Expired | ErrorKind::NoCredentials) => {
                    return Err(error.into());
                }
                Err(error) => tracing::debug!(%error, file, "a nested template could not be fetched"),
            }
        }
    }
    Ok(())
}
