//! What the allocator is told.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{ContainerId, ExecutorId, Host, NodeId, Profile, ProfileId, Rack, Resources};

#[derive(Clone, Debug)]
pub enum Event {
    Demand(Demand),
    /// The driver is done with these executors. Targets stay as they are.
    Kill(Vec<ExecutorId>),
    /// The driver has lost this executor and asks why. Each query gets one `Action::AnswerLoss`.
    LossQuery(ExecutorId),
    /// The answer to `Action::CheckAlive`.
    Liveness {
        executor: ExecutorId,
        alive: bool,
    },
    /// An answer to `Action::CheckContainers`: the node is silent, or has no such container.
    ContainerGone(ExecutorId),
    /// The driver is shutting down: nothing more is launched, and no exit is a failure.
    DriverStopping,
    /// The result of the one `Action::Heartbeat` in flight.
    Heartbeat(Result<HeartbeatReply, HeartbeatError>),
    /// The result of an `Action::Launch`.
    Launched {
        container: ContainerId,
        result: Result<(), LaunchError>,
    },
    /// The answer to `Action::ResolveRacks`, with every host that was asked for. Corrections may follow.
    Racks(Vec<(Host, Rack)>),
}

/// What the driver wants now.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// Profiles left out keep their targets, except that an empty list sets all to zero.
    pub targets: Vec<Target>,
    /// Replaces the driver's earlier list.
    pub excluded_hosts: BTreeSet<Host>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub profile: Profile,
    /// Those that have finished count toward it, so that a target never brings one back.
    pub executors: u32,
    pub locality: Locality,
}

/// Where a profile's pending tasks would like to run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locality {
    /// Pending tasks that prefer some host.
    pub tasks: u32,
    pub tasks_per_host: BTreeMap<Host, u32>,
}

/// What the ResourceManager says when the master registers.
#[derive(Clone, Debug, Default)]
pub struct Registration {
    /// The largest container, with an entry for each custom resource that the cluster knows.
    pub max_container: Resources,
    pub queue: String,
    /// Whether the scheduler counts cores. If not, the cores in its headroom mean nothing.
    pub schedules_cores: bool,
    /// Containers of earlier attempts that still run.
    pub leftover_containers: Vec<ContainerId>,
}

/// What earlier attempts have left to this one.
#[derive(Clone, Debug, Default)]
pub struct Inheritance {
    /// Executor ids continue after this one.
    pub last_executor: ExecutorId,
    /// Those that were alive when last heard of.
    pub executors: Vec<Survivor>,
    pub finished: BTreeMap<ProfileId, u32>,
}

#[derive(Clone, Debug)]
pub struct Survivor {
    pub executor: ExecutorId,
    pub container: ContainerId,
    pub node: NodeId,
    pub profile: ProfileId,
}

#[derive(Clone, Debug, Default)]
pub struct HeartbeatReply {
    pub granted: Vec<Grant>,
    pub completed: Vec<Completion>,
    pub updated_nodes: Vec<NodeUpdate>,
    /// Containers that the ResourceManager is about to take back.
    pub preemption_notices: Vec<ContainerId>,
    /// Containers of earlier attempts, found since the registration.
    pub leftover_containers: Vec<ContainerId>,
    pub cluster_nodes: u32,
    /// What the queue could still give this application.
    pub headroom: Option<Resources>,
}

#[derive(Clone, Debug)]
pub enum HeartbeatError {
    /// The call failed. The ResourceManager may have acted on it, and if it did, it answers the
    /// next call with the lost reply and ignores that call's content.
    Lost(String),
    /// The ResourceManager had forgotten the master, which has registered again. It remembers no
    /// request, release or exclusion.
    Reregistered(Registration),
    /// The ResourceManager does not accept a request that was in the call, and acted on none.
    Refused(String),
    /// The ResourceManager no longer knows this attempt.
    AttemptGone(String),
}

#[derive(Clone, Debug)]
pub struct Grant {
    pub container: ContainerId,
    pub node: NodeId,
    pub profile: ProfileId,
    pub ticket: Ticket,
}

/// The proof that a NodeManager demands for a launch. Opaque here, and secret.
#[derive(Clone, Default)]
pub struct Ticket(pub Arc<[u8]>);

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Ticket(..)")
    }
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub container: ContainerId,
    pub exit_status: i32,
    pub diagnostics: String,
}

#[derive(Clone, Debug)]
pub struct NodeUpdate {
    pub node: NodeId,
    pub state: NodeState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    Usable,
    Draining,
    Unusable,
}

#[derive(Clone, Debug)]
pub enum LaunchError {
    /// The NodeManager answered, and would not start the container.
    Refused(String),
    /// The NodeManager did not answer in time. The container may run all the same.
    Unreachable(String),
    /// It was no longer wanted, so no NodeManager was asked.
    Cancelled,
}
