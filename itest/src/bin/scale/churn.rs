//! Ends executors and hosts without a pause, and watches yarnmaster's memory.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use itest::Am;
use itest::fake::{Cluster, FakeYarn, Phase};
use tokio::time::{MissedTickBehavior, interval};
use yarnmaster::allocator::ContainerId;
use yarnmaster::yarn::protos::*;

use crate::application::{Application, executor_id};
use crate::driver::Drivers;
use crate::table::verdict;

const TICK: Duration = Duration::from_millis(500);
const ROWS: u32 = 12;
/// How far the heap's peak in the last third may be above that in the middle third.
const FLAT_WITHIN_PERCENT: f64 = 2.0;
const PREFERRED_HOSTS: usize = 20;
/// A prime, so that steps of this size come by every executor and host.
const STRIDE: usize = 7919;

const PREEMPTED: i32 = -102;
const OVER_MEMORY: i32 = -104;
const CRASH: &str = "Last 4096 bytes of stderr :\nERROR Executor: Cannot go on\n\
    java.lang.IllegalStateException: planted\n\tat org.example.Plugin.run(Plugin.java:1)";

#[derive(clap::Args)]
pub struct Churn {
    #[arg(long, default_value_t = 3600)]
    seconds: u64,
    /// How many are kept running
    #[arg(long, default_value_t = 1000)]
    executors: usize,
    /// Executors ended per second; half as many hosts are replaced
    #[arg(long, default_value_t = 40)]
    rate: usize,
}

/// What becomes of executors in one tick.
#[derive(Default)]
struct Victims {
    killed: Vec<String>,
    /// Those whose end the driver notices, and asks about.
    disconnected: Vec<String>,
    preempted: Vec<ContainerId>,
}

pub async fn run(drivers: &Drivers, hosts: u32, churn: Churn) -> Result<()> {
    let yarn = FakeYarn::start(hosts).await;
    // By default failures are held against a host for an hour: their table would still be filling.
    let memory = churn.seconds.div_ceil(ROWS.into());
    let settings = [
        &*format!("spark.executor.failuresValidityInterval={memory}s"),
        &*format!("spark.excludeOnFailure.timeout={memory}s"),
        "spark.decommission.enabled=true",
        "spark.storage.decommission.enabled=true",
    ];
    let mut app = Application::start(drivers, yarn, Am::Yarnmaster, &settings).await?;
    app.driver.request(churn.executors, Vec::new()).await?;
    app.until("the first launches", |cluster| cluster.launches >= churn.executors).await?;

    println!("| Minute | Launches | Hosts replaced | Peak heap (MiB) | Resident (MiB) | CPU (s) |");
    println!("|---|---|---|---|---|---|");
    let per_tick = (churn.rate as f64 * TICK.as_secs_f64()).ceil() as usize;
    let (start, mut ticks) = (Instant::now(), interval(TICK));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut step, mut replaced, mut warned) = (0, 0, Vec::new());
    let mut peaks = Vec::new();
    for row in 1..=ROWS {
        let mut peak = app.mebibytes("RssAnon")?;
        while start.elapsed() < Duration::from_secs(churn.seconds) * row / ROWS {
            ticks.tick().await;
            app.check_alive()?;
            let steps = step..step + per_tick;
            step = steps.end;
            let victims = app.yarn.with(|it| strike(it, steps, mem::take(&mut warned)));
            warned = victims.preempted;
            app.driver.time("kill", victims.killed).await?;
            app.driver.time("lose", victims.disconnected).await?;
            while replaced < step / 2 {
                app.yarn.replace_node(replaced * STRIDE % hosts as usize).await;
                replaced += 1;
            }
            let preferred = app.yarn.with(|cluster| preferred_hosts(cluster, step));
            app.driver.request(churn.executors, preferred).await?;
            peak = peak.max(app.mebibytes("RssAnon")?);
        }
        println!(
            "| {:.1} | {} | {replaced} | {peak:.2} | {:.2} | {:.1} |",
            start.elapsed().as_secs_f64() / 60.0,
            app.yarn.with(|cluster| cluster.launches),
            app.mebibytes("VmRSS")?,
            app.cpu_time()?.as_secs_f64(),
        );
        peaks.push(peak);
    }

    let is_whole = |cluster: &Cluster| cluster.in_phase(Phase::Running).len() == churn.executors;
    app.until("the last replacements", is_whole).await?;
    let thirds: Vec<_> = peaks
        .chunks(peaks.len() / 3)
        .map(|rows| rows.iter().copied().fold(0.0, f64::max))
        .collect();
    let growth = 100.0 * (thirds[2] / thirds[1] - 1.0);
    println!(
        "\nAll {} executors run. The heap's peak changed by {growth:+.1}% from the middle third \
         to the last. {}.",
        churn.executors,
        verdict("Flat".into(), growth <= FLAT_WITHIN_PERCENT)
    );
    app.stop().await
}

/// Ends the executors that were `warned` of their preemption, and picks a victim for each step.
fn strike(
    cluster: &mut Cluster,
    steps: impl Iterator<Item = usize>,
    warned: Vec<ContainerId>,
) -> Victims {
    warned.into_iter().for_each(|id| cluster.exit(id, PREEMPTED, "Container preempted"));
    cluster.forget_the_past();
    let mut running = cluster.in_phase(Phase::Running);
    let mut victims = Victims::default();
    for step in steps.take(running.len()) {
        let container = running.swap_remove(step * STRIDE % running.len());
        let executor = executor_id(&cluster.containers[&container]);
        match step % 10 {
            0..4 => victims.killed.extend(executor.clone()),
            4..7 => victims.preempted.push(container),
            7 => cluster.exit(container, OVER_MEMORY, "running beyond the 'PHYSICAL' memory limit"),
            _ => cluster.exit(container, 1, CRASH),
        }
        if matches!(step % 10, 0..4 | 7..9) {
            victims.disconnected.extend(executor);
        }
    }
    let notice = |&id: &ContainerId| PreemptionContainerProto { id: Some(id.into()) };
    let container = victims.preempted.iter().map(notice).collect();
    let contract = Some(PreemptionContractProto { container });
    cluster.news.preempt = Some(PreemptionMessageProto { contract, strict_contract: None });
    victims
}

fn preferred_hosts(cluster: &Cluster, step: usize) -> Vec<String> {
    let node = |number| &cluster.nodes[number * STRIDE % cluster.nodes.len()];
    (step..step + PREFERRED_HOSTS).map(|number| node(number).id.host.to_string()).collect()
}
