//! Options for the JVMs of `spark-submit` that only hand a job over.
//!
//! They live for seconds, and HotSpot's optimizing compiler takes half of their processor time
//! without ever paying it back. A driver's JVM gets none of these.

use std::env;
use std::ffi::OsString;
use std::process::Command;

/// It only prints the next JVM's command line.
const LAUNCHER: &str = "-XX:TieredStopAtLevel=1";

/// A hundred times the usual thresholds. The checksums and ciphers of a large upload still pass them.
const SUBMITTER: &str = "-XX:Tier4InvocationThreshold=500000 -XX:Tier4MinInvocationThreshold=60000 \
    -XX:Tier4CompileThreshold=1500000 -XX:Tier4BackEdgeThreshold=4000000";

pub(super) fn tune(spark_submit: &mut Command, is_cluster_mode: bool) {
    let submitter = is_cluster_mode.then_some(("SPARK_SUBMIT_OPTS", SUBMITTER));
    for (variable, ours) in [("SPARK_LAUNCHER_OPTS", LAUNCHER)].into_iter().chain(submitter) {
        // The user's come last, and win.
        let mut options = OsString::from(ours);
        options.extend(env::var_os(variable).into_iter().flat_map(|own| [" ".into(), own]));
        spark_submit.env(variable, options);
    }
}
