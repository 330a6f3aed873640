//! Hadoop's settings for its RPC clients.

use std::time::Duration;

use super::addresses::HA_ENABLED;
use super::retry::RetryPolicy;
use crate::hadoop::{ConfigError, Configuration};
use crate::units::TimeUnit;

pub(super) const SASL_MECHANISM: &str = "hadoop.security.sasl.mechanism";
pub(super) const PROTECTION: &str = "hadoop.rpc.protection";
const PROTECTION_LEVELS: [&str; 3] = ["authentication", "integrity", "privacy"];

const CALL_TIMEOUT: Duration = Duration::from_secs(120);

const HADOOP_NODE_RETRY: RetryPolicy =
    RetryPolicy { budget: Duration::from_secs(180), longest_pause: Duration::from_secs(10) };

/// Long enough for a NodeManager to restart. Past that, asking for a container elsewhere is
/// cheaper than waiting out Hadoop's three minutes.
const NODE_BUDGET: Duration = Duration::from_secs(20);

/// How long the ResourceManager waits for a heartbeat.
pub fn master_expiry(hadoop: &Configuration) -> Result<Duration, ConfigError> {
    const KEY: &str = "yarn.am.liveness-monitor.expiry-interval-ms";
    let Some(text) = hadoop.get(KEY)? else { return Ok(Duration::from_secs(600)) };
    // Newer Hadoop takes a unit here.
    let time = TimeUnit::Milliseconds.parse(&text);
    time.ok_or_else(|| ConfigError::invalid(KEY, &text, "a time"))
}

#[derive(Clone, Debug)]
pub(super) struct IpcSettings {
    /// The acceptable SASL protection levels, as a comma list in order of preference.
    pub protection: String,
    pub sasl_mechanism: Option<String>,
    /// Zero for the operating system's limit.
    pub connect_timeout: Duration,
    pub call_timeout: Duration,
}

impl IpcSettings {
    pub fn read(conf: &Configuration) -> Result<Self, ConfigError> {
        // Hadoop before 3.4 ships 0, "no limit", which would never fail over from a hung daemon.
        // Each of our calls is safe to repeat.
        let call_timeout = Some(millis(conf, "ipc.client.rpc-timeout.ms", CALL_TIMEOUT)?)
            .filter(|timeout| !timeout.is_zero())
            .unwrap_or(CALL_TIMEOUT);
        Ok(Self {
            protection: protection(conf)?,
            sasl_mechanism: conf.get(SASL_MECHANISM)?,
            connect_timeout: millis(conf, "ipc.client.connect.timeout", Duration::from_secs(20))?,
            call_timeout,
        })
    }
}

pub(super) fn resource_manager_retry(conf: &Configuration) -> Result<RetryPolicy, ConfigError> {
    let budget = wait(conf, "yarn.resourcemanager.connect.max-wait.ms", Duration::from_secs(900))?;
    let interval =
        millis(conf, "yarn.resourcemanager.connect.retry-interval.ms", Duration::from_secs(30))?;
    if !conf.boolean(HA_ENABLED, false)? {
        return Ok(RetryPolicy { budget, longest_pause: interval });
    }
    let base = millis(conf, "yarn.client.failover-sleep-base-ms", interval)?;
    let longest_pause = millis(conf, "yarn.client.failover-sleep-max-ms", interval)?;
    // We try more often than Hadoop, so a number of tries stands for the time they would take.
    let tries = conf.integer("yarn.client.failover-max-attempts", -1)?;
    let budget = u32::try_from(tries).map_or(budget, |n| base.max(longest_pause).saturating_mul(n));
    Ok(RetryPolicy { budget, longest_pause })
}

pub(super) fn node_manager_retry(conf: &Configuration) -> Result<RetryPolicy, ConfigError> {
    let RetryPolicy { budget, longest_pause } = HADOOP_NODE_RETRY;
    let budget = wait(conf, "yarn.client.nodemanager-connect.max-wait-ms", budget)?;
    let longest_pause =
        millis(conf, "yarn.client.nodemanager-connect.retry-interval-ms", longest_pause)?;
    // Submitted settings include Hadoop's defaults, so only another value shows a user's choice.
    Ok(match (RetryPolicy { budget, longest_pause }) {
        HADOOP_NODE_RETRY => RetryPolicy { budget: NODE_BUDGET, longest_pause },
        chosen => chosen,
    })
}

fn protection(conf: &Configuration) -> Result<String, ConfigError> {
    let levels = conf.list(PROTECTION)?;
    let is_known =
        |level: &&String| PROTECTION_LEVELS.iter().any(|it| it.eq_ignore_ascii_case(level));
    match levels.iter().find(|level| !is_known(level)) {
        Some(level) => {
            Err(ConfigError::invalid(PROTECTION, level, "authentication, integrity or privacy"))
        }
        None if levels.is_empty() => Ok(PROTECTION_LEVELS.join(",")),
        None => Ok(levels.join(",")),
    }
}

/// A time in milliseconds, where -1 means for ever.
fn wait(conf: &Configuration, key: &str, default: Duration) -> Result<Duration, ConfigError> {
    if conf.integer(key, 0)? == -1 { Ok(Duration::MAX) } else { millis(conf, key, default) }
}

fn millis(conf: &Configuration, key: &str, default: Duration) -> Result<Duration, ConfigError> {
    let value = conf.integer(key, default.as_millis().try_into().unwrap_or(i64::MAX))?;
    value
        .try_into()
        .map(Duration::from_millis)
        .map_err(|_| ConfigError::invalid(key, &value.to_string(), "a number of milliseconds"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conf(pairs: &[(&str, &str)]) -> Configuration {
        Configuration::from_pairs(pairs.iter().copied())
    }

    #[test]
    fn a_dead_node_manager_gets_less_time_than_in_hadoop_unless_the_user_chose() {
        let budget = |value| {
            let conf = conf(&[("yarn.client.nodemanager-connect.max-wait-ms", value)]);
            node_manager_retry(&conf).unwrap().budget
        };
        assert_eq!(budget("180000"), NODE_BUDGET);
        assert_eq!(budget("300000"), Duration::from_secs(300));
        assert_eq!(budget("-1"), Duration::MAX);
    }

    #[test]
    fn a_number_of_failovers_stands_for_the_time_that_hadoop_would_take() {
        let conf = conf(&[
            ("yarn.resourcemanager.ha.enabled", "true"),
            ("yarn.client.failover-max-attempts", "10"),
            ("yarn.client.failover-sleep-base-ms", "500"),
            ("yarn.client.failover-sleep-max-ms", "2000"),
        ]);
        assert_eq!(
            resource_manager_retry(&conf).unwrap(),
            RetryPolicy { budget: Duration::from_secs(20), longest_pause: Duration::from_secs(2) }
        );
    }

    #[test]
    fn calls_always_have_a_time_limit() {
        let settings = IpcSettings::read(&conf(&[("ipc.client.rpc-timeout.ms", "0")])).unwrap();
        assert_eq!(settings.call_timeout, CALL_TIMEOUT);
    }

    #[test]
    fn a_bad_value_is_refused_by_name() {
        for (key, value) in [(PROTECTION, "secrecy"), ("ipc.client.connect.timeout", "-5")] {
            let error = IpcSettings::read(&conf(&[(key, value)])).unwrap_err().to_string();
            assert!(error.contains(&format!("{key} is {value:?}")), "{error}");
        }
    }
}
