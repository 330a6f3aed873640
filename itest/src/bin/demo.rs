//! Starts a real cluster on loopback, runs a Spark job through yarnmaster, and shows what happened.

use anyhow::Result;
use clap::Parser;
use itest::{ClusterSpec, DeployMode, Profile, Spark, tools, yarnmaster};

#[derive(Parser)]
#[command(about = "Runs a Spark job through yarnmaster on a local YARN cluster")]
struct Options {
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
    println!("Building yarnmaster");
    yarnmaster(Profile::Release);

    println!("Starting HDFS, a ResourceManager and three NodeManagers");
    let cluster = ClusterSpec::default().start();
    println!("The ResourceManager is at {}", cluster.rm_url());

    println!("Running `yarnmaster submit` with Spark {}", spark.version());
    let mut app = cluster
        .submit(&spark)
        .mode(options.deploy_mode)
        .profile(Profile::Release)
        .conf("spark.executor.instances", 2)
        .start_interactive();
    app.wait_for_executors(2);
    let sums = app.ask("shuffle 1000");
    let outcome = app.succeed();

    println!("\nThe ApplicationMaster's log:\n\n{}", app.am_log());
    println!("The sums of 1 to 1000, grouped by remainder modulo 3: {sums}");
    println!("{} {}. All logs are in {:?}", app.id(), outcome.report.final_status, cluster.dir());
    Ok(())
}
