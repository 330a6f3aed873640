//! Eight short applications at once, each with one executor and one job.

use anyhow::Result;
use itest::comparison::Comparison;

use crate::stopwatch::{self, between};
use crate::{Bench, MASTERS};

const APPLICATIONS: usize = 8;

pub fn compare(bench: &Bench<'_>) -> Result<Comparison> {
    Comparison::run("Eight applications at once", &MASTERS, bench.rounds(2), |&am| {
        let (started, cpu_before) = (stopwatch::now(), stopwatch::machine_cpu_time());
        let start = |_| {
            let mut app = bench.submit(am).conf("spark.executor.instances", 1).start_interactive();
            app.tell("shuffle 1000");
            app.tell("stop 0");
            app
        };
        let mut apps: [_; APPLICATIONS] = std::array::from_fn(start);
        let ended = apps.iter().map(stopwatch::ended_at).fold(0.0, f64::max);
        let cpu = stopwatch::machine_cpu_time() - cpu_before;
        for app in &mut apps {
            app.succeed();
        }
        Ok(vec![
            ("Until all are done (s)", between(started, ended) / 1000.0),
            ("Whole machine's CPU (s)", cpu / 1000.0),
        ])
    })
}
