//! Long rolls, duplicate deliveries and crashes.

use std::time::Duration;

use ngplan_sim::Action::{DescribeUpdate, TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion};
use ngplan_sim::StackStatus::{UpdateComplete, UpdateRollbackComplete};
use ngplan_sim::{Effect, Fault, InvocationState, Nodegroup, RollFailure};
use serde_json::json;

use crate::support::{Account, Template};

fn release_the_roll(account: &Account) {
    account.sim.world().release_rolls();
    assert_eq!(account.wait_for_the_stack(), UpdateComplete);
    assert_eq!(account.workers(|it| (it.roll_count(), it.launch_template_version())), (1, Some(2)));
}

fn update_count(account: &Account) -> usize {
    account.workers(|it| it.updates.len())
}

#[test]
fn a_roll_several_function_timeouts_long_succeeds_on_the_version_that_it_began_with() {
    let latest = |number| Template::release(number).with(json!({"LaunchTemplate": {"Version": "$Latest"}}));
    let waits = |mut template: Template| {
        template.0["Resources"]["Update"]["DependsOn"] = "Template".into();
        template
    };
    let account = Account::with_function_timeout(3).starting_from(&waits(latest(1)));
    account.start_a_held_roll(&waits(latest(2)));
    let id = account.workers(|it| it.settings.software.launch_template.clone().unwrap().id);
    account.sim.world().add_launch_template_version(&id, json!({}));
    account.wait_for_leg(5);
    release_the_roll(&account);
    assert_eq!(account.eks_writes(), [TagResource, UpdateNodegroupConfig, UpdateNodegroupVersion]);
    assert!(account.sim.world().invocations().iter().all(|it| it.state == InvocationState::Succeeded));
}

#[test]
fn a_later_leg_waits_out_a_read_that_does_not_find_its_update() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    account.start_a_held_roll(&Template::release(2));
    account.wait_for_leg(2);
    // A leg first reads each update once, and then waits for the one that is running.
    let first_reads = update_count(&account);
    account.sim.world().inject(Fault::on(DescribeUpdate, Effect::NotFound).after(first_reads + 1).times(2));
    account.wait_for_leg(4);
    assert!(account.sim.world().requests().any(|it| it.action == DescribeUpdate && !it.was_accepted()));
    release_the_roll(&account);
}

#[test]
fn a_later_leg_keeps_what_was_allowed() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    account
        .start_a_held_roll(&Template::release(2).with(json!({"ScalingConfig": {"MaxSize": 2}, "Allow": ["scale-in"]})));
    account.wait_for_leg(2);
    release_the_roll(&account);
    assert_eq!(account.workers(|it| it.settings.scaling.desired_size), 2);
}

#[test]
fn a_later_leg_leaves_the_size_to_the_autoscaler() {
    let sized = |number, size: u32| {
        Template::release(number).with(json!({"ScalingConfig": {"DesiredSize": size}, "Order": "config-first"}))
    };
    let account = Account::with_function_timeout(4).starting_from(&sized(1, 3));
    account.start_a_held_roll(&sized(2, 2));
    let name = account.workers(|it| it.name.clone());
    account.sim.world().autoscale("prod", &name, 6);
    account.wait_for_leg(2);
    release_the_roll(&account);
    assert_eq!(account.workers(|it| it.settings.scaling.desired_size), 6);
}

#[test]
fn the_chain_ends_with_an_answer_before_lambda_would_cut_it() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    account.start_a_held_roll(&Template::release(2));
    account.wait_for_leg(2);
    let mut last = account.sim.world().invocations().last().unwrap().payload.clone();
    last["NgplanContinuation"]["leg"] = 15.into();
    account.redeliver(&last);
    let reason = account.sim.wait_for_verdict(1).verdict().unwrap().unwrap_err();
    assert!(reason.contains("15 times in a row"), "{reason}");
}

