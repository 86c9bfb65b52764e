//! A whole plan: its JSON, and which of its findings block it.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::address::{Address, StackId};
use super::deployment::{ControlPlane, Deployment};
use super::drain::Drain;
use super::finding::{Code, Finding};
use super::nodegroup::{Nodegroup, Nodes};
use super::route::{Order, Route};
use super::source::{Binding, Source};
use crate::model::input::{InputError, Remedy};
use crate::model::nodegroup::Kind;

const FORMAT_VERSION: &str = "1.0";
/// Only a plan that drains has this version, so that any other stays as its readers know it.
const FORMAT_VERSION_WITH_DRAINS: &str = "1.1";

/// What a deployment does to EKS managed nodegroups, and how to get it through.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// Major and minor. A minor version only adds.
    pub format_version: String,
    pub route: Route,
    pub order: Order,
    pub max_parallel: Option<NonZeroUsize>,
    pub source: Source,
    /// What the plan is bound to.
    pub stacks: Vec<Binding>,
    /// Every nodegroup on either side, and every `Custom::NodegroupUpdate`.
    pub nodegroups: Vec<Nodegroup>,
    /// The clusters whose Kubernetes version changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub control_planes: Vec<ControlPlane>,
    /// In order.
    pub deployments: Vec<Deployment>,
    /// Present when the plan was made with `--drain`.
    pub drains: Option<Vec<Drain>>,
    pub findings: Vec<Finding>,
}

/// The part of a saved plan that every format version has.
#[derive(Deserialize)]
struct Header {
    format_version: String,
}

impl Plan {
    pub fn format_version_for(drains: Option<&[Drain]>) -> String {
        if drains.is_some() { FORMAT_VERSION_WITH_DRAINS.into() } else { FORMAT_VERSION.into() }
    }

    pub fn all_drains(&self) -> &[Drain] {
        self.drains.as_deref().unwrap_or_default()
    }

    /// Whether the pods of the nodegroup at `address` are moved before its nodes go.
    pub fn drains(&self, address: &Address) -> bool {
        self.all_drains().iter().any(|drain| drain.address == *address)
    }

    /// The deployment that creates, deletes or replaces the nodegroup, or may replace it.
    pub fn deployment_that_swaps(&self, nodegroup: &Nodegroup) -> Option<usize> {
        let address = &nodegroup.address;
        let replacing = nodegroup.changes.iter().filter(|change| change.kind == Kind::Replacement);
        let does_it = |deployment: &Deployment| match nodegroup.nodes {
            Nodes::Created | Nodes::Deleted => !deployment.bridge.keeps(address),
            _ => replacing.clone().any(|change| !deployment.holds(address, &change.property)),
        };
        self.deployments.iter().position(|deployment| deployment.stack == address.stack && does_it(deployment))
    }

    /// The size that a drain brings the nodegroup at `address` to.
    pub fn size_as_successor(&self, address: &Address) -> Option<i32> {
        let drains = self.all_drains().iter().filter(|drain| drain.address.stack == address.stack);
        drains.flat_map(|drain| &drain.successors).find(|successor| successor.resource == address.local())?.size
    }

    pub fn from_json(file: &str, text: &str) -> Result<Self, InputError> {
        let Header { format_version } = serde_json::from_str(text).map_err(|error| not_a_plan(file, &error))?;
        if major_version(&format_version) != major_version(FORMAT_VERSION) {
            let problem =
                format!("the plan has format {format_version}, and this ngplan reads {FORMAT_VERSION_WITH_DRAINS}");
            return Err(InputError::new(file, problem, "upgrade ngplan, or plan again with this one"));
        }
        serde_json::from_str(text).map_err(|error| not_a_plan(file, &error))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every map in a plan has string keys") + "\n"
    }

    pub fn allow(&mut self, codes: &[Code]) {
        for finding in &mut self.findings {
            if codes.contains(&finding.code) && finding.can_be_allowed() {
                finding.allowed = true;
            }
        }
    }

    /// Whether this plan has accepted the same finding about the same thing.
    pub fn accepts(&self, finding: &Finding) -> bool {
        self.findings.iter().any(|accepted| accepted.allowed && accepted.is_like(finding))
    }

    /// Accepts the findings that `approved` has accepted. The same code on another nodegroup is not accepted.
    pub fn accept_as(&mut self, approved: &Plan) {
        for finding in &mut self.findings {
            if approved.accepts(finding) && finding.can_be_allowed() {
                finding.allowed = true;
            }
        }
    }

    /// `prepare` runs the drains, and no deployment that is as written. This is one of those that its steps need.
    pub fn skipped_by_prepare(&self) -> Option<&Deployment> {
        let prepared = self.deployments.iter().filter(|deployment| !deployment.is_as_written());
        let before_drains = self.all_drains().iter().flat_map(|drain| &drain.after);
        for &index in prepared.flat_map(|deployment| &deployment.needs).chain(before_drains) {
            if let Some(needed) = self.deployments.get(index)
                && needed.is_as_written()
            {
                return Some(needed);
            }
        }
        None
    }

    /// A nodegroup's path, with its stack if the plan has another nodegroup of that path.
    pub fn label_of(&self, address: &Address) -> String {
        let is_namesake = |other: &Address| other.stack != address.stack && other.logical_id == address.logical_id;
        if self.nodegroups.iter().any(|other| is_namesake(&other.address)) {
            return format!("{address} of {}", address.stack);
        }
        address.to_string()
    }

    pub fn ssm_digest(&self, stack: &StackId) -> Option<&String> {
        self.stacks.iter().find(|binding| binding.stack == *stack)?.ssm_digest.as_ref()
    }

    /// The findings that say what could not be looked at.
    pub fn gaps(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| matches!(finding.code, Code::NotInspected | Code::IncompleteChangeSet))
    }

    pub fn blockers(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks())
    }
}

fn major_version(version: &str) -> Option<&str> {
    version.split('.').next()
}

fn not_a_plan(file: &str, error: &serde_json::Error) -> InputError {
    let problem = format!("not a saved plan (column {})", error.column());
    InputError::new(file, problem, Remedy::GiveSavedPlan).at(error.line() as u32)
}
