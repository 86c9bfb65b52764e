//! Whole stacks, from creation to deletion.

use ngplan_sim::Action::{self, TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion};
use ngplan_sim::StackStatus::{DeleteComplete, RollbackComplete, UpdateRollbackComplete};
use ngplan_sim::{Deployment, Effect, Fault, Nodegroup, RollFailure};
use serde_json::json;

use crate::support::{Account, STACK, Template};

fn bumps_the_tag_in_one_deployment(example: &str) -> Account {
    let account = Account::new();
    account.sim.deploy(&Deployment::new(STACK, example)).assert_succeeded();
    account.sim.deploy(&Deployment::new(STACK, example).parameter("Release", "7.41.0")).assert_succeeded();
    assert_eq!(account.workers(|it| (it.roll_count(), it.launch_template_version())), (1, Some(2)));
    assert_eq!(account.workers(|it| it.settings.tags["release"].clone()), "7.41.0");
    assert_eq!(account.sim.world().combined_updates_refused(), 0);
    account
}

#[test]
fn the_tag_bump_takes_one_deployment_with_everything_on_the_resource() {
    let account = bumps_the_tag_in_one_deployment(include_str!("../../../examples/custom-resource/everything.yaml"));
    assert_eq!(account.sim.world().stack(STACK).outputs["LaunchTemplateVersion"].value, "2");
}

#[test]
fn the_tag_bump_takes_one_deployment_with_the_version_on_the_native_resource() {
    let example = include_str!("../../../examples/custom-resource/version-on-native.yaml");
    assert!(!bumps_the_tag_in_one_deployment(example).eks_writes().contains(&UpdateNodegroupVersion));
}

#[test]
fn a_combined_update_rolls_once_and_reports_the_result() {
    let account = Account::new().starting_from(&Template::release(1));
    let before = account.workers(|it| it.settings.software.clone());
    let sizes = json!({"ScalingConfig": {"MaxSize": 20}, "NodeRepairConfig": {"Enabled": true}});
    account.deploy(&Template::release(2).with(sizes)).assert_succeeded();

    assert_eq!(account.eks_writes(), [TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion]);
    let settings = account.workers(|it| it.settings.clone());
    assert_eq!((settings.scaling.max_size, settings.node_repair_config.unwrap().enabled), (20, Some(true)));
    let [create, update] = &account.requests()[..] else { panic!("two requests") };
    assert_eq!(update.event["ResourceProperties"]["ScalingConfig"]["MaxSize"], "20");
    assert_eq!(
        update.responses[0].body["Data"],
        json!({"Version": before.version, "ReleaseVersion": before.release_version, "LaunchTemplateVersion": "2"})
    );
    assert_eq!(update.responses[0].body["PhysicalResourceId"], create.responses[0].body["PhysicalResourceId"]);
}

#[test]
fn the_order_is_the_users_to_choose() {
    let account = Account::new().starting_from(&Template::release(1));
    account.deploy(&Template::release(2).with(json!({"Order": "version-first"}))).assert_succeeded();
    assert_eq!(account.eks_writes(), [TagResource, UpdateNodegroupVersion, UpdateNodegroupConfig]);
}

#[test]
fn a_failed_roll_is_rolled_back_and_the_next_deployment_retries_it() {
    let account = Account::new().starting_from(&Template::release(1));
    account.sim.world().fail_next_roll(RollFailure::new("PodEvictionFailure", &["ip-10-0-0-1"]));
    let deployed = account.deploy(&Template::release(2));
    deployed.assert_failed_with("PodEvictionFailure");
    deployed.assert_failed_with("ip-10-0-0-1");
    assert_eq!(deployed.status, UpdateRollbackComplete);
    assert_eq!((account.label("release").unwrap(), account.workers(Nodegroup::roll_count)), ("1".into(), 1));
    let ids: Vec<_> = account.requests().iter().map(|it| it.responses[0].body["PhysicalResourceId"].clone()).collect();
    assert_eq!(ids, [ids[0].clone(), ids[0].clone(), ids[0].clone()]);

    account.deploy(&Template::release(2)).assert_succeeded();
    assert_eq!(account.workers(Nodegroup::roll_count), 2);
}

#[test]
fn a_rollback_restores_config_and_spares_the_nodes() {
    let sizes = |desired: u32, max: u32| json!({"ScalingConfig": {"DesiredSize": desired, "MaxSize": max}});
    let allowing = json!({"Allow": ["scale-in", "downgrade"]});
    let account = Account::new().starting_from(&Template::release(1).with(sizes(3, 4)).with(allowing));
    account.sim.world().fail_resource("Later", "as planted");
    let deployed = account.deploy(&Template::release(2).with(sizes(8, 20)).followed_by("Later"));

    assert_eq!(deployed.status, UpdateRollbackComplete);
    assert_eq!(account.workers(|it| (it.roll_count(), it.launch_template_version())), (1, Some(2)));
    let settings = account.workers(|it| it.settings.clone());
    assert_eq!((settings.scaling.desired_size, settings.scaling.max_size), (8, 8));
    assert_eq!((&*settings.labels["release"], &*settings.tags["release"]), ("1", "1"));
    account.sim.wait_until("what remains is logged", |_| account.function.logs().contains("LaunchTemplate.Version"));
}

