//! Times and costs, taken outside the master and alike for every kind. Times are in milliseconds.

use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use itest::{App, Cluster, ClusterSpec, Container, Daemon, Tuning, logs, wait_for};

const RM: Daemon = Daemon::ResourceManager(0);
const DAY: f64 = 86_400_000.0;
/// What `/proc/stat` counts in.
const TICK: f64 = 10.0;

/// With Hadoop's default intervals and sizes, and a stopwatch around each container.
pub fn cluster() -> ClusterSpec {
    ClusterSpec::default()
        .tuning(Tuning::Defaults)
        .helper("TimedExecutor")
        .set("yarn.nodemanager.container-executor.class", "TimedExecutor")
        // A SIGKILL would take the stopwatch with it before a JVM has ended.
        .set("yarn.nodemanager.sleep-delay-before-sigkill.ms", 10_000)
        .env_on(RM, "TZ", "UTC")
}

/// Either time may count from the epoch or from midnight in UTC.
pub fn between(earlier: f64, later: f64) -> f64 {
    (later - earlier + DAY / 2.0).rem_euclid(DAY) - DAY / 2.0
}

pub fn at(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0
}

pub fn now() -> f64 {
    at(SystemTime::now())
}

/// Waits for the submit command's end, more closely than the harness would.
pub fn ended_at(app: &App<'_>) -> f64 {
    while app.submitter().status().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    now()
}

/// When the driver reached a step that `Interactive.java` notes.
pub fn driver_reached(app: &mut App<'_>, step: &str) -> Result<f64> {
    app.ask(&format!("time-of {step}")).parse().with_context(|| format!("no time of {step}"))
}

/// Waits until the NodeManager's script runs the container's command.
pub fn started_at(container: &Container) -> f64 {
    wait_for("a container's time stamp, which needs Bash 5", || {
        let micros = logs::read(&container.log_dir.join("started"));
        Some(micros.strip_suffix('\n')?.parse::<f64>().ok()? / 1000.0)
    })
}

/// Waits for the container's end.
pub fn cpu_time(container: &Container) -> f64 {
    wait_for("a container's CPU time", || {
        let record = logs::read(&container.log_dir.join("cpu")).replace(',', ".");
        let (user, system) = record.strip_suffix('\n')?.lines().last()?.split_once(' ')?;
        Some((user.parse::<f64>().ok()? + system.parse::<f64>().ok()?) * 1000.0)
    })
}

/// The resident high-water marks of the container's processes, so far.
pub fn peak_memory_mib(container: &Container) -> Result<f64> {
    let processes = container.processes();
    let kib = processes.iter().filter_map(|process| process.status_value("VmHWM"));
    Ok(kib.reduce(|sum, more| sum + more).context("the container has ended")? as f64 / 1024.0)
}

/// User, niced and system time of all cores since the machine started.
pub fn machine_cpu_time() -> f64 {
    let stat = logs::read("/proc/stat".as_ref());
    let ticks = stat.split_whitespace().skip(1).take(3);
    ticks.filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() * TICK
}

/// Sleeps for part of `period`, so that repeated events meet a heartbeat at evenly spread moments.
pub fn pause_out_of_step(count: usize, period: Duration) {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    thread::sleep(period.mul_f64((count as f64 * GOLDEN_RATIO).fract()));
}

/// The ResourceManager's log so far.
pub struct RmLog(String);

impl RmLog {
    pub fn read(cluster: &Cluster) -> Self {
        Self(cluster.daemon_log(RM))
    }

    /// When it first logged this event of an application or a container.
    pub fn time_of(&self, id: &str, event: &str) -> Result<f64> {
        let line = self.0.lines().find(|line| line.contains(id) && line.contains(event));
        let time = line.and_then(|line| time_of_day(&line.split(' ').nth(1)?.replace(',', ".")));
        // The log rounds down, so the middle of its millisecond is the best guess.
        Ok(time.with_context(|| format!("the RM never logged {event:?} of {id}"))? + 0.5)
    }
}

/// Of a text such as `12:30:05.250`.
pub fn time_of_day(clock: &str) -> Option<f64> {
    let parts = clock.split(':').zip([3_600_000.0, 60_000.0, 1000.0]);
    parts.map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit)).sum()
}
