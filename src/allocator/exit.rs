//! What a container's exit status means, and who is to blame.

use super::{ExitKind, Loss, Settings};

/// YARN's status for a container that it released or lost with its node.
pub(super) const ABORTED: i32 = -100;
const PREEMPTED: i32 = -102;
const OVER_VIRTUAL_MEMORY: i32 = -103;
const OVER_PHYSICAL_MEMORY: i32 = -104;
/// YARN's status for a container whose real one is not known.
pub(super) const UNKNOWN: i32 = -1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blame {
    Nobody,
    /// The tasks that ran count as failed, but the executor does not.
    Tasks,
    /// The tasks count as failed, and the executor counts against the limit and its host.
    Executor,
}

impl Loss {
    pub fn was_preempted(&self) -> bool {
        self.exit_status == PREEMPTED
    }

    pub fn exceeded_memory(&self) -> bool {
        matches!(self.exit_status, OVER_VIRTUAL_MEMORY | OVER_PHYSICAL_MEMORY)
    }
}

/// Such a status is reported before the container's node has stopped it.
pub(super) fn is_decided_by_resource_manager(status: i32) -> bool {
    matches!(status, ABORTED | PREEMPTED)
}

/// A NodeManager reports 0 for a process that it has killed, if that exits 0 on SIGTERM. Only the
/// diagnostics still say that its work was cut short. This is the status that the kill stands for.
pub(super) fn unmask_kill(status: i32, diagnostics: &str) -> i32 {
    const KILLS: [(&str, i32); 8] = [
        ("beyond the 'virtual' memory limit", OVER_VIRTUAL_MEMORY),
        ("beyond the 'physical' memory limit", OVER_PHYSICAL_MEMORY),
        ("is logging beyond", -109),
        ("container preempted", PREEMPTED),
        ("killed by the applicationmaster", -105),
        ("killed by resourcemanager", -106),
        ("killed to make room for", -108),
        // A node that shuts down says so, among others.
        ("container killed", ABORTED),
    ];
    if status != 0 {
        return status;
    }
    let diagnostics = diagnostics.to_lowercase();
    KILLS.iter().find(|(words, _)| diagnostics.contains(words)).map_or(0, |&(_, status)| status)
}

pub(super) fn kind(status: i32, blame: Blame) -> ExitKind {
    match status {
        0 => ExitKind::Finished,
        PREEMPTED | -108 => ExitKind::Preempted,
        -105 | -107 => ExitKind::Released,
        _ if blame != Blame::Nobody => ExitKind::Failed,
        ..0 => ExitKind::Lost,
        // A failure that nobody is blamed for: the driver was stopping its executors.
        _ => ExitKind::Released,
    }
}

/// The blame, and the end of a sentence that begins "The container".
pub(super) fn explain(status: i32, settings: &Settings) -> (Blame, String) {
    // A command has no tasks whose failures would end it.
    let memory = if settings.executors_are_commands { Blame::Executor } else { Blame::Tasks };
    let (blame, words) = match status {
        0 => (Blame::Nobody, "exited normally"),
        ABORTED => (Blame::Nobody, "was taken back by YARN or lost with its node"),
        -101 => (Blame::Nobody, "was stopped because its node's disks failed"),
        PREEMPTED => (Blame::Nobody, "was preempted to make room for another application"),
        OVER_VIRTUAL_MEMORY => {
            (memory, "was killed by YARN for exceeding its virtual memory limit")
        }
        OVER_PHYSICAL_MEMORY => {
            (memory, "was killed by YARN for exceeding its physical memory limit")
        }
        -105 => (Blame::Nobody, "was stopped at the application master's request"),
        -106 => (Blame::Nobody, "was stopped by the ResourceManager"),
        -107 => (Blame::Nobody, "was stopped because the application had finished"),
        -108 => (Blame::Nobody, "was stopped by its node to make room for another container"),
        -109 => (Blame::Executor, "was killed by YARN for writing too much to its logs"),
        UNKNOWN => (Blame::Executor, "failed before its process started"),
        _ => {
            let own = settings.exit_code_meanings.get(&status).map(String::as_str);
            return match own.or_else(|| shell_meaning(status)) {
                Some(meaning) => (Blame::Executor, format!("failed: {meaning}")),
                None if (129..=192).contains(&status) => {
                    (Blame::Executor, format!("failed: it was ended by signal {}", status - 128))
                }
                None => (Blame::Executor, "failed".into()),
            };
        }
    };
    (blame, words.into())
}

fn shell_meaning(status: i32) -> Option<&'static str> {
    Some(match status {
        126 => "its command could not be run",
        127 => "its command was not found",
        130 => "it was interrupted by SIGINT",
        134 => "it aborted with SIGABRT, as after a crash in native code",
        135 => "it crashed with SIGBUS, as when a mapped file's disk is full or failing",
        137 => "it was killed by SIGKILL, often the kernel's answer to a lack of memory",
        139 => "it crashed with SIGSEGV",
        143 => "it was ended by SIGTERM, which an executor may send itself when out of memory",
        _ => return None,
    })
}
