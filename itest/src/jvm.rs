//! Options that make the many short-lived JVMs of a test run cheap.

use std::path::Path;

use crate::Tuning;

/// `JAVA_TOOL_OPTIONS` for every JVM of a cluster. Options on a command line win over these.
pub fn tool_options(tuning: Tuning, hosts: &Path) -> String {
    // With a hosts file of its own a JVM never asks DNS, such as for the name of a node's address.
    let loopback_only = format!("-Djdk.net.hosts.file={}", hosts.display());
    match tuning {
        Tuning::Defaults => loopback_only,
        // The first option picks the serial collector without forbidding another. The two sizes
        // keep the address space within YARN's virtual memory check.
        Tuning::Quick => format!(
            "{loopback_only} -XX:+NeverActAsServerClassMachine -XX:TieredStopAtLevel=1 \
             -XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m -XX:-UsePerfData"
        ),
    }
}
