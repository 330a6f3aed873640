//! Runs `java/spark/LoadDriver.java`.

use std::fmt::Display;
use std::fs::File;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use itest::{JavaProgram, Spark, Tuning, scratch_dir, tool_options, write_hosts};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::Mutex;

/// One JVM for all drivers, so that none but the first is cold. It ends with its input.
pub struct Drivers {
    pub spark: Spark,
    pub pid: u32,
    /// The option that keeps a JVM from asking DNS, such as for the name of a node's address.
    pub without_dns: String,
    pipes: Mutex<(ChildStdin, Lines<BufReader<ChildStdout>>)>,
}

/// The driver of one master.
pub struct Driver<'a> {
    pub port: u16,
    drivers: &'a Drivers,
}

impl Drivers {
    pub fn start(spark: Spark) -> Result<Self> {
        let dir = scratch_dir("drivers");
        write_hosts(&dir.join("hosts"))?;
        let without_dns = tool_options(Tuning::Defaults, &dir.join("hosts"));
        // A young generation this large is seldom collected while answers are timed.
        let options = [&*without_dns, "-Xmn512m", "-Xms640m"];
        let mut command =
            Command::from(JavaProgram::spark(&spark, "LoadDriver").command_with(&options));
        command.env("SPARK_LOCAL_IP", "127.0.0.1").stderr(File::create(dir.join("stderr"))?);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let pipes = Mutex::new((input, BufReader::new(output).lines()));
        Ok(Self { spark, pid: process.id().context("no process id")?, without_dns, pipes })
    }

    pub async fn listen(&self) -> Result<Driver<'_>> {
        Ok(Driver { port: self.exchange("listen".into()).await?.parse()?, drivers: self })
    }

    async fn exchange(&self, line: String) -> Result<String> {
        let (input, output) = &mut *self.pipes.lock().await;
        input.write_all((line + "\n").as_bytes()).await?;
        let reply = output.next_line().await?.context("the drivers' JVM has ended")?;
        ensure!(!reply.starts_with("failed"), "the driver {reply}");
        Ok(reply)
    }
}

impl Driver<'_> {
    pub async fn is_linked(&self) -> Result<bool> {
        Ok(self.ask("linked", [""; 0]).await?.parse()?)
    }

    /// Sets the target, with one waiting task on each of the hosts.
    pub async fn request(&self, target: usize, hosts: Vec<String>) -> Result<()> {
        self.ask("request", [target.to_string()].into_iter().chain(hosts)).await.map(drop)
    }

    /// Runs a command that calls the master. Returns how many milliseconds each answer took.
    pub async fn time(
        &self,
        command: &str,
        words: impl IntoIterator<Item = impl Display>,
    ) -> Result<Vec<f64>> {
        let micros = self.ask(command, words).await?;
        micros.split_whitespace().map(|time| Ok(time.parse::<f64>()? / 1000.0)).collect()
    }

    pub async fn close(self) -> Result<()> {
        self.ask("close", [""; 0]).await.map(drop)
    }

    async fn ask(
        &self,
        command: &str,
        words: impl IntoIterator<Item = impl Display>,
    ) -> Result<String> {
        let words: String = words.into_iter().map(|word| format!("\t{word}")).collect();
        self.drivers.exchange(format!("{command}\t{}{words}", self.port)).await
    }
}
