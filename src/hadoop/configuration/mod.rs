//! Hadoop's settings, read by the rules of Hadoop's own loader.

mod document;
mod loader;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use loader::{Loader, Property};

/// In the order in which a JVM that talks to YARN, and then to HDFS, comes to load them.
const SITE_FILES: [&str; 6] = [
    "core-site.xml",
    "yarn-site.xml",
    "resource-types.xml",
    "mapred-site.xml",
    "hdfs-site.xml",
    "hdfs-rbf-site.xml",
];

/// Old and current names of the keys that an ApplicationMaster reads.
const RENAMED_KEYS: [(&str, &str); 6] = [
    ("dfs.federation.nameservices", "dfs.nameservices"),
    ("fs.default.name", "fs.defaultFS"),
    ("topology.node.switch.mapping.impl", "net.topology.node.switch.mapping.impl"),
    ("topology.script.file.name", "net.topology.script.file.name"),
    ("topology.script.number.args", "net.topology.script.number.args"),
    ("yarn.client.max-nodemanagers-proxies", "yarn.client.max-cached-nodemanagers-proxies"),
];

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the Hadoop settings in {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("bad Hadoop settings in {}, line {line}: {problem}", path.display())]
    File { path: PathBuf, line: usize, problem: String },
    #[error("the Hadoop setting {key} {problem}")]
    Setting { key: String, problem: String },
}

impl ConfigError {
    /// A value that its reader cannot use. The message quotes it, so it must not be a secret.
    pub fn invalid(key: &str, value: &str, expected: &str) -> Self {
        Self::Setting { key: key.to_owned(), problem: format!("is {value:?}, not {expected}") }
    }
}

/// What a site and a user have set. Hadoop's defaults are not here: each key's reader has its own.
///
/// A later file wins over an earlier one, unless that marked the key `final`. [`set`](Self::set)
/// wins over every file, whenever it is loaded. Clones are cheap.
#[derive(Clone, Default)]
pub struct Configuration {
    entries: Arc<BTreeMap<String, Entry>>,
    system_properties: Arc<BTreeMap<String, String>>,
    class_path_directories: Arc<[PathBuf]>,
}

#[derive(Clone, Default)]
struct Entry {
    /// Absent when a file has marked the key `final` without giving it a value.
    value: Option<String>,
    closed_to_files: bool,
}

impl Configuration {
    /// What a JVM with this class path and these `-D` values would see: each site file comes from
    /// the first directory that has it. Jars are not searched.
    ///
    /// Spark's own ApplicationMaster uses one configuration for YARN, racks and staging alike:
    /// this, then [`set_from_class_path`](Self::set_from_class_path) for `hive-site.xml`, then
    /// [`set`](Self::set) for each `spark.hadoop.*`. Only its drivers and executors add the
    /// submitting host's merged settings, so those never override what a node says of its cluster.
    pub fn for_container(
        class_path: &str,
        system_properties: BTreeMap<String, String>,
    ) -> Result<Self, ConfigError> {
        let mut configuration = Self {
            entries: Arc::default(),
            system_properties: Arc::new(system_properties),
            class_path_directories: class_path
                .split(':')
                .filter(|entry| !entry.ends_with('*') && !entry.ends_with(".jar"))
                .map(PathBuf::from)
                .collect(),
        };
        for name in SITE_FILES {
            let properties = Loader::new(&configuration.class_path_directories).resource(name)?;
            configuration.overlay(properties);
        }
        Ok(configuration)
    }

    pub fn from_pairs<K: AsRef<str>, V: Into<String>>(
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let mut configuration = Self::default();
        for (key, value) in pairs {
            configuration.set(key, value);
        }
        configuration
    }

    /// [`set`](Self::set)s everything in the first file of this name on the class path, if any.
    pub fn set_from_class_path(&mut self, name: &str) -> Result<(), ConfigError> {
        let mut file = Self::default();
        file.overlay(Loader::new(&self.class_path_directories).resource(name)?);
        for (key, entry) in file.entries.iter() {
            if let Some(value) = &entry.value {
                self.set(key, value);
            }
        }
        Ok(())
    }

    pub fn set(&mut self, key: impl AsRef<str>, value: impl Into<String>) {
        let entry = Entry { value: Some(value.into()), closed_to_files: true };
        Arc::make_mut(&mut self.entries).insert(current_name(key.as_ref()).to_owned(), entry);
    }

    /// The value, trimmed, with its `${...}` references expanded.
    pub fn get(&self, key: &str) -> Result<Option<String>, ConfigError> {
        let Some(raw) = self.raw(key) else { return Ok(None) };
        let lookup = |name: &str| {
            variables::from_process(name, &self.system_properties)
                .or_else(|| self.raw(name).map(str::to_owned))
        };
        let value = variables::expand(raw, lookup).map_err(|problem| ConfigError::Setting {
            key: key.to_owned(),
            problem: problem.to_string(),
        })?;
        Ok(Some(trim(&value).to_owned()))
    }

    /// The items between commas or line ends, trimmed, without empty ones.
    pub fn list(&self, key: &str) -> Result<Vec<String>, ConfigError> {
        let value = self.get(key)?.unwrap_or_default();
        let items = value.split([',', '\n']).map(trim).filter(|item| !item.is_empty());
        Ok(items.map(str::to_owned).collect())
    }

    /// As in Hadoop, anything but `true` or `false`, in any case, gives the default.
    pub fn boolean(&self, key: &str, default: bool) -> Result<bool, ConfigError> {
        let Some(value) = self.get(key)?.filter(|value| !value.is_empty()) else {
            return Ok(default);
        };
        Ok(value.to_ascii_lowercase().parse().unwrap_or_else(|_| {
            tracing::warn!("The Hadoop setting {key} is {value:?}, which counts as {default}");
            default
        }))
    }

    /// A decimal number, or a hexadecimal one after `0x`.
    pub fn integer(&self, key: &str, default: i64) -> Result<i64, ConfigError> {
        let Some(value) = self.get(key)? else { return Ok(default) };
        let (sign, digits) = value.split_at(usize::from(value.starts_with('-')));
        match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(digits) => i64::from_str_radix(&format!("{sign}{digits}"), 16),
            None => value.parse(),
        }
        .map_err(|_| ConfigError::invalid(key, &value, "a whole number"))
    }

    /// The keys that have a value, in alphabetical order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|(_, entry)| entry.value.is_some()).map(|(key, _)| key.as_str())
    }

    fn raw(&self, key: &str) -> Option<&str> {
        self.entries.get(current_name(key))?.value.as_deref()
    }

    fn overlay(&mut self, properties: Vec<Property>) {
        let entries = Arc::make_mut(&mut self.entries);
        for Property { name, value, is_final } in properties {
            let entry = entries.entry(current_name(&name).to_owned()).or_default();
            if value.is_some() && !entry.closed_to_files {
                entry.value = value;
            }
            entry.closed_to_files |= is_final;
        }
    }
}

/// Shows no values: site files hold passwords and cloud keys.
impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configuration").field("keys", &self.keys().count()).finish_non_exhaustive()
    }
}

fn current_name(key: &str) -> &str {
    let key = trim(key);
    RENAMED_KEYS.iter().find(|(old, _)| *old == key).map_or(key, |(_, current)| current)
}

/// Java's notion of blank: control characters are, Unicode's other spaces are not.
fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}
