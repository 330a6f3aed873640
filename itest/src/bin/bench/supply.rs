//! How soon a running application gets executors: a replacement, one more, a hundred more.

use std::time::Duration;

use anyhow::{Context, Result};
use itest::comparison::Comparison;
use itest::{App, ClusterSpec, ScriptExecutor, Signal};

use crate::stopwatch::{self, between, driver_reached, pause_out_of_step, started_at};
use crate::{Bench, MASTERS};

pub const REPLACED: &str = "Executor killed to replacement launched (ms)";

/// Of Spark's AM when it awaits nothing.
const HEARTBEAT: Duration = Duration::from_secs(3);
const KILLS_PER_APPLICATION: usize = 4;
const SINGLES_PER_APPLICATION: usize = 4;

pub fn replacement(bench: &Bench<'_>) -> Result<Comparison> {
    let mut kills = 0;
    Comparison::run("Replacement", &MASTERS, bench.rounds(2), |&am| {
        let submission = bench.submit(am).conf("spark.executor.maxNumFailures", 100);
        let mut app = submission.conf("spark.executor.instances", 1).start_interactive();
        app.expect_error("Lost executor");
        let mut figures = Vec::new();
        for victim in 1..=KILLS_PER_APPLICATION {
            await_registration(&mut app, victim);
            let process =
                app.executor(&victim.to_string()).process().context("no executor runs")?;
            kills += 1;
            pause_out_of_step(kills, HEARTBEAT);
            let killed = stopwatch::now();
            process.signal(Signal::SIGKILL);
            let replacement = app.executor(&(victim + 1).to_string());
            figures.push((REPLACED, between(killed, started_at(&replacement))));
        }
        await_registration(&mut app, KILLS_PER_APPLICATION + 1);
        app.succeed();
        Ok(figures)
    })
}

fn await_registration(app: &mut App<'_>, executor: usize) {
    itest::wait_until("an executor to register", || app.ask("executors") == executor.to_string());
}

/// Its scheduler does not wait for the NodeManagers' heartbeats, and it has room for all.
pub fn asynchronous_cluster() -> ClusterSpec {
    stopwatch::cluster()
        .set("yarn.scheduler.capacity.schedule-asynchronously.enable", true)
        .set("yarn.nodemanager.resource.memory-mb", 128 << 10)
        .set("yarn.nodemanager.resource.cpu-vcores", 64)
}

pub fn growth(bench: &Bench<'_>) -> Result<Comparison> {
    let mut requests = 0;
    Comparison::run("Growth, with asynchronous scheduling", &MASTERS, bench.rounds(3), |&am| {
        let submission = bench.submit(am).script_executors(ScriptExecutor::Sleep);
        let mut app = submission.conf("spark.executor.instances", 1).start_interactive();
        let mut total = 1;
        grow_to(&mut app, total)?;
        let single = ("One more executor (ms)", 1);
        let hundred = ("100 more script executors (ms)", 100);
        let mut figures = Vec::new();
        for (measure, more) in [single; SINGLES_PER_APPLICATION].into_iter().chain([hundred]) {
            requests += 1;
            pause_out_of_step(requests, HEARTBEAT / 3);
            total += more;
            figures.push((measure, grow_to(&mut app, total)?));
        }
        app.succeed();
        Ok(figures)
    })
}

/// The time from the driver's request to the start of the last executor.
fn grow_to(app: &mut App<'_>, total: usize) -> Result<f64> {
    app.tell(&format!("total {total}"));
    let asked = driver_reached(app, "total")?;
    let all =
        app.wait_for("the executors", || Some(app.executors()).filter(|it| it.len() >= total));
    Ok(between(asked, all.iter().map(started_at).fold(0.0, f64::max)))
}
