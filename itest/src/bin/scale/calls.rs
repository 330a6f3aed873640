//! Counts both masters' calls to the ResourceManager while nothing is granted.

use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use itest::Am;
use itest::fake::{Call, FakeYarn};
use tokio::time::{Instant, sleep_until};

use crate::application::Application;
use crate::driver::Drivers;
use crate::table::verdict;

const GOAL: f64 = 1.5;
const HOSTS: u32 = 100;

/// What the driver wants of a queue that is full.
#[derive(Clone, Copy)]
enum Target {
    Nothing,
    Steady,
    ChangingEvery(Duration),
}

const SLOW_HEARTBEAT: &str = "spark.yarn.scheduler.heartbeat.interval-ms=10s";
const SLOW_START: &str = "spark.yarn.scheduler.initial-allocation.interval=1s";
const SELDOM: Target = Target::ChangingEvery(Duration::from_secs(30));
const OFTEN: Target = Target::ChangingEvery(Duration::from_millis(100));

const CASES: [(&str, Target, &[&str]); 6] = [
    ("idle", Target::Nothing, &[]),
    ("full queue", Target::Steady, &[]),
    ("full queue, a new target every 30 s", SELDOM, &[]),
    ("the same, `initial-allocation.interval=1s`", SELDOM, &[SLOW_START]),
    ("full queue, a new target every 100 ms", OFTEN, &[]),
    ("full queue, `heartbeat.interval-ms=10s`", Target::Steady, &[SLOW_HEARTBEAT]),
];

/// Runs all cases side by side, each with both masters.
pub async fn run(drivers: &Drivers, time: Duration) -> Result<()> {
    let mut runs = Vec::new();
    for (_, target, settings) in CASES {
        for am in [Am::Stock, Am::Yarnmaster] {
            let yarn = FakeYarn::start(HOSTS).await;
            yarn.with(|cluster| cluster.queue_is_full = true);
            runs.push((Application::start(drivers, yarn, am, settings).await?, target));
        }
    }
    let counts = try_join_all(runs.into_iter().map(|(app, it)| count(app, it, time))).await?;

    println!("\n| Calls in {time:?} | Spark's AM | yarnmaster | Ratio | Goal |");
    println!("|---|---|---|---|---|");
    for ((name, ..), &[stock, ours]) in CASES.iter().zip(counts.as_chunks().0) {
        let ratio = ours as f64 / stock as f64;
        let verdict = verdict(format!("at most {GOAL}"), ours as f64 <= GOAL * stock as f64);
        println!("| {name} | {stock} | {ours} | {ratio:.2} | {verdict} |");
    }
    Ok(())
}

async fn count(app: Application<'_>, target: Target, time: Duration) -> Result<usize> {
    let calls = || app.yarn.with(|cluster| cluster.calls(Call::Allocate));
    let (before, start) = (calls(), Instant::now());
    match target {
        Target::Nothing => {}
        Target::Steady => app.driver.request(10, Vec::new()).await?,
        Target::ChangingEvery(period) => {
            for step in (0..).take_while(|&step| period * step < time) {
                sleep_until(start + period * step).await;
                app.driver.request(10 + step as usize % 100, Vec::new()).await?;
            }
        }
    }
    sleep_until(start + time).await;
    let count = calls() - before;
    app.stop().await?;
    Ok(count)
}
