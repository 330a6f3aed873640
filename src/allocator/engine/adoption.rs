//! Commands of which YARN may have lost track: an earlier attempt's, and all after its own restart.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tracing::info;

use super::Allocator;
use crate::allocator::executors::State;
use crate::allocator::{Action, ContainerId, ExecutorId, ExitKind, Inheritance, exit};

/// How long an inherited executor is neither replaced nor given up while YARN says nothing of it.
/// A ResourceManager that has restarted knows a container only once its node is back.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Adoption {
    /// Inherited, and not yet listed by the ResourceManager. Some may have ended since.
    unconfirmed: BTreeSet<ExecutorId>,
    /// Not listed by a ResourceManager that has restarted. If their node is dead, it never will
    /// report on them, and a command has no link to a driver whose silence would show that.
    doubted: BTreeSet<ExecutorId>,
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
        if self.settings.executors_are_commands {
            self.adoption.doubted = self.executors.iter().map(|(id, _)| id).collect();
        }
    }

    /// A restarted ResourceManager lists this attempt's own containers here too.
    pub(super) fn on_leftovers(&mut self, containers: Vec<ContainerId>) {
        for container in containers {
            match self.executors.in_container(&container) {
                None => self.release(container),
                Some(id) if self.adoption.unconfirmed.remove(&id) => self.confirm(id, container),
                Some(id) => drop(self.adoption.doubted.remove(&id)),
            }
        }
    }

    /// To be called after a reply, so that silence is the ResourceManager's and not the network's.
    pub(super) fn give_up_on_survivors(&mut self, now: Instant) {
        if self.adoption.awaited_until.is_none_or(|until| now < until) {
            return;
        }
        let Adoption { unconfirmed, doubted, .. } = std::mem::take(&mut self.adoption);
        for id in unconfirmed {
            let what = "ended for an unknown reason while the application had no master";
            self.abandon(id, ExitKind::Lost, exit::UNKNOWN, what);
        }
        // The ResourceManager does not list this attempt's own containers when their node is late.
        let doubted = Vec::from_iter(
            doubted.into_iter().filter_map(|id| self.executors.running_as_survivor(id)),
        );
        if !doubted.is_empty() {
            self.actions.push_back(Action::CheckContainers(doubted));
        }
    }

    pub(super) fn on_container_gone(&mut self, id: ExecutorId) {
        let what = "was lost with its node while the ResourceManager restarted";
        self.abandon(id, ExitKind::Lost, exit::UNKNOWN, what);
    }

    fn confirm(&mut self, id: ExecutorId, container: ContainerId) {
        self.adoption.doubted.remove(&id);
        info!("Adopted executor {id} in container {container}.");
        if self.executors.get(id).is_some_and(|executor| executor.state == State::Starting) {
            self.mark_running(id);
        }
    }
}
