//! Replacements in real CDK output, and between stacks.

use ngplan_sim::{Assembly, Environment};
use serde_json::json;

use super::*;
use crate::apps::{app, copy};

const ROLE: &str = "ClusterNodegroupWorkersNodeGroupRole96870201";
const NODEGROUP: &str = "ClusterNodegroupWorkersA3EA85B0";

/// The app is deployed with the shop on it, and the folder `before` then gets the edit. Returns the cluster's name too.
fn edited_app(edit: impl Fn(String) -> String) -> (Sim, Workspace, String) {
    let (sim, workspace, _) = app(Switches::default(), "tag-bump", &|_, text| text);
    let cluster = sim.world().nodegroups()[0].cluster.clone();
    sim.wait_until("its nodes are Ready", |world| world.nodes(&cluster).iter().all(|node| node.is_ready));
    add_shop(&mut sim.world(), &cluster);
    copy(&workspace, "tag-bump", &|path, text| {
        if path.ends_with("Platform.template.json") { edit(text) } else { text }
    });
    sim.world().publish_assets(&Assembly::read(workspace.path("before")));
    (sim, workspace, cluster)
}

fn with_new_role(template: String) -> String {
    template.edit(ROLE, "NewRole")
}

fn as_new_construct(template: String) -> String {
    with_new_role(template).edit(NODEGROUP, "NewNodegroup")
}

#[test]
fn without_a_drain_a_new_role_takes_the_old_nodes_down() {
    let (sim, workspace, _) = edited_app(|template| as_new_construct(template).edit("\"workers\"", "\"newer\""));
    workspace.run("apply before --yes --allow scale-in").exits(0);
    assert!(!sim.world().kills().is_empty());
}

#[test]
fn the_old_role_and_its_line_in_aws_auth_stay_until_the_nodes_are_empty() {
    for edit in [as_new_construct, with_new_role] {
        let (sim, workspace, cluster) = edited_app(edit);
        workspace.run("prepare before --drain --yes").exits(0).stdout_has("ClusterAwsAuthmanifestFE51F8AE");
        sim.world().deploy_assembly(&Assembly::read(workspace.path("before"))).assert_succeeded();
        assert_eq!(sim.world().stack("Platform").template(), workspace.read("before/Platform.template.json"));
        assert_no_outage(&sim, &cluster);
        assert_tidy(&sim, &cluster);
        assert_eq!(standing(&sim).len(), 1);
    }
}

#[test]
fn two_regions_with_the_same_names_are_each_drained() {
    let sim = Sim::start(World::new(Switches::default()));
    let workspace = Workspace::against(&sim);
    let regions = ["eu-west-1", "us-east-1"];
    let mut artifacts = serde_json::Map::new();
    for region in regions {
        let environment = Environment { region: region.into(), ..Environment::default() };
        sim.world().within(&environment, |world| {
            world.add_cluster("prod", "1.32");
            world.deploy(&nodes(AL2)).assert_succeeded();
            world.settle();
            add_shop(world, "prod");
        });
        let artifact = json!({
            "type": "aws:cloudformation:stack",
            "environment": format!("aws://111122223333/{region}"),
            "properties": {"templateFile": "t.yaml", "stackName": "Nodes"},
        });
        artifacts.insert(region.into(), artifact);
    }
    workspace.write("app/manifest.json", json!({"version": "36.0.0", "artifacts": artifacts}).to_string());
    workspace.write("app/t.yaml", AL2023).run("apply app --drain --yes --timeout 2m").exits(0);
    assert_eq!((names(&sim), sim.world().evictions().len()), (vec!["workers".to_owned(); 2], 20));
    assert!(sim.world().kills().is_empty());
}

#[test]
fn a_nodegroup_that_moves_to_another_stack_is_drained_once_that_is_deployed() {
    let (sim, workspace) = running(AL2);
    workspace
        .write("app/Nodes.yaml", "Resources: {Topic: {Type: AWS::SNS::Topic}}")
        .write("app/Pool.yaml", unnamed(AL2023));
    workspace.run("prepare app --drain --yes").exits(3).stdout_has("prepare-needs-apply");
    let run = workspace.run("apply app --drain --yes").exits(0);
    assert_eq!(
        run.steps(),
        [
            "Pool, as written",
            "Drain workers, the old Workers of Nodes (111122223333, eu-west-1): 3 nodes, 5 pods (about 14 min)",
            "Nodes, as written"
        ]
    );
    assert_no_outage(&sim, "prod");
    assert_eq!(standing(&sim).len(), 1);
}

