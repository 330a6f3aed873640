//! Runs yarnmaster and Spark's AM as real processes against a fake cluster of thousands of hosts.

mod application;
mod burst;
mod calls;
mod churn;
mod driver;
mod table;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use itest::{Am, Profile, Spark, tools, yarnmaster};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use driver::Drivers;
use table::Size;

#[derive(Parser)]
#[command(about = "Measures yarnmaster beside Spark's ApplicationMaster on a large fake cluster")]
struct Options {
    /// Instead of timing a burst of launches and its release
    #[command(subcommand)]
    mode: Option<Mode>,
    /// The sizes of the bursts
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    #[arg(value_parser = value_parser!(u32).range(2..))]
    executors: Vec<u32>,
    /// Bursts per AM and size
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Print yarnmaster's samples alone, as for a profiler
    #[arg(long)]
    without_stock: bool,
    #[arg(long, global = true, default_value_t = 5000, value_parser = value_parser!(u32).range(1..))]
    hosts: u32,
    /// Spark's version
    #[arg(long, global = true, default_value_t = Spark::v4().version().to_owned())]
    spark: String,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// Watch yarnmaster's memory while executors and hosts keep being replaced
    Churn(churn::Churn),
    /// Count both AMs' calls to the ResourceManager, idle and on a full queue
    Calls {
        #[arg(long, default_value_t = 600)]
        seconds: u64,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut options = Options::parse();
    tools::require_all()?;
    yarnmaster(Profile::Release);
    allow_a_socket_for_each(options.hosts)?;
    let drivers = Drivers::start(Spark::new(&options.spark))?;
    match options.mode.take() {
        None => bursts(&drivers, &options).await,
        Some(Mode::Churn(churn)) => churn::run(&drivers, options.hosts, churn).await,
        Some(Mode::Calls { seconds }) => calls::run(&drivers, Duration::from_secs(seconds)).await,
    }
}

async fn bursts(drivers: &Drivers, options: &Options) -> Result<()> {
    let Options { hosts, rounds, .. } = *options;
    let size = |&count| Size { executors: count as usize, ours: Vec::new(), stock: Vec::new() };
    let mut sizes: Vec<_> = options.executors.iter().map(size).collect();
    if rounds > 1 {
        eprintln!("Warming the driver up");
        burst::run(drivers, Am::Yarnmaster, sizes[0].executors, hosts).await?;
    }
    for round in 1..=rounds {
        for Size { executors, ours, stock } in &mut sizes {
            let mut turns = vec![(Am::Yarnmaster, ours)];
            turns.extend((!options.without_stock).then_some((Am::Stock, stock)));
            // Neither always follows the other's clean-up.
            if round % 2 == 0 {
                turns.reverse();
            }
            for (am, samples) in turns {
                let sample = burst::run(drivers, am, *executors, hosts).await?;
                eprintln!("round {round} of {rounds}, {am:?}, {executors}: {sample:.1?}");
                samples.push(sample);
            }
        }
    }
    if !options.without_stock {
        println!(
            "\nSpark {}, {hosts} hosts, {} cores, {rounds} round(s): median (least to most)",
            options.spark,
            std::thread::available_parallelism()?,
        );
        if cfg!(debug_assertions) {
            println!("The fakes were built without --release, and slow both AMs down.");
        }
        table::print(&sizes);
    }
    Ok(())
}

fn allow_a_socket_for_each(hosts: u32) -> Result<()> {
    let (_, limit) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let needed = u64::from(hosts) + 1000;
    ensure!(needed <= limit, "{hosts} hosts need {needed} open files; `ulimit -Hn` is {limit}");
    Ok(setrlimit(Resource::RLIMIT_NOFILE, limit, limit)?)
}
