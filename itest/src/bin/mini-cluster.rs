//! Keeps the tests' cluster running for use by hand, with yarnmaster installed for plain Spark.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use clap::Parser;
use itest::tools::{self, output_of};
use itest::{ClusterSpec, DeployMode, Hadoop, Profile, Spark, yarnmaster};

#[derive(Parser)]
#[command(about = "Runs HDFS and YARN with Spark and yarnmaster until it is interrupted")]
struct Options {
    /// Where to write, once the cluster is up, the variables that a client's shell needs
    #[arg(required_unless_present = "fetch")]
    environment: Option<PathBuf>,
    /// Only fetch Spark and Hadoop into the cache
    #[arg(long, conflicts_with = "environment")]
    fetch: bool,
    /// The address that the ResourceManager listens on. It asks for no password
    #[arg(long, default_value = "127.0.0.1")]
    bind: String,
    /// Spark's version
    #[arg(long, default_value_t = Spark::v4().version().to_owned())]
    spark: String,
}

fn main() -> Result<()> {
    let options = Options::parse();
    tools::require_all()?;
    let spark = Spark::new(&options.spark);
    let spark_programs = spark.home().join("bin");
    Hadoop::default().jars();
    let Some(path) = options.environment else { return Ok(()) };
    let mut environment = File::create(&path).with_context(|| format!("creating {path:?}"))?;
    let binary = yarnmaster(Profile::Release);
    let cluster =
        ClusterSpec::default().set("yarn.resourcemanager.bind-host", options.bind).start();

    // A submission in cluster mode has none of the options with which tests share classes.
    let submission = cluster.submit(&spark).mode(DeployMode::Cluster);
    let template = submission.default_conf("spark.master", "yarn").command();
    let variables: BTreeMap<_, _> = (template.get_envs())
        .filter_map(|(name, value)| Some((name.to_str()?, value?.to_str()?)))
        .collect();
    let mut install = Command::new(binary);
    let lines = output_of(install.args(["install", "hdfs:///apps/yarnmaster"]).envs(&variables))?;
    let defaults = Path::new(variables["SPARK_CONF_DIR"]).join("spark-defaults.conf");
    fs::write(&defaults, fs::read_to_string(&defaults)? + &lines)?;

    let export = |(name, value): (&&str, &&str)| format!("export {name}={}\n", quoted(value));
    let mut script: String = variables.iter().map(export).collect();
    script += &format!("export PATH={}:$PATH\n", quoted(&spark_programs.to_string_lossy()));
    environment.write_all(script.as_bytes())?;
    println!("The ResourceManager is at {}. Logs are in {:?}", cluster.rm_url(), cluster.dir());
    println!("To use the cluster: . {}", path.display());
    loop {
        thread::park();
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
