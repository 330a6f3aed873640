//! One small job, from the submit command to its end.

use anyhow::{Context, Result};
use itest::comparison::{Comparison, Figures};
use itest::{App, Container, DeployMode, Submission, logs};

use crate::stopwatch::{self, RmLog, between, driver_reached, started_at, time_of_day};
use crate::{Bench, MASTERS};

pub const REGISTERED: &str = "AM process start to registered (ms)";
pub const MEMORY: &str = "AM peak memory (MiB)";
pub const CPU: &str = "AM CPU (ms)";
pub const FIRST_EXECUTOR: &str = "Accepted to first executor launched (ms)";
pub const JOB_DONE: &str = "Submit to first job done (ms)";
pub const MACHINE_CPU: &str = "Whole machine's CPU until then (ms)";

/// Spark's `spark-class` reads it last, just before the first JVM.
const STAMP_SCRIPT: &str = "echo \"${EPOCHREALTIME/[.,]/}\" >spark-started\n";

pub fn compare(bench: &Bench<'_>, mode: DeployMode, authenticates: bool) -> Result<Comparison> {
    let (masters, rounds) = match (mode, authenticates) {
        (DeployMode::Client, false) => (&MASTERS[..], 9),
        (DeployMode::Client, true) => (&MASTERS[..], 3),
        (DeployMode::Cluster, false) => (&MASTERS[..2], 15),
        (DeployMode::Cluster, true) => (&MASTERS[..2], 3),
    };
    let title = format!("{mode:?} mode{}", if authenticates { ", authenticated" } else { "" });
    Comparison::run(&title, masters, bench.rounds(rounds), |&am| {
        measure(bench, bench.submit(am).mode(mode).conf("spark.authenticate", authenticates))
    })
}

pub fn measure(bench: &Bench<'_>, submission: Submission<'_>) -> Result<Figures> {
    let cpu_before = stopwatch::machine_cpu_time();
    let mut app = submission.spark_env(STAMP_SCRIPT).start_interactive();
    app.tell("shuffle 1000");
    let job_done: f64 = app.ask("now").parse()?;
    let machine_cpu = stopwatch::machine_cpu_time() - cpu_before;
    let master = app.am_containers().pop();
    let memory = master.as_ref().map(stopwatch::peak_memory_mib).transpose()?;
    let context = driver_reached(&mut app, "context")?;
    let stopping = stopwatch::now();
    app.tell("stop 0");
    let ended = stopwatch::ended_at(&app);
    app.succeed();

    let rm = RmLog::read(bench.cluster);
    let submitted = stopwatch::at(app.submitted());
    let accepted = rm.time_of(app.id(), "from SUBMITTED to ACCEPTED")?;
    let registered = rm.time_of(app.id(), "OPERATION=Register App Master")?;
    let executors = app.executors();
    let first = executors.iter().min_by(|a, b| started_at(a).total_cmp(&started_at(b)));
    let first = first.context("no executor ran")?;
    let granted = |container: &Container| rm.time_of(&container.id, "from NEW to ALLOCATED");

    let mut figures = Vec::new();
    if let Some((master, memory)) = master.as_ref().zip(memory) {
        figures.push((REGISTERED, between(started_at(master), registered)));
        figures.extend([(MEMORY, memory), (CPU, stopwatch::cpu_time(master))]);
    }
    figures.push((FIRST_EXECUTOR, between(accepted, started_at(first))));
    for executor in &executors {
        let fetched = rm.time_of(&executor.id, "from ALLOCATED to ACQUIRED")?;
        figures.push(("A grant's wait for the AM (ms)", between(granted(executor)?, fetched)));
    }
    figures.extend([
        (JOB_DONE, between(submitted, job_done)),
        (MACHINE_CPU, machine_cpu),
        ("Stop to the submit command's end (ms)", between(stopping, ended)),
    ]);

    let spark_started = spark_started_at(&app)?;
    let mut steps =
        vec![("1. Submit to Spark's script (ms)", spark_started), ("2. To accepted", accepted)];
    if let Some(master) = &master {
        steps.push(("3. To the AM's container granted", granted(master)?));
        steps.push(("4. To the AM's process started", started_at(master)));
    }
    steps.extend([
        ("5. To registered", registered),
        ("6. To the first executor granted", granted(first)?),
        ("7. To the first executor launched", started_at(first)),
        ("8. To the SparkContext ready", context),
        ("9. To the job done", job_done),
    ]);
    let starts = [submitted].into_iter().chain(steps.iter().map(|(_, time)| *time));
    figures
        .extend(steps.iter().zip(starts).map(|(&(step, end), start)| (step, between(start, end))));
    figures
        .extend(context_to_request(&app.am_log()).map(|it| ("Context to first request (ms)", it)));
    Ok(figures)
}

fn spark_started_at(app: &App<'_>) -> Result<f64> {
    let micros = logs::read(&app.dir().join("spark-started"));
    Ok(micros.trim().parse::<f64>().context("Spark did not read spark-env.sh")? / 1000.0)
}

/// From yarnmaster's own log in cluster mode. Spark's AM logs only whole seconds.
fn context_to_request(am_log: &str) -> Option<f64> {
    let line = |text| am_log.lines().find(|line| line.contains(text));
    let logged_at = |line: &str| time_of_day(line.split(['T', 'Z']).nth(1)?);
    let context = line("The program created its SparkContext")?;
    let age: f64 = context.strip_suffix(" ms ago")?.rsplit(' ').next()?.parse().ok()?;
    Some(age + between(logged_at(context)?, logged_at(line("Will request")?)?))
}
