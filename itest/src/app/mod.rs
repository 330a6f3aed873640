//! A submitted application, as its user and an operator see it.

mod container;
mod interactive;
mod outcome;
mod run;
mod script;
mod submission;
mod turn;

use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use std::{io, thread};

use anyhow::Result;

pub use container::Container;
pub use outcome::Outcome;
pub use run::Run;
pub use script::{Launch, ScriptExecutor};
pub use submission::{Am, DeployMode, Submission};
use turn::Turn;

use crate::{Attempt, Cluster, Daemon, Process, Report, Spark, logs, must, wait_for};

/// Where a driver lists its classes while the cache has no archive of them.
const CLASS_LIST: &str = "classes";

/// Dropping it kills the application if it still runs, and prints its logs if the test failed.
#[derive(Debug)]
pub struct App<'a> {
    cluster: &'a Cluster,
    spark: Spark,
    am: Am,
    mode: DeployMode,
    dir: PathBuf,
    submitted: SystemTime,
    submitter: Process,
    input: Option<File>,
    commands_sent: u32,
    id: OnceLock<String>,
    expected_errors: Vec<String>,
    /// Given up when the application has ended.
    turn: Option<Arc<Turn>>,
}

impl<'a> App<'a> {
    fn start(submission: Submission<'a>, command: &Command) -> Result<Self> {
        let Submission { cluster, spark, am, mode, dir, .. } = submission;
        let turn = Turn::take();
        let (stdin, input) = io::pipe()?;
        let submitted = SystemTime::now();
        let submitter =
            Process::spawn(command, stdin.into(), &dir.join("stdout"), &dir.join("stderr"))?;
        Ok(Self {
            cluster,
            spark,
            am,
            mode,
            dir,
            submitted,
            submitter,
            input: Some(OwnedFd::from(input).into()),
            commands_sent: 0,
            id: OnceLock::new(),
            expected_errors: Vec::new(),
            turn: Some(turn),
        })
    }

    /// Waits until YARN has accepted the application.
    #[track_caller]
    pub fn id(&self) -> &str {
        // Not `self.wait_for`, which asks for the id.
        wait_for("the application to be submitted", || {
            let status = self.submitter.status();
            let id = self.known_id();
            assert!(id.is_some() || status.is_none(), "nothing was submitted: {status:?}");
            id
        })
    }

    /// The working directory of the submit command.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// When the submit command started.
    pub fn submitted(&self) -> SystemTime {
        self.submitted
    }

    /// The submit command, which in client mode is the driver.
    pub fn submitter(&self) -> &Process {
        &self.submitter
    }

    pub fn submitter_stdout(&self) -> String {
        logs::read(&self.dir.join("stdout"))
    }

    pub fn submitter_log(&self) -> String {
        logs::read(&self.dir.join("stderr"))
    }

    /// In cluster mode, that of all attempts.
    pub fn driver_stdout(&self) -> String {
        match self.mode {
            DeployMode::Client => self.submitter_stdout(),
            DeployMode::Cluster => self.am_containers().iter().map(Container::stdout).collect(),
        }
    }

    pub fn driver_log(&self) -> String {
        match self.mode {
            DeployMode::Client => self.submitter_log(),
            DeployMode::Cluster => self.am_log(),
        }
    }

    /// The standard error of all attempts.
    pub fn am_log(&self) -> String {
        self.am_containers().iter().map(Container::stderr).collect()
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        must(self.cluster.report(self.id()))
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.cluster.attempts(self.id())
    }

    /// All that were ever started, in the order of their ids.
    pub fn containers(&self) -> Vec<Container> {
        self.known_id().map(|id| Container::all(self.cluster, id)).unwrap_or_default()
    }

    pub fn am_containers(&self) -> Vec<Container> {
        self.containers().into_iter().filter(Container::is_am).collect()
    }

