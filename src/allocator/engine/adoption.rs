//! Taking over the executors of an earlier attempt.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tracing::info;

use super::Allocator;
use crate::allocator::executors::State;
use crate::allocator::{ContainerId, ExecutorId, ExitKind, Inheritance, exit};

/// How long an inherited executor is neither replaced nor given up while YARN says nothing of it.
/// A ResourceManager that has restarted knows a container only once its node is back.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Adoption {
    /// Inherited, and not yet listed by the ResourceManager. Some may have ended since.
    unconfirmed: BTreeSet<ExecutorId>,
    awaited_until: Option<Instant>,
}

impl Allocator {
    pub(super) fn inherit(&mut self, now: Instant, inheritance: Inheritance) {
        for (profile, count) in inheritance.finished {
            self.executors.add_finished(profile, count);
        }
        for survivor in inheritance.executors {
            self.adoption.unconfirmed.insert(survivor.executor);
            self.executors.adopt(now, survivor);
        }
    }

    pub(super) fn await_survivors(&mut self, now: Instant) {
        self.adoption.awaited_until = Some(now + PATIENCE);
    }

    /// A restarted ResourceManager lists this attempt's own containers here too.
    pub(super) fn on_leftovers(&mut self, containers: Vec<ContainerId>) {
        for container in containers {
            match self.executors.in_container(&container) {
                None => self.release(container),
                Some(id) if self.adoption.unconfirmed.remove(&id) => self.confirm(id, container),
                Some(_) => {}
            }
        }
    }

    /// To be called after a reply, so that silence is the ResourceManager's and not the network's.
    pub(super) fn give_up_on_survivors(&mut self, now: Instant) {
        if self.adoption.awaited_until.is_some_and(|until| until <= now) {
            for id in std::mem::take(&mut self.adoption).unconfirmed {
                let what = "ended for an unknown reason while the application had no master";
                self.abandon(id, ExitKind::Lost, exit::UNKNOWN, what);
            }
        }
    }

    fn confirm(&mut self, id: ExecutorId, container: ContainerId) {
        info!("Adopted executor {id} in container {container}.");
        if self.executors.get(id).is_some_and(|executor| executor.state == State::Starting) {
            self.mark_running(id);
        }
    }
}
