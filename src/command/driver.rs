//! The master's link to whoever steers the application.

use super::{Attempt, Fleet};
use crate::master::Outcome;

pub(super) struct Link;

impl Link {
    /// Comes before the registration.
    pub async fn open(_attempt: &Attempt) -> Result<Self, Outcome> {
        Ok(Self)
    }

    /// Returns when the driver ends the attempt.
    pub async fn run(&mut self, _attempt: &Attempt, _fleet: Fleet) -> Outcome {
        std::future::pending().await
    }

    /// Comes before the ResourceManager hears of the end.
    pub async fn stop(self) {}
}
