//! Words the conclusions of `ngplan doctor`, and spells its remedies as commands.

use serde::Serialize;

use crate::model::shell;
use crate::planning::diagnosis::{Conclusion, Diagnosis, LeftoverState, Remedy, StackState};

/// This is also the JSON that `ngplan doctor` prints.
#[derive(Serialize)]
pub struct WordedDiagnosis {
    #[serde(flatten)]
    pub state: StackState,
    pub conclusions: Vec<String>,
    pub commands: Vec<Command>,
}

#[derive(Serialize)]
pub struct Command {
    pub purpose: &'static str,
    pub command: String,
    /// The drift that it leaves.
    pub leaves: String,
}

/// `profile` is repeated in the commands, so that they reach the same account.
pub fn word(diagnosis: Diagnosis, profile: Option<&str>) -> WordedDiagnosis {
    let state = diagnosis.state;
    let conclusions = diagnosis.conclusions.iter().map(|conclusion| sentence(conclusion, &state)).collect();
    let commands = diagnosis.remedies.iter().map(|remedy| command(remedy, &state, profile)).collect();
    WordedDiagnosis { state, conclusions, commands }
}

fn sentence(conclusion: &Conclusion, state: &StackState) -> String {
    match conclusion {
        Conclusion::CombinedUpdateRefused { id } => {
            format!("{id} was given a version change together with another, which CloudFormation refuses.")
        }
        Conclusion::LaunchTemplateAhead { id, runs, latest } => format!(
            "The launch template of {id} is ahead: it runs version {runs}, and the latest is {latest}. \
             If it follows LatestVersionNumber, any edit to it is now a combined update."
        ),
        Conclusion::UpdateRunning { id, update } => {
            format!("Update {update} is running on {id}. It cannot be cancelled; wait for it before any command below.")
        }
        Conclusion::NotExaminedWhole { id, why } => format!("{id} could not be examined whole: {why}"),
        Conclusion::NodegroupMissing { id, name } => {
            format!("EKS has no nodegroup {name}. Remove {id} from the template, or give it a new logical id.")
        }
        Conclusion::Unhealthy { id, issue } => {
            let effect = if issue.makes_eks_refuse_a_roll() { ", and EKS refuses to roll it" } else { "" };
            format!("{id} has the health issue {}{effect}. To mend it, {}.", issue.code, issue.remedy())
        }
        Conclusion::BadStatus { id, status } => {
            format!("{id} is {status}, and EKS names no issue. If it stays so, replace the nodegroup.")
        }
        Conclusion::RollFailed { id, remedy } => format!("A roll of {id} has failed. Before the next one, {remedy}."),
        Conclusion::SizeDrifted { id } => format!(
            "The size of {id} has drifted from the template, and a deployment may reset it. \
             If an autoscaler moves it, remove DesiredSize from the template."
        ),
        Conclusion::SettingsDrifted { id } => format!(
            "{id} has drifted from the template. CloudFormation may count that as a change; \
             put the live values in the template."
        ),
        Conclusion::StillHolds => format!(
            "The deployed template is an intermediate one, and still holds {}. \
             Deploying your own template releases that.",
            state.holds.join(", ")
        ),
        Conclusion::TakesNoPods { id, .. } => format!("{id} is being drained or has been, and takes no pods."),
        Conclusion::LeftOver(index) => {
            format!("{} Its replacement is not finished.", left_over(&state.leftovers[*index]))
        }
        Conclusion::Orphaned(index) => format!(
            "{} The stack no longer has that resource, so ngplan leaves it to you.",
            left_over(&state.leftovers[*index])
        ),
        Conclusion::StillBridged => format!(
            "The deployed template is an intermediate one, which retains or keeps {} for a drain. Deploy your own \
             template only once the old nodes are empty.",
            state.bridged.join(", ")
        ),
        Conclusion::RollbackFailed => {
            "The rollback failed, and the stack takes no change set until it is continued.".into()
        }
        Conclusion::FailedWithoutRollback => {
            "The deployment failed with rollback disabled. Roll it back, or deploy again with --disable-rollback."
                .into()
        }
        Conclusion::CreationFailed => "The stack's creation failed. It can only be deleted.".into(),
        Conclusion::DeletionFailed => "The stack's deletion failed. It can only be deleted.".into(),
        Conclusion::DeploymentRunning => {
            "A deployment is running. Wait for it; a roll takes about 20 minutes, and five more for each node.".into()
        }
        Conclusion::NoKnownRemedy => {
            format!("A stack that is {} takes no change set, and ngplan knows no remedy.", state.status)
        }
        Conclusion::FailedButFree => {
            "Nothing holds the stack. Remove the cause of the failure, and deploy again.".into()
        }
        Conclusion::NothingWrong => "Nothing is wrong with this stack.".into(),
    }
}

