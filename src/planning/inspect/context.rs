//! The facts that a comparison of two apps takes besides the apps themselves.

use std::collections::BTreeMap;

use crate::model::nodegroup::{LaunchTemplate, Mark, NodegroupName, Reading};
use crate::model::plan::{Finding, StackId};
use crate::model::template::value::Value;

/// Live nodegroups, by the root stack that has or updates them.
pub type Readings = BTreeMap<(StackId, NodegroupName), Reading>;

/// An offline plan has only the first three fields. The rest are read from AWS.
#[derive(Default)]
pub struct Context {
    /// The logical ids of the nodegroups that the user expects to roll.
    pub expect_roll: Vec<String>,
    /// Pods are to be moved off a nodegroup before it goes.
    pub drain: bool,
    /// What loading the user's files brought to light.
    pub file_findings: Vec<Finding>,
    /// The root stacks that are deployed.
    pub stacks: BTreeMap<StackId, StackFacts>,
    pub readings: Readings,
    pub leftovers: Vec<Leftover>,
    /// The nodegroups in a stack's clusters that it has not made, and whose names it therefore cannot take.
    pub strangers: BTreeMap<StackId, Vec<NodegroupName>>,
    /// The data of the launch template versions from outside the app that nodegroups are to start from.
    pub outside_template_data: BTreeMap<(StackId, LaunchTemplate), Value>,
    /// The Kubernetes version of each cluster that a stack is to upgrade, by that stack and the cluster's name.
    pub cluster_versions: BTreeMap<(StackId, String), String>,
    pub unread: Unread,
}

/// A nodegroup that a replacement has left running outside its stack.
#[derive(Clone)]
pub struct Leftover {
    pub stack: StackId,
    pub reading: Reading,
    /// The mark that it has. One that a rollback has left may be yet to get it.
    pub mark: Mark,
}

/// What is known of a deployed root stack besides its templates, parameters and tags.
pub struct StackFacts {
    pub arn: String,
    /// In seconds since 1970.
    pub updated_at: Option<f64>,
    /// Its last deployment failed with rollback disabled.
    pub is_half_deployed: bool,
    /// The keys of the deployed tags that stay because the user left them out.
    pub kept_tags: Vec<String>,
    /// A deployment would give it other SNS topics.
    pub changes_topics: bool,
}

/// What was to be read from AWS, and could not be.
#[derive(Default)]
pub struct Unread {
    /// The physical ids of nodegroups that do not have the form `cluster/nodegroup`.
    pub malformed_ids: Vec<(StackId, String)>,
    pub skipped: Vec<SkippedRead>,
    /// Nodegroups that a stack lists and EKS does not have.
    pub missing_nodegroups: Vec<(StackId, NodegroupName)>,
}

/// An optional read that failed.
pub struct SkippedRead {
    pub stack: StackId,
    /// What was to be read, such as "values in SSM".
    pub what: &'static str,
    pub reason: SkipReason,
}

pub enum SkipReason {
    /// The credentials are not allowed this IAM action.
    Denied {
        action: &'static str,
    },
    Failed {
        error: String,
    },
}

impl Context {
    pub(super) fn is_half_deployed(&self, id: &StackId) -> bool {
        self.stacks.get(id).is_some_and(|stack| stack.is_half_deployed)
    }
}
