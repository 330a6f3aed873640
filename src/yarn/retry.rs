//! How long to wait between tries, and when to stop.

use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// The ResourceManager usually stores a change within a few tens of milliseconds.
const SHORTEST_POLL: Duration = Duration::from_millis(10);
const LONGEST_POLL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RetryPolicy {
    /// How long to keep trying; `Duration::MAX` for ever.
    pub budget: Duration,
    pub longest_pause: Duration,
}

impl RetryPolicy {
    /// The pause before the next try, or `None` once the budget is spent.
    ///
    /// It is at most a quarter of the time spent so far, so a short outage is soon over for us and
    /// a long one costs the daemon little. Jitter keeps thousands of masters out of step.
    pub fn pause(&self, spent: Duration) -> Option<Duration> {
        let left = self.budget.checked_sub(spent)?;
        let pause = (spent / 4).min(self.longest_pause).max(SHORTEST_PAUSE);
        Some(rand::random_range(pause / 2..=pause).min(left))
    }
}

/// The pause before asking again whether the ResourceManager has stored a change.
pub(super) fn poll_pause(spent: Duration) -> Duration {
    (spent / 4).clamp(SHORTEST_POLL, LONGEST_POLL)
}

/// Whether to log this failure in a row, counted from 1. Ever fewer are, as an outage goes on.
pub(super) fn is_worth_logging(failure: usize) -> bool {
    failure.is_power_of_two()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_outage_takes_few_lines_and_the_first_failure_is_one() {
        assert!(is_worth_logging(1));
        assert_eq!((1..1000).filter(|&failure| is_worth_logging(failure)).count(), 10);
    }

    const POLICY: RetryPolicy =
        RetryPolicy { budget: Duration::from_secs(900), longest_pause: Duration::from_secs(30) };

    #[test]
    fn pauses_grow_with_the_outage_up_to_the_configured_interval() {
        for (spent_s, longest_ms) in [(0, 100), (8, 2_000), (600, 30_000)] {
            let pause = POLICY.pause(Duration::from_secs(spent_s)).unwrap().as_millis();
            assert!((longest_ms / 2..=longest_ms).contains(&pause), "{pause} ms at {spent_s} s");
        }
    }

    #[test]
    fn the_last_try_comes_when_the_budget_ends() {
        assert_eq!(POLICY.pause(Duration::from_secs(899)), Some(Duration::from_secs(1)));
        assert_eq!(POLICY.pause(Duration::from_secs(901)), None);
    }
}
