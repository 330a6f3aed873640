//! The real event loop, allocator and clients, between the fake cluster and a scripted driver.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use itest::fake::{Call, FakeYarn, Phase};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use yarnmaster::allocator::*;
use yarnmaster::control::record::{Entry, View};
use yarnmaster::master::{self, Attempts, Fate, Journal, Notice, Outcome, driver_channel};
use yarnmaster::yarn::LaunchContext;
use yarnmaster::yarn::racks::RackResolver;

use crate::client::{client, configuration, size};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Setup {
    pub hadoop: Vec<(&'static str, String)>,
    pub allocator: Settings,
    pub launch_slots: usize,
    pub attempts: Attempts,
}

impl Default for Setup {
    /// The first of two attempts. No call times out within a test's patience.
    fn default() -> Self {
        Self {
            hadoop: vec![("yarn.client.nodemanager-connect.max-wait-ms", "600000".into())],
            allocator: Settings { idle_interval: Duration::from_millis(10), ..Settings::default() },
            launch_slots: 25,
            attempts: Attempts {
                number: 1,
                limit: 2,
                is_sole: false,
                window: None,
                earlier_failures: Vec::new(),
            },
        }
    }
}

impl Setup {
    pub fn hadoop(mut self, key: &'static str, value: impl ToString) -> Self {
        self.hadoop.push((key, value.to_string()));
        self
    }

    pub fn allocator(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.allocator);
        self
    }

    pub async fn start(self, nodes: u32) -> Attempt {
        self.start_on(FakeYarn::start(nodes).await).await
    }

    pub async fn start_on(self, yarn: FakeYarn) -> Attempt {
        let hadoop: Vec<_> = self.hadoop.iter().map(|(key, value)| (*key, &**value)).collect();
        let racks = RackResolver::new(&configuration(&yarn, &hadoop)).unwrap();
        let mut rm = client(&yarn, &hadoop);
        let registration = rm.register("master-host", "").await.unwrap();
        let allocator = Allocator::new(self.allocator, registration, ExecutorId(0), Instant::now());
        let slots = NonZeroUsize::new(self.launch_slots).unwrap();
        let (master_end, driver) = driver_channel();
        let journal = Journal::default();
        let entries = journal.subscribe();
        let (stop, stopped) = oneshot::channel();
        let master = tokio::spawn(async move {
            let outcome = tokio::select! {
                outcome = master::run(&mut rm, allocator, racks, slots, master_end, journal) => outcome,
                Ok(outcome) = stopped => outcome,
            };
            let fate = master::finish(&mut rm, &outcome, &self.attempts, "history").await;
            (outcome, fate)
        });
        let notices = supply_launch_contexts(driver.notices);
        Attempt {
            yarn,
            events: driver.events,
            notices,
            entries,
            view: View::default(),
            stop: Some(stop),
            master,
        }
    }
}

/// A running master. The test plays its driver.
pub struct Attempt {
    pub yarn: FakeYarn,
    events: mpsc::UnboundedSender<Event>,
    notices: mpsc::UnboundedReceiver<Notice>,
    entries: mpsc::UnboundedReceiver<Entry>,
    view: View,
    stop: Option<oneshot::Sender<Outcome>>,
    master: JoinHandle<(Outcome, Fate)>,
}

impl Attempt {
    pub async fn with_executors(count: u32) -> Self {
        let attempt = Setup::default().start(2).await;
        attempt.grow_to(count).await;
        attempt
    }

    pub fn send(&self, event: Event) {
        self.events.send(event).expect("the master has given up");
    }

    pub fn want(&self, executors: u32) {
        self.send(Event::Demand(demand(executors)));
    }

    pub async fn grow_to(&self, executors: u32) {
        self.want(executors);
        self.settles_at(executors).await;
    }

    /// The next thing that the driver is told, other than a launch.
    pub async fn notice(&mut self) -> Notice {
        timeout(PATIENCE, self.notices.recv()).await.expect("no notice came").unwrap()
    }

