//! The clock, and the network between the allocator and its peers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use yarnmaster::allocator::*;

use super::Dice;
use super::driver::Driver;
use super::node::{Defect, Node, Process};
use super::resource_manager::{ResourceManager, epoch_of};
use crate::checks::{Checks, Verdict, Violation};
use crate::fixtures::{millis, registration, secs};

const LAST_EXECUTOR: ExecutorId = ExecutorId(7);

/// Stands between the allocator and all else, to make it look faulty.
#[derive(Clone, Copy)]
pub struct Saboteur {
    pub event: fn(Event) -> Option<Event>,
    pub action: fn(Action, &mut Vec<Action>),
    pub timeout: fn(Instant) -> Instant,
}

impl Saboteur {
    pub const NONE: Self =
        Self { event: Some, action: |action, out| out.push(action), timeout: |at| at };
}

#[derive(Debug)]
pub(super) enum Step {
    Deliver(Event),
    CallArrives(Heartbeat),
    LaunchArrives(Launch),
    NodeHeartbeat(usize),
    /// An asynchronous scheduler's look at all nodes.
    Schedule,
    Register(usize, ContainerId),
    Exit(usize, ContainerId, i32),
    DriverNoticesLoss(ExecutorId),
    AnswerLiveness(ExecutorId),
    NodeExpires(usize),
    NodeReturns(usize),
    Preempt(ContainerId),
}

pub struct World {
    pub now: Instant,
    pub dice: Dice,
    pub rm: ResourceManager,
    pub nodes: Vec<Node>,
    pub driver: Driver,
    /// The chance in percent that a message is late, lost or repeated, or that a launch goes wrong.
    pub noise: u32,
    pub schedules_asynchronously: bool,
    pub saboteur: Saboteur,
    pub prints_steps: bool,
    pub calls: u32,
    pub launches: u32,
    pub attempts: u32,
    /// How long each container lay at the ResourceManager.
    pub grant_waits: Vec<Duration>,
    pub gave_up: Option<GiveUp>,
    pub(super) packs: bool,
    pub(super) checks: Checks,
    pub(super) rm_down_until: Instant,
    pub(super) last_grant: Option<Grant>,
    pub(super) lost_calls: u32,
    start: Instant,
    pub(super) settings: Settings,
    pub(super) ledger: Inheritance,
    pub(super) allocator: Allocator,
    timeout: Option<Instant>,
    /// By time, then in the order of scheduling.
    pub(super) agenda: BTreeMap<(Duration, u64), Box<Step>>,
    scheduled: u64,
    pub(super) response_id: u32,
}

impl World {
    /// `capacities` has each node's free GiB.
    pub fn new(dice: Dice, settings: Settings, capacities: &[u32]) -> Self {
        let now = Instant::now();
        let mut world = Self {
            now,
            dice,
            rm: ResourceManager::new(capacities),
            nodes: (0..capacities.len()).map(Node::new).collect(),
            driver: Driver::default(),
            noise: 0,
            schedules_asynchronously: false,
            saboteur: Saboteur::NONE,
            prints_steps: false,
            calls: 0,
            launches: 0,
            attempts: 1,
            grant_waits: Vec::new(),
            gave_up: None,
            packs: settings.placement == Some(Placement::Pack),
            checks: Checks::new(&settings, LAST_EXECUTOR),
            rm_down_until: now,
            last_grant: None,
            lost_calls: 0,
            start: now,
            settings: settings.clone(),
            ledger: Inheritance { last_executor: LAST_EXECUTOR, ..Inheritance::default() },
            allocator: Allocator::new(settings, registration(), LAST_EXECUTOR, now),
            timeout: Some(now),
            agenda: BTreeMap::new(),
            scheduled: 0,
            response_id: 0,
        };
        (0..capacities.len()).for_each(|node| world.within(30, 1000, Step::NodeHeartbeat(node)));
        world
    }

    pub fn set_target(&mut self, executors: u32) {
        self.driver.targets[0] = executors;
        self.tell(self.driver.demand());
    }

