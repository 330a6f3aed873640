//! Feeds the allocator, and carries out what it decides.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use futures::future::OptionFuture;
use futures::stream::{BoxStream, SelectAll, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::launcher::Launcher;
use super::observer::Observer;
use super::{Journal, MasterEnd, Notice, Outcome};
use crate::allocator::{Action, Allocator, Event, GiveUp, Heartbeat};
use crate::yarn::ResourceManager;
use crate::yarn::racks::RackResolver;

/// Keeps the driver supplied with executors, starting at most `launch_slots` at a time.
///
/// It returns only if the allocator gives up. Drop it when the driver is done; `rm` stays usable.
pub async fn run(
    rm: &mut ResourceManager,
    allocator: Allocator,
    racks: RackResolver,
    launch_slots: NonZeroUsize,
    driver: MasterEnd,
    journal: Journal,
) -> Outcome {
    let (heartbeats, mut due) = mpsc::unbounded_channel::<Heartbeat>();
    let (replies, answered) = mpsc::unbounded_channel();
    let event_loop = EventLoop {
        observer: Observer::new(journal, rm.node_managers(), &allocator),
        allocator,
        launcher: Launcher::new(rm.node_managers(), driver.notices.clone(), launch_slots),
        driver,
        heartbeats,
        answered,
        racks,
        lookups: SelectAll::new(),
    };
    let reporter = async {
        while let Some(heartbeat) = due.recv().await {
            let _ = replies.send(Event::Heartbeat(rm.allocate(&heartbeat).await));
        }
        std::future::pending().await
    };
    tokio::select! {
        give_up = event_loop.run() => give_up.into(),
        never = reporter => never,
    }
}

struct EventLoop {
    allocator: Allocator,
    observer: Observer,
    launcher: Launcher,
    driver: MasterEnd,
    heartbeats: mpsc::UnboundedSender<Heartbeat>,
    answered: mpsc::UnboundedReceiver<Event>,
    racks: RackResolver,
    lookups: SelectAll<BoxStream<'static, Event>>,
}

impl EventLoop {
    async fn run(mut self) -> GiveUp {
        loop {
            // A burst from the driver becomes one pass of the allocator.
            while let Ok(event) = self.driver.events.try_recv() {
                self.handle(event);
            }
            while let Some(action) = self.allocator.poll_action(now()) {
                self.observer.on_action(&action, &mut self.allocator);
                if let Some(give_up) = self.carry_out(action) {
                    return give_up;
                }
            }
            self.observer.catch_up(&mut self.allocator);
            let deadline = self.allocator.poll_timeout().map(|time| sleep_until(time.into()));
            let event = tokio::select! {
                Some(event) = self.driver.events.recv() => event,
                Some(event) = self.answered.recv() => event,
                Some(event) = self.lookups.next() => event,
                event = self.launcher.next() => event,
                Some(()) = OptionFuture::from(deadline) => continue,
                () = self.observer.wake() => continue,
            };
            self.handle(event);
        }
    }

    fn handle(&mut self, event: Event) {
        self.observer.on_event(&event);
        let cancelled = match &event {
            Event::DriverStopping => self.launcher.cancel(|_| true),
            Event::Heartbeat(Ok(reply)) => self.launcher.abandon(&reply.completed),
            _ => Vec::new(),
        };
        for event in [event].into_iter().chain(cancelled) {
            self.allocator.handle(now(), event);
        }
    }

    fn carry_out(&mut self, action: Action) -> Option<GiveUp> {
        match action {
            Action::Heartbeat(heartbeat) => self.report(heartbeat),
            Action::Launch(launch) => {
                self.tell(Notice::Granted(launch.clone()));
                self.launcher.push(launch);
            }
            Action::ResolveRacks(hosts) => {
                self.lookups.push(self.racks.clone().follow(hosts).map(Event::Racks).boxed());
            }
            Action::AnswerLoss(loss) => self.tell(Notice::AnswerLoss(loss)),
            Action::ReportLoss(loss) => self.tell(Notice::ReportLoss(loss)),
            Action::CheckAlive(executor) => self.tell(Notice::CheckAlive(executor)),
            Action::CheckContainers(executors) => {
                self.lookups.push(self.launcher.find_gone(executors))
            }
            Action::ReportDraining(host) => self.tell(Notice::Draining(host)),
            Action::ReportPreemption(host) => self.tell(Notice::Preemption(host)),
            Action::GiveUp(give_up) => return Some(give_up),
        }
        None
    }

    fn report(&mut self, heartbeat: Heartbeat) {
        if !heartbeat.releases.is_empty() {
            let released: HashSet<_> = heartbeat.releases.iter().collect();
            for event in self.launcher.cancel(|container| released.contains(container)) {
                self.handle(event);
            }
        }
        let _ = self.heartbeats.send(heartbeat);
    }

    fn tell(&self, notice: Notice) {
        // A driver that has gone ends the attempt by itself.
        let _ = self.driver.notices.send(notice);
    }
}

fn now() -> std::time::Instant {
    Instant::now().into_std()
}
