//! Runs one small job through yarnmaster and through Spark's AM in turn, on one real cluster with
//! Hadoop's and Spark's default settings, and compares them.

mod measure;
mod table;

use anyhow::Result;
use clap::Parser;
use itest::{Am, DeployMode, Profile, Spark, tools, yarnmaster};

#[derive(Parser)]
#[command(about = "Measures yarnmaster beside Spark's ApplicationMaster")]
struct Options {
    /// Measured applications per AM
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Applications per AM before those, while the daemons warm up
    #[arg(long, default_value_t = 2)]
    warm_up: u32,
    #[arg(long, value_enum, default_value_t = DeployMode::Client)]
    deploy_mode: DeployMode,
    /// Spark's version
    #[arg(long, default_value_t = Spark::v4().version().to_owned())]
    spark: String,
}

fn main() -> Result<()> {
    let options = Options::parse();
    tools::require_all()?;
    let spark = Spark::new(&options.spark);
    yarnmaster(Profile::Release);
    let cluster = measure::start_cluster();

    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    let all_rounds = options.warm_up + options.rounds;
    for round in 0..all_rounds {
        let mut turns = [(Am::Yarnmaster, &mut ours), (Am::Stock, &mut stock)];
        // Neither always follows the other's clean-up.
        turns.rotate_left(round as usize % 2);
        for (am, samples) in turns {
            let sample = measure::run(&cluster, &spark, am, options.deploy_mode)?;
            eprintln!("round {} of {all_rounds}, {am:?}: {sample:.1?}", round + 1);
            if round >= options.warm_up {
                samples.push(sample);
            }
        }
    }

    println!(
        "\nSpark {}, Hadoop {}, {:?} mode, {} cores, {} round(s): median (least to most)\n",
        spark.version(),
        itest::Hadoop::default().version(),
        options.deploy_mode,
        std::thread::available_parallelism()?,
        options.rounds,
    );
    table::print(&ours, &stock);
    Ok(())
}
