//! A plan's deployments and drains as one list, in the words that text and Markdown share. Nothing is escaped yet.

use super::deployments;
use super::detail::Detail;
use super::names::Names;
use super::words::{about, count, nodes};
use crate::model::plan::{AfterDrain, Classification, Drain, Plan, Route, StackId};

const FIRST_SHIPS_ALL: &str = "A stack's first deployment ships everything that is not held";

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// An index into the plan's deployments.
    Deployment(usize),
    /// An index into its drains.
    Drain(usize),
}

/// A drain comes as soon as all that it waits for is deployed.
pub fn in_order(plan: &Plan) -> Vec<Step> {
    let drains_after = |deployment: Option<usize>| {
        let drains = plan.all_drains().iter().enumerate();
        drains.filter(move |(_, it)| it.after.iter().max().copied() == deployment).map(|(index, _)| Step::Drain(index))
    };
    let mut steps: Vec<Step> = drains_after(None).collect();
    for index in 0..plan.deployments.len() {
        steps.push(Step::Deployment(index));
        steps.extend(drains_after(Some(index)));
    }
    steps
}

/// Each step that has to wait for another, after that other.
pub fn arrows(plan: &Plan) -> Vec<(Step, Step)> {
    let mut arrows = Vec::new();
    for (index, deployment) in plan.deployments.iter().enumerate() {
        let drains = plan.all_drains().iter().filter(|drain| drain.before == Some(index));
        let by_way_of_drains: Vec<&usize> = drains.flat_map(|drain| &drain.after).collect();
        let direct = deployment.after.iter().filter(|earlier| !by_way_of_drains.contains(earlier));
        arrows.extend(direct.map(|&earlier| (Step::Deployment(earlier), Step::Deployment(index))));
    }
    for (index, drain) in plan.all_drains().iter().enumerate() {
        arrows.extend(drain.after.iter().map(|&earlier| (Step::Deployment(earlier), Step::Drain(index))));
        arrows.extend(drain.before.map(|later| (Step::Drain(index), Step::Deployment(later))));
    }
    arrows
}

/// Whether the arrows say more than the numbered list does. They do not if each step waits for the one before it.
pub fn branches(steps: &[Step], arrows: &[(Step, Step)]) -> bool {
    !arrows.is_empty() && steps.windows(2).any(|pair| !arrows.contains(&(pair[0], pair[1])))
}

pub fn heading(plan: &Plan) -> String {
    let drains = count(plan.all_drains().len(), "drain");
    match (plan.deployments.len(), plan.all_drains().len()) {
        (_, 0) => deployments_heading(plan),
        (0, _) => format!("It takes {drains}:"),
        (deployments, _) => format!(
            "The pods move before their nodes go. It takes {} and {drains}.\n{FIRST_SHIPS_ALL}:",
            count(deployments, "deployment")
        ),
    }
}

fn deployments_heading(plan: &Plan) -> String {
    let has_holds = plan.deployments.iter().any(|deployment| !deployment.holds.is_empty());
    let is_combined = plan
        .nodegroups
        .iter()
        .any(|nodegroup| nodegroup.classification == Classification::Combined && !nodegroup.custom_resource);
    let number = count(plan.deployments.len(), "deployment");
    match plan.route {
        Route::Direct => "Left to your own deployment:".into(),
        Route::Stack if has_holds && is_combined => {
            format!(
                "CloudFormation refuses a version change combined with others. It takes {number}.\n{FIRST_SHIPS_ALL}:"
            )
        }
        Route::Stack if has_holds => format!("It takes {number}.\n{FIRST_SHIPS_ALL}:"),
        Route::Stack => format!("No split is needed. It takes {number}:"),
    }
}

pub struct Wording<'a> {
    pub plan: &'a Plan,
    pub names: &'a Names,
    pub detail: Detail,
}

impl Wording<'_> {
    pub fn title(&self, step: Step) -> String {
        let title = match step {
            Step::Deployment(index) => deployments::title(&self.plan.deployments[index], self.detail),
            Step::Drain(index) => drain_title(self.plan, &self.plan.all_drains()[index]),
        };
        self.names.in_text(&title, Some(self.stack_of(step)))
    }

    pub fn effects(&self, step: Step) -> Vec<String> {
        let effects = match step {
            Step::Deployment(index) => deployments::effects(self.plan, index, self.detail),
            Step::Drain(index) => drain_effects(&self.plan.all_drains()[index]),
        };
        effects.iter().map(|effect| self.names.in_text(effect, Some(self.stack_of(step)))).collect()
    }

    fn stack_of(&self, step: Step) -> &StackId {
        match step {
            Step::Deployment(index) => &self.plan.deployments[index].stack,
            Step::Drain(index) => &self.plan.all_drains()[index].address.stack,
        }
    }
}

fn drain_title(plan: &Plan, drain: &Drain) -> String {
    let label = plan.label_of(&drain.address);
    let mut title = match &drain.name {
        Some(name) if name.nodegroup == label => format!("Drain {label}"),
        Some(name) => format!("Drain {}, the old {label}", name.nodegroup),
        None => format!("Drain the old {label}"),
    };
    if !drain.certain {
        title += ", if it is replaced";
    }
    if let Some(size) = drain.nodes {
        title += &format!(": {}", nodes(size));
    }
    if let Some(pods) = drain.pods {
        title += &format!(", {}", count(pods, "pod"));
    }
    if let Some(minutes) = drain.minutes {
        title += &format!(" ({})", about(minutes));
    }
    title
}

fn drain_effects(drain: &Drain) -> Vec<String> {
    let mut effects = Vec::new();
    for successor in &drain.successors {
        let size = successor.size.map_or("the old size".into(), nodes);
        effects.push(format!("brings the new {} to {size}, and waits until its nodes are Ready", successor.resource));
    }
    effects.push("cordons the old nodes, and evicts their pods node by node".into());
    effects.push(match drain.then {
        AfterDrain::Delete => "deletes the empty nodegroup".into(),
        AfterDrain::LeaveToDeployment => "leaves the empty nodegroup for the next deployment to delete".into(),
        AfterDrain::Keep => "leaves the empty nodegroup running".into(),
    });
    effects
}
