//! What to submit, and how.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::stat::Mode;

use super::{App, CLASS_LIST, ScriptExecutor};
use crate::jvm::ClassArchive;
use crate::{Cluster, JavaProgram, Profile, Spark, Tuning, must, scratch, tools, yarnmaster};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Am {
    Yarnmaster,
    /// Spark's own.
    Stock,
    /// Spark's own, inside the driver's JVM. For client mode.
    Unmanaged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DeployMode {
    Client,
    Cluster,
}

/// A `yarnmaster submit` or `spark-submit` command in the making. By default it uses yarnmaster,
/// client mode and `local:` jars, and on a quick cluster one small executor.
#[derive(Debug)]
pub struct Submission<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) am: Am,
    pub(super) mode: DeployMode,
    pub(super) dir: PathBuf,
    pub(super) spark: Spark,
    profile: Profile,
    runs_spark_submit: bool,
    /// Goes in `spark-defaults.conf`, so that whatever a test sets wins.
    defaults: BTreeMap<String, String>,
    options: Vec<OsString>,
    environment: Vec<(String, OsString)>,
}

impl<'a> Submission<'a> {
    pub(crate) fn new(cluster: &'a Cluster, spark: &Spark) -> Self {
        let submission = Self {
            cluster,
            am: Am::Yarnmaster,
            mode: DeployMode::Client,
            dir: scratch::new_dir(cluster.dir(), "app"),
            spark: spark.clone(),
            profile: Profile::Dev,
            runs_spark_submit: false,
            defaults: BTreeMap::new(),
            options: Vec::new(),
            environment: Vec::new(),
        };
        let quick = match cluster.tuning() {
            Tuning::Quick => include_str!("../../assets/spark-quick.properties"),
            Tuning::Defaults => "",
        };
        crate::properties(quick)
            .fold(submission, |submission, (name, value)| submission.default_conf(name, value))
            .default_conf("spark.yarn.jars", format!("local:{}/*", spark.jars().display()))
            .default_conf("spark.ui.port", 0)
            .default_conf("spark.pyspark.python", tools::python().display())
    }

