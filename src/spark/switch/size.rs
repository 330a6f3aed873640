//! The size of the master's container in client mode. In cluster mode Spark ignores these settings.

use super::Settings;
use crate::hadoop::{Configuration, Staging};
use crate::spark::conf::{ByteUnit, SparkConf};

const MEMORY: &str = "spark.yarn.am.memory";
const OVERHEAD: &str = "spark.yarn.am.memoryOverhead";

/// In MiB, as the next three. Holds the master with [`MOST_EXECUTORS`].
const BASE: u64 = 64;
const UNBOUNDED_EXECUTORS: u64 = 64;
/// A script needs little memory, but each of its processes may map a locale archive of 100 to
/// 200 MiB, which YARN's virtual memory check counts.
const RACK_SCRIPT: u64 = 128;
const SPARKS_HEAP: u64 = 512;

const MOST_EXECUTORS: u32 = 10_000;

/// A size that has been chosen stays, and so does Spark's if no small one is known to be safe.
///
/// All of it is asked for as heap, of which yarnmaster has none. So a size set later, in code,
/// is the container's size or adds to it, and a JVM that runs here after all has a heap to work in.
pub(super) fn smallest(conf: &SparkConf, hadoop: &Configuration) -> Settings {
    let installed = installed(conf);
    let is_set = [MEMORY, OVERHEAD].iter().any(|key| conf.raw(key).is_some());
    match needed(conf, hadoop) {
        _ if is_set && installed.is_none() => Settings::new(),
        Some(needed) => {
            let mebibytes = needed.max(installed.unwrap_or(0));
            vec![(MEMORY, format!("{mebibytes}m")), (OVERHEAD, "0".into())]
        }
        None => restored(conf),
    }
}

/// Spark's defaults, in place of a size that `install` printed.
pub(super) fn restored(conf: &SparkConf) -> Settings {
    let defaults = |_| vec![(MEMORY, format!("{SPARKS_HEAP}m")), (OVERHEAD, "384m".into())];
    installed(conf).map(defaults).unwrap_or_default()
}

/// A size that has no room for a JVM comes from `install`, and may be too small for this job.
fn installed(conf: &SparkConf) -> Option<u64> {
    let memory = conf.reader().size(MEMORY, ByteUnit::Mebibytes)?;
    (conf.raw(OVERHEAD) == Some("0") && memory < SPARKS_HEAP).then_some(memory)
}

fn needed(conf: &SparkConf, hadoop: &Configuration) -> Option<u64> {
    let reader = conf.reader();
    // Without the setting it is in the user's home folder.
    let staging = reader.text("spark.yarn.stagingDir").unwrap_or_else(|| "/user".into());
    let stages_through_a_jvm = !Staging::is_native(&staging, hadoop);

    let is_dynamic = reader.is_on("spark.dynamicAllocation.enabled");
    let limit = reader.count("spark.dynamicAllocation.maxExecutors").filter(|_| is_dynamic);
    let executors = limit.max(reader.count("spark.executor.instances")).unwrap_or(0);
    if stages_through_a_jvm || executors > MOST_EXECUTORS {
        return None;
    }

    let script = hadoop.get("net.topology.script.file.name").ok()?;
    let extras = [
        (is_dynamic && limit.is_none(), UNBOUNDED_EXECUTORS),
        (script.is_some_and(|path| !path.is_empty()), RACK_SCRIPT),
    ];
    Some(BASE + extras.iter().filter(|(applies, _)| *applies).map(|(_, more)| more).sum::<u64>())
}
