//! How texts, numbers and times are written.

use std::fmt;

use maud::{Markup, Render, html};

use crate::control::record::{ExitKind, Millis, printable};

/// Lines of a message that show before the rest is folded away.
const LINES_SHOWN: usize = 8;

/// Other people's text, in which not even a control character has an effect.
pub struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, page: &mut String) {
        printable(self.0).render_to(page);
    }
}

/// A length of time, in at most two units.
pub struct Lasting(pub Millis);

impl fmt::Display for Lasting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1000;
        let (large, unit, small, small_unit) = match seconds {
            0 => return write!(f, "{} ms", self.0),
            1..10 => return write!(f, "{} s", (self.0 / 100) as f64 / 10.0),
            10..60 => return write!(f, "{seconds} s"),
            60..3600 => (seconds / 60, "min", seconds % 60, "s"),
            3600..86_400 => (seconds / 3600, "h", seconds / 60 % 60, "min"),
            _ => (seconds / 86_400, "d", seconds / 3600 % 24, "h"),
        };
        write!(f, "{large} {unit}")?;
        if small > 0 { write!(f, " {small} {small_unit}") } else { Ok(()) }
    }
}

/// With commas between the thousands.
pub fn number(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// As in "1 host" and "2 hosts".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

/// Each kind has a shape as well as a colour.
pub fn symbol(kind: ExitKind) -> &'static str {
    match kind {
        ExitKind::Finished => "●",
        ExitKind::Released => "○",
        ExitKind::Preempted => "▲",
        ExitKind::Failed => "✖",
        ExitKind::Lost => "◆",
    }
}

pub fn mark(kind: ExitKind) -> Markup {
    html! { span.mark.(kind.name()) { (symbol(kind)) } }
}

/// A message of any length. Nothing for an empty one.
pub fn message(text: &str) -> Markup {
    let lines: Vec<_> = text.trim().lines().collect();
    let (shown, rest) = lines.split_at(lines.len().min(LINES_SHOWN));
    let block = |lines: &[&str]| html! { pre { @for line in lines { (Text(line)) "\n" } } };
    html! {
        @if !shown.is_empty() { (block(shown)) }
        @if !rest.is_empty() {
            details { summary { (counted(rest.len(), "more line")) } (block(rest)) }
        }
    }
}

/// The first `shown` items, and the others behind a click.
pub fn folded<T>(items: &[T], shown: usize, noun: &str, draw: impl Fn(&T) -> Markup) -> Markup {
    let (first, rest) = items.split_at(items.len().min(shown));
    html! {
        @for item in first { (draw(item)) }
        @if !rest.is_empty() {
            details.more {
                summary { (counted(rest.len(), &format!("more {noun}"))) }
                @for item in rest { (draw(item)) }
            }
        }
    }
}
