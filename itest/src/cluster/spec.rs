//! What a cluster is made of.

use std::fmt;
use std::path::PathBuf;

use super::Cluster;
use crate::Hadoop;

/// One process of the cluster. Indexes start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Daemon {
    NameNode,
    DataNode,
    ResourceManager(usize),
    NodeManager(usize),
}

impl fmt::Display for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NameNode => write!(f, "namenode"),
            Self::DataNode => write!(f, "datanode"),
            Self::ResourceManager(index) => write!(f, "rm{index}"),
            Self::NodeManager(index) => write!(f, "nm{index}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuning {
    /// Short heartbeats, small containers and JVMs that start quickly.
    Quick,
    /// Hadoop's and Spark's own intervals, sizes and JVM options, for measuring.
    Defaults,
}

/// A name and value for one daemon, or with `None` for all and for clients.
pub(super) type Scoped = (Option<Daemon>, String, String);

#[derive(Clone, Debug)]
pub struct ClusterSpec {
    pub(super) hadoop: Hadoop,
    pub(super) tuning: Tuning,
    pub(super) nodes: usize,
    pub(super) resource_managers: usize,
    pub(super) recovery: bool,
    pub(super) kerberos: bool,
    pub(super) helpers: Vec<String>,
    pub(super) jar_folders: Vec<(Daemon, PathBuf)>,
    pub(super) settings: Vec<Scoped>,
    pub(super) environment: Vec<Scoped>,
}

impl Default for ClusterSpec {
    fn default() -> Self {
        Self {
            hadoop: Hadoop::default(),
            tuning: Tuning::Quick,
            nodes: 3,
            resource_managers: 1,
            recovery: false,
            kerberos: false,
            helpers: vec![
                "FormattedNameNode".into(),
                "RecordingService".into(),
                "RecordingListener".into(),
            ],
            jar_folders: Vec::new(),
            settings: Vec::new(),
            environment: Vec::new(),
        }
    }
}

impl ClusterSpec {
    pub fn hadoop(self, hadoop: Hadoop) -> Self {
        Self { hadoop, ..self }
    }

    pub fn tuning(self, tuning: Tuning) -> Self {
        Self { tuning, ..self }
    }

    pub fn nodes(self, nodes: usize) -> Self {
        Self { nodes, ..self }
    }

    /// Applications and their containers survive a restart of the ResourceManager.
    pub fn recovery(self) -> Self {
        Self { recovery: true, ..self }
    }

    /// Two ResourceManagers with recovery. The first is active until [`Cluster::make_active`].
    pub fn high_availability(self) -> Self {
        Self { resource_managers: 2, ..self.recovery() }
    }

    /// Puts `java/hadoop/{class}.java` on the daemons' class path, for a setting to name.
    pub fn helper(mut self, class: &str) -> Self {
        self.helpers.push(class.into());
        self
    }

    /// Puts the jars in a folder on one daemon's class path.
    pub fn jars_on(mut self, daemon: Daemon, folder: PathBuf) -> Self {
        self.jar_folders.push((daemon, folder));
        self
    }

    /// A Hadoop setting for daemons and clients. Its prefix picks the site file.
    /// `${itest.dir}` stands for the cluster's folder, and `${itest.spare-port}` for `Spare(0)`.
    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((None, name.into(), value.to_string()));
        self
    }

    /// A Hadoop setting for one daemon.
    pub fn set_on(mut self, daemon: Daemon, name: &str, value: impl ToString) -> Self {
        self.settings.push((Some(daemon), name.into(), value.to_string()));
        self
    }

    /// A variable for one daemon. A NodeManager passes it on to its containers.
    pub fn env_on(mut self, daemon: Daemon, name: &str, value: impl ToString) -> Self {
        self.environment.push((Some(daemon), name.into(), value.to_string()));
        self
    }

    /// Starts the daemons and waits until the cluster can take an application.
    #[track_caller]
    pub fn start(self) -> Cluster {
        crate::must(Cluster::start(self))
    }

    pub(super) fn daemons(&self) -> impl Iterator<Item = Daemon> + use<> {
        [Daemon::NameNode, Daemon::DataNode]
            .into_iter()
            .chain((0..self.resource_managers).map(Daemon::ResourceManager))
            .chain((0..self.nodes).map(Daemon::NodeManager))
    }
}

/// The pairs that hold for a daemon, or with `None` for a client.
pub(super) fn in_scope(
    pairs: &[Scoped],
    daemon: Option<Daemon>,
) -> impl Iterator<Item = (&String, &String)> {
    let applies = move |pair: &&Scoped| pair.0.is_none() || pair.0 == daemon;
    pairs.iter().filter(applies).map(|(_, name, value)| (name, value))
}
