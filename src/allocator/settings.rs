//! What is fixed for the allocator's lifetime.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Host;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Time between heartbeats when nothing is awaited.
    pub idle_interval: Duration,
    /// The first wait after a request, if the user chose one. It doubles up to `idle_interval`.
    pub initial_interval: Option<Duration>,
    /// Heartbeat errors in a row that end the attempt.
    pub max_heartbeat_failures: u32,
    /// Executor failures that end the attempt.
    pub max_executor_failures: u32,
    /// How long an executor failure counts; `None` is for ever.
    pub failure_window: Option<Duration>,
    /// Hosts that are never used.
    pub excluded_hosts: BTreeSet<Host>,
    /// Whether hosts on which executors keep failing are excluded.
    pub exclude_failing_hosts: bool,
    /// A host is excluded once its failures exceed this.
    pub max_failures_per_host: u32,
    pub exclusion_time: Duration,
    pub node_label: Option<String>,
    /// How long an executor may take from its launch to reaching the driver.
    pub launch_timeout: Duration,
    /// How long the driver waits for the answer to a question.
    pub driver_patience: Duration,
    /// Whether the driver wants to hear of draining nodes.
    pub report_draining_hosts: bool,
    /// Whether the driver wants to hear of coming preemptions.
    pub report_preemptions: bool,
}
