//! Runs `java/spark/BareDriver.java`, and links to it.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use itest::link::Settings;
use itest::{JavaProgram, Spark};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;
use yarnmaster::spark::conf::SparkConf;
use yarnmaster::spark::jars::SparkJars;
use yarnmaster::spark::rpc::{DriverLink, Incoming, LinkError, LinkSecurity, LinkSettings};

/// As long as those that Spark makes, so that its Base64 takes two lines.
pub const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const PATIENCE: Duration = Duration::from_secs(120);

pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test)
}

pub struct Driver {
    pub jars: Arc<SparkJars>,
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    log: tempfile::NamedTempFile,
}

pub struct Master {
    pub link: DriverLink,
    pub calls: UnboundedReceiver<Incoming>,
}

impl Driver {
    pub fn new(spark: &Spark) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::from(JavaProgram::spark(spark, "BareDriver").command());
        command.env("SPARK_LOCAL_IP", "127.0.0.1").stderr(log.reopen().unwrap());
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let jars = SparkJars::find(&format!("{}/*", spark.jars().display())).unwrap();
        Self { jars: Arc::new(jars), process, replies, log }
    }

    /// Starts another `RpcEnv`, and returns its port.
    pub async fn listen(&mut self, settings: &Settings) -> u16 {
        let settings: String =
            settings.iter().map(|(name, value)| format!("\t{name}={value}")).collect();
        let reply = self.ask(&format!("start\tspark.authenticate.secret={SECRET}{settings}")).await;
        reply.parse().expect(&reply)
    }

    pub async fn connect(&self, settings: &LinkSettings) -> Result<Master, LinkError> {
        let (link, calls) = DriverLink::connect(settings, self.jars.clone()).await?;
        Ok(Master { link, calls })
    }

    pub async fn register(&mut self, settings: &LinkSettings) -> Master {
        let master = self.connect(settings).await.unwrap_or_else(|error| panic!("{error}"));
        master.link.register_cluster_manager();
        let expected = "RegisterClusterManager(NettyRpcEndpointRef(spark-client://YarnAM))";
        assert_eq!(self.ask("next").await, expected);
        master
    }

    pub async fn tell(&mut self, command: &str) {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(format!("{command}\n").as_bytes()).await.unwrap();
    }

    pub async fn reply(&mut self) -> String {
        timeout(PATIENCE, self.replies.next_line()).await.unwrap().unwrap().expect("a reply")
    }

    pub async fn ask(&mut self, command: &str) -> String {
        self.tell(command).await;
        self.reply().await
    }

    /// Has the driver make a call, which must reach the master.
    pub async fn call(&mut self, master: &mut Master, command: &str) -> Incoming {
        self.tell(command).await;
        tokio::select! {
            call = master.next() => call,
            reply = self.reply() => panic!("{command}: {reply}"),
        }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn assert_no_errors(&self) {
        assert!(!self.log().contains(" ERROR "));
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The driver's log:\n{}", self.log());
        }
    }
}

impl Master {
    pub async fn next(&mut self) -> Incoming {
        timeout(PATIENCE, self.calls.recv()).await.unwrap().expect("an open link")
    }
}

pub fn link_settings(port: u16, settings: &Settings, secret: &str) -> LinkSettings {
    let conf = SparkConf::from_pairs(settings.clone());
    let reader = conf.reader();
    let security = LinkSecurity::from_settings(&reader, Some(secret.as_bytes()));
    reader.finish().unwrap();
    let host = "127.0.0.1".into();
    LinkSettings { host, port, connect_timeout: PATIENCE, ask_timeout: PATIENCE, security }
}
