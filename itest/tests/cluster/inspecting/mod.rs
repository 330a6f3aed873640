//! `status`, `logs` and `report`, given only an application's id.

mod aggregated;
mod kept;

use std::process::{Command, Output};

use itest::Cluster;
use serde_json::Value;

/// What a command that must succeed prints.
#[track_caller]
pub fn printed(mut command: Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{:?}: {status}\n{stdout}\n{stderr}", command.get_args());
    stdout
}

/// The message of a command that must fail, and print nothing else.
#[track_caller]
pub fn refusal(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
pub fn json(command: Command) -> Value {
    serde_json::from_str(&printed(command)).unwrap()
}

#[track_caller]
pub fn status(cluster: &Cluster, id: &str) -> Value {
    json(cluster.yarnmaster(["status", id, "--json"]))
}

pub fn running(status: &Value) -> &Value {
    &status["summary"]["profiles"][0]["running"]
}

#[track_caller]
pub fn check_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}
