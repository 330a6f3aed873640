//! Eight short applications at once, each with one executor and one job.

use anyhow::Result;
use itest::Am;
use itest::comparison::{Comparison, Rounds};

use crate::stopwatch::{self, between};
use crate::{Bench, MASTERS, start};

const APPLICATIONS: usize = 8;

pub fn compare(bench: &Bench<'_>) -> Result<Comparison> {
    if bench.is_cold {
        start::measure(bench, bench.submit(Am::Yarnmaster))?;
    }
    let rounds = Rounds { warm_up: 0, ..bench.rounds(2) };
    Comparison::run("Eight applications at once", &MASTERS[..2], rounds, |&am| {
        let (started, cpu_before) = (stopwatch::now(), stopwatch::machine_cpu_time());
        let submit = |_| {
            let mut app = bench.submit(am).conf("spark.executor.instances", 1).start_interactive();
            app.tell("shuffle 1000");
            app.tell("stop 0");
            app
        };
        let mut apps: [_; APPLICATIONS] = std::array::from_fn(submit);
        let ended = apps.iter().map(stopwatch::ended_at).fold(0.0, f64::max);
        let cpu = stopwatch::machine_cpu_time() - cpu_before;
        let mut failed = 0.0;
        for app in &mut apps {
            // Spark's AM can lose a race with the driver's UI, which kills the driver.
            if am == Am::Stock {
                app.expect_any_errors();
            }
            failed += f64::from(u8::from(!app.finish().status.success()));
        }
        Ok(vec![
            ("Until all are done (s)", between(started, ended) / 1000.0),
            ("Whole machine's CPU (s)", cpu / 1000.0),
            ("Applications that failed", failed),
        ])
    })
}
