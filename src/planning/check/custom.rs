//! Rules about `Custom::NodegroupUpdate`.

use super::facts::NodegroupFacts;
use super::listed::listed;
use super::sizes::declared_size;
use crate::model::nodegroup::Property;
use crate::model::plan::{Address, Code, Finding};
use crate::planning::inspect::Edit;
use crate::planning::sequence::config_of_roll;

/// Properties that a deployment changes on a native nodegroup, and that a custom resource sets too.
struct Contested<'a> {
    properties: String,
    /// The custom resource that sets the first of them.
    writer: &'a Address,
}

fn contested<'a>(facts: &'a NodegroupFacts<'_>, edits: impl Iterator<Item = &'a Edit>) -> Option<Contested<'a>> {
    if !facts.diff.is_kept() {
        return None;
    }
    let mut properties = Vec::new();
    let mut writers = Vec::new();
    for property in edits.map(Edit::property) {
        // EKS does not store ForceUpdateEnabled, so each of the two can have its own.
        if *property != Property::ForceUpdateEnabled
            && let Some(writer) = facts.custom_resource_setting(property)
        {
            properties.push(property);
            writers.push(writer);
        }
    }
    Some(Contested { writer: &writers.first()?.address, properties: listed(properties) })
}

pub fn two_writers(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let new_values = facts.diff.edits.iter().filter(|edit| !edit.change.after.is_absent());
    let Contested { properties, writer } = contested(facts, new_values)?;
    let address = facts.address();
    let message = format!("the deployment changes {properties} of {address}, which {writer} also sets");
    let help = "freeze the native property at its deployed value, and edit only the custom resource";
    Some(facts.warning(Code::TwoWriters, message).help(help))
}

pub fn unsafe_handover(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let removals = facts.diff.edits.iter().filter(|edit| edit.change.after.is_absent());
    let Contested { properties, writer } = contested(facts, removals)?;
    let address = facts.address();
    let message = format!(
        "the deployment removes {properties} from {address}, which undoes it on the nodes before {writer} can set it"
    );
    Some(facts.error(Code::UnsafeHandover, message).help("keep the native property, frozen at its deployed value"))
}

pub fn roll_outlasts_timeout(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let custom = facts.diff.custom()?;
    let roll = facts.planned.roll.as_ref()?;
    let allowed = custom.timeout.as_secs().div_ceil(60);
    let estimate = match roll.nodes.or_else(|| largest_size(facts, custom.native.as_ref())) {
        Some(nodes) => {
            let minutes = config_of_roll(facts.diff, &facts.planned.calls).roll_minutes(nodes);
            if u64::from(minutes.unsigned_abs()) < allowed {
                return None;
            }
            format!("{nodes} nodes take about {minutes} minutes")
        }
        None => "its size is not known".into(),
    };
    let address = facts.address();
    let message = format!(
        "the roll that {address} starts may outlast the {allowed} minutes that CloudFormation waits: {estimate}"
    );
    let help = "keep the version on the native resource, which gets 36 hours, or raise MaxUnavailable";
    Some(facts.warning(Code::RollOutlastsTimeout, message).help(help))
}

/// The MaxSize that the custom resource declares, or else the one of its native nodegroup.
fn largest_size(facts: &NodegroupFacts<'_>, native: Option<&Address>) -> Option<i32> {
    if let Some(size) = declared_size(facts.diff, "MaxSize") {
        return Some(size);
    }
    let native = native?;
    declared_size(facts.inspection.diffs.iter().find(|diff| diff.address == *native)?, "MaxSize")
}

pub fn refused_property(facts: &NodegroupFacts<'_>) -> Option<Finding> {
    let (first, rest) = facts.diff.custom()?.refuses.split_first()?;
    let message = format!("{}: {first}", facts.address());
    let help = "the function will fail the deployment; docs/custom-resource.md lists the properties";
    Some(facts.error(Code::InvalidConfig, message).help(help).details(rest.to_vec()))
}
