//! Waiting for an application's end, and telling of its master.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::say;
use crate::yarn::client::{Application, Client, ClientError, State};

/// The pause between questions is a tenth of the time that has passed, within these.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A shorter wait for the master is usual, and needs no explanation.
const USUAL_WAIT: Duration = Duration::from_secs(5);

pub(super) async fn until_end(
    client: &mut Client,
    mut report: Application,
) -> Result<Application, ClientError> {
    let started = Instant::now();
    let mut told = None;
    while !report.state.has_ended() {
        let news = describe(&report, started.elapsed());
        if let Some(line) = news.filter(|line| told.as_ref() != Some(line)) {
            say(told.insert(line));
        }
        sleep((started.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        report = client.application(report.id).await?;
    }
    Ok(report)
}

fn describe(report: &Application, elapsed: Duration) -> Option<String> {
    match (report.state, report.attempt.unwrap_or(1)) {
        (State::Running, 1) => Some(format!("The master runs on {}.", report.host.as_ref()?)),
        (State::Running, attempt) => {
            Some(format!("The master runs on {}, as attempt {attempt}.", report.host.as_ref()?))
        }
        (_, 1) if elapsed < USUAL_WAIT => None,
        (_, 1) => Some(format!("Waiting for the master to start. {}", reason(&report.diagnostics))),
        (_, attempt) => Some(format!("The master has failed. Waiting for attempt {attempt}.")),
    }
}

/// YARN puts the time before its reason, and the queue's ever-changing figures after it.
fn reason(diagnostics: &str) -> &str {
    let text = diagnostics.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let text = text.map_or(diagnostics, |(_, text)| text);
    text.split("Details :").next().unwrap_or_default().trim()
}
