//! Decides why a stack is stuck, and what would free it. The front end words both.

use serde::Serialize;

use crate::model::nodegroup::{Issue, NodegroupName, Update, UpdateState};
use crate::model::plan::StackId;
use crate::planning::inspect::Drift;
use crate::planning::readiness::FailedUpdate;

pub struct Diagnosis {
    pub state: StackState,
    /// There is always at least one.
    pub conclusions: Vec<Conclusion>,
    pub remedies: Vec<Remedy>,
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
    /// The resources that the deployed template retains, keeps or renames for a drain.
    pub bridged: Vec<String>,
    pub nodegroups: Vec<NodegroupState>,
    pub leftovers: Vec<LeftoverState>,
    /// The reads that failed, and that are about no one nodegroup.
    pub not_checked: Vec<String>,
    /// As ContinueUpdateRollback names them.
    pub failed_resources: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub logical_id: String,
    pub status: String,
    pub reason: String,
    pub is_combined_update: bool,
    /// Set if the resource is a nodegroup that EKS has.
    #[serde(skip)]
    pub nodegroup: Option<NodegroupName>,
    /// In seconds since 1970.
    #[serde(skip)]
    pub deployment_began_at: f64,
}

#[derive(Default, Serialize)]
pub struct NodegroupState {
    pub logical_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub construct_path: Option<String>,
    pub name: String,
    /// `None` when EKS does not have it, or did not say.
    pub status: Option<String>,
    pub health: Vec<Issue>,
    pub failed_roll: Option<FailedUpdate>,
    pub drift: Vec<Drift>,
    pub running_update: Option<String>,
    pub launch_template_version: Option<u64>,
    pub latest_launch_template_version: Option<u64>,
    /// Set if it has a drain's taint.
    #[serde(skip)]
    pub drained: Option<NodegroupName>,
    /// The reads that failed.
    pub unread: Vec<String>,
}

/// A nodegroup that a replacement has left running outside the stack.
#[derive(Serialize)]
pub struct LeftoverState {
    /// The resource that it was, or was to be.
    pub logical_id: String,
    #[serde(flatten)]
    pub name: NodegroupName,
    pub status: String,
    pub nodes: i32,
    /// It was to be a successor, and a rollback has left it.
    pub rolled_back: bool,
    /// The stack has tried to delete it.
    pub deletion_failed: bool,
    /// It has a drain's taint.
    pub draining: bool,
}

/// `id` is always a nodegroup's logical id.
pub enum Conclusion {
    CombinedUpdateRefused {
        id: String,
    },
    LaunchTemplateAhead {
        id: String,
        runs: u64,
        latest: u64,
    },
    UpdateRunning {
        id: String,
        update: String,
    },
    NotExaminedWhole {
        id: String,
        why: String,
    },
    NodegroupMissing {
        id: String,
        name: String,
    },
    Unhealthy {
        id: String,
        issue: Issue,
    },
    /// Its status is a bad one, and EKS names no issue.
    BadStatus {
        id: String,
        status: String,
    },
    RollFailed {
        id: String,
        remedy: &'static str,
    },
    SizeDrifted {
        id: String,
    },
    SettingsDrifted {
        id: String,
    },
    /// It has a drain's taint, and is still in the stack.
    TakesNoPods {
        id: String,
        name: NodegroupName,
    },
    /// The index is into [`StackState::leftovers`].
    LeftOver(usize),
    /// The same for one whose resource has left the stack too, so that no run takes it up.
    Orphaned(usize),
    /// The deployed template is an intermediate one.
    StillHolds,
    StillBridged,
    RollbackFailed,
    FailedWithoutRollback,
    CreationFailed,
    DeletionFailed,
    DeploymentRunning,
    /// The stack's status is a failure that ngplan knows no way out of.
    NoKnownRemedy,
    /// A deployment has failed, and the stack takes the next one.
    FailedButFree,
    NothingWrong,
}