    /// Follows the journal until it has said this.
    pub async fn view_once(&mut self, holds: impl Fn(&View) -> bool) -> &View {
        while !holds(&self.view) {
            let entry = timeout(PATIENCE, self.entries.recv()).await.ok().flatten();
            let entry = entry.unwrap_or_else(|| panic!("never came true: {:#?}", self.view));
            self.view.apply(entry);
        }
        &self.view
    }

    pub fn has_told_nothing_more(&self) -> bool {
        self.notices.is_empty()
    }

    /// Lets enough heartbeats pass for the master to ask for, get and start whatever it would.
    pub async fn several_heartbeats(&self) {
        let enough = self.yarn.with(|cluster| cluster.heartbeats.len()) + 5;
        self.yarn.until("more heartbeats came", |cluster| cluster.heartbeats.len() >= enough).await;
    }

    /// Waits until this many executors run with nothing else held or asked for, and sees it last.
    pub async fn settles_at(&self, executors: u32) {
        let is_settled = |cluster: &itest::fake::Cluster| {
            cluster.in_phase(Phase::Running).len() == executors as usize
                && cluster.in_phase(Phase::Granted).is_empty()
                && cluster.wanted(0) == 0
        };
        for _ in 0..2 {
            self.several_heartbeats().await;
            self.yarn.until(&format!("just {executors} executors run"), is_settled).await;
        }
    }

    pub async fn until_called(&self, call: Call, times: usize) {
        self.yarn.until(&format!("{times} × {call:?}"), |it| it.calls(call) >= times).await;
    }

    pub async fn until_every_fault_is_played(&self) {
        self.yarn.until("every fault was played", |it| it.has_played_every_fault()).await;
    }

    /// The executors that a NodeManager has started, in order, whether or not they still run.
    pub fn started(&self) -> Vec<(u32, ContainerId)> {
        self.yarn.with(|cluster| {
            let containers = cluster.containers.iter();
            let mut started: Vec<_> = containers
                .filter_map(|(id, it)| Some((it.launch.as_ref()?.command[0].parse().unwrap(), *id)))
                .collect();
            started.sort();
            started
        })
    }

    pub fn started_ids(&self) -> Vec<u32> {
        self.started().into_iter().map(|(executor, _)| executor).collect()
    }

    pub fn container_of(&self, executor: u32) -> ContainerId {
        self.started().into_iter().find(|(id, _)| *id == executor).unwrap().1
    }

    pub fn phase_of(&self, executor: u32) -> Phase {
        let container = self.container_of(executor);
        self.yarn.with(|cluster| cluster.containers[&container].phase)
    }

    /// Ends the attempt from outside the event loop, as a driver's exit or a signal does.
    pub fn stop(&mut self, outcome: Outcome) {
        self.stop.take().unwrap().send(outcome).expect("the master has given up");
    }

    pub async fn end(&mut self) -> (Outcome, Fate) {
        timeout(PATIENCE, &mut self.master).await.expect("the attempt did not end").unwrap()
    }
}

pub fn demand(executors: u32) -> Demand {
    let profile = Profile { id: ProfileId(0), resources: size(), task_slots: 1 };
    let target = Target { profile, executors, locality: Locality::default() };
    Demand { targets: vec![target], ..Demand::default() }
}

/// Gives each executor its id as its command, and passes all other notices on.
fn supply_launch_contexts(
    mut notices: mpsc::UnboundedReceiver<Notice>,
) -> mpsc::UnboundedReceiver<Notice> {
    let (others, passed_on) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(notice) = notices.recv().await {
            match notice {
                Notice::Granted(_) => {}
                Notice::Launching(launch, reply) => {
                    let command = vec![launch.executor.to_string()];
                    drop(reply.send(LaunchContext { command, ..LaunchContext::default() }));
                }
                other => drop(others.send(other)),
            }
        }
    });
    passed_on
}
