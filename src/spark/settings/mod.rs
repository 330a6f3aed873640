//! The settings that steer the master itself.
//!
//! In cluster mode there are two sets: those submitted, and those of the running SparkContext. As
//! under Spark's own master, limits and intervals come from the first, executors from the second.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::conf::{ByteUnit, Reader, TimeUnit};
use crate::allocator;
use crate::control::metrics::{MetricsSettings, Ports};
use crate::hadoop::{ConfigError, Configuration};
use crate::logging::{LogFormat, LogLevel, LogSettings};
use crate::master::{Attempts, EndingSettings};

pub const METRICS_TOKEN: &str = "spark.yarnmaster.metrics.token";

const LAUNCH_SLOTS: NonZeroUsize = NonZeroUsize::new(25).unwrap();

/// What Spark's executors mean by their exit codes.
const EXIT_CODES: [(i32, &str); 9] = [
    (50, "a thread threw an exception that nothing caught"),
    (51, "a thread threw an exception that nothing caught, and logging it failed too"),
    (52, "it ran out of heap; raise spark.executor.memory"),
    (53, "it could not create a directory on the node's local disks"),
    (54, "its external block store did not start"),
    (55, "its external block store could not create a directory"),
    (56, "its heartbeats did not reach the driver"),
    (57, "a killed task would not stop"),
    (58, "its block manager could not register with the driver again"),
];

/// A mistake here leaves the default, so that it can be reported.
pub fn ending(
    conf: &Reader<'_>,
    hadoop: &Configuration,
    attempt: u32,
) -> Result<EndingSettings, ConfigError> {
    let asked = conf.integer("spark.yarn.maxAppAttempts").filter(|&limit| limit > 0);
    let window = window(conf, "spark.yarn.am.attemptFailuresValidityInterval");
    let message_limit = conf.size("spark.yarn.am.finalMessageLimit", ByteUnit::Bytes);
    Ok(EndingSettings {
        attempts: Attempts::new(hadoop, attempt, asked, window)?,
        keeps_staging: conf.is_on("spark.yarn.preserve.staging.files"),
        message_limit: message_limit.unwrap_or(1 << 20).try_into().unwrap_or(usize::MAX),
    })
}

/// The application's page on the history server, or nothing.
pub fn history_url(conf: &Reader<'_>, hadoop: &Configuration, attempt_path: &str) -> String {
    const REFERENCE: &str = "${hadoopconf-";
    let Some(address) = conf.text("spark.yarn.historyServer.address") else { return String::new() };
    let mut pieces = address.split(REFERENCE);
    let mut url = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let replace = |(key, rest)| Some(hadoop.get(key).ok()?? + rest);
        url += &piece.split_once('}').and_then(replace).unwrap_or(format!("{REFERENCE}{piece}"));
    }
    format!("{url}/history/{attempt_path}")
}

pub fn allocator_settings(
    submitted: &Reader<'_>,
    live: &Reader<'_>,
    master_expiry: Duration,
) -> allocator::Settings {
    let default = allocator::Settings::default();
    let milliseconds = |key| submitted.duration(key, TimeUnit::Milliseconds);
    let idle_interval = milliseconds("spark.yarn.scheduler.heartbeat.interval-ms");
    let exclusion_time =
        ["spark.excludeOnFailure.timeout", "spark.scheduler.executorTaskExcludeOnFailureTime"]
            .into_iter()
            .find_map(|key| live.duration(key, TimeUnit::Milliseconds));
    // A shuffle service outlives the executor, and Spark would forget what it holds.
    let decommissions =
        live.is_on("spark.decommission.enabled") && !live.is_on("spark.shuffle.service.enabled");
    allocator::Settings {
        idle_interval: idle_interval.unwrap_or(default.idle_interval).min(master_expiry / 2),
        initial_interval: milliseconds("spark.yarn.scheduler.initial-allocation.interval"),
        max_heartbeat_failures: submitted
            .count("spark.yarn.scheduler.reporterThread.maxFailures")
            .unwrap_or(default.max_heartbeat_failures),
        max_executor_failures: max_executor_failures(submitted),
        failure_window: window(live, "spark.executor.failuresValidityInterval"),
        excluded_hosts: live.list("spark.yarn.exclude.nodes").into_iter().map(Into::into).collect(),
        exclude_failing_hosts: live
            .boolean("spark.yarn.executor.launch.excludeOnFailure.enabled")
            .unwrap_or(default.exclude_failing_hosts),
        max_failures_per_host: live
            .count("spark.excludeOnFailure.application.maxFailedExecutorsPerNode")
            .unwrap_or(default.max_failures_per_host),
        exclusion_time: exclusion_time.unwrap_or(default.exclusion_time),
        node_label: node_label(live),
        launch_timeout: live
            .duration("spark.yarnmaster.executor.launchTimeout", TimeUnit::Seconds)
            .unwrap_or(default.launch_timeout),
        driver_patience: ask_timeout(live).min(network_timeout(live, &[])),
        report_draining_hosts: decommissions,
        report_preemptions: decommissions && live.is_on("spark.storage.decommission.enabled"),
        executors_are_commands: false,
        exit_code_meanings: EXIT_CODES.map(|(code, meaning)| (code, meaning.to_owned())).into(),
        ..default
    }
}

