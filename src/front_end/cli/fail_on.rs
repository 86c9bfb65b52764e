//! The conditions of `--fail-on`, and whether a plan meets one.

use std::str::FromStr;

use crate::model::plan::{Classification, Code, Nodegroup, Nodes, Plan};

#[derive(Clone, Copy)]
pub enum FailOn {
    Update(UpdateKind),
    Finding(Code),
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum UpdateKind {
    Combined,
    Roll,
    Replacement,
    Uncertain,
}

impl std::fmt::Display for FailOn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Update(kind) => kind.fmt(f),
            Self::Finding(code) => code.fmt(f),
        }
    }
}

impl FromStr for FailOn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(kind) = text.parse() {
            return Ok(Self::Update(kind));
        }
        if let Ok(code) = text.parse() {
            return Ok(Self::Finding(code));
        }
        Err("give combined, roll, replacement, uncertain, or a code that `ngplan explain` lists")
    }
}

/// `None` if the plan meets none of the conditions.
pub fn objection(conditions: &[FailOn], plan: &Plan) -> Option<String> {
    let matches: Vec<String> = conditions.iter().filter_map(|condition| condition.first_match(plan)).collect();
    if matches.is_empty() { None } else { Some(format!("--fail-on matched: {}", matches.join(", "))) }
}

impl FailOn {
    fn first_match(self, plan: &Plan) -> Option<String> {
        match self {
            Self::Update(kind) => Some(format!("{kind} ({})", kind.first_place(plan)?)),
            Self::Finding(code) => {
                let finding = plan.findings.iter().find(|finding| finding.code == code && !finding.allowed)?;
                Some(finding.code.to_string())
            }
        }
    }
}

impl UpdateKind {
    fn first_place(self, plan: &Plan) -> Option<String> {
        if let Some(nodegroup) = plan.nodegroups.iter().find(|nodegroup| self.is_of(nodegroup)) {
            return Some(nodegroup.address.to_string());
        }
        // What was not inspected is uncertain too, though the plan lists no nodegroup for it.
        if self == Self::Uncertain {
            return plan.gaps().find(|gap| !gap.allowed).map(|gap| gap.code.to_string());
        }
        None
    }

    fn is_of(self, nodegroup: &Nodegroup) -> bool {
        match self {
            Self::Combined => nodegroup.classification == Classification::Combined && !nodegroup.custom_resource,
            Self::Roll => nodegroup.nodes == Nodes::Rolled,
            Self::Replacement => nodegroup.nodes == Nodes::Replaced,
            Self::Uncertain => !nodegroup.certain,
        }
    }
}
