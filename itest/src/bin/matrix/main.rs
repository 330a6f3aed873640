//! Runs one job in both deploy modes on many versions of Hadoop, Spark and Java.

mod cells;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cells::{SITES, Site};
use clap::Parser;
use itest::tools::{self, jdk, output_of};
use itest::{Cluster, ClusterSpec, DeployMode, Hadoop, Jars, Spark, scratch_dir};

const JOB: &str = "Survey";

#[derive(Parser)]
#[command(about = "Runs yarnmaster with many versions of Hadoop, Spark and Java")]
struct Options {
    /// The home folder of a Java 8
    #[arg(long)]
    java8: Option<PathBuf>,
    /// The home folder of a Java 11
    #[arg(long)]
    java11: Option<PathBuf>,
    /// Only the rows with these versions of Hadoop or Spark
    versions: Vec<String>,
}

impl Options {
    /// Spark's version, Java's version and Java's home.
    fn rows(&self, site: &Site) -> Result<Vec<(&'static str, u32, PathBuf)>> {
        let is_chosen = |spark| {
            self.versions.is_empty() || self.versions.iter().any(|v| v == site.hadoop || v == spark)
        };
        let home = |java| match java {
            8 => self.java8.clone().context("this needs --java8"),
            11 => self.java11.clone().context("this needs --java11"),
            _ => Ok(tools::java_home()),
        };
        let chosen = site.sparks.iter().filter(|(spark, _)| is_chosen(*spark));
        chosen.map(|&(spark, java)| Ok((spark, java, home(java)?.canonicalize()?))).collect()
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    tools::require_all()?;
    let plan = SITES.iter().map(|site| Ok((site, options.rows(site)?)));
    let mut plan: Vec<_> = plan.collect::<Result<_>>()?;
    plan.retain(|(_, rows)| !rows.is_empty());
    ensure!(!plan.is_empty(), "the matrix has none of these versions");

    println!("| Hadoop | Scheduler | Spark | Java | Client mode | Cluster mode |");
    println!("|---|---|---|---|---|---|");
    let mut failures = 0;
    for (Site { hadoop, scheduler, .. }, rows) in plan {
        let cluster = (ClusterSpec::default().hadoop(Hadoop::new(hadoop)).nodes(1))
            .set("yarn.resourcemanager.scheduler.class", scheduler.class())
            // A queue cannot be named after a user called root.
            .set("yarn.scheduler.fair.user-as-default-queue", false)
            .start();
        for (version, java, java_home) in rows {
            let spark = Spark::new(version);
            let jar = compile(&spark)?;
            let [client, in_cluster] = [DeployMode::Client, DeployMode::Cluster].map(|mode| {
                let cell = AssertUnwindSafe(|| run(&cluster, &spark, &jar, java, &java_home, mode));
                let passed = panic::catch_unwind(cell).is_ok();
                failures += u32::from(!passed);
                if passed { "passes" } else { "FAILS" }
            });
            println!("| {hadoop} | {scheduler} | {version} | {java} | {client} | {in_cluster} |");
        }
    }
    ensure!(failures == 0, "{failures} cell(s) failed");
    Ok(())
}

fn compile(spark: &Spark) -> Result<PathBuf> {
    let (jars, classes) = (Jars::Spark(spark.clone()), scratch_dir(JOB));
    let source = jars.sources().join(JOB).with_extension("java");
    output_of(jars.javac(&classes).args(["--release", "8"]).arg(source))?;
    let jar = classes.with_extension("jar");
    output_of(jdk("jar").arg("cf").arg(&jar).arg(".").current_dir(classes))?;
    Ok(jar)
}

/// Panics unless the driver's requests, a loss, its replacement and the ending all work.
fn run(cluster: &Cluster, spark: &Spark, jar: &Path, java: u32, home: &Path, mode: DeployMode) {
    let mut app = (cluster.submit(spark).mode(mode).log_as_spark_submit())
        .option("--class", JOB)
        .env("JAVA_HOME", home)
        // In place of the harness's options for sharing classes, which are for its own JDK.
        .env("SPARK_SUBMIT_OPTS", "")
        .conf("spark.yarn.appMasterEnv.JAVA_HOME", home.display())
        .conf("spark.executorEnv.JAVA_HOME", home.display())
        .conf("spark.authenticate", true)
        .conf("spark.dynamicAllocation.enabled", true)
        .conf("spark.dynamicAllocation.shuffleTracking.enabled", true)
        .conf("spark.dynamicAllocation.maxExecutors", 1)
        .conf("spark.executor.instances", 0)
        .start(jar, &[]);
    app.expect_error("Lost executor 1 ");
    app.succeed();
    let result = format!("Spark {} on Java {java}: {{Java {java}=10}}", spark.version());
    assert!(app.driver_stdout().contains(&result), "{result:?} was not printed");
    assert!(app.driver_log().contains("exit status 42"), "the driver got no reason for the loss");
    assert_eq!(app.attempts().len(), 1);
}
