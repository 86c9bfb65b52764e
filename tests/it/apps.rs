//! Real CDK output against the simulator.

use std::collections::BTreeSet;
use std::path::Path;

use insta::assert_snapshot;
use ngplan_sim::{Action, Assembly, Environment, Sim, Switches, World};
use serde_json::json;

use crate::support::{Workspace, repository};
use crate::templates::in_every_mode;

/// Copies a fixture's two assemblies into the workspace, with `edit` applied to each file by its path.
pub fn copy(workspace: &Workspace, fixture: &str, edit: &dyn Fn(&str, String) -> String) {
    fn walk(workspace: &Workspace, root: &Path, folder: &Path, edit: &dyn Fn(&str, String) -> String) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap();
            if path.is_dir() {
                walk(workspace, root, &path, edit);
            } else {
                workspace.write(name, edit(name, std::fs::read_to_string(&path).unwrap()));
            }
        }
    }
    let root = repository("tests/fixtures/cdk").join(fixture);
    walk(workspace, &root, &root, edit);
}

/// `before` is deployed, and the assets of `after` are not published yet.
pub fn app(switches: Switches, fixture: &str, edit: &dyn Fn(&str, String) -> String) -> (Sim, Workspace, Assembly) {
    let sim = Sim::start(World::new(switches));
    let workspace = Workspace::against(&sim);
    copy(&workspace, fixture, edit);
    let before = Assembly::read(workspace.path("before"));
    sim.world().publish_assets(&before);
    sim.world().deploy_assembly(&before).assert_succeeded();
    let after = Assembly::read(workspace.path("after"));
    (sim, workspace, after)
}

pub fn published(switches: Switches, fixture: &str) -> (Sim, Workspace, Assembly) {
    let (sim, workspace, after) = app(switches, fixture, &|_, text| text);
    sim.world().publish_assets(&after);
    (sim, workspace, after)
}

pub fn rolls(sim: &Sim) -> usize {
    sim.world().nodegroups().iter().map(|nodegroup| nodegroup.roll_count()).sum()
}

