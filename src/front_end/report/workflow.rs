//! The words for a workflow that stopped.

use super::{Outcome, Report};
use crate::workflow::{NoNewestRelease, WorkflowError};

impl From<WorkflowError> for Report {
    fn from(error: WorkflowError) -> Self {
        match error {
            WorkflowError::Aws(error) => error.into(),
            WorkflowError::Survey(error) => error.into(),
            WorkflowError::Refused(error) => error.into(),
            WorkflowError::Stale(staleness) => staleness.into(),
            WorkflowError::SeveralStages(stages) => {
                Self::usage(format!("this would write to several stages: {}", stages.join(", ")))
                    .remedy("choose with --stacks, such as --stacks 'Prod/*', or --stacks '*' for all")
            }
            WorkflowError::DuplicateArtifacts(findings) => Self::usage("two artifacts deploy to one stack")
                .details(findings.into_iter().map(|finding| finding.message))
                .remedy("choose one by its display name with --stacks"),
            WorkflowError::OtherStack { planned, namesake } => {
                let here = namesake.map_or("other stacks".into(), |stack| stack.to_string());
                Self::new(Outcome::Stale, format!("the plan is for {planned}, and this run is for {here}"))
                    .remedy("use the plan's account and region, or plan again")
            }
            WorkflowError::OtherRegion { planned, of_run } => {
                Self::new(Outcome::Stale, format!("the plan is for region {planned}, and this run is for {of_run}"))
                    .remedy(format!("pass --region {planned}, or plan again"))
            }
            WorkflowError::NotInEks(address) => {
                Self::failed(format!("{address} was not found in EKS; nothing was written"))
                    .remedy("`ngplan doctor` shows what the stack and EKS have")
            }
            WorkflowError::NoNewestRelease(NoNewestRelease::CustomAmi(name)) => Self::failed(format!(
                "{name} has a custom AMI, for which AWS publishes no release; nothing was written"
            ))
            .remedy("put the new AMI in a launch template version, and give that with --launch-template-version"),
            WorkflowError::NoNewestRelease(NoNewestRelease::NotPublished { ami_type, version }) => Self::failed(
                format!("SSM names no release of {ami_type} for Kubernetes {version}; nothing was written"),
            )
            .remedy("check the version, or give the release itself in place of `latest`"),
            WorkflowError::Drain(error) => error.into(),
            WorkflowError::Direct(run) => run.into(),
            WorkflowError::Stack(run) => run.into(),
        }
    }
}
