//! The rules by example, and for random loads. `itest/tests/link/scaling.rs` compares with Spark.

#![allow(clippy::disallowed_methods, reason = "a test's clock has to start somewhere")]

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::allocator::Placement;

/// A scaler, its clock, and its decisions by second.
struct Run {
    scaler: Scaler,
    start: Instant,
    second: u64,
    decisions: Vec<(u64, Decision)>,
}

impl Run {
    fn new(settings: Settings) -> Self {
        let scaler = Scaler::new(settings).unwrap();
        let mut run = Self { scaler, start: Instant::now(), second: 0, decisions: Vec::new() };
        run.poll();
        run
    }

    fn now(&self) -> Instant {
        self.start + Duration::from_secs(self.second)
    }

    fn poll(&mut self) {
        while let Some(decision) = self.scaler.poll(self.now()) {
            self.decisions.push((self.second, decision));
        }
        assert!(self.scaler.poll_timeout().is_none_or(|at| at > self.now()));
    }

    fn report(&mut self, load: Load) {
        self.scaler.handle_load(self.now(), &load);
        self.poll();
    }

    /// Polls only when the scaler asks for it.
    fn pass(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.second += 1;
            if self.scaler.poll_timeout().is_some_and(|at| at <= self.now()) {
                self.poll();
            }
        }
    }

    /// Starts executors 1, 2 and so on, each on the host that its letter names.
    fn start_on(&mut self, hosts: &str) {
        for (id, host) in (1..).zip(hosts.chars()) {
            self.scaler.handle_started(ExecutorId(id), host.to_string().into());
        }
    }

    fn targets(&self) -> Vec<(u64, u32)> {
        let targets = self.decisions.iter().filter_map(|(second, decision)| match decision {
            Decision::Target(target) => Some((*second, *target)),
            Decision::Release(_) => None,
        });
        targets.collect()
    }

    fn released(&self) -> Vec<(u64, u32)> {
        let released = self.decisions.iter().flat_map(|(second, decision)| match decision {
            Decision::Target(_) => Vec::new(),
            Decision::Release(ids) => ids.iter().map(|id| (*second, id.0)).collect(),
        });
        released.collect()
    }
}

fn ids(ids: impl IntoIterator<Item = u32>) -> BTreeSet<ExecutorId> {
    ids.into_iter().map(ExecutorId).collect()
}

fn pending(tasks: u64) -> Load {
    Load { pending: tasks, ..Load::default() }
}

#[test]
fn the_first_target_stands_until_work_arrives() {
    let settings = Settings { min_executors: 1, initial_executors: 3, ..Settings::default() };
    let mut run = Run::new(Settings { requested_executors: 5, ..settings });
    run.report(Load::default());
    run.pass(100);
    run.report(pending(2));
    assert_eq!(run.targets(), [(0, 5), (100, 2)]);
}

#[test]
fn a_backlog_doubles_the_step_and_a_falling_need_resets_it() {
    let mut run = Run::new(Settings { max_executors: 12, ..Settings::default() });
    run.report(pending(100));
    run.pass(3);
    run.report(pending(6));
    run.report(pending(100));
    run.pass(10);
    let targets = [(0, 0), (1, 1), (2, 3), (3, 7), (3, 6), (4, 7), (5, 9), (6, 12)];
    assert_eq!(run.targets(), targets);
    assert_eq!(run.scaler.poll_timeout(), None);
}

#[test]
fn cached_data_has_a_time_out_of_its_own() {
    let cached_idle_timeout = Some(Duration::from_secs(300));
    let mut run = Run::new(Settings { cached_idle_timeout, ..Settings::default() });
    run.start_on("abc");
    run.report(Load { idle: ids([1, 2, 9]), caching: ids([2, 3]), ..Load::default() });
    run.pass(1000);
    assert_eq!(run.released(), [(60, 1), (300, 2)]);
}

#[test]
fn the_placement_decides_which_idle_executors_go() {
    for (placement, busy, left) in [
        (Placement::Spread, None, "abc"),
        (Placement::Pack, None, "aaa"),
        (Placement::Pack, Some(7), "aac"),
    ] {
        let hosts = "aaaabbc";
        let mut run = Run::new(Settings { min_executors: 3, placement, ..Settings::default() });
        run.start_on(hosts);
        run.report(Load { idle: ids((1..=7).filter(|&id| Some(id) != busy)), ..Load::default() });
        run.pass(60);
        let stays = |id: &u32| !run.released().contains(&(60, *id));
        let staying = (1..).zip(hosts.chars()).filter(|(id, _)| stays(id));
        assert_eq!(staying.map(|(_, host)| host).collect::<String>(), left, "{placement:?}");
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refusal = |change: fn(&mut Settings)| {
        let mut settings = Settings { max_executors: 4, ..Settings::default() };
        change(&mut settings);
        Scaler::new(settings).err().unwrap().to_string()
    };
    assert!(refusal(|s| s.max_executors = 0).contains("maximum"));
    assert!(refusal(|s| s.min_executors = 5).contains("minimum number of executors (5)"));
    assert!(refusal(|s| s.initial_executors = 5).contains("initial"));
    assert!(refusal(|s| s.requested_executors = 5).contains("requested"));
    assert!(refusal(|s| s.allocation_ratio = 0.0).contains("ratio"));
    assert!(refusal(|s| s.allocation_ratio = f64::NAN).contains("ratio"));
    assert!(refusal(|s| s.task_slots = 0).contains("slot"));
    assert!(refusal(|s| s.sustained_backlog_timeout = Duration::ZERO).contains("backlog"));
}

#[test]
fn the_largest_numbers_overflow_nothing() {
    let mut run = Run::new(Settings { idle_timeout: Duration::MAX, ..Settings::default() });
    run.start_on("a");
    let most = u64::MAX;
    run.report(Load { running: most, speculative: most, idle: ids([1]), ..pending(most) });
    run.pass(40);
    assert_eq!(run.scaler.target(), u32::MAX);
}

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
