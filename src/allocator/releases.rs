//! Containers on their way back to the ResourceManager.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::ContainerId;

/// The ResourceManager reports a released or preempted container as complete before its node has
/// heard. If it restarts in between, it recovers the container from the node. So for this long, a
/// restart makes us release the container again.
const KEEP_FOR: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Releases {
    unsent: BTreeSet<ContainerId>,
    /// With the time of the reply that confirmed each, oldest first.
    confirmed: VecDeque<(Instant, ContainerId)>,
}

impl Releases {
    pub fn add(&mut self, container: ContainerId) {
        self.unsent.insert(container);
    }

    pub fn is_urgent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    pub fn take_changes(&mut self) -> Vec<ContainerId> {
        std::mem::take(&mut self.unsent).into_iter().collect()
    }

    /// Only a reply ages the others: they must outlast an outage of any length.
    pub fn confirm(&mut self, now: Instant, containers: Vec<ContainerId>) {
        let old = self.confirmed.partition_point(|&(at, _)| at + KEEP_FOR <= now);
        self.confirmed.drain(..old);
        self.confirmed.extend(containers.into_iter().map(|container| (now, container)));
    }

    pub fn start_over(&mut self) {
        self.unsent.extend(self.confirmed.drain(..).map(|(_, container)| container));
    }
}
