//! A container that a NodeManager has started, running or not.

use std::fs;
use std::path::PathBuf;

use yarnmaster::control::record::{RECORD_FILE, View};

use super::Launch;
use crate::{Cluster, Daemon, Descendant, logs};

#[derive(Clone, Debug)]
pub struct Container {
    pub id: String,
    /// The index of its NodeManager.
    pub node: usize,
    pub host: String,
    pub log_dir: PathBuf,
    /// The NodeManager's `launch_container.sh`: environment, links and command.
    pub launch_script: String,
}

impl Container {
    /// All of an application, in the order of their ids.
    pub(super) fn all(cluster: &Cluster, app_id: &str) -> Vec<Self> {
        let mut containers = Vec::new();
        for node in cluster.nodes() {
            let dir = cluster.daemon_dir(Daemon::NodeManager(node)).join("containers").join(app_id);
            for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
                // The script copies itself here before it lists the working directory.
                if entry.path().join("directory.info").exists() {
                    containers.push(Self {
                        id: entry.file_name().to_string_lossy().into_owned(),
                        node,
                        host: cluster.node_host(node),
                        launch_script: logs::read(&entry.path().join("launch_container.sh")),
                        log_dir: entry.path(),
                    });
                }
            }
        }
        containers.sort_by(|a, b| a.id.cmp(&b.id));
        containers
    }

    pub fn is_am(&self) -> bool {
        self.launch_script.contains("export APPLICATION_WEB_PROXY_BASE=")
    }

    /// Its id, if this is an executor.
    pub fn executor_id(&self) -> Option<&str> {
        let mut marks = [" --executor-id ", "export YARNMASTER_EXECUTOR_ID=\""].into_iter();
        let (_, rest) = marks.find_map(|mark| self.launch_script.rsplit_once(mark))?;
        rest.split([' ', '"', '\n']).next()
    }

    pub fn stdout(&self) -> String {
        logs::read(&self.log_dir.join("stdout"))
    }

    pub fn stderr(&self) -> String {
        logs::read(&self.log_dir.join("stderr"))
    }

    /// What a master has recorded so far.
    pub fn record(&self) -> View {
        let Ok(bytes) = fs::read(self.log_dir.join(RECORD_FILE)) else { return View::default() };
        View::parse(&bytes).expect("the master's record")
    }

    /// Every live process that writes to its `stderr`, parents first.
    pub fn processes(&self) -> Vec<Descendant> {
        let log = self.log_dir.join("stderr").canonicalize().ok();
        let writes_log = |process: &Descendant| log.is_some() && process.link("fd/2") == log;
        Descendant::all().into_iter().filter(writes_log).collect()
    }

    /// The program that it runs, while it runs.
    pub fn process(&self) -> Option<Descendant> {
        self.processes().first().copied()
    }

    /// What a script executor recorded, once it has.
    pub fn launch(&self) -> Option<Launch> {
        Launch::read(&self.log_dir)
    }
}
