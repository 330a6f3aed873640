//! How executors end, and what the driver is told.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::{Allocator, Phase};
use crate::allocator::diagnostics::telling_lines;
use crate::allocator::executors::{Executor, State};
use crate::allocator::exit::{self, Blame};
use crate::allocator::failures::Cause;
use crate::allocator::{
    Action, Completion, ContainerId, ExecutorId, Exit, ExitKind, Host, Loss, Observation,
};

/// The driver does not run a lost executor's tasks again until it has its answer.
const LONGEST_STATUS_WAIT: Duration = Duration::from_secs(30);
/// A driver also denies an executor that it is winding down, which must not be taken for a stuck
/// launch. So it is asked this often, and has owned to the executor before that is idle for long.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(45);

impl Allocator {
    pub(super) fn on_kill(&mut self, id: ExecutorId) {
        // Releasing a lost executor would replace its true status. Its deadline releases it.
        if self.executors.get(id).is_some_and(|e| !matches!(e.state, State::Lost { .. })) {
            self.abandon(
                id,
                ExitKind::Released,
                exit::ABORTED,
                "was released at the driver's request",
            );
        }
    }

    pub(super) fn on_loss_query(&mut self, now: Instant, id: ExecutorId) {
        let Some(executor) = self.executors.get(id) else {
            let loss = self.past_losses.get(&id).cloned().unwrap_or_else(|| Loss {
                executor: id,
                exit_status: exit::UNKNOWN,
                caused_by_app: false,
                message: format!(
                    "Executor {id} ended for an unknown reason: it belongs to an earlier attempt, \
                     or ended long ago."
                ),
            });
            return self.actions.push_back(Action::AnswerLoss(loss));
        };
        if let State::Lost { queries } = executor.state {
            let state = State::Lost { queries: queries.saturating_add(1) };
            return self.executors.update(id, |executor| executor.state = state);
        }
        let wait = match self.phase {
            Phase::Stopping => Duration::ZERO,
            _ => LONGEST_STATUS_WAIT.min(self.settings.driver_patience / 2),
        };
        self.executors.update(id, |executor| {
            executor.state = State::Lost { queries: 1 };
            executor.deadline = Some(now + wait);
        });
        self.calls.status_wanted = true;
    }

    pub(super) fn on_liveness(&mut self, now: Instant, id: ExecutorId, alive: bool) {
        let Some(executor) = self.executors.get(id) else { return };
        if executor.deadline.is_none() || matches!(executor.state, State::Lost { .. }) {
            return;
        }
        if alive {
            if executor.state == State::Starting {
                self.mark_running(id);
            }
            return self.executors.update(id, |executor| executor.deadline = None);
        }
        let timeout = self.settings.launch_timeout;
        let last_check = executor.launched_at + timeout;
        if now < last_check {
            let next_check = last_check.min(now + CHECK_INTERVAL);
            return self.executors.update(id, |executor| executor.deadline = Some(next_check));
        }
        let what = format!("was released, as its executor did not reach the driver in {timeout:?}");
        if let Some(executor) = self.abandon(id, ExitKind::Failed, exit::ABORTED, &what) {
            self.count_failure(now, &executor, Cause { what, quotes: Vec::new() });
        }
    }

    /// Returns whether the driver was waiting for this status.
    pub(super) fn on_completed(&mut self, now: Instant, completion: Completion) -> bool {
        let Completion { container, exit_status, diagnostics } = completion;
        let is_news = self.ended.insert(container, ());
        let Some(id) = self.executors.in_container(&container) else {
            if is_news {
                // It ended before it reached us, and may have taken a request with it.
                self.profiles.values_mut().for_each(|requests| requests.restate_later(now));
            }
            return false;
        };
        if exit::is_decided_by_resource_manager(exit_status) {
            self.releases.confirm(now, vec![container]);
        }
        let exit_status = match self.settings.executors_are_commands {
            true => exit::unmask_kill(exit_status, &diagnostics),
            false => exit_status,
        };
        let (blame, what) = exit::explain(exit_status, &self.settings);
        let blame = if self.phase == Phase::Stopping { Blame::Nobody } else { blame };
        let what = format!("{what} (exit status {exit_status})");
        let cause = Cause { what, quotes: telling_lines(&diagnostics) };
        let kind = exit::kind(exit_status, blame);
        let Some((executor, loss)) =
            self.retire(id, kind, exit_status, blame != Blame::Nobody, &cause)
        else {
            return false;
        };
        match blame {
            Blame::Nobody => info!("{}", loss.message),
            Blame::Tasks | Blame::Executor => warn!("{}", loss.message),
        }
        if blame == Blame::Executor {
            self.count_failure(now, &executor, cause);
        }
        let was_asked = matches!(executor.state, State::Lost { .. });
        if self.settings.executors_are_commands {
            self.executors.add_finished(executor.profile, u32::from(exit_status == 0));
        } else if !was_asked && self.phase != Phase::Stopping {
            self.actions.push_back(Action::ReportLoss(loss));
        }
        was_asked
    }

