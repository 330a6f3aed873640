//! Starts executors on the NodeManagers, a limited number at a time.

use std::collections::{HashMap, VecDeque};
use std::future::pending;
use std::num::NonZeroUsize;

use futures::future::BoxFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::{mpsc, oneshot};

use super::Notice;
use crate::allocator::{ContainerId, Event, Launch, LaunchError, NodeId};
use crate::yarn::NodeManagers;

/// A NodeManager that hangs can hold no more than this share of the slots.
const SLOTS_PER_NODE_DIVISOR: usize = 5;

pub(super) struct Launcher {
    node_managers: NodeManagers,
    driver: mpsc::UnboundedSender<Notice>,
    slots: usize,
    waiting: VecDeque<Launch>,
    under_way: FuturesUnordered<BoxFuture<'static, (NodeId, Event)>>,
    /// Has no entry of zero.
    under_way_per_node: HashMap<NodeId, usize>,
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
            under_way_per_node: HashMap::new(),
        }
    }

    pub(super) fn push(&mut self, launch: Launch) {
        self.waiting.push_back(launch);
    }

    /// Drops the waiting launches of these containers, and returns the result of each.
    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(&ContainerId) -> bool) -> Vec<Event> {
        let mut cancelled = Vec::new();
        self.waiting.retain(|Launch { grant, .. }| {
            let unwanted = is_unwanted(&grant.container);
            cancelled.extend(unwanted.then(|| Event::Launched {
                container: grant.container,
                result: Err(LaunchError::Cancelled),
            }));
            !unwanted
        });
        cancelled
    }

    /// The result of the next launch to end. Safe to cancel.
    pub(super) async fn next(&mut self) -> Event {
        while let Some(launch) = self.take_startable() {
            self.start(launch);
        }
        let Some((node, event)) = self.under_way.next().await else { return pending().await };
        match self.under_way_per_node.get_mut(&node) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(self.under_way_per_node.remove(&node)),
        }
        event
    }

    fn take_startable(&mut self) -> Option<Launch> {
        if self.under_way.len() >= self.slots {
            return None;
        }
        let per_node = self.slots.div_ceil(SLOTS_PER_NODE_DIVISOR);
        let has_room = |launch: &Launch| {
            self.under_way_per_node.get(&launch.grant.node).is_none_or(|&count| count < per_node)
        };
        let position = self.waiting.iter().position(has_room)?;
        self.waiting.remove(position)
    }

    fn start(&mut self, launch: Launch) {
        let grant = launch.grant.clone();
        *self.under_way_per_node.entry(grant.node.clone()).or_default() += 1;
        // Asking only now gives each executor the newest tokens.
        let (reply, context) = oneshot::channel();
        let _ = self.driver.send(Notice::Launching(launch, reply));
        let node_managers = self.node_managers.clone();
        self.under_way.push(Box::pin(async move {
            let result = match context.await {
                Ok(context) => node_managers.start(&grant, context).await,
                Err(_) => Err(LaunchError::Cancelled),
            };
            (grant.node, Event::Launched { container: grant.container, result })
        }));
    }
}
