//! What happens to the nodes of one nodegroup: which go, and which are launched.

use crate::model::capacity::Purchase;
use crate::model::nodegroup::{Cluster, Endpoint, Issue, Live, NodegroupName, UpdateConfig};
use crate::model::plan::{Address, Code, Nodegroup, Nodes, Plan, Route, settings_after};
use crate::planning::inspect::{Diff, Inspection};

#[derive(Debug)]
pub struct NodeChange {
    pub address: Address,
    pub fate: Fate,
    /// Only what is certain to happen gets an error.
    pub is_certain: bool,
    pub old: Option<OldNodes>,
    pub new: Option<NewNodes>,
    /// ngplan moves the old pods itself, and checks beforehand that it can.
    pub has_own_drain: bool,
    /// The findings that a custom resource accepts about itself.
    pub accepted: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Rolled { forced: bool },
    Replaced,
    Created,
    Deleted,
}

#[derive(Debug)]
pub struct OldNodes {
    pub nodegroup: NodegroupName,
    pub size: i32,
    pub health: Vec<Issue>,
    pub has_drain_taint: bool,
    pub endpoint: Option<Endpoint>,
}

#[derive(Debug)]
pub struct NewNodes {
    pub count: NodeCount,
    /// Empty if any of them is not known.
    pub subnets: Vec<String>,
    /// Empty if only a launch template that was not read names the type.
    pub instance_types: Vec<String>,
    pub purchase: Purchase,
}

#[derive(Debug)]
pub enum NodeCount {
    /// The extra nodes of a roll, which depend on the number of zones.
    Extra { config: UpdateConfig, size: i32 },
    /// All nodes of a new nodegroup.
    All(i32),
}

/// One for each nodegroup of a live plan whose nodes do not stay.
pub fn node_changes(inspection: &Inspection, plan: &Plan) -> Vec<NodeChange> {
    let mut changes = Vec::new();
    for (diff, planned) in inspection.diffs.iter().zip(&plan.nodegroups) {
        let change = match planned.nodes {
            Nodes::Kept => None,
            Nodes::Rolled => planned_roll(diff, planned, plan.route),
            // Adding or removing a custom resource does nothing to the nodes of its nodegroup.
            _ if diff.custom().is_some() => None,
            Nodes::Replaced => Some(whole_nodegroup(diff, plan, Fate::Replaced)),
            Nodes::Created => Some(whole_nodegroup(diff, plan, Fate::Created)),
            Nodes::Deleted => Some(whole_nodegroup(diff, plan, Fate::Deleted)),
        };
        changes.extend(change.map(|change| change.without_secret_name(diff)));
    }
    changes
}

impl NodeChange {
    /// A roll that is about to start on the nodegroup as it is now.
    pub fn roll(address: Address, live: &Live, cluster: &Cluster, forced: bool) -> Self {
        let old = OldNodes::of(live, cluster);
        let new = NewNodes {
            count: NodeCount::Extra { config: live.settings.update_config.clone().unwrap_or_default(), size: old.size },
            subnets: live.placement.subnets.clone().unwrap_or_default(),
            instance_types: live.placement.instance_types.clone().unwrap_or_default(),
            purchase: Purchase::of_capacity_type(live.capacity_type.as_deref()),
        };
        Self {
            address,
            fate: Fate::Rolled { forced },
            is_certain: true,
            old: Some(old),
            new: Some(new),
            has_own_drain: false,
            accepted: Vec::new(),
        }
    }

    pub fn is_roll(&self) -> bool {
        matches!(self.fate, Fate::Rolled { .. })
    }

    /// The old nodes, if there are any whose pods EKS has to evict.
    pub fn drained(&self) -> Option<&OldNodes> {
        self.old.as_ref().filter(|old| old.size > 0 && !self.has_own_drain)
    }

    /// How a message calls it, such as "the roll of Workers".
    pub fn description(&self) -> String {
        let what = match self.fate {
            Fate::Rolled { .. } => "roll",
            Fate::Replaced => "replacement",
            Fate::Created => "creation",
            Fate::Deleted => "deletion",
        };
        format!("the {what} of {}", self.address)
    }

    /// EKS's words about a nodegroup may quote its name.
    fn without_secret_name(mut self, diff: &Diff) -> Self {
        if diff.has_secret_name()
            && let Some(old) = &mut self.old
        {
            for issue in &mut old.health {
                issue.message = "not shown, since the nodegroup's name is a secret".into();
                issue.resource_ids.clear();
            }
        }
        self
    }
}

impl OldNodes {
    fn of(live: &Live, cluster: &Cluster) -> Self {
        Self {
            nodegroup: live.name.clone(),
            size: live.size(),
            health: live.health.clone(),
            has_drain_taint: live.has_drain_taint(),
            endpoint: cluster.endpoint.clone(),
        }
    }
}

fn planned_roll(diff: &Diff, planned: &Nodegroup, route: Route) -> Option<NodeChange> {
    let reading = diff.live_nodegroup()?;
    let position = planned.calls.iter().position(|call| call.request.rolls())?;
    // The calls before a roll may change its strategy, or fill or empty the nodegroup.
    let live =
        Live { settings: settings_after(&planned.calls[..position], &reading.live.settings), ..reading.live.clone() };
    let mut change = NodeChange::roll(diff.address.clone(), &live, &reading.cluster, planned.roll.as_ref()?.forced);
    if let Some(new) = &mut change.new {
        new.instance_types.extend(type_in_launch_template(diff));
    }
    let is_left_to_user = route == Route::Direct && !planned.calls[position].is_made_by_ngplan();
    // The update that is running may be this very roll, and a run that resumes it must not be blocked.
    change.is_certain = diff.certainly_rolls() && diff.presence_is_certain && !is_left_to_user && !reading.busy;
    change.accepted = diff.custom().map(|custom| custom.allow.clone()).unwrap_or_default();
    Some(change)
}

fn whole_nodegroup(diff: &Diff, plan: &Plan, fate: Fate) -> NodeChange {
    NodeChange {
        address: diff.address.clone(),
        fate,
        is_certain: diff.presence_is_certain,
        old: diff.reading.as_ref().map(|reading| OldNodes::of(&reading.live, &reading.cluster)),
        new: if fate == Fate::Deleted { None } else { Some(declared_nodes(diff, plan)) },
        has_own_drain: plan.drains(&diff.address),
        accepted: Vec::new(),
    }
}

fn declared_nodes(diff: &Diff, plan: &Plan) -> NewNodes {
    /// What EKS gives a nodegroup that declares no ScalingConfig.
    const DEFAULT_SIZE: i32 = 2;
    let mut instance_types = diff.new.field("InstanceTypes").known_texts().unwrap_or_default();
    instance_types.extend(type_in_launch_template(diff));
    let sizes = diff.to.scaling();
    let declared = sizes.desired_size.or(sizes.min_size).unwrap_or(DEFAULT_SIZE);
    NewNodes {
        count: NodeCount::All(declared.max(plan.size_as_successor(&diff.address).unwrap_or(0))),
        subnets: diff.new.field("Subnets").known_texts().unwrap_or_default(),
        instance_types,
        purchase: Purchase::of_capacity_type(diff.new.field("CapacityType").shown().as_deref()),
    }
}

fn type_in_launch_template(diff: &Diff) -> Option<String> {
    diff.launch.as_ref()?.template.as_ref()?.data.field("InstanceType").shown()
}
