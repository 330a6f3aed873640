//! Takes values from the flags and the file, and collects what is wrong with them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::{Table, Value};

use super::Flags;
use crate::units::{self, ByteUnit, TimeUnit};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, thiserror::Error)]
pub struct Mistakes(pub Vec<String>);

impl Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing was submitted:")?;
        self.0.iter().try_for_each(|mistake| write!(f, "\n  - {mistake}"))
    }
}

/// Each key is read once. A bad value reads as none.
pub(super) struct Reader {
    flags: Table,
    file: Table,
    file_path: PathBuf,
    /// Whether a file was named and could not be read, so that nothing is known to be missing.
    pub is_blind: bool,
    mistakes: Vec<String>,
}

/// A value, and what a message calls it.
pub(super) struct Given<T> {
    pub value: T,
    pub origin: String,
    /// What a relative path starts from.
    pub base: PathBuf,
}

impl Reader {
    pub fn new(flags: &Flags) -> Self {
        let mut table = Table::try_from(flags).unwrap_or_default();
        table.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
        let file_path = flags.config.clone().unwrap_or_default();
        let (file, mistakes) = match flags.config.as_deref().map(read_table) {
            Some(Err(cause)) => (Table::new(), vec![format!("{}: {cause}", file_path.display())]),
            other => (other.and_then(Result::ok).unwrap_or_default(), Vec::new()),
        };
        Self { flags: table, file, file_path, is_blind: !mistakes.is_empty(), mistakes }
    }

    pub fn reject(&mut self, mistake: impl Display) {
        self.mistakes.push(mistake.to_string());
    }

    pub fn finish(mut self) -> Mistakes {
        for key in self.file.keys() {
            let known = Flags::key_like(key).map(|key| format!("; write {key}"));
            let (file, known) = (self.file_path.display(), known.unwrap_or_default());
            self.mistakes.push(format!("{key:?} in {file} is not a setting{known}"));
        }
        Mistakes(self.mistakes)
    }

    /// Refuses each of `keys` that is set, because it `needs` something that is not.
    pub fn forbid(&mut self, keys: &[&str], needs: &str) {
        for key in keys {
            if let Some(Given { origin, .. }) = self.take(key).pop().filter(|_| !self.is_blind) {
                self.reject(format_args!("{origin} needs {needs}"));
            }
        }
    }

    /// The flag's value, or else the file's. Both are checked.
    pub fn parsed<T>(
        &mut self,
        key: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        self.checked(key, expected, |value| parse(&text(value)?)).pop().map(|given| given.value)
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        self.parsed(key, "a line of text", |text| {
            (!text.trim().is_empty() && !text.contains(char::is_control)).then(|| text.to_owned())
        })
    }

    pub fn is_on(&mut self, key: &str) -> bool {
        self.parsed(key, "true or false", |text| text.parse().ok()).unwrap_or(false)
    }

    pub fn count(&mut self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.parsed(key, &expected, |text| text.parse().ok().filter(|it| range.contains(it)))
    }

    pub fn mebibytes(&mut self, key: &str) -> Option<u64> {
        self.parsed(key, "a size of at least 1m in whole units, such as 1536m or 4g", |text| {
            units::size(&text.replace(' ', ""), ByteUnit::Mebibytes).filter(|&size| size > 0)
        })
    }

    pub fn time(&mut self, key: &str) -> Option<Duration> {
        self.parsed(key, "a time above zero in whole units, such as 500ms, 90s or 2h", |text| {
            TimeUnit::Seconds.parse(&text.replace(' ', "")).filter(|time| !time.is_zero())
        })
    }

