//! What the allocator asks to have done.

use super::{ContainerId, ExecutorId, Grant, Host, ProfileId, Rack, Resources, Survivor};

#[derive(Clone, Debug)]
pub enum Action {
    /// Call `allocate`. No other heartbeat comes until its result is in.
    Heartbeat(Heartbeat),
    Launch(Launch),
    ResolveRacks(Vec<Host>),
    /// Answer the oldest open `Event::LossQuery` for this executor.
    AnswerLoss(Loss),
    /// Tell the driver of a loss that it has not asked about.
    ReportLoss(Loss),
    /// Ask the driver whether this executor has reached it.
    CheckAlive(ExecutorId),
    /// Ask these executors' nodes whether they still have them. Only if executors are commands.
    CheckContainers(Vec<Survivor>),
    ReportDraining(Host),
    /// Tell the driver that YARN is about to take back an executor on this host.
    ReportPreemption(Host),
    /// End the attempt. Always the last action.
    GiveUp(GiveUp),
}

/// The changes that one `allocate` call carries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heartbeat {
    pub asks: Vec<Ask>,
    pub releases: Vec<ContainerId>,
    pub exclude: Vec<Host>,
    pub readmit: Vec<Host>,
}

/// A row of the request table. Its count replaces the one that the ResourceManager has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ask {
    pub profile: ProfileId,
    pub place: Place,
    pub resources: Resources,
    pub count: u32,
    pub node_label: Option<String>,
    /// Whether only the hosts that have rows of their own will do.
    pub is_confined: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Host(Host),
    Rack(Rack),
    Anywhere,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub executor: ExecutorId,
    pub grant: Grant,
}

/// Why an executor is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub executor: ExecutorId,
    pub exit_status: i32,
    /// Whether the tasks that it ran should count as failed.
    pub caused_by_app: bool,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GiveUp {
    pub cause: GiveUpCause,
    /// For the application's diagnostics.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GiveUpCause {
    TooManyExecutorFailures,
    NoUsableNodes,
    /// No attempt could do better: the request is too large, or names what the cluster lacks.
    ImpossibleRequest,
    HeartbeatFailures,
    AttemptGone,
}
