//! A ResourceManager, as far as an application master can tell.
//!
//! Like the real one, it replaces counts, lowers them as it allocates, hands containers over only
//! in the next reply, repeats its last reply for a repeated call, and recovers from the nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use yarnmaster::allocator::*;

use super::node::Node;
use crate::fixtures::{container, registration, size};

/// Offers that a request with preferences lets pass before it takes any node.
const LOCALITY_DELAY: u32 = 2;
const EPOCH_SHIFT: u32 = 40;

pub fn epoch_of(container: ContainerId) -> i64 {
    container.number >> EPOCH_SHIFT
}

/// In GiB.
pub fn weight(profile: ProfileId) -> u32 {
    profile.0 + 1
}

#[derive(Clone, Default)]
pub struct NodeBook {
    pub capacity: u32,
    pub used: u32,
    pub is_member: bool,
    pub is_draining: bool,
}

impl NodeBook {
    pub fn free(&self) -> u32 {
        let is_open = self.is_member && !self.is_draining;
        if is_open { self.capacity.saturating_sub(self.used) } else { 0 }
    }
}

#[derive(Default)]
pub struct ResourceManager {
    pub epoch: i64,
    pub nodes: Vec<NodeBook>,
    pub containers: BTreeMap<ContainerId, Grant>,
    pub rows: BTreeMap<(ProfileId, Place), u32>,
    pub preemption_notices: Vec<ContainerId>,
    pub updated_nodes: Vec<NodeUpdate>,
    pub allocated: u32,
    /// As the fair scheduler does by default.
    pub assigns_one_at_a_time: bool,
    /// The rows that only a host with a row of its own may draw on.
    confined: BTreeSet<(ProfileId, Place)>,
    blacklist: BTreeSet<Host>,
    has_forgotten_master: bool,
    response_id: u32,
    last_reply: HeartbeatReply,
    undelivered: Vec<(Instant, ContainerId)>,
    finished: Vec<Completion>,
    /// Releases of containers that a node may yet report.
    early_releases: BTreeSet<ContainerId>,
    missed_offers: u32,
    /// The containers that earlier attempts launched, and those of them that nodes have just reported.
    inherited: BTreeSet<ContainerId>,
    recovered: Vec<ContainerId>,
}

impl ResourceManager {
    pub fn new(capacities: &[u32]) -> Self {
        let book = |&capacity| NodeBook { capacity, is_member: true, ..NodeBook::default() };
        Self { nodes: capacities.iter().map(book).collect(), ..Self::default() }
    }

    pub fn restart(&mut self) {
        let mut nodes = std::mem::take(&mut self.nodes);
        nodes.iter_mut().for_each(|book| (book.used, book.is_member) = (0, false));
        let inherited = std::mem::take(&mut self.inherited);
        *self = Self {
            epoch: self.epoch + 1,
            nodes,
            inherited,
            has_forgotten_master: true,
            ..Self::default()
        };
    }

    /// Keeps the containers that run, and returns them. Statuses not yet acknowledged come again.
    pub fn start_next_attempt(&mut self, nodes: &[Node]) -> Vec<ContainerId> {
        let ended = nodes.iter().flat_map(|node| &node.unreported).map(|it| &it.container);
        self.inherited =
            nodes.iter().flat_map(|node| node.processes.keys()).chain(ended).copied().collect();
        let unused = self.containers.keys().filter(|id| !self.inherited.contains(id));
        Vec::from_iter(unused.copied()).into_iter().for_each(|id| _ = self.complete(id, -100));
        self.finished.splice(..0, std::mem::take(&mut self.last_reply).completed);
        (self.rows, self.confined, self.blacklist) = Default::default();
        (self.has_forgotten_master, self.response_id, self.recovered) = Default::default();
        self.containers.keys().copied().collect()
    }

    pub fn requested(&self, profile: ProfileId) -> u32 {
        self.rows.get(&(profile, Place::Anywhere)).copied().unwrap_or(0)
    }

    /// Takes the call's response id and returns the next. Calls `waited` with the time of
    /// allocation of each container that it hands over.
    pub fn allocate(
        &mut self,
        response_id: u32,
        call: Heartbeat,
        mut waited: impl FnMut(Instant),
    ) -> (u32, Result<HeartbeatReply, HeartbeatError>) {
        if std::mem::take(&mut self.has_forgotten_master) {
            let leftover_containers = self.containers.keys().copied().collect();
            let registration = Registration { leftover_containers, ..registration() };
            return (0, Err(HeartbeatError::Reregistered(registration)));
        }
        if response_id + 1 == self.response_id {
            return (self.response_id, Ok(self.last_reply.clone()));
        }
        assert_eq!(response_id, self.response_id);
        for id in call.releases {
            if !self.complete(id, -100) {
                self.early_releases.insert(id);
            }
        }
        for Ask { profile, place, count, is_confined, .. } in call.asks {
            match is_confined {
                true => self.confined.insert((profile, place.clone())),
                false => self.confined.remove(&(profile, place.clone())),
            };
            match count {
                0 => self.rows.remove(&(profile, place)),
                _ => self.rows.insert((profile, place), count),
            };
        }
        self.blacklist.extend(call.exclude);
        call.readmit.iter().for_each(|host| _ = self.blacklist.remove(host));

        self.undelivered.iter().for_each(|&(at, _)| waited(at));
        self.preemption_notices.retain(|id| self.containers.contains_key(id));
        let free: u32 = self.nodes.iter().map(NodeBook::free).sum();
        self.response_id += 1;
        self.last_reply = HeartbeatReply {
            granted: self
                .undelivered
                .drain(..)
                .map(|(_, id)| self.containers[&id].clone())
                .collect(),
            completed: std::mem::take(&mut self.finished),
            updated_nodes: std::mem::take(&mut self.updated_nodes),
            preemption_notices: self.preemption_notices.clone(),
            leftover_containers: std::mem::take(&mut self.recovered),
            cluster_nodes: self.nodes.iter().filter(|book| book.is_member).count() as u32,
            headroom: Some(size(1024 * u64::from(free), free)),
        };
        (self.response_id, Ok(self.last_reply.clone()))
    }

