//! One application's life for each seed: some seconds of faults, then calm.

use std::ops::Range;

use yarnmaster::allocator::{Host, Placement, Settings};

use crate::checks::Verdict;
use crate::fixtures::{millis, secs};
use crate::model::{Dice, Saboteur, World};

const DEFAULT_SEEDS: Range<u64> = 0..3000;

pub fn simulate(seed: u64, saboteur: Saboteur, prints_steps: bool) -> (World, Verdict) {
    let mut dice = Dice::new(seed);
    let capacities: Vec<u32> = (0..1 + dice.below(5)).map(|_| 2 + dice.below(4) as u32).collect();
    let excluded: Option<Host> = (capacities.len() > 1 && dice.percent(25)).then(|| "n0".into());
    let settings = Settings {
        initial_interval: dice.percent(50).then_some(millis(200)),
        max_executor_failures: if dice.percent(10) { 3 } else { 1000 },
        failure_window: dice.percent(25).then_some(secs(5)),
        excluded_hosts: excluded.iter().cloned().collect(),
        exclude_failing_hosts: dice.percent(80),
        exclusion_time: secs(if dice.percent(50) { 5 } else { 3600 }),
        placement: [None, None, Some(Placement::Spread), Some(Placement::Pack)][seed as usize % 4],
        launch_timeout: secs(6),
        driver_patience: secs(6),
        report_draining_hosts: true,
        report_preemptions: true,
        executors_are_commands: seed.is_multiple_of(3),
        ..Settings::default()
    };
    let mut world = World::new(dice, settings, &capacities);
    world.noise = [0, 3, 10, 30][world.dice.below(4)];
    world.schedules_asynchronously = world.dice.percent(30);
    world.rm.assigns_one_at_a_time = world.dice.percent(20);
    (world.saboteur, world.prints_steps) = (saboteur, prints_steps);
    let verdict = live(&mut world, excluded.as_ref());
    (world, verdict)
}

fn live(world: &mut World, excluded: Option<&Host>) -> Verdict {
    world.change_demand();
    for _ in 0..4 + world.dice.below(36) {
        // Races need faults that follow each other closely.
        let longest = if world.dice.percent(40) { 30 } else { 1500 };
        let pause = world.dice.millis(0, longest);
        world.run_for(pause)?;
        world.disturb();
    }
    world.settle(excluded)
}

/// `SEEDS=FROM..TO` chooses the seeds. `SEEDS=N` runs one and prints its every step.
#[test]
fn every_check_holds_for_every_seed() {
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is N or FROM..TO");
    let seeds = std::env::var("SEEDS").map_or(DEFAULT_SEEDS, |text| match text.split_once("..") {
        Some((from, to)) => number(from)..number(to),
        None => number(&text)..number(&text) + 1,
    });
    let count = seeds.end - seeds.start;
    let (mut launches, mut calls, mut gave_up, mut successions) = (0, 0, 0, 0);
    for seed in seeds {
        let run = std::panic::catch_unwind(|| simulate(seed, Saboteur::NONE, count == 1));
        let (world, verdict) = run.unwrap_or_else(|_| panic!("replay the panic with SEEDS={seed}"));
        assert_eq!(verdict, Ok(()), "replay with SEEDS={seed}");
        launches += u64::from(world.launches);
        successions += u64::from(world.attempts - 1);
        calls += u64::from(world.calls);
        gave_up += u64::from(world.gave_up.is_some());
    }
    println!("{count} seeds: {calls} heartbeats, {launches} launches, {gave_up} rightly gave up");
    // A run that gives up is not held to its target, so such runs must be few.
    assert!(count < 100 || (gave_up < count / 10 && launches > count && successions > count / 3));
}

#[test]
fn a_seed_always_gives_the_same_run() {
    for seed in 0..20 {
        let [first, second] = [(); 2].map(|()| simulate(seed, Saboteur::NONE, false).0);
        assert_eq!((first.calls, first.grant_waits), (second.calls, second.grant_waits));
    }
}