    /// Stops early if the allocator gives up.
    pub fn run_for(&mut self, time: Duration) -> Verdict {
        let end = self.now + time;
        while self.gave_up.is_none() {
            let next_step = self.agenda.first_key_value().map(|((at, _), _)| self.start + *at);
            let next = next_step.into_iter().chain(self.timeout).min().filter(|&next| next <= end);
            self.now = next.unwrap_or(end);
            self.checks.on_time(self.now)?;
            if next.is_none() {
                break;
            }
            // Events of one instant are one batch.
            let mut must_poll = self.timeout == next;
            let elapsed = self.now - self.start;
            while let Some(entry) = self.agenda.first_entry().filter(|e| e.key().0 == elapsed) {
                let step = *entry.remove();
                must_poll |= matches!(step, Step::Deliver(_));
                self.take(step);
            }
            if must_poll {
                self.drain()?;
            }
        }
        Ok(())
    }

    pub(super) fn tell(&mut self, event: Event) {
        self.after(Duration::ZERO, Step::Deliver(event));
    }

    pub(super) fn within(&mut self, least_ms: u64, most_ms: u64, step: Step) {
        let delay = self.dice.millis(least_ms, most_ms);
        self.after(delay, step);
    }

    pub(super) fn end_process(&mut self, node: usize, container: ContainerId, status: i32) {
        if let Some(executor) = self.nodes[node].end(container, status) {
            self.within(0, 50, Step::DriverNoticesLoss(executor));
        }
    }

    fn after(&mut self, delay: Duration, step: Step) {
        self.scheduled += 1;
        self.agenda.insert((self.now - self.start + delay, self.scheduled), Box::new(step));
    }

    fn over_network(&mut self, step: Step) {
        let slowest = if self.dice.percent(self.noise) { 1500 } else { 1 };
        self.within(1, slowest, step);
    }

    fn drain(&mut self) -> Verdict {
        let mut actions = Vec::new();
        while let Some(action) = self.allocator.poll_action(self.now) {
            (self.saboteur.action)(action, &mut actions);
        }
        for action in actions {
            self.print(&action);
            self.checks.on_action(&action)?;
            if self.settings.executors_are_commands {
                self.note(&action);
            }
            self.perform(action);
        }
        self.timeout = self.allocator.poll_timeout().map(self.saboteur.timeout);
        if self.timeout.is_some_and(|at| at <= self.now) {
            Err(Violation::TimerSpins)
        } else {
            Ok(())
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Heartbeat(call) => {
                self.calls += 1;
                self.over_network(Step::CallArrives(call));
            }
            Action::Launch(launch) => {
                self.launches += 1;
                self.over_network(Step::LaunchArrives(launch));
            }
            Action::ResolveRacks(hosts) => {
                let rack = |host: &Host| self.nodes.iter().find(|node| node.id.host == *host);
                let rack = |host| rack(host).map_or("/default-rack".into(), |n| n.rack.clone());
                let racks = hosts.iter().map(|host| (host.clone(), rack(host))).collect();
                self.over_network(Step::Deliver(Event::Racks(racks)));
            }
            Action::CheckAlive(id) => self.over_network(Step::AnswerLiveness(id)),
            Action::CheckContainers(executors) => {
                for Survivor { executor, container, node, .. } in executors {
                    let node = &self.nodes[usize::from(node.port)];
                    let has_ended = node.unreported.iter().any(|it| it.container == container);
                    if !node.processes.contains_key(&container) && !has_ended {
                        self.over_network(Step::Deliver(Event::ContainerGone(executor)));
                    }
                }
            }
            Action::ReportLoss(loss) => {
                // Its question may be on its way already.
                if self.driver.dismiss(loss.executor) && self.dice.percent(self.noise) {
                    self.over_network(Step::Deliver(Event::LossQuery(loss.executor)));
                }
            }
            Action::GiveUp(give_up) => self.gave_up = Some(give_up),
            Action::AnswerLoss(_) | Action::ReportDraining(_) | Action::ReportPreemption(_) => {}
        }
    }

    fn take(&mut self, step: Step) {
        self.print(&step);
        match step {
            Step::Deliver(event) => {
                self.checks.on_event(self.now, &event);
                if let Some(event) = (self.saboteur.event)(event) {
                    self.allocator.handle(self.now, event);
                }
            }
            Step::CallArrives(call) => self.serve(call),
            Step::LaunchArrives(launch) => self.launch(launch),
            Step::NodeHeartbeat(node) => self.node_heartbeat(node),
            Step::Schedule => {
                self.nodes.iter().for_each(|node| self.rm.schedule(self.now, node));
            }
            Step::Register(node, container) => {
                if let Some(process) = self.nodes[node].processes.get(&container)
                    && !self.driver.dismissed.contains(&process.executor)
                {
                    self.driver.executors.insert(process.executor, process.profile);
                }
            }
            Step::Exit(node, container, status) => self.end_process(node, container, status),
            Step::DriverNoticesLoss(id) => {
                if self.driver.dismiss(id) {
                    self.tell(Event::LossQuery(id));
                    if self.dice.percent(self.noise) {
                        self.over_network(Step::Deliver(Event::LossQuery(id)));
                    }
                }
            }
            Step::AnswerLiveness(executor) => {
                let alive = self.driver.executors.contains_key(&executor);
                self.tell(Event::Liveness { executor, alive });
            }
            Step::NodeExpires(node) if !self.nodes[node].is_up => {
                self.rm.lose_node(&self.nodes[node].id);
            }
            Step::NodeExpires(_) => {}
            Step::NodeReturns(node) => self.nodes[node].is_up = true,
            Step::Preempt(container) => _ = self.rm.complete(container, -102),
        }
    }