    /// Returns whether it knew the container.
    pub fn complete(&mut self, id: ContainerId, exit_status: i32) -> bool {
        let Some(grant) = self.containers.remove(&id) else { return false };
        self.nodes[usize::from(grant.node.port)].used -= weight(grant.profile);
        self.finished.push(Completion { container: id, exit_status, diagnostics: String::new() });
        if let Some(index) = self.undelivered.iter().position(|&(_, other)| other == id) {
            // The master never saw it, so its request is put back.
            self.undelivered.remove(index);
            *self.rows.entry((grant.profile, Place::Anywhere)).or_default() += 1;
        }
        true
    }

    pub fn lose_node(&mut self, id: &NodeId) {
        let there = self.containers.values().filter(|grant| grant.node == *id);
        for container in there.map(|grant| grant.container).collect::<Vec<_>>() {
            self.complete(container, -100);
        }
        self.nodes[usize::from(id.port)].is_member = false;
        self.updated_nodes.push(NodeUpdate { node: id.clone(), state: NodeState::Unusable });
    }

    /// Returns the containers that the node must stop.
    pub fn node_heartbeat(&mut self, node: &mut Node) -> Vec<ContainerId> {
        if std::mem::take(&mut node.is_fresh) {
            self.lose_node(&node.id);
        }
        if !self.nodes[usize::from(node.id.port)].is_member {
            self.register_node(node);
        }
        if !node.unreported.is_empty() {
            node.last_reported = std::mem::take(&mut node.unreported);
            node.last_reported.iter().for_each(|c| _ = self.complete(c.container, c.exit_status));
        }
        node.processes.keys().copied().filter(|id| !self.containers.contains_key(id)).collect()
    }

    /// Fills the node.
    pub fn schedule(&mut self, now: Instant, node: &Node) {
        if self.rows.is_empty() || self.blacklist.contains(&node.id.host) {
            return;
        }
        for profile in [ProfileId(0), ProfileId(1)] {
            let index = usize::from(node.id.port);
            while self.nodes[index].free() >= weight(profile) && self.take_request(profile, node) {
                self.allocated += 1;
                let id = container(self.epoch << EPOCH_SHIFT | i64::from(self.allocated));
                self.book(id, profile, node);
                self.undelivered.push((now, id));
                if self.assigns_one_at_a_time {
                    return;
                }
            }
        }
    }

    fn register_node(&mut self, node: &mut Node) {
        self.nodes[usize::from(node.id.port)].is_member = true;
        node.epoch = self.epoch;
        for (&id, process) in &node.processes {
            self.book(id, process.profile, node);
            self.recovered.extend(self.inherited.get(&id));
            if self.early_releases.remove(&id) {
                self.complete(id, -100);
            }
        }
        self.finished.extend(node.last_reported.iter().chain(&node.unreported).cloned());
    }

    fn book(&mut self, container: ContainerId, profile: ProfileId, node: &Node) {
        self.nodes[usize::from(node.id.port)].used += weight(profile);
        let grant = Grant { container, node: node.id.clone(), profile, ticket: Ticket::default() };
        self.containers.insert(container, grant);
    }

    fn take_request(&mut self, profile: ProfileId, node: &Node) -> bool {
        if self.requested(profile) == 0 {
            return false;
        }
        let host = (profile, Place::Host(node.id.host.clone()));
        let rack = (profile, Place::Rack(node.rack.clone()));
        let in_rack = self.rows.contains_key(&rack);
        let on_host = in_rack && self.rows.contains_key(&host);
        let fallback = if in_rack { rack.clone() } else { (profile, Place::Anywhere) };
        if !on_host && self.confined.contains(&fallback) {
            return false;
        }
        let has_preferences =
            self.rows.keys().any(|(p, at)| *p == profile && *at != Place::Anywhere);
        if has_preferences && !on_host && self.missed_offers < LOCALITY_DELAY {
            self.missed_offers += 1;
            return false;
        }
        self.missed_offers = 0;
        let rows =
            [on_host.then_some(host), in_rack.then_some(rack), Some((profile, Place::Anywhere))];
        for row in rows.into_iter().flatten() {
            match self.rows.get_mut(&row) {
                Some(count) if *count > 1 => *count -= 1,
                _ => _ = self.rows.remove(&row),
            }
        }
        true
    }
}