    /// The working directory of the command, where a test can put files to ship.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn am(self, am: Am) -> Self {
        let submission = Self { am, ..self };
        match am {
            Am::Unmanaged => submission.conf("spark.yarn.unmanagedAM.enabled", true),
            Am::Yarnmaster | Am::Stock => submission,
        }
    }

    /// Runs `spark-submit` itself, whose settings must then bring yarnmaster.
    pub fn plain(self) -> Self {
        Self { runs_spark_submit: true, ..self }
    }

    pub fn mode(self, mode: DeployMode) -> Self {
        Self { mode, ..self }
    }

    /// Which build of yarnmaster to use.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// `--conf name=value`.
    pub fn conf(self, name: &str, value: impl ToString) -> Self {
        self.option("--conf", format!("{name}={}", value.to_string()))
    }

    /// A line of `spark-defaults.conf`.
    pub fn default_conf(mut self, name: &str, value: impl ToString) -> Self {
        self.defaults.insert(name.into(), value.to_string());
        self
    }

    /// Takes one of the harness's own settings out of `spark-defaults.conf`.
    pub fn without(mut self, name: &str) -> Self {
        assert!(self.defaults.remove(name).is_some(), "{name} is not set by default");
        self
    }

    /// An option of `spark-submit`, such as `--files`.
    pub fn option(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.options.extend([name.into(), value.as_ref().into()]);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.into(), value.as_ref().into()));
        self
    }

    /// A `spark-env.sh`, which Spark's scripts read before they start a JVM.
    pub fn spark_env(self, script: &str) -> Self {
        fs::write(self.write_defaults().join("spark-env.sh"), script).expect("writing");
        self
    }

    /// Logs at INFO to standard error, where the harness reads. Shells and Spark 3.3 do not.
    pub fn log_as_spark_submit(self) -> Self {
        let settings = self.write_defaults().join("log4j2.properties");
        fs::write(settings, include_str!("../../assets/log4j2.properties")).expect("writing");
        self
    }

    /// Lets Spark upload its jars, as it does by default.
    pub fn upload_jars(self) -> Self {
        self.without("spark.yarn.jars")
    }

    /// Replaces the executors' `java` with a script. No task can run.
    pub fn script_executors(self, script: ScriptExecutor) -> Self {
        let java_home = self.dir.join("script-jdk");
        must(script.install(&java_home));
        self.conf("spark.executorEnv.JAVA_HOME", java_home.display())
            .default_conf("spark.scheduler.minRegisteredResourcesRatio", 0)
    }

    /// Makes executors' containers so large that no node holds two.
    pub fn one_executor_per_node(self) -> Self {
        self.conf("spark.executor.memoryOverhead", "3712m")
    }

    /// Makes executors' containers as small as Spark allows. Too small for a JVM.
    pub fn small_executors(self) -> Self {
        self.conf("spark.executor.memory", "450m").conf("spark.executor.memoryOverhead", "30m")
    }

    /// Runs `java/spark/Interactive.java`, which [`App::ask`] talks to.
    pub fn start_interactive(self) -> App<'a> {
        match self.mode {
            DeployMode::Client => self.start_java("Interactive", &[]),
            DeployMode::Cluster => {
                let pipe = self.dir.join("commands");
                nix::unistd::mkfifo(&pipe, Mode::S_IRWXU).expect("making a named pipe");
                let mut app = self.start_java("Interactive", &[&pipe.to_string_lossy()]);
                // Opened for reading too, so that it does not wait for the driver.
                app.input = fs::File::options().read(true).write(true).open(pipe).ok();
                app
            }
        }
    }

    /// Runs `java/spark/{class}.java`.
    pub fn start_java(self, class: &str, arguments: &[&str]) -> App<'a> {
        let program = JavaProgram::spark(&self.spark, class);
        self.option("--class", class).start(program.jar(), arguments)
    }

    /// Runs a jar or a Python file.
    pub fn start(self, program: impl AsRef<OsStr>, arguments: &[&str]) -> App<'a> {
        let mut command = self.command();
        command.arg(program).args(arguments);
        self.start_command(&command)
    }

    /// Runs a command that a test has made from [`Self::command`], or in its place.
    pub fn start_command(self, command: &Command) -> App<'a> {
        must(App::start(self, command))
    }

    /// The command up to the program and its arguments.
    pub fn command(&self) -> Command {
        let is_plain = self.runs_spark_submit || self.am != Am::Yarnmaster;
        let mut command = if is_plain {
            Command::new(self.spark.home().join("bin/spark-submit"))
        } else {
            Command::new(yarnmaster(self.profile))
        };
        command.args((!is_plain).then_some("submit"));
        command.args(["--master", "yarn", "--deploy-mode"]).arg(match self.mode {
            DeployMode::Client => "client",
            DeployMode::Cluster => "cluster",
        });
        command
            .args(&self.options)
            .current_dir(&self.dir)
            .envs(self.cluster.client_environment())
            .env("SPARK_HOME", self.spark.home())
            .env("SPARK_CONF_DIR", self.write_defaults())
            .env("SPARK_SUBMIT_OPTS", self.submitter_options())
            .envs(self.environment.iter().cloned());
        command
    }

    /// An archive needs Spark's jars first on the class path. That is harmless only for a driver
    /// in client mode: in a container it would hide a mistake in the class path that the AM made.
    fn shares_classes(&self) -> bool {
        self.cluster.tuning() == Tuning::Quick && self.mode == DeployMode::Client
    }

    fn submitter_options(&self) -> String {
        let archive = ClassArchive::of(&self.spark.jars());
        let sharing = self.shares_classes().then(|| archive.option(&self.dir.join(CLASS_LIST)));
        format!("-Djava.io.tmpdir={} {}", self.dir.display(), sharing.unwrap_or_default())
    }

    fn write_defaults(&self) -> PathBuf {
        let dir = self.dir.join("spark-conf");
        let mut defaults = self.defaults.clone();
        if self.shares_classes() {
            let jars = format!("{}/*", self.spark.jars().display());
            defaults.entry("spark.driver.extraClassPath".into()).or_insert(jars);
        }
        let lines = defaults.iter().map(|(name, value)| format!("{name}={value}\n"));
        fs::create_dir_all(&dir).expect("making Spark's conf folder");
        fs::write(dir.join("spark-defaults.conf"), lines.collect::<String>())
            .expect("writing spark-defaults.conf");
        dir
    }
}
