//! Dynamic allocation: turns a driver's load into targets, and picks idle executors to release.
//!
//! Start at [`Scaler`]. `docs/scaling.md` gives the rules.

mod fleet;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{ExecutorId, Host};
use fleet::Fleet;
pub use settings::{BadSettings, Settings};

/// A driver's work at one moment. Each report replaces the one before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Tasks that wait for a slot.
    pub pending: u64,
    /// Tasks that have a slot, speculative copies included.
    pub running: u64,
    /// Speculative copies that wait for a slot.
    pub speculative: u64,
    /// Executors that have no task. All others count as busy, and are never released.
    pub idle: BTreeSet<ExecutorId>,
    /// Executors that hold cached data.
    pub caching: BTreeSet<ExecutorId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The new total. It comes before the releases that it allows, so that none is replaced.
    Target(u32),
    /// Kill these executors, and leave the target as it is. The scaler has forgotten them.
    Release(Vec<ExecutorId>),
}

/// The scaling policy for one kind of executor. It does no I/O and reads no clock.
///
/// Report loads and executors through the `handle_*` methods. At the start, after any of them, and
/// whenever [`poll_timeout`](Self::poll_timeout) is reached, call [`poll`](Self::poll) until it
/// returns `None`. The first decision is the first target. The time must never go back.
pub struct Scaler {
    settings: Settings,
    fleet: Fleet,
    target: u32,
    announced: Option<u32>,
    /// The executors that the latest load would fill. `None` keeps the first target.
    need: Option<u32>,
    /// Present while tasks wait.
    backlog: Option<Backlog>,
    polled_at: Option<Instant>,
}

struct Backlog {
    /// From when the target may grow. `None` is beyond the clock's range.
    due: Option<Instant>,
    step: u32,
}

impl Scaler {
    pub fn new(settings: Settings) -> Result<Self, BadSettings> {
        settings.check()?;
        Ok(Self {
            fleet: Fleet::default(),
            target: settings.first_target(),
            announced: None,
            need: None,
            backlog: None,
            polled_at: None,
            settings,
        })
    }

    pub fn target(&self) -> u32 {
        self.target
    }

    /// An executor is being launched, or was adopted. It is busy until a load says otherwise.
    pub fn handle_started(&mut self, executor: ExecutorId, host: Host) {
        self.fleet.add(executor, host);
    }

    /// An executor has ended or was killed, for whatever reason.
    pub fn handle_gone(&mut self, executor: ExecutorId) {
        self.fleet.remove(executor);
    }

    /// Executors that have not started or are gone are passed over.
    pub fn handle_load(&mut self, now: Instant, load: &Load) {
        let need = self.need_of(load);
        if need > 0 || self.need.is_some() {
            self.need = Some(need);
        }
        if load.pending == 0 && load.speculative == 0 {
            self.backlog = None;
        } else if self.backlog.is_none() {
            let due = now.checked_add(self.settings.backlog_timeout);
            self.backlog = Some(Backlog { due, step: 1 });
        }
        let Settings { idle_timeout, cached_idle_timeout, .. } = self.settings;
        let cached_timeout = cached_idle_timeout.unwrap_or(Duration::MAX).max(idle_timeout);
        self.fleet.set_idle(now, |executor| {
            let is_caching = load.caching.contains(&executor);
            let timeout = if is_caching { cached_timeout } else { idle_timeout };
            load.idle.contains(&executor).then_some(timeout)
        });
    }

    pub fn poll(&mut self, now: Instant) -> Option<Decision> {
        self.polled_at = Some(now);
        // Otherwise an application that never gets work would keep its first executors for ever.
        if self.fleet.any_expired(now) {
            self.need.get_or_insert(0);
        }
        self.follow_need(now);
        if self.announced.replace(self.target) != Some(self.target) {
            return Some(Decision::Target(self.target));
        }
        let surplus = self.fleet.len().saturating_sub(self.target);
        let released = self.fleet.take_expired(now, surplus, self.settings.placement);
        (!released.is_empty()).then_some(Decision::Release(released))
    }

    /// When to poll again if nothing is reported first. `None` means that only a report can matter.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let now = self.polled_at?;
        let growth = self.backlog.as_ref().and_then(|backlog| backlog.due).filter(|&due| due > now);
        growth.into_iter().chain(self.fleet.next_expiry(now)).min()
    }

    fn need_of(&self, load: &Load) -> u32 {
        let Settings { allocation_ratio, task_slots, .. } = self.settings;
        let tasks = load.pending.saturating_add(load.running).saturating_add(load.speculative);
        // The cast saturates.
        let need = (tasks as f64 * allocation_ratio / f64::from(task_slots)).ceil() as u32;
        // A copy never runs beside its original, so the free slots of a lone executor are no use.
        need + u32::from(need == 1 && task_slots > 1 && load.speculative > 0)
    }

    fn follow_need(&mut self, now: Instant) {
        let Some(need) = self.need else { return };
        let ceiling = need.clamp(self.settings.min_executors, self.settings.max_executors);
        let is_too_high = need < self.target;
        self.target = self.target.min(ceiling);

        let Some(backlog) = &mut self.backlog else { return };
        if is_too_high {
            backlog.step = 1;
        } else if backlog.due.is_some_and(|due| due <= now) {
            // Executors that outlived a lower target need not be earned again.
            let grown = self.target.max(self.fleet.len()).saturating_add(backlog.step).min(ceiling);
            let gain = grown - std::mem::replace(&mut self.target, grown);
            backlog.step = if gain == backlog.step { gain.saturating_mul(2) } else { 1 };
            if gain > 0 {
                backlog.due = now.checked_add(self.settings.sustained_backlog_timeout);
            }
        }
    }
}
