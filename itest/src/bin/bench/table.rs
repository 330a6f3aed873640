//! The results as a Markdown table.

use std::fmt;

use crate::measure::Sample;

type Measure = (&'static str, fn(&Sample) -> f64);

const MEASURES: [Measure; 5] = [
    ("AM process start to registered (ms)", |sample| sample.start_to_registered_ms),
    ("AM peak memory (MiB)", |sample| sample.peak_memory_mib),
    ("AM CPU (ms)", |sample| sample.cpu_ms),
    ("Accepted to first executor launched (ms)", |sample| sample.accepted_to_executor_ms),
    ("Submit to first job done (ms)", |sample| sample.submit_to_job_done_ms),
];

pub fn print(ours: &[Sample], stock: &[Sample]) {
    println!("| Measure | Spark's AM | yarnmaster | Ratio |\n|---|---|---|---|");
    for (name, value) in MEASURES {
        let [ours, stock] = [ours, stock].map(|samples| Spread::of(samples.iter().map(value)));
        println!("| {name} | {stock} | {ours} | {:.2} |", stock.median / ours.median);
    }
    let requests: Vec<_> = ours.iter().filter_map(|sample| sample.first_request.as_ref()).collect();
    if !requests.is_empty() {
        let sent = Spread::of(requests.iter().map(|request| request.after_context_ms));
        let granted = Spread::of(requests.iter().map(|request| request.until_granted_ms));
        println!("| SparkContext to first request (ms) | | {sent} | |");
        println!("| First request to both executors granted (ms) | | {granted} | |");
    }
}

struct Spread {
    least: f64,
    median: f64,
    most: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = values.collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let median = f64::midpoint(sorted[last / 2], sorted[last.div_ceil(2)]);
        Self { least: sorted[0], median, most: sorted[last] }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { least, median, most } = self;
        let decimals = usize::from(*median < 100.0);
        write!(f, "{median:.decimals$} ({least:.decimals$} to {most:.decimals$})")
    }
}
