//! Real Hadoop and Spark on loopback: the harness behind the tests, the demo and the benchmark.
//!
//! What a test calls panics with a message that names the cause, so tests need no `Result`.

mod app;
mod browser;
pub mod cache;
mod cluster;
pub mod comparison;
mod distribution;
pub mod fake;
pub mod http;
mod java;
mod jvm;
pub mod link;
pub mod logs;
mod process;
mod procfs;
mod product;
mod r;
mod s3;
mod scratch;
pub mod tools;
mod wait;

use std::path::{Path, PathBuf};

pub use app::{Am, App, Container, DeployMode, Launch, Outcome, Run, ScriptExecutor, Submission};
pub use browser::Browser;
pub use cluster::{Attempt, Cluster, ClusterSpec, Daemon, Login, Port, Report, Tuning};
pub use distribution::{Hadoop, Spark};
pub use java::{Jars, JavaProgram};
pub use jvm::{class_names, tool_options, write_hosts};
pub use nix::sys::signal::Signal;
pub use process::Process;
pub use procfs::{Descendant, TcpSocket};
pub use product::{Profile, yarnmaster};
pub use r::{RInstallation, r_installation};
pub use s3::{S3Server, s3a_jars};
pub use scratch::scratch_dir;
pub use wait::{wait_for, wait_until};

/// Makes two tests, `NAME::spark3` and `NAME::spark4`, of each `fn NAME(spark: &Spark)`.
#[macro_export]
macro_rules! on_both_spark_lines {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn spark3() {
                super::$name(&$crate::Spark::v3());
            }

            #[test]
            fn spark4() {
                super::$name(&$crate::Spark::v4());
            }
        }
    )+};
}

/// The path of a file in the `itest` package.
pub fn source_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("itest is in a workspace")
}

/// The `name=value` lines of one of the settings files in `assets/`.
fn properties(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='))
}

/// Unwraps a step of the harness, printing the whole chain of causes if it failed.
#[track_caller]
fn must<T>(result: anyhow::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
