//! How long `yarnmaster status` takes, from its start to its exit.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use itest::comparison::{Comparison, Rounds};
use itest::tools::output_of;
use itest::{Profile, Run, yarnmaster};
use yarnmaster::control::record::{STATUS_FILE, View, sample};

use super::Bench;

/// A master with nothing to do leaves its status alone, so a made-up one can take its place.
pub fn compare(bench: &Bench<'_>) -> Result<Comparison> {
    let command = |arguments: &[&str]| {
        let mut command = Command::new(yarnmaster(Profile::Release));
        command.args(arguments).envs(bench.cluster.client_environment());
        command
    };
    let run = Run::start(bench.cluster, &command(&["run", "--", "sleep", "3600"]));
    let id = run.id();
    let status = || output_of(&mut command(&["status", &id]));
    run.wait_for("the executor", || status().ok().filter(|it| it.contains("Nothing is waited")));
    let file = run.masters().remove(0).log_dir.join(STATUS_FILE);

    let contenders = [("3 executors", 3), ("10,000 executors", 10_000)];
    let contenders = contenders.map(|(name, executors)| {
        let mut view = View::default();
        sample::entries(executors).into_iter().for_each(|entry| view.apply(entry));
        (name, view.summary().to_bytes())
    });
    let rounds = Rounds { warm_up: 3, ..bench.rounds(30) };
    Comparison::run("Status of a running application", &contenders, rounds, |summary| {
        fs::write(&file, summary)?;
        let started = Instant::now();
        let text = status()?;
        let time = started.elapsed();
        ensure!(text.contains("worker-"), "the made-up status was not shown: {text}");
        Ok(vec![("`yarnmaster status` (ms)", time.as_secs_f64() * 1000.0)])
    })
}
