//! What a rule about one nodegroup is given.

use super::outcome::is_direct;
use crate::model::nodegroup::Property;
use crate::model::plan::{Address, Code, Finding, Nodegroup, Plan, Severity};
use crate::planning::inspect::{Diff, Inspection};

/// One nodegroup, as inspected and as planned, with the whole inspection and plan that it is part of.
pub struct NodegroupFacts<'a> {
    pub diff: &'a Diff,
    pub planned: &'a Nodegroup,
    pub plan: &'a Plan,
    pub inspection: &'a Inspection,
}

impl NodegroupFacts<'_> {
    pub fn address(&self) -> &Address {
        &self.diff.address
    }

    pub fn is_direct(&self) -> bool {
        is_direct(self.diff, self.plan.route)
    }

    /// Whether its stack's last deployment failed with rollback disabled.
    pub fn is_half_deployed(&self) -> bool {
        self.inspection.is_half_deployed(&self.address().stack)
    }

    /// `None` if the nodegroup was not read, or if a running roll may have raised its size.
    pub fn live_size(&self) -> Option<i32> {
        self.diff.reading.as_ref()?.settled_size()
    }

    /// The custom resource that sets a property of this native nodegroup.
    pub fn custom_resource_setting(&self, property: &Property) -> Option<&Diff> {
        self.inspection.diffs.iter().find(|other| {
            let Some(custom) = other.custom() else { return false };
            custom.native.as_ref() == Some(self.address()) && custom.sets.contains(property)
        })
    }

    pub fn finding(&self, severity: Severity, code: Code, message: String) -> Finding {
        Finding::on(severity, code, self.address(), message)
    }

    pub fn error(&self, code: Code, message: String) -> Finding {
        self.finding(Severity::Error, code, message)
    }

    pub fn warning(&self, code: Code, message: String) -> Finding {
        self.finding(Severity::Warning, code, message)
    }
}
