//! What holds for any settings and any loads.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Clone, Debug)]
enum Step {
    Report(Load),
    Start(u32),
    Lose(u32),
    Pass(u64),
}

fn any_step() -> impl Strategy<Value = Step> {
    let some = || prop::collection::btree_set((0..12u32).prop_map(ExecutorId), 0..12);
    let tasks = || prop_oneof![Just(0u64), 0..4u64, 0..40u64];
    let load = (tasks(), tasks(), 0..2u64, some(), some()).prop_map(
        |(pending, running, speculative, idle, caching)| Load {
            pending,
            running,
            speculative,
            idle,
            caching,
        },
    );
    prop_oneof![
        2 => load.prop_map(Step::Report),
        3 => (0..12u32).prop_map(Step::Start),
        1 => (0..12u32).prop_map(Step::Lose),
        3 => (1..8u64).prop_map(Step::Pass),
    ]
}

fn any_settings() -> impl Strategy<Value = Settings> {
    let placement = prop_oneof![Just(Placement::Spread), Just(Placement::Pack)];
    (0..3u32, 0..6u32, 6..20u32, 1..4u32, 1..=4u32, placement).prop_map(
        |(min_executors, initial_executors, max_executors, task_slots, quarters, placement)| {
            Settings {
                min_executors,
                initial_executors,
                max_executors,
                task_slots,
                allocation_ratio: f64::from(quarters) / 4.0,
                idle_timeout: Duration::from_secs(3),
                cached_idle_timeout: Some(Duration::from_secs(6)),
                placement,
                ..Settings::default()
            }
        },
    )
}

impl Run {
    fn take(&mut self, step: &Step) {
        match *step {
            Step::Report(ref load) => self.scaler.handle_load(self.now(), load),
            Step::Start(id) => {
                self.scaler.handle_started(ExecutorId(id), (id % 3).to_string().into());
            }
            Step::Lose(id) => self.scaler.handle_gone(ExecutorId(id)),
            Step::Pass(seconds) => return self.pass(seconds),
        }
        self.poll();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_deadlines_miss_no_decision(
        settings in any_settings(),
        steps in prop::collection::vec(any_step(), 0..60),
    ) {
        let (mut lazy, mut eager) = (Run::new(settings.clone()), Run::new(settings));
        for step in &steps {
            lazy.take(step);
            let Step::Pass(seconds) = *step else {
                eager.take(step);
                continue;
            };
            for _ in 0..seconds {
                eager.second += 1;
                eager.poll();
            }
        }
        prop_assert_eq!(lazy.decisions, eager.decisions);
    }

    #[test]
    fn targets_keep_their_bounds_and_exactly_the_expired_surplus_is_released(
        settings in any_settings(),
        steps in prop::collection::vec(any_step(), 0..60),
    ) {
        let mut run = Run::new(settings.clone());
        // Each executor that exists, and the second from which it has been idle.
        let mut executors = BTreeMap::<u32, Option<u64>>::new();
        let mut load = Load::default();
        for step in &steps {
            let (before, seen) = (run.scaler.target(), run.released().len());
            match step {
                Step::Report(new) => {
                    load = new.clone();
                    for (&id, since) in &mut executors {
                        *since = load.idle.get(&ExecutorId(id)).and(since.or(Some(run.second)));
                    }
                }
                Step::Start(id) => drop(executors.entry(*id).or_default()),
                Step::Lose(id) => drop(executors.remove(id)),
                Step::Pass(_) => {}
            }
            run.take(step);

            let target = run.scaler.target();
            prop_assert!((settings.min_executors..=settings.max_executors).contains(&target));
            prop_assert!(target <= before || load.pending + load.speculative > 0);
            let has_expired = |id: u32, since: Option<u64>, second: u64| {
                let timeout = if load.caching.contains(&ExecutorId(id)) { 6 } else { 3 };
                since.is_some_and(|since| since + timeout <= second)
            };
            for &(second, id) in &run.released()[seen..] {
                prop_assert!(has_expired(id, executors.remove(&id).flatten(), second));
                prop_assert!(executors.len() >= target.min(before) as usize);
            }
            let overdue = executors.iter().any(|(&id, &since)| has_expired(id, since, run.second));
            prop_assert!(!overdue || executors.len() <= target as usize);
        }
    }

    #[test]
    fn a_lasting_backlog_brings_the_target_to_the_need(
        settings in any_settings(),
        steps in prop::collection::vec(any_step(), 0..30),
        tasks in 1..100u32,
    ) {
        let mut run = Run::new(settings.clone());
        steps.iter().for_each(|step| run.take(step));
        run.report(pending(tasks.into()));
        run.pass(10);
        let quarters = (settings.allocation_ratio * 4.0) as u32;
        let need = (tasks * quarters).div_ceil(4 * settings.task_slots);
        let bounded = need.clamp(settings.min_executors, settings.max_executors);
        prop_assert_eq!(run.scaler.target(), bounded);
    }
}
