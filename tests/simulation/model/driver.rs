//! A driver: its wishes, and the executors that have reached it.

use std::collections::{BTreeMap, BTreeSet};

use yarnmaster::allocator::*;

use crate::fixtures::target;

#[derive(Default)]
pub struct Driver {
    /// By profile.
    pub targets: [u32; 2],
    /// Commands that exited 0, which count toward the targets.
    pub finished: [u32; 2],
    pub locality: Locality,
    pub excluded_hosts: BTreeSet<Host>,
    pub executors: BTreeMap<ExecutorId, ProfileId>,
    /// Executors that it has killed or been told of, and will not let in.
    pub dismissed: BTreeSet<ExecutorId>,
}

impl Driver {
    pub fn demand(&self) -> Event {
        let first = Target { locality: self.locality.clone(), ..target(0, self.targets[0]) };
        let targets = vec![first, target(1, self.targets[1])];
        Event::Demand(Demand { targets, excluded_hosts: self.excluded_hosts.clone() })
    }

    pub fn wanted(&self, profile: usize) -> u32 {
        self.targets[profile].saturating_sub(self.finished[profile])
    }

    pub fn running(&self, profile: usize) -> impl Iterator<Item = ExecutorId> {
        self.executors.iter().filter(move |(_, p)| p.0 as usize == profile).map(|(&id, _)| id)
    }

    /// The executors beyond the targets.
    pub fn surplus(&self) -> Vec<ExecutorId> {
        (0..2)
            .flat_map(|profile| self.running(profile).skip(self.wanted(profile) as usize))
            .collect()
    }

    /// Returns whether the executor had reached it.
    pub fn dismiss(&mut self, id: ExecutorId) -> bool {
        self.dismissed.insert(id);
        self.executors.remove(&id).is_some()
    }
}
