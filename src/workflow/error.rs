//! Why a workflow stopped. Each front end words these in its own terms.

use super::newest_release::NoNewestRelease;
use crate::model::plan::{Address, Finding, StackId};
use crate::planning::check::VerifyError;
use crate::planning::next::stale::Staleness;
use crate::workflow::cloud::AwsError;
use crate::workflow::execute::{DirectError, DrainError, StackError, Unfinished};
use crate::workflow::survey::SurveyError;

#[derive(Debug)]
pub enum WorkflowError {
    Aws(AwsError),
    Survey(SurveyError),
    Refused(VerifyError),
    Stale(Staleness),
    /// The run would write to several stages of an app, and nobody has chosen them.
    SeveralStages(Vec<String>),
    /// Two artifacts deploy to one stack. The findings name them.
    DuplicateArtifacts(Vec<Finding>),
    /// A saved plan's stack is not among this run's. `namesake` has its name in another account or region.
    OtherStack {
        planned: StackId,
        namesake: Option<StackId>,
    },
    OtherRegion {
        planned: String,
        of_run: String,
    },
    /// The plan has calls for a nodegroup that EKS does not have.
    NotInEks(Address),
    NoNewestRelease(NoNewestRelease),
    Drain(DrainError),
    Direct(Unfinished<DirectError>),
    Stack(Unfinished<StackError>),
}

impl From<AwsError> for WorkflowError {
    fn from(error: AwsError) -> Self {
        Self::Aws(error)
    }
}

impl From<SurveyError> for WorkflowError {
    fn from(error: SurveyError) -> Self {
        Self::Survey(error)
    }
}

impl From<VerifyError> for WorkflowError {
    fn from(error: VerifyError) -> Self {
        Self::Refused(error)
    }
}

impl From<Staleness> for WorkflowError {
    fn from(error: Staleness) -> Self {
        Self::Stale(error)
    }
}

impl From<Unfinished<DirectError>> for WorkflowError {
    fn from(error: Unfinished<DirectError>) -> Self {
        Self::Direct(error)
    }
}

impl From<Unfinished<StackError>> for WorkflowError {
    fn from(error: Unfinished<StackError>) -> Self {
        Self::Stack(error)
    }
}

impl From<DrainError> for WorkflowError {
    fn from(error: DrainError) -> Self {
        Self::Drain(error)
    }
}
