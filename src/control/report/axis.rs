//! The one time axis that every drawing shares.

use std::ops::Range;

use maud::{Markup, html};

use super::words::{Lasting, number, symbol};
use crate::control::record::{ExitKind, Millis};

const MOST_TICKS: u64 = 6;
const TICK_SECONDS: [u64; 17] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
/// In percent of the width.
const MARK_WIDTH: f64 = 2.0;
const DAY: Millis = 86_400_000;

pub struct Axis {
    /// Labels count from here.
    origin: Millis,
    start: Millis,
    /// Never 0.
    length: Millis,
}

impl Axis {
    pub fn new(origin: Millis, shown: Range<Millis>) -> Self {
        Self { origin, start: shown.start, length: shown.end.saturating_sub(shown.start).max(1) }
    }

    pub fn start(&self) -> Millis {
        self.start
    }

    pub fn length(&self) -> Millis {
        self.length
    }

    /// In percent of the width. Times beyond an end are drawn at it.
    pub fn x(&self, time: Millis) -> f64 {
        let share = time.saturating_sub(self.start).min(self.length) as f64 / self.length as f64;
        (share * 10_000.0).round() / 100.0
    }

    pub fn percent(&self, time: Millis) -> String {
        format!("{}%", self.x(time))
    }

    /// The time at which the `index`th of `parts` equal parts begins.
    pub fn part(&self, index: u32, parts: u32) -> Millis {
        let offset = u128::from(self.length) * u128::from(index) / u128::from(parts);
        self.start.saturating_add(offset as Millis)
    }

    pub fn label(&self, time: Millis) -> Lasting {
        Lasting(time.saturating_sub(self.origin))
    }

    /// The shortest time still shows.
    pub fn bar(&self, class: &str, times: &Range<Millis>, y: u32, height: u32) -> Markup {
        let width = (self.x(times.end) - self.x(times.start)).max(0.15);
        html! {
            rect class=(class) x=(self.percent(times.start)) y=(y)
                width=(format_args!("{width:.2}%")) height=(height) {}
        }
    }

    /// A symbol for each exit, or one for several that would overlap.
    pub fn marks(&self, kind: ExitKind, times: impl IntoIterator<Item = Millis>) -> Markup {
        let mut times = Vec::from_iter(times);
        times.sort_unstable();
        let mut marks: Vec<(Millis, u64)> = Vec::new();
        for time in times {
            match marks.last_mut() {
                Some((first, count)) if self.x(time) - self.x(*first) < MARK_WIDTH => *count += 1,
                _ => marks.push((time, 1)),
            }
        }
        html! {
            @for (time, count) in marks {
                text.mark.(kind.name()) x=(self.percent(time)) dx="5" y="10" {
                    (symbol(kind))
                    @if count > 1 { title { (number(count)) " from " (self.label(time)) } }
                }
            }
        }
    }

    pub fn grid(&self) -> Markup {
        html! {
            @for x in self.ticks().map(|tick| self.percent(tick)) {
                line.grid x1=(x) x2=(x) y2="100%" {}
            }
        }
    }

    /// A row of labels.
    pub fn ruler(&self) -> Markup {
        html! {
            div.row.ruler {
                span {}
                svg height="20" aria-hidden="true" {
                    @for tick in self.ticks() {
                        text x=(self.percent(tick)) y="14" {
                            @if tick == self.origin { "0" } @else { (self.label(tick)) }
                        }
                    }
                }
            }
        }
    }

    fn ticks(&self) -> impl Iterator<Item = Millis> {
        let least = self.length.div_ceil(MOST_TICKS);
        let mut steps = TICK_SECONDS.iter().map(|seconds| seconds * 1000);
        let step = steps.find(|&step| step >= least).unwrap_or(least.div_ceil(DAY) * DAY);
        let skipped = self.start.saturating_sub(self.origin).div_ceil(step);
        let ticks = (skipped..=skipped + MOST_TICKS)
            .filter_map(move |count| count.checked_mul(step)?.checked_add(self.origin));
        ticks.filter(|tick| tick.saturating_sub(self.start) <= self.length)
    }
}
