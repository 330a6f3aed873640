//! Starting, stopping and signalling the daemons.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;
use nix::sys::signal::Signal;

use super::spec::in_scope;
use super::{Cluster, Daemon, Port};
use crate::jvm::{self, ClassArchive};
use crate::tools::{self, jdk, output_of};
use crate::{Jars, JavaProgram, Process, http, logs, must, source_path, wait_until};

const NODE_REGISTERED: &str = "Registered with ResourceManager as";

impl Cluster {
    /// Signals the daemon alone: a NodeManager's containers live on.
    pub fn signal(&self, daemon: Daemon, signal: Signal) {
        self.with_process(daemon, |process| process.signal(signal));
    }

    /// Ends the daemon with SIGKILL, and waits until it has gone.
    pub fn kill(&self, daemon: Daemon) {
        self.end(daemon, Signal::SIGKILL);
    }

    /// Ends the daemon with SIGTERM, and waits until it has gone.
    pub fn stop(&self, daemon: Daemon) {
        self.end(daemon, Signal::SIGTERM);
    }

    /// Kills a NodeManager with all its containers, as when the host dies.
    pub fn kill_host(&self, node: usize) {
        let runs = self.processes.lock().remove(&Daemon::NodeManager(node));
        drop(runs);
    }

    /// Starts a daemon that has ended, and waits for it. Under HA an RM comes back as standby.
    pub fn restart(&self, daemon: Daemon) {
        assert!(!self.is_running(daemon), "{daemon} is still running");
        let registrations = self.daemon_log(daemon).matches(NODE_REGISTERED).count();
        must(self.spawn(daemon));
        self.wait_until_ready(daemon, registrations);
    }

    /// Makes one ResourceManager of an HA pair active, and the other, if it runs, standby.
    pub fn make_active(&self, rm: usize) {
        let previous = std::mem::replace(&mut *self.active_rm.lock(), rm);
        if previous != rm && self.is_running(Daemon::ResourceManager(previous)) {
            let id = Daemon::ResourceManager(previous).to_string();
            self.rm_admin(&["-transitionToStandby", &id]);
        }
        // Unlike the command-line tool, this does not first wait for an answer from a dead peer.
        let mut java = self.java(None, &[self.helper_jar("ActivateRm")]);
        must(output_of(java.arg("ActivateRm").arg(Daemon::ResourceManager(rm).to_string())));
    }

    /// Runs a class of Hadoop's, such as `org.apache.hadoop.fs.FsShell`, as a client of this
    /// cluster. It must succeed; returns its standard output.
    pub fn hadoop_tool(&self, class: &str, arguments: &[&str]) -> String {
        must(output_of(self.java(None, &[]).arg(class).args(arguments)))
    }

    pub fn is_running(&self, daemon: Daemon) -> bool {
        let processes = self.processes.lock();
        processes.get(&daemon).and_then(|runs| runs.last()).is_some_and(|p| p.status().is_none())
    }

    pub fn daemon_log(&self, daemon: Daemon) -> String {
        logs::read(&self.log_path(daemon))
    }

    pub(super) fn spawn(&self, daemon: Daemon) -> Result<()> {
        let class = match daemon {
            Daemon::NameNode => "FormattedNameNode",
            Daemon::DataNode => "org.apache.hadoop.hdfs.server.datanode.DataNode",
            Daemon::ResourceManager(_) => {
                "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
            }
            Daemon::NodeManager(_) => "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
        };
        let jars: Vec<_> = self.spec.helpers.iter().map(|class| self.helper_jar(class)).collect();
        let mut java = self.java(Some(daemon), &jars);
        if self.spec.kerberos && matches!(daemon, Daemon::NodeManager(_)) {
            java.arg(format!("-Xbootclasspath/a:{}", self.helper_jar("SecureIOUtils").display()));
        }
        java.arg(class).envs(self.environment(daemon)).current_dir(self.daemon_dir(daemon));
        let log = self.log_path(daemon);
        let process = Process::spawn(&java, Stdio::null(), &log, &log)?;
        self.processes.lock().entry(daemon).or_default().push(process);
        Ok(())
    }

    /// `registrations` is how often a NodeManager had registered before this start.
    pub(super) fn wait_until_ready(&self, daemon: Daemon, registrations: usize) {
        wait_until(&format!("{daemon} to start; see {:?}", self.log_path(daemon)), || {
            assert!(
                self.is_running(daemon),
                "{daemon} ended{}",
                logs::tail(&self.log_path(daemon), 40)
            );
            match daemon {
                Daemon::NameNode | Daemon::DataNode => self.hdfs_is_writable(),
                Daemon::ResourceManager(rm) => {
                    let web = self.ports.address(Port::RmWeb(rm));
                    http::get_json(&format!("http://{web}/ws/v1/cluster/info"))
                        .is_ok_and(|info| info["clusterInfo"]["state"] == "STARTED")
                }
                Daemon::NodeManager(_) => {
                    self.daemon_log(daemon).matches(NODE_REGISTERED).count() > registrations
                }
            }
        });
    }

