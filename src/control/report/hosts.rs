//! Each executor's life from request to exit, by host.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use maud::{Markup, html};

use super::axis::Axis;
use super::history::{History, Life, MISHAPS, length};
use super::words::{Lasting, Text, counted, folded, mark};
use crate::control::record::{Exclusion, ExitKind, Millis};

const HOSTS_SHOWN: usize = 20;
/// With more executors than this, a host is one line until it is clicked.
const OPEN_UP_TO: usize = 40;

#[derive(Default)]
struct Host<'a> {
    lives: Vec<&'a Life<'a>>,
    exclusion: Option<&'a Exclusion>,
}

impl Host<'_> {
    fn exits(&self, kind: ExitKind) -> usize {
        self.lives.iter().filter(|life| life.mishap() == Some(kind)).count()
    }
}

pub fn section(history: &History) -> Markup {
    let mut hosts = BTreeMap::<&str, Host>::new();
    for life in &history.lives {
        hosts.entry(&life.executor.placement.host).or_default().lives.push(life);
    }
    for (name, exclusion) in history.reigns.iter().flat_map(|reign| &reign.view.exclusions) {
        hosts.entry(name).or_default().exclusion = Some(exclusion);
    }
    let mut hosts: Vec<_> = hosts.into_iter().collect();
    hosts.sort_by_cached_key(|(_, host)| {
        let was_dropped = host.exclusion.is_some() && !host.lives.is_empty();
        Reverse((was_dropped, MISHAPS.map(|kind| host.exits(kind)), host.lives.len()))
    });
    let is_open = history.lives.len() <= OPEN_UP_TO;
    let kinds = MISHAPS.into_iter().chain([ExitKind::Released, ExitKind::Finished]);
    html! {
        @if !hosts.is_empty() {
            section #hosts {
                h2 { "Executors by host" }
                p.legend {
                    span { i.key.requested {} "requested" }
                    span { i.key.starting {} "starting" }
                    span { i.key.running {} "running" }
                    @for kind in kinds.filter(|&kind| history.exits(kind) > 0) {
                        span { (mark(kind)) " " (kind.name()) }
                    }
                }
                @if !is_open {
                    p.aside { "Hosts with trouble come first. Click one for its executors." }
                }
                (history.axis.ruler())
                (folded(&hosts, HOSTS_SHOWN, "host", |(name, it)| host(history, name, it, is_open)))
            }
        }
    }
}

fn host(history: &History, name: &str, host: &Host, is_open: bool) -> Markup {
    html! {
        details.host open[is_open] {
            summary.row {
                span title=(Text(name)) { (Text(name)) }
                (miniature(&history.axis, &host.lives))
                span {
                    (counted(host.lives.len(), "executor"))
                    @for (kind, count) in MISHAPS.map(|kind| (kind, host.exits(kind))) {
                        @if count > 0 { " " span title=(kind.name()) { (mark(kind)) (count) } }
                    }
                    @if host.exclusion.is_some() { " · " b { "host excluded" } }
                }
            }
            @if let Some(Exclusion { since, why }) = host.exclusion {
                p.aside {
                    "Excluded at " (history.axis.label(*since)) " " (Text(&why.to_string())) "."
                }
            }
            @for life in &host.lives { (lane(history, life)) }
        }
    }
}

/// All of a host's executors, squeezed into the height of one line.
fn miniature(axis: &Axis, lives: &[&Life]) -> Markup {
    let path = |times_of: fn(&Life) -> Option<Range<Millis>>| {
        let mut path = String::new();
        for (y, life) in lives.iter().enumerate() {
            let Some(Range { start, end }) = times_of(life) else { continue };
            let (left, right) = (axis.x(start), axis.x(end));
            let _ = write!(path, "M{left} {y}H{right}v.8H{left}z");
        }
        path
    };
    html! {
        svg height="20" aria-hidden="true" {
            svg y="2" height="16" viewBox={ "0 0 100 " (lives.len().max(1)) }
                preserveAspectRatio="none" {
                path.missing d=(path(|life| Some(life.requested()))) {}
                path.starting d=(path(|life| Some(life.starting()))) {}
                path.running d=(path(|life| life.running())) {}
            }
            @for kind in MISHAPS.into_iter().rev() {
                @let struck = lives.iter().filter(|life| life.mishap() == Some(kind));
                (axis.marks(kind, struck.map(|life| life.until)))
            }
        }
    }
}

fn lane(history: &History, life: &Life) -> Markup {
    let (axis, placement) = (&history.axis, &life.executor.placement);
    html! {
        div.row.lane title=(story(axis, life)) {
            span {
                "Executor " (life.executor.id)
                @if history.profiles.len() > 1 { " · profile " (placement.profile) }
            }
            svg height="20" {
                (axis.bar("requested", &life.requested(), 9, 2))
                @if let Some(times) = life.running() { (axis.bar("running", &times, 5, 10)) }
                (axis.bar("starting", &life.starting(), 3, 14))
                @if let Some(exit) = life.exit { (axis.marks(exit.kind, [life.until])) }
            }
            span {
                @match life.running() {
                    Some(times) if !life.is_over => { "running for " (Lasting(length(&times))) }
                    Some(times) => { "ran " (Lasting(length(&times))) }
                    None if !life.is_over => "starting",
                    None => "never ran",
                }
                @match life.exit {
                    Some(exit) if exit.kind == ExitKind::Failed => {
                        ", failed (" (exit.status) ")"
                    }
                    Some(exit) => { ", " (exit.kind.name()) }
                    None if life.is_over => ", to the end",
                    None => {}
                }
            }
        }
    }
}

fn story(axis: &Axis, life: &Life) -> Markup {
    let requested = life.requested();
    html! {
        (Text(&life.executor.placement.container))
        "\nRequested at " (axis.label(requested.start))
        ", granted " (Lasting(length(&requested))) " later"
        @if life.launched_at.is_some() { ", launched in " (Lasting(length(&life.starting()))) }
        "."
        @if let Some(exit) = life.exit {
            "\nAt " (axis.label(life.until)) " the container " (Text(&exit.cause)) "."
            @for quote in &exit.quotes { "\n" (Text(quote)) }
        }
    }
}
