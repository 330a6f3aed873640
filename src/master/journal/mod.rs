//! Where the master notes what happens, for the record, the metrics and whoever else listens.

mod facts;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};
use tracing::info;

pub use facts::*;

use crate::allocator::{Gauges, Obstacle, WaitReason};
use crate::redaction;

/// Shorter waits are ordinary: a node reports once a second, and is given its containers then.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

/// Clones share everything. Noting a fact never waits.
#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    /// Times are counted from here, so that they never go back.
    origin: (Instant, Millis),
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listeners: Vec<mpsc::UnboundedSender<Entry>>,
    gauges: Gauges,
    /// The first is shown.
    waits: BTreeMap<Stage, (Instant, Obstacle)>,
    shown: Option<Obstacle>,
    has_ended: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Preparation(WaitReason),
    Allocation,
}

impl Default for Journal {
    fn default() -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let origin = (Instant::now(), now.as_millis() as Millis);
        Self(Arc::new(Shared { origin, state: Mutex::default() }))
    }
}

impl Journal {
    /// Every entry from now on. They pile up, so take them without waiting for anything else.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Entry> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.state.lock().listeners.push(sender);
        receiver
    }

    /// The first `Fact::Ended` is the last fact.
    pub fn note(&self, mut fact: Fact) {
        let texts = match &mut fact {
            Fact::Exited { exit, .. } => &mut exit.quotes[..],
            Fact::Waiting { obstacle: Obstacle { message, .. }, .. }
            | Fact::Ended { message, .. } => std::slice::from_mut(message),
            _ => &mut [],
        };
        texts.iter_mut().filter(|it| !it.is_empty()).for_each(|it| *it = redaction::apply(it));
        let entry = Entry { at: self.millis(Instant::now()), fact };
        let mut state = self.0.state.lock();
        if !state.has_ended {
            state.has_ended = matches!(entry.fact, Fact::Ended { .. });
            state.listeners.retain(|listener| listener.send(entry.clone()).is_ok());
        }
    }

    /// Runs a step that executors depend on, and gives it as the reason for the wait if it is slow.
    pub async fn waiting_for<T>(
        &self,
        reason: WaitReason,
        message: impl ToString,
        step: impl Future<Output = T>,
    ) -> T {
        struct Waiting<'a>(&'a Journal, Stage);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.set_wait(self.1, None);
            }
        }

        let (since, mut step) = (Instant::now(), pin!(step));
        if let Ok(result) = timeout(PATIENCE, &mut step).await {
            return result;
        }
        let obstacle = Obstacle { reason, message: message.to_string() };
        let stage = Stage::Preparation(reason);
        self.set_wait(stage, Some((since, obstacle)));
        let _until_done_or_dropped = Waiting(self, stage);
        step.await
    }

    pub async fn registering<T>(&self, call: impl Future<Output = T>) -> T {
        let message = "The ResourceManager does not answer the master's call to register.";
        self.waiting_for(WaitReason::ResourceManagerSilent, message, call).await
    }

    pub fn gauges(&self) -> Gauges {
        self.0.state.lock().gauges
    }

    pub(super) fn set_gauges(&self, gauges: Gauges) {
        self.0.state.lock().gauges = gauges;
    }

    /// The log hears of a new reason, and the listeners of new words too.
    pub(super) fn set_wait(&self, stage: Stage, wait: Option<(Instant, Obstacle)>) {
        let mut state = self.0.state.lock();
        state.waits.remove(&stage);
        state.waits.extend(wait.map(|wait| (stage, wait)));
        let wait = state.waits.values().next().cloned();
        let obstacle = wait.as_ref().map(|(_, obstacle)| obstacle.clone());
        if obstacle == state.shown {
            return;
        }
        let before = std::mem::replace(&mut state.shown, obstacle).map(|it| it.reason);
        drop(state);
        match wait {
            Some((since, obstacle)) => {
                if before != Some(obstacle.reason) {
                    let message = redaction::apply(&obstacle.message);
                    info!("Waiting ({}): {message}", obstacle.reason.name());
                }
                self.note(Fact::Waiting { since: self.millis(since), obstacle });
            }
            None => {
                info!("That wait is over.");
                self.note(Fact::WaitOver);
            }
        }
    }

    pub(super) fn millis(&self, time: Instant) -> Millis {
        let (instant, millis) = self.0.origin;
        millis + time.saturating_duration_since(instant).as_millis() as Millis
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    fn facts(entries: &mut mpsc::UnboundedReceiver<Entry>) -> Vec<Fact> {
        std::iter::from_fn(|| Some(entries.try_recv().ok()?.fact)).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_slow_step_is_a_wait_and_it_counts_from_its_start() {
        let journal = Journal::default();
        let mut entries = journal.subscribe();
        let step = |time| journal.waiting_for(WaitReason::Staging, "Slow.", sleep(time));
        step(PATIENCE / 2).await;
        assert_eq!(facts(&mut entries), []);

        let since = journal.millis(Instant::now());
        timeout(PATIENCE * 2, step(PATIENCE * 3)).await.unwrap_err();
        let obstacle = Obstacle { reason: WaitReason::Staging, message: "Slow.".into() };
        assert_eq!(facts(&mut entries), [Fact::Waiting { since, obstacle }, Fact::WaitOver]);
    }

    #[test]
    fn secrets_are_masked_and_nothing_follows_the_end() {
        redaction::watch(None, vec![("password".into(), "journal-tiger".into())]);
        let journal = Journal::default();
        let mut entries = journal.subscribe();
        journal.note(Fact::Ended { exit_code: 1, message: "Wrong: journal-tiger".into() });
        journal.note(Fact::WaitOver);
        let message = "Wrong: *********(redacted)".into();
        assert_eq!(facts(&mut entries), [Fact::Ended { exit_code: 1, message }]);
    }
}
