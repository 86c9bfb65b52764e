//! A run says that it succeeded only if it did, and writes nothing that its plan did not show.

use ngplan_sim::{Action, Effect, Environment, Fault, Sim, Switches, World};
use serde_json::{Value, json};

use crate::stack::{assert_writes_nothing, ngplan};
use crate::support::{Run, Workspace};
use crate::templates::{AFTER, BEFORE, Edit, deployed, nodes};

const REGIONS: [&str; 2] = ["eu-west-1", "us-east-1"];

#[test]
fn one_stack_name_in_two_regions_is_deployed_in_both() {
    let new = BEFORE.with_new_launch_template_data();
    let mut world = World::new(Switches::default());
    let mut artifacts = serde_json::Map::new();
    for region in REGIONS {
        world.within(&Environment::new("111122223333", region), |world| {
            world.add_cluster("prod", "1.33");
            world.deploy(&nodes(BEFORE)).assert_succeeded();
        });
        let artifact = json!({
            "type": "aws:cloudformation:stack",
            "environment": format!("aws://111122223333/{region}"),
            "properties": {"templateFile": "t.yaml", "stackName": "Nodes"},
        });
        artifacts.insert(region.into(), artifact);
    }
    let sim = Sim::start(world);
    let workspace = Workspace::against(&sim);
    workspace.write("cdk.out/t.yaml", &new).write("cdk.out/manifest.json", json!({"artifacts": artifacts}).to_string());
    let run = workspace.run("apply cdk.out --stacks '*' --max-parallel 1 --yes").exits(0);
    run.says("Nodes (111122223333, us-east-1): as written: UPDATE_COMPLETE");
    for region in REGIONS {
        let template = |world: &mut World| world.stack("Nodes").template().to_owned();
        assert_eq!(sim.world().within(&Environment::new("111122223333", region), template), new, "{region}");
    }
    assert_eq!(sim.world().peak_concurrent_rolls(), 1);
}
