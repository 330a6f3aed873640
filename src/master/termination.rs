//! The signals that YARN sends a master, and the order in which an attempt winds up.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::warn;

use super::{Outcome, exit_code};

const TERMINATED: &str = "The master received SIGTERM. YARN sends it when the application is \
    killed, and when this container is preempted, uses too much memory or loses its node.";

pub struct Termination(Signal);

impl Termination {
    pub fn listen() -> io::Result<Self> {
        // YARN asks for a thread dump with a SIGQUIT to every process in the container. The handler
        // outlives its listener.
        drop(signal(SignalKind::quit())?);
        signal(SignalKind::terminate()).map(Self)
    }

    /// Safe to cancel.
    pub async fn outcome(&mut self) -> Outcome {
        self.0.recv().await;
        Outcome::ended_by_yarn(exit_code::STOPPED_EARLY, TERMINATED)
    }

    /// Whoever sees the application end may start its successor, so the driver goes first, unless
    /// the attempt `is_hurried` by a SIGKILL on its way.
    pub async fn wind_up(mut self, is_hurried: bool, stop_driver: impl Future, end: impl Future) {
        if is_hurried {
            tokio::join!(stop_driver, end);
            return;
        }
        let in_order = async {
            stop_driver.await;
            end.await;
        };
        tokio::select! {
            () = in_order => {}
            _ = self.0.recv() => warn!("Received SIGTERM while ending"),
        }
    }
}
