//! Starts executors on the NodeManagers, a limited number at a time.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::future::{pending, ready};
use std::num::NonZeroUsize;

use futures::future::{AbortHandle, Abortable, BoxFuture};
use futures::stream::{self, BoxStream, FuturesUnordered, StreamExt};
use tokio::sync::{mpsc, oneshot};

use super::Notice;
use crate::allocator::{
    Completion, ContainerId, Event, Grant, Launch, LaunchError, NodeId, Survivor,
};
use crate::yarn::NodeManagers;

/// A NodeManager that hangs can hold no more than this share of the slots.
const SLOTS_PER_NODE_DIVISOR: usize = 5;

pub(super) struct Launcher {
    node_managers: NodeManagers,
    driver: mpsc::UnboundedSender<Notice>,
    slots: usize,
    waiting: VecDeque<Launch>,
    under_way: FuturesUnordered<BoxFuture<'static, (Grant, Result<(), LaunchError>)>>,
    /// One for each launch under way.
    stoppers: HashMap<ContainerId, AbortHandle>,
    /// The nodes that have a launch under way.
    busy_nodes: HashMap<NodeId, BusyNode>,
}

#[derive(Default)]
struct BusyNode {
    under_way: usize,
    /// Those whose turn came while the node had its whole share. Set aside, they are not searched.
    overdue: VecDeque<Launch>,
}

impl Launcher {
    pub(super) fn new(
        node_managers: NodeManagers,
        driver: mpsc::UnboundedSender<Notice>,
        slots: NonZeroUsize,
    ) -> Self {
        Self {
            node_managers,
            driver,
            slots: slots.get(),
            waiting: VecDeque::new(),
            under_way: FuturesUnordered::new(),
            stoppers: HashMap::new(),
            busy_nodes: HashMap::new(),
        }
    }

    pub(super) fn push(&mut self, launch: Launch) {
        self.waiting.push_back(launch);
    }

    /// Drops the waiting launches of these containers, and returns the result of each.
    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(&ContainerId) -> bool) -> Vec<Event> {
        let mut cancelled = Vec::new();
        let overdue = self.busy_nodes.values_mut().map(|node| &mut node.overdue);
        for queue in overdue.chain([&mut self.waiting]) {
            queue.retain(|Launch { grant, .. }| {
                let unwanted = is_unwanted(&grant.container);
                cancelled.extend(unwanted.then_some(Event::Launched {
                    container: grant.container,
                    result: Err(LaunchError::Cancelled),
                }));
                !unwanted
            });
        }
        cancelled
    }

    /// Like `cancel`, and also stops the launches under way. Those on a node that has gone would
    /// otherwise keep their slots until their time is up.
    pub(super) fn abandon(&mut self, ended: &[Completion]) -> Vec<Event> {
        if ended.is_empty() || (self.under_way.is_empty() && self.waiting.is_empty()) {
            return Vec::new();
        }
        let ended: HashSet<_> = ended.iter().map(|completion| completion.container).collect();
        ended
            .iter()
            .filter_map(|container| self.stoppers.get(container))
            .for_each(AbortHandle::abort);
        self.cancel(|container| ended.contains(container))
    }

    /// Asks their nodes after these executors, as many at a time as may be launched.
    pub(super) fn find_gone(&self, executors: Vec<Survivor>) -> BoxStream<'static, Event> {
        let nodes = self.node_managers.clone();
        let checks =
            stream::iter(executors).map(move |Survivor { executor, container, node, .. }| {
                let nodes = nodes.clone();
                async move {
                    (!nodes.has(&node, container).await).then_some(Event::ContainerGone(executor))
                }
            });
        checks.buffer_unordered(self.slots).filter_map(ready).boxed()
    }

    /// The result of the next launch to end. Safe to cancel.
    pub(super) async fn next(&mut self) -> Event {
        self.fill_slots();
        let Some((grant, result)) = self.under_way.next().await else { return pending().await };
        self.stoppers.remove(&grant.container);
        self.pass_slot_on(grant.node);
        Event::Launched { container: grant.container, result }
    }

    fn fill_slots(&mut self) {
        let per_node = self.slots.div_ceil(SLOTS_PER_NODE_DIVISOR);
        while self.under_way.len() < self.slots
            && let Some(launch) = self.waiting.pop_front()
        {
            let node = self.busy_nodes.entry(launch.grant.node.clone()).or_default();
            if node.under_way < per_node {
                node.under_way += 1;
                self.start(launch);
            } else {
                node.overdue.push_back(launch);
            }
        }
    }

    /// A launch on this node has ended.
    fn pass_slot_on(&mut self, node: NodeId) {
        let Entry::Occupied(mut node) = self.busy_nodes.entry(node) else { return };
        match node.get_mut().overdue.pop_front() {
            Some(launch) => self.start(launch),
            None if node.get().under_way > 1 => node.get_mut().under_way -= 1,
            None => drop(node.remove()),
        }
    }

    fn start(&mut self, launch: Launch) {
        let grant = launch.grant.clone();
        // Asking only now gives each executor the newest tokens.
        let (reply, context) = oneshot::channel();
        let _ = self.driver.send(Notice::Launching(launch, reply));
        let node_managers = self.node_managers.clone();
        let (stopper, stopped) = AbortHandle::new_pair();
        self.stoppers.insert(grant.container, stopper);
        self.under_way.push(Box::pin(async move {
            let start = async {
                let context = context.await.map_err(|_| LaunchError::Cancelled)?;
                node_managers.start(&grant, context).await
            };
            let result = Abortable::new(start, stopped).await;
            (grant, result.unwrap_or(Err(LaunchError::Cancelled)))
        }));
    }
}
