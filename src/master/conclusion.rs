//! The end of an attempt: its final message, unregistering, and the staging directory.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use tracing::{error, info, warn};

use super::ending::{Attempts, Fate, finish};
use super::journal::Fact;
use super::{Journal, Outcome, Retry};
use crate::hadoop::StagingError;
use crate::redaction;
use crate::yarn::ResourceManager;

/// In the staging directory. YARN tells an attempt nothing of those before it.
const FAILURES_FILE: &str = "__yarnmaster_failures__.json";

/// For each attempt's part of the final message. YARN keeps only the last 64 KiB of the whole.
const MAX_CAUSE_BYTES: usize = 24 << 10;

/// How long a success waits for the first attempt's error. Until YARN has it, it may be run again.
const SUCCESS_DELAY: Duration = Duration::from_secs(5);

/// An application's staging directory, on whatever file system.
pub trait StagingDirectory {
    fn uri(&self) -> &str;
    fn read_file(&self, name: &str) -> impl Future<Output = Result<Vec<u8>, StagingError>>;
    fn write_file(
        &self,
        name: &str,
        content: &[u8],
    ) -> impl Future<Output = Result<(), StagingError>>;
    fn remove(&self) -> impl Future<Output = Result<(), StagingError>>;
}

/// What the end of an attempt needs to know.
pub struct EndingSettings {
    pub attempts: Attempts,
    pub keeps_staging: bool,
    pub message_limit: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EarlierFailures {
    /// The attempt's number and its message. A retry often fails only on what this one left behind.
    first: Option<(u32, String)>,
    /// The latest ones, as many as can still count toward the limit.
    times: Vec<SystemTime>,
}

pub async fn conclude(
    staging: &impl StagingDirectory,
    rm: &mut ResourceManager,
    mut outcome: Outcome,
    mut settings: EndingSettings,
    history_url: &str,
    earlier: impl Future<Output = EarlierFailures>,
    journal: &Journal,
) {
    let mut failures = if outcome.retry != Retry::UpToYarn {
        let limit = if outcome.is_success() { SUCCESS_DELAY } else { Duration::MAX };
        timeout(limit, earlier).await.unwrap_or_default()
    } else {
        EarlierFailures::default()
    };

    let cause = abbreviate(&redaction::apply(&outcome.message), MAX_CAUSE_BYTES);
    let first = failures
        .first
        .iter()
        .map(|(number, cause)| format!("Attempt {number} had failed: {cause}"));
    let parts: Vec<_> =
        [cause.clone()].into_iter().filter(|it| !it.is_empty()).chain(first).collect();
    outcome.message = abbreviate(&parts.join("\n\n"), settings.message_limit);
    let Outcome { exit_code, message, .. } = &outcome;
    journal.note(Fact::Ended { exit_code: *exit_code, message: message.clone() });
    if outcome.is_success() {
        info!("Final app status: SUCCEEDED, exitCode: 0");
    } else if outcome.is_killed {
        info!("Final app status: KILLED, exitCode: {exit_code}, (reason: {message})");
    } else {
        error!("Final app status: FAILED, exitCode: {exit_code}, (reason: {message})");
    }

    settings.attempts.earlier_failures.clone_from(&failures.times);
    match finish(rm, &outcome, &settings.attempts, history_url).await {
        Fate::ApplicationEnded if !settings.keeps_staging => {
            info!("Deleting staging directory {}", staging.uri());
            if let Err(cause) = staging.remove().await {
                warn!("The staging directory stays: {cause}");
            }
        }
        Fate::MayRunAgain if outcome.retry == Retry::IfAttemptsRemain => {
            failures.first.get_or_insert((settings.attempts.number, cause));
            failures.times.insert(0, SystemTime::now());
            failures.times.truncate(settings.attempts.limit as usize);
            failures.write(staging).await;
        }
        _ => {}
    }
}

impl EarlierFailures {
    pub async fn read(staging: &impl StagingDirectory, attempt: u32) -> Self {
        if attempt == 1 {
            return Self::default();
        }
        let failures: Self = match staging.read_file(FAILURES_FILE).await {
            // An attempt that was killed while writing leaves part of a file.
            Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            Err(cause) => {
                if !cause.is_not_found() {
                    warn!("How earlier attempts failed is unknown: {cause}");
                }
                Self::default()
            }
        };
        if let Some((number, _)) = &failures.first {
            info!("The final message will hold the error of attempt {number}");
        }
        failures
    }

    async fn write(&self, staging: &impl StagingDirectory) {
        let bytes = serde_json::to_vec(self).unwrap_or_default();
        if let Err(cause) = staging.write_file(FAILURES_FILE, &bytes).await {
            warn!("The next attempt will not know how this one failed: {cause}");
        }
    }
}

/// Keeps both ends: a stack trace has the error at its top and the root cause at its bottom.
fn abbreviate(text: &str, limit: usize) -> String {
    const GAP: &str = "\n...\n";
    if text.len() <= limit {
        return text.to_owned();
    }
    let half = limit.saturating_sub(GAP.len()) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    [head, &GAP[..GAP.len().min(limit)], tail].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_keeps_both_ends_within_its_limit() {
        let text = format!("error {} root cause", "ü".repeat(50));
        assert_eq!(abbreviate(&text, 27), "error üü\n...\n root cause");
        assert_eq!(abbreviate(&text, text.len()), text);
        assert!((0..text.len()).all(|limit| abbreviate(&text, limit).len() <= limit));
    }
}
