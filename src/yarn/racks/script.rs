//! A topology script takes addresses as arguments and prints one rack for each.

use std::io;
use std::path::Path;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

const MAX_OUTPUT_PER_ADDRESS: usize = 4096;

/// Dropping the future kills the script. What it says on standard error goes to ours.
pub async fn run(path: &Path, addresses: &[String]) -> io::Result<Vec<String>> {
    let mut command = Command::new(path);
    command.args(addresses).stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0);
    let mut script = ProcessGroup(command.spawn()?);

    let limit = addresses.len() * MAX_OUTPUT_PER_ADDRESS;
    let mut output = Vec::new();
    if let Some(stdout) = script.0.stdout.take() {
        stdout.take(limit as u64 + 1).read_to_end(&mut output).await?;
    }
    if output.len() > limit {
        return Err(io::Error::other(format!("it printed more than {limit} bytes")));
    }
    let status = script.0.wait().await?;
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}")));
    }

    let output = String::from_utf8_lossy(&output);
    let racks: Vec<_> = output.split_ascii_whitespace().map(str::to_owned).collect();
    if racks.len() != addresses.len() {
        let (racks, hosts) = (racks.len(), addresses.len());
        return Err(io::Error::other(format!("it printed {racks} racks for {hosts} hosts")));
    }
    Ok(racks)
}

/// A child that leads its own group. What hangs is usually a command that the script started.
struct ProcessGroup(Child);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // There is an id only until the child is reaped, so it cannot be another process's yet.
        if let Some(id) = self.0.id() {
            let _already_gone = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
        }
    }
}