    /// The ResourceManager repeats its notices in every reply; the driver hears of each once.
    pub(super) fn on_preemption_notices(&mut self, containers: &[ContainerId]) {
        let mut hosts = BTreeSet::new();
        for container in containers {
            let Some(id) = self.executors.in_container(container) else { continue };
            if let Some(executor) = self.executors.get(id).filter(|it| !it.told_of_preemption) {
                info!("YARN is about to preempt executor {id} on host {}.", executor.node.host);
                hosts.insert(executor.node.host.clone());
                self.executors.update(id, |executor| executor.told_of_preemption = true);
            }
        }
        self.actions.extend(hosts.into_iter().map(Action::ReportPreemption));
    }

    pub(super) fn meet_deadlines(&mut self, now: Instant) {
        while let Some((_, id)) = self.executors.next_deadline().filter(|&(at, _)| at <= now) {
            if self.executors.get(id).is_some_and(|e| matches!(e.state, State::Lost { .. })) {
                self.answer_without_status(id);
            } else if self.phase == Phase::Stopping {
                // A stopping driver logs a late question as an error.
                self.executors.update(id, |executor| executor.deadline = None);
            } else {
                // The question is put again if its answer never comes.
                let again = now + self.settings.launch_timeout;
                self.executors.update(id, |executor| executor.deadline = Some(again));
                self.actions.push_back(Action::CheckAlive(id));
            }
        }
    }

    pub(super) fn answer_without_status(&mut self, id: ExecutorId) {
        let what = "ended for an unknown reason: YARN has not reported on it, so its node may be \
                    down or cut off";
        self.abandon(id, ExitKind::Lost, exit::UNKNOWN, what);
    }

    /// Takes an executor off the books, and answers the driver's open questions about it.
    pub(super) fn retire(
        &mut self,
        id: ExecutorId,
        kind: ExitKind,
        exit_status: i32,
        caused_by_app: bool,
        cause: &Cause,
    ) -> Option<(Executor, Loss)> {
        let executor = self.executors.remove(id)?;
        let Executor { container, node, .. } = &executor;
        let mut message =
            format!("Container {container} of executor {id} on host {} {}.", node.host, cause.what);
        cause.quotes.iter().for_each(|line| message.extend(["\n    ", line]));
        let loss = Loss { executor: id, exit_status, caused_by_app, message };
        if let State::Lost { queries } = executor.state {
            self.actions.extend((0..queries).map(|_| Action::AnswerLoss(loss.clone())));
        } else if self.settings.executors_are_commands {
            self.actions.push_back(Action::ReportLoss(loss.clone()));
        }
        self.past_losses.insert(id, loss.clone());
        let (cause, quotes) = (cause.what.clone(), cause.quotes.clone());
        let exit = Exit { kind, status: exit_status, cause, quotes };
        self.observations.push_back(Observation::Exited(id, exit));
        Some((executor, loss))
    }

    /// A driver refuses executors while it stops, and on hosts that it has excluded.
    pub(super) fn holds_failures_against(&self, host: &Host) -> bool {
        self.phase == Phase::Active && !self.exclusion.driver_refuses(host)
    }

    /// Retires an executor whose container YARN still holds.
    pub(super) fn abandon(
        &mut self,
        id: ExecutorId,
        kind: ExitKind,
        exit_status: i32,
        what: &str,
    ) -> Option<Executor> {
        let cause = Cause { what: what.into(), quotes: Vec::new() };
        let (executor, loss) = self.retire(id, kind, exit_status, false, &cause)?;
        info!("{}", loss.message);
        self.release(executor.container);
        Some(executor)
    }

    fn count_failure(&mut self, now: Instant, executor: &Executor, cause: Cause) {
        if self.holds_failures_against(&executor.node.host) {
            self.exclusion.strike(now, &executor.node.host, 1, &cause.what, &self.settings);
            self.limits.on_executor_failed(now, executor, cause);
        }
    }
}