    fn serve(&mut self, call: Heartbeat) {
        if self.now < self.rm_down_until {
            return self.after(self.rm_down_until - self.now, Step::CallArrives(call));
        }
        if self.schedules_asynchronously && !call.asks.is_empty() {
            self.within(1, 4, Step::Schedule);
        }
        // A fifth lost call in a row would rightly end the attempt.
        let is_lost = self.lost_calls < 4 && self.dice.percent(self.noise);
        self.lost_calls = if is_lost { self.lost_calls + 1 } else { 0 };
        let mut result = Err(HeartbeatError::Lost(String::new()));
        if !is_lost || self.dice.percent(50) {
            let waited = |since| self.grant_waits.push(self.now - since);
            let (next_id, answer) = self.rm.allocate(self.response_id, call, waited);
            if !is_lost || answer.is_err() {
                (self.response_id, result) = (next_id, answer);
            }
        }
        if let Ok(reply) = &mut result {
            let latest = reply.granted.last().cloned();
            if self.dice.percent(self.noise) {
                reply.granted.extend(self.last_grant.take());
            }
            self.last_grant = latest.or(self.last_grant.take());
        }
        self.over_network(Step::Deliver(Event::Heartbeat(result)));
    }

    fn node_heartbeat(&mut self, index: usize) {
        self.after(secs(1), Step::NodeHeartbeat(index));
        if self.nodes[index].is_up && self.now >= self.rm_down_until {
            for container in self.rm.node_heartbeat(&mut self.nodes[index]) {
                self.end_process(index, container, -106);
            }
            self.rm.schedule(self.now, &self.nodes[index]);
        }
    }

    fn launch(&mut self, Launch { executor, grant }: Launch) {
        use Defect::*;
        let (index, container) = (usize::from(grant.node.port), grant.container);
        let mishaps = [CrashesAtStart, CrashesLater, Hangs, Refuses, Silent];
        let mishap = self.dice.percent(self.noise).then(|| mishaps[self.dice.below(mishaps.len())]);
        // A command has no driver to reach.
        let mishap = mishap.filter(|&it| it != Hangs || !self.settings.executors_are_commands);
        let node = &mut self.nodes[index];
        let is_ready = node.is_up && !node.is_fresh;
        let defect = if is_ready { node.defect.or(mishap) } else { Some(Silent) };
        let result = match defect {
            Some(Silent) => Err(LaunchError::Unreachable("timed out".into())),
            Some(Refuses) => {
                Err(LaunchError::Refused("The auxService:shuffle does not exist".into()))
            }
            _ if node.epoch != epoch_of(container) => {
                Err(LaunchError::Refused("rejected as it is allocated by a previous RM".into()))
            }
            _ => Ok(()),
        };
        if result.is_ok() || (defect == Some(Silent) && is_ready && self.dice.percent(50)) {
            node.processes.insert(container, Process { executor, profile: grant.profile });
            if !matches!(defect, Some(CrashesAtStart | Hangs)) {
                self.within(100, 600, Step::Register(index, container));
            }
            match defect {
                Some(CrashesAtStart) => self.within(0, 300, Step::Exit(index, container, 127)),
                Some(CrashesLater) => self.within(700, 900, Step::Exit(index, container, 1)),
                _ => {}
            }
        }
        let answer = Step::Deliver(Event::Launched { container, result });
        match defect {
            Some(Silent) => self.after(millis(3000), answer),
            _ => self.over_network(answer),
        }
    }

    fn print(&self, what: &dyn std::fmt::Debug) {
        if self.prints_steps {
            println!("{:9.3} {what:?}", (self.now - self.start).as_secs_f64());
        }
    }
}
