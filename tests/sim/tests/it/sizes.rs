use ngplan_sim::*;

use crate::stacks::{NODES, deployed};

const SIZES: &str = "ScalingConfig: {MinSize: 1, DesiredSize: 2, MaxSize: !Ref Max}";

#[test]
fn a_successor_inherits_no_size() {
    for (sizes, min_size, desired_size, max_size) in
        [("ScalingConfig: {MinSize: 3, MaxSize: 9}", 3, 3, 9), ("", 1, 2, 2)]
    {
        let mut world = deployed(Switches::default());
        let template = NODES.replace("workers", "successor").replace(SIZES, sizes);
        world.deploy(&Deployment::new("Nodes", &template)).assert_succeeded();
        assert_eq!(world.nodegroup("prod", "successor").settings.scaling, Scaling { min_size, max_size, desired_size });
    }
}

#[test]
fn a_replacement_without_rollback_fails_during_the_deployment() {
    let mut world = deployed(Switches::default());
    let result = world.deploy(&Deployment::new("Nodes", &NODES.replace("workers", "successor")).disable_rollback());
    result.assert_failed_with("Replacement type updates not supported on stack with disable-rollback.");
    assert_eq!((result.status, world.nodegroups().len()), (StackStatus::UpdateFailed, 1));
}
