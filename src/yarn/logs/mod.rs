//! Containers' log files, for whoever YARN lets read them.

pub mod aggregated;
mod framing;
mod nodes;
#[cfg(test)]
mod tests;

use std::io;

pub use nodes::NodeLogs;

pub use super::web::WebError;
use crate::allocator::{ContainerId, NodeId};

/// A container whose files are wanted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub container: ContainerId,
    /// The ResourceManager remembers the node of a master, but not that of an ended executor.
    pub node: Option<NodeId>,
}

/// Where in a file to begin, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Offset(u64),
    Last(u64),
}

impl Position {
    pub const START: Self = Self::Offset(0);
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("the container has not been started")]
    NotStarted,
    #[error("the container has no log file of that name")]
    NoSuchFile,
    #[error("the NodeManager does not have the container's logs")]
    NotOnNode,
    #[error("the site's `yarn logs` found no aggregated logs: {0}")]
    NotAggregated(String),
    #[error(
        "aggregated logs need Hadoop's `yarn` command, in HADOOP_HOME or on the PATH, \
         and it cannot be run: {0}"
    )]
    NoYarnCommand(io::Error),
    #[error(transparent)]
    Web(#[from] WebError),
    #[error("the log broke off: {0}")]
    Transfer(io::Error),
    #[error("{0}")]
    Output(io::Error),
}
