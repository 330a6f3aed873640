//! Finding Spark and its settings.

use std::env;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::inherited_file;

const PROGRAM: &str = "spark-submit";
const LOCATE_SCRIPT: &str = include_str!("locate.sh");

pub(super) struct Installation {
    program: PathBuf,
    conf_directory: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum InstallationError {
    #[error("SPARK_HOME is {}, which has no bin/spark-submit", .0.display())]
    WrongHome(PathBuf),
    #[error("cannot find Spark: set SPARK_HOME, or put spark-submit on the PATH")]
    NotFound,
    #[error("cannot run the spark-submit on the PATH: {0}")]
    Run(#[from] io::Error),
}

impl Installation {
    pub(super) fn find() -> Result<Self, InstallationError> {
        let directory = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let chosen_conf = directory("SPARK_CONF_DIR");
        let Some(home) = directory("SPARK_HOME") else {
            return Ok(Self {
                program: PROGRAM.into(),
                conf_directory: locate_conf()?.or(chosen_conf),
            });
        };
        let program = home.join("bin").join(PROGRAM);
        if !program.is_file() {
            return Err(InstallationError::WrongHome(home));
        }
        Ok(Self { program, conf_directory: Some(chosen_conf.unwrap_or(home.join("conf"))) })
    }

    pub(super) fn submit_command(&self) -> Command {
        Command::new(&self.program)
    }

    pub(super) fn defaults_file(&self) -> Option<PathBuf> {
        Some(self.conf_directory.as_ref()?.join("spark-defaults.conf"))
    }
}

/// What is on the PATH may be a link, pip's launcher or a vendor's wrapper, each with its own way
/// to Spark. So it is run, and stopped where it arrives there, before any JVM starts.
fn locate_conf() -> Result<Option<PathBuf>, InstallationError> {
    let output = Command::new(PROGRAM)
        .arg("--version")
        .env("BASH_ENV", inherited_file(LOCATE_SCRIPT)?)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => InstallationError::NotFound,
            _ => error.into(),
        })?;
    let directory = output.stdout.split(|&byte| byte == 0).nth(1);
    Ok(directory.map(|bytes| OsStr::from_bytes(bytes).into()))
}
