//! What the ResourceManager and the NameNode say over HTTP.

use anyhow::Result;
use nix::unistd::{User, getuid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Cluster, Daemon, Port};
use crate::{http, must};

/// The ResourceManager's view of an application.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub state: String,
    pub final_status: String,
    pub diagnostics: String,
    /// Through the RM's proxy.
    pub tracking_url: String,
    /// The AM's included; -1 after the end.
    pub running_containers: i64,
    #[serde(rename = "allocatedMB")]
    pub allocated_mb: i64,
}

impl Report {
    pub fn has_ended(&self) -> bool {
        ["FINISHED", "FAILED", "KILLED"].contains(&self.state.as_str())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attempt {
    pub id: u32,
    pub container_id: String,
    pub app_attempt_state: String,
    pub blacklisted_nodes: String,
}

impl Cluster {
    /// `http://host:port` of the active ResourceManager.
    pub fn rm_url(&self) -> String {
        format!("http://{}", self.ports.address(Port::RmWeb(*self.active_rm.lock())))
    }

    /// The active ResourceManager's answer for a path under `/ws/v1/cluster/`.
    #[track_caller]
    pub fn rm_json(&self, path: &str) -> Value {
        must(self.try_rm_json(path))
    }

    /// Fails while no ResourceManager is active.
    pub fn report(&self, app_id: &str) -> Result<Report> {
        Ok(Report::deserialize(&self.try_rm_json(&format!("apps/{app_id}"))?["app"])?)
    }

    pub fn attempts(&self, app_id: &str) -> Vec<Attempt> {
        let reply = self.rm_json(&format!("apps/{app_id}/appattempts"));
        Vec::deserialize(&reply["appAttempts"]["appAttempt"]).expect("reading the attempts")
    }

    /// What `yarn application -kill` does, without waiting.
    pub fn kill_application(&self, app_id: &str) -> Result<()> {
        let url = format!("{}/ws/v1/cluster/apps/{app_id}/state", self.rm_url());
        http::put_json(&format!("{url}?user.name={}", self.user()), &json!({"state": "KILLED"}))
    }

    /// Whether a node has told the active ResourceManager that the container runs.
    pub fn has_seen_running(&self, container: &str) -> bool {
        let log = self.daemon_log(Daemon::ResourceManager(*self.active_rm.lock()));
        log.contains(&format!("{container} Container Transitioned from ACQUIRED to RUNNING"))
    }

    pub fn hdfs_exists(&self, path: &str) -> bool {
        self.hdfs_mode(path).is_some()
    }

    /// The permissions in octal, if the path exists.
    pub fn hdfs_mode(&self, path: &str) -> Option<String> {
        let (web, user) = (self.ports.address(Port::NameNodeWeb), self.user());
        let url = format!("http://{web}/webhdfs/v1{path}?op=GETFILESTATUS&user.name={user}");
        let page = must(http::get(&url));
        // A missing web application would give 404 too.
        let missing = page.status == 404 && page.body.contains("FileNotFoundException");
        assert!(page.status == 200 || missing, "{page:?}");
        let status: Value = serde_json::from_str(&page.body).expect("reading a file's status");
        status["FileStatus"]["permission"].as_str().map(Into::into)
    }

    /// The user of the daemons and of every application.
    pub fn user(&self) -> String {
        User::from_uid(getuid()).ok().flatten().expect("this user has no name").name
    }

    fn try_rm_json(&self, path: &str) -> Result<Value> {
        http::get_json(&format!("{}/ws/v1/cluster/{path}", self.rm_url()))
    }
}