/// The stack of each change set that ngplan executed.
pub fn executed(sim: &Sim) -> Vec<String> {
    let writes = sim.world().writes();
    let creations = writes.iter().filter(|request| request.action == Action::CreateChangeSet && request.was_accepted());
    assert_eq!(
        creations.clone().count(),
        writes.iter().filter(|request| request.action == Action::ExecuteChangeSet).count()
    );
    creations.map(|request| request.input["StackName"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_tag_bump_passes_after_prepare() {
    in_every_mode(|switches| {
        let (sim, workspace, after) = published(switches, "tag-bump");
        workspace.run("prepare after --yes").exits(0).stdout_has("workers (Platform/Cluster/NodegroupWorkers)");
        assert_eq!(rolls(&sim), 0);
        sim.world().deploy_assembly(&after).assert_succeeded();
        assert_eq!(rolls(&sim), 1);
    });
}

#[test]
fn an_imported_version_goes_through_as_consumer_producer_consumer() {
    in_every_mode(|switches| {
        let (sim, workspace, after) = published(switches, "cross-stack");
        sim.world().deploy_assembly(&after).assert_failed_with("is in use by Nodes");
        let blocked = workspace.run("plan after --stacks Images --format json");
        assert_snapshot!(blocked.findings_and_error(), @"
        exit 3
        --- findings in stdout
        error[export-in-use]: export Images:ExportsOutputFnGetAttWorkerTemplateLatestVersionNumberD608A87B of Images changes, which CloudFormation refuses while it is imported by Nodes
          Nodes: it is outside this plan
          help: first deploy the importers without the import, or read it with Fn::GetStackOutput
        --- end of stderr
        error: blocked by export-in-use
          help: follow each finding's help, or accept one with --allow CODE
        ");
        workspace.run("apply after --yes --format json").exits(0).finds("warning export-in-use");
        assert_eq!(executed(&sim), ["Nodes", "Images", "Nodes"]);
        assert_eq!(sim.world().stack("Nodes").template(), workspace.read("after/Nodes.template.json"));
        workspace.run("apply after --yes").exits(0).stdout_has("Nothing to do");
        assert_eq!(rolls(&sim), 1);
    });
}

#[test]
fn prepare_frees_either_kind_of_reference_for_the_usual_deployment() {
    for fixture in ["cross-stack", "cross-stack-weak"] {
        let (sim, workspace, after) = published(Switches::default(), fixture);
        workspace.run("prepare after --yes").exits(0);
        assert_eq!((executed(&sim), rolls(&sim)), (vec!["Nodes".into()], 0));
        sim.world().deploy_assembly(&after).assert_succeeded();
        assert_eq!(rolls(&sim), 1);
    }
}

#[test]
fn a_consumer_that_lags_behind_its_producer_is_combined() {
    let (sim, workspace, after) = published(Switches::default(), "cross-stack-weak");
    sim.deploy(after.deployment("Images")).assert_succeeded();
    assert_eq!(workspace.run("apply after --yes --format json").exits(0).classification("Workers96E39E36"), "combined");
    assert_eq!((executed(&sim), rolls(&sim)), (vec!["Nodes".into(), "Nodes".into()], 1));
}

#[test]
fn prepare_refuses_to_skip_a_deployment_that_it_needs() {
    let (sim, workspace, _) = published(Switches::default(), "cross-stack-weak");
    let run = workspace.run("prepare after --order version-first --yes --format json");
    assert_snapshot!(run.findings_and_error(), @"
    exit 3
    --- findings in stdout
    error[prepare-needs-apply]: `prepare` would skip the deployment of Images, which one of its own needs first
      1. Images, as written
      2. Nodes, with holds
      3. Nodes, as written
      help: run `ngplan apply`, or deploy that stack first
    note[forced-roll]: the roll of Workers96E39E36 overrides pod disruption budgets
      help: to respect them, set ForceUpdateEnabled to false; the CDK's default is true
    --- end of stderr
    error: blocked by prepare-needs-apply
      help: follow each finding's help
    ");
    assert_eq!(sim.world().writes().len(), 0);
    workspace.run("apply after --order version-first --yes").exits(0);
    assert_eq!((executed(&sim), rolls(&sim)), (vec!["Images".into(), "Nodes".into(), "Nodes".into()], 1));
}

#[test]
fn the_nested_case_waits_for_its_assets_and_ends_with_the_users_templates() {
    in_every_mode(|switches| {
        let (sim, workspace, after) = app(switches, "nested", &|_, text| text);
        assert_snapshot!(workspace.run("prepare after --yes --format json").findings_and_error(), @"
        exit 3
        --- findings in stdout
        error[assets-not-published]: Parent needs assets that are not published
          s3://cdk-hnb659fds-assets-111122223333-eu-west-1/c85d924b798b42e1b18f656719017343b91c5a157b3bddd13c1e14005ac3c80e.json
          help: run `npx cdk publish-assets '--unstable=publish-assets' --app after/ Parent`, or with an older CDK `npx cdk-assets publish --path after/Parent.assets.json`
        note[forced-roll]: the roll of CapacityNestedStackCapacityNestedStackResourceF58B1B3A/Workers96E39E36 overrides pod disruption budgets
          help: to respect them, set ForceUpdateEnabled to false; the CDK's default is true
        --- end of stderr
        error: blocked by assets-not-published
          help: follow each finding's help, or accept one with --allow CODE
        ");
        assert_eq!(sim.world().writes().len(), 0);
        sim.world().publish_assets(&after);
        workspace.run("apply after --yes").exits(0);
        workspace.run("apply after --yes").exits(0).stdout_has("Nothing to do");
        assert_eq!(rolls(&sim), 1);
        let world = sim.world();
        assert_eq!(world.stack("Parent").template(), workspace.read("after/Parent.template.json"));
        let child = world.child_stack("Parent", "CapacityNestedStackCapacityNestedStackResourceF58B1B3A");
        assert_eq!(child.template(), workspace.read("after/ParentCapacityFC4184E4.nested.template.json"));
    });
}

#[test]
fn nested_templates_are_fetched_from_s3_and_nested_change_sets_are_followed() {
    let (sim, workspace, after) = published(Switches::default(), "nested");
    workspace.write("alone/parent.json", workspace.read("after/Parent.template.json"));
    assert_eq!(
        workspace
            .run("plan alone/parent.json --stack-name Parent --format json")
            .exits(0)
            .classification("Workers96E39E36"),
        "combined"
    );
    for (name, follows) in [("deep", true), ("shallow", false)] {
        sim.world()
            .create_change_set(name, &after.deployment("Parent").clone().with("IncludeNestedStacks", json!(follows)))
            .unwrap();
    }
    let plan = |name: &str| {
        workspace.run(&format!("plan --stack-name Parent --change-set-name {name} --format json")).exits(0)
    };
    assert_eq!(plan("deep").classification("Workers96E39E36"), "combined?");
    assert_eq!(plan("shallow").finds("warning not-inspected").classification("Workers96E39E36"), "none?");
}

#[test]
fn two_stages_in_two_accounts_use_their_own_roles() {
    let in_own_account = |path: &str, text: String| match (path.contains("assembly-Prod"), path.starts_with("after")) {
        (false, _) => text,
        (true, false) => text.replace("111122223333", "444455556666"),
        (true, true) => text.replace("111122223333", "444455556666").replace("\"blue\"", "\"green\""),
    };
    let (sim, workspace, after) = app(Switches::default(), "stages", &in_own_account);
    sim.world().publish_assets(&after);
    assert_snapshot!(workspace.run("apply after --yes").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: this would write to several stages: Prod, Staging
      help: choose with --stacks, such as --stacks 'Prod/*', or --stacks '*' for all
    ");
    assert_eq!(sim.world().writes().len(), 0);
    workspace.run("apply after --stacks '*' --yes").exits(0);
    let mut executed = executed(&sim);
    executed.sort();
    assert_eq!(executed, ["Prod-Nodes", "Staging-Nodes", "Staging-Nodes"]);
    let mut world = sim.world();
    let role = |account: &str, name: &str| {
        format!("arn:aws:iam::{account}:role/cdk-hnb659fds-{name}-role-{account}-eu-west-1")
    };
    let mut accounts = BTreeSet::new();
    for request in world.requests() {
        let account = &*request.caller.environment.account;
        let expected = match request.action {
            Action::CreateChangeSet => {
                assert_eq!(request.input["RoleARN"], role(account, "cfn-exec"));
                accounts.insert(account.to_owned());
                "deploy"
            }
            Action::ExecuteChangeSet => "deploy",
            Action::PutObject | Action::HeadObject => "file-publishing",
            Action::GetTemplate | Action::DescribeNodegroup => "lookup",
            _ => continue,
        };
        assert_eq!(request.caller.role, Some(role(account, expected)), "{}", request.action);
    }
    assert_eq!(accounts.len(), 2);
    let prod = Environment::new("444455556666", "eu-west-1");
    assert_eq!(
        world.within(&prod, |world| world.stack_nodegroup("Prod-Nodes", "Workers96E39E36").settings.labels["rollout"]
            .clone()),
        "green"
    );
}

#[test]
fn a_first_deployment_creates_the_stacks_in_order() {
    let sim = Sim::start(World::default());
    let workspace = Workspace::against(&sim);
    copy(&workspace, "cross-stack", &|_, text| text);
    sim.world().publish_assets(&Assembly::read(workspace.path("after")));
    assert_eq!(workspace.run("apply after --yes --format json").exits(0).classification("Workers96E39E36"), "create");
    assert_eq!(executed(&sim).last().unwrap(), "Nodes");
    assert_eq!(sim.world().nodegroups().len(), 1);
}
