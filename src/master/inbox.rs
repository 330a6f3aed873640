//! The driver's events, with a large kill cut into slices.
//!
//! The answers to the driver are written on the allocator's thread. Ten thousand kills in one go
//! would hold them up for tens of milliseconds.

use std::collections::VecDeque;

use tokio::sync::mpsc::{UnboundedReceiver, error::TryRecvError};
use tokio::task::yield_now;

use crate::allocator::{Event, ExecutorId};

const KILLS_PER_SLICE: usize = 32;

pub(super) struct Inbox {
    events: UnboundedReceiver<Event>,
    /// The rest of the latest kill. Later events wait for it.
    to_kill: VecDeque<ExecutorId>,
}

impl Inbox {
    pub(super) fn new(events: UnboundedReceiver<Event>) -> Self {
        Self { events, to_kill: VecDeque::new() }
    }

    /// Has nothing to give between two slices.
    pub(super) fn try_recv(&mut self) -> Result<Event, TryRecvError> {
        if !self.to_kill.is_empty() {
            return Err(TryRecvError::Empty);
        }
        self.events.try_recv().map(|event| self.cut(event))
    }

    /// Lets all other tasks run between two slices. Safe to cancel.
    pub(super) async fn recv(&mut self) -> Option<Event> {
        if !self.to_kill.is_empty() {
            yield_now().await;
            return Some(self.next_slice());
        }
        self.events.recv().await.map(|event| self.cut(event))
    }

    fn cut(&mut self, event: Event) -> Event {
        let Event::Kill(executors) = event else { return event };
        self.to_kill = executors.into();
        self.next_slice()
    }

    fn next_slice(&mut self) -> Event {
        Event::Kill(self.to_kill.drain(..KILLS_PER_SLICE.min(self.to_kill.len())).collect())
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use tokio::sync::mpsc::unbounded_channel;

    use super::*;

    #[tokio::test]
    async fn a_large_kill_gives_way_between_its_slices_and_is_not_overtaken() {
        let (sender, events) = unbounded_channel();
        let mut inbox = Inbox::new(events);
        let all: Vec<_> = (1..=100).map(ExecutorId).collect();
        sender.send(Event::Kill(all.clone())).unwrap();
        sender.send(Event::DriverStopping).unwrap();

        let mut killed = Vec::new();
        while let Some(Event::Kill(slice)) = inbox.recv().await {
            assert!(slice.len() <= KILLS_PER_SLICE);
            killed.extend(slice);
            if killed != all {
                assert!(inbox.try_recv().is_err() && inbox.recv().now_or_never().is_none());
            }
        }
        assert_eq!(killed, all);
    }
}
