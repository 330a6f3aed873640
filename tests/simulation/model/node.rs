//! A NodeManager and the processes on its host.

use std::collections::BTreeMap;

use yarnmaster::allocator::*;

/// What goes wrong with a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    /// The process exits before it reaches the driver.
    CrashesAtStart,
    /// The process exits soon after it has reached the driver.
    CrashesLater,
    /// The process neither reaches the driver nor exits.
    Hangs,
    Refuses,
    /// The call times out, though it may have started the process.
    Silent,
}

pub struct Process {
    pub executor: ExecutorId,
    pub profile: ProfileId,
}

pub struct Node {
    pub id: NodeId,
    pub rack: Rack,
    pub is_up: bool,
    pub defect: Option<Defect>,
    /// The epoch of the ResourceManager that it last registered with.
    pub epoch: i64,
    /// Whether it has restarted since it last registered.
    pub is_fresh: bool,
    pub processes: BTreeMap<ContainerId, Process>,
    pub unreported: Vec<Completion>,
    /// Reported again to a new ResourceManager, as happens until the master has acknowledged them.
    pub last_reported: Vec<Completion>,
}

impl Node {
    pub fn new(index: usize) -> Self {
        Self {
            // The model finds a node by its port.
            id: NodeId { host: format!("n{index}").into(), port: index as u16 },
            rack: format!("/r{}", index % 2).into(),
            is_up: true,
            defect: None,
            epoch: 0,
            is_fresh: false,
            processes: BTreeMap::new(),
            unreported: Vec::new(),
            last_reported: Vec::new(),
        }
    }

    /// Returns the executor that ran there.
    pub fn end(&mut self, container: ContainerId, exit_status: i32) -> Option<ExecutorId> {
        let process = self.processes.remove(&container)?;
        self.unreported.push(Completion { container, exit_status, diagnostics: String::new() });
        Some(process.executor)
    }
}
