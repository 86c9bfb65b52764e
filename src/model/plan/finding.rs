//! Findings and their stable codes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::address::{Address, StackId};
use super::workload::BlockingWorkload;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    ReplacementNameCollision,
    PossibleReplacement,
    LaunchTemplateSwapped,
    LaunchTemplateVersionMissing,
    CustomAmiWithVersion,
    ReleaseVersionMismatch,
    VersionNotReachable,
    Downgrade,
    InvalidScaling,
    InvalidConfig,
    CapacityBlockNotEmpty,
    ScaleIn,
    DesiredSizeReset,
    DesiredSizeDrift,
    TagOnlyRoll,
    ForcedRoll,
    ChangeNotRolledOut,
    NodesBehindCluster,
    LaunchTemplateAhead,
    VersionDrift,
    StackLeftBehind,
    LeftToDeployment,
    UnknownProperty,
    NotInspected,
    IncompleteChangeSet,
    CannotHold,
    EarlyRemoval,
    ChangeSetsDeleted,
    StackTagKept,
    StackNotDeployed,
    AssetsNotPublished,
    PrepareNeedsApply,
    ExportInUse,
    ResourceCycle,
    StackCycle,
    CrossStageDependency,
    ProducerNotSelected,
    TwoWriters,
    UnsafeHandover,
    RollOutlastsTimeout,
    RepeatedKey,
    BucketNeeded,
    SsmNotRead,
    SsmChangeAlone,
    NotChecked,
    RollOutlastsWait,
    ReplacementWithoutRollback,
    InvalidLaunchTemplate,
    InstanceTypeMismatch,
    UserDataMismatch,
    VersionSkew,
    SharedRoleRemoved,
    NodegroupUnhealthy,
    RollBlocked,
    ForcedEviction,
    SubnetFull,
    QuotaShort,
    AddonIncompatible,
    UpgradeInsight,
    UndrainedRemoval,
    DrainBlocked,
    DrainPlanned,
    DrainLosesData,
    AmiBehind,
    SupportEnding,
    EvictingTaint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    #[serde(flatten)]
    pub stack: StackId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nested: Vec<String>,
    pub logical_id: Option<String>,
    pub message: String,
    /// Steps, edges or resources that the message introduces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    pub help: Option<String>,
    /// The edges of a cycle.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cycle: Vec<Edge>,
    /// The workloads that stand in the way of a drain. `details` words only the first few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<BlockingWorkload>,
    /// Accepted with `--allow`, so it does not block.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allowed: bool,
    /// Its code can be accepted elsewhere, but here that would leave no plan to run.
    #[serde(skip)]
    pub is_final: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    pub from: String,
    pub to: String,
    /// Such as `DependsOn` or `GetAtt Arn`.
    pub via: String,
    /// The edge that ngplan suggests cutting.
    pub cut: bool,
}

impl Severity {
    /// Only what is certain to fail may block a plan.
    pub fn error_if(is_certain: bool) -> Self {
        if is_certain { Self::Error } else { Self::Warning }
    }
}

impl Code {
    /// The four findings named here leave no plan to run, so accepting them would not help.
    pub fn can_be_allowed(self) -> bool {
        use Code::{CannotHold, PrepareNeedsApply, ResourceCycle, StackCycle};
        !matches!(self, CannotHold | PrepareNeedsApply | ResourceCycle | StackCycle)
    }
}

impl Finding {
    pub fn on_stack(severity: Severity, code: Code, stack: &StackId, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            stack: stack.clone(),
            nested: Vec::new(),
            logical_id: None,
            message: message.into(),
            details: Vec::new(),
            help: None,
            cycle: Vec::new(),
            workloads: Vec::new(),
            allowed: false,
            is_final: false,
        }
    }

    pub fn on(severity: Severity, code: Code, address: &Address, message: impl Into<String>) -> Self {
        Self {
            nested: address.nested.clone(),
            logical_id: Some(address.logical_id.clone()),
            ..Self::on_stack(severity, code, &address.stack, message)
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn details(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { details: details.into_iter().collect(), ..self }
    }

    pub fn beyond_accepting(self) -> Self {
        Self { is_final: true, ..self }
    }

    pub fn can_be_allowed(&self) -> bool {
        self.code.can_be_allowed() && !self.is_final
    }

    pub fn blocks(&self) -> bool {
        self.severity == Severity::Error && !self.allowed
    }

    pub fn is_on(&self, address: &Address) -> bool {
        self.stack == address.stack
            && self.nested == address.nested
            && self.logical_id.as_ref() == Some(&address.logical_id)
    }

    /// The same finding about the same thing, whatever the wording.
    pub fn is_like(&self, other: &Self) -> bool {
        self.code == other.code
            && self.stack == other.stack
            && self.nested == other.nested
            && self.logical_id == other.logical_id
    }
}
