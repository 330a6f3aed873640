//! Finds out whether nodes are slow to fetch an executor's files.
//!
//! A NodeManager accepts a container before it has the files, and YARN then calls the container
//! running. Only asking the node tells the difference.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::future::pending;

use futures::future::BoxFuture;
use tokio::time::{Instant, sleep_until};

use super::journal::PATIENCE;
use crate::allocator::{Allocator, ExecutorId, NodeId, Obstacle, WaitReason};
use crate::yarn::NodeManagers;

/// Of a larger wave of launches only a sample is followed, one question at a time.
const NODES_FOLLOWED: usize = 16;
/// Where nodes come and go, all are forgotten at this number.
const NODES_KNOWN: usize = 1024;
const FILES_NAMED: usize = 3;

pub(super) struct Localization {
    node_managers: NodeManagers,
    /// A node keeps an application's files, so only its first executor is followed.
    known: HashSet<NodeId>,
    /// With the time of the next question, soonest first.
    followed: VecDeque<(Instant, Followed)>,
    question: Option<BoxFuture<'static, (Followed, Vec<String>)>>,
    /// The time of the launch, and the files that were missing at the last question.
    slow: BTreeMap<NodeId, (Instant, Vec<String>)>,
}

struct Followed {
    executor: ExecutorId,
    node: NodeId,
    launched_at: Instant,
}

impl Localization {
    pub fn new(node_managers: NodeManagers) -> Self {
        let (known, followed, slow) = Default::default();
        Self { node_managers, known, followed, question: None, slow }
    }

    pub fn on_launched(&mut self, now: Instant, executor: ExecutorId, allocator: &Allocator) {
        let Some((_, node)) = allocator.container_of(executor) else { return };
        if self.known.len() == NODES_KNOWN {
            self.known.clear();
        }
        if self.followed.len() < NODES_FOLLOWED && self.known.insert(node.clone()) {
            let followed = Followed { executor, node: node.clone(), launched_at: now };
            self.followed.push_back((now + PATIENCE, followed));
        }
    }

    /// Puts the next question, if it is due.
    pub fn carry_on(&mut self, now: Instant, allocator: &Allocator) {
        while self.question.is_none()
            && self.followed.front().is_some_and(|&(due, _)| due <= now)
            && let Some((_, followed)) = self.followed.pop_front()
        {
            let Some((container, _)) = allocator.container_of(followed.executor) else {
                self.known.remove(&followed.node);
                self.slow.remove(&followed.node);
                continue;
            };
            let node_managers = self.node_managers.clone();
            self.question = Some(Box::pin(async move {
                let files = node_managers.files_to_fetch(&followed.node, container).await;
                // Of a node that does not say, nothing is claimed.
                (followed, files.unwrap_or_default())
            }));
        }
    }

    /// Returns when a question is due or has been answered. Safe to cancel.
    pub async fn wake(&mut self) {
        let (followed, files) = match (&mut self.question, self.followed.front()) {
            (Some(question), _) => question.await,
            (None, Some(&(due, _))) => return sleep_until(due).await,
            (None, None) => pending().await,
        };
        self.question = None;
        if files.is_empty() {
            self.slow.remove(&followed.node);
        } else {
            self.slow.insert(followed.node.clone(), (followed.launched_at, files));
            self.followed.push_back((Instant::now() + PATIENCE, followed));
        }
    }

    pub fn is_slow(&self) -> bool {
        !self.slow.is_empty()
    }

    pub fn obstacle(&self) -> Option<(Instant, Obstacle)> {
        let (node, (since, files)) = self.slow.iter().min_by_key(|(_, (since, _))| since)?;
        let mut message = format!(
            "The NodeManager at {node} has yet to fetch {} file(s) for an executor: {}{}.",
            files.len(),
            files[..files.len().min(FILES_NAMED)].join(", "),
            if files.len() > FILES_NAMED { " and others" } else { "" }
        );
        if self.slow.len() > 1 {
            message += &format!(" At least {} more node(s) are fetching too.", self.slow.len() - 1);
        }
        Some((*since, Obstacle { reason: WaitReason::Localization, message }))
    }
}
