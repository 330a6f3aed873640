//! The allocator's time and memory at scale: `cargo bench --bench allocator`.
//!
//! A pass is one event and all the actions that follow from it, timed in processor time so
//! that the machine's other work is left out. Nothing is logged.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use yarnmaster::allocator::*;

const HOSTS: u32 = 5000;
const EXECUTORS: u32 = 10_000;
const HOSTS_PER_RACK: u32 = 20;
const GRANTS_PER_REPLY: u32 = 100;

fn main() {
    for target in [EXECUTORS, i32::MAX as u32] {
        measure(&format!("target {target}, {EXECUTORS} granted"), |run| run.fill(target));
    }
    measure("all granted in one reply", |run| {
        run.pass(Some(demand(EXECUTORS, 0)));
        run.reply(0, Vec::new());
        run.reply(EXECUTORS, Vec::new());
        assert_eq!(run.launched, EXECUTORS);
    });
    for replaced in [100_000, 1_000_000] {
        measure(&format!("{replaced} replaced"), |run| {
            run.fill(EXECUTORS);
            (0..replaced / GRANTS_PER_REPLY).for_each(|_| run.replace_oldest());
        });
    }
}

fn measure(title: &str, work: impl Fn(&mut Run)) {
    let mut run = Run::new();
    work(&mut run);
    let mut passes = run.passes;
    passes.sort();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim();
    let (median, longest) = (passes[passes.len() / 2], passes[passes.len() - 1]);
    println!("{title}: median pass {median} µs, longest {longest} µs, peak resident {peak}");
}

struct Run {
    allocator: Allocator,
    now: Instant,
    in_flight: bool,
    granted: u32,
    ended: u32,
    launched: u32,
    /// In microseconds: small, so as to add little to the memory that is measured.
    passes: Vec<u32>,
}

impl Run {
    fn new() -> Self {
        let now = Instant::now();
        let settings = Settings { max_executor_failures: u32::MAX, ..Settings::default() };
        let registration = Registration { max_container: size(), ..Registration::default() };
        Self {
            allocator: Allocator::new(settings, registration, ExecutorId(0), now),
            now,
            in_flight: false,
            granted: 0,
            ended: 0,
            launched: 0,
            passes: Vec::new(),
        }
    }

    /// Grants all executors, while the driver changes every host's task count now and then.
    fn fill(&mut self, target: u32) {
        for round in 0..EXECUTORS / GRANTS_PER_REPLY {
            if round % 10 == 0 {
                self.pass(Some(demand(target, round)));
            }
            self.reply(GRANTS_PER_REPLY, Vec::new());
        }
        assert_eq!(self.launched, EXECUTORS);
    }

    /// Most are preempted, and a few crash.
    fn replace_oldest(&mut self) {
        let end = |number: u32| Completion {
            container: container(number),
            exit_status: if number.is_multiple_of(10_007) { 1 } else { -102 },
            diagnostics: format!("Container {number} was preempted by the scheduler"),
        };
        let completed = (self.ended..self.ended + GRANTS_PER_REPLY).map(end).collect();
        self.ended += GRANTS_PER_REPLY;
        self.now += Duration::from_secs(1);
        self.reply(0, completed);
        self.reply(GRANTS_PER_REPLY, Vec::new());
        assert_eq!(self.launched, self.granted);
    }

    fn reply(&mut self, grants: u32, completed: Vec<Completion>) {
        while !self.in_flight {
            self.now = self.now.max(self.allocator.poll_timeout().unwrap());
            self.pass(None);
        }
        let grant = |number| Grant {
            container: container(number),
            node: NodeId { host: host(number % HOSTS), port: 8041 },
            profile: ProfileId(0),
            ticket: Ticket::default(),
        };
        let granted = (self.granted..self.granted + grants).map(grant).collect();
        self.granted += grants;
        self.in_flight = false;
        let reply =
            HeartbeatReply { granted, completed, cluster_nodes: HOSTS, ..Default::default() };
        self.pass(Some(Event::Heartbeat(Ok(reply))));
    }

    fn pass(&mut self, event: Option<Event>) {
        let start = ThreadTime::now();
        event.into_iter().for_each(|event| self.allocator.handle(self.now, event));
        let actions: Vec<_> = std::iter::from_fn(|| self.allocator.poll_action(self.now)).collect();
        while self.allocator.poll_observation().is_some() {}
        self.passes.push(start.elapsed().as_micros() as u32);

        let mut answers = Vec::new();
        for action in actions {
            match action {
                Action::Heartbeat(_) => self.in_flight = true,
                Action::Launch(Launch { grant: Grant { container, .. }, .. }) => {
                    self.launched += 1;
                    self.allocator.handle(self.now, Event::Launched { container, result: Ok(()) });
                }
                Action::ResolveRacks(hosts) => {
                    answers.push(Event::Racks(hosts.into_iter().map(with_rack).collect()));
                }
                Action::GiveUp(give_up) => panic!("{}", give_up.message),
                _ => {}
            }
        }
        answers.into_iter().for_each(|event| self.pass(Some(event)));
    }
}

fn size() -> Resources {
    Resources { memory: Mebibytes(4096), vcores: 4, ..Resources::default() }
}

fn container(number: u32) -> ContainerId {
    ContainerId { number: number.into(), ..ContainerId::default() }
}

fn host(number: u32) -> Host {
    format!("worker-{number:04}.cluster.example.com").into()
}

fn with_rack(host: Host) -> (Host, Rack) {
    let number: u32 = host["worker-".len()..][..4].parse().unwrap();
    (host, format!("/rack-{}", number / HOSTS_PER_RACK).into())
}

fn demand(executors: u32, round: u32) -> Event {
    let tasks_per_host = (0..HOSTS).map(|n| (host(n), 10 + (n * 7 + round) % 29)).collect();
    let locality = Locality { tasks: 4 * EXECUTORS, tasks_per_host };
    let profile = Profile { id: ProfileId(0), resources: size(), task_slots: 4 };
    Event::Demand(Demand {
        targets: vec![Target { profile, executors, locality }],
        ..Demand::default()
    })
}
