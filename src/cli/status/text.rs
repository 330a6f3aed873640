//! The status for people. Its length does not depend on the application's size.

use super::Status;
use crate::control::inspect::InspectError;
use crate::control::record::{Millis, printable, when};
use crate::yarn::client::Application;

const DIAGNOSTIC_LINES: usize = 12;
const EARLIER_ATTEMPTS: usize = 3;
const ENDED_APPLICATIONS: usize = 20;
const LONGEST_LINE: usize = 500;

pub(super) fn status(status: &Status, now: Option<Millis>) -> String {
    let mut lines = match status.application {
        Some(application) => outline(application, now),
        None => vec![format!("{}, which the ResourceManager has forgotten", status.id)],
    };
    let earlier = status.attempts.split_last().map_or(&[][..], |(_, earlier)| earlier);
    for attempt in &earlier[earlier.len().saturating_sub(EARLIER_ATTEMPTS)..] {
        let cause = attempt.diagnostics.lines().next().unwrap_or("YARN gives no cause");
        lines.push(format!("Attempt {} ended: {cause}", attempt.number));
    }

    let ending = status.summary.as_ref().ok().and_then(|summary| summary.ending.as_ref());
    let diagnostics = status.application.map_or("", |it| it.diagnostics.trim());
    // The master's own last words are shown below.
    if ending.is_none_or(|ending| ending.message.trim() != diagnostics) {
        lines.extend(quoted("YARN says:", diagnostics));
    }
    lines.push(String::new());
    match status.summary {
        Ok(summary) => {
            let (attempt, host) = (summary.master.attempt, &summary.master.host);
            let is_live = status
                .attempts
                .iter()
                .any(|it| !it.has_ended && i64::from(it.number) == i64::from(attempt));
            if is_live {
                lines.push(format!("Attempt {attempt} runs on {host}."));
            } else if ending.is_none() {
                let last = when(summary.updated_at, now);
                lines.push(format!("Attempt {attempt} was cut off. Its last record, made {last}:"));
            }
            return page(&lines) + &summary.text(now);
        }
        Err(InspectError::NotStarted(_)) => lines.push("The master has not started yet.".into()),
        Err(error) => lines.push(format!("No details: {error}.")),
    }
    page(&lines)
}

pub(super) fn list(user: &str, applications: &[Application], now: Option<Millis>) -> String {
    if applications.is_empty() {
        return page(&[format!("The ResourceManager knows no application of {user}.")]);
    }
    let (ended, unfinished): (Vec<_>, Vec<_>) =
        applications.iter().partition(|application| application.state.has_ended());
    let hidden = ended.len().saturating_sub(ENDED_APPLICATIONS);
    let mut rows =
        vec![["Application", "State", "Submitted", "Type", "Queue", "Name"].map(Into::into)];
    rows.extend(ended[hidden..].iter().chain(&unfinished).map(|it| {
        let (id, submitted) = (it.id.to_string(), when(it.started_ms, now));
        [&id, condition(it), &submitted, &it.kind, &it.queue, &it.name].map(printable)
    }));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = [0, 1, 2, 3, 4].map(|column| width(column).unwrap_or(0).min(LONGEST_LINE));
    let mut lines = Vec::from_iter(rows.iter().map(|[cells @ .., name]: &[String; 6]| {
        let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>() + name
    }));
    if hidden > 0 {
        lines.push(format!("{hidden} older ones have ended; --json lists all."));
    }
    page(&lines)
}

fn outline(application: &Application, now: Option<Millis>) -> Vec<String> {
    let Application { id, name, kind, user, queue, .. } = application;
    let (condition, submitted) = (condition(application), when(application.started_ms, now));
    let ended = application.finished_ms.map(|time| format!(", ended {}", when(time, now)));
    vec![
        format!("{id}  {condition}  {name}"),
        format!("{kind} application of {user} in queue {queue}"),
        format!("Submitted {submitted}{}", ended.unwrap_or_default()),
    ]
}

/// YARN's `FINISHED` says nothing about success.
fn condition(application: &Application) -> &'static str {
    application.outcome().unwrap_or(application.state.name())
}

fn quoted(title: &str, text: &str) -> Vec<String> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut quote =
        Vec::from_iter(lines.by_ref().take(DIAGNOSTIC_LINES).map(|it| format!("    {it}")));
    let rest = lines.count();
    if rest > 0 {
        quote.push(format!("    and {rest} more line(s), which --json has"));
    }
    if !quote.is_empty() {
        quote.insert(0, title.into());
    }
    quote
}

fn page(lines: &[String]) -> String {
    let safe = |line: &String| match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => printable(&line[..end]) + "...\n",
        None => printable(line) + "\n",
    };
    lines.iter().map(safe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::record::{View, sample};
    use crate::yarn::protos::ApplicationReportProto;

    fn application(text: &str) -> Application {
        let text = || Some(text.to_owned());
        Application::from(ApplicationReportProto {
            name: text(),
            user: text(),
            queue: text(),
            application_type: text(),
            diagnostics: text(),
            ..ApplicationReportProto::default()
        })
    }

    fn status_of(application: &Application, executors: u32) -> String {
        let summary =
            Ok(View::parse(&sample::record(&sample::entries(executors))).unwrap().summary());
        let application = Some(application);
        status(
            &Status { id: Default::default(), application, attempts: &[], summary: &summary },
            None,
        )
    }

    #[test]
    fn ten_thousand_executors_and_long_diagnostics_fit_a_tall_window() {
        let mut application = application("plain");
        application.diagnostics = "at some.Frame\n".repeat(1000);
        let text = status_of(&application, 10_000);
        assert!(text.lines().count() <= 60 && text.contains("988 more line(s)"), "{text}");
    }

    #[test]
    fn names_and_diagnostics_stay_text() {
        let hostile = application("a\u{1b}[2J\r\u{202e}\u{9b}\nforged");
        let list = list("\u{1b}", std::slice::from_ref(&hostile), Some(0));
        for text in [status_of(&hostile, 3), list] {
            assert!(text.chars().all(|c| c == '\n' || matches!(c, ' '..='~')), "{text:?}");
            assert!(text.contains(r"a\u{1b}[2J") && !text.contains("\nforged"), "{text}");
        }
    }
}
