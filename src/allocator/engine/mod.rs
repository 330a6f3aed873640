//! The state machine that joins the mechanisms.

mod adoption;
mod demand;
mod grants;
mod heartbeat;
mod limits;
mod losses;
mod observing;
mod placing;

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use super::exclusion::Exclusion;
use super::executors::Executors;
use super::history::History;
use super::nodes::Nodes;
use super::pacing::Pacing;
use super::racks::Racks;
use super::releases::Releases;
use super::requests::Requests;
use super::{
    Action, ContainerId, Event, ExecutorId, Grant, Inheritance, Loss, Observation, ProfileId,
    Registration, Resources, Settings,
};
use adoption::Adoption;
use heartbeat::Calls;
use limits::Limits;
use placing::Placing;

/// Ended containers remembered, so that a repeated grant is not launched.
const ENDED_CONTAINERS: usize = 16_384;
/// Reasons remembered for the driver, which may ask after it has been told.
const PAST_LOSSES: usize = 2048;

/// Keeps a driver's executors at their targets. It does no I/O and reads no clock.
///
/// Pass each event to [`handle`](Self::handle). After every batch of events, and whenever
/// [`poll_timeout`](Self::poll_timeout) is reached, call [`poll_action`](Self::poll_action) until
/// it returns `None`, and then [`poll_observation`](Self::poll_observation) likewise.
/// The time must never go back.
pub struct Allocator {
    settings: Settings,
    max_container: Resources,
    queue: String,
    schedules_cores: bool,
    phase: Phase,
    /// The time of the latest pass.
    now: Instant,
    profiles: BTreeMap<ProfileId, Requests>,
    /// Grants wait for the pass, so that they meet the newest targets and exclusions.
    grants: Vec<Grant>,
    executors: Executors,
    adoption: Adoption,
    ended: History<ContainerId, ()>,
    past_losses: History<ExecutorId, Loss>,
    releases: Releases,
    exclusion: Exclusion,
    racks: Racks,
    nodes: Nodes,
    limits: Limits,
    calls: Calls,
    pacing: Pacing,
    placing: Option<Placing>,
    actions: VecDeque<Action>,
    observations: VecDeque<Observation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Active,
    /// The driver has withdrawn all its targets, as it does on its way out. It may name new ones.
    Withdrawn,
    Stopping,
    GivenUp,
}

impl Allocator {
    /// Executor ids continue from `last_executor + 1`.
    pub fn new(
        settings: Settings,
        registration: Registration,
        last_executor: ExecutorId,
        now: Instant,
    ) -> Self {
        Self::resume(
            settings,
            registration,
            Inheritance { last_executor, ..Inheritance::default() },
            now,
        )
    }

    /// Goes on where an earlier attempt stopped. Leftover containers that are not inherited are released.
    pub fn resume(
        settings: Settings,
        registration: Registration,
        inheritance: Inheritance,
        now: Instant,
    ) -> Self {
        let settings = settings.with_workable_times();
        let mut allocator = Self {
            max_container: Resources::default(),
            queue: String::new(),
            schedules_cores: false,
            phase: Phase::Active,
            now,
            profiles: BTreeMap::new(),
            grants: Vec::new(),
            executors: Executors::new(inheritance.last_executor),
            adoption: Adoption::default(),
            ended: History::new(ENDED_CONTAINERS),
            past_losses: History::new(PAST_LOSSES),
            releases: Releases::default(),
            exclusion: Exclusion::new(settings.excluded_hosts.clone()),
            racks: Racks::default(),
            nodes: Nodes::default(),
            limits: Limits::new(&settings),
            calls: Calls::default(),
            pacing: Pacing::new(&settings, now),
            placing: Placing::new(&settings),
            actions: VecDeque::new(),
            observations: VecDeque::new(),
            settings,
        };
        allocator.inherit(now, inheritance);
        allocator.on_registered(now, registration);
        allocator
    }

    pub fn handle(&mut self, now: Instant, event: Event) {
        if self.phase == Phase::GivenUp {
            return;
        }
        match event {
            Event::Demand(demand) => self.on_demand(demand),
            Event::Kill(executors) => executors.into_iter().for_each(|id| self.on_kill(id)),
            Event::LossQuery(executor) => self.on_loss_query(now, executor),
            Event::Liveness { executor, alive } => self.on_liveness(now, executor, alive),
            Event::ContainerGone(executor) => self.on_container_gone(executor),
            Event::DriverStopping => self.on_driver_stopping(),
            Event::Heartbeat(result) => self.on_heartbeat_result(now, result),
            Event::Launched { container, result } => self.on_launched(now, container, result),
            Event::Racks(answers) => self.on_racks(answers),
        }
    }

    pub fn poll_action(&mut self, now: Instant) -> Option<Action> {
        if self.actions.is_empty() && self.phase != Phase::GivenUp {
            self.pass(now);
        }
        self.actions.pop_front()
    }

    /// When to poll again if no event comes first. `None` means that only an event can matter.
    pub fn poll_timeout(&self) -> Option<Instant> {
        if self.phase == Phase::GivenUp {
            return None;
        }
        let timers = [
            self.heartbeat_due(self.now),
            self.executors.next_deadline().map(|(at, _)| at),
            self.exclusion.next_review(),
            self.limits.paused_until(self.now),
            self.placing.as_ref().and_then(Placing::deadline),
        ];
        let rack_waits = self.profiles.values().map(|requests| requests.held_until(self.now));
        timers.into_iter().chain(rack_waits).flatten().min()
    }

    fn pass(&mut self, now: Instant) {
        self.now = now;
        self.meet_deadlines(now);
        if let Some((cause, message)) = self.check_limits(now) {
            return self.give_up(cause, message);
        }
        // Grants are judged by the newest target, and then change the course themselves.
        self.steer(now);
        self.place_grants(now);
        self.steer(now);
        self.update_wanted(now);
        self.exclusion.review(now, self.nodes.count(), self.awaits_grants());
        let lookups = self.racks.take_lookups();
        if !lookups.is_empty() {
            self.actions.push_back(Action::ResolveRacks(lookups));
        }
        if self.heartbeat_due(now).is_some_and(|due| due <= now) {
            self.send_heartbeat(now);
        }
    }

    fn release(&mut self, container: ContainerId) {
        self.ended.insert(container, ());
        self.releases.add(container);
    }
}
