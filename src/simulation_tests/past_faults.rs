//! Scenarios in which ngplan once broke a promise. They are written out, because a seed's meaning shifts with the
//! generator. Each is played many times, since most of these faults were races.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use ngplan_sim::{HandlerMode, Switches};
use serde_json::{Value as Json, json};

use super::app::{Layout, OTHER_REGION, Stack};
use super::command::Command;
use super::faults::{Crashes, Faults};
use super::group::Group;
use super::play::{Setting, play_all};
use super::scenario::Scenario;
use super::sides::Sides;
use super::tally::{Excuse, Reached, Tally};
use crate::model::plan::Order;

const TIMINGS: u64 = 40;
const OLD_RELEASE: &str = "1.32.1-20250601";
const NEW_RELEASE: &str = "1.32.2-20250602";

/// The seed decides the timings, when the faults strike, and the switches that `fix_switches` leaves alone.
fn play(scenario: Scenario, faults: Faults, fix_switches: fn(&mut Switches)) -> Tally {
    play_all(0..TIMINGS, |seed, rng| {
        let mut switches = Switches::from_seed(seed);
        fix_switches(&mut switches);
        Setting { world: scenario.world(switches, rng), scenario: scenario.clone(), faults: faults.clone() }
    })
}

fn one_stack(command: Command, group: Group) -> Scenario {
    Scenario {
        command,
        order: Order::Auto,
        max_parallel: None,
        disable_rollback: false,
        saves_plan: false,
        has_long_past: false,
        stack_tags: Sides { before: BTreeMap::new(), after: BTreeMap::new() },
        layout: Layout::OneStack,
        stacks: vec![Stack::first(false, vec![group])],
    }
}

/// A nodegroup of three nodes with a combined update: a new release, a new label, and these sizes.
fn combined_update(sizes_before: Json, sizes_after: Json) -> Group {
    let before = json!({"ReleaseVersion": OLD_RELEASE, "Labels": {"tier": "a"}, "ScalingConfig": sizes_before});
    let after = json!({"ReleaseVersion": NEW_RELEASE, "Labels": {"tier": "b"}, "ScalingConfig": sizes_after});
    Group { name: "Workers0".into(), properties: Sides { before, after }, launch_template: None, size: 3 }
}

fn limits(min: i64, max: i64) -> Json {
    json!({"MinSize": min, "MaxSize": max})
}

fn sizes(min: i64, desired: i64, max: i64) -> Json {
    json!({"MinSize": min, "DesiredSize": desired, "MaxSize": max})
}

fn with_same_limits() -> Group {
    combined_update(limits(0, 12), limits(0, 12))
}

fn autoscaler() -> Faults {
    Faults { autoscaler: true, ..Faults::default() }
}

/// A scenario that never comes near its fault proves nothing.
#[track_caller]
fn assert_came_upon(tally: &Tally, excuse: Excuse) {
    assert!(tally.seeds_excused(excuse) > 0, "no timing leads to {excuse:?}:\n{tally}");
}

#[test]
fn a_deployment_in_one_region_is_not_taken_for_the_same_in_another() {
    let mut scenario = one_stack(Command::Apply, with_same_limits());
    let mut second = scenario.stacks[0].clone();
    second.environment.region = OTHER_REGION.into();
    scenario.stacks.push(second);
    scenario.layout = Layout::TwoRegions;
    scenario.max_parallel = NonZeroUsize::new(1);
    let tally = play(scenario, Faults::default(), |_| {});
    assert_eq!(tally.times_reached(Reached::RollByStackRoute), 2 * TIMINGS as usize);
}

#[test]
fn a_nodegroup_that_grows_during_its_roll_is_not_cut_to_its_new_limit() {
    for command in [Command::Update, Command::CustomUpdate] {
        let group = combined_update(limits(0, 12), limits(0, 6));
        let scenario = Scenario { order: Order::VersionFirst, ..one_stack(command, group) };
        assert_came_upon(&play(scenario, autoscaler(), |_| {}), Excuse::StopToSpareAutoscaledNodes);
    }
}

#[test]
fn prepare_looks_again_at_a_resize_that_it_leaves_to_the_user() {
    let group = combined_update(limits(0, 12), limits(0, 6));
    let scenario = Scenario { order: Order::VersionFirst, ..one_stack(Command::Prepare, group) };
    assert_came_upon(&play(scenario, autoscaler(), |_| {}), Excuse::StopToSpareAutoscaledNodes);
}

#[test]
fn a_scale_out_is_made_although_the_size_was_above_it_when_it_was_planned() {
    let group = combined_update(sizes(0, 3, 12), sizes(1, 5, 12));
    let scenario = Scenario { order: Order::VersionFirst, ..one_stack(Command::ApplyDirect, group) };
    let tally = play(scenario, autoscaler(), |_| {});
    assert_eq!(tally.times_reached(Reached::Goal), TIMINGS as usize);
}

