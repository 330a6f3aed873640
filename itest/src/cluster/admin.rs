//! What an operator, or time, does to a running ResourceManager.

use std::fs;

use super::{Cluster, ClusterSpec, Daemon};
use crate::wait_until;

impl ClusterSpec {
    /// Lets [`Cluster::command_rm`] work.
    pub fn rm_control(self) -> Self {
        self.helper("RmControl")
            .set("yarn.resourcemanager.scheduler.monitor.enable", true)
            .set("yarn.resourcemanager.scheduler.monitor.policies", "RmControl")
    }
}

impl Cluster {
    /// Has the active ResourceManager carry out a command of `java/hadoop/RmControl.java`.
    pub fn command_rm(&self, command: &str) {
        let dir = self.daemon_dir(Daemon::ResourceManager(*self.active_rm.lock()));
        fs::write(dir.join("partial"), command).expect("writing the command");
        fs::rename(dir.join("partial"), dir.join("command")).expect("handing over the command");
        wait_until(&format!("the RM to obey {command:?}"), || !dir.join("command").exists());
    }

    /// `yarn rmadmin`.
    pub fn rm_admin(&self, arguments: &[&str]) {
        self.hadoop_tool("org.apache.hadoop.yarn.client.cli.RMAdminCLI", arguments);
    }

    /// Starts the graceful decommissioning of these nodes, and takes all others back.
    pub fn drain(&self, nodes: &[usize]) {
        let hosts: String = nodes.iter().map(|&node| self.node_host(node) + "\n").collect();
        fs::write(self.dir.join("draining"), hosts).expect("writing the list of hosts");
        self.rm_admin(&["-refreshNodes", "-g", "3600", "-server"]);
    }
}
