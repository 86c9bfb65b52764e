//! Looks up the newest AMI release for `ngplan update`.

use super::error::WorkflowError;
use crate::model::nodegroup::published::{release_in, release_parameter};
use crate::model::nodegroup::{Goal, Live, NodegroupName};
use crate::model::plan::Plan;
use crate::planning::fleet::ami_behind_note;
use crate::planning::inspect::note_skipped_reads;
use crate::workflow::cloud::{ParameterStore, Reply};
use crate::workflow::reading::Skipped;

/// Why `latest` stands for no release.
#[derive(Debug)]
pub enum NoNewestRelease {
    CustomAmi(NodegroupName),
    NotPublished { ami_type: String, version: String },
}

/// The newest release for the Kubernetes version that the nodegroup will have. Within one version, it never goes back.
pub async fn release_to_pin(ssm: &impl ParameterStore, live: &Live, goal: &Goal) -> Result<String, WorkflowError> {
    if live.has_custom_ami() {
        return Err(WorkflowError::NoNewestRelease(NoNewestRelease::CustomAmi(live.name.clone())));
    }
    let ami_type = live.ami_type.clone().unwrap_or_default();
    let version = goal.set.version.clone().or(live.settings.version.clone()).unwrap_or_default();
    let Some(published) = read_release(ssm, release_parameter(&ami_type, &version)).await? else {
        return Err(WorkflowError::NoNewestRelease(NoNewestRelease::NotPublished { ami_type, version }));
    };
    let keeps_its_version = live.settings.version.as_ref() == Some(&version);
    match &live.settings.release_version {
        Some(own) if keeps_its_version && !live.is_behind(&published) => Ok(own.clone()),
        _ => Ok(published),
    }
}

/// `plan` is for this one nodegroup, and goes on without the note if SSM cannot be read.
pub async fn note_newer_release(ssm: &impl ParameterStore, live: &Live, plan: &mut Plan) -> Reply<()> {
    let Some(address) = plan.nodegroups.first().map(|nodegroup| nodegroup.address.clone()) else { return Ok(()) };
    let skipped = Skipped::default();
    let answer = read_release(ssm, live.release_parameter()).await;
    if let Some(Some(newest)) = skipped.unless_failed(&address.stack, "the newest release", answer)? {
        plan.findings.extend(ami_behind_note(&address, live, &newest));
    }
    note_skipped_reads(&mut plan.findings, &skipped.into_reads());
    Ok(())
}

async fn read_release(ssm: &impl ParameterStore, parameter: Option<String>) -> Reply<Option<String>> {
    let Some(parameter) = parameter else { return Ok(None) };
    Ok(ssm.ssm_values(&[parameter]).await?.values().next().map(|value| release_in(value)))
}
