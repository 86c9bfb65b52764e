//! What success has to mean.

use std::time::Duration;

use ngplan_sim::{Node, Nodegroup};

use super::records::Judge;
use crate::simulation_tests::judge::{Verdict, require};
use crate::simulation_tests::replacement::STACK;
use crate::simulation_tests::replacement::tally::Excuse;
use crate::simulation_tests::sides::Side;

impl Judge<'_> {
    /// Judges the success of a try that began at `started_at`.
    pub fn success(&self, nodes: &[Node], started_at: Duration) -> Verdict {
        let verdict = self.goal(nodes);
        if verdict.is_err() && self.has_colleague_deployed_since(started_at) {
            self.aws.excuse(Excuse::SuccessUndoneByColleague);
            return Ok(());
        }
        verdict
    }

    fn goal(&self, nodes: &[Node]) -> Verdict {
        require!(self.stack.template() == self.scenario.template(Side::After), "the stack has another template");
        require!(self.world.drift(STACK).is_empty(), "the stack has drifted: {:?}", self.world.drift(STACK));
        if let Some(orphan) = self.orphans().next() {
            return Err(format!("{} still runs outside the stack", orphan.name));
        }
        for nodegroup in self.world.nodegroups().iter().filter(|it| self.is_in_stack(it)) {
            require_untouched(nodegroup, nodes)?;
        }
        for node in nodes {
            require!(!is_annotated_by_ngplan(node), "a node of {} has {:?}", node.nodegroup, node.annotations);
        }
        Ok(())
    }
}

fn is_annotated_by_ngplan(node: &Node) -> bool {
    node.annotations.keys().any(|key| key.starts_with("ngplan/") || key.starts_with("cluster-autoscaler."))
}

fn require_untouched(nodegroup: &Nodegroup, nodes: &[Node]) -> Verdict {
    let Nodegroup { name, settings, .. } = nodegroup;
    require!(settings.taints.is_empty(), "{name} is tainted");
    require!(!settings.tags.keys().any(|key| key.starts_with("ngplan")), "{name} is marked");
    for node in nodes.iter().filter(|node| node.nodegroup == *name) {
        // EKS cordons the nodes that a roll takes away.
        require!(!node.unschedulable || nodegroup.roll_count() > 0, "a node of {name} is cordoned");
    }
    Ok(())
}
