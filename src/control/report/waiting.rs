//! Where the waiting went. No moment is counted twice.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use maud::{Markup, html};

use super::history::{History, Life, length};
use super::words::{Lasting, Text, counted};
use crate::control::record::{Millis, WaitReason};

const FOR_MASTER: &str = "From the submission, or an attempt's end, until a master ran.";
const UNNAMED: &str = "Below the target, with no obstacle in sight.";

/// The time that went to one reason.
pub struct Account<'a> {
    pub name: &'static str,
    /// False for the rest that no reason explains.
    pub is_named: bool,
    /// Each with the words for it. None is empty.
    pub spells: Vec<(Range<Millis>, &'a str)>,
}

impl Account<'_> {
    pub fn total(&self) -> Millis {
        self.spells.iter().fold(0, |sum, (times, _)| sum.saturating_add(length(times)))
    }
}

pub fn total(history: &History) -> Millis {
    accounts(history).iter().map(Account::total).fold(0, Millis::saturating_add)
}

/// The longest first.
pub fn accounts<'a>(history: &History<'a>) -> Vec<Account<'a>> {
    let mut by_reason = BTreeMap::<WaitReason, Vec<_>>::new();
    let mut for_master = Vec::new();
    let mut previous = (0, history.times.start);
    for reign in &history.reigns {
        // Nothing is known of the time of an attempt that has no record.
        if reign.attempt.checked_sub(1) == Some(previous.0) {
            for_master.push((previous.1..reign.times.start, FOR_MASTER));
        }
        previous = (reign.attempt, reign.times.end);
        for wait in &reign.view.waits {
            let times = wait.since.max(reign.times.start)..wait.until.unwrap_or(reign.times.end);
            let spell = (times, wait.obstacle.message.as_str());
            by_reason.entry(wait.obstacle.reason).or_default().push(spell);
        }
    }
    let explained = by_reason.values().flatten().map(|(times, _)| times);
    let unnamed = shortfalls(history, explained).into_iter().map(|times| (times, UNNAMED));
    let mut accounts = vec![
        Account { name: "Master's container", is_named: true, spells: for_master },
        Account { name: "Grants and launches", is_named: false, spells: unnamed.collect() },
    ];
    let named = |(reason, spells)| Account { name: title(reason), is_named: true, spells };
    accounts.extend(by_reason.into_iter().map(named));
    for Account { spells, .. } in &mut accounts {
        spells
            .iter_mut()
            .for_each(|(times, _)| times.start = times.start.max(history.axis.start()));
        spells.retain(|(times, _)| !times.is_empty());
    }
    accounts.retain(|account| !account.spells.is_empty());
    accounts.sort_by_cached_key(|account| Reverse(account.total()));
    accounts
}

pub fn section(history: &History) -> Markup {
    let accounts = accounts(history);
    let launched = history.lives.iter().filter(|life| life.launched_at.is_some());
    html! {
        @if !accounts.is_empty() {
            section #waiting {
                h2 { "Where the waiting went" }
                @for account in &accounts { (row(history, account)) }
                @if !history.lives.is_empty() {
                    table {
                        tr {
                            th { "Each executor" }
                            th { "median" } th { "95th percentile" } th { "longest" }
                        }
                        (spread("from request to grant", history.lives.iter().map(Life::requested)))
                        (spread("from grant to launch", launched.map(Life::starting)))
                    }
                }
            }
        }
    }
}

/// The times at which some profile had fewer running than its target, less the `explained` ones.
fn shortfalls<'a>(
    history: &History,
    explained: impl Iterator<Item = &'a Range<Millis>>,
) -> Vec<Range<Millis>> {
    // For each moment: whether executors are missing from then on, and the change in open waits.
    let mut changes = BTreeMap::<Millis, (Option<bool>, i32)>::new();
    for (at, missing) in history.total(|counts| counts.target.saturating_sub(counts.running)) {
        changes.entry(at).or_default().0 = Some(missing > 0);
    }
    for times in explained.filter(|times| !times.is_empty()) {
        changes.entry(times.start).or_default().1 += 1;
        changes.entry(times.end).or_default().1 -= 1;
    }
    let (mut is_short, mut waits, mut since) = (false, 0, None);
    let mut shortfalls = Vec::new();
    for (at, (becomes_short, change)) in changes {
        (is_short, waits) = (becomes_short.unwrap_or(is_short), waits + change);
        if is_short && waits == 0 {
            since.get_or_insert(at);
        } else {
            shortfalls.extend(since.take().map(|since| since..at));
        }
    }
    shortfalls
}

fn row(history: &History, account: &Account) -> Markup {
    let share = (100.0 * account.total() as f64 / history.axis.length() as f64).min(100.0);
    let longest = account.spells.iter().max_by_key(|(times, _)| length(times));
    html! {
        div.account {
            b { (account.name) }
            span { (Lasting(account.total())) }
            svg height="10" aria-hidden="true" {
                rect.track width="100%" height="10" {}
                rect.requested width=(format_args!("{:.1}%", share.max(1.0))) height="10" {}
            }
            span { @if share < 1.0 { "<1" } @else { (share.round()) } "%" }
            p {
                @if let Some((_, words)) = longest { (Text(words)) }
                @if account.spells.len() > 1 { " (" (counted(account.spells.len(), "time")) ")" }
            }
        }
    }
}

fn spread(name: &str, times: impl Iterator<Item = Range<Millis>>) -> Markup {
    let mut lengths: Vec<_> = times.map(|times| length(&times)).collect();
    lengths.sort_unstable();
    html! {
        @if !lengths.is_empty() {
            tr {
                td { (name) }
                @for percent in [50, 95, 100] {
                    td { (Lasting(lengths[(lengths.len() * percent).div_ceil(100) - 1])) }
                }
            }
        }
    }
}

fn title(reason: WaitReason) -> &'static str {
    match reason {
        WaitReason::NoHeadroom => "No headroom",
        WaitReason::ContainerTooLarge => "Container too large",
        WaitReason::HostsExcluded => "Hosts excluded",
        WaitReason::NodeLabel => "Node label",
        WaitReason::Locality => "Locality",
        WaitReason::Localization => "Localization",
        WaitReason::NodeManagerSilent => "NodeManager silent",
        WaitReason::ResourceManagerSilent => "ResourceManager silent",
        WaitReason::LaunchesFailing => "Launches failing",
        WaitReason::Driver => "Driver",
        WaitReason::Staging => "Staging",
        WaitReason::Unexplained => "Unexplained",
    }
}
