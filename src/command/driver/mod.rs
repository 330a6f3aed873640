//! The master's link to whoever steers the application: the API, and a driver that is its child.

mod child;
mod steering;

use std::future::pending;
use std::time::Duration;

use futures::future::OptionFuture;
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep_until};
use tracing::info;

use super::{Attempt, Driver, Fleet};
use crate::control::api::{self, Board, Endpoint};
use crate::master::{Outcome, bad_input, exit_code, mishap};
use child::ChildDriver;
use steering::Steering;

pub(super) struct Link {
    port: u16,
    /// Callers wait in its backlog until the executors of earlier attempts are known.
    listener: Option<TcpListener>,
    child: Option<ChildDriver>,
}

impl Link {
    /// Comes before the registration.
    pub async fn open(attempt: &Attempt) -> Result<Self, Outcome> {
        let host = attempt.container.node_host.as_str();
        let cannot_listen = |cause| mishap(format_args!("cannot listen on {host}: {cause}"));
        let listener = TcpListener::bind((host, 0)).await.map_err(cannot_listen)?;
        let port = listener.local_addr().map_err(cannot_listen)?.port();
        Ok(Self { port, listener: Some(listener), child: None })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Returns when the driver ends the attempt.
    pub async fn run(&mut self, attempt: &Attempt, fleet: Fleet) -> Outcome {
        self.steer(attempt, fleet).await.unwrap_or_else(|outcome| outcome)
    }

    /// Comes before the ResourceManager hears of the end.
    pub async fn stop(self) {
        OptionFuture::from(self.child.map(ChildDriver::stop)).await;
    }

    async fn steer(&mut self, attempt: &Attempt, fleet: Fleet) -> Result<Outcome, Outcome> {
        let Attempt { plan, container, keys, .. } = attempt;
        let board = Board::new(container.attempt());
        let steering = Steering::new(&plan.application, fleet, board.clone()).map_err(bad_input)?;
        let listener = self.listener.take().expect("a link runs once");
        let calls = api::serve(listener, keys, board.clone()).map_err(bad_input)?;
        let endpoint = Endpoint::new(&container.node_host, self.port, keys.access.clone());
        info!("Serving the driver API at {}", endpoint.address);

        let driver_gone = async {
            Ok(match &plan.application.driver {
                Driver::None => pending().await,
                Driver::Outside { timeout } => absence(&board, *timeout).await,
                Driver::Inside { command, .. } => {
                    let child = ChildDriver::spawn(command, attempt, &endpoint).map_err(mishap)?;
                    self.child.insert(child).exit().await
                }
            })
        };
        let finished = tokio::select! {
            biased;
            finished = steering.run(calls) => finished,
            result = driver_gone => return result,
        };
        if let Some(child) = self.child.as_mut().filter(|_| !finished.is_killed) {
            child.expect_exit();
        }
        Ok(finished)
    }
}

/// Returns once nobody has been in touch for `limit`. Another attempt would only wait as long again.
async fn absence(board: &Board, limit: Duration) -> Outcome {
    loop {
        let Some(deadline) = board.last_contact().checked_add(limit) else {
            return pending().await;
        };
        if deadline <= Instant::now() {
            let limit = humantime::format_duration(limit);
            let message = format!(
                "The driver has made no call and had no watch open for {limit} (--driver-timeout)."
            );
            return Outcome::final_failure(exit_code::DRIVER_DISCONNECTED, message);
        }
        sleep_until(deadline).await;
    }
}
