//! Reads launch templates from EC2: their version numbers, and their data where it settles a doubt.

use std::collections::BTreeMap;

use futures_util::future::{join_all, try_join_all};

use super::skipped::Skipped;
use crate::model::nodegroup::{LaunchTemplate, LaunchTemplateVersions};
use crate::model::plan::StackId;
use crate::workflow::cloud::{Cloud, ErrorKind, LaunchTemplateData, LaunchTemplates, Reply};
use crate::workflow::project::Project;

/// The most launch templates that EC2 puts on one page.
const BATCH_SIZE: usize = 200;

/// Each launch template's numbers by its id, or why they could not be read.
type Versions = BTreeMap<String, Result<LaunchTemplateVersions, String>>;

/// A plan goes on without the numbers, and assumes the worst.
pub async fn read_versions(ec2: &impl LaunchTemplates, ids: &[String]) -> Reply<Versions> {
    let batches = try_join_all(ids.chunks(BATCH_SIZE).map(|batch| read_batch(ec2, batch))).await?;
    Ok(batches.into_iter().flatten().collect())
}

async fn read_batch(ec2: &impl LaunchTemplates, ids: &[String]) -> Reply<Versions> {
    let answer = ec2.launch_template_versions(ids).await;
    let mut versions = Versions::new();
    match answer {
        Err(error) if error.is_about_credentials() => return Err(error),
        // One deleted launch template must not hide the others.
        Err(error) if error.kind == ErrorKind::NotFound && ids.len() > 1 => {
            let (first, second) = ids.split_at(ids.len() / 2);
            versions.extend(Box::pin(read_batch(ec2, first)).await?);
            versions.extend(Box::pin(read_batch(ec2, second)).await?);
        }
        Err(error) => versions.extend(ids.iter().map(|id| (id.clone(), Err(error.to_string())))),
        Ok(found) => {
            for id in ids {
                versions.insert(id.clone(), found.get(id).copied().ok_or_else(|| format!("EC2 does not list {id}")));
            }
        }
    }
    Ok(versions)
}

/// The data of each wanted version that can be read.
pub async fn read_data(
    cloud: &impl Cloud,
    project: &Project,
    wanted: impl IntoIterator<Item = (StackId, LaunchTemplate)>,
    skipped: &Skipped,
) -> Reply<Vec<(StackId, LaunchTemplate, LaunchTemplateData)>> {
    let read = async |(stack, template): (StackId, LaunchTemplate)| {
        let answer = cloud.client(&project.reading(&stack)).await?.launch_template_data(&template).await;
        let data = skipped.unless_failed(&stack, "the data of a launch template", answer)?;
        Reply::Ok(data.map(|data| (stack, template, data)))
    };
    join_all(wanted.into_iter().map(read)).await.into_iter().filter_map(Result::transpose).collect()
}
