//! A master of either kind as a real process, between a fake cluster and a driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itest::fake::{Call, Cluster, Container, FakeYarn};
use itest::{Am, Descendant, Process, Profile, logs, scratch_dir, tools, yarnmaster};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use tokio::time::sleep;
use yarnmaster::hadoop::Credentials;

use crate::driver::{Driver, Drivers};

const PATIENCE: Duration = Duration::from_secs(600);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Application<'a> {
    pub yarn: FakeYarn,
    pub driver: Driver<'a>,
    process: Process,
    master: Descendant,
    log: PathBuf,
}

impl<'a> Application<'a> {
    /// Returns once the master has registered and reached its driver. `settings` are `name=value`.
    pub async fn start(
        drivers: &'a Drivers,
        yarn: FakeYarn,
        am: Am,
        settings: &[&str],
    ) -> Result<Self> {
        let driver = drivers.listen().await?;
        let dir = scratch_dir(&format!("{am:?}"));
        write_container(&dir, &yarn, settings)?;
        let log = dir.join("stderr");
        let command = command(&dir, &yarn, am, drivers, driver.port);
        let process = Process::spawn(&command, Stdio::null(), &log, &log)?;
        let master = Descendant::all().into_iter().find(|it| it.pid() == process.pid());
        let master = master.with_context(|| format!("the master ended{}", logs::tail(&log, 30)))?;
        let application = Self { yarn, driver, process, master, log };
        application.until("registration", |cluster| cluster.calls(Call::Register) > 0).await?;
        let since = Instant::now();
        while !application.driver.is_linked().await? {
            application.pause("the link to the driver", since).await?;
        }
        Ok(application)
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&Cluster) -> bool) -> Result<()> {
        let since = Instant::now();
        while !self.yarn.with(|cluster| holds(cluster)) {
            self.pause(what, since).await?;
        }
        Ok(())
    }

    pub fn check_alive(&self) -> Result<()> {
        ensure!(self.process.status().is_none(), "the master ended{}", logs::tail(&self.log, 30));
        Ok(())
    }

    /// User and system time of all the master's threads so far.
    pub fn cpu_time(&self) -> Result<Duration> {
        cpu_time(self.process.pid())
    }

    /// A line of the master's `status` file, such as `VmHWM`.
    pub fn mebibytes(&self, name: &str) -> Result<f64> {
        Ok(self.master.status_value(name).context("the master ended")? as f64 / 1024.0)
    }

    pub async fn stop(self) -> Result<()> {
        self.check_alive()?;
        drop(self.process);
        self.driver.close().await
    }

    async fn pause(&self, awaited: &str, since: Instant) -> Result<()> {
        self.check_alive()?;
        let tail = || logs::tail(&self.log, 30);
        ensure!(since.elapsed() < PATIENCE, "waited in vain for {awaited}{}", tail());
        sleep(POLL_INTERVAL).await;
        Ok(())
    }
}

pub fn cpu_time(pid: u32) -> Result<Duration> {
    Ok(clock_getcpuclockid(Pid::from_raw(pid.cast_signed()))?.now()?.into())
}

/// The executor that was launched in this container, if one was.
pub fn executor_id(container: &Container) -> Option<String> {
    let words = container.launch.as_ref()?.command.iter();
    words.skip_while(|word| *word != "--executor-id").nth(1).cloned()
}

/// The files that Spark's client and a NodeManager would have put there.
fn write_container(dir: &Path, yarn: &FakeYarn, settings: &[&str]) -> Result<()> {
    let mut credentials = Credentials::default();
    credentials.set_token("", yarn.with(|cluster| cluster.rm_token()));
    fs::write(dir.join("tokens"), credentials.to_bytes())?;

    let mut spark = include_str!("../../../assets/scale-spark.properties").to_owned();
    let hadoop = yarn.settings().into_iter();
    spark.extend(hadoop.map(|(name, value)| format!("spark.hadoop.{name}={value}\n")));
    fs::write(dir.join("spark.properties"), spark + &settings.join("\n"))?;

    fs::create_dir(dir.join("staging"))?;
    fs::write(dir.join("staging/__spark_conf__.zip"), "")?;
    let staging = staging_url(dir);
    let cache = [
        format!("filenames={staging}/libs.zip#__spark_libs__,{staging}/app.jar#__app__.jar"),
        "sizes=400000000,1000000".into(),
        "timestamps=1700000000000,1700000000000".into(),
        "types=ARCHIVE,FILE".into(),
        "visibilities=PRIVATE,PRIVATE".into(),
        format!("confArchive={staging}/__spark_conf__.zip"),
    ];
    let cache = cache.map(|setting| format!("spark.yarn.cache.{setting}\n"));
    Ok(fs::write(dir.join("cache.properties"), cache.concat())?)
}

fn staging_url(dir: &Path) -> String {
    format!("file://{}/staging", dir.display())
}

/// Spark's line for a master in client mode, with its default heap.
fn command(dir: &Path, yarn: &FakeYarn, am: Am, drivers: &Drivers, driver_port: u16) -> Command {
    let mut command = tools::jdk("java");
    if am != Am::Stock {
        let java = command.get_program().to_owned();
        command = Command::new(yarnmaster(Profile::Release));
        command.args(["am", "--"]).arg(java);
    }
    command.args(["-server", "-Xmx512m", &drivers.without_dns]);
    command.arg(format!("-Dspark.yarn.app.container.log.dir={}", dir.display()));
    command.arg("org.apache.spark.deploy.yarn.ExecutorLauncher");
    command.args(["--arg", &format!("127.0.0.1:{driver_port}")]);
    command.args(["--properties-file", "spark.properties"]);
    command.args(["--dist-cache-conf", "cache.properties"]);

    let container = yarn.with(|cluster| cluster.master);
    command.current_dir(dir).envs([
        ("APPLICATION_WEB_PROXY_BASE", format!("/proxy/{}", container.application)),
        ("CLASSPATH", format!("{}/*", drivers.spark.jars().display())),
        ("CONTAINER_ID", container.to_string()),
        ("HADOOP_TOKEN_FILE_LOCATION", dir.join("tokens").display().to_string()),
        ("LOCAL_DIRS", dir.display().to_string()),
        ("LOG_DIRS", dir.display().to_string()),
        ("NM_HOST", "127.0.0.1".into()),
        ("NM_HTTP_PORT", "8042".into()),
        ("NM_PORT", "8041".into()),
        ("SPARK_LOCAL_IP", "127.0.0.1".into()),
        ("SPARK_USER", "scale".into()),
        ("SPARK_YARN_STAGING_DIR", staging_url(dir)),
    ]);
    command
}
