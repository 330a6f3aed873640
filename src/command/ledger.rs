//! What a master knows of its executors, and must pass on to the next attempt.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::allocator::{ContainerId, ExecutorId, Inheritance, Launch, NodeId, ProfileId, Survivor};

/// All executors of an application are of one kind.
pub(super) const PROFILE: ProfileId = ProfileId(0);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub id: ExecutorId,
    /// From 0. A replacement gets that of the executor which it replaces.
    pub index: u32,
    pub container: ContainerId,
    #[serde(with = "node_as_pair")]
    pub node: NodeId,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub last_executor: ExecutorId,
    pub members: BTreeMap<ExecutorId, Member>,
    pub finished: u32,
    /// The last total that was asked for, and how many had finished by then.
    requested: u32,
    finished_before: u32,
    pub excluded_hosts: BTreeSet<String>,
    next_index: u32,
    /// The indexes of executors that ended without finishing.
    vacant: BTreeSet<u32>,
}

impl Ledger {
    /// For an attempt that starts afresh after an `earlier` one, whose ids it must not use again.
    pub fn after(earlier: ExecutorId, total: u32) -> Self {
        Self { last_executor: earlier, requested: total, ..Self::default() }
    }

    pub fn request(&mut self, total: u32) {
        (self.requested, self.finished_before) = (total, self.finished);
    }

    /// The allocator's target, toward which finished executors count.
    pub fn target(&self) -> u32 {
        self.requested.saturating_add(self.finished_before)
    }

    /// How many executors should be alive.
    pub fn total(&self) -> u32 {
        self.target().saturating_sub(self.finished)
    }

    /// An application that was scaled to zero is only pausing.
    pub fn is_complete(&self) -> bool {
        self.requested > 0 && self.total() == 0 && self.members.is_empty()
    }

    pub fn admit(&mut self, Launch { executor, grant }: &Launch) -> Member {
        let index = self.vacant.pop_first().unwrap_or(self.next_index);
        self.next_index = self.next_index.max(index.saturating_add(1));
        self.last_executor = *executor;
        let (container, node) = (grant.container, grant.node.clone());
        let member = Member { id: *executor, index, container, node };
        self.members.insert(member.id, member.clone());
        member
    }

    pub fn retire(&mut self, id: ExecutorId, has_finished: bool) {
        let Some(member) = self.members.remove(&id) else { return };
        if has_finished {
            self.finished = self.finished.saturating_add(1);
        } else {
            self.vacant.insert(member.index);
        }
    }

    pub fn inheritance(&self) -> Inheritance {
        let survivor = |Member { id, container, node, .. }: &Member| Survivor {
            executor: *id,
            container: *container,
            node: node.clone(),
            profile: PROFILE,
        };
        Inheritance {
            last_executor: self.last_executor,
            executors: self.members.values().map(survivor).collect(),
            finished: [(PROFILE, self.finished)].into(),
        }
    }
}

mod node_as_pair {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::NodeId;

    pub fn serialize<S: Serializer>(node: &NodeId, to: S) -> Result<S::Ok, S::Error> {
        (&*node.host, node.port).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<NodeId, D::Error> {
        <(String, u16)>::deserialize(from).map(|(host, port)| NodeId { host: host.into(), port })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::allocator::{Grant, Ticket};

    fn admit(ledger: &mut Ledger, id: u32) -> u32 {
        let node = NodeId { host: "a".into(), port: 1 };
        let grant = Grant {
            container: ContainerId::default(),
            node,
            profile: PROFILE,
            ticket: Ticket::default(),
        };
        ledger.admit(&Launch { executor: ExecutorId(id), grant }).index
    }

    #[test]
    fn a_replacement_takes_the_index_of_a_failed_executor_and_never_of_a_finished_one() {
        let mut ledger = Ledger::after(ExecutorId(0), 3);
        assert_eq!([1, 2, 3].map(|id| admit(&mut ledger, id)), [0, 1, 2]);
        ledger.retire(ExecutorId(1), true);
        ledger.retire(ExecutorId(2), false);
        let mut ledger = serde_json::from_slice(&serde_json::to_vec(&ledger).unwrap()).unwrap();
        assert_eq!([4, 5].map(|id| admit(&mut ledger, id)), [1, 3]);
    }

    #[test]
    fn a_total_counts_from_its_request_and_zero_is_a_pause() {
        let mut ledger = Ledger::after(ExecutorId(0), 2);
        admit(&mut ledger, 1);
        ledger.retire(ExecutorId(1), true);
        assert_eq!((ledger.total(), ledger.is_complete()), (1, false));
        ledger.request(0);
        assert_eq!((ledger.total(), ledger.is_complete()), (0, false));
        ledger.request(1);
        admit(&mut ledger, 2);
        ledger.retire(ExecutorId(2), true);
        assert_eq!((ledger.target(), ledger.is_complete()), (2, true));
    }
}