#[test]
fn a_rollback_that_cannot_be_done_still_succeeds() {
    let account = Account::new().starting_from(&Template::new(json!({"Labels": {"release": 1}})));
    account.sim.world().fail_resource("Later", "as planted");
    account.sim.world().inject(Fault::on(UpdateNodegroupConfig, Effect::Deny).after(1));
    let deployed = account.deploy(&Template::new(json!({"Labels": {"release": 2}})).followed_by("Later"));
    assert_eq!((deployed.status, account.label("release").unwrap()), (UpdateRollbackComplete, "2".into()));
    account.sim.wait_until("it is logged", |_| account.function.logs().contains("the rollback is incomplete"));
}

#[test]
fn a_lagging_stack_status_does_not_hide_a_rollback() {
    let account = Account::new().starting_from(&Template::release(1));
    account.sim.world().fail_resource("Later", "as planted");
    account.sim.world().inject(Fault::on(Action::DescribeStacks, Effect::Stale(std::time::Duration::from_millis(500))));
    assert_eq!(account.deploy(&Template::release(2).followed_by("Later")).status, UpdateRollbackComplete);
    assert_eq!((account.workers(Nodegroup::roll_count), account.label("release").unwrap()), (1, "1".into()));
}

#[test]
fn a_role_that_cannot_read_events_still_tells_a_rollback() {
    let account = Account::new().starting_from(&Template::release(1));
    account.sim.world().fail_resource("Later", "as planted");
    account.sim.world().inject(Fault::on(Action::DescribeStackEvents, Effect::Deny));
    assert_eq!(account.deploy(&Template::release(2).followed_by("Later")).status, UpdateRollbackComplete);
    assert_eq!((account.workers(Nodegroup::roll_count), account.label("release").unwrap()), (1, "1".into()));
}

#[test]
fn only_what_was_declared_is_removed() {
    let account = Account::new().starting_from(&Template::release(1));
    let (name, arn) = account.workers(|it| (it.name.clone(), it.arn.clone()));
    let labels = json!({"labels": {"addOrUpdateLabels": {"theirs": "x"}}});
    account
        .sim
        .world()
        .call_as_someone_else(TagResource, json!({"resourceArn": arn, "tags": {"theirs": "x"}}))
        .unwrap();
    account.sim.world().start_update_as_someone_else(UpdateNodegroupConfig, "prod", &name, labels).unwrap();

    account.deploy(&Template::new(json!({"Labels": {"new": "y"}}))).assert_succeeded();
    let settings = account.workers(|it| it.settings.clone());
    assert_eq!(Vec::from_iter(settings.labels.keys()), ["new", "theirs"]);
    assert_eq!(Vec::from_iter(settings.tags.keys().filter(|key| !key.starts_with("aws:"))), ["theirs"]);
}

#[test]
fn a_replaced_nodegroup_gets_everything_and_the_resource_keeps_its_id() {
    let sized = |desired: u32| Template::release(1).with(json!({"ScalingConfig": {"DesiredSize": desired}}));
    let account = Account::new().starting_from(&sized(5));
    let old_name = account.workers(|it| it.name.clone());
    let mut replaced = sized(2);
    replaced.properties("Workers")["CapacityType"] = "SPOT".into();
    account.deploy(&replaced).assert_succeeded();

    assert_ne!(account.workers(|it| it.name.clone()), old_name);
    assert_eq!(account.label("release").unwrap(), "1");
    assert_eq!(account.workers(|it| it.settings.scaling.desired_size), 3, "what was lowered is another nodegroup");
    let types: Vec<_> = account.requests().iter().map(|it| it.event["RequestType"].clone()).collect();
    assert_eq!(types, ["Create", "Update"]);
}

#[test]
fn adopting_never_lowers_the_size() {
    let account = Account::new().starting_from(&Template::new(json!({})).without_the_resource());
    let name = account.workers(|it| it.name.clone());
    account.sim.world().autoscale("prod", &name, 8);
    let shrinking = Template::new(json!({"ScalingConfig": {"MaxSize": 5}, "Allow": ["scale-in"]}));
    account.deploy(&shrinking).assert_failed_with("never lowers the size");
    account.deploy(&Template::new(json!({"ScalingConfig": {"DesiredSize": 3}}))).assert_succeeded();
    assert_eq!((account.workers(|it| it.settings.scaling.desired_size), account.eks_writes()), (8, vec![]));

    account.deploy(&Template::new(json!({"ScalingConfig": {"MaxSize": 5}}))).assert_failed_with("Allow: [scale-in]");
    account.deploy(&shrinking).assert_succeeded();
    assert_eq!(account.workers(|it| it.settings.scaling.desired_size), 5);
}

#[test]
fn delete_touches_nothing() {
    let account = Account::new().starting_from(&Template::release(1));
    account.deploy(&Template::release(1).without_the_resource()).assert_succeeded();
    let actions: Vec<_> = account.sim.world().requests().map(|it| it.action).collect();
    assert_eq!((actions, account.label("release").unwrap()), (vec![Action::PutResponse], "1".into()));

    account.deploy(&Template::release(1)).assert_succeeded();
    account.sim.world().start_stack_deletion(STACK).unwrap();
    account.sim.wait_until("it is deleted", |world| world.stacks().iter().any(|it| it.status == DeleteComplete));
}

#[test]
fn a_failed_create_is_deleted_under_the_id_that_it_gave() {
    let account = Account::new();
    assert_eq!(account.deploy(&Template::new(json!({"Lables": {}}))).status, RollbackComplete);
    let [create, delete] = &account.requests()[..] else { panic!("two requests") };
    assert_eq!(delete.event["PhysicalResourceId"], create.responses[0].body["PhysicalResourceId"]);
    assert_eq!(delete.verdict(), Some(Ok(())));
}
