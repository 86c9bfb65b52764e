//! Rules about labels, taints, tags and the config blocks.

use super::facts::NodegroupFacts;
use super::listed::listed;
use crate::model::nodegroup::{NodeRepairConfig, Property, Settings};
use crate::model::plan::{Code, Finding, Severity};
use crate::model::template::value::Value;
use crate::planning::inspect::Presence;

// These are the limits and choices that the EKS API documents.
const RESERVED_LABEL_PREFIXES: [&str; 3] = ["kubernetes.io/", "k8s.io/", "eks.amazonaws.com/"];
const MOST_TAINTS_OR_TAGS: usize = 50;
const LONGEST_TAINT_VALUE: usize = 63;
const MOST_UNAVAILABLE: i32 = 100;
const UPDATE_STRATEGIES: &[&str] = &["DEFAULT", "MINIMAL"];
const POOL_STATES: &[&str] = &["STOPPED", "RUNNING", "HIBERNATED"];

pub fn invalid_config(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    let mut problems = Vec::new();
    for unreadable in &diff.unreadable {
        // CloudFormation may know a field that ngplan does not, but ngplan's custom resource cannot.
        if !unreadable.unknown_field || diff.custom().is_some() {
            problems.push(format!("{}: {}", unreadable.key, unreadable.problem));
        }
    }
    check_labels(&diff.to, &mut problems);
    check_tags_and_taints(&diff.to, &mut problems);
    check_taint_values(&diff.new.field("Taints"), &mut problems);
    check_blocks(&diff.to, &mut problems);
    for key in diff.goal.remove_tags.iter().filter(|key| key.starts_with("aws:")) {
        problems.push(format!("tag {key} belongs to AWS"));
    }
    let (first, rest) = problems.split_first()?;
    let message = format!("{}: {first}", facts.address());
    let help = "EKS would refuse this, and the rollback may fail too; correct it";
    let may_not_exist = !diff.presence_is_certain || diff.launch.as_ref().is_some_and(|launch| launch.is_conditional);
    let finding = facts.finding(Severity::error_if(!may_not_exist), Code::InvalidConfig, message);
    Some(finding.help(help).details(rest.to_vec()))
}

pub fn evicting_taint(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    if !facts.planned.gets_evicting_taint() {
        return None;
    }
    let message = format!(
        "{} gets a NO_EXECUTE taint, which may remove at once every pod that does not tolerate it, whatever the \
         disruption budgets say",
        facts.address()
    );
    let help = "give the pods that are to stay a toleration first, or use NO_SCHEDULE";
    Some(facts.warning(Code::EvictingTaint, message).help(help))
}

fn check_labels(settings: &Settings, problems: &mut Vec<String>) {
    let Some(labels) = &settings.labels else { return };
    for key in labels.keys() {
        if let Some(prefix) = RESERVED_LABEL_PREFIXES.into_iter().find(|prefix| key.starts_with(prefix)) {
            problems.push(format!("label {key} has the reserved prefix {prefix}"));
        }
    }
}

fn check_tags_and_taints(settings: &Settings, problems: &mut Vec<String>) {
    if let Some(tags) = &settings.tags {
        for key in tags.keys().filter(|key| key.starts_with("aws:")) {
            problems.push(format!("tag {key} has the reserved prefix aws:"));
        }
        check_count("tags", tags.len(), problems);
    }
    check_count("taints", settings.all_taints().len(), problems);
}

/// It reads the template's own values, because the settings have a description in the place of one that is not known.
fn check_taint_values(taints: &Value, problems: &mut Vec<String>) {
    for taint in taints.as_list().unwrap_or_default() {
        if taint.field("Value").as_text().is_some_and(|value| value.chars().count() > LONGEST_TAINT_VALUE) {
            let key = taint.field("Key");
            problems.push(format!("the value of taint {key} has more than {LONGEST_TAINT_VALUE} characters"));
        }
    }
}

fn check_count(what: &str, count: usize, problems: &mut Vec<String>) {
    if count > MOST_TAINTS_OR_TAGS {
        problems.push(format!("{count} {what} are more than the {MOST_TAINTS_OR_TAGS} allowed"));
    }
}

