//! Child processes that cannot outlive the harness. `assets/keeper.py` is the other half.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;

use crate::{source_path, tools};

/// A running command. Dropping it, or the end of this process, kills all that it spawned.
#[derive(Debug)]
pub struct Process {
    pid: u32,
    keeper: Child,
    lifeline: UnixStream,
    status: Arc<OnceLock<ExitStatus>>,
}

impl Process {
    /// Starts the program of `command` with its arguments, environment changes and folder.
    /// Output is appended to the two files, which may be the same.
    pub fn spawn(command: &Command, stdin: Stdio, stdout: &Path, stderr: &Path) -> Result<Self> {
        let (lifeline, keepers_end) = UnixStream::pair()?;
        let keeper = keeper_of(command, stdout)
            .stdin(stdin)
            .stdout(OwnedFd::from(keepers_end))
            .stderr(File::options().create(true).append(true).open(stderr)?)
            .spawn()
            .context("starting Python")?;

        let mut reports = BufReader::new(lifeline.try_clone()?).lines().map_while(Result::ok);
        let pid = reports.next().and_then(|line| line.parse().ok()).with_context(|| {
            format!("starting {:?}: {}", command.get_program(), crate::logs::read(stderr))
        })?;
        let status = Arc::new(OnceLock::new());
        let slot = Arc::clone(&status);
        thread::spawn(move || {
            // A keeper that is told to go kills the command without a report.
            let raw = reports.next().and_then(|line| line.parse().ok());
            slot.get_or_init(|| ExitStatus::from_raw(raw.unwrap_or(Signal::SIGKILL as i32)));
        });
        Ok(Self { pid, keeper, lifeline, status })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// How the command ended, once it has. What it spawned may still run.
    pub fn status(&self) -> Option<ExitStatus> {
        self.status.get().copied()
    }

    /// Signals the command alone. Does nothing once it has ended.
    pub fn signal(&self, signal: Signal) {
        (&self.lifeline).write_all(&[signal as u8]).expect("the keeper is gone");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.lifeline.shutdown(Shutdown::Both);
        let _ = self.keeper.wait();
    }
}

fn keeper_of(command: &Command, stdout: &Path) -> Command {
    let mut keeper = Command::new(tools::python());
    keeper.args(["-I", "-S"]).arg(source_path("assets/keeper.py")).arg(stdout);
    keeper.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => keeper.env(name, value),
            None => keeper.env_remove(name),
        };
    }
    if let Some(dir) = command.get_current_dir() {
        keeper.current_dir(dir);
    }
    // A signal to the harness's whole group must leave the keeper to clean up.
    keeper.process_group(0);
    keeper
}
