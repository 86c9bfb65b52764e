//! The wording that text and Markdown share. Nothing here is escaped yet.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::nodegroup::Property;
use crate::model::plan::{Call, Change, Classification, Code, Nodegroup, Nodes, Plan, Request, Route, Shown};

pub const UNCERTAIN: &str = " (uncertain)";

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn is_notable(nodegroup: &Nodegroup) -> bool {
    nodegroup.classification != Classification::None || !nodegroup.certain || !nodegroup.calls.is_empty()
}

pub fn nodes(number: i32) -> String {
    count(number.try_into().unwrap_or(0), "node")
}

pub fn about(minutes: i32) -> String {
    match (minutes / 60, minutes % 60) {
        (0, minutes) => format!("about {minutes} min"),
        (hours, 0) => format!("about {hours} h"),
        (hours, minutes) => format!("about {hours} h {minutes} min"),
    }
}

/// A property, or one key of it, with its values before and after.
pub struct Part {
    pub name: String,
    pub values: String,
}

/// A change of a map has a part for each key that differs. Any other change is one part.
pub fn parts(change: &Change) -> Vec<Part> {
    let by_key = parts_by_key(change);
    if by_key.is_empty() {
        return vec![part(change, change.property.to_string(), &change.before, &change.after)];
    }
    by_key
}

fn parts_by_key(change: &Change) -> Vec<Part> {
    let (Some(before), Some(after)) = (entries(&change.before), entries(&change.after)) else { return Vec::new() };
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut parts = Vec::new();
    for key in keys {
        let is_a_change_of_its_own = change.property == Property::LaunchTemplate && key == "Version";
        if before.get(key) == after.get(key) || is_a_change_of_its_own {
            continue;
        }
        let old = before.get(key).unwrap_or(&Shown::Absent);
        let new = after.get(key).unwrap_or(&Shown::Absent);
        parts.push(part(change, format!("{}.{key}", change.property), old, new));
    }
    parts
}

fn part(change: &Change, name: String, before: &Shown, after: &Shown) -> Part {
    let doubt = if change.certain { "" } else { UNCERTAIN };
    Part { name, values: format!("{before} -> {after}{doubt}") }
}

/// An absent map has no entries.
fn entries(side: &Shown) -> Option<BTreeMap<String, Shown>> {
    match side {
        Shown::Absent => Some(BTreeMap::new()),
        Shown::Map(entries) => Some(entries.clone()),
        _ => None,
    }
}

/// The cause without its last link, which is the property itself.
pub fn because(change: &Change) -> &[String] {
    change.cause.split_last().map_or(&[], |(_, links)| links)
}

pub fn place(change: &Change) -> Option<String> {
    Some(format!("{}:{}", change.file.as_ref()?, change.line?))
}

/// A call that ngplan makes itself.
pub struct OwnCall<'a> {
    pub nodegroup: &'a Nodegroup,
    pub call: &'a Call,
}

pub fn own_calls(plan: &Plan) -> Vec<OwnCall<'_>> {
    if plan.route != Route::Direct {
        return Vec::new();
    }
    let mut calls = Vec::new();
    for nodegroup in &plan.nodegroups {
        for call in nodegroup.calls.iter().filter(|call| call.is_made_by_ngplan()) {
            calls.push(OwnCall { nodegroup, call });
        }
    }
    calls
}

pub fn arguments(call: &Call) -> String {
    let mut words = Vec::new();
    match &call.request {
        Request::UntagResource { keys } => words.extend_from_slice(keys),
        Request::TagResource { tags } => words.extend(tags.iter().map(|(key, value)| format!("{key}={value}"))),
        Request::UpdateNodegroupConfig(config) => {
            for (key, value) in entries(&Shown::literal(config.set.to_json())).unwrap_or_default() {
                words.push(format!("{key} {value}"));
            }
            for key in &config.remove_labels {
                words.push(format!("remove label {key}"));
            }
            for taint in &config.remove_taints {
                words.push(format!("remove taint {}:{}", taint.key, taint.effect));
            }
        }
        Request::UpdateNodegroupVersion(update) => {
            if let Some(version) = &update.version {
                words.push(format!("Kubernetes {version}"));
            }
            if let Some(release) = &update.release_version {
                words.push(format!("release {release}"));
            }
            if let Some(template) = &update.launch_template
                && let Some(version) = &template.version
            {
                words.push(format!("launch template version {version}"));
            }
            if update.force {
                words.push("forced".into());
            }
        }
    }
    words.join(", ")
}

pub fn has_nothing_to_do(plan: &Plan) -> bool {
    let deletes = plan.nodegroups.iter().any(|nodegroup| nodegroup.nodes == Nodes::Deleted);
    let has_drain = plan.findings.iter().any(|finding| finding.code == Code::DrainPlanned);
    let has_steps = !plan.deployments.is_empty() || !own_calls(plan).is_empty() || has_drain;
    let is_in_doubt = plan.nodegroups.iter().any(|nodegroup| !nodegroup.certain)
        || plan.findings.iter().any(|finding| finding.code == Code::SsmNotRead);
    !deletes && !has_steps && !is_in_doubt && plan.gaps().chain(plan.blockers()).count() == 0
}