    /// All executors that were ever started.
    pub fn executors(&self) -> Vec<Container> {
        self.containers().into_iter().filter(|container| !container.is_am()).collect()
    }

    pub fn running_executors(&self) -> Vec<Container> {
        self.executors().into_iter().filter(|executor| executor.process().is_some()).collect()
    }

    /// Waits until the executor with this Spark id has been started.
    #[track_caller]
    pub fn executor(&self, id: &str) -> Container {
        self.wait_for(&format!("executor {id} to start"), || {
            self.executors().into_iter().find(|executor| executor.executor_id() == Some(id))
        })
    }

    /// Waits until exactly this many executors run, and YARN holds no other container but the AM.
    #[track_caller]
    pub fn wait_for_running_executors(&self, count: usize) -> Vec<Container> {
        self.wait_for(&format!("{count} running executor(s) and no idle container"), || {
            let held = self.cluster.report(self.id()).ok()?.running_containers;
            let running = self.running_executors();
            (running.len() == count && held == count as i64 + 1).then_some(running)
        })
    }

    /// The hosts that the latest attempt has told the ResourceManager to avoid.
    pub fn excluded_hosts(&self) -> Vec<String> {
        let hosts = self.attempts().pop().unwrap_or_default().blacklisted_nodes;
        hosts.split(',').map(str::trim).filter(|host| !host.is_empty()).map(Into::into).collect()
    }

    pub fn staging_exists(&self) -> bool {
        let user = self.cluster.user();
        self.cluster.hdfs_exists(&format!("/user/{user}/.sparkStaging/{}", self.id()))
    }

    /// What the auxiliary service `spark_shuffle` on a node was given for this application.
    pub fn service_data(&self, node: usize) -> Option<Vec<u8>> {
        let records = self.cluster.daemon_dir(Daemon::NodeManager(node)).join("service-data");
        fs::read(records.join(self.id())).ok()
    }

    /// Polls until `probe` gives a value. Fails at once if the application is over without one.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        wait_for(what, || {
            let was_over = self.is_over();
            let value = probe();
            assert!(value.is_some() || !was_over, "the application ended before {what}");
            value
        })
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut() -> bool) {
        self.wait_for(what, || condition().then_some(()));
    }

    #[track_caller]
    pub fn wait_for_am_log(&self, text: &str) {
        self.wait_until(&format!("{text:?} in the AM's log"), || self.am_log().contains(text));
    }

    #[track_caller]
    pub fn wait_for_driver_log(&self, text: &str) {
        let what = format!("{text:?} in the driver's log");
        self.wait_until(&what, || self.driver_log().contains(text));
    }

    /// Whether the submit command has ended and YARN has no more to do.
    fn is_over(&self) -> bool {
        self.submitter.status().is_some()
            && self.known_id().is_none_or(|id| self.cluster.report(id).is_ok_and(|r| r.has_ended()))
    }

    fn known_id(&self) -> Option<&str> {
        if self.id.get().is_none() {
            let log = self.submitter_log();
            let (_, rest) = log.split_once("Submitted application application_")?;
            let (number, _) = rest.split_once('\n')?;
            self.id.get_or_init(|| format!("application_{number}"));
        }
        self.id.get().map(String::as_str)
    }

    fn print_logs(&self) {
        let mut text = logs::tail(&self.dir.join("stdout"), 20);
        text += &logs::tail(&self.dir.join("stderr"), 60);
        for container in self.containers().iter().take(6) {
            let lines = if container.is_am() { 60 } else { 10 };
            text += &logs::tail(&container.log_dir.join("stderr"), lines);
        }
        eprintln!("{text}\n{:#?}", self.known_id().map(|id| self.cluster.report(id).ok()));
    }
}

impl Drop for App<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.print_logs();
        }
        if let Some(id) = self.known_id().filter(|_| self.turn.is_some()) {
            // The test may have taken the ResourceManager away.
            let _ = self.cluster.kill_application(id);
        }
    }
}
