//! Accounts for values from SSM, which CloudFormation reads again at each deployment.

use std::collections::BTreeSet;

use super::diff::Diff;
use super::inspection::StackDiff;
use super::ties::NodegroupTies;
use crate::model::digest::digest;
use crate::model::plan::{Code, Finding, Severity, StackId};
use crate::model::template::app::App;
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::{CUSTOM_UPDATE, NODEGROUP};
use crate::model::template::value::Function;

/// Covers the values that a stack's new templates take from SSM. `None` if there are none, or one was not read.
pub fn digest_of(names: &BTreeSet<(StackId, String)>, deployed: &App, id: &StackId) -> Option<String> {
    let mut parts = Vec::new();
    for key @ (stack, name) in names {
        if stack == id {
            parts.push(name);
            parts.push(deployed.ssm.get(key)?);
        }
    }
    if parts.is_empty() { None } else { Some(digest(parts)) }
}

pub fn findings(ties: &NodegroupTies<'_>, old: &App, stacks: &[StackDiff], diffs: &[Diff]) -> Vec<Finding> {
    let is_unread = !old.deployed && ties.side.app.may_use_ssm();
    let mut findings = Vec::new();
    for stack in stacks {
        if !stack.has_new_inputs {
            let changed = diffs.iter().filter(|diff| diff.address.stack == *stack.id() && !diff.edits.is_empty());
            findings.extend(changed.filter(|diff| is_changed_by_reference(ties, diff)).map(change_alone));
        }
        if is_unread
            && stack.selected
            && let Some(finding) = not_read(ties, stack.id())
        {
            findings.push(finding);
        }
    }
    findings
}

/// The note of an offline plan, for a stack whose nodegroups take a value from SSM.
fn not_read(ties: &NodegroupTies<'_>, id: &StackId) -> Option<Finding> {
    let mut readers = Vec::new();
    for resource in ties.side.resources().filter(|resource| resource.scope.stack().root == *id) {
        let is_kept_nodegroup =
            matches!(resource.type_name(), NODEGROUP | CUSTOM_UPDATE) && resource.previous().is_some();
        if is_kept_nodegroup
            && (reads_ssm(&resource) || ties.launch_template(&resource).is_some_and(|it| reads_ssm(&it)))
        {
            readers.push(resource.address().to_string());
        }
    }
    if readers.is_empty() {
        return None;
    }
    let message = format!("SSM was not read, and a value that has moved there also changes {}", readers.join(", "));
    let finding = Finding::on_stack(Severity::Note, Code::SsmNotRead, id, message);
    Some(finding.help("plan against the deployed stack, which compares its values with those in SSM now"))
}

fn reads_ssm(resource: &Resource<'_>) -> bool {
    resource.properties().calls(&Function::Ssm)
}

/// Whether a `{{resolve:ssm:}}` reference is certain to change the nodegroup or its launch template.
fn is_changed_by_reference(ties: &NodegroupTies<'_>, diff: &Diff) -> bool {
    let Some(resource) = ties.side.resource_at(&diff.address) else {
        return false;
    };
    let in_own_property =
        diff.edits.iter().any(|edit| edit.change.certain && diff.new.at(edit.property().name()).from_ssm_reference);
    let in_launch_template = ties.launch_template(&resource).is_some_and(|template| {
        template.fate().differences.iter().any(|difference| difference.after.from_ssm_reference && difference.certain)
    });
    in_own_property || in_launch_template
}

/// The warning for such a nodegroup, in a stack where nothing else is edited.
fn change_alone(diff: &Diff) -> Finding {
    let message = format!(
        "only the value of a {{{{resolve:ssm:}}}} reference changes {}, and CloudFormation may find nothing to deploy",
        diff.address
    );
    let help = "read the value through a parameter of type AWS::SSM::Parameter::Value<String>, or name its version";
    Finding::on(Severity::Warning, Code::SsmChangeAlone, &diff.address, message).help(help)
}
