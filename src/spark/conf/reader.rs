//! Typed access to settings.

use std::cell::RefCell;
use std::fmt::Display;
use std::time::Duration;

use super::{ByteUnit, SparkConf, TimeUnit, references};
use crate::units;

/// Reads typed values and collects every mistake, so that a user learns of all at once.
///
/// A value that does not parse reads as unset. Use nothing that was read unless [`Self::finish`]
/// succeeds.
pub struct Reader<'a> {
    conf: &'a SparkConf,
    mistakes: RefCell<Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
#[error("bad setting: {}", .0.join("; "))]
pub struct SettingsError(Vec<String>);

impl<'a> Reader<'a> {
    pub(super) fn new(conf: &'a SparkConf) -> Self {
        Self { conf, mistakes: RefCell::default() }
    }

    pub fn conf(&self) -> &'a SparkConf {
        self.conf
    }

    /// The value with its `${...}` references replaced.
    pub fn text(&self, key: &str) -> Option<String> {
        let expansion = references::expand(self.conf, self.conf.raw(key)?);
        expansion.map_err(|reason| self.reject(key, reason)).ok()
    }

    /// The non-empty items of a comma-separated value.
    pub fn list(&self, key: &str) -> Vec<String> {
        let text = self.text(key).unwrap_or_default();
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect()
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.parsed(key, "true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    /// Whether a setting that is off by default has been switched on.
    pub fn is_on(&self, key: &str) -> bool {
        self.boolean(key).unwrap_or(false)
    }

    /// A Java `int` that is not negative.
    pub fn count(&self, key: &str) -> Option<u32> {
        let expected = "a whole number from 0 to 2147483647";
        self.parsed(key, expected, |text| text.parse::<i32>().ok()?.try_into().ok())
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        self.parsed(key, "a whole number", |text| text.parse().ok())
    }

    pub fn positive_decimal(&self, key: &str) -> Option<f64> {
        self.parsed(key, "a number above 0", |text| {
            // Java takes a type suffix, as in `0.2d`.
            let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
            digits.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
        })
    }

    /// A time. A bare number is in `unit`, and a negative one reads as zero.
    pub fn duration(&self, key: &str, unit: TimeUnit) -> Option<Duration> {
        self.parsed(key, "a time such as 200ms, 30s or 1h", |text| unit.parse(text))
    }

    /// A size in `unit`, rounded down. A bare number is in `unit` too.
    pub fn size(&self, key: &str, unit: ByteUnit) -> Option<u64> {
        let expected = "a whole size such as 512m or 4g";
        self.parsed(key, expected, |text| units::size(text, unit))
    }

    /// Reads the trimmed value with `parse`. A mistake quotes the value, so this is not for secrets.
    pub fn parsed<T>(
        &self,
        key: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.text(key)?;
        let value = parse(text.trim());
        if value.is_none() {
            self.reject(key, format_args!("{text:?} is not {expected}"));
        }
        value
    }

    pub fn reject(&self, key: &str, reason: impl Display) {
        let mistake = format!("{key}: {reason}");
        let mut mistakes = self.mistakes.borrow_mut();
        if !mistakes.contains(&mistake) {
            mistakes.push(mistake);
        }
    }

    pub fn finish(self) -> Result<(), SettingsError> {
        let mistakes = self.mistakes.into_inner();
        if mistakes.is_empty() { Ok(()) } else { Err(SettingsError(mistakes)) }
    }
}
