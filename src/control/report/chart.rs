//! Target against running executors over time, and below it the waits and the mishaps.

use std::fmt::Write;

use maud::{Markup, html};

use super::axis::Axis;
use super::history::{Course, History, MISHAPS};
use super::waiting;
use super::words::{Lasting, Text, folded, number};
use crate::control::record::{Counts, ExitKind};

const PROFILES_SHOWN: usize = 4;
/// Each column of a chart tells its counts when pointed at.
const COLUMNS: u32 = 100;
/// A target this many times the most that ever ran is off the chart, or it would flatten the rest.
const TALLEST_TARGET: u64 = 10;

pub fn section(history: &History) -> Markup {
    let profiles: Vec<_> = history.profiles.iter().collect();
    let draw = |&(&id, course): &(&u32, &Course)| chart(history, id, course);
    html! {
        @if !profiles.is_empty() {
            section #counts {
                h2 { "Target and running executors" }
                p.legend {
                    span { i.key.target {} "target" }
                    span { i.key.running {} "running" }
                    span { i.key.missing {} "missing" }
                }
                (folded(&profiles, PROFILES_SHOWN, "profile", draw))
                (history.axis.ruler())
                (wait_strips(history))
                @for kind in MISHAPS { (mishap_strip(history, kind)) }
            }
        }
    }
}

fn chart(history: &History, id: u32, course: &Course) -> Markup {
    let axis = &history.axis;
    let most = |amount: fn(&Counts) -> u32| {
        u64::from(course.steps.iter().map(|(_, counts)| amount(counts)).max().unwrap_or(0))
    };
    let (target, running) = (most(|counts| counts.target), most(|counts| counts.running));
    let (step, top) = scale(target.min(running.max(10) * TALLEST_TARGET).max(running));
    let path = |amount| outline(axis, course, top, amount);
    let (wanted, had) = (path(|counts| counts.target), path(|counts| counts.running));
    let height = if history.profiles.len() > 1 { 110 } else { 170 };
    let description =
        format!("Profile {id}: the target was up to {target}, and up to {running} ran");
    html! {
        div.row.chart {
            div { b { "Profile " (id) } br; (Text(&course.size.to_string())) }
            svg height=(height) role="img" aria-label=(description) {
                (axis.grid())
                @for level in (0..=top / step).map(|count| count * step) {
                    @let y = format!("{:.2}%", 100.0 - 100.0 * level as f64 / top as f64);
                    line.grid x2="100%" y1=(y) y2=(y) {}
                    text.level x="-8" y=(y) { (number(level)) }
                }
                svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                    path.missing d={ (wanted) "V100H0" } {}
                    path.running d={ (had) "V100H0" } {}
                    path.target d=(wanted) {}
                }
                @for reign in history.reigns.iter().filter(|reign| reign.attempt > 1) {
                    @let x = axis.percent(reign.times.start);
                    line.attempt x1=(x) x2=(x) y1="-14" y2="100%" {}
                    text x=(x) dx="4" y="-5" { "attempt " (reign.attempt) }
                }
                (readouts(axis, course))
            }
            div {
                "highest target " b { (number(target)) } @if target > top { " (off the chart)" }
                br; "most running " b { (number(running)) }
            }
        }
    }
}

/// A round distance between levels, and the top level.
fn scale(highest: u64) -> (u64, u64) {
    let mut steps = (0..12).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let step = steps.find(|step| highest <= step * 5).unwrap_or(highest);
    (step, highest.max(1).div_ceil(step) * step)
}

/// A step line, as SVG path data in a square of 100.
fn outline(axis: &Axis, course: &Course, top: u64, amount: fn(&Counts) -> u32) -> String {
    let (mut path, mut before) = (String::from("M0 100"), 0);
    for (at, counts) in &course.steps {
        let (x, now) = (axis.x(*at), top.min(amount(counts).into()));
        if x < 100.0 && now != std::mem::replace(&mut before, now) {
            let _ = write!(path, "H{x}V{:.2}", 100.0 - 100.0 * now as f64 / top as f64);
        }
    }
    path + "H100"
}

fn readouts(axis: &Axis, course: &Course) -> Markup {
    html! {
        @for column in 0..COLUMNS {
            @let time = axis.part(2 * column + 1, 2 * COLUMNS);
            @let Counts { target, pending, starting, running } = course.at(time);
            rect.readout x={ (column) "%" } width="1%" height="100%" {
                title {
                    (axis.label(time)) ": target " (target) ", running " (running)
                    ", starting " (starting) ", on request " (pending)
                }
            }
        }
    }
}

fn wait_strips(history: &History) -> Markup {
    let axis = &history.axis;
    html! {
        @for account in waiting::accounts(history).iter().filter(|account| account.is_named) {
            div.row.strip {
                span { (account.name) }
                svg height="20" role="img" aria-label=(account.name) {
                    (axis.grid())
                    @for (times, words) in &account.spells {
                        g { title { (Text(words)) } (axis.bar("requested", times, 5, 10)) }
                    }
                }
                span { (Lasting(account.total())) }
            }
        }
    }
}

fn mishap_strip(history: &History, kind: ExitKind) -> Markup {
    let struck = history.lives.iter().filter(|life| life.mishap() == Some(kind));
    let times: Vec<_> = struck.map(|life| life.until).collect();
    html! {
        @if !times.is_empty() {
            div.row.strip {
                span { "Executors " (kind.name()) }
                svg height="20" role="img" aria-label={ "When executors " (kind.name()) } {
                    (history.axis.grid())
                    (history.axis.marks(kind, times.iter().copied()))
                }
                span { (number(times.len() as u64)) }
            }
        }
    }
}
