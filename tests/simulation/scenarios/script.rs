//! An allocator whose peers are played by the test, one message at a time.
//!
//! Tests grant containers 1, 2, 3 and so on, so an executor's id is mostly its container's number.

use std::time::{Duration, Instant};

use yarnmaster::allocator::*;

use crate::fixtures::*;

pub struct Script {
    pub now: Instant,
    pub cluster_nodes: u32,
    pub doubted: Vec<ExecutorId>,
    pub launches: Vec<Launch>,
    pub lookups: Vec<Vec<Host>>,
    pub answers: Vec<Loss>,
    pub reports: Vec<Loss>,
    pub liveness_checks: Vec<ExecutorId>,
    pub draining: Vec<Host>,
    pub preemptions: Vec<Host>,
    pub gave_up: Option<GiveUp>,
    /// The call that waits for its reply.
    pub in_flight: Option<Heartbeat>,
    pub allocator: Allocator,
}

impl Script {
    pub fn new(settings: Settings) -> Self {
        Self::resuming(settings, registration(), ExecutorId(0))
    }

    pub fn resuming(settings: Settings, registration: Registration, last: ExecutorId) -> Self {
        let inheritance = Inheritance { last_executor: last, ..Inheritance::default() };
        Self::inheriting(settings, registration, inheritance)
    }

    pub fn inheriting(settings: Settings, registration: Registration, from: Inheritance) -> Self {
        let now = Instant::now();
        Self {
            now,
            cluster_nodes: 10,
            doubted: Vec::new(),
            launches: Vec::new(),
            lookups: Vec::new(),
            answers: Vec::new(),
            reports: Vec::new(),
            liveness_checks: Vec::new(),
            draining: Vec::new(),
            preemptions: Vec::new(),
            gave_up: None,
            in_flight: None,
            allocator: Allocator::resume(settings, registration, from, now),
        }
    }

    /// Executor `n` runs on host `hn`, and the ResourceManager has nothing more to be told.
    pub fn running(settings: Settings, executors: u32) -> Self {
        let mut script = Self::new(settings);
        script.want(executors);
        script.settle();
        (1..=executors).for_each(|n| script.start(n.into(), &format!("h{n}")));
        script.settle();
        script
    }

    pub fn send(&mut self, event: Event) {
        self.send_batch([event]);
    }

