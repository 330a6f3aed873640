//! Measures yarnmaster beside the masters that it replaces, in turn on one real cluster.

mod chart;
mod command;
mod crowd;
mod levers;
mod start;
mod status;
mod stopwatch;
mod supply;

use std::cell::LazyCell;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use itest::comparison::{Comparison, Rounds};
use itest::{Am, Cluster, DeployMode, Hadoop, Profile, Spark, Submission, tools, yarnmaster};

const MASTERS: [(&str, Am); 3] =
    [("yarnmaster", Am::Yarnmaster), ("Spark's AM", Am::Stock), ("Unmanaged AM", Am::Unmanaged)];

#[derive(Parser)]
#[command(about = "Measures yarnmaster beside Spark's ApplicationMaster")]
struct Options {
    /// What to measure [default: all]
    scenarios: Vec<Scenario>,
    /// Measured runs of each contender [default: by scenario]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Spark's version
    #[arg(long, default_value_t = Spark::v4().version().to_owned())]
    spark: String,
    /// Where to draw the chart, when the scenarios include client and replacement
    #[arg(long, default_value = "target/benchmark.svg")]
    chart: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Scenario {
    /// One small job in client mode, phase by phase
    Client,
    /// The same with spark.authenticate
    ClientAuthenticated,
    /// One small job in cluster mode
    Cluster,
    /// The same with spark.authenticate
    ClusterAuthenticated,
    /// A killed executor's replacement
    Replacement,
    /// Eight short applications at once
    Crowd,
    /// What else would change the client-mode start
    Levers,
    /// One more executor, and a hundred more, with asynchronous scheduling
    Growth,
    /// `yarnmaster status`, with 3 executors and with 10,000
    Status,
    /// One plain command, beside Hadoop's distributed shell
    Command,
}

/// What every scenario is given.
struct Bench<'a> {
    cluster: &'a Cluster,
    spark: &'a Spark,
    chosen_rounds: Option<u16>,
    /// Whether the cluster has yet to run an application.
    is_cold: bool,
}

impl<'a> Bench<'a> {
    fn submit(&self, am: Am) -> Submission<'a> {
        self.cluster.submit(self.spark).am(am).profile(Profile::Release)
    }

    fn rounds(&self, usual: u16) -> Rounds {
        let measured = self.chosen_rounds.unwrap_or(usual).into();
        Rounds { warm_up: self.is_cold.into(), measured }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    tools::require_all()?;
    let spark = Spark::new(&options.spark);
    yarnmaster(Profile::Release);
    let is_chosen = |it: &&Scenario| options.scenarios.is_empty() || options.scenarios.contains(it);
    println!(
        "Spark {}, Hadoop {}, {} cores. Median (least to most); ratio [90% interval].\n",
        spark.version(),
        Hadoop::default().version(),
        std::thread::available_parallelism()?,
    );

    let usual = LazyCell::new(|| stopwatch::cluster().start());
    let mut results: Vec<(Scenario, Comparison)> = Vec::new();
    for &scenario in Scenario::value_variants().iter().filter(is_chosen) {
        let own = match scenario {
            Scenario::Growth => Some(supply::asynchronous_cluster().start()),
            Scenario::Command => Some(command::cluster().start()),
            _ => None,
        };
        let bench = Bench {
            cluster: own.as_ref().unwrap_or_else(|| &usual),
            spark: &spark,
            chosen_rounds: options.rounds,
            is_cold: own.is_some() || results.is_empty(),
        };
        let comparison = match scenario {
            Scenario::Client => start::compare(&bench, DeployMode::Client, false),
            Scenario::ClientAuthenticated => start::compare(&bench, DeployMode::Client, true),
            Scenario::Cluster => start::compare(&bench, DeployMode::Cluster, false),
            Scenario::ClusterAuthenticated => start::compare(&bench, DeployMode::Cluster, true),
            Scenario::Replacement => supply::replacement(&bench),
            Scenario::Crowd => crowd::compare(&bench),
            Scenario::Levers => levers::compare(&bench),
            Scenario::Status => status::compare(&bench),
            Scenario::Growth => supply::growth(&bench),
            Scenario::Command => command::compare(&bench),
        }?;
        println!("{comparison}");
        results.push((scenario, comparison));
    }

    let of = |wanted| results.iter().find(|(scenario, _)| *scenario == wanted).map(|(_, it)| it);
    if let Some((start, replacement)) = of(Scenario::Client).zip(of(Scenario::Replacement)) {
        fs::write(&options.chart, chart::draw(start, replacement))?;
        println!("The chart is in {}", options.chart.display());
    }
    Ok(())
}
