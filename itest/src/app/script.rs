//! Executors that are a shell script: they cost almost nothing, and never register.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{logs, source_path};

/// What a script executor does once it has recorded its start.
#[derive(Clone, Debug)]
pub enum ScriptExecutor {
    Sleep,
    Exit(u8),
    /// Lines of Bash, which see the JVM's arguments in `"$@"`.
    Run(String),
}

impl ScriptExecutor {
    /// Makes `java_home` a folder whose `bin/java` is this script.
    pub fn install(&self, java_home: &Path) -> Result<()> {
        fs::create_dir_all(java_home.join("bin"))?;
        symlink(source_path("assets/script-executor.sh"), java_home.join("bin/java"))?;
        let then = match self {
            Self::Sleep => "exec sleep 86400".into(),
            Self::Exit(code) => format!("echo 'told to exit with {code}' >&2; exit {code}"),
            Self::Run(lines) => lines.clone(),
        };
        Ok(fs::write(java_home.join("then"), then)?)
    }
}

/// What a script executor was started with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Those after `java`.
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: PathBuf,
    /// The localized files and archives: each link's name and target.
    pub links: BTreeMap<String, PathBuf>,
    /// Its credentials, in Hadoop's token file format.
    pub tokens: Vec<u8>,
}

impl Launch {
    /// The record in a container's log folder, once it is whole.
    pub(super) fn read(log_dir: &Path) -> Option<Self> {
        let directory = fs::read_to_string(log_dir.join("directory")).ok()?.into();
        let list = |name| -> Vec<String> {
            logs::read(&log_dir.join(name)).split_terminator('\0').map(Into::into).collect()
        };
        let variable = |entry: &String| entry.split_once('=').map(|(n, v)| (n.into(), v.into()));
        let link = |pair: &[String]| (pair[0].clone(), PathBuf::from(&pair[1]));
        Some(Self {
            arguments: list("arguments"),
            environment: list("environment").iter().filter_map(variable).collect(),
            directory,
            links: list("links").chunks_exact(2).map(link).collect(),
            tokens: fs::read(log_dir.join("tokens")).ok()?,
        })
    }
}