    pub fn send_batch(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.allocator.handle(self.now, event));
        while let Some(action) = self.allocator.poll_action(self.now) {
            assert_eq!(self.gave_up, None, "{action:?} follows the last action");
            match action {
                Action::Heartbeat(call) => assert_eq!(self.in_flight.replace(call), None),
                Action::Launch(launch) => self.launches.push(launch),
                Action::ResolveRacks(hosts) => self.lookups.push(hosts),
                Action::AnswerLoss(loss) => self.answers.push(loss),
                Action::ReportLoss(loss) => self.reports.push(loss),
                Action::CheckAlive(executor) => self.liveness_checks.push(executor),
                Action::CheckContainers(all) => {
                    self.doubted.extend(all.iter().map(|it| it.executor))
                }
                Action::ReportDraining(host) => self.draining.push(host),
                Action::ReportPreemption(host) => self.preemptions.push(host),
                Action::GiveUp(give_up) => self.gave_up = Some(give_up),
            }
        }
    }

    pub fn want(&mut self, executors: u32) {
        self.demand(vec![target(0, executors)], &[]);
    }

    pub fn demand(&mut self, targets: Vec<Target>, excluded: &[&str]) {
        self.send(demand(targets, excluded));
    }

    pub fn ask_about(&mut self, executor: u32) {
        self.send(Event::LossQuery(ExecutorId(executor)));
    }

    /// Waits for the next call, and leaves it unanswered.
    pub fn call(&mut self) -> Heartbeat {
        while self.in_flight.is_none() {
            self.step();
        }
        self.in_flight.clone().unwrap()
    }

    /// Answers the next call, and returns it.
    pub fn answer(&mut self, result: Result<HeartbeatReply, HeartbeatError>) -> Heartbeat {
        self.call();
        let call = self.in_flight.take().unwrap();
        self.now += millis(1);
        self.send(Event::Heartbeat(result));
        call
    }

    pub fn reply(&mut self, reply: HeartbeatReply) -> Heartbeat {
        self.answer(Ok(HeartbeatReply { cluster_nodes: self.cluster_nodes, ..reply }))
    }

    pub fn beat(&mut self) -> Heartbeat {
        self.reply(HeartbeatReply::default())
    }

    /// Answers calls until one carries nothing.
    pub fn settle(&mut self) {
        assert!((0..5).any(|_| self.beat() == Heartbeat::default()), "the calls never empty");
    }

    pub fn grant(&mut self, grants: &[(i64, &str)]) {
        self.reply(granting(grants));
    }

    pub fn launched(&mut self, number: i64, result: Result<(), LaunchError>) {
        self.send(Event::Launched { container: container(number), result });
    }

    pub fn start(&mut self, number: i64, host: &str) {
        self.grant(&[(number, host)]);
        self.launched(number, Ok(()));
    }

    pub fn exit(&mut self, number: i64, status: i32, diagnostics: &str) {
        let completed = vec![completion(number, status, diagnostics)];
        self.reply(HeartbeatReply { completed, ..HeartbeatReply::default() });
    }

    /// Lets time pass with the ResourceManager silent.
    pub fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(at) = self.allocator.poll_timeout().filter(|&at| at <= end) {
            self.now = self.now.max(at);
            self.send_batch([]);
        }
        self.now = end;
    }

    /// Lets time pass with empty replies. Returns all that the calls carried, in one.
    pub fn idle(&mut self, time: Duration) -> Heartbeat {
        let (end, mut all) = (self.now + time, Heartbeat::default());
        while self.gave_up.is_none() && (self.now < end || self.in_flight.is_some()) {
            if self.in_flight.is_none() {
                self.step();
                continue;
            }
            let call = self.beat();
            all.asks.extend(call.asks);
            all.releases.extend(call.releases);
            all.exclude.extend(call.exclude);
            all.readmit.extend(call.readmit);
        }
        all
    }

    fn step(&mut self) {
        self.now = self.allocator.poll_timeout().expect("no call is coming");
        self.send_batch([]);
    }

    pub fn launch_hosts(&self) -> Vec<&str> {
        self.launches.iter().map(|launch| &*launch.grant.node.host).collect()
    }

    #[track_caller]
    pub fn final_message(&self, cause: GiveUpCause) -> &str {
        let give_up = self.gave_up.as_ref().expect("it has not given up");
        assert_eq!(give_up.cause, cause, "{}", give_up.message);
        &give_up.message
    }
}

pub fn demand(targets: Vec<Target>, excluded: &[&str]) -> Event {
    Event::Demand(Demand { targets, excluded_hosts: hosts(excluded) })
}

pub fn hosts<C: FromIterator<Host>>(names: &[&str]) -> C {
    names.iter().map(|&name| name.into()).collect()
}

pub fn granting(grants: &[(i64, &str)]) -> HeartbeatReply {
    let grant = |&(number, host): &(i64, &str)| Grant {
        container: container(number),
        node: node(host),
        profile: ProfileId(0),
        ticket: Ticket::default(),
    };
    HeartbeatReply { granted: grants.iter().map(grant).collect(), ..HeartbeatReply::default() }
}

/// A call's rows, with YARN's names for the places.
pub fn rows(call: &Heartbeat) -> Vec<(&str, u32)> {
    fn row(ask: &Ask) -> (&str, u32) {
        match &ask.place {
            Place::Host(name) | Place::Rack(name) => (name, ask.count),
            Place::Anywhere => ("*", ask.count),
        }
    }
    call.asks.iter().map(row).collect()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is missing from:\n{text}");
    }
}
