//! One nodegroup that is to be drained now.

use crate::model::nodegroup::{Endpoint, Mark, MarkReason, NodegroupName, Reading};
use crate::model::plan::{Address, AfterDrain};
use crate::planning::inspect::Inspection;

#[derive(Clone, Debug)]
pub struct Task {
    /// The resource that it is, or was.
    pub address: Address,
    pub name: NodegroupName,
    /// A later nodegroup may take the name, and must not be mistaken for this one.
    pub arn: String,
    pub endpoint: Option<Endpoint>,
    /// The names of the nodegroups that take its pods, in the same cluster.
    pub successors: Vec<String>,
    pub then: AfterDrain,
    /// It is deleted only while it has this mark.
    pub mark: Option<Mark>,
}

impl Task {
    /// A drain alone, which sizes no successor and deletes nothing.
    pub fn alone(address: Address, reading: &Reading) -> Self {
        Self {
            address,
            name: reading.live.name.clone(),
            arn: reading.live.arn.clone(),
            endpoint: reading.cluster.endpoint.clone(),
            successors: Vec::new(),
            then: AfterDrain::Keep,
            mark: None,
        }
    }

    pub fn is_left_by_rollback(&self) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.reason == MarkReason::RolledBack)
    }

    /// Nobody could know beforehand that it would be left outside its stack, so its mark comes with its drain.
    pub fn is_marked_late(&self) -> bool {
        self.mark
            .as_ref()
            .is_some_and(|mark| matches!(mark.reason, MarkReason::RolledBack | MarkReason::DeletionFailed))
    }

    /// One for each nodegroup that goes, but for those that are still to be replaced and so have no successor yet.
    pub fn all_in(inspection: &Inspection) -> Vec<Self> {
        let Some(handover) = &inspection.handover else { return Vec::new() };
        let mut tasks = Vec::new();
        for old in handover.retirements.iter().filter(|old| !old.is_yet_to_be_replaced()) {
            let Some(reading) = &old.reading else { continue };
            let diffs = inspection.diffs.iter().filter(|diff| old.successors.contains(&diff.address));
            let names = diffs.filter_map(|diff| Some(&diff.reading.as_ref()?.live.name));
            let in_its_cluster = names.filter(|name| name.cluster == reading.live.name.cluster);
            tasks.push(Self {
                successors: in_its_cluster.map(|name| name.nodegroup.clone()).collect(),
                then: old.then,
                mark: old.mark.clone(),
                ..Self::alone(old.address.clone(), reading)
            });
        }
        tasks
    }
}
