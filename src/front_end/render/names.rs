//! What people call nodegroups. The CDK's logical ids end in a hash, and tell them little.

use std::collections::BTreeMap;

use super::detail::Detail;
use crate::model::plan::{Nodegroup, OtherResource, Plan, StackId};
use crate::planning::diagnosis::{NodegroupState, StackState};

/// The CDK ends a logical id with this many hexadecimal digits.
const HASH_LENGTH: usize = 8;

/// The better names of the nodegroups whose logical ids have a hash.
#[derive(Default)]
pub struct Names {
    by_id: BTreeMap<String, Vec<(StackId, String)>>,
}

impl Names {
    pub fn of(plan: &Plan) -> Self {
        let mut by_id = BTreeMap::<String, Vec<_>>::new();
        for nodegroup in plan.nodegroups.iter().filter(|nodegroup| has_hash(&nodegroup.address.logical_id)) {
            let name = (nodegroup.address.stack.clone(), label(nodegroup));
            by_id.entry(nodegroup.address.to_string()).or_default().push(name);
        }
        Self { by_id }
    }

    pub fn of_stack(state: &StackState) -> Self {
        let mut by_id = BTreeMap::new();
        for nodegroup in state.nodegroups.iter().filter(|nodegroup| has_hash(&nodegroup.logical_id)) {
            if let Some(name) = better_name(nodegroup) {
                by_id.insert(nodegroup.logical_id.clone(), vec![(state.stack.clone(), name.into())]);
            }
        }
        Self { by_id }
    }

    /// `text` with the better names. An id that several stacks use for different names needs the `stack`.
    pub fn in_text(&self, text: &str, stack: Option<&StackId>) -> String {
        if self.by_id.is_empty() {
            return text.into();
        }
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"/-_".contains(c);
        let mut renamed = String::new();
        for piece in text.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            renamed += self.name_for(word, stack).unwrap_or(word);
            renamed += &piece[word.len()..];
        }
        renamed
    }

    fn name_for(&self, id: &str, stack: Option<&StackId>) -> Option<&str> {
        let namesakes = self.by_id.get(id)?;
        if let Some((_, name)) = namesakes.iter().find(|(own, _)| Some(own) == stack) {
            return Some(name);
        }
        // A finding about one stack may speak of a nodegroup in another.
        let (_, name) = namesakes.first()?;
        if namesakes.iter().all(|(_, other)| other == name) { Some(name) } else { None }
    }
}

fn has_hash(id: &str) -> bool {
    let digits = id.bytes().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F')).count();
    digits >= HASH_LENGTH && id.len() > HASH_LENGTH
}

/// A name that CloudFormation generates starts with the logical id, and is no better.
fn is_generated(name: &str, logical_id: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(start, _)| logical_id.starts_with(start))
}

fn chosen_name(nodegroup: &Nodegroup) -> Option<&str> {
    let name = &nodegroup.name.as_ref()?.nodegroup;
    if is_generated(name, &nodegroup.address.logical_id) { None } else { Some(name) }
}

/// The CDK puts the resource itself one level below the construct that people wrote.
fn construct(path: &str) -> &str {
    path.trim_end_matches("/Resource")
}

fn place_in_source(nodegroup: &Nodegroup) -> String {
    match &nodegroup.construct_path {
        Some(path) => construct(path).into(),
        None => nodegroup.address.to_string(),
    }
}

fn better_name(state: &NodegroupState) -> Option<&str> {
    // The name has its cluster's before it, and the logical id those of its nested stacks.
    let name = state.name.rsplit('/').next()?;
    let logical_id = state.logical_id.rsplit('/').next()?;
    if is_generated(name, logical_id) { state.construct_path.as_deref().map(construct) } else { Some(name) }
}

/// The name by which a sentence calls it.
pub fn label(nodegroup: &Nodegroup) -> String {
    if !has_hash(&nodegroup.address.logical_id) {
        return nodegroup.address.to_string();
    }
    chosen_name(nodegroup).map_or_else(|| place_in_source(nodegroup), String::from)
}

pub fn resource_label(resource: &OtherResource) -> String {
    match &resource.construct_path {
        Some(path) if has_hash(&resource.logical_id) => construct(path).into(),
        _ => resource.logical_id.clone(),
    }
}

/// Its names from the most telling on, such as `workers (Platform/Cluster/NodegroupWorkers)`.
pub fn title(nodegroup: &Nodegroup, detail: Detail) -> String {
    let mut candidates: Vec<String> = chosen_name(nodegroup).map(String::from).into_iter().collect();
    candidates.push(place_in_source(nodegroup));
    candidates.extend(nodegroup.name.iter().map(|name| name.nodegroup.clone()));
    if detail == Detail::Whole {
        candidates.push(nodegroup.address.to_string());
    }
    let mut names: Vec<String> = Vec::new();
    for name in candidates {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let first = names.remove(0);
    if names.is_empty() { first } else { format!("{first} ({})", names.join(", ")) }
}
