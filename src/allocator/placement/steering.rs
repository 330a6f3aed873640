//! When a placement is insisted on, and what that means for requests and grants.
//!
//! A master cannot list the nodes, and both schedulers soon override a mere preference. So to
//! spread, hosts that have their share are put on the ResourceManager's exclusion list; to pack,
//! requests are confined to the hosts in use. Either gives way when it brings no container.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tracing::info;

use super::Placement;
use crate::allocator::Host;

pub(in crate::allocator) struct Steering {
    placement: Placement,
    wait: Duration,
    stage: Stage,
    /// The executors that each host may hold when spreading.
    share: u32,
    /// How many more hosts may hold one above the share.
    spare: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// No executor is missing.
    Idle,
    Insisting {
        until: Instant,
    },
    /// Packing needs this many more hosts, and takes any.
    Opening {
        hosts: u32,
    },
    /// Spreading takes any host, until no executor is missing.
    Yielding,
}

/// What a placement has to work with.
pub(in crate::allocator) struct Occupancy<'a> {
    /// Executors on the hosts that have any and are not excluded.
    pub per_host: BTreeMap<&'a Host, u32>,
    pub missing: u32,
    /// The nodes that are not excluded.
    pub nodes: u32,
}

/// How to ask for containers.
#[derive(Default)]
pub(in crate::allocator) struct Course {
    pub avoided: BTreeSet<Host>,
    pub confined_to: BTreeSet<Host>,
}

impl Steering {
    pub fn new(placement: Placement, wait: Duration) -> Self {
        Self { placement, wait, stage: Stage::Idle, share: 0, spare: 0 }
    }

    /// When [`plan`](Self::plan) must be called even if nothing has changed.
    pub fn deadline(&self) -> Option<Instant> {
        match self.stage {
            Stage::Insisting { until } => Some(until),
            _ => None,
        }
    }

    /// The most containers to have on request.
    pub fn request_limit(&self) -> u32 {
        match self.stage {
            Stage::Opening { hosts } => hosts,
            _ => u32::MAX,
        }
    }

    pub fn plan(&mut self, now: Instant, occupancy: &Occupancy) -> Course {
        self.stage = self.next_stage(now, occupancy);
        if self.deadline().is_none() {
            return Course::default();
        }
        let Occupancy { per_host, missing, nodes } = occupancy;
        if self.placement == Placement::Pack {
            let confined_to = per_host.keys().copied().cloned().collect();
            return Course { confined_to, ..Course::default() };
        }
        let total = per_host.values().sum::<u32>().saturating_add(*missing);
        let nodes = (*nodes).max(per_host.len() as u32).max(1);
        self.share = total / nodes;
        let above = per_host.values().filter(|&&executors| executors > self.share).count();
        self.spare = (total % nodes).saturating_sub(above as u32);
        let full = per_host.iter().filter(|&(_, &executors)| !self.admits(executors));
        Course { avoided: full.map(|(&host, _)| host.clone()).collect(), ..Course::default() }
    }

    /// Whether a host that has this many executors may have another. The ResourceManager can grant
    /// several there before it hears that the host has its share.
    pub fn admits(&self, executors: u32) -> bool {
        match (self.stage, self.placement) {
            (Stage::Insisting { .. }, Placement::Pack) => executors > 0,
            (Stage::Insisting { .. }, Placement::Spread) => {
                executors < self.share || (executors == self.share && self.spare > 0)
            }
            _ => true,
        }
    }

    /// An executor starts on a host that had this many.
    pub fn on_accepted(&mut self, now: Instant, executors: u32) {
        self.spare = self.spare.saturating_sub(u32::from(executors == self.share));
        self.stage = match self.stage {
            Stage::Opening { hosts } if executors > 0 => Stage::Opening { hosts },
            Stage::Opening { hosts: hosts @ 2.. } => Stage::Opening { hosts: hosts - 1 },
            Stage::Opening { .. } | Stage::Insisting { .. } => self.insisting(now),
            stage => stage,
        };
    }

    fn next_stage(&self, now: Instant, occupancy: &Occupancy) -> Stage {
        let hosts = occupancy.per_host.len() as u32;
        let wait = self.wait;
        match (self.stage, self.placement) {
            _ if occupancy.missing == 0 => Stage::Idle,
            (_, Placement::Pack) if hosts == 0 => Stage::Opening { hosts: 1 },
            (Stage::Idle, _) => self.insisting(now),
            (Stage::Insisting { until }, Placement::Spread) if until <= now => {
                info!("No container came for {wait:?}, so executors may now crowd onto hosts.");
                Stage::Yielding
            }
            (Stage::Insisting { until }, Placement::Pack) if until <= now => {
                info!("No container came on the hosts in use for {wait:?}, so others will do.");
                // One host at a time would cost a large application a wait for each.
                Stage::Opening { hosts: (hosts / 2).max(1) }
            }
            (stage, _) => stage,
        }
    }

    fn insisting(&self, now: Instant) -> Stage {
        Stage::Insisting { until: now + self.wait }
    }
}
