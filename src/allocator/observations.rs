//! What the allocator lets others see of its work. None of it calls for an answer.

use serde::{Deserialize, Serialize};

use super::{ExecutorId, ProfileId};

/// A step in the life of an executor, which begins with its `Action::Launch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Observation {
    /// Its NodeManager has accepted it, and may now have files to fetch.
    Launched(ExecutorId),
    Exited(ExecutorId, Exit),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub kind: ExitKind,
    /// The process's exit code or, below 0, YARN's own.
    pub status: i32,
    /// The end of a sentence that begins "The container".
    pub cause: String,
    /// The telling lines of what the NodeManager said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExitKind {
    /// It exited with 0.
    Finished,
    /// It was no longer wanted.
    Released,
    Preempted,
    /// It crashed, broke a limit, or could not be started.
    Failed,
    /// YARN took it for another reason, or cannot say what became of it.
    #[serde(other)]
    Lost,
}

/// How far a profile is from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub profile: ProfileId,
    pub target: u32,
    /// Containers on request at the ResourceManager.
    pub pending: u32,
    /// Executors that have no container yet, whether on request or not.
    pub missing: u32,
}

/// The five numbers that Spark's own master publishes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    /// The failures that count toward the limit now.
    pub executors_failed: u32,
    pub executors_running: u32,
    /// Given back, and not yet confirmed by the ResourceManager.
    pub containers_released: u32,
    pub locality_aware_tasks: u32,
    pub containers_pending: u32,
}

/// Why a host gets no executors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "kebab-case")]
pub enum Excluded {
    Settings,
    Driver,
    Failures {
        /// Of the last failure, as in [`Exit::cause`].
        cause: String,
    },
    /// Written by a later version.
    #[serde(other)]
    Other,
}

/// What holds an application up, as far as its master can tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obstacle {
    pub reason: WaitReason,
    /// Whole sentences.
    pub message: String,
}

/// `docs/troubleshooting.md` has a row for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitReason {
    NoHeadroom,
    ContainerTooLarge,
    HostsExcluded,
    NodeLabel,
    Locality,
    Localization,
    NodeManagerSilent,
    ResourceManagerSilent,
    LaunchesFailing,
    Driver,
    Staging,
    #[serde(other)]
    Unexplained,
}

impl WaitReason {
    /// As in the record, the log and the metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoHeadroom => "no-headroom",
            Self::ContainerTooLarge => "container-too-large",
            Self::HostsExcluded => "hosts-excluded",
            Self::NodeLabel => "node-label",
            Self::Locality => "locality",
            Self::Localization => "localization",
            Self::NodeManagerSilent => "node-manager-silent",
            Self::ResourceManagerSilent => "resource-manager-silent",
            Self::LaunchesFailing => "launches-failing",
            Self::Driver => "driver",
            Self::Staging => "staging",
            Self::Unexplained => "unexplained",
        }
    }
}

impl ExitKind {
    /// As in the record and the metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Released => "released",
            Self::Preempted => "preempted",
            Self::Failed => "failed",
            Self::Lost => "lost",
        }
    }
}

impl std::fmt::Display for Excluded {
    /// Follows the word "excluded".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Settings => f.write_str("by the application's settings"),
            Self::Driver => f.write_str("by the driver"),
            Self::Failures { cause } => write!(f, "for failures: the last container there {cause}"),
            Self::Other => f.write_str("for another reason"),
        }
    }
}
