//! Has a master launch many executors at once, and then release them all.

use std::process;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itest::Am;
use itest::fake::{Cluster, FakeYarn, Phase};

use crate::application::{Application, cpu_time, executor_id};
use crate::driver::Drivers;

#[derive(Debug)]
pub struct Sample {
    /// From the first launch to the last, which leaves out the wait for a heartbeat.
    pub launches_per_second: f64,
    pub request_to_last_launch_ms: f64,
    pub launch_cpu_ms: f64,
    /// The CPU time of the fake daemons, which have one thread, as a share of the launches' time.
    pub fakes_busy_percent: f64,
    pub kill_answer_ms: f64,
    pub answers_at_rest: Answers,
    pub answers_in_release: Answers,
    pub loss_answers: Answers,
    pub release_cpu_ms: f64,
    pub drivers_release_cpu_ms: f64,
    pub peak_memory_mib: f64,
}

/// Round trips in milliseconds, as the driver sees them.
#[derive(Debug)]
pub struct Answers {
    pub median: f64,
    pub p99: f64,
    pub longest: f64,
}

pub async fn run(drivers: &Drivers, am: Am, executors: usize, hosts: u32) -> Result<Sample> {
    let app = Application::start(drivers, FakeYarn::start(hosts).await, am, &[]).await?;

    let cpu_at_start = app.cpu_time()?;
    let (fakes_at_start, requested) = (cpu_time(process::id())?, Instant::now());
    app.driver.request(executors, Vec::new()).await?;
    app.until("the launches", |cluster| cluster.launches >= executors).await?;
    let fakes_cpu = cpu_time(process::id())? - fakes_at_start;
    let launch_cpu = app.cpu_time()? - cpu_at_start;
    let (first, last) = app.yarn.with(launch_times).context("nothing was launched")?;

    // The first second lets a JVM compile the code that answers.
    app.driver.time("rest", [executors]).await?;
    let at_rest = app.driver.time("rest", [executors]).await?;

    let ids: Vec<_> = app.yarn.with(|it| it.containers.values().filter_map(executor_id).collect());
    ensure!(ids.len() == executors, "{} executors were launched, not {executors}", ids.len());
    let (cpu_before_release, drivers_cpu) = (app.cpu_time()?, cpu_time(drivers.pid)?);
    let kill_answer = app.driver.time("release", &ids).await?;
    let is_released = |cluster: &Cluster| {
        cluster.containers.values().rev().all(|container| container.phase == Phase::Released)
    };
    app.until("the releases", is_released).await?;
    let loss_answers = app.driver.time("disconnect", &ids).await?;
    let in_release = app.driver.time("released", [""; 0]).await?;

    let sample = Sample {
        launches_per_second: (executors - 1) as f64 / (last - first).as_secs_f64(),
        request_to_last_launch_ms: millis(last - requested),
        launch_cpu_ms: millis(launch_cpu),
        fakes_busy_percent: 100.0 * fakes_cpu.div_duration_f64(last - requested),
        kill_answer_ms: Answers::of(kill_answer)?.longest,
        answers_at_rest: Answers::of(at_rest)?,
        answers_in_release: Answers::of(in_release)?,
        loss_answers: Answers::of(loss_answers)?,
        release_cpu_ms: millis(app.cpu_time()? - cpu_before_release),
        drivers_release_cpu_ms: millis(cpu_time(drivers.pid)? - drivers_cpu),
        peak_memory_mib: app.mebibytes("VmHWM")?,
    };
    app.stop().await?;
    Ok(sample)
}

fn launch_times(cluster: &mut Cluster) -> Option<(Instant, Instant)> {
    let times = || cluster.containers.values().filter_map(|container| container.launched_at);
    times().min().zip(times().max())
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

impl Answers {
    fn of(mut times: Vec<f64>) -> Result<Self> {
        ensure!(!times.is_empty(), "the driver timed no answer");
        times.sort_by(f64::total_cmp);
        let percentile = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        Ok(Self { median: percentile(50), p99: percentile(99), longest: percentile(100) })
    }
}
