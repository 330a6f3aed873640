//! Logs that YARN has moved off the nodes. Their formats and file systems are many, so the site's
//! own `yarn logs` reads them.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::framing::{copy, next_heading};
use super::{LogError, Position, Source};
use crate::allocator::{ApplicationId, ContainerId};

/// Every container that was launched has this small file, which tells "no such file" from "no logs".
const WITNESS: &str = "prelaunch.out";
const COMPLAINT_LINES: usize = 3;

/// Copies one container's file from `position`, and moves that to its end.
pub async fn read(
    source: &Source,
    file: &str,
    position: &mut Position,
    output: &mut dyn Write,
) -> Result<(), LogError> {
    let mut command = command(source.container.application, file);
    command.arg("-containerId").arg(source.container.to_string());
    // Without it, every node's logs are searched.
    if let Some(node) = source.node.as_ref().filter(|node| !node.host.starts_with('-')) {
        command.arg("-nodeAddress").arg(node.to_string());
    }
    // Rolling aggregation leaves a file in pieces.
    let mut passed = 0;
    run(command, file, async |_, length, input| {
        let skipped = match *position {
            Position::Offset(offset) => offset.saturating_sub(passed).min(length),
            Position::Last(count) => length.saturating_sub(count),
        };
        passed = passed.saturating_add(length);
        copy(input, skipped, &mut io::sink()).await?;
        copy(input, length - skipped, output).await
    })
    .await?;
    *position = Position::Offset(passed);
    Ok(())
}

/// The containers that have a file of this name, in order.
pub async fn containers_with(
    application: ApplicationId,
    file: &str,
) -> Result<Vec<ContainerId>, LogError> {
    let mut found = Vec::new();
    run(command(application, file), file, async |container, length, input| {
        found.push(container);
        copy(input, length, &mut io::sink()).await
    })
    .await?;
    found.sort();
    found.dedup();
    Ok(found)
}

fn command(application: ApplicationId, file: &str) -> Command {
    // Hadoop's home comes first: the `yarn` on the PATH may be JavaScript's package manager.
    let homes = ["HADOOP_YARN_HOME", "HADOOP_HOME"].into_iter().filter_map(env::var_os);
    let mut programs = homes.map(|home| PathBuf::from(home).join("bin/yarn"));
    let program = programs.find(|path| path.is_absolute() && path.is_file());
    let mut command = Command::new(program.unwrap_or("yarn".into()));
    command.args(["logs", "-applicationId", &application.to_string()]);
    command.args(["-log_files", file, WITNESS, "-size_limit_mb", "-1"]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

/// `take` must read each piece of `file` to its end.
async fn run(
    mut command: Command,
    file: &str,
    mut take: impl AsyncFnMut(
        ContainerId,
        u64,
        &mut BufReader<tokio::process::ChildStdout>,
    ) -> Result<(), LogError>,
) -> Result<(), LogError> {
    let mut child = command.spawn().map_err(LogError::NoYarnCommand)?;
    let mut stdout = BufReader::new(child.stdout.take().expect("it is piped"));
    let stderr = BufReader::new(child.stderr.take().expect("it is piped"));
    let reading = async {
        let (mut has_logs, mut has_file) = (false, false);
        while let Some(heading) = next_heading(&mut stdout).await? {
            has_logs = true;
            if heading.file == file {
                has_file = true;
                take(heading.container, heading.length, &mut stdout).await?;
            } else {
                copy(&mut stdout, heading.length, &mut io::sink()).await?;
            }
        }
        Ok((has_logs, has_file))
    };
    let ((has_logs, has_file), complaint) = tokio::try_join!(reading, complaint(stderr))?;
    let succeeded = child.wait().await.map_err(LogError::Transfer)?.success();
    match (has_logs, has_file) {
        (true, true) if succeeded => Ok(()),
        (true, false) if succeeded => Err(LogError::NoSuchFile),
        _ => Err(LogError::NotAggregated(complaint)),
    }
}

/// The last things that it said, without stack traces and progress.
async fn complaint(stderr: impl AsyncBufRead + Unpin) -> Result<String, LogError> {
    let mut lines = stderr.split(b'\n');
    let mut kept = Vec::new();
    while let Some(line) = lines.next_segment().await.map_err(LogError::Transfer)? {
        let line = String::from_utf8_lossy(&line);
        if !line.is_empty() && !line.starts_with('\t') && !line.contains(" INFO ") {
            kept.push(line.into_owned());
            kept.drain(..kept.len().saturating_sub(COMPLAINT_LINES));
        }
    }
    Ok(kept.join(" "))
}
