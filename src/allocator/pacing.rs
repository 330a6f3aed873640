//! When the next heartbeat is due.
//!
//! The ResourceManager cannot call us, so a grant waits for our next call. Fast calls come out of
//! allowances that only results restore, which bounds what a full queue costs it.

use std::time::{Duration, Instant};

use super::Settings;

/// Changes that follow each other more closely than this share a call.
const COALESCE: Duration = Duration::from_millis(10);
/// Asynchronous schedulers grant within milliseconds, so the first waits are that short.
const FASTEST: Duration = Duration::from_millis(2);
const FAST: Duration = Duration::from_millis(30);
/// Every node reports once a second, and is given its containers then.
const FAST_SPELL: Duration = Duration::from_millis(1200);
const FAST_POLLS: u32 = 64;
/// Changes sent sooner after a call than the first slow wait, as Spark's own master never does.
const FAST_CHANGES: u32 = 16;
/// Without results, each allowance grows by one call in this time.
const ALLOWANCE_REGROWTH: Duration = Duration::from_secs(30);
const FIRST_SLOW: Duration = Duration::from_millis(200);
/// The idle interval that the allowances are sized for. A longer one shrinks them in proportion.
const USUAL_IDLE: Duration = Duration::from_secs(3);

pub(super) struct Pacing {
    idle: Duration,
    first_slow: Duration,
    last_result: Instant,
    next_urgent: Instant,
    /// From when a change needs no allowance.
    rested_at: Instant,
    /// The pause after a failed call, which nothing shortens.
    not_before: Instant,
    fast_until: Instant,
    fast_wait: Duration,
    slow_wait: Duration,
    polls: Allowance,
    changes: Allowance,
    regrowth: Duration,
    last_grown: Instant,
}

struct Allowance {
    left: u32,
    full: u32,
}

impl Pacing {
    pub fn new(settings: &Settings, now: Instant) -> Self {
        let first_slow = settings.initial_interval.unwrap_or(FIRST_SLOW);
        let thrift = settings.idle_interval.div_duration_f64(USUAL_IDLE).max(1.0);
        // One who chose the first interval gets no call sooner than that.
        let allowance = |calls: u32| match settings.initial_interval {
            Some(_) => Allowance::new(0),
            None => Allowance::new((f64::from(calls) / thrift) as u32),
        };
        Self {
            idle: settings.idle_interval,
            first_slow,
            last_result: now,
            next_urgent: now,
            rested_at: now,
            not_before: now,
            fast_until: now,
            fast_wait: FAST,
            slow_wait: first_slow,
            polls: allowance(FAST_POLLS),
            changes: allowance(FAST_CHANGES),
            regrowth: ALLOWANCE_REGROWTH.mul_f64(thrift),
            last_grown: now,
        }
    }

    /// `urgent`: there is something to send. `awaiting`: a grant or a completion is expected.
    pub fn due(&self, urgent: bool, awaiting: bool) -> Instant {
        let wait = match awaiting {
            true if self.is_fast() => self.fast_wait,
            true => self.slow_wait,
            false => self.idle,
        };
        let poll = self.last_result + wait.min(self.idle);
        let change = if self.changes.left > 0 { self.next_urgent } else { self.rested_at };
        self.not_before.max(if urgent { poll.min(change) } else { poll })
    }

    pub fn on_call(&mut self, now: Instant, urgent: bool) {
        if urgent {
            self.next_urgent = now + COALESCE;
            if now < self.rested_at {
                self.changes.spend();
            }
        } else if self.is_fast() {
            self.polls.spend();
            self.fast_wait = FAST.min(self.fast_wait * 2);
        } else {
            self.slow_wait = self.idle.min(self.slow_wait * 2);
        }
        self.rested_at = now + self.first_slow;
    }

    pub fn on_reply(&mut self, now: Instant) {
        self.last_result = now;
        if self.last_grown + self.regrowth <= now {
            self.last_grown = now;
            self.polls.grow();
            self.changes.grow();
        }
    }

    /// `earlier`: the calls in a row before this one that brought no reply either.
    pub fn on_setback(&mut self, now: Instant, earlier: u32) {
        self.last_result = now;
        let pause = FIRST_SLOW * ((1 << earlier.min(8)) - 1);
        self.not_before = now + self.idle.min(pause);
    }

    /// We have just asked for containers, or begun to wait for an exit status.
    pub fn expect_news(&mut self, now: Instant) {
        self.fast_until = now + FAST_SPELL;
        self.fast_wait = FASTEST;
        self.slow_wait = self.first_slow;
    }

    /// More grants are likely if the queue has room, or if this one came promptly: the fair
    /// scheduler reports no room above an application's share, yet goes on granting.
    pub fn on_grants(&mut self, now: Instant, queue_has_room: bool) {
        if self.polls.full > 0 && (queue_has_room || self.is_fast()) {
            self.restore_allowances();
            self.fast_until = now + FAST_SPELL;
            self.slow_wait = self.first_slow;
        }
    }

    pub fn on_awaited_status(&mut self) {
        self.restore_allowances();
    }

    fn restore_allowances(&mut self) {
        self.polls.left = self.polls.full;
        self.changes.left = self.changes.full;
    }

    fn is_fast(&self) -> bool {
        self.polls.left > 0 && self.last_result < self.fast_until
    }
}

impl Allowance {
    fn new(full: u32) -> Self {
        Self { left: full, full }
    }

    fn spend(&mut self) {
        self.left = self.left.saturating_sub(1);
    }

    fn grow(&mut self) {
        self.left = self.full.min(self.left + 1);
    }
}
