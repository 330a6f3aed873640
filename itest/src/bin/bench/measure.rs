//! One measured application. Every figure is taken outside the AM, and alike for both.

use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use itest::{
    Am, Cluster, ClusterSpec, Container, Daemon, DeployMode, Profile, Spark, Tuning, logs, wait_for,
};

const RM: Daemon = Daemon::ResourceManager(0);
const MILLIS_PER_DAY: f64 = 86_400_000.0;

#[derive(Debug)]
pub struct Sample {
    pub start_to_registered_ms: f64,
    pub peak_memory_mib: f64,
    pub cpu_ms: f64,
    pub accepted_to_executor_ms: f64,
    pub submit_to_job_done_ms: f64,
    pub first_request: Option<FirstRequest>,
}

/// From yarnmaster's own log in cluster mode. Spark's AM logs only whole seconds.
#[derive(Debug)]
pub struct FirstRequest {
    pub after_context_ms: f64,
    /// All that asking before the SparkContext exists could win.
    pub until_granted_ms: f64,
}

pub fn start_cluster() -> Cluster {
    ClusterSpec::default()
        .tuning(Tuning::Defaults)
        .helper("TimedExecutor")
        .set("yarn.nodemanager.container-executor.class", "TimedExecutor")
        // A SIGKILL would take the stopwatch with it before a JVM has ended.
        .set("yarn.nodemanager.sleep-delay-before-sigkill.ms", 10_000)
        .env_on(RM, "TZ", "UTC")
        .start()
}

pub fn run(cluster: &Cluster, spark: &Spark, am: Am, mode: DeployMode) -> Result<Sample> {
    let mut app =
        cluster.submit(spark).am(am).mode(mode).profile(Profile::Release).start_interactive();
    app.tell("shuffle 1000");
    let job_done: f64 = app.ask("now").parse()?;
    let am_container = app.am_containers().pop().context("there is no AM container")?;
    let peak_memory_mib = peak_memory_mib(&am_container)?;
    app.succeed();

    let rm_log = cluster.daemon_log(RM);
    let accepted = logged_at(&rm_log, app.id(), "from SUBMITTED to ACCEPTED")?;
    let registered = logged_at(&rm_log, app.id(), "OPERATION=Register App Master")?;
    let executor_starts = app.executors().iter().map(started_at).collect::<Result<Vec<_>>>()?;
    let first_executor = executor_starts.into_iter().reduce(f64::min).context("no executor ran")?;
    let submitted = app.submitted().duration_since(UNIX_EPOCH)?.as_secs_f64() * 1000.0;
    Ok(Sample {
        start_to_registered_ms: between(started_at(&am_container)?, registered),
        peak_memory_mib,
        cpu_ms: cpu_ms(&am_container),
        accepted_to_executor_ms: between(accepted, first_executor),
        submit_to_job_done_ms: between(submitted, job_done),
        first_request: first_request(&am_container.stderr()),
    })
}

fn first_request(am_log: &str) -> Option<FirstRequest> {
    let line = |text| am_log.lines().find(|line| line.contains(text));
    let logged_at = |line: &str| {
        let clock = line.split(['T', 'Z']).nth(1)?.split(':');
        let parts = clock.zip([3_600_000.0, 60_000.0, 1000.0]);
        parts.map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit)).sum::<Option<f64>>()
    };
    let context = line("The program created its SparkContext")?;
    let age_ms: f64 = context.strip_suffix(" ms ago")?.rsplit(' ').next()?.parse().ok()?;
    let requested = logged_at(line("Will request")?)?;
    Some(FirstRequest {
        after_context_ms: age_ms + between(logged_at(context)?, requested),
        until_granted_ms: between(requested, logged_at(line("for executor with ID 2 ")?)?),
    })
}

/// The resident high-water marks of the container's processes, so far.
fn peak_memory_mib(container: &Container) -> Result<f64> {
    let processes = container.processes();
    let kib = processes.iter().filter_map(|process| process.status_value("VmHWM"));
    Ok(kib.reduce(|sum, more| sum + more).context("the AM has ended")? as f64 / 1024.0)
}

fn cpu_ms(container: &Container) -> f64 {
    wait_for("the AM's CPU time", || {
        let record = logs::read(&container.log_dir.join("cpu")).replace(',', ".");
        let (user, system) = record.strip_suffix('\n')?.lines().last()?.split_once(' ')?;
        Some((user.parse::<f64>().ok()? + system.parse::<f64>().ok()?) * 1000.0)
    })
}

/// Milliseconds since the epoch at which the NodeManager's script ran the container's command.
fn started_at(container: &Container) -> Result<f64> {
    let micros = logs::read(&container.log_dir.join("started"));
    Ok(micros.trim().parse::<f64>().context("timing a container needs Bash 5")? / 1000.0)
}

/// The millisecond of the day at which the ResourceManager logged an event of an application.
fn logged_at(log: &str, app_id: &str, event: &str) -> Result<f64> {
    let line = log.lines().find(|line| line.contains(app_id) && line.contains(event));
    let clock = line.and_then(|line| line.split(' ').nth(1));
    let parts = clock.with_context(|| format!("the RM never logged {event:?}"))?.split([':', ',']);
    let units = [3_600_000.0, 60_000.0, 1000.0, 1.0];
    let millis = parts.zip(units).map(|(part, unit)| Ok(part.parse::<f64>()? * unit));
    // The log rounds down, so the middle of its millisecond is the best guess.
    Ok(millis.sum::<Result<f64>>()? + 0.5)
}

/// Either time may count from the epoch or from midnight in UTC.
fn between(earlier_ms: f64, later_ms: f64) -> f64 {
    (later_ms - earlier_ms).rem_euclid(MILLIS_PER_DAY)
}
