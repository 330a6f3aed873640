//! What an operator, or time, does to a running ResourceManager.

use std::fs;

use serde_json::json;

use super::{Cluster, ClusterSpec, Daemon};
use crate::{http, must, wait_until};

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

    /// Changes how much memory a node offers. What runs there goes on.
    pub fn resize(&self, node: usize, memory_mb: u32) {
        let (host, nodes) = (self.node_host(node), self.rm_json("nodes"));
        let nodes = nodes["nodes"]["node"].as_array().expect("a list of nodes");
        let node = nodes.iter().find(|it| it["nodeHostName"] == *host).expect("the node");
        let path = format!("nodes/{}", node["id"].as_str().expect("its id"));
        let size =
            json!({"resource": {"memory": memory_mb, "vCores": 16}, "overCommitTimeout": -1});
        let url = format!("{}/ws/v1/cluster/{path}/resource", self.rm_url());
        wait_until("the node's new size", || {
            // A ResourceManager that is still starting ignores this, and does not say so.
            must(http::post_json(&url, &size));
            self.rm_json(&path)["node"]["totalResource"]["memory"] == memory_mb
        });
    }

    /// Makes a label known, and gives it to no node.
    pub fn add_label(&self, name: &str) {
        let labels = json!({"nodeLabelInfo": [{"name": name, "exclusivity": true}]});
        must(http::post_json(&format!("{}/ws/v1/cluster/add-node-labels", self.rm_url()), &labels));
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
