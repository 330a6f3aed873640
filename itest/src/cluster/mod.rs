//! HDFS and YARN as separate processes on loopback.

mod admin;
mod commands;
mod daemons;
mod kerberos;
mod ports;
mod rest;
mod site;
mod spec;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use parking_lot::Mutex;

pub use kerberos::Login;
pub use ports::Port;
pub(crate) use ports::Ports;
pub use rest::{Attempt, Report};
pub use spec::{ClusterSpec, Daemon, Tuning};

use crate::{Process, Spark, Submission, scratch_dir, tools, wait_until};

/// A running cluster. Dropping it kills every daemon and container.
#[derive(Debug)]
pub struct Cluster {
    /// Every run of each daemon, since a dead NodeManager's keeper still holds its containers.
    /// First, so that they end before the ports are given up.
    processes: Mutex<BTreeMap<Daemon, Vec<Process>>>,
    kdc: Option<Process>,
    active_rm: Mutex<usize>,
    spec: ClusterSpec,
    dir: PathBuf,
    ports: Ports,
}

impl Cluster {
    /// The default cluster, started on first use, for tests that leave its daemons alone.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(|| ClusterSpec::default().start())
    }

    /// Begins a submission to this cluster.
    pub fn submit(&self, spark: &Spark) -> Submission<'_> {
        Submission::new(self, spark)
    }

    /// The folder with all settings, logs and data.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn tuning(&self) -> Tuning {
        self.spec.tuning
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.spec.nodes
    }

    /// The name by which YARN knows a node.
    pub fn node_host(&self, node: usize) -> String {
        format!("127.0.1.{}", 11 + node)
    }

    /// Two nodes to a rack.
    pub fn node_rack(&self, node: usize) -> String {
        format!("/rack{}", node / 2)
    }

    /// A host in the first rack that runs no NodeManager, like one that only stores data.
    pub fn storage_host(&self) -> &'static str {
        "127.0.1.10"
    }

    pub fn port(&self, port: Port) -> u16 {
        self.ports.number(port)
    }

    pub fn hdfs_url(&self) -> String {
        format!("hdfs://{}", self.ports.address(Port::NameNode))
    }

    /// `HADOOP_CONF_DIR` of a daemon, or with `None` of a client.
    pub fn conf_dir(&self, daemon: Option<Daemon>) -> PathBuf {
        daemon.map_or(self.dir.clone(), |daemon| self.daemon_dir(daemon)).join("conf")
    }

    /// The variables that a client of this cluster needs.
    pub fn client_environment(&self) -> BTreeMap<String, String> {
        self.common_environment(None)
    }

    pub fn daemon_dir(&self, daemon: Daemon) -> PathBuf {
        self.dir.join(daemon.to_string())
    }

    fn start(spec: ClusterSpec) -> Result<Self> {
        tools::require_all()?;
        let mut cluster = Self {
            processes: Mutex::default(),
            kdc: None,
            active_rm: Mutex::new(0),
            spec,
            dir: scratch_dir("cluster"),
            ports: Ports::reserve()?,
        };
        cluster.write_files()?;
        cluster.kdc = cluster.spec.kerberos.then(|| cluster.start_kdc()).transpose()?;
        for daemon in cluster.spec.daemons() {
            cluster.spawn(daemon)?;
        }
        for daemon in cluster.spec.daemons() {
            cluster.wait_until_ready(daemon, 0);
            if daemon == Daemon::ResourceManager(1) {
                cluster.make_active(0);
            }
        }
        wait_until("the ResourceManager to schedule on all nodes", || {
            cluster.rm_json("metrics")["clusterMetrics"]["activeNodes"] == cluster.spec.nodes
        });
        if cluster.kdc.is_some() {
            cluster.open_home_folders()?;
        }
        cluster.archive_classes()?;
        Ok(cluster)
    }

    fn write_files(&self) -> Result<()> {
        fs::create_dir(self.dir.join("tmp"))?;
        crate::write_hosts(&self.dir.join("hosts"))?;
        let rack = |node| format!("{} {}\n", self.node_host(node), self.node_rack(node));
        let storage = format!("{} {}\n", self.storage_host(), self.node_rack(0));
        fs::write(self.dir.join("racks"), self.nodes().map(rack).collect::<String>() + &storage)?;
        fs::write(self.dir.join("draining"), "")?;
        self.write_web_folders()?;
        self.write_hadoop_home()?;
        self.write_site(None)?;
        self.spec.daemons().try_for_each(|daemon| self.write_site(Some(daemon)))
    }
}