#[test]
fn every_leg_may_be_delivered_twice() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    let before = update_count(&account);
    account.sim.world().duplicate_deliveries(2);
    account.start_a_held_roll(&Template::release(2));
    account.wait_for_leg(2);
    release_the_roll(&account);
    assert_eq!(update_count(&account), before + 2);
}

#[test]
fn a_crash_after_any_write_makes_no_second_update() {
    for write in 1..=3 {
        let account = Account::new().starting_from(&Template::release(1));
        let (before, crash) = (update_count(&account), account.function.crasher());
        account.sim.world().after_write(write, move |_| assert_eq!(crash(), 1));
        account.deploy(&Template::release(2)).assert_succeeded();
        assert_eq!(update_count(&account), before + 2, "write {write}");
        assert_eq!(account.sim.world().invocations().last().unwrap().attempt, 2, "write {write}");
    }
}

#[test]
fn a_crash_in_a_later_leg_makes_no_second_update() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    account.start_a_held_roll(&Template::release(2));
    account.wait_for_leg(2);
    account.sim.wait_until("the leg is killed", |_| account.function.crash() > 0);
    release_the_roll(&account);
}

#[test]
fn a_roll_that_fails_while_the_function_is_down_is_not_tried_again() {
    let account = Account::new().starting_from(&Template::release(1));
    account.sim.world().timing.invocation_retry = Duration::from_millis(500);
    account.sim.world().fail_next_roll(RollFailure::new("NodeCreationFailure", &[]));
    let crash = account.function.crasher();
    account.sim.world().after_write(3, move |_| assert_eq!(crash(), 1));
    account.deploy(&Template::release(2)).assert_failed_with("NodeCreationFailure");
    assert_eq!(account.workers(Nodegroup::roll_count), 1);
}

#[test]
fn a_duplicate_after_a_failed_roll_does_nothing_during_the_rollback_or_after_it() {
    let account = Account::new().starting_from(&Template::release(1));
    // Requests are dated to the second.
    account.sim.world().timing.roll = Duration::from_secs(1);
    account.sim.world().fail_next_roll(RollFailure::new("NodeCreationFailure", &[]));
    account.start_a_held_roll(&Template::release(2));
    account.sim.world().hold_config_updates();
    account.sim.world().release_rolls();
    account.sim.wait_until("the rollback runs", |world| world.custom_requests().len() == 3);
    let failed = account.requests()[1].event.clone();
    let wait_for_silence = |count| {
        let is_silent = |_: &mut _| account.function.logs().matches("no longer waits").count() == count;
        account.sim.wait_until("the duplicate ends", is_silent);
    };
    account.redeliver(&failed);
    wait_for_silence(1);
    account.sim.world().release_config_updates();
    assert_eq!(account.wait_for_the_stack(), UpdateRollbackComplete);
    account.redeliver(&failed);
    wait_for_silence(2);

    assert_eq!((account.workers(Nodegroup::roll_count), account.label("release").unwrap()), (1, "1".into()));
    assert_eq!(account.requests()[1].responses.len(), 1);
}

#[test]
fn a_request_id_that_comes_again_gets_a_new_roll() {
    let account = Account::new().starting_from(&Template::release(1));
    let (name, template) = account.workers(|it| (it.name.clone(), it.settings.software.launch_template.clone()));
    account.sim.world().add_launch_template_version(&template.unwrap().id, json!({}));
    let properties = json!({"ClusterName": "prod", "NodegroupName": name, "LaunchTemplate": {"Version": "2"}});
    let event = json!({"RequestType": "Create", "RequestId": "reused", "ResourceProperties": properties});
    account.sim.world().timing.roll = Duration::from_secs(1);
    account.sim.world().fail_next_roll(RollFailure::new("NodeCreationFailure", &[]));
    assert!(account.ask(event.clone()).verdict().unwrap().is_err());
    assert_eq!(account.ask(event).verdict(), Some(Ok(())));
    assert_eq!(account.workers(|it| (it.roll_count(), it.launch_template_version())), (2, Some(2)));
}
