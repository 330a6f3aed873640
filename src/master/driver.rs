//! The interface that a kind of driver implements.
//!
//! It is a pair of channels, so that neither side ever waits for the other, and so that a driver
//! may still be connecting while the first containers are requested.

use tokio::sync::{mpsc, oneshot};

use super::inbox::Inbox;
use crate::allocator::{Event, ExecutorId, Host, Launch, Loss};
use crate::yarn::LaunchContext;

/// What the master has to say to the driver.
#[derive(Debug)]
pub enum Notice {
    /// An executor has got its id and its container. Nothing else is said of it before.
    Granted(Launch),
    /// An executor's turn to start has come. It waits for its launch context.
    Launching(Launch, oneshot::Sender<LaunchContext>),
    /// The answer to the oldest open `Event::LossQuery` for this executor.
    AnswerLoss(Loss),
    /// A loss that the driver has not asked about.
    ReportLoss(Loss),
    /// To be answered with `Event::Liveness`.
    CheckAlive(ExecutorId),
    Draining(Host),
    /// YARN is about to take back an executor on this host.
    Preemption(Host),
}

pub struct DriverEnd {
    pub events: mpsc::UnboundedSender<Event>,
    pub notices: mpsc::UnboundedReceiver<Notice>,
}

pub struct MasterEnd {
    pub(super) events: Inbox,
    pub(super) notices: mpsc::UnboundedSender<Notice>,
}

pub fn driver_channel() -> (MasterEnd, DriverEnd) {
    let (event_sender, events) = mpsc::unbounded_channel();
    let events = Inbox::new(events);
    let (notice_sender, notices) = mpsc::unbounded_channel();
    (MasterEnd { events, notices: notice_sender }, DriverEnd { events: event_sender, notices })
}
