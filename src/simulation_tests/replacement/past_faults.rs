//! Replacements in which ngplan once broke a promise. They are written out, because a seed's meaning shifts with the
//! generator.

use std::time::Duration;

use ngplan_sim::{Action, Effect, Fault, Switches, World};

use super::scenario::{ColleaguesTemplate, Edit, Mishaps, Pool, Scenario, Workload};
use super::tally::{Excuse, Reached};
use crate::simulation_tests::faults::{Faults, LONGEST_LAG};
use crate::simulation_tests::play::{Setting, play_all};
use crate::simulation_tests::tally::Tally;

fn one_pool(edit: Edit, size: i64, mishaps: Mishaps) -> Scenario {
    Scenario {
        prepares: false,
        saves_plan: false,
        max_parallel: None,
        pools: vec![Pool { name: "Workers", edit, size }],
        renames_role: false,
        workloads: vec![Workload { name: "web", is_stateful: false, replicas: 2, has_budget: false }],
        has_daemon_set: false,
        has_job: false,
        has_cluster_autoscaler: false,
        stranger: None,
        mishaps,
    }
}

/// Each seed has its own timings, and `disturb` gets its number.
fn play(seeds: u64, scenario: Scenario, faults: Faults, disturb: fn(&mut World, usize)) -> Tally {
    play_all(0..seeds, |seed, rng| {
        let mut world = scenario.world(Switches::default(), rng);
        disturb(&mut world, seed as usize);
        Setting { world, scenario: scenario.clone(), faults: faults.clone() }
    })
}

#[test]
fn one_failed_request_to_the_cluster_does_not_block_a_survey() {
    play(2, one_pool(Edit::NewName, 2, Mishaps::default()), Faults::default(), |world, survey| {
        world.inject(Fault::on(Action::ReviewAccess, Effect::Throttle).after(2 * survey).times(1));
    });
}

#[test]
fn the_nodes_under_a_temporary_name_do_not_add_to_the_old_ones() {
    play(1, one_pool(Edit::NewLogicalIdWithSameName, 5, Mishaps::default()), Faults::default(), |world, _| {
        // This stops the first run once the successor has its size, so that the next one plans with both.
        world.inject(Fault::on(Action::UpdateNodegroupConfig, Effect::Throttle).after(1).times(8));
    });
}

#[test]
fn a_lagging_read_of_the_successors_size_does_not_stop_the_run() {
    play(2, one_pool(Edit::NewName, 2, Mishaps::default()), Faults::default(), |world, _| {
        world.inject(Fault::on(Action::DescribeNodegroup, Effect::Stale(LONGEST_LAG)).mentioning("new-workers"));
    });
}

#[test]
fn a_failed_look_at_the_timeout_does_not_hide_why_the_drain_stalls() {
    let mishaps = Mishaps { successor_never_ready: true, ..Mishaps::default() };
    // The timeout passes during one of these looks.
    let tally = play(3, one_pool(Edit::NewName, 2, mishaps), Faults::default(), |world, seed| {
        world.inject(Fault::on(Action::ListNodes, Effect::ServerError).after(18 + 3 * seed).times(3));
    });
    assert_eq!(tally.times_reached(Reached::SuccessorNeverReady.into()), 3);
}

#[test]
fn a_lagging_read_of_a_fresh_mark_does_not_keep_what_a_rollback_left() {
    let mishaps = Mishaps { rollback: true, ..Mishaps::default() };
    // One of these reads is the last before the deletion.
    let tally = play(8, one_pool(Edit::NewName, 1, mishaps), Faults::default(), |world, seed| {
        let lag = Fault::on(Action::DescribeNodegroup, Effect::Stale(LONGEST_LAG));
        world.inject(lag.mentioning("new-workers").after(3 + seed).times(1));
    });
    assert_eq!(tally.times_reached(Reached::SuccessorLeftByRollback.into()), 8);
}

#[test]
fn the_old_nodes_stay_in_service_when_a_colleague_deletes_their_successor() {
    let colleague_deploys = Some(ColleaguesTemplate::Old);
    let mishaps = Mishaps { successor_never_ready: true, colleague_deploys, ..Mishaps::default() };
    let tally = play(4, one_pool(Edit::NewLogicalId, 2, mishaps), Faults::default(), |_, _| {});
    assert!(tally.seeds_excused(Excuse::StopForSuccessorThatColleagueDeleted.into()) > 0);
}

#[test]
fn a_nodegroup_that_a_colleagues_deployment_fails_to_delete_is_named_and_removed() {
    // With one node the first update is the old nodegroup's taint. With more it is the successor's growth.
    for (template, size) in [(ColleaguesTemplate::New, 1), (ColleaguesTemplate::Old, 3)] {
        let mishaps = Mishaps { colleague_deploys: Some(template), colleague_meets_update: true, ..Mishaps::default() };
        let scenario = Scenario { prepares: true, ..one_pool(Edit::NewLogicalId, size, mishaps) };
        let tally =
            play(4, scenario, Faults::default(), |world, _| world.timing.config_update = Duration::from_secs(4));
        assert_eq!(tally.times_reached(Reached::DeletionByNgplan.into()), 4);
    }
}
