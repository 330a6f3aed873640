//! What the heartbeats tell of the cluster.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{NodeId, NodeState, NodeUpdate, Resources};

/// How long nodes may take to find a ResourceManager that has just started.
const REJOIN_TIME: Duration = Duration::from_secs(180);
/// Requests kept open per profile. More follow as these are granted, so no target is out of reach.
const REQUESTS_PER_NODE: u32 = 64;
const REQUESTS_AT_LEAST: u32 = 256;

#[derive(Default)]
pub(super) struct Nodes {
    count: Option<u32>,
    rejoining_until: Option<Instant>,
    headroom: Option<Resources>,
    draining: BTreeSet<NodeId>,
}

impl Nodes {
    /// The number of nodes, leaving aside counts that a restart explains. Never 0.
    pub fn count(&self) -> Option<u32> {
        self.count
    }

    pub fn headroom(&self) -> Option<&Resources> {
        self.headroom.as_ref()
    }

    pub fn are_rejoining(&self, now: Instant) -> bool {
        self.rejoining_until.is_some_and(|until| now < until)
    }

    pub fn request_limit(&self) -> u32 {
        self.count.unwrap_or(0).saturating_mul(REQUESTS_PER_NODE).max(REQUESTS_AT_LEAST)
    }

    /// Memory alone decides, because the default scheduler does not count anything else.
    pub fn may_have_room_for(&self, size: &Resources) -> bool {
        self.headroom.as_ref().is_none_or(|headroom| headroom.memory >= size.memory)
    }

    pub fn observe(&mut self, now: Instant, count: u32, headroom: Option<Resources>) {
        self.headroom = headroom;
        let reported = Some(count).filter(|&count| count > 0);
        self.count = if self.are_rejoining(now) {
            reported.max(self.count)
        } else {
            reported.or(self.count)
        };
    }

    /// Returns whether the node has just begun to drain.
    pub fn update(&mut self, update: &NodeUpdate) -> bool {
        if update.state == NodeState::Draining {
            return self.draining.insert(update.node.clone());
        }
        self.draining.remove(&update.node);
        false
    }

    pub fn start_over(&mut self, now: Instant) {
        self.rejoining_until = Some(now + REJOIN_TIME);
        self.draining.clear();
    }
}