    /// A list of words as it is, or a line of text as bash's argument.
    pub fn command(&mut self, key: &str) -> Option<Vec<OsString>> {
        let words = |value: &Value| {
            let words = match value {
                Value::String(line) if line.trim().is_empty() => return None,
                Value::String(line) => vec!["bash".into(), "-c".into(), line.clone()],
                other => other.as_array()?.iter().map(text).collect::<Option<_>>()?,
            };
            let is_valid = words.first().is_some_and(|program| !program.is_empty())
                && !words.iter().any(|word| word.contains('\0'));
            is_valid.then(|| words.into_iter().map(Into::into).collect())
        };
        self.checked(key, "a line for bash or a list of words", words).pop().map(|it| it.value)
    }

    /// The file's entries, and then the flags'.
    pub fn list(&mut self, key: &str) -> Vec<Given<String>> {
        let entries = |value: &Value| match value {
            Value::Array(list) => list.iter().map(text).collect(),
            other => Some(vec![text(other)?]),
        };
        self.checked(key, "a list of texts", entries).into_iter().flat_map(Given::each).collect()
    }

    /// A table, or a list of `NAME=VALUE`. Flags win name by name. Values may be secrets, so no
    /// message quotes one.
    pub fn pairs<T>(
        &mut self,
        key: &str,
        parse: impl Fn(&str, &str) -> Result<T, &'static str>,
    ) -> BTreeMap<String, T> {
        let mut pairs = BTreeMap::new();
        for Given { value, origin, .. } in self.take(key) {
            let split = |entry: &Value| match text(entry).unwrap_or_default().split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                None => (text(entry).unwrap_or_default(), None),
            };
            let entries: Vec<_> = match &value {
                Value::Table(table) => {
                    table.iter().map(|(name, it)| (name.clone(), text(it))).collect()
                }
                Value::Array(list) => list.iter().map(split).collect(),
                other => vec![split(other)],
            };
            for (name, value) in entries {
                let value = value.ok_or("needs a single value (in TOML, quote a name with a dot)");
                match value.and_then(|value| parse(&name, &value)) {
                    Ok(value) => drop(pairs.insert(name, value)),
                    Err(problem) => self.reject(format_args!("{origin}: {name:?} {problem}")),
                }
            }
        }
        pairs
    }

    fn checked<T>(
        &mut self,
        key: &str,
        expected: &str,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Vec<Given<T>> {
        let given = self.take(key);
        let check = |Given { value, origin, base }| match parse(&value) {
            Some(value) => Some(Given { value, origin, base }),
            None => {
                let shown = text(&value)
                    .map_or(format!("a TOML {}", value.type_str()), |it| format!("{it:?}"));
                self.mistakes.push(format!("{origin} is {shown}, not {expected}"));
                None
            }
        };
        given.into_iter().filter_map(check).collect()
    }

    fn take(&mut self, key: &str) -> Vec<Given<Value>> {
        let base = self.file_path.parent().unwrap_or(Path::new("")).to_owned();
        let origin = format!("{key} in {}", self.file_path.display());
        let from_file = self.file.remove(key).map(|value| Given { value, origin, base });
        let from_flag = self.flags.remove(key).map(|value| {
            // A flag that may be repeated names one entry of its list.
            let flag = if value.is_array() { key.trim_end_matches('s') } else { key };
            Given { value, origin: format!("--{flag}"), base: PathBuf::new() }
        });
        from_file.into_iter().chain(from_flag).collect()
    }
}

impl<T> Given<Vec<T>> {
    fn each(self) -> impl Iterator<Item = Given<T>> {
        let Self { value, origin, base } = self;
        value.into_iter().map(move |value| Given {
            value,
            origin: origin.clone(),
            base: base.clone(),
        })
    }
}

/// A single value as a flag would give it.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Table(_) => None,
        other => Some(other.to_string()),
    }
}

fn read_table(path: &Path) -> io::Result<Table> {
    let mut text = String::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)? as u64 > MAX_FILE_BYTES
    {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    // The library's own rendering would quote the line, which may hold a secret.
    text.parse().map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        io::Error::other(format!("line {}: {}", before.split('\n').count(), error.message()))
    })
}
