//! The rules by example. `itest/tests/scaling/` compares them with Spark.

#![allow(clippy::disallowed_methods, reason = "a test's clock has to start somewhere")]

mod properties;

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
