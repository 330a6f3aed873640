//! What watchers see: the executors as they are now, and then each change.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use futures::stream::{self, Stream, StreamExt};
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::Instant;
use tonic::Status;

use super::v1::watch_executors_response::Event;
use super::v1::{Executor, ExecutorEnd, Snapshot};

pub(super) const MAX_WATCHERS: usize = 32;
/// One queue of this length serves all watchers.
pub(super) const QUEUED_EVENTS: usize = 1024;
pub(super) const REMEMBERED_ENDS: usize = 1000;
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Board(Arc<Mutex<State>>);

struct State {
    attempt: u32,
    total: u32,
    running: BTreeMap<u32, Executor>,
    ended: VecDeque<ExecutorEnd>,
    changes: broadcast::Sender<Arc<Event>>,
    /// The last call, or the close of the last watch.
    last_contact: Instant,
}

struct Watcher {
    board: Board,
    changes: broadcast::Receiver<Arc<Event>>,
}

impl Board {
    pub fn new(attempt: u32) -> Self {
        Self(Arc::new(Mutex::new(State {
            attempt,
            total: 0,
            running: BTreeMap::new(),
            ended: VecDeque::new(),
            changes: broadcast::Sender::new(QUEUED_EVENTS),
            last_contact: Instant::now(),
        })))
    }

    pub fn post_total(&self, total: u32) {
        let mut state = self.0.lock();
        if std::mem::replace(&mut state.total, total) != total {
            state.announce(Event::Total(total));
        }
    }

    pub fn post_start(&self, executor: Executor) {
        let mut state = self.0.lock();
        state.running.insert(executor.id, executor.clone());
        state.announce(Event::Started(executor));
    }

    /// Fills in `end.executor`. Only an executor's first end counts.
    pub fn post_end(&self, executor: u32, mut end: ExecutorEnd) {
        let mut state = self.0.lock();
        let Some(executor) = state.running.remove(&executor) else { return };
        end.executor = Some(executor);
        end.message.truncate(end.message.floor_char_boundary(MAX_MESSAGE_BYTES));
        if state.ended.len() == REMEMBERED_ENDS {
            state.ended.pop_front();
        }
        state.ended.push_back(end.clone());
        state.announce(Event::Ended(end));
    }

    /// When the owner was last in touch, which is now if a watch is open.
    pub fn last_contact(&self) -> Instant {
        let state = self.0.lock();
        if state.changes.receiver_count() > 0 { Instant::now() } else { state.last_contact }
    }

    pub(super) fn note_call(&self) {
        self.0.lock().last_contact = Instant::now();
    }

    pub(super) fn watch(&self) -> Result<impl Stream<Item = Event> + use<>, Status> {
        let state = self.0.lock();
        if state.changes.receiver_count() >= MAX_WATCHERS {
            let problem = format!("{MAX_WATCHERS} watches are open already");
            return Err(Status::resource_exhausted(problem));
        }
        let watcher = Watcher { board: self.clone(), changes: state.changes.subscribe() };
        let changes =
            stream::unfold(watcher, async |mut watcher| Some((watcher.next().await, watcher)));
        Ok(stream::iter([state.snapshot()]).chain(changes))
    }
}

impl State {
    fn announce(&self, event: Event) {
        // It fails if no one watches.
        let _ = self.changes.send(event.into());
    }

    fn snapshot(&self) -> Event {
        Event::Snapshot(Snapshot {
            attempt: self.attempt,
            total: self.total,
            running: self.running.values().cloned().collect(),
            ended: self.ended.iter().cloned().collect(),
        })
    }
}

impl Watcher {
    async fn next(&mut self) -> Event {
        if let Ok(event) = self.changes.recv().await {
            return Arc::unwrap_or_clone(event);
        }
        // It has fallen behind, so it starts afresh.
        let state = self.board.0.lock();
        self.changes = state.changes.subscribe();
        state.snapshot()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.board.note_call();
    }
}
