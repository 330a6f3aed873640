//! Finding Spark, its settings and Hadoop's on the host that submits.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use nix::fcntl::{FcntlArg, fcntl};

use crate::hadoop::{ConfigError, Configuration};
use crate::spark::conf::{self, SparkConf};

const PROGRAM: &str = "spark-submit";
const LOCATE_SCRIPT: &str = include_str!("locate.sh");
const HADOOP_SCRIPT: &str = include_str!("hadoop.sh");

/// Clear of the descriptors that shell scripts use by number.
const FIRST_DESCRIPTOR: i32 = 100;

/// The default is a host without Spark.
#[derive(Default)]
pub(super) struct Site {
    program: PathBuf,
    conf_directory: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum SiteError {
    #[error("SPARK_HOME is {}, which has no bin/spark-submit", .0.display())]
    WrongHome(PathBuf),
    #[error("cannot find Spark: set SPARK_HOME, or put spark-submit on the PATH")]
    NoSpark,
    #[error("cannot find Hadoop's settings: set HADOOP_CONF_DIR")]
    NoHadoop,
    #[error("cannot run Spark's scripts: {0}")]
    Run(#[from] io::Error),
    #[error(transparent)]
    Hadoop(#[from] ConfigError),
}

impl Site {
    pub(super) fn find() -> Result<Self, SiteError> {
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
            return Err(SiteError::WrongHome(home));
        }
        Ok(Self { program, conf_directory: Some(chosen_conf.unwrap_or(home.join("conf"))) })
    }

    pub(super) fn submit_command(&self) -> Command {
        Command::new(&self.program)
    }

    pub(super) fn defaults_file(&self) -> Option<PathBuf> {
        Some(self.conf_directory.as_ref()?.join("spark-defaults.conf"))
    }

    /// Hadoop's settings as Spark's client will see them.
    pub(super) fn hadoop(&self, conf: &SparkConf) -> Result<Configuration, SiteError> {
        let mut bash = Command::new("bash");
        bash.args(["-c", HADOOP_SCRIPT, "bash"]).args(&self.conf_directory);
        let class_path = answer_of(&mut bash)?.ok_or(SiteError::NoHadoop)?;
        let class_path = class_path.to_string_lossy();
        let mut hadoop = Configuration::for_container(&class_path, BTreeMap::new())?;
        conf.with_prefix("spark.hadoop.").for_each(|(key, value)| hadoop.set(key, value));
        Ok(hadoop)
    }
}

/// The entries of Spark's properties files, in order. Spark reports bad ones itself.
pub(super) fn settings_in(files: &[PathBuf]) -> Vec<(String, String)> {
    let contents: Vec<_> = files.iter().filter_map(|path| fs::read(path).ok()).collect();
    contents.iter().flat_map(|bytes| conf::properties(bytes).flatten()).collect()
}

/// A path at which the programs that we run find `text`. The file has no name, so it goes with the
/// last of them and nobody else can change it.
fn inherited_file(text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    let descriptor = fcntl(&file, FcntlArg::F_DUPFD(FIRST_DESCRIPTOR))?;
    Ok(format!("/proc/self/fd/{descriptor}").into())
}

/// What is on the PATH may be a link, pip's launcher or a vendor's wrapper, each with its own way
/// to Spark. So it is run, and stopped where it arrives there, before any JVM starts.
fn locate_conf() -> Result<Option<PathBuf>, SiteError> {
    let mut command = Command::new(PROGRAM);
    command.arg("--version").env("BASH_ENV", inherited_file(LOCATE_SCRIPT)?);
    answer_of(&mut command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => SiteError::NoSpark,
        _ => error.into(),
    })
}

/// What one of our scripts printed between two zero bytes, amid whatever the site's scripts print.
fn answer_of(command: &mut Command) -> io::Result<Option<PathBuf>> {
    let output = command.stdin(Stdio::null()).output()?;
    let answer = output.stdout.split(|&byte| byte == 0).nth(1);
    Ok(answer.map(|bytes| OsStr::from_bytes(bytes).into()))
}
