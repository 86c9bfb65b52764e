//! Why a stack is stuck, and the commands that free it.

use serde::Serialize;

use crate::inspect::Drift;
use crate::plan::StackId;
use crate::shell;

#[derive(Serialize)]
pub struct Diagnosis {
    #[serde(flatten)]
    pub state: StackState,
    pub conclusions: Vec<String>,
    pub commands: Vec<Command>,
}

#[derive(Serialize)]
pub struct StackState {
    #[serde(flatten)]
    pub stack: StackId,
    pub status: String,
    pub status_reason: Option<String>,
    pub failures: Vec<Failure>,
    /// Holds that the deployed template still has.
    pub holds: Vec<String>,
    pub nodegroups: Vec<NodegroupState>,
    /// As ContinueUpdateRollback names them.
    pub failed_resources: Vec<String>,
}

#[derive(Serialize)]
pub struct Failure {
    pub logical_id: String,
    pub status: String,
    pub reason: String,
    pub is_combined_update: bool,
}

#[derive(Default, Serialize)]
pub struct NodegroupState {
    pub logical_id: String,
    pub name: String,
    /// `None` when EKS does not have it.
    pub status: Option<String>,
    pub drift: Vec<Drift>,
    pub running_update: Option<String>,
    pub launch_template_version: Option<u64>,
    pub latest_launch_template_version: Option<u64>,
}

#[derive(Serialize)]
pub struct Command {
    pub purpose: String,
    pub command: String,
    /// The drift that it leaves.
    pub leaves: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}: {}", self.logical_id, self.status, self.reason)
    }
}

/// `profile` is repeated in the commands, so that they reach the same account.
pub fn diagnose(state: StackState, profile: Option<&str>) -> Diagnosis {
    let (mut conclusions, mut commands) = (Vec::new(), Vec::new());
    let name = state.stack.name.as_str();
    let mut suggest = |purpose: &str, before: &[&str], after: &[&str], leaves: &str| {
        let options = [("--region", state.stack.region.as_deref()), ("--profile", profile)];
        let options = options.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
        let words = before.iter().copied().chain(["--stack-name", name]).chain(after.iter().copied()).chain(options);
        commands.push(Command { purpose: purpose.into(), command: shell::command(words), leaves: leaves.into() });
    };
    let mut needs_ngplan = false;
    for failure in state.failures.iter().filter(|failure| failure.is_combined_update) {
        conclusions.push(format!(
            "{} was given a version change together with another, which CloudFormation refuses.",
            failure.logical_id
        ));
        needs_ngplan = true;
    }
    for nodegroup in &state.nodegroups {
        let id = &nodegroup.logical_id;
        if let Some((runs, latest)) = nodegroup
            .launch_template_version
            .zip(nodegroup.latest_launch_template_version)
            .filter(|(runs, latest)| latest > runs && !state.holds.contains(&format!("{id}.LaunchTemplate.Version")))
        {
            conclusions.push(format!("The launch template of {id} is ahead: it runs version {runs}, and the latest is {latest}. If it follows LatestVersionNumber, any edit to it is now a combined update."));
            needs_ngplan = true;
        }
        conclusions.extend(nodegroup.running_update.iter().map(|update| {
            format!("Update {update} is running on {id}. It cannot be cancelled; wait for it before any command below.")
        }));
        conclusions.extend(nodegroup.status.is_none().then(|| {
            format!(
                "EKS has no nodegroup {}. Remove {id} from the template, or give it a new logical id.",
                nodegroup.name
            )
        }));
        conclusions.extend((!nodegroup.drift.is_empty()).then(|| format!("{id} has drifted from the template. CloudFormation may count that as a change; put the live values in the template, or set them back with `ngplan update`.")));
    }
    if !state.holds.is_empty() {
        conclusions.push(format!("The deployed template is an intermediate one, and still holds {}. Deploying your own template releases that.", state.holds.join(", ")));
        needs_ngplan = true;
    }
    let continue_rollback = ["aws", "cloudformation", "continue-update-rollback"];
    match state.status.as_str() {
        "UPDATE_ROLLBACK_FAILED" => {
            conclusions.push("The rollback failed, and the stack takes no change set until it is continued.".into());
            suggest(
                "Retry the rollback, once the cause of its failure is gone",
                &continue_rollback,
                &[],
                "no new drift",
            );
            if !state.failed_resources.is_empty() {
                let skip: Vec<&str> = ["--resources-to-skip"]
                    .into_iter()
                    .chain(state.failed_resources.iter().map(String::as_str))
                    .collect();
                let drift = state
                    .nodegroups
                    .iter()
                    .flat_map(|n| n.drift.iter().map(move |drift| format!("; {} {drift}", n.logical_id)));
                let leaves = format!(
                    "{} as it is now, while CloudFormation records the old template{}",
                    state.failed_resources.join(", "),
                    drift.collect::<String>()
                );
                suggest("Or skip what cannot roll back", &continue_rollback, &skip, &leaves);
            }
            needs_ngplan = true;
        }
        "UPDATE_FAILED" | "CREATE_FAILED" => {
            conclusions.push(
                "The deployment failed with rollback disabled. Roll it back, or deploy again with --disable-rollback."
                    .into(),
            );
            suggest(
                "Roll back",
                &["aws", "cloudformation", "rollback-stack"],
                &[],
                "a launch template ahead, if the deployment made a version",
            );
            needs_ngplan = true;
        }
        "ROLLBACK_COMPLETE" | "ROLLBACK_FAILED" => {
            conclusions.push("The stack's creation failed. It can only be deleted.".into());
            suggest(
                "Delete it, then deploy again",
                &["aws", "cloudformation", "delete-stack"],
                &[],
                "the resources whose DeletionPolicy retains them",
            );
        }
        status if status.ends_with("_IN_PROGRESS") => {
            conclusions.push("A deployment is running. Wait for it; a roll takes about five minutes a node.".into())
        }
        _ => {}
    }
    if needs_ngplan {
        suggest(
            "Deploy your template in steps that CloudFormation accepts",
            &["ngplan", "apply", "TEMPLATE"],
            &[],
            "no drift",
        );
    }
    if conclusions.is_empty() {
        let failed = "Nothing holds the stack. Remove the cause of the failure, and deploy again.";
        conclusions.push(if state.failures.is_empty() { "Nothing is wrong with this stack." } else { failed }.into());
    }
    Diagnosis { state, conclusions, commands }
}
