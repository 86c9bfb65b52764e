//! Runs seeds, and reports the ones that break a promise.

use std::fmt::Write as _;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use ngplan_sim::Action;

use super::aws::Aws;
use super::faults::Faults;
use super::operator::Operator;
use super::scenario::Scenario;
use super::tally::Tally;

const DEFAULT_SEEDS: u64 = 2000;

/// What the seeds have to reach, as a count for each thousand of them.
const REACH: [(&str, usize); 20] = [
    ("goals reached", 990),
    ("rolls by the direct route", 150),
    ("rolls by the stack route", 150),
    ("rolls by the custom resource", 100),
    ("deployments with holds", 200),
    ("custom-resource requests of several legs", 50),
    ("custom-resource requests with a repeated leg", 100),
    ("crashes at a write", 500),
    ("lost replies", 500),
    ("throttled requests", 1000),
    ("stale reads", 1000),
    ("failed rolls", 100),
    ("second runners", 100),
    ("autoscaler moves", 300),
    ("apps in two regions, with a limit", 30),
    ("apps in two regions, with no limit", 30),
    ("apps of two stacks in one region, with a limit", 30),
    ("apps of two stacks in one region, with no limit", 30),
    ("apps whose stacks share a cluster", 30),
    ("limits kept across two stacks that roll", 15),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stacks {
    One,
    OneOrTwo,
}

struct Failure {
    broken: String,
    story: String,
}

fn play(seed: u64, stacks: Stacks) -> Result<Tally, Failure> {
    let mut rng = Rng::with_seed(seed);
    let (mut scenario, faults) = (Scenario::random(&mut rng), Faults::random(&mut rng));
    if stacks == Stacks::OneOrTwo {
        // This has a generator of its own, so that a seed that stays with one stack plays the same either way.
        scenario.maybe_add_stack(&mut Rng::with_seed(!seed));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime").block_on(async {
        let aws = Aws::new(scenario.world(&mut rng), rng);
        match Box::pin(Operator::new(&aws, &scenario).play(&faults)).await {
            Ok(()) => Ok(aws.tally.take()),
            Err(broken) => Err(Failure { broken, story: story(&aws, &scenario, &faults) }),
        }
    })
}

fn story(aws: &Aws, scenario: &Scenario, faults: &Faults) -> String {
    let (world, mut lines) = (aws.world(), aws.transcript.take());
    for request in world.log().iter().filter(|request| request.is_write() || request.action == Action::PutResponse) {
        let who = request.caller.role.clone().unwrap_or_else(|| format!("{:?}", request.caller.origin));
        let region = &request.caller.environment.region;
        lines.push((
            request.at,
            format!("{who} in {region} {} {}: {:?}", request.action, request.input, request.outcome),
        ));
    }
    for nodegroup in world.nodegroups() {
        lines.extend(nodegroup.size_changes.iter().map(|it| (it.at, format!("{} {it:?}", nodegroup.arn))));
    }
    lines.sort_by_key(|(at, _)| *at);
    let mut story = format!("{scenario:?}\n{faults:?}\n{:?}\n{:?}\n", world.switches, world.timing);
    lines.iter().for_each(|(at, line)| _ = writeln!(story, "{:9.3} {line}", at.as_secs_f64()));
    story
}

/// Runs `count` seeds on every core, and panics if any fails.
fn play_all(count: u64, stacks: Stacks, seed_at: impl Fn(u64) -> u64 + Sync) -> Tally {
    let next = AtomicU64::new(0);
    let work = || {
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|index| *index < count);
        for seed in indices.map(&seed_at) {
            let panicked = |_| Err(Failure { broken: "it panicked".into(), story: String::new() });
            match catch_unwind(|| play(seed, stacks)).unwrap_or_else(panicked) {
                Ok(reached) => tally.merge(reached),
                Err(failure) => failures.push((seed, failure)),
            }
        }
        (tally, failures)
    };
    let (mut tally, mut failures) = (Tally::default(), Vec::new());
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        for worker in (0..cores).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            let (reached, failed) = worker.join().expect("a worker catches its panics");
            tally.merge(reached);
            failures.extend(failed);
        }
    });
    failures.sort_by_key(|(seed, _)| *seed);
    if let Some((first, Failure { story, .. })) = failures.first() {
        println!("The story of seed {first}:\n{story}");
        failures.iter().for_each(|(seed, failure)| println!("seed {seed}: {}", failure.broken));
        let again = match stacks {
            Stacks::One => "cargo test --lib rare_seeds".into(),
            Stacks::OneOrTwo => format!("NGPLAN_FIRST_SEED={first} NGPLAN_SEEDS=1 cargo test --lib random_seeds"),
        };
        panic!("{} of {count} seeds failed. To run the first again:\n  {again}", failures.len());
    }
    tally
}

/// With one stack, each has shown a fault of the engine that the first few thousand do not.
#[test]
fn rare_seeds_keep_every_promise() {
    const SEEDS: &[u64] = &[
        3271, 4064, 4419, 4491, 6158, 7150, 7249, 13015, 15760, 22838, 24164, 31319, 38041, 39022, 44482, 47954, 49275,
        49397, 61243, 63277, 64590, 67491, 78870, 79207, 81615, 82262, 83999, 84672, 84952, 89171, 92982, 99062,
    ];
    play_all(SEEDS.len() as u64, Stacks::One, |index| SEEDS[index as usize]);
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} takes a number")))
}

#[test]
fn random_seeds_keep_every_promise() {
    let (first, count) = (setting("NGPLAN_FIRST_SEED", 0), setting("NGPLAN_SEEDS", DEFAULT_SEEDS));
    let tally = play_all(count, Stacks::OneOrTwo, |index| first + index);
    println!("{count} seeds from {first}:\n{tally}");
    for (what, least) in REACH {
        assert!(tally.of(what) >= least * (count / 1000) as usize, "the seeds reach too few {what}");
    }
}
