//! Applies the placement to the requests and the exclusion list.

use std::time::Instant;

use super::Allocator;
use crate::allocator::placement::{Occupancy, Steering};
use crate::allocator::{Host, ProfileId, Settings};

pub(super) struct Placing {
    steering: Steering,
    /// What the course was planned from. Planning visits every host, too much for every pass.
    basis: Option<Basis>,
    /// Whether the course rules out some hosts.
    pub is_restricting: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Basis {
    profile: ProfileId,
    live: u32,
    missing: u32,
    nodes: u32,
}

impl Placing {
    pub fn new(settings: &Settings) -> Option<Self> {
        let steering = Steering::new(settings.placement?, settings.placement_wait);
        Some(Self { steering, basis: None, is_restricting: false })
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.steering.deadline()
    }

    pub fn request_limit(&self) -> u32 {
        self.steering.request_limit()
    }
}

impl Allocator {
    pub(super) fn steer(&mut self, now: Instant) {
        let Some(mut placing) = self.placing.take() else { return };
        let basis = self.placement_basis();
        if basis != placing.basis || placing.deadline().is_some_and(|at| at <= now) {
            placing.basis = basis;
            let hosts = basis.iter().flat_map(|basis| self.executors.live_per_host(basis.profile));
            let occupancy = Occupancy {
                per_host: hosts.filter(|(host, _)| !self.exclusion.covers(host)).collect(),
                missing: basis.map_or(0, |basis| basis.missing),
                nodes: basis.map_or(0, |basis| basis.nodes),
            };
            let course = placing.steering.plan(now, &occupancy);
            placing.is_restricting = !(course.avoided.is_empty() && course.confined_to.is_empty());
            self.exclusion.set_avoided(course.avoided);
            for (&id, requests) in &mut self.profiles {
                let is_steered = basis.is_some_and(|basis| basis.profile == id);
                let hosts = if is_steered { course.confined_to.clone() } else { [].into() };
                requests.confine_to(hosts, &mut self.racks);
            }
        }
        self.placing = Some(placing);
    }

    /// Whether the placement lets an executor start on this host. If so, it is counted.
    pub(super) fn claim_place(&mut self, now: Instant, profile: ProfileId, host: &Host) -> bool {
        let Some(Placing { steering, .. }) = &mut self.placing else { return true };
        let executors = self.executors.live_on(profile, host);
        let is_admitted = steering.admits(executors);
        if is_admitted {
            steering.on_accepted(now, executors);
        }
        is_admitted
    }

    /// The exclusion list is shared by all profiles, so only a lone one is steered. The driver's
    /// own preferences come first.
    fn placement_basis(&self) -> Option<Basis> {
        let mut in_use = self.profiles.values().filter(|requests| requests.target > 0);
        let requests = in_use.next().filter(|requests| !requests.has_preferences())?;
        let profile = requests.profile.id;
        in_use.next().is_none().then(|| Basis {
            profile,
            live: self.executors.live(profile),
            missing: self.missing(requests),
            nodes: self.nodes.count().unwrap_or(0).saturating_sub(self.exclusion.count()),
        })
    }
}
