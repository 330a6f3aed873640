//! Why there is nothing to show.

use std::io;

use crate::allocator::{ApplicationId, ContainerId};
use crate::control::record::RecordError;
use crate::hadoop::ConfigError;
use crate::yarn::client::ClientError;
use crate::yarn::logs::{LogError, WebError};

/// The messages quote YARN and the application, so they are not yet safe in a terminal.
#[derive(Debug, thiserror::Error)]
pub enum InspectError {
    #[error(transparent)]
    Settings(#[from] ConfigError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Web(#[from] WebError),
    #[error("the ResourceManager does not know {0}, and no record of it was found: {1}")]
    Forgotten(ApplicationId, LogError),
    /// With YARN's diagnostics.
    #[error("the master has not started yet; YARN says: {}", if .0.is_empty() { "nothing" } else { .0 })]
    NotStarted(String),
    #[error("the master was never given a container")]
    NeverStarted,
    #[error("this application's master is not yarnmaster, so it keeps no record")]
    NotYarnmaster,
    #[error("attempt {0} left no record: its master was not yarnmaster, or did not get to run")]
    NoRecord(i32),
    #[error(
        "YARN has kept no logs of {0}: its NodeManager no longer has them \
         (yarn.nodemanager.log.retain-seconds), and logs are not aggregated"
    )]
    NothingKept(ContainerId),
    #[error("YARN knows of no attempt {0}")]
    NoSuchAttempt(i32),
    #[error("the record has no executor {0}")]
    NoSuchExecutor(u32),
    #[error("cannot read {file} of {container}: {cause}")]
    Log { container: ContainerId, file: String, cause: LogError },
    #[error("cannot read the record of attempt {attempt}: {cause}")]
    Record { attempt: i32, cause: RecordError },
    #[error("the record of attempt {attempt} is over {mebibytes} MiB, so it is not yarnmaster's")]
    TooLarge { attempt: i32, mebibytes: usize },
    #[error("{0}")]
    Output(io::Error),
}

impl InspectError {
    /// A name for an absence that is the application's own state, as opposed to a failure.
    pub fn absence(&self) -> Option<&'static str> {
        match self {
            Self::NotStarted(_) => Some("not-started"),
            Self::NeverStarted => Some("never-started"),
            Self::NotYarnmaster => Some("not-yarnmaster"),
            Self::NoRecord(_) => Some("no-record"),
            Self::NothingKept(_) => Some("nothing-kept"),
            _ => None,
        }
    }
}
