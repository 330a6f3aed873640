//! What is fixed for the allocator's lifetime.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Host, Placement};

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
    /// Resources that are left out of requests where the cluster does not know them.
    pub optional_resources: BTreeSet<String>,
    /// Where executors go when the driver prefers no host. `None` leaves it to the scheduler.
    pub placement: Option<Placement>,
    /// How long the placement is insisted on while it brings no container.
    pub placement_wait: Duration,
    /// How long an executor may take from its launch to reaching the driver.
    pub launch_timeout: Duration,
    /// How long the driver waits for the answer to a question.
    pub driver_patience: Duration,
    /// Whether the driver wants to hear of draining nodes.
    pub report_draining_hosts: bool,
    /// Whether the driver wants to hear of coming preemptions.
    pub report_preemptions: bool,
    /// Whether executors are plain commands, which never report to the driver. One that exits 0 is
    /// then finished, one that is killed for its memory has failed, and the driver is told of every
    /// end.
    pub executors_are_commands: bool,
    /// What the executors mean by their exit codes, as in "it ran out of heap".
    pub exit_code_meanings: BTreeMap<i32, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            idle_interval: Duration::from_secs(3),
            initial_interval: None,
            max_heartbeat_failures: 5,
            max_executor_failures: 3,
            failure_window: None,
            excluded_hosts: BTreeSet::new(),
            exclude_failing_hosts: true,
            max_failures_per_host: 2,
            exclusion_time: Duration::from_secs(3600),
            node_label: None,
            optional_resources: BTreeSet::new(),
            placement: None,
            placement_wait: Duration::from_secs(3),
            launch_timeout: Duration::from_secs(600),
            driver_patience: Duration::from_secs(120),
            report_draining_hosts: false,
            report_preemptions: false,
            executors_are_commands: false,
            exit_code_meanings: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Keeps every timer from firing without pause, and every deadline from overflowing.
    pub(super) fn with_workable_times(mut self) -> Self {
        const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
        let always = [
            &mut self.idle_interval,
            &mut self.exclusion_time,
            &mut self.launch_timeout,
            &mut self.placement_wait,
        ];
        let chosen = self.initial_interval.iter_mut().chain(&mut self.failure_window);
        for time in always.into_iter().chain(chosen) {
            *time = (*time).clamp(Duration::from_millis(1), TEN_YEARS);
        }
        self
    }
}
