//! Rules about what a nodegroup cannot change in place.

use super::facts::NodegroupFacts;
use super::listed::listed;
use crate::model::nodegroup::Property;
use crate::model::plan::{Code, Finding, Kind, Severity, advice};
use crate::model::template::value::Step;
use crate::planning::inspect::{Diff, Edit, Inspection, Presence};

/// Whether its replacement, certain or only possible, would make a nodegroup of the same fixed name.
pub fn successor_has_its_name(diff: &Diff, inspection: &Inspection) -> bool {
    let may_be_replaced = diff.presence == Presence::Stays && diff.edits_of(Kind::Replacement).next().is_some();
    may_be_replaced && keeps_to_fixed_name(diff, inspection) && diff.takes_name_of(diff)
}

fn keeps_to_fixed_name(diff: &Diff, inspection: &Inspection) -> bool {
    let has_detour = inspection.handover.as_ref().is_some_and(|it| it.detour_of(&diff.address).is_some());
    !diff.new.field("NodegroupName").may_be_absent() && !has_detour
}

pub fn name_collision(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    let name = diff.new.field("NodegroupName");
    if !keeps_to_fixed_name(diff, facts.inspection) {
        return None;
    }
    let why = if diff.presence == Presence::Stays && diff.is_replaced() && diff.takes_name_of(diff) {
        let causes = diff.edits_of(Kind::Replacement).filter(|edit| edit.change.certain);
        format!("is replaced because of {}", listed(causes.map(Edit::property)))
    } else if let Some(namesake) = deleted_namesake(facts) {
        format!("takes the place of {}", namesake.address)
    } else {
        return None;
    };
    let address = facts.address();
    let message = format!("{address} {why}, but keeps the name {name}, so EKS will refuse to create it");
    // With a drain it collides only because the user's own policy retains the old nodegroup, which keeps the name.
    let help = if facts.plan.drains.is_some() {
        "change NodegroupName too, or remove it, or no longer retain the old nodegroup"
    } else {
        advice::RENAME_OR_DRAIN
    };
    Some(facts.error(Code::ReplacementNameCollision, message).help(help))
}

/// A new logical id collides with the old one as a replacement does, because CloudFormation creates before it deletes.
fn deleted_namesake<'a>(facts: &NodegroupFacts<'a>) -> Option<&'a Diff> {
    let created = facts.diff;
    if created.presence != Presence::Created || !created.presence_is_certain {
        return None;
    }
    facts.inspection.diffs.iter().find(|other| {
        other.presence == Presence::Deleted
            && other.presence_is_certain
            && other.address.stack == created.address.stack
            && created.takes_name_of(other)
    })
}

pub fn possible_replacement(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let edits: Vec<&Edit> = facts.diff.edits_of(Kind::Replacement).collect();
    if !facts.diff.is_kept() || edits.is_empty() {
        return None;
    }
    let mut causes = Vec::new();
    for edit in &edits {
        // A cause of one link is the property itself, which the message names already.
        if edit.change.cause.len() > 1 {
            causes.push(in_one_line(&edit.change.cause));
        }
    }
    let address = facts.address();
    let properties = listed(edits.into_iter().map(Edit::property));
    let mut message = format!("{address} is replaced if {properties} turns out to change");
    if facts.planned.name_collides {
        let name = facts.diff.new.field("NodegroupName");
        message += &format!(". The deployment would then fail, because it keeps the name {name}");
    }
    let help = "give the parameters their values, or inspect a change set";
    Some(facts.warning(Code::PossibleReplacement, message).help(help).details(causes))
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

pub fn launch_template_swapped(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    if !facts.diff.is_kept() {
        return None;
    }
    let change = &facts.diff.edit(&Property::LaunchTemplate)?.change;
    // A name that may change would replace the nodegroup, which is the remedy.
    let is_certain = change.certain && !facts.diff.changes(&Property::named("NodegroupName"));
    let (severity, verb) = if is_certain { (Severity::Error, "would") } else { (Severity::Warning, "may") };
    let what = if change.before.is_absent() {
        "gain a launch template"
    } else if change.after.is_absent() {
        "lose its launch template"
    } else {
        "move to another launch template"
    };
    let address = facts.address();
    let message = format!("{address} {verb} {what}, and EKS allows only new versions of the one it was created with");
    let help = "keep the launch template, or replace the nodegroup under a new name";
    Some(facts.finding(severity, Code::LaunchTemplateSwapped, message).help(help))
}
