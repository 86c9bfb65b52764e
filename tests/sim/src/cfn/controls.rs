//! What a test can read from, and do to, stacks behind the client's back.

use serde_json::json;

use super::difference::Difference;
use super::handlers::Model;
use super::{ChangeSet, Deployment, Stack, schema};
use crate::{Nodegroup, World};

/// A declared nodegroup property whose live value is not the deployed one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    pub stack: String,
    pub logical_id: String,
    /// `Existence` when the nodegroup is gone.
    pub property: &'static str,
}

impl World {
    /// By name or id.
    #[track_caller]
    pub fn stack(&self, name: &str) -> &Stack {
        &self.cfn.stacks[self.home_stack(name)]
    }

    /// The stacks of every environment, nested and deleted ones too.
    pub fn stacks(&self) -> &[Stack] {
        &self.cfn.stacks
    }

    /// The stack behind one of a stack's AWS::CloudFormation::Stack resources.
    pub fn child_stack(&self, stack: &str, logical_id: &str) -> &Stack {
        self.stack(&self.stack(stack).resources[logical_id].physical_id)
    }

    /// The live nodegroup behind one of a stack's resources.
    pub fn stack_nodegroup(&self, stack: &str, logical_id: &str) -> &Nodegroup {
        let index = self.nodegroup_of(&self.home, &self.stack(stack).resources[logical_id]);
        &self.eks.nodegroups[index.expect("the nodegroup exists")]
    }

    /// The change sets that ListChangeSets would show.
    pub fn change_sets(&self, stack: &str) -> Vec<&ChangeSet> {
        self.change_set_history(stack).into_iter().filter(|change_set| change_set.is_active()).collect()
    }

    /// Every change set that the stack ever had, oldest first.
    pub fn change_set_history(&self, stack: &str) -> Vec<&ChangeSet> {
        let index = Some(self.home_stack(stack));
        self.cfn.change_sets.iter().filter(|change_set| change_set.stack == index).collect()
    }

    /// Covers nested stacks.
    pub fn drift(&self, stack: &str) -> Vec<Drift> {
        let (stack, mut drift) = (self.stack(stack), Vec::new());
        for (logical_id, resource) in &stack.resources {
            let at = |property| Drift { stack: stack.name().into(), logical_id: logical_id.clone(), property };
            if self.nested_stack(resource).is_some() {
                drift.extend(self.drift(&resource.physical_id));
            } else if resource.kind == schema::NODEGROUP {
                let (Ok(index), Ok(model)) = (self.nodegroup_of(&self.home, resource), Model::of(resource)) else {
                    drift.push(at("Existence"));
                    continue;
                };
                let difference = Difference::between(self, &self.eks.nodegroups[index], &model, &model);
                drift.extend(difference.properties.iter().filter(|it| it.differs_from_live).map(|it| at(it.name)));
            }
        }
        drift
    }

    /// Starts to delete a stack. Fails if one of its exports is in use.
    pub fn start_stack_deletion(&mut self, name: &str) -> Result<(), String> {
        let index = self.home_stack(name);
        self.cfn.stacks[index].token = None;
        self.begin_deletion(index)
    }

    /// Makes the next create, update or delete of a resource fail. Plant two to fail its rollback too.
    pub fn fail_resource(&mut self, logical_id: &str, reason: &str) {
        self.cfn.planted_failures.push((logical_id.into(), reason.into()));
    }

    /// Deploys a stack that does nothing but export this value.
    pub fn add_export(&mut self, name: &str, value: &str) {
        let template = json!({
            "Resources": {"Nothing": {"Type": "AWS::CloudFormation::WaitConditionHandle"}},
            "Outputs": {"Value": {"Value": value, "Export": {"Name": name}}},
        });
        let stack = format!("Exporter{}", self.cfn.stacks.len());
        self.deploy(&Deployment::new(&stack, &template.to_string())).assert_succeeded();
    }

    #[track_caller]
    fn home_stack(&self, name: &str) -> usize {
        self.find_stack(&self.home, name).expect("the stack exists")
    }
}
