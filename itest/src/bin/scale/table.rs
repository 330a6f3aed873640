//! The results of the bursts as Markdown tables.

use itest::comparison::{median, rounded, spread};

use crate::burst::Sample;

/// How far above the growth in executors a cost may grow and still count as linear.
const LINEAR_WITHIN: f64 = 1.2;

/// The samples for one number of executors.
pub struct Size {
    pub executors: usize,
    pub ours: Vec<Sample>,
    pub stock: Vec<Sample>,
}

type Value = fn(&Sample) -> f64;

enum Goal {
    None,
    /// A rate: this many times stock's.
    TimesStock(f64),
    AtMost(f64),
    Linear,
}

const MEASURES: [(&str, Value, Goal); 13] = [
    ("Launches per second", |it| it.launches_per_second, Goal::TimesStock(2.0)),
    ("Request to last launch (ms)", |it| it.request_to_last_launch_ms, Goal::None),
    ("Fakes busy meanwhile (%)", |it| it.fakes_busy_percent, Goal::None),
    ("Answer at rest, p99 (ms)", |it| it.answers_at_rest.p99, Goal::None),
    ("Answer in the release, median (ms)", |it| it.answers_in_release.median, Goal::None),
    ("Answer in the release, p99 (ms)", |it| it.answers_in_release.p99, Goal::AtMost(5.0)),
    ("Answer in the release, longest (ms)", |it| it.answers_in_release.longest, Goal::None),
    ("Answer about a loss, p99 (ms)", |it| it.loss_answers.p99, Goal::AtMost(5.0)),
    ("Answer to the kill itself (ms)", |it| it.kill_answer_ms, Goal::None),
    ("Driver's CPU for the release (ms)", |it| it.drivers_release_cpu_ms, Goal::None),
    ("AM CPU for the launches (ms)", |it| it.launch_cpu_ms, Goal::Linear),
    ("AM CPU for the release (ms)", |it| it.release_cpu_ms, Goal::Linear),
    ("AM peak memory (MiB)", |it| it.peak_memory_mib, Goal::Linear),
];

pub fn print(sizes: &[Size]) {
    for size in sizes {
        println!("\n| {} executors | Spark's AM | yarnmaster | Ratio | Goal |", size.executors);
        println!("|---|---|---|---|---|");
        for (name, value, goal) in MEASURES {
            let (ours, stock) = (values(&size.ours, value), values(&size.stock, value));
            let cells = format!("{} | {}", spread(&stock), spread(&ours));
            let (ours, stock) = (median(ours), median(stock));
            let (ratio, verdict) = match goal {
                Goal::TimesStock(times) => {
                    (ours / stock, verdict(format!("{times}x"), ours >= times * stock))
                }
                Goal::AtMost(limit) => {
                    (stock / ours, verdict(format!("{limit} ms"), ours <= limit))
                }
                Goal::None | Goal::Linear => (stock / ours, String::new()),
            };
            println!("| {name} | {cells} | {} | {verdict} |", rounded(ratio));
        }
    }
    if let [small, .., large] = sizes {
        print_growth(small, large);
    }
}

fn print_growth(small: &Size, large: &Size) {
    let (from, to) = (small.executors, large.executors);
    println!("\n| Growth from {from} to {to} executors | Spark's AM | yarnmaster | Goal |");
    println!("|---|---|---|---|");
    for (name, value, _) in MEASURES.iter().filter(|(_, _, goal)| matches!(goal, Goal::Linear)) {
        let growth = |from, to| median(values(to, *value)) / median(values(from, *value));
        let (ours, stock) = (growth(&small.ours, &large.ours), growth(&small.stock, &large.stock));
        let verdict = verdict("linear".into(), ours <= LINEAR_WITHIN * to as f64 / from as f64);
        println!("| {name} | {stock:.1}x | {ours:.1}x | {verdict} |");
    }
}

fn values(samples: &[Sample], value: Value) -> Vec<f64> {
    samples.iter().map(value).collect()
}

pub fn verdict(goal: String, is_met: bool) -> String {
    format!("{goal}: {}", if is_met { "met" } else { "**missed**" })
}
