//! A driver that is the master's child: its tokens, and how neither outlives the other.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{io, mem};

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use tokio::process::Child;
use tokio::time::timeout;
use tracing::{info, warn};

use crate::hadoop::Credentials;

pub const TOKEN_FILE: &str = "__yarnmaster_tokens__";
/// For the shutdown hooks of a program that we stop. No heartbeats are sent meanwhile.
const STOP_ALLOWANCE: Duration = Duration::from_secs(60);
/// YARN makes the master lead a process group. Where it cannot, no group has this number.
const WATCHDOG: &str = r#"trap '' TERM QUIT; read -r; kill -KILL -- "-$0""#;

/// Writes the file to name in a child's `HADOOP_TOKEN_FILE_LOCATION`. The container's own has the
/// master's tokens too, and a driver may hand every token that it has to its executors.
pub fn write_tokens(credentials: &Credentials, path: &Path) -> io::Result<()> {
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    file.write_all(&credentials.to_bytes())
}

/// Ends what is left in the container when the master is gone, however it went.
///
/// The NodeManager means to signal it, but after a container's own exit it can delete the
/// container's pid file before it has read it.
pub fn start_watchdog() -> io::Result<()> {
    let watchdog = Command::new("/bin/bash")
        .args(["-c", WATCHDOG, &process::id().to_string()])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    // Its input must close only with this process.
    mem::forget(watchdog);
    Ok(())
}

/// Ends the driver if it still runs, letting its shutdown hooks work.
pub async fn stop(driver: &mut Child) {
    let Some(id) = driver.id() else { return };
    info!("Stopping the driver");
    let _ = signal::kill(Pid::from_raw(id.cast_signed()), Signal::SIGTERM);
    if timeout(STOP_ALLOWANCE, driver.wait()).await.is_err() {
        kill(driver).await;
    }
}

pub async fn kill(driver: &mut Child) {
    warn!("Killing the driver, whose shutdown hooks do not finish");
    let _ = driver.kill().await;
}