pub enum Remedy {
    RetryRollback,
    /// Continue the rollback without [`StackState::failed_resources`].
    SkipFailedResources,
    RollBack,
    DeleteStack,
    DeployInSteps,
    FinishReplacement,
    /// Deploy the old template with a drain, which replaces the successor in its turn.
    ReverseReplacement,
    UndoDrain(NodegroupName),
    Drain(NodegroupName),
    DeleteNodegroup(NodegroupName),
}

impl Failure {
    /// The failure in one line, with `name` for its resource. The reason stays as CloudFormation worded it.
    pub fn under_name(&self, name: &str) -> String {
        format!("{name} {}: {}", self.status, self.reason)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.under_name(&self.logical_id))
    }
}

impl Conclusion {
    /// Whether a plain deployment may now be a combined update.
    fn calls_for_steps(&self) -> bool {
        matches!(
            self,
            Self::CombinedUpdateRefused { .. }
                | Self::LaunchTemplateAhead { .. }
                | Self::StillHolds
                | Self::RollbackFailed
                | Self::FailedWithoutRollback
        )
    }
}

pub fn diagnose(state: StackState) -> Diagnosis {
    let conclusions = conclusions(&state);
    let remedies = remedies(&state, &conclusions);
    Diagnosis { state, conclusions, remedies }
}

fn conclusions(state: &StackState) -> Vec<Conclusion> {
    let mut conclusions = Vec::new();
    for failure in state.failures.iter().filter(|failure| failure.is_combined_update) {
        conclusions.push(Conclusion::CombinedUpdateRefused { id: failure.logical_id.clone() });
    }
    for nodegroup in &state.nodegroups {
        conclusions.extend(about_nodegroup(nodegroup, &state.holds));
    }
    for (index, leftover) in state.leftovers.iter().enumerate() {
        let has_resource = state.nodegroups.iter().any(|nodegroup| nodegroup.logical_id == leftover.logical_id);
        let is_taken_up = has_resource || leftover.deletion_failed;
        conclusions.push(if is_taken_up { Conclusion::LeftOver(index) } else { Conclusion::Orphaned(index) });
    }
    if !state.bridged.is_empty() {
        conclusions.push(Conclusion::StillBridged);
    }
    if !state.holds.is_empty() {
        conclusions.push(Conclusion::StillHolds);
    }
    if let Some(conclusion) = about_status(&state.status) {
        conclusions.push(conclusion);
    }
    if conclusions.is_empty() {
        conclusions.push(if state.failures.is_empty() { Conclusion::NothingWrong } else { Conclusion::FailedButFree });
    }
    conclusions
}

fn about_nodegroup(nodegroup: &NodegroupState, holds: &[String]) -> Vec<Conclusion> {
    let id = &nodegroup.logical_id;
    let mut conclusions = Vec::new();
    // A held version is behind on purpose, and the hold has a conclusion of its own.
    let is_held = holds.contains(&format!("{id}.LaunchTemplate.Version"));
    if let Some(runs) = nodegroup.launch_template_version
        && let Some(latest) = nodegroup.latest_launch_template_version
        && latest > runs
        && !is_held
    {
        conclusions.push(Conclusion::LaunchTemplateAhead { id: id.clone(), runs, latest });
    }
    if let Some(update) = &nodegroup.running_update {
        conclusions.push(Conclusion::UpdateRunning { id: id.clone(), update: update.clone() });
    }
    for why in &nodegroup.unread {
        conclusions.push(Conclusion::NotExaminedWhole { id: id.clone(), why: why.clone() });
    }
    if nodegroup.status.is_none() && nodegroup.unread.is_empty() {
        conclusions.push(Conclusion::NodegroupMissing { id: id.clone(), name: nodegroup.name.clone() });
    }
    conclusions.extend(about_nodes(nodegroup));
    if let Some(name) = &nodegroup.drained {
        conclusions.push(Conclusion::TakesNoPods { id: id.clone(), name: name.clone() });
    }
    if nodegroup.drift.iter().any(is_of_size) {
        conclusions.push(Conclusion::SizeDrifted { id: id.clone() });
    }
    if nodegroup.drift.iter().any(|drift| !is_of_size(drift)) {
        conclusions.push(Conclusion::SettingsDrifted { id: id.clone() });
    }
    conclusions
}

