//! Reads the version numbers of launch templates from EC2.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;

use crate::model::nodegroup::LaunchTemplateVersions;
use crate::workflow::cloud::{ErrorKind, LaunchTemplates, Reply};

/// A page may be shorter than the 200 that EC2 allows. Batches are read side by side, and pages one after another.
const BATCH_SIZE: usize = 100;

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
