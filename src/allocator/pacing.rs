//! When the next heartbeat is due.
//!
//! The ResourceManager cannot call us, so a grant waits for our next call. Fast calls come out of
//! an allowance that only results restore, which bounds what a full queue costs it.

use std::time::{Duration, Instant};

use super::Settings;

/// Changes that follow each other more closely than this share a call.
const COALESCE: Duration = Duration::from_millis(10);
/// Asynchronous schedulers grant within milliseconds, so the first waits are that short.
const FASTEST: Duration = Duration::from_millis(2);
const FAST: Duration = Duration::from_millis(30);
/// Every node reports once a second, and is given its containers then.
const FAST_SPELL: Duration = Duration::from_millis(1200);
const ALLOWANCE: u32 = 64;
/// Without results, the allowance grows by one call in this time.
const ALLOWANCE_REGROWTH: Duration = Duration::from_secs(30);
/// The idle interval that those two are meant for. A longer one makes fast calls rarer too.
const USUAL_IDLE: Duration = Duration::from_secs(3);
const FIRST_SLOW: Duration = Duration::from_millis(200);

pub(super) struct Pacing {
    idle: Duration,
    first_slow: Duration,
    /// False if the user chose the intervals.
    may_hurry: bool,
    last_result: Instant,
    next_urgent: Instant,
    /// The pause after a failed call, which nothing shortens.
    not_before: Instant,
    fast_until: Instant,
    fast_wait: Duration,
    slow_wait: Duration,
    allowance: u32,
    full_allowance: u32,
    regrowth: Duration,
    allowance_grown: Instant,
}

impl Pacing {
    pub fn new(settings: &Settings, now: Instant) -> Self {
        let first_slow = settings.initial_interval.unwrap_or(FIRST_SLOW);
        let thrift = settings.idle_interval.div_duration_f64(USUAL_IDLE).max(1.0);
        let full_allowance = (f64::from(ALLOWANCE) / thrift) as u32;
        Self {
            idle: settings.idle_interval,
            first_slow,
            may_hurry: settings.initial_interval.is_none(),
            last_result: now,
            next_urgent: now,
            not_before: now,
            fast_until: now,
            fast_wait: FAST,
            slow_wait: first_slow,
            allowance: full_allowance,
            full_allowance,
            regrowth: ALLOWANCE_REGROWTH.mul_f64(thrift),
            allowance_grown: now,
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
        self.not_before.max(if urgent { poll.min(self.next_urgent) } else { poll })
    }

    pub fn on_call(&mut self, now: Instant, urgent: bool) {
        if urgent {
            self.next_urgent = now + COALESCE;
        } else if self.is_fast() {
            self.allowance -= 1;
            self.fast_wait = FAST.min(self.fast_wait * 2);
        } else {
            self.slow_wait = self.idle.min(self.slow_wait * 2);
        }
    }

    pub fn on_reply(&mut self, now: Instant) {
        self.last_result = now;
        if self.allowance_grown + self.regrowth <= now {
            self.allowance_grown = now;
            self.allowance = self.full_allowance.min(self.allowance + 1);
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
        if self.may_hurry && (queue_has_room || self.is_fast()) {
            self.allowance = self.full_allowance;
            self.fast_until = now + FAST_SPELL;
            self.slow_wait = self.first_slow;
        }
    }

    pub fn on_awaited_status(&mut self) {
        self.allowance = self.full_allowance;
    }

    fn is_fast(&self) -> bool {
        self.may_hurry && self.allowance > 0 && self.last_result < self.fast_until
    }
}
