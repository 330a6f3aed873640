//! When to give up.

use std::time::{Duration, Instant};

use tracing::error;

use super::{Allocator, Phase};
use crate::allocator::executors::Executor;
use crate::allocator::failures::{Cause, Failures, list_hosts};
use crate::allocator::{Action, GiveUp, GiveUpCause, Settings};

/// Failed rounds of launches in a row after which new requests wait, ever longer.
const ROUNDS_BEFORE_PAUSE: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const PAUSE_DOUBLINGS: u32 = 8;
/// Failed rounds of launches in a row that end an application with no executor running.
const MAX_FAILED_ROUNDS: u32 = 5;
/// A node that has been the only one on offer this often is the only one there is.
const MAX_SECOND_CHANCES: u32 = 8;
/// How long every node must seem excluded before that is believed.
const ALL_EXCLUDED_FOR: Duration = Duration::from_secs(30);
/// The same if the queue reports no room, as it may when it leaves out the excluded nodes' room.
const ALL_EXCLUDED_AND_FULL_FOR: Duration = Duration::from_secs(30 * 60);

#[derive(Default)]
pub(super) struct Limits {
    executor_failures: Failures,
    /// One launch of each round that has failed since the last launch that succeeded.
    failed_rounds: Failures,
    has_new_executor_failure: bool,
    has_new_failed_round: bool,
    paused_until: Option<Instant>,
    all_excluded_since: Option<Instant>,
    room_since: Option<Instant>,
}

impl Limits {
    pub fn new(settings: &Settings) -> Self {
        Self { executor_failures: Failures::new(settings.failure_window), ..Self::default() }
    }

    pub fn failures(&self) -> u32 {
        self.executor_failures.total()
    }

    pub fn failures_left(&self, settings: &Settings) -> u32 {
        settings.max_executor_failures.saturating_sub(self.executor_failures.total())
    }

    /// Until when no further containers are asked for.
    pub fn paused_until(&self, now: Instant) -> Option<Instant> {
        self.paused_until.filter(|&until| now < until)
    }

    pub fn on_executor_failed(&mut self, now: Instant, executor: &Executor, cause: Cause) {
        self.executor_failures.record(now, &executor.node, cause);
        self.has_new_executor_failure = true;
    }

    /// Launches that were under way together are one round: one outage may fail them all.
    pub fn on_launch_failed(&mut self, now: Instant, executor: &Executor, cause: Cause) {
        if self.failed_rounds.latest().is_none_or(|latest| latest < executor.launched_at) {
            self.failed_rounds.record(now, &executor.node, cause);
            self.has_new_failed_round = true;
        }
    }

    pub fn on_launch_succeeded(&mut self) {
        self.failed_rounds = Failures::default();
        self.paused_until = None;
    }
}

impl Allocator {
    pub(super) fn check_limits(&mut self, now: Instant) -> Option<(GiveUpCause, String)> {
        self.limits.executor_failures.expire(now);
        if self.phase != Phase::Active {
            (self.limits.all_excluded_since, self.limits.room_since) = (None, None);
            return None;
        }
        let failures = self.check_executor_failures().or_else(|| self.check_failed_launches(now));
        let failures = failures.map(|message| (GiveUpCause::TooManyExecutorFailures, message));
        failures.or_else(|| Some((GiveUpCause::NoUsableNodes, self.check_usable_nodes(now)?)))
    }

    pub(super) fn give_up(&mut self, cause: GiveUpCause, message: String) {
        self.executors.lost_ids().into_iter().for_each(|id| self.answer_without_status(id));
        error!("Giving up: {message}");
        self.phase = Phase::GivenUp;
        self.actions.push_back(Action::GiveUp(GiveUp { cause, message }));
    }

    fn check_executor_failures(&mut self) -> Option<String> {
        let is_new = std::mem::take(&mut self.limits.has_new_executor_failure);
        let (failures, limit) =
            (&self.limits.executor_failures, self.settings.max_executor_failures);
        (is_new && self.not_explained_by_a_node(failures) >= limit).then(|| {
            let within = self.settings.failure_window.map(|window| format!(" within {window:?}"));
            format!(
                "Max number of executor failures ({limit}) reached: {} failed{}.{}",
                failures.total(),
                within.unwrap_or_default(),
                failures.summary()
            )
        })
    }

    fn check_failed_launches(&mut self, now: Instant) -> Option<String> {
        if !std::mem::take(&mut self.limits.has_new_failed_round) {
            return None;
        }
        let rounds = self.not_explained_by_a_node(&self.limits.failed_rounds);
        let doublings = rounds.checked_sub(ROUNDS_BEFORE_PAUSE)?.min(PAUSE_DOUBLINGS);
        self.limits.paused_until = Some(now + FIRST_PAUSE * (1 << doublings));
        let failed = &self.limits.failed_rounds;
        (rounds >= MAX_FAILED_ROUNDS && !self.executors.any_running()).then(|| {
            let (count, summary) = (failed.total(), failed.summary());
            format!("No executor could be started in {count} tries in a row.{summary}")
        })
    }

    /// The lists may name hosts that have left the cluster, and the count may be low after a
    /// restart. So it also takes a queue with room that grants nothing, or a long wait.
    fn check_usable_nodes(&mut self, now: Instant) -> Option<String> {
        let looks_hopeless = self.executors.is_empty()
            && self.grants.is_empty()
            && self.calls.are_answered()
            && !self.nodes.are_rejoining(now)
            && self.unlisted_nodes() == Some(0)
            && self.awaits_grants();
        let has_room = looks_hopeless && self.queue_has_room();
        let has_lasted = |since: &mut Option<Instant>, holds: bool, time| {
            *since = holds.then(|| since.unwrap_or(now));
            since.is_some_and(|since| since + time <= now)
        };
        let Limits { all_excluded_since, room_since, .. } = &mut self.limits;
        let is_sure = has_lasted(room_since, has_room, ALL_EXCLUDED_FOR);
        let is_late = has_lasted(all_excluded_since, looks_hopeless, ALL_EXCLUDED_AND_FULL_FOR);
        (is_sure || is_late).then(|| {
            format!(
                "No node is left to run executors on: the cluster has {}, and the settings or the \
                 driver exclude {}.{}",
                self.nodes.count().unwrap_or_default(),
                list_hosts(&self.exclusion.listed().collect::<Vec<_>>()),
                self.limits.executor_failures.summary()
            )
        })
    }

    /// A broken node's failures count as one, as long as there is another node to turn to.
    fn not_explained_by_a_node(&self, failures: &Failures) -> u32 {
        let chances = self.exclusion.second_chances();
        let is_only_node = self.nodes.count() == Some(1)
            || (chances > 0 && self.unlisted_nodes().is_some_and(|nodes| nodes <= 1))
            || (chances >= MAX_SECOND_CHANCES && !self.executors.any_running());
        if self.settings.exclude_failing_hosts && !is_only_node {
            failures.total_excusing_one_node(self.settings.max_failures_per_host)
        } else {
            failures.total()
        }
    }

    fn unlisted_nodes(&self) -> Option<usize> {
        Some((self.nodes.count()? as usize).saturating_sub(self.exclusion.listed().count()))
    }
}
