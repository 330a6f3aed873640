//! What `yarnmaster run` tells the master.
//!
//! It travels among the launch credentials. There no shell reads it and no log shows it, and it
//! costs no upload.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Application;
use crate::allocator::ApplicationId;
use crate::hadoop::{
    ConfigError, Configuration, Credentials, FileStamp, Place, Staging, StagingError,
};

/// YARN's type of these applications.
pub const APPLICATION_TYPE: &str = "YARNMASTER";

const ALIAS: &str = "yarnmaster.plan";

/// The beginnings of the settings that say how to reach the cluster. Others may name files that
/// only the submitter's host has.
const WAY_TO_CLUSTER: [&str; 14] = [
    "dfs.client.",
    "dfs.data.transfer.protection",
    "dfs.ha.namenodes.",
    "dfs.namenode.rpc-address",
    "dfs.replication",
    "fs.defaultFS",
    "fs.viewfs.",
    "hadoop.rpc.protection",
    "hadoop.security.authentication",
    "hadoop.security.token.service.use_ip",
    "yarn.resourcemanager.am.",
    "yarn.resourcemanager.ha.",
    "yarn.resourcemanager.hostname",
    "yarn.resourcemanager.scheduler.address",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub application: Application,
    /// Whom to act as on HDFS without Kerberos.
    pub user: String,
    pub staging_folder: String,
    /// By the name of their link in a container's working directory.
    pub files: BTreeMap<String, StagedFile>,
    /// The submitter's settings, for where a node's own say nothing.
    pub site: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StagedFile {
    pub place: Place,
    pub stamp: FileStamp,
    pub is_archive: bool,
    /// Whether it goes with the staging folder.
    pub is_temporary: bool,
}

/// The parent of all of a user's staging folders.
pub fn staging_root(staging: &Staging) -> Result<String, StagingError> {
    Ok(format!("{}/.yarnmaster/staging", staging.home()?))
}

pub fn staging_folder(staging: &Staging, id: ApplicationId) -> Result<String, StagingError> {
    Ok(format!("{}/{id}", staging_root(staging)?))
}

impl Plan {
    pub fn site_of(hadoop: &Configuration) -> Result<BTreeMap<String, String>, ConfigError> {
        let keys = hadoop.keys().filter(|key| WAY_TO_CLUSTER.iter().any(|it| key.starts_with(it)));
        keys.filter_map(|key| hadoop.get(key).transpose().map(|it| Ok((key.into(), it?)))).collect()
    }

    pub(super) fn put_in(&self, credentials: &mut Credentials) {
        credentials.set_secret(ALIAS, serde_json::to_vec(self).unwrap_or_default());
    }

    pub(super) fn found_in(credentials: &Credentials) -> Result<Self, &'static str> {
        let plan = credentials.secret(ALIAS).and_then(|bytes| serde_json::from_slice(bytes).ok());
        plan.ok_or("this container was not submitted by `yarnmaster run`")
    }

    /// The settings in a node's `folders`, completed by the submitter's.
    pub(super) fn hadoop(&self, folders: &str) -> Result<Configuration, ConfigError> {
        let mut hadoop = Configuration::for_container(folders, BTreeMap::new())?;
        for (key, value) in &self.site {
            if hadoop.get(key)?.is_none() {
                hadoop.set(key, value);
            }
        }
        Ok(hadoop)
    }
}
