//! Spark's settings, read as Spark reads them.

mod reader;
mod references;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs, io};

use java_properties::{LineContent, PropertiesError, PropertiesIter};

use crate::redaction;

pub use crate::units::{ByteUnit, TimeUnit};
pub use reader::{Reader, SettingsError};

/// Current names, each with an old one that still counts when the current one is unset.
const OLD_NAMES: &[(&str, &str)] = &[
    ("spark.executor.memoryOverhead", "spark.yarn.executor.memoryOverhead"),
    ("spark.memory.offHeap.enabled", "spark.unsafe.offHeap"),
    ("spark.yarn.jars", "spark.yarn.jar"),
    ("spark.executor.maxNumFailures", "spark.yarn.max.executor.failures"),
    ("spark.executor.failuresValidityInterval", "spark.yarn.executor.failuresValidityInterval"),
    (
        "spark.yarn.executor.launch.excludeOnFailure.enabled",
        "spark.yarn.blacklist.executor.launch.blacklisting.enabled",
    ),
    (
        "spark.excludeOnFailure.application.maxFailedExecutorsPerNode",
        "spark.blacklist.application.maxFailedExecutorsPerNode",
    ),
    ("spark.excludeOnFailure.timeout", "spark.blacklist.timeout"),
    (
        "spark.scheduler.executorTaskExcludeOnFailureTime",
        "spark.scheduler.executorTaskBlacklistTime",
    ),
];

#[derive(Clone, Default)]
pub struct SparkConf {
    values: BTreeMap<String, String>,
    system_properties: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PropertiesFileError {
    #[error("cannot read {0}: {1}")]
    Read(String, io::Error),
    #[error("{0} is not a properties file: {1}")]
    Syntax(String, PropertiesError),
}

impl SparkConf {
    pub fn from_pairs<K, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Self
    where
        K: Into<String>,
        V: Into<String>,
    {
        let values = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self { values, system_properties: BTreeMap::new() }
    }

    pub fn read_file(path: &Path) -> Result<Self, PropertiesFileError> {
        let name = || path.display().to_string();
        let bytes = fs::read(path).map_err(|error| PropertiesFileError::Read(name(), error))?;
        let pairs: Result<Vec<_>, _> = properties(&bytes).collect();
        pairs.map(Self::from_pairs).map_err(|error| PropertiesFileError::Syntax(name(), error))
    }

    /// Adds what a JVM would have as `-D` values. Those named `spark.*` are settings too, and
    /// yield to the ones already here.
    pub fn with_system_properties(mut self, properties: BTreeMap<String, String>) -> Self {
        for (key, value) in properties.iter().filter(|(key, _)| key.starts_with("spark.")) {
            self.values.entry(key.clone()).or_insert_with(|| value.clone());
        }
        self.system_properties = properties;
        self
    }

    /// The value as it was written: references stay.
    pub fn raw(&self, key: &str) -> Option<&str> {
        let old_value = || {
            let (_, old_name) = OLD_NAMES.iter().find(|(name, _)| *name == key)?;
            self.values.get(*old_name)
        };
        self.values.get(key).or_else(old_value).map(String::as_str)
    }

    /// The raw settings under a prefix, with the prefix taken off their names.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.values
            .iter()
            .filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, &**value)))
    }

    /// Keeps the values that `spark.redaction.regex` selects out of the log and the diagnostics.
    pub fn hide_secrets(&self) {
        let settings = self.values.iter().chain(&self.system_properties);
        let settings = settings.map(|(name, value)| (name.clone(), value.clone())).collect();
        redaction::watch(self.raw("spark.redaction.regex"), settings);
    }

    /// Starts reading typed values.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }
}

impl fmt::Debug for SparkConf {
    /// Names only: values may be secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}

/// The entries of a UTF-8 properties file. Values lose their outer blanks but keep line breaks,
/// which a user may mean as a delimiter.
pub fn properties(bytes: &[u8]) -> impl Iterator<Item = Result<(String, String), PropertiesError>> {
    let is_blank = |c: char| c <= ' ' && c != '\r' && c != '\n';
    PropertiesIter::new_with_encoding(bytes, encoding_rs::UTF_8).filter_map(move |line| match line
        .map(|line| line.consume_content())
    {
        Ok(LineContent::KVPair(key, value)) => {
            Some(Ok((key, value.trim_matches(is_blank).to_owned())))
        }
        Ok(LineContent::Comment(_)) => None,
        Err(error) => Some(Err(error)),
    })
}

#[cfg(test)]
mod tests;