fn left_over(leftover: &LeftoverState) -> String {
    let LeftoverState { logical_id, name, .. } = leftover;
    if leftover.rolled_back {
        return format!("{name} was to replace {logical_id}, and a rollback has left it running outside the stack.");
    }
    if leftover.deletion_failed {
        return format!("{name} was {logical_id}. The stack has failed to delete it, and it still runs outside.");
    }
    format!("{name} was {logical_id}, and still runs outside the stack.")
}

fn command(remedy: &Remedy, state: &StackState, profile: Option<&str>) -> Command {
    Command { purpose: purpose(remedy), command: command_line(remedy, state, profile), leaves: leaves(remedy, state) }
}

fn purpose(remedy: &Remedy) -> &'static str {
    match remedy {
        Remedy::RetryRollback => "Retry the rollback, once the cause of its failure is gone",
        Remedy::SkipFailedResources => "Or skip what cannot roll back",
        Remedy::RollBack => "Roll back",
        Remedy::DeleteStack => "Delete it, then deploy again",
        Remedy::DeployInSteps => "Deploy your template in steps that CloudFormation accepts",
        Remedy::FinishReplacement => "Finish the replacement",
        Remedy::ReverseReplacement => "To give it up, go back to your old template",
        Remedy::UndoDrain(_) => "To stop the drain, put the old nodes back in service",
        Remedy::Drain(_) => "Move its pods",
        Remedy::DeleteNodegroup(_) => "Then delete it",
    }
}

fn command_line(remedy: &Remedy, state: &StackState, profile: Option<&str>) -> String {
    let mut words = match remedy {
        Remedy::RetryRollback | Remedy::SkipFailedResources => {
            vec!["aws", "cloudformation", "continue-update-rollback"]
        }
        Remedy::RollBack => vec!["aws", "cloudformation", "rollback-stack"],
        Remedy::DeleteStack => vec!["aws", "cloudformation", "delete-stack"],
        Remedy::DeployInSteps => vec!["ngplan", "apply", "TEMPLATE"],
        Remedy::FinishReplacement => vec!["ngplan", "apply", "TEMPLATE", "--drain"],
        Remedy::ReverseReplacement => vec!["ngplan", "apply", "OLD_TEMPLATE", "--drain"],
        Remedy::UndoDrain(_) => vec!["ngplan", "drain", "--undo"],
        Remedy::Drain(_) => vec!["ngplan", "drain"],
        Remedy::DeleteNodegroup(_) => vec!["aws", "eks", "delete-nodegroup"],
    };
    if let Remedy::UndoDrain(name) | Remedy::Drain(name) | Remedy::DeleteNodegroup(name) = remedy {
        words.extend(["--cluster-name", &name.cluster, "--nodegroup-name", &name.nodegroup]);
    } else {
        words.extend(["--stack-name", &state.stack.name]);
    }
    if matches!(remedy, Remedy::SkipFailedResources) {
        words.push("--resources-to-skip");
        words.extend(state.failed_resources.iter().map(String::as_str));
    }
    if let Some(region) = &state.stack.region {
        words.extend(["--region", region]);
    }
    if let Some(profile) = profile {
        words.extend(["--profile", profile]);
    }
    shell::command(words)
}

fn leaves(remedy: &Remedy, state: &StackState) -> String {
    match remedy {
        Remedy::RetryRollback => "no new drift".into(),
        Remedy::SkipFailedResources => left_by_skipping(state),
        Remedy::RollBack => "a launch template ahead, if the deployment made a version".into(),
        Remedy::DeleteStack => "the resources whose DeletionPolicy retains them".into(),
        Remedy::DeployInSteps | Remedy::DeleteNodegroup(_) => "no drift".into(),
        Remedy::FinishReplacement | Remedy::ReverseReplacement => {
            "no old nodegroup, unless your template retains it".into()
        }
        Remedy::UndoDrain(_) => "both nodegroups running, and the pods where they are".into(),
        Remedy::Drain(_) => "its nodes running, empty and cordoned".into(),
    }
}

fn left_by_skipping(state: &StackState) -> String {
    let skipped = state.failed_resources.join(", ");
    let mut text = format!("{skipped} as it is now, while CloudFormation records the old template");
    for nodegroup in &state.nodegroups {
        for drift in &nodegroup.drift {
            text += &format!("; {} {drift}", nodegroup.logical_id);
        }
    }
    text
}