fn check_blocks(settings: &Settings, problems: &mut Vec<String>) {
    let update = settings.update_config.clone().unwrap_or_default();
    let unavailable = Limit {
        count_name: "MaxUnavailable",
        count: update.max_unavailable,
        percentage_name: "MaxUnavailablePercentage",
        percentage: update.max_unavailable_percentage,
    };
    unavailable.check(problems);
    if let Some(repair) = &settings.node_repair_config {
        check_repair_limits(repair, problems);
    }
    if update.max_unavailable.is_some_and(|count| count > MOST_UNAVAILABLE) {
        problems.push(format!("MaxUnavailable is above {MOST_UNAVAILABLE}"));
    }
    check_choice("UpdateStrategy", update.update_strategy.as_deref(), UPDATE_STRATEGIES, problems);
    if let Some(pool) = &settings.warm_pool_config {
        check_choice("PoolState", pool.pool_state.as_deref(), POOL_STATES, problems);
    }
}

fn check_repair_limits(repair: &NodeRepairConfig, problems: &mut Vec<String>) {
    let threshold = Limit {
        count_name: "MaxUnhealthyNodeThresholdCount",
        count: repair.max_unhealthy_node_threshold_count,
        percentage_name: "MaxUnhealthyNodeThresholdPercentage",
        percentage: repair.max_unhealthy_node_threshold_percentage,
    };
    threshold.check(problems);
    let parallel = Limit {
        count_name: "MaxParallelNodesRepairedCount",
        count: repair.max_parallel_nodes_repaired_count,
        percentage_name: "MaxParallelNodesRepairedPercentage",
        percentage: repair.max_parallel_nodes_repaired_percentage,
    };
    parallel.check(problems);
}

fn check_choice(name: &str, value: Option<&str>, allowed: &[&str], problems: &mut Vec<String>) {
    if let Some(value) = value
        && !allowed.contains(&value)
    {
        problems.push(format!("{name} {value} is not one of {}", listed(allowed)));
    }
}

/// A number of nodes that EKS takes either as a count or as a percentage.
struct Limit {
    count_name: &'static str,
    count: Option<i32>,
    percentage_name: &'static str,
    percentage: Option<i32>,
}

impl Limit {
    fn check(self, problems: &mut Vec<String>) {
        let Self { count_name, count, percentage_name, percentage } = self;
        if count.is_some() && percentage.is_some() {
            problems.push(format!("{count_name} and {percentage_name} exclude each other"));
        } else if count.is_some_and(|count| count < 1) {
            problems.push(format!("{count_name} is below 1"));
        } else if percentage.is_some_and(|percentage| !(1..=100).contains(&percentage)) {
            problems.push(format!("{percentage_name} is not between 1 and 100"));
        }
    }
}

pub fn unknown_property(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    if diff.presence == Presence::Created {
        return unknown_on_creation(facts);
    }
    let mut unknown = Vec::new();
    for edit in &diff.edits {
        if !edit.property().is_known() {
            unknown.push(edit.property().to_string());
        }
    }
    for unreadable in &diff.unreadable {
        if unreadable.unknown_field && diff.edits.iter().any(|edit| edit.property().key() == unreadable.key) {
            unknown.push(format!("a field of {}", unreadable.key));
        }
    }
    if unknown.is_empty() {
        return None;
    }
    let address = facts.address();
    let message = format!("{address} changes {}, which ngplan does not know and counts as config", listed(unknown));
    let help = "check the spelling; if the property is new, check that it updates in place";
    Some(facts.warning(Code::UnknownProperty, message).help(help))
}

fn unknown_on_creation(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let diff = facts.diff;
    let mut unknown: Vec<String> = diff.new.keys().iter().map(ToString::to_string).collect();
    unknown.retain(|key| !Property::named(key).is_known());
    for unreadable in diff.unreadable.iter().filter(|unreadable| unreadable.unknown_field) {
        unknown.push(format!("a field of {}", unreadable.key));
    }
    if unknown.is_empty() {
        return None;
    }
    let message = format!("{} has {}, which ngplan does not know", facts.address(), listed(unknown));
    let help = "check the spelling; CloudFormation refuses a property that it does not know either";
    Some(facts.warning(Code::UnknownProperty, message).help(help))
}
