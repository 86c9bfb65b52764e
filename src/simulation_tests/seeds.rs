//! Random scenarios. `NGPLAN_FIRST_SEED` and `NGPLAN_SEEDS` choose which.

use fastrand::Rng;
use ngplan_sim::Switches;
use strum::IntoEnumIterator;

use super::faults::Faults;
use super::play::{Setting, Story, play_all};
use super::replacement;
use super::scenario::Scenario;
use super::tally::{Excuse, Reached};

const DEFAULT_SEEDS: u64 = 2000;

fn random_update(seed: u64, rng: &mut Rng) -> Setting<Scenario> {
    let mut scenario = Scenario::random(rng);
    let faults = Faults::random(rng);
    scenario.maybe_add_stack(&mut Rng::with_seed(!seed));
    scenario.maybe_lengthen_past(&mut Rng::with_seed(!seed));
    Setting { world: scenario.world(Switches::from_seed(rng.u64(..)), rng), scenario, faults }
}

fn from_environment(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} takes a number")))
}

fn is_replacement(seed: u64) -> bool {
    seed % 4 == 3
}

/// Plays those of the chosen seeds that are `of_kind`, and holds their tally to the floors and the ceilings.
fn play_kind<S: Story>(
    of_kind: fn(u64) -> bool,
    draw: fn(u64, &mut Rng) -> Setting<S>,
    reached: impl Iterator<Item = Reached>,
    excuses: impl Iterator<Item = Excuse>,
) {
    let first = from_environment("NGPLAN_FIRST_SEED", 0);
    let count = from_environment("NGPLAN_SEEDS", DEFAULT_SEEDS);
    let seeds: Vec<u64> = (first..first + count).filter(|seed| of_kind(*seed)).collect();
    let played = seeds.len();
    let tally = play_all(seeds, draw);
    println!("{played} of the {count} seeds from {first}:\n{tally}");
    // Fewer seeds than this say too little about a rate.
    if count < DEFAULT_SEEDS {
        return;
    }
    let per_thousand = |times: usize| times as f64 * 1000.0 / played as f64;
    for what in reached {
        assert!(per_thousand(tally.times_reached(what)) >= what.floor() as f64, "{what:?} is reached too seldom");
    }
    for excuse in excuses {
        assert!(per_thousand(tally.seeds_excused(excuse)) <= excuse.ceiling() as f64, "{excuse:?} is needed too often");
    }
}

#[test]
fn random_seeds_of_updates_keep_every_promise() {
    play_kind(|seed| !is_replacement(seed), random_update, Reached::iter(), Excuse::iter());
}

#[test]
fn random_seeds_of_replacements_keep_every_promise() {
    use Reached::*;
    let faults = [CrashAtWrite, CrashWhileWaiting, LostReply, ThrottledRequest, Outage, StaleRead];
    let reached = replacement::Reached::iter().map(Drain).chain(faults);
    let excuses = replacement::Excuse::iter().map(Excuse::Drain);
    play_kind(is_replacement, replacement::random_setting, reached, excuses);
}