#[test]
fn the_extra_nodes_of_another_runs_roll_are_not_taken_for_the_size() {
    let scenario = one_stack(Command::Update, combined_update(limits(0, 12), limits(0, 3)));
    let faults = Faults { second_runner: true, crashes: Crashes::AtRandom, ..Faults::default() };
    let tally = play(Scenario { order: Order::VersionFirst, ..scenario }, faults, |switches| {
        switches.surge_shows = true;
        switches.updating_status_lags = true;
    });
    assert!(tally.times_reached(Reached::SecondRunner) > 0);
}

#[test]
fn another_runs_config_update_is_not_repeated_while_reads_lag() {
    let faults = Faults { second_runner: true, stale_reads: true, ..Faults::default() };
    let tally = play(one_stack(Command::Update, with_same_limits()), faults, |switches| {
        switches.identical_config_refused = true;
    });
    assert!(tally.times_reached(Reached::SecondRunner) > 0);
}

#[test]
fn a_duplicate_leg_does_not_contradict_a_verdict() {
    let faults = Faults { second_runner: true, failed_rolls: 1, ..Faults::default() };
    let tally = play(one_stack(Command::CustomUpdate, with_same_limits()), faults, |_| {});
    assert!(tally.times_reached(Reached::RequestWithRepeatedLeg) > 0);
    assert_came_upon(&tally, Excuse::StopForFailedRoll);
}

#[test]
fn a_half_deployed_stack_gets_a_warning_before_its_size_is_reset() {
    let group = combined_update(sizes(0, 3, 12), sizes(0, 3, 12));
    let scenario = Scenario { disable_rollback: true, ..one_stack(Command::Apply, group) };
    let tally = play(scenario, Faults { failed_rolls: 1, ..autoscaler() }, |switches| {
        switches.any_config_update_resets_desired_size = true;
    });
    assert_came_upon(&tally, Excuse::SizeResetAfterWarning);
}

#[test]
fn a_half_deployed_stack_does_not_roll_together_with_what_was_left_undone() {
    let mut group = with_same_limits();
    group.properties.after["ForceUpdateEnabled"] = json!(true);
    group.properties.before["Tags"] = json!({"owner": "a"});
    let scenario = Scenario { disable_rollback: true, ..one_stack(Command::Apply, group) };
    let tally = play(scenario, Faults { colleague: true, ..Faults::default() }, |switches| {
        switches.handler_mode = HandlerMode::Template;
    });
    assert_came_upon(&tally, Excuse::StopForCollisionWithColleague);
}

#[test]
fn a_lowered_size_that_a_failed_deployment_hides_can_be_accepted() {
    let group = combined_update(sizes(0, 3, 12), sizes(0, 2, 11));
    let scenario = Scenario { disable_rollback: true, order: Order::ConfigFirst, ..one_stack(Command::Apply, group) };
    let tally = play(scenario, Faults { colleague: true, ..Faults::default() }, |_| {});
    assert_came_upon(&tally, Excuse::StopForLoweringThatFailureHides);
    assert_eq!(tally.times_reached(Reached::Goal), TIMINGS as usize);
}

#[test]
fn apply_does_what_prepare_cannot_when_another_stack_upgrades_the_cluster() {
    let mut unchanged = with_same_limits();
    unchanged.properties.after = unchanged.properties.before.clone();
    let mut scenario = one_stack(Command::Prepare, unchanged);
    scenario.layout = Layout::SharedCluster;
    scenario.order = Order::VersionFirst;
    scenario.stacks[0].upgrades_control_plane = true;
    let groups = vec![Group { name: "Jobs0".into(), ..with_same_limits() }];
    let second = Stack { name: "Batch", imports_cluster: true, follows_first: true, ..Stack::first(true, groups) };
    scenario.stacks.push(second);
    let tally = play(scenario, Faults::default(), |_| {});
    assert_came_upon(&tally, Excuse::StopBecausePrepareNeedsApply);
    assert_eq!(tally.times_reached(Reached::Goal), TIMINGS as usize);
}

#[test]
fn a_size_that_another_runs_roll_lends_is_set_once_that_roll_is_over() {
    let group = combined_update(sizes(3, 3, 3), sizes(1, 5, 9));
    let scenario = Scenario { order: Order::VersionFirst, ..one_stack(Command::Update, group) };
    let faults = Faults { second_runner: true, crashes: Crashes::AtRandom, ..Faults::default() };
    let tally = play(scenario, faults, |switches| switches.surge_shows = true);
    assert_eq!(tally.times_reached(Reached::Goal), TIMINGS as usize);
}
