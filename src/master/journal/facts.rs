//! What can happen to an application. These types are the record's format, so only add to them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::allocator::{Excluded, Exit, Obstacle, Resources};
use crate::master::Container;

/// Milliseconds since 1970, by the clock of the master's node.
pub type Millis = u64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Millis,
    #[serde(flatten)]
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Fact {
    Started(Master),
    Registered {
        queue: String,
    },
    /// Where the metrics are served, as `host:port`.
    Metrics {
        address: String,
    },
    /// Comes before the profile's first `Demand`, though perhaps after its first executor.
    Profile {
        profile: u32,
        size: Size,
    },
    Demand {
        profile: u32,
        target: u32,
        /// Containers on request at the ResourceManager.
        pending: u32,
    },
    Granted {
        executor: u32,
        #[serde(flatten)]
        placement: Placement,
    },
    /// An executor of an earlier attempt. It counts as launched once YARN confirms that it runs.
    Adopted {
        executor: u32,
        #[serde(flatten)]
        placement: Placement,
    },
    /// The NodeManager has accepted the executor.
    Launched {
        executor: u32,
    },
    Exited {
        executor: u32,
        #[serde(flatten)]
        exit: Exit,
    },
    Excluded {
        host: String,
        #[serde(flatten)]
        why: Excluded,
    },
    Readmitted {
        host: String,
    },
    /// Takes the place of the wait before it, if there is one.
    Waiting {
        since: Millis,
        #[serde(flatten)]
        obstacle: Obstacle,
    },
    WaitOver,
    Ended {
        exit_code: i32,
        message: String,
    },
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

/// Who writes the record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Master {
    pub application: String,
    pub attempt: u32,
    pub container: String,
    pub host: String,
    /// yarnmaster's.
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub memory_mb: u64,
    pub vcores: u32,
    /// Amounts with their units, by YARN's name for the resource.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub custom: BTreeMap<String, String>,
}

/// The container that an executor was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub profile: u32,
    pub container: String,
    pub host: String,
    /// The NodeManager's RPC port, which with the host makes the node's id.
    pub port: u16,
    /// The port on which the NodeManager serves logs, if the ResourceManager named it.
    pub web_port: Option<u16>,
    /// When the oldest open request of the profile was sent. YARN does not say which one it met.
    pub requested_at: Millis,
}

impl From<&Container> for Master {
    fn from(container: &Container) -> Self {
        Self {
            application: container.id.application.to_string(),
            attempt: container.attempt(),
            container: container.id.to_string(),
            host: container.node_host.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }
}

impl From<&Resources> for Size {
    fn from(Resources { memory, vcores, custom }: &Resources) -> Self {
        let custom =
            custom.iter().map(|(name, it)| (name.clone(), format!("{}{}", it.value, it.unit)));
        Self { memory_mb: memory.0, vcores: *vcores, custom: custom.collect() }
    }
}