fn about_nodes(nodegroup: &NodegroupState) -> Vec<Conclusion> {
    let id = &nodegroup.logical_id;
    let mut conclusions = Vec::new();
    for issue in &nodegroup.health {
        conclusions.push(Conclusion::Unhealthy { id: id.clone(), issue: issue.clone() });
    }
    if let Some(status) = &nodegroup.status
        && nodegroup.health.is_empty()
        && !["ACTIVE", "CREATING", "UPDATING"].contains(&status.as_str())
    {
        conclusions.push(Conclusion::BadStatus { id: id.clone(), status: status.clone() });
    }
    if let Some(roll) = &nodegroup.failed_roll {
        conclusions.push(Conclusion::RollFailed { id: id.clone(), remedy: roll.remedy });
    }
    conclusions
}

/// The roll that failed the deployment which began at this time. A rollback may have rolled the nodegroup again.
pub fn failed_roll_since(updates: &[Update], began_at: f64) -> Option<&Update> {
    let rolls = updates.iter().filter(|update| update.roll.is_some() && update.created_at >= began_at);
    rolls.filter(|roll| roll.state == UpdateState::Failed).min_by(|a, b| a.created_at.total_cmp(&b.created_at))
}

fn is_of_size(drift: &Drift) -> bool {
    drift.property == "ScalingConfig.DesiredSize"
}

fn about_status(status: &str) -> Option<Conclusion> {
    match status {
        "UPDATE_ROLLBACK_FAILED" => Some(Conclusion::RollbackFailed),
        "UPDATE_FAILED" | "CREATE_FAILED" => Some(Conclusion::FailedWithoutRollback),
        "ROLLBACK_COMPLETE" | "ROLLBACK_FAILED" => Some(Conclusion::CreationFailed),
        "DELETE_FAILED" => Some(Conclusion::DeletionFailed),
        _ if status.ends_with("_IN_PROGRESS") => Some(Conclusion::DeploymentRunning),
        _ if status.ends_with("_FAILED") => Some(Conclusion::NoKnownRemedy),
        _ => None,
    }
}

fn remedies(state: &StackState, conclusions: &[Conclusion]) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    for conclusion in conclusions {
        match conclusion {
            Conclusion::RollbackFailed => {
                remedies.push(Remedy::RetryRollback);
                if !state.failed_resources.is_empty() {
                    remedies.push(Remedy::SkipFailedResources);
                }
            }
            Conclusion::FailedWithoutRollback => remedies.push(Remedy::RollBack),
            Conclusion::CreationFailed | Conclusion::DeletionFailed => remedies.push(Remedy::DeleteStack),
            _ => {}
        }
    }
    let is_half_replaced =
        conclusions.iter().any(|it| matches!(it, Conclusion::LeftOver(_) | Conclusion::StillBridged));
    if is_half_replaced {
        remedies.push(Remedy::FinishReplacement);
    } else if conclusions.iter().any(Conclusion::calls_for_steps) {
        remedies.push(Remedy::DeployInSteps);
    }
    remedies.extend(conclusions.iter().flat_map(|conclusion| ways_back(state, conclusion)));
    remedies
}

fn ways_back(state: &StackState, conclusion: &Conclusion) -> Vec<Remedy> {
    match conclusion {
        Conclusion::TakesNoPods { name, .. } => vec![Remedy::UndoDrain(name.clone())],
        Conclusion::LeftOver(index) if state.leftovers[*index].draining && !state.leftovers[*index].rolled_back => {
            vec![Remedy::UndoDrain(state.leftovers[*index].name.clone())]
        }
        Conclusion::Orphaned(index) => {
            let name = &state.leftovers[*index].name;
            vec![Remedy::Drain(name.clone()), Remedy::DeleteNodegroup(name.clone())]
        }
        Conclusion::StillBridged => vec![Remedy::ReverseReplacement],
        _ => Vec::new(),
    }
}
