//! yarnmaster's commands, as a user of the cluster would type them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::Cluster;
use crate::{Profile, logs, source_path, yarnmaster};

impl Cluster {
    /// Its `HADOOP_HOME` has a `yarn` that can do `yarn logs`.
    pub fn yarnmaster(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(yarnmaster(Profile::Dev));
        command.args(arguments).envs(self.client_environment());
        command.env("HADOOP_HOME", self.hadoop_home()).env_remove("HADOOP_YARN_HOME");
        command
    }

    /// With Kerberos, as `viewer` or `stranger`: ordinary users with no rights of their own.
    pub fn yarnmaster_as(&self, user: &str, arguments: &[&str]) -> Command {
        let mut command = self.yarnmaster(arguments);
        command.env("KRB5CCNAME", self.tickets_of(user));
        command
    }

    /// The arguments of each `yarn` that has been run.
    pub fn yarn_calls(&self) -> Vec<String> {
        logs::read(&self.hadoop_home().join("calls")).lines().map(Into::into).collect()
    }

    pub(super) fn write_hadoop_home(&self) -> Result<()> {
        let (home, java) = (self.hadoop_home(), self.java(None, &[]));
        fs::create_dir_all(home.join("bin"))?;
        symlink(source_path("assets/yarn.sh"), home.join("bin/yarn"))?;
        let words = [java.get_program()].into_iter().chain(java.get_args());
        let words: String = words.map(|word| format!("{}\0", word.display())).collect();
        Ok(fs::write(home.join("java-command"), words)?)
    }

    fn hadoop_home(&self) -> PathBuf {
        self.dir.join("hadoop-home")
    }
}
