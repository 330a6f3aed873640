//! The executors that hold a container. Every count is derived from this one table.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::{ContainerId, ExecutorId, Grant, Host, NodeId, ProfileId, Survivor};

pub(super) struct Executor {
    pub container: ContainerId,
    pub node: NodeId,
    pub profile: ProfileId,
    pub launched_at: Instant,
    pub state: State,
    /// When to check that it has reached the driver or, once lost, to stop waiting for its status.
    pub deadline: Option<Instant>,
    pub told_of_preemption: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// The NodeManager has not answered yet or, if it is inherited, the ResourceManager.
    Starting,
    Running,
    /// The driver has lost it and waits for this many answers.
    Lost {
        queries: u32,
    },
}

#[derive(Default)]
struct Tally {
    /// Starting or running.
    live: u32,
    live_per_host: BTreeMap<Host, u32>,
    lost: u32,
    finished: u32,
}

#[derive(Default)]
pub(super) struct Executors {
    last_id: ExecutorId,
    by_id: BTreeMap<ExecutorId, Executor>,
    by_container: BTreeMap<ContainerId, ExecutorId>,
    deadlines: BTreeSet<(Instant, ExecutorId)>,
    tallies: BTreeMap<ProfileId, Tally>,
    running: u32,
}

impl Executors {
    pub fn new(last_id: ExecutorId) -> Self {
        Self { last_id, ..Self::default() }
    }

    pub fn get(&self, id: ExecutorId) -> Option<&Executor> {
        self.by_id.get(&id)
    }

    pub fn in_container(&self, container: &ContainerId) -> Option<ExecutorId> {
        self.by_container.get(container).copied()
    }

    pub fn live(&self, profile: ProfileId) -> u32 {
        self.tallies.get(&profile).map_or(0, |tally| tally.live)
    }

    pub fn live_on(&self, profile: ProfileId, host: &Host) -> u32 {
        self.tallies.get(&profile).and_then(|t| t.live_per_host.get(host)).copied().unwrap_or(0)
    }

    pub fn live_per_host(&self, profile: ProfileId) -> impl Iterator<Item = (&Host, u32)> {
        let hosts = self.tallies.get(&profile).into_iter().flat_map(|tally| &tally.live_per_host);
        hosts.map(|(host, &executors)| (host, executors))
    }

    pub fn lost(&self, profile: ProfileId) -> u32 {
        self.tallies.get(&profile).map_or(0, |tally| tally.lost)
    }

    pub fn finished(&self, profile: ProfileId) -> u32 {
        self.tallies.get(&profile).map_or(0, |tally| tally.finished)
    }

    pub fn add_finished(&mut self, profile: ProfileId, count: u32) {
        let finished = &mut self.tallies.entry(profile).or_default().finished;
        *finished = finished.saturating_add(count);
    }

    pub fn iter(&self) -> impl Iterator<Item = (ExecutorId, &Executor)> {
        self.by_id.iter().map(|(&id, executor)| (id, executor))
    }

    pub fn running_as_survivor(&self, id: ExecutorId) -> Option<Survivor> {
        let Executor { container, node, profile, .. } =
            self.get(id).filter(|it| it.state == State::Running)?;
        Some(Survivor {
            executor: id,
            container: *container,
            node: node.clone(),
            profile: *profile,
        })
    }

    pub fn lost_ids(&self) -> Vec<ExecutorId> {
        let lost = self.by_id.iter().filter(|(_, e)| matches!(e.state, State::Lost { .. }));
        lost.map(|(&id, _)| id).collect()
    }

    pub fn running(&self) -> u32 {
        self.running
    }

    pub fn any_running(&self) -> bool {
        self.running > 0
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn next_deadline(&self) -> Option<(Instant, ExecutorId)> {
        self.deadlines.first().copied()
    }

    pub fn start(&mut self, now: Instant, grant: &Grant, deadline: Instant) -> ExecutorId {
        self.last_id.0 = self.last_id.0.wrapping_add(1);
        let executor = Executor {
            container: grant.container,
            node: grant.node.clone(),
            profile: grant.profile,
            launched_at: now,
            state: State::Starting,
            deadline: Some(deadline),
            told_of_preemption: false,
        };
        self.insert(self.last_id, executor);
        self.last_id
    }

    pub fn adopt(&mut self, now: Instant, survivor: Survivor) {
        let Survivor { executor: id, container, node, profile } = survivor;
        let executor = Executor {
            container,
            node,
            profile,
            launched_at: now,
            state: State::Starting,
            deadline: None,
            told_of_preemption: false,
        };
        self.insert(id, executor);
    }

    pub fn update(&mut self, id: ExecutorId, change: impl FnOnce(&mut Executor)) {
        if let Some(mut executor) = self.remove(id) {
            change(&mut executor);
            self.insert(id, executor);
        }
    }

    pub fn remove(&mut self, id: ExecutorId) -> Option<Executor> {
        let executor = self.by_id.remove(&id)?;
        self.by_container.remove(&executor.container);
        if let Some(deadline) = executor.deadline {
            self.deadlines.remove(&(deadline, id));
        }
        self.count(&executor, -1);
        Some(executor)
    }

    fn insert(&mut self, id: ExecutorId, executor: Executor) {
        self.by_container.insert(executor.container, id);
        self.deadlines.extend(executor.deadline.map(|deadline| (deadline, id)));
        self.count(&executor, 1);
        self.by_id.insert(id, executor);
    }

    fn count(&mut self, executor: &Executor, step: i32) {
        let add = |count: &mut u32| *count = count.saturating_add_signed(step);
        let tally = self.tallies.entry(executor.profile).or_default();
        match executor.state {
            State::Lost { .. } => return add(&mut tally.lost),
            State::Running => add(&mut self.running),
            State::Starting => {}
        }
        add(&mut tally.live);
        match tally.live_per_host.entry(executor.node.host.clone()) {
            Entry::Occupied(last) if step < 0 && *last.get() == 1 => drop(last.remove()),
            entry => add(entry.or_default()),
        }
    }
}
