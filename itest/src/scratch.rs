//! Folders for the logs and data of this run. They stay until the next run, to be looked at.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;

use crate::{cache, must};

const IN_USE: &str = "in-use";

static THIS_RUN: LazyLock<(PathBuf, File)> = LazyLock::new(|| must(begin_run()));

/// A new, empty folder whose name starts with `prefix`.
pub fn scratch_dir(prefix: &str) -> PathBuf {
    new_dir(&THIS_RUN.0, prefix)
}

pub(crate) fn new_dir(parent: &Path, prefix: &str) -> PathBuf {
    let made = tempfile::Builder::new().prefix(&format!("{prefix}-")).tempdir_in(parent);
    made.expect("making a scratch folder").keep()
}

/// Clears away this checkout's finished runs. A run holds a lock for as long as it lives.
fn begin_run() -> Result<(PathBuf, File)> {
    let runs = crate::workspace().join("target/itest");
    fs::create_dir_all(&runs)?;
    let turn = cache::lock_file("runs")?;
    turn.lock()?;
    for run in fs::read_dir(&runs)? {
        let run = run?.path();
        if File::open(run.join(IN_USE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            // Whatever cannot go now is tried again by the next run.
            let _ = fs::remove_dir_all(&run);
        }
    }
    let run = new_dir(&runs, "run");
    let lock = File::create(run.join(IN_USE))?;
    lock.lock()?;
    Ok((run, lock))
}