pub fn log(conf: &Reader<'_>) -> LogSettings {
    let level = conf.parsed("spark.yarnmaster.log.level", LogLevel::CHOICES, LogLevel::named);
    let format = conf.parsed("spark.yarnmaster.log.format", LogFormat::CHOICES, LogFormat::named);
    let sparks = conf.is_on("spark.log.structuredLogging.enabled").then_some(LogFormat::Json);
    LogSettings { level: level.unwrap_or_default(), format: format.or(sparks).unwrap_or_default() }
}

pub fn metrics(conf: &Reader<'_>) -> Option<MetricsSettings> {
    let ports = conf.parsed("spark.yarnmaster.metrics.port", Ports::FORM, Ports::parse)?;
    Some(MetricsSettings { ports, token: conf.text(METRICS_TOKEN) })
}

pub fn launch_slots(conf: &Reader<'_>) -> NonZeroUsize {
    let key = "spark.yarn.containerLauncherMaxThreads";
    conf.parsed(key, "a whole number above 0", |text| text.parse().ok()).unwrap_or(LAUNCH_SLOTS)
}

/// The target until the driver states one.
pub fn initial_executors(conf: &Reader<'_>) -> u32 {
    let instances = conf.count("spark.executor.instances");
    if !conf.is_on("spark.dynamicAllocation.enabled") {
        return instances.unwrap_or(2);
    }
    let floors =
        ["spark.dynamicAllocation.minExecutors", "spark.dynamicAllocation.initialExecutors"];
    let initial =
        floors.map(|key| conf.count(key)).into_iter().fold(instances, Ord::max).unwrap_or(0);
    let key = "spark.dynamicAllocation.maxExecutors";
    if let Some(maximum) = conf.count(key).filter(|&maximum| maximum < initial) {
        conf.reject(key, format_args!("{maximum} is below the initial {initial} executors"));
    }
    initial
}

/// Whether a new SparkContext waits for an executor before it finishes starting.
pub fn driver_awaits_executors(conf: &Reader<'_>) -> bool {
    let key = "spark.scheduler.minRegisteredResourcesRatio";
    let ratio = conf.text(key).map_or(0.8, |text| text.trim().parse().unwrap_or(0.0));
    let patience =
        conf.duration("spark.scheduler.maxRegisteredResourcesWaitingTime", TimeUnit::Milliseconds);
    // One who sets the time may have made it too short to count on.
    initial_executors(conf) > 0 && ratio > 0.0 && patience.is_none()
}

pub fn ask_timeout(conf: &Reader<'_>) -> Duration {
    network_timeout(conf, &["spark.rpc.askTimeout"])
}

pub fn connect_timeout(conf: &Reader<'_>) -> Duration {
    network_timeout(
        conf,
        &["spark.rpc.io.connectionCreationTimeout", "spark.rpc.io.connectionTimeout"],
    )
}

/// The first of `keys` that is set, or else the time-out that they all fall back to.
fn network_timeout(conf: &Reader<'_>, keys: &[&str]) -> Duration {
    let mut keys = keys.iter().chain(&["spark.network.timeout"]);
    let chosen = keys.find_map(|key| conf.duration(key, TimeUnit::Seconds));
    chosen.filter(|time| !time.is_zero()).unwrap_or(Duration::from_secs(120))
}

fn max_executor_failures(conf: &Reader<'_>) -> u32 {
    const UNLIMITED: u32 = i32::MAX as u32;
    let dynamic_maximum = |prefix| {
        conf.is_on(&format!("{prefix}.enabled"))
            .then(|| conf.count(&format!("{prefix}.maxExecutors")).unwrap_or(UNLIMITED))
    };
    conf.count("spark.executor.maxNumFailures").unwrap_or_else(|| {
        let executors = dynamic_maximum("spark.streaming.dynamicAllocation")
            .or_else(|| dynamic_maximum("spark.dynamicAllocation"))
            .or_else(|| conf.count("spark.executor.instances"));
        (2 * executors.unwrap_or(0)).clamp(3, UNLIMITED)
    })
}

fn node_label(conf: &Reader<'_>) -> Option<String> {
    conf.parsed("spark.yarn.executor.nodeLabelExpression", "a single label", |label| {
        (!label.contains("&&") && !label.contains("||")).then(|| label.to_owned())
    })
}

/// Zero or less means that there is none.
fn window(conf: &Reader<'_>, key: &str) -> Option<Duration> {
    conf.duration(key, TimeUnit::Milliseconds).filter(|window| !window.is_zero())
}

#[cfg(test)]
mod tests;
