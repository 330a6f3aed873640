//! An application's executors, as drivers see and steer them.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use super::ledger::{Ledger, Member};
use crate::allocator::{Demand, Event, ExecutorId, Host, Launch, Locality, Loss, Profile, Target};

/// Clones share everything.
#[derive(Clone)]
pub struct Fleet(Arc<Shared>);

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The executors that should be alive. It falls by one for each that finishes from now on.
    pub total: u32,
    pub locality: Locality,
    /// Replaces the earlier list.
    pub excluded_hosts: BTreeSet<Host>,
}

#[derive(Clone, Debug)]
pub struct Roster {
    pub total: u32,
    pub excluded_hosts: BTreeSet<Host>,
    /// Oldest first.
    pub executors: Vec<Member>,
}

#[derive(Clone, Debug)]
pub enum Change {
    Granted(Member),
    /// It has finished if the exit status is 0.
    Ended(Loss),
}

struct Shared {
    profile: Profile,
    allocator: mpsc::UnboundedSender<Event>,
    state: Mutex<State>,
    /// The ledger's version in memory, and on the staging file system.
    current: watch::Sender<Version>,
    saved: watch::Sender<Version>,
}

struct State {
    ledger: Ledger,
    watchers: Vec<mpsc::UnboundedSender<Change>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Version {
    number: u64,
    last_executor: ExecutorId,
}

impl Fleet {
    /// Asks the allocator for what the ledger wants.
    pub(super) fn new(
        ledger: Ledger,
        profile: Profile,
        allocator: mpsc::UnboundedSender<Event>,
    ) -> Self {
        let version = Version { number: 0, last_executor: ledger.last_executor };
        let fleet = Self(Arc::new(Shared {
            profile,
            allocator,
            state: Mutex::new(State { ledger, watchers: Vec::new() }),
            current: watch::Sender::new(version),
            saved: watch::Sender::new(version),
        }));
        fleet.demand(&fleet.0.state.lock().ledger, Locality::default());
        fleet
    }

    /// A lower total releases no executor.
    pub fn request(&self, Request { total, locality, excluded_hosts }: Request) {
        let ledger = &mut self.0.state.lock().ledger;
        let hosts = excluded_hosts.iter().map(Host::to_string).collect();
        let before = (ledger.target(), ledger.is_complete());
        ledger.request(total);
        let has_new_hosts =
            std::mem::replace(&mut ledger.excluded_hosts, hosts) != ledger.excluded_hosts;
        if has_new_hosts || before != (ledger.target(), ledger.is_complete()) {
            self.on_changed(ledger);
        }
        self.demand(ledger, locality);
    }

    /// The total stays, so they are replaced unless it has been lowered.
    pub fn kill(&self, executors: Vec<ExecutorId>) {
        self.tell_allocator(Event::Kill(executors));
    }

    pub fn total(&self) -> u32 {
        self.0.state.lock().ledger.total()
    }

    /// The present, and every change to it.
    pub fn watch(&self) -> (Roster, mpsc::UnboundedReceiver<Change>) {
        let (sender, changes) = mpsc::unbounded_channel();
        let mut state = self.0.state.lock();
        state.watchers.retain(|watcher| !watcher.is_closed());
        state.watchers.push(sender);
        (state.roster(), changes)
    }

    /// Waits until a later attempt would know of all that has happened so far.
    pub async fn saved(&self) {
        let now = self.0.current.borrow().number;
        let _ = self.0.saved.subscribe().wait_for(|saved| saved.number >= now).await;
    }

    /// The executor, once a later attempt would know of it. `None` if it has ended.
    pub(super) async fn saved_member(&self, id: ExecutorId) -> Option<Member> {
        let _ = self.0.saved.subscribe().wait_for(|saved| saved.last_executor >= id).await;
        self.0.state.lock().ledger.members.get(&id).cloned()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0.state.lock().ledger.is_complete()
    }

    pub(super) fn on_granted(&self, launch: &Launch) {
        let mut state = self.0.state.lock();
        let member = state.ledger.admit(launch);
        self.on_changed(&state.ledger);
        state.announce(&Change::Granted(member));
    }

    pub(super) fn on_ended(&self, loss: Loss) {
        let mut state = self.0.state.lock();
        state.ledger.retire(loss.executor, loss.exit_status == 0);
        self.on_changed(&state.ledger);
        state.announce(&Change::Ended(loss));
    }

    pub(super) fn snapshot(&self) -> (Version, Vec<u8>) {
        let state = self.0.state.lock();
        (*self.0.current.borrow(), serde_json::to_vec(&state.ledger).unwrap_or_default())
    }

    pub(super) async fn changed_since(&self, version: Version) -> Version {
        let mut current = self.0.current.subscribe();
        current.wait_for(|it| it.number > version.number).await.map_or(version, |it| *it)
    }

    pub(super) fn on_saved(&self, version: Version) {
        self.0.saved.send_replace(version);
    }

    pub(super) fn tell_allocator(&self, event: Event) {
        // An allocator that has given up ends the attempt by itself.
        let _ = self.0.allocator.send(event);
    }

    fn on_changed(&self, ledger: &Ledger) {
        self.0.current.send_modify(|version| {
            *version = Version { number: version.number + 1, last_executor: ledger.last_executor };
        });
    }

    fn demand(&self, ledger: &Ledger, locality: Locality) {
        let target =
            Target { profile: self.0.profile.clone(), executors: ledger.target(), locality };
        let demand = Demand { targets: vec![target], excluded_hosts: excluded_hosts(ledger) };
        self.tell_allocator(Event::Demand(demand));
    }
}

impl State {
    fn roster(&self) -> Roster {
        let ledger = &self.ledger;
        Roster {
            total: ledger.total(),
            excluded_hosts: excluded_hosts(ledger),
            executors: ledger.members.values().cloned().collect(),
        }
    }

    fn announce(&mut self, change: &Change) {
        self.watchers.retain(|watcher| watcher.send(change.clone()).is_ok());
    }
}

fn excluded_hosts(ledger: &Ledger) -> BTreeSet<Host> {
    ledger.excluded_hosts.iter().map(|host| Host::from(&**host)).collect()
}
