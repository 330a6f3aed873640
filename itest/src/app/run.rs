//! An application that `yarnmaster run` has submitted.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use super::Container;
use super::turn::Turn;
use crate::{Cluster, Process, Signal, logs, must, scratch_dir, wait_for, wait_until};

/// Dropping it kills the application, and prints the logs if a test has failed.
pub struct Run<'a> {
    cluster: &'a Cluster,
    process: Process,
    dir: PathBuf,
    _turn: Arc<Turn>,
}

impl Cluster {
    pub fn run_command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = self.yarnmaster(["run"]);
        command.args(arguments);
        command
    }
}

impl<'a> Run<'a> {
    pub fn start(cluster: &'a Cluster, command: &Command) -> Self {
        let (turn, dir) = (Turn::take(), scratch_dir("run"));
        let process =
            Process::spawn(command, Stdio::null(), &dir.join("stdout"), &dir.join("stderr"));
        Self { cluster, process: must(process), dir, _turn: turn }
    }

    #[track_caller]
    pub fn id(&self) -> String {
        wait_for("the application's id", || {
            let has_exited = self.process.status().is_some();
            let id = self.known_id();
            assert!(id.is_some() || !has_exited, "nothing was submitted");
            id
        })
    }

    /// Its first line is the application's id.
    pub fn stdout(&self) -> String {
        logs::read(&self.dir.join("stdout"))
    }

    /// What the command has told its user.
    pub fn stderr(&self) -> String {
        logs::read(&self.dir.join("stderr"))
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    /// Waits for the command to exit.
    #[track_caller]
    pub fn exit_code(&self) -> i32 {
        wait_for("yarnmaster run to exit", || self.process.status())
            .code()
            .expect("a signal ended it")
    }

    /// Waits for the command to exit, and checks that the application has left nothing behind.
    #[track_caller]
    pub fn finish(&self) -> i32 {
        let code = self.exit_code();
        assert!(!self.cluster.hdfs_exists(&self.staging_folder()));
        wait_until("every container to end", || {
            self.containers().iter().all(|it| it.process().is_none())
        });
        code
    }

    /// The path on HDFS.
    pub fn staging_folder(&self) -> String {
        format!("/user/{}/.yarnmaster/staging/{}", self.cluster.user(), self.id())
    }

    /// Of every attempt, oldest first.
    pub fn masters(&self) -> Vec<Container> {
        self.containers().into_iter().filter(Container::is_am).collect()
    }

    /// All that have been started.
    pub fn executors(&self) -> Vec<Container> {
        self.containers().into_iter().filter(|container| !container.is_am()).collect()
    }

    /// Fails at once if the application ends instead.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        let id = self.id();
        wait_for(what, || {
            let has_ended = self.cluster.report(&id).is_ok_and(|report| report.has_ended());
            let found = probe();
            assert!(found.is_some() || !has_ended, "{id} ended while waiting for {what}");
            found
        })
    }

    /// Waits until the latest master has logged `text`.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        self.wait_for(text, || self.masters().pop().filter(|it| it.stderr().contains(text)));
    }

    fn containers(&self) -> Vec<Container> {
        self.known_id().map(|id| Container::all(self.cluster, &id)).unwrap_or_default()
    }

    fn known_id(&self) -> Option<String> {
        self.stdout().split_once('\n').map(|(id, _)| id.into())
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let tail = |dir: &Path| eprintln!("{}", logs::tail(&dir.join("stderr"), 40));
            tail(&self.dir);
            self.containers().iter().for_each(|container| tail(&container.log_dir));
        }
        if let Some(id) = self.known_id() {
            let _ = self.cluster.kill_application(&id);
        }
    }
}
