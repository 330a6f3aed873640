//! The notations for times and sizes that Spark and Hadoop share, such as `30s` and `2g`.

use std::time::Duration;

/// Longer times read as this one, which keeps every deadline within the clock's range.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Each unit's value is its length in microseconds.
#[derive(Clone, Copy, Debug)]
pub enum TimeUnit {
    Milliseconds = 1_000,
    Seconds = 1_000_000,
}

/// Each unit's value is its power of two.
#[derive(Clone, Copy, Debug)]
pub enum ByteUnit {
    Bytes = 0,
    Mebibytes = 20,
}

impl TimeUnit {
    /// A time in which a bare number has this unit.
    pub fn parse(self, text: &str) -> Option<Duration> {
        let magnitude = text.strip_prefix('-');
        let (number, suffix) = split(magnitude.unwrap_or(text))?;
        let micros = match &*suffix {
            "" => self as u64,
            "us" => 1,
            "ms" => 1_000,
            "s" => 1_000_000,
            "m" | "min" => 60_000_000,
            "h" => 3_600_000_000,
            "d" => 86_400_000_000,
            _ => return None,
        };
        let number = if magnitude.is_some() { 0 } else { number };
        Some(Duration::from_micros(number.saturating_mul(micros)).min(CENTURY))
    }
}

pub fn size(text: &str, unit: ByteUnit) -> Option<u64> {
    let (number, suffix) = split(text)?;
    let power = match &*suffix {
        "" => unit as u32,
        "b" => 0,
        "k" | "kb" | "ki" | "kib" => 10,
        "m" | "mb" | "mi" | "mib" => 20,
        "g" | "gb" | "gi" | "gib" => 30,
        "t" | "tb" | "ti" | "tib" => 40,
        "p" | "pb" | "pi" | "pib" => 50,
        _ => return None,
    };
    Some(number.checked_mul(1 << power)? >> unit as u32)
}

fn split(text: &str) -> Option<(u64, String)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, suffix) = text.split_at(digits);
    Some((number.parse().ok()?, suffix.to_ascii_lowercase()))
}
