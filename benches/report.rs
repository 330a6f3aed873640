//! Times `yarnmaster report` from a record's bytes to a file, for 10,000 executors.

use std::time::Instant;

use yarnmaster::control::record::{View, sample as records};
use yarnmaster::control::report::sample::report;

const RUNS: usize = 11;

fn main() {
    let record = records::record(&records::entries(10_000));
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = |_| {
        let start = Instant::now();
        std::fs::write(&file, report(vec![View::parse(&record).unwrap()]).to_html()).unwrap();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(run).collect();
    times.sort();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    println!(
        "10,000 executors: median {:.0?}, longest {:.0?}; a record of {:.1} MB, a page of {:.1} MB",
        times[RUNS / 2],
        times[RUNS - 1],
        megabytes(record.len() as u64),
        megabytes(file.as_file().metadata().unwrap().len()),
    );
}
