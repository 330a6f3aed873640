//! Where the site's settings say that racks come from.

use std::io;
use std::path::{Path, PathBuf};

use tracing::warn;

use super::table::Table;
use super::{DEFAULT_RACK, script};
use crate::hadoop::{ConfigError, Configuration};

const CLASS: &str = "net.topology.node.switch.mapping.impl";
const SCRIPT: &str = "net.topology.script.file.name";
const SCRIPT_ARGUMENTS: &str = "net.topology.script.number.args";
const TABLE: &str = "net.topology.table.file.name";
const DEFAULT_BATCH: usize = 100;

pub enum Source {
    Script { path: PathBuf, max_arguments: usize },
    Table(Table),
}

impl Source {
    /// `None` puts every host in the default rack.
    pub fn from_settings(conf: &Configuration) -> Result<Option<Self>, ConfigError> {
        let text = |key| Ok::<_, ConfigError>(conf.get(key)?.filter(|value| !value.is_empty()));
        let class = text(CLASS)?;
        let problem = match class.as_deref().map(|c| c.trim_start_matches("org.apache.hadoop.net."))
        {
            None | Some("ScriptBasedMapping" | "ScriptBasedMappingWithDependency") => {
                let Some(path) = text(SCRIPT)? else { return Ok(None) };
                match usize::try_from(conf.integer(SCRIPT_ARGUMENTS, DEFAULT_BATCH as i64)?) {
                    Ok(max_arguments @ 1..) => {
                        return Ok(Some(Self::Script { path: path.into(), max_arguments }));
                    }
                    _ => format!("{SCRIPT_ARGUMENTS} is below 1"),
                }
            }
            Some("TableMapping") => match text(TABLE)? {
                Some(path) => return Ok(Some(Self::Table(Table::new(path.into())))),
                None => format!("{TABLE} is not set"),
            },
            Some(class) => {
                format!("{CLASS} names {class}, a Java class that yarnmaster cannot run")
            }
        };
        warn!("{problem}. Every host counts as {DEFAULT_RACK}; locality by host still works");
        Ok(None)
    }

    /// One rack for each address.
    pub async fn racks(&self, addresses: &[String]) -> io::Result<Vec<String>> {
        match self {
            Self::Script { path, .. } => script::run(path, addresses).await,
            Self::Table(table) => table.racks(addresses).await,
        }
    }

    pub fn batch_size(&self) -> usize {
        match self {
            Self::Script { max_arguments, .. } => *max_arguments,
            Self::Table(_) => DEFAULT_BATCH,
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Script { path, .. } | Self::Table(Table { path, .. }) => path,
        }
    }
}
