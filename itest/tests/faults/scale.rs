//! Keeps the scale benchmark working, with tiny numbers. No figure is judged here.

use std::process::Command;

use itest::tools::output_of;
use itest::{Profile, yarnmaster};

fn scale(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scale"));
    command.env("ITEST_YARNMASTER", yarnmaster(Profile::Dev)).args(arguments.split(' '));
    output_of(&mut command).unwrap_or_else(|error| panic!("{error:#}"))
}

/// The benchmark fails unless each master launches and releases just the executors asked for.
#[test]
fn both_masters_launch_and_release_executors_on_the_fake_cluster() {
    let table = scale("--executors 30 --hosts 20 --rounds 1");
    assert!(table.contains("| 30 executors | Spark's AM | yarnmaster |"), "{table}");
}

#[test]
fn every_executor_is_replaced_under_churn() {
    let report = scale("churn --seconds 2 --executors 30 --hosts 50");
    assert!(report.contains("All 30 executors run."), "{report}");
}
