//! Telling the ResourceManager how the attempt ended.

use std::time::{Duration, SystemTime};

use tokio::time::{sleep, timeout};
use tracing::{error, info};

use super::{Outcome, Retry};
use crate::allocator::{Heartbeat, HeartbeatError};
use crate::hadoop::{ConfigError, Configuration};
use crate::yarn::{FinalStatus, ResourceManager};

/// A NodeManager's SIGKILL, 250 ms after its SIGTERM by default, may end the inquiry sooner.
const INQUIRY_LIMIT: Duration = Duration::from_secs(3);
const INQUIRY_INTERVAL: Duration = Duration::from_millis(20);

/// What decides whether YARN would start another attempt after this one fails.
#[derive(Clone, Debug)]
pub struct Attempts {
    /// This attempt's, from 1.
    pub number: u32,
    pub limit: u32,
    /// Whether the application itself asked for a single attempt. A `limit` of one that comes from
    /// the submitter's site files may not be the ResourceManager's.
    pub is_sole: bool,
    /// How long a failed attempt counts toward the limit; `None` is for ever.
    pub window: Option<Duration>,
    /// When earlier attempts are known to have failed. One that crashed is missing.
    pub earlier_failures: Vec<SystemTime>,
}

impl Attempts {
    /// `asked` is the limit that the application was submitted with, if any.
    pub fn new(
        hadoop: &Configuration,
        number: u32,
        asked: Option<i64>,
        window: Option<Duration>,
    ) -> Result<Self, ConfigError> {
        let default_limit = hadoop.integer("yarn.resourcemanager.am.max-attempts", 2)?;
        let highest_limit =
            hadoop.integer("yarn.resourcemanager.am.global.max-attempts", default_limit)?;
        let limit = asked.map_or(default_limit, |limit| limit.min(highest_limit));
        Ok(Self {
            number,
            limit: limit.try_into().unwrap_or(u32::MAX),
            is_sole: asked == Some(1),
            window,
            earlier_failures: Vec::new(),
        })
    }

    /// In doubt it says no, which leaves the decision to YARN.
    pub fn is_last(&self, now: SystemTime) -> bool {
        let Some(window) = self.window else { return self.number >= self.limit };
        let counts = |time: &&SystemTime| now.duration_since(**time).is_ok_and(|age| age < window);
        self.earlier_failures.iter().filter(counts).count() + 1 >= self.limit as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// No attempt follows, so the staging files may go.
    ApplicationEnded,
    MayRunAgain,
}

/// Unregisters, unless that would keep YARN from starting an attempt that is due.
pub async fn finish(
    rm: &mut ResourceManager,
    outcome: &Outcome,
    attempts: &Attempts,
    history_url: &str,
) -> Fate {
    let ended = match outcome.retry {
        Retry::UpToYarn => {
            attempts.is_sole || timeout(INQUIRY_LIMIT, was_killed(rm)).await.unwrap_or(false)
        }
        Retry::IfAttemptsRemain if !attempts.is_last(SystemTime::now()) => false,
        Retry::IfAttemptsRemain | Retry::Never => {
            unregister(rm, outcome, history_url).await || attempts.is_sole
        }
    };
    if ended { Fate::ApplicationEnded } else { Fate::MayRunAgain }
}

async fn unregister(rm: &mut ResourceManager, outcome: &Outcome, history_url: &str) -> bool {
    let result = rm.unregister(outcome.final_status(), &outcome.message, history_url).await;
    match &result {
        Ok(()) => info!("Unregistered from the ResourceManager"),
        Err(cause) => error!("Could not unregister: {cause}"),
    }
    result.is_ok()
}

/// Whether the application has been killed. Never returns if merely this attempt was preempted.
///
/// An attempt that the ResourceManager has dropped can change nothing by unregistering, yet is told
/// "done" as soon as the application's end is stored. No other call that a master's token allows
/// tells the two cases apart.
async fn was_killed(rm: &mut ResourceManager) -> bool {
    loop {
        match rm.allocate(&Heartbeat::default()).await {
            // The ResourceManager drops an attempt before it has the container stopped.
            Ok(_) => return false,
            Err(HeartbeatError::AttemptGone(_)) => break,
            Err(_) => sleep(INQUIRY_INTERVAL).await,
        }
    }
    while rm.unregister(FinalStatus::Killed, "", "").await.is_err() {
        sleep(INQUIRY_INTERVAL).await;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_last(number: u32, window: Option<u64>, failed_seconds_ago: &[u64]) -> bool {
        let now = SystemTime::now();
        let earlier_failures =
            failed_seconds_ago.iter().map(|&age| now - Duration::from_secs(age)).collect();
        Attempts {
            number,
            limit: 2,
            is_sole: false,
            window: window.map(Duration::from_secs),
            earlier_failures,
        }
        .is_last(now)
    }

    #[test]
    fn without_a_window_the_attempts_number_decides() {
        assert!(!is_last(1, None, &[]));
        assert!(is_last(2, None, &[]));
    }

    #[test]
    fn with_a_window_only_failures_known_to_be_inside_it_count() {
        assert!(!is_last(3, Some(10), &[40, 20]));
        assert!(!is_last(3, Some(10), &[]));
        assert!(is_last(3, Some(10), &[40, 5]));
    }
}