    /// What a daemon runs with, which is also what a NodeManager passes on to containers.
    pub(super) fn environment(&self, daemon: Daemon) -> BTreeMap<String, String> {
        let mut environment = self.common_environment(Some(daemon));
        let chosen = in_scope(&self.spec.environment, Some(daemon));
        environment.extend(chosen.map(|(name, value)| (name.clone(), value.clone())));
        environment
    }

    pub(super) fn common_environment(&self, daemon: Option<Daemon>) -> BTreeMap<String, String> {
        let conf = self.conf_dir(daemon).display().to_string();
        let hosts = self.dir.join("hosts");
        let options = jvm::tool_options(self.spec.tuning, &hosts) + &self.kerberos_jvm_options();
        [
            ("JAVA_HOME", tools::java_home().display().to_string()),
            ("JAVA_TOOL_OPTIONS", options),
            ("HADOOP_CONF_DIR", conf.clone()),
            ("YARN_CONF_DIR", conf),
            ("SPARK_LOCAL_IP", "127.0.0.1".into()),
        ]
        .map(|(name, value)| (name.to_owned(), value))
        .into_iter()
        .chain(self.kerberos_variables(daemon))
        .collect()
    }

    /// The HDFS daemons insist on folders for their web pages, which the jars lack.
    pub(super) fn write_web_folders(&self) -> Result<()> {
        for daemon in ["hdfs", "datanode"] {
            fs::create_dir_all(self.dir.join("web/webapps").join(daemon))?;
        }
        Ok(())
    }

    /// Lets later clusters start sooner.
    pub(super) fn archive_classes(&self) -> Result<()> {
        let lists: Vec<_> =
            self.spec.daemons().map(|daemon| self.class_list(Some(daemon))).collect();
        ClassArchive::of(&self.spec.hadoop.jars()).learn(&lists)
    }

    fn class_list(&self, daemon: Option<Daemon>) -> PathBuf {
        self.conf_dir(daemon).with_file_name("classes")
    }

    fn helper_jar(&self, class: &str) -> PathBuf {
        JavaProgram::new(Jars::Hadoop(self.spec.hadoop.clone()), class).jar().to_owned()
    }

    /// A JVM on Hadoop's jars that lacks its main class.
    pub(super) fn java(&self, daemon: Option<Daemon>, more_jars: &[PathBuf]) -> Command {
        let mut class_path = vec![self.spec.hadoop.jars().join("*")];
        class_path.extend_from_slice(more_jars);
        let folders = self.spec.jar_folders.iter().filter(|(owner, _)| Some(*owner) == daemon);
        class_path.extend(folders.map(|(_, folder)| folder.join("*")));
        class_path.extend([self.conf_dir(daemon), self.dir.join("web")]);
        let variant = if self.spec.kerberos { "-kerberos" } else { "" };
        let log_settings = source_path(&format!("assets/log4j{variant}.properties"));
        let mut java = jdk("java");
        java.envs(self.common_environment(daemon))
            .args(["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"])
            .arg(ClassArchive::of(&self.spec.hadoop.jars()).option(&self.class_list(daemon)))
            .arg("--add-opens=java.base/java.lang=ALL-UNNAMED")
            .arg(format!("-Djava.io.tmpdir={}", self.dir.join("tmp").display()))
            .arg(format!("-Dlog4j.configuration=file:{}", log_settings.display()))
            .arg("-cp")
            .arg(std::env::join_paths(class_path).expect("a path holds a colon"));
        java
    }

    fn hdfs_is_writable(&self) -> bool {
        let web = self.ports.address(Port::NameNodeWeb);
        let url = format!("http://{web}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState");
        http::get_json(&url).is_ok_and(|reply| {
            let state = &reply["beans"][0];
            state["FSState"] == "Operational" && state["CapacityTotal"].as_u64() > Some(0)
        })
    }

    fn end(&self, daemon: Daemon, signal: Signal) {
        self.signal(daemon, signal);
        wait_until(&format!("{daemon} to end"), || !self.is_running(daemon));
    }

    fn with_process(&self, daemon: Daemon, action: impl FnOnce(&Process)) {
        let processes = self.processes.lock();
        let latest = processes.get(&daemon).and_then(|runs| runs.last());
        action(latest.unwrap_or_else(|| panic!("this cluster has no {daemon}")));
    }

    fn log_path(&self, daemon: Daemon) -> PathBuf {
        self.daemon_dir(daemon).join("log")
    }
}
