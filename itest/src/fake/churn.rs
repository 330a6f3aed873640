//! What a fake cluster needs to run for hours, with hosts that come and go.

use std::mem;

use yarnmaster::yarn::protos::*;

use super::{Cluster, Node, Phase};

const ABORTED: i32 = -100;

impl Cluster {
    /// Drops the record of heartbeats, ended containers and withdrawn requests.
    pub fn forget_the_past(&mut self) {
        self.heartbeats.clear();
        self.containers.retain(|_, it| matches!(it.phase, Phase::Granted | Phase::Running));
        self.asks.retain(|_, count| *count > 0);
    }

    pub(super) fn replace_node(&mut self, index: usize, successor: Node) {
        let on_node = self.containers.iter().filter(|(_, container)| container.node == index);
        for id in on_node.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.exit(id, ABORTED, "Container released on a *lost* node");
        }
        self.report(&successor, NodeStateProto::NsRunning);
        let lost = mem::replace(&mut self.nodes[index], successor);
        self.report(&lost, NodeStateProto::NsLost);
    }

    fn report(&mut self, node: &Node, state: NodeStateProto) {
        let (node_id, node_state) = (Some(node.id_message()), Some(state.into()));
        self.news.updated_nodes.push(NodeReportProto { node_id, node_state });
    }
}
