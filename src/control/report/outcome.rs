//! The top of the page: how the application ended and why. And the same for each attempt.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::Report;
use super::history::{History, MISHAPS, length};
use super::waiting;
use super::words::{Lasting, Text, counted, mark, message, number};
use crate::control::record::{Ending, View, date};
use crate::yarn::FinalStatus;
use crate::yarn::client::{Application, Attempt, State};

pub fn header(report: &Report, history: &History) -> Markup {
    let (class, symbol, verdict) = verdict(report);
    let preposition = if is_running(report) { " for " } else { " after " };
    let attempt = report.attempts.last().map(|(attempt, _)| attempt.number);
    html! {
        header {
            @if let Some(application) = &report.application {
                @let Application { name, user, queue, kind, started_ms, .. } = application;
                h1 { (Text(name)) }
                p.facts {
                    span { (report.id) } span { (Text(kind)) } span { "user " (Text(user)) }
                    span { "queue " (Text(queue)) } span { "submitted " (date(*started_ms)) }
                }
            } @else {
                h1 { (report.id) }
                p.facts { "The ResourceManager has forgotten it. Only its records are left." }
            }
            div #outcome class=(class) {
                p {
                    strong { (symbol) " " (verdict) }
                    (preposition) (Lasting(length(&history.times)))
                    @if let Some(number @ 2..) = attempt { ", in attempt " (number) }
                }
                (message(cause(report)))
            }
            (gaps(report, history))
            @if !history.reigns.is_empty() { (figures(history)) }
        }
    }
}

/// One attempt says nothing that the header has not said.
pub fn attempts(report: &Report) -> Markup {
    html! {
        @if report.attempts.len() > 1 {
            section #attempts {
                h2 { "Attempts" }
                @for (attempt, view) in &report.attempts {
                    (attempt_row(attempt, view.as_ref().ok()))
                }
            }
        }
    }
}

fn is_running(report: &Report) -> bool {
    report.application.as_ref().is_some_and(|it| it.state == State::Running)
}

/// A class, a symbol and words.
fn verdict(report: &Report) -> (&'static str, &'static str, &'static str) {
    let standing = match (&report.application, last_ending(report)) {
        (Some(application), _) => (application.state, application.final_status),
        (None, Some(Ending { exit_code: 0, .. })) => (State::Finished, FinalStatus::Succeeded),
        (None, Some(_)) => (State::Finished, FinalStatus::Failed),
        (None, None) => (State::Finished, FinalStatus::Undefined),
    };
    match standing {
        (State::New | State::Submitted | State::Accepted, _) => ("open", "…", "Without a master"),
        (State::Running, _) => ("open", "▸", "Running"),
        (State::Killed, _) | (_, FinalStatus::Killed) => ("bad", "■", "Killed"),
        (State::Failed, _) | (_, FinalStatus::Failed) => ("bad", "✖", "Failed"),
        (_, FinalStatus::Succeeded) => ("good", "✔", "Succeeded"),
        (_, FinalStatus::Undefined) => ("open", "■", "Ended with no verdict"),
    }
}

/// Why it waits, or why it ended.
fn cause(report: &Report) -> &str {
    if is_running(report) {
        let wait = report.last_view().and_then(View::present_wait);
        return wait.map_or("", |wait| &wait.obstacle.message);
    }
    let diagnostics = report.application.as_ref().map_or("", |it| it.diagnostics.trim());
    let ending = last_ending(report).filter(|_| diagnostics.is_empty());
    ending.map_or(diagnostics, |ending| &ending.message)
}

fn last_ending(report: &Report) -> Option<&Ending> {
    report.last_view()?.ending.as_ref()
}

/// What the page cannot show.
fn gaps(report: &Report, history: &History) -> Markup {
    html! {
        @for (attempt, view) in &report.attempts {
            @match view {
                Err(reason) => p.gap {
                    strong { "Attempt " (attempt.number) " is not shown" } ": " (Text(reason))
                },
                Ok(View { whole_since: Some(since), .. }) => p.gap {
                    strong { "Old history was dropped." } " The record of attempt " (attempt.number)
                    " is whole only from " (date(*since)) ", " (history.axis.label(*since))
                    " on the axes. Of the figures below, only those of exits reach further back."
                },
                Ok(_) => {}
            }
        }
    }
}

fn figures(history: &History) -> Markup {
    let hosts: BTreeSet<_> = history.lives.iter().map(|it| &it.executor.placement.host).collect();
    let running = history.total(|counts| counts.running);
    let peak = running.iter().map(|&(_, running)| running).max().unwrap_or(0);
    let mishaps = MISHAPS.map(|kind| (kind, history.exits(kind)));
    html! {
        ul #figures {
            li {
                b { (number(history.lives.len() as u64)) }
                "executor" @if history.lives.len() != 1 { "s" } " on " (counted(hosts.len(), "host"))
            }
            li { b { (number(peak)) } "running at the peak" }
            li { b { (Lasting(waiting::total(history))) } "spent waiting" }
            @for (index, (kind, count)) in mishaps.into_iter().enumerate() {
                @if count > 0 || index == 0 {
                    li { b { @if count > 0 { (mark(kind)) " " } (number(count)) } (kind.name()) }
                }
            }
        }
    }
}

fn attempt_row(attempt: &Attempt, view: Option<&View>) -> Markup {
    let ending = view.and_then(|view| view.ending.as_ref());
    html! {
        div.item {
            b { "Attempt " (attempt.number) }
            div {
                p {
                    @if let Some(view) = view {
                        "Started on " (Text(&view.master.host)) " at " (date(view.started_at)) ". "
                    }
                    @match ending {
                        Some(ending) => {
                            "Ended at " (date(ending.at)) " with exit code " (ending.exit_code) "."
                        }
                        None if !attempt.has_ended => "It has not ended.",
                        None if view.is_some() => "It was stopped before it could record an end.",
                        None => "It has ended.",
                    }
                }
                (message(ending.map_or(&attempt.diagnostics, |ending| &ending.message)))
            }
        }
    }
}
