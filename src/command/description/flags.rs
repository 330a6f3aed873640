//! What can be said of an application, by a flag or by the TOML key of the same name.
//!
//! Values stay text here, so that one pass can check them all and report every mistake.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

const DRIVER: &str = "Driver";
const DYNAMIC: &str = "Dynamic allocation";
const FAILURES: &str = "Failures";
const MONITORING: &str = "Monitoring";

#[derive(Args, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(allow_negative_numbers = true)]
pub struct Flags {
    /// A TOML file whose keys are the names of these flags; flags win
    #[arg(long, short = 'c', value_name = "FILE")]
    #[serde(skip)]
    pub config: Option<PathBuf>,
    /// The program that each executor runs, and its arguments; no shell reads them
    #[arg(last = true)]
    #[serde(skip)]
    pub command: Vec<OsString>,

    /// How many executors to run [default: 1, or 0 with a driver]
    #[arg(long, short = 'n', value_name = "N")]
    executors: Option<String>,
    /// Each executor's memory, such as 512m or 4g [default: 1g]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    /// Each executor's cores [default: 1]
    #[arg(long, value_name = "N")]
    cores: Option<String>,
    /// Each executor's share of another YARN resource, such as yarn.io/gpu=1; may be repeated
    #[arg(long = "resource", value_name = "NAME=AMOUNT")]
    resources: Vec<String>,
    /// A variable for the executors and the driver; may be repeated
    #[arg(long, short = 'e', value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A local or hdfs: file for their working directory; may be repeated
    #[arg(long = "file", value_name = "PATH[#NAME]")]
    files: Vec<String>,
    /// A zip, jar, tar, tar.gz or tgz file to unpack there, as a folder; may be repeated
    #[arg(long = "archive", value_name = "PATH[#NAME]")]
    archives: Vec<String>,
    /// The application's name [default: the program's]
    #[arg(long)]
    name: Option<String>,
    /// The YARN queue [default: the cluster's choice]
    #[arg(long)]
    queue: Option<String>,
    /// The node label of the executors
    #[arg(long)]
    label: Option<String>,
    /// Whether executors spread across nodes or pack onto few [default: spread]
    #[arg(long, value_name = "spread|pack")]
    placement: Option<String>,
    /// How long the placement is insisted on while it brings no container [default: 3s]
    #[arg(long, value_name = "TIME")]
    placement_wait: Option<String>,
    /// Who else may see the application and its logs: users, a blank, groups
    #[arg(long, value_name = "ACL")]
    view_acl: Option<String>,
    /// Who else may kill it
    #[arg(long, value_name = "ACL")]
    modify_acl: Option<String>,
    /// Print the application's id and return once it is submitted
    #[arg(long, short = 'd', value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    detach: Option<String>,

    /// The executor failure that ends the application [default: twice the executors, at least 3]
    #[arg(long, value_name = "N", help_heading = FAILURES)]
    max_failures: Option<String>,
    /// How often the master may be started [default: the cluster's, usually 2]
    #[arg(long, value_name = "N", help_heading = FAILURES)]
    max_attempts: Option<String>,
    /// How long a failure counts toward either limit, such as 1h [default: for ever]
    #[arg(long, value_name = "TIME", help_heading = FAILURES)]
    failure_window: Option<String>,

    /// How much the master logs [default: info]
    #[arg(long, value_name = "error|warn|info|debug", help_heading = MONITORING)]
    log_level: Option<String>,
    /// The form of its lines [default: text]
    #[arg(long, value_name = "text|json", help_heading = MONITORING)]
    log_format: Option<String>,
    /// Serve metrics on this port, a free one of a range, or any if 0; the file's metrics-token guards it
    #[arg(long, value_name = "PORT[-PORT]", help_heading = MONITORING)]
    metrics_port: Option<String>,

    /// A line for bash that runs the driver beside the master
    #[arg(long, value_name = "COMMAND", help_heading = DRIVER)]
    driver: Option<String>,
    /// That driver's memory [default: 1g]
    #[arg(long, value_name = "SIZE", help_heading = DRIVER)]
    driver_memory: Option<String>,
    /// That driver's cores [default: 1]
    #[arg(long, value_name = "N", help_heading = DRIVER)]
    driver_cores: Option<String>,
    /// A driver will connect from outside the cluster, and will end the application
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = DRIVER)]
    outside_driver: Option<String>,
    /// How long that driver may be out of touch before the application fails [default: 5m]
    #[arg(long, value_name = "TIME", help_heading = DRIVER)]
    driver_timeout: Option<String>,

    /// Let the master choose the number of executors from the load that the driver reports
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = DYNAMIC)]
    dynamic: Option<String>,
    /// The fewest executors [default: 0]
    #[arg(long, value_name = "N", help_heading = DYNAMIC)]
    min_executors: Option<String>,
    /// The most executors [default: no limit]
    #[arg(long, value_name = "N", help_heading = DYNAMIC)]
    max_executors: Option<String>,
    /// The executors to start with [default: the fewest]
    #[arg(long, value_name = "N", help_heading = DYNAMIC)]
    initial_executors: Option<String>,
    /// The tasks that an executor runs at once [default: its cores]
    #[arg(long, value_name = "N", help_heading = DYNAMIC)]
    task_slots: Option<String>,
    /// The share of the tasks that should have a slot [default: 1.0]
    #[arg(long, value_name = "RATIO", help_heading = DYNAMIC)]
    allocation_ratio: Option<String>,
    /// How long tasks wait before executors are added [default: 1s]
    #[arg(long, value_name = "TIME", help_heading = DYNAMIC)]
    backlog_timeout: Option<String>,
    /// The time between further additions [default: the backlog time-out]
    #[arg(long, value_name = "TIME", help_heading = DYNAMIC)]
    sustained_backlog_timeout: Option<String>,
    /// How long an executor may be idle [default: 60s]
    #[arg(long, value_name = "TIME", help_heading = DYNAMIC)]
    idle_timeout: Option<String>,
    /// The same for one that holds cached data [default: for ever]
    #[arg(long, value_name = "TIME", help_heading = DYNAMIC)]
    cached_idle_timeout: Option<String>,
}

impl Flags {
    /// The key that a misspelt one stands for, if only case, underscores or a final s differ.
    pub(super) fn key_like(key: &str) -> Option<String> {
        let stem =
            |key: &str| key.to_lowercase().replace(['_', '-'], "").trim_end_matches('s').to_owned();
        let flags = Self::augment_args(clap::Command::new(""));
        let mut keys = flags.get_arguments().map(|flag| flag.get_id().as_str().replace('_', "-"));
        keys.find(|known| known != key && stem(known) == stem(key))
    }
}
