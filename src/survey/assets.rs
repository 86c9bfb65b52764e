//! Checks that a cloud assembly's file assets are published.

use futures_util::future::try_join_all;

use crate::cloud::{Cloud, Reply, Storage};
use crate::plan::{Code, Finding, Severity, StackId};
use crate::shell;
use crate::target::{Asset, Project};

pub async fn unpublished_assets(cloud: &impl Cloud, project: &Project, stack: &StackId) -> Reply<Option<Finding>> {
    let target = project.target(stack);
    let missing = async |Asset { object, access }: &Asset| {
        let is_there = cloud.client(access).await?.has_object(object).await?;
        Reply::Ok((!is_there).then(|| format!("s3://{}/{}", object.bucket, object.key)))
    };
    let missing: Vec<String> = try_join_all(target.assets.iter().map(missing)).await?.into_iter().flatten().collect();
    let Some(manifest) = target.asset_manifest.filter(|_| !missing.is_empty()) else { return Ok(None) };
    let message = format!("{} needs assets that are not published", stack.name);
    let help = format!("run `{}`", shell::command(["npx", "cdk-assets", "publish", "--path", &manifest]));
    Ok(Some(Finding::on_stack(Severity::Error, Code::AssetsNotPublished, stack, message).details(missing).help(help)))
}