#[test]
fn pods_that_come_back_while_another_stack_deploys_are_not_killed() {
    let old = super::edits::with_spare(AL2, "AmiType: AL2_x86_64");
    let (sim, workspace) = running(&old);
    workspace
        .write("app/Nodes.yaml", &old[..old.find("  Workers:").unwrap()])
        .write("app/Alerts.yaml", "Resources: {Topic: {Type: AWS::SNS::Topic}}");
    workspace.run("prepare app --drain --yes").exits(0);
    let job = WorkloadSeed::job("shop", "audit")
        .toleration(ngplan_sim::Toleration::everything())
        .node_selector("eks.amazonaws.com/nodegroup", "workers");
    // The nodes are empty, so the first write is the change set of Alerts.
    sim.world().after_write(1, |world| world.add_workload("prod", job));
    workspace
        .run("apply app --drain --yes --max-parallel 1 --drain-timeout 2s")
        .exits(1)
        .stderr_has("of Job audit has not finished");
    assert_no_outage(&sim, "prod");
}

/// Each app is a list of stack names with their templates.
fn plan_of_apps(old: &[(&str, &str)], new: &[(&str, &str)]) -> Run {
    let workspace = Workspace::offline();
    for (folder, stacks) in [("old", old), ("new", new)] {
        for (name, template) in stacks {
            workspace.write(&format!("{folder}/{name}.yaml"), template);
        }
    }
    workspace.run("plan new --from old --drain")
}

const NO_NODEGROUP: &str = "Resources:\n  Topic: {Type: AWS::SNS::Topic}\n";

#[test]
fn another_stack_may_not_take_the_old_nodes_access_away_before_their_drain() {
    let entry = |role: &str| {
        NO_NODEGROUP.with_resource(&format!(
            "Entry: {{Type: AWS::EKS::AccessEntry, Properties: {{ClusterName: prod, PrincipalArn: \
             'arn:aws:iam::111122223333:role/{role}'}}}}"
        ))
    };
    let (of_nodes, of_others) = (entry("nodes"), entry("admins"));
    let successor = unnamed(AL2).edit("role/nodes", "role/newer");
    let old = [("Access", &*of_nodes), ("Nodes", AL2)];
    let replaced = [("Access", NO_NODEGROUP), ("Nodes", &successor)];
    let moved = [("Access", NO_NODEGROUP), ("Nodes", NO_NODEGROUP), ("Pool", &successor)];
    for new in [&replaced[..], &moved] {
        plan_of_apps(&old, new).exits(3).stdout_has("error[cannot-hold]: Entry has to stay");
        plan_of_apps(&[("Access", &of_others), ("Nodes", AL2)], new).exits(0);
    }
    // With nothing new to come up, the drain is first.
    plan_of_apps(&old, &[("Access", NO_NODEGROUP), ("Nodes", NO_NODEGROUP)]).exits(0);
}

#[test]
fn a_successor_in_another_stack_counts_before_a_nodegroup_that_stays() {
    let readable_by = |role: &str| {
        NO_NODEGROUP.with_resource(&format!(
            "Readers: {{Type: AWS::S3::BucketPolicy, Properties: {{Bucket: b, PolicyDocument: {{Statement: \
             [{{Effect: Allow, Principal: {{AWS: 'arn:aws:iam::111122223333:role/{role}'}}}}]}}}}}}"
        ))
    };
    let system = AL2.edit("Name: workers", "Name: system");
    let successor = unnamed(AL2).edit("role/nodes", "role/newer");
    plan_of_apps(
        &[("Access", &readable_by("nodes")), ("Nodes", AL2), ("System", &system)],
        &[("Access", &readable_by("newer")), ("Nodes", NO_NODEGROUP), ("System", &system), ("Pool", &successor)],
    )
    .exits(3)
    .stdout_has("error[cannot-hold]: Readers has to stay");
}

#[test]
fn a_move_to_a_stack_that_can_only_deploy_afterwards_blocks() {
    let exporting = format!("{NO_NODEGROUP}Outputs: {{Role: {{Value: role, Export: {{Name: role}}}}}}\n");
    let importing = unnamed(AL2).edit("!Ref NodeRole", "!ImportValue role");
    plan_of_apps(&[("Nodes", AL2)], &[("Nodes", &exporting), ("Pool", &importing)])
        .exits(3)
        .stdout_has("error[cannot-hold]: Workers would be drained before Workers of Pool exists");
}
