//! The scaling policy against Spark's own manager, from the jars of both Spark lines.
//!
//! `java/spark/RecordTargets.java` records loads and the manager's decisions. Given the same loads,
//! the policy must make the same decisions in the same tenth of a second.

mod cases;
mod replay;

use std::io::{Seek, Write};
use std::time::Duration;

use cases::Case;
use itest::tools::output_of;
use itest::{JavaProgram, Spark, on_both_spark_lines};
use replay::{Recorded, replay};
use yarnmaster::allocator::scaling::Settings;

const TICKS: u32 = 900;

on_both_spark_lines!(the_policy_decides_as_sparks_manager_does);

fn the_policy_decides_as_sparks_manager_does(spark: &Spark) {
    let cases: Vec<_> = cases::by_hand().into_iter().chain((0..100).map(cases::random)).collect();
    let recordings = record(spark, &cases);
    assert_eq!(recordings.lines().count(), cases.len());
    let mut decisions = 0;
    for (case, recording) in cases.iter().zip(recordings.lines()) {
        let events: Vec<_> = recording.split_terminator(';').map(Recorded::parse).collect();
        let sparks: Vec<_> = events.iter().filter_map(Recorded::decision).collect();
        assert_eq!(replay(&case.settings, &events), sparks, "{case:?}\n{recording}");

        // Two sides that both did nothing would agree as well.
        let targets = events.iter().filter(|event| event.what == "target");
        let targets: Vec<u32> = targets.map(|event| event.number(0)).collect();
        let releases = events.iter().filter(|event| event.what == "release");
        let releases: Vec<u32> = releases.map(|event| event.tick).collect();
        if let Some(expected) = case.expected {
            assert_eq!((&targets[..], &releases[..]), expected, "{}\n{recording}", case.name);
        }
        decisions += sparks.len();
    }
    assert!(decisions > 10 * cases.len(), "only {decisions} decisions were compared");
}

/// One line for each case.
fn record(spark: &Spark, cases: &[Case]) -> String {
    let mut input = tempfile::tempfile().unwrap();
    for Case { settings, orders, .. } in cases {
        writeln!(input, "{TICKS}; {}; {orders}", in_sparks_words(settings)).unwrap();
    }
    input.rewind().unwrap();
    output_of(JavaProgram::spark(spark, "RecordTargets").command().stdin(input)).unwrap()
}

/// A default is left unsaid, so that the defaults are compared too.
fn in_sparks_words(settings: &Settings) -> String {
    let words = |settings: &Settings| {
        let seconds = |time: Duration| format!("{}s", time.as_secs());
        let dynamic = [
            ("minExecutors", settings.min_executors.to_string()),
            ("maxExecutors", settings.max_executors.to_string()),
            ("initialExecutors", settings.initial_executors.to_string()),
            ("executorAllocationRatio", settings.allocation_ratio.to_string()),
            ("schedulerBacklogTimeout", seconds(settings.backlog_timeout)),
            ("executorIdleTimeout", seconds(settings.idle_timeout)),
            ("cachedExecutorIdleTimeout", settings.cached_idle_timeout.map_or("".into(), seconds)),
        ];
        dynamic.map(|(name, value)| format!("spark.dynamicAllocation.{name}={value}"))
    };
    let defaults = words(&Settings::default());
    let mut said: Vec<_> = words(settings).into_iter().filter(|w| !defaults.contains(w)).collect();
    let sustained = settings.sustained_backlog_timeout;
    if sustained != settings.backlog_timeout {
        let name = "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout";
        said.push(format!("{name}={}s", sustained.as_secs()));
    }
    said.push(format!("spark.executor.instances={}", settings.requested_executors));
    said.push(format!("spark.executor.cores={}", settings.task_slots));
    said.join(" ")
}
