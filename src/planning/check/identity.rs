//! Rules about what a nodegroup cannot change in place.

use super::{Subject, listed};
use crate::model::nodegroup::Property;
use crate::model::plan::{Code, Finding, Kind, Severity};
use crate::model::template::value::Step;
use crate::planning::inspect::{Diff, Presence};

pub fn name_collision(it: &Subject<'_>) -> Option<Finding> {
    let diff = it.diff;
    let name = Some(diff.new.field("NodegroupName")).filter(|name| !name.may_be_absent())?;
    let has_the_name = |old: &Diff| {
        old.old.field("NodegroupName").same(&name) && old.old.field("ClusterName").same(&diff.new.field("ClusterName"))
    };
    // A new logical id is a replacement too: CloudFormation creates before it deletes.
    let is_predecessor =
        |other: &&Diff| other.presence == Presence::Deleted && other.address.stack == diff.address.stack;
    let why = match diff.presence {
        Presence::Created if diff.presence_is_certain => {
            let mut deleted = it.inspection.diffs.iter().filter(is_predecessor).filter(|old| old.presence_is_certain);
            format!("takes the place of {}", deleted.find(|old| has_the_name(old))?.address)
        }
        Presence::Stays if diff.is_replaced() && has_the_name(diff) => {
            let causes = diff.edits_of(Kind::Replacement).filter(|edit| edit.change.certain);
            format!("is replaced because of {}", listed(causes.map(|edit| edit.property()))?)
        }
        _ => return None,
    };
    let message = format!("{it} {why}, but keeps the name {name}, so EKS will refuse to create it");
    it.error(Code::ReplacementNameCollision, message, "change NodegroupName too, or remove it")
}

pub fn possible_replacement(it: &Subject<'_>) -> Option<Finding> {
    let edits = || it.diff.edits_of(Kind::Replacement).filter(|_| it.diff.is_kept());
    let message = format!("{it} is replaced if {} turns out to change", listed(edits().map(|edit| edit.property()))?);
    let finding =
        it.warning(Code::PossibleReplacement, message, "give the parameters their values, or inspect a change set")?;
    Some(
        finding.details(edits().filter(|edit| edit.change.cause.len() > 1).map(|edit| in_one_line(&edit.change.cause))),
    )
}

fn in_one_line(cause: &[String]) -> String {
    let mut line = String::new();
    for link in cause {
        if !line.is_empty() {
            line.push_str(if Step::as_sibling(link).is_some() { ", " } else { " > " });
        }
        line.push_str(link);
    }
    line
}

pub fn launch_template_swapped(it: &Subject<'_>) -> Option<Finding> {
    let change = &it.diff.edit(&Property::LaunchTemplate).filter(|_| it.diff.is_kept())?.change;
    // A new name is the remedy, and offline it may not be certain.
    let is_sure = change.certain && !it.diff.changes(&Property::named("NodegroupName"));
    let (severity, verb) = if is_sure { (Severity::Error, "would") } else { (Severity::Warning, "may") };
    let what = match (change.before.is_absent(), change.after.is_absent()) {
        (true, _) => "gain a launch template",
        (_, true) => "lose its launch template",
        _ => "move to another launch template",
    };
    let message = format!("{it} {verb} {what}, and EKS allows only new versions of the one it was created with");
    it.finding(
        severity,
        Code::LaunchTemplateSwapped,
        message,
        "keep the launch template, or replace the nodegroup under a new name",
    )
}
