//! Ends what is left in the container when the master is gone, however it went.
//!
//! A Python or R process outlives its JVM. The NodeManager means to signal it, but after a
//! container's own exit it can delete the container's pid file before it has read it.

use std::process::{self, Command, Stdio};
use std::{io, mem};

/// YARN makes the master lead a process group. Where it cannot, no group has this number.
const SCRIPT: &str = r#"trap '' TERM QUIT; read -r; kill -KILL -- "-$0""#;

pub(super) fn start() -> io::Result<()> {
    let watchdog = Command::new("/bin/bash")
        .args(["-c", SCRIPT, &process::id().to_string()])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    // Its input must close only with this process.
    mem::forget(watchdog);
    Ok(())
}
