//! Answers for whoever watches. They are worked out when asked for, not in a pass.

use std::fmt::Write;

use super::Allocator;
use crate::allocator::requests::Requests;
use crate::allocator::{
    ContainerId, Excluded, ExecutorId, Gauges, Host, NodeId, Observation, Obstacle, Profile,
    ProfileId, Resources, Standing, WaitReason,
};

const EXCLUSIONS_NAMED: usize = 3;

impl Allocator {
    /// Observations pile up until they are taken.
    pub fn poll_observation(&mut self) -> Option<Observation> {
        self.observations.pop_front()
    }

    pub fn queue(&self) -> &str {
        &self.queue
    }

    pub fn profile(&self, id: ProfileId) -> Option<&Profile> {
        self.profiles.get(&id).map(|requests| &requests.profile)
    }

    /// All that hold a container. In a new allocator, those that it has inherited.
    pub fn executors(&self) -> impl Iterator<Item = (ExecutorId, ProfileId, ContainerId, &NodeId)> {
        self.executors.iter().map(|(id, it)| (id, it.profile, it.container, &it.node))
    }

    pub fn container_of(&self, id: ExecutorId) -> Option<(ContainerId, &NodeId)> {
        self.executors.get(id).map(|executor| (executor.container, &executor.node))
    }

    /// Whether any executor is starting, or is lost and awaits its status.
    pub fn has_unsettled_executors(&self) -> bool {
        self.executors.len() > self.executors.running() as usize
    }

    pub fn standings(&self) -> impl Iterator<Item = Standing> {
        self.profiles.iter().map(|(&profile, requests)| Standing {
            profile,
            target: requests.target.saturating_sub(self.executors.finished(profile)),
            pending: requests.outstanding(),
            missing: self.missing(requests),
        })
    }

    /// Each excluded host once.
    pub fn exclusions(&self) -> impl Iterator<Item = (&Host, Excluded)> {
        self.exclusion.reasons()
    }

    pub fn gauges(&self) -> Gauges {
        let sum =
            |of: fn(&Requests) -> u32| self.profiles.values().map(of).fold(0, u32::saturating_add);
        let released = self.releases.unsent() + self.calls.releases_in_flight();
        Gauges {
            executors_failed: self.limits.failures(),
            executors_running: self.executors.running(),
            containers_released: released.try_into().unwrap_or(u32::MAX),
            locality_aware_tasks: sum(Requests::locality_aware_tasks),
            containers_pending: sum(Requests::outstanding),
        }
    }

    /// What most likely keeps containers from a profile that misses some.
    ///
    /// YARN gives no reason, only a headroom. That is one sum over all nodes, and under the
    /// capacity scheduler over all labels that were ever asked for, and over excluded hosts too.
    pub fn obstacle(&self, profile: ProfileId) -> Option<Obstacle> {
        let requests = self.profiles.get(&profile).filter(|it| self.missing(it) > 0)?;
        let excluded = self.exclusion.reasons().count();
        let (reason, mut message) = self.diagnose(requests, excluded);
        if excluded > 0 {
            let _ = write!(message, " {excluded} host(s) are excluded:");
            for (host, why) in self.exclusion.reasons().take(EXCLUSIONS_NAMED) {
                let _ = write!(message, " {host} {why};");
            }
            message.pop();
            message.push_str(if excluded > EXCLUSIONS_NAMED { "; and others." } else { "." });
        }
        Some(Obstacle { reason, message })
    }

    fn diagnose(&self, requests: &Requests, excluded: usize) -> (WaitReason, String) {
        use WaitReason::*;
        let (queue, Profile { id, resources, .. }) = (&self.queue, &requests.profile);
        let idle = format!("Queue {queue} grants nothing for profile {id}");
        if self.limits.paused_until(self.now).is_some() && requests.outstanding() == 0 {
            let message = "The last launches all failed, so the next request is held back.";
            return (LaunchesFailing, message.into());
        }
        let all_excluded = self.nodes.count().filter(|&nodes| excluded >= nodes as usize);
        if let Some(nodes) = all_excluded.filter(|_| self.executors.is_empty()) {
            return (HostsExcluded, format!("{idle}. The cluster has {nodes} node(s)."));
        }
        let headroom = self.nodes.headroom();
        if let Some(shortage) = headroom.and_then(|it| self.shortage(&requests.profile, it)) {
            return shortage;
        }
        let idle = match headroom {
            Some(_) => format!("{idle}, though it reports room"),
            None => idle,
        };
        if self.placing.as_ref().is_some_and(|placing| placing.is_restricting) {
            let message = format!(
                "{idle}. The placement rules out some hosts, until {:?} pass with no container.",
                self.settings.placement_wait
            );
            (Locality, message)
        } else if let Some(label) = &self.settings.node_label {
            let message = format!(
                "{idle}. Executors need a node with the label {label}. There may be none with \
                 room, or the queue may have no share of them."
            );
            (NodeLabel, message)
        } else if requests.names_hosts() {
            let message = format!(
                "{idle}. The requests prefer the hosts that hold the tasks' data, and the \
                 scheduler may be waiting for room on those."
            );
            (Locality, message)
        } else if excluded > 0 {
            (HostsExcluded, format!("{idle}. The room may all be on excluded hosts."))
        } else {
            let message = format!(
                "{idle}. YARN gives no reason. It may be that no single node has {resources} \
                 free, or that other applications come first."
            );
            (Unexplained, message)
        }
    }

    /// Custom resources are left aside: the fair scheduler reports none, however many are free.
    fn shortage(&self, profile: &Profile, headroom: &Resources) -> Option<(WaitReason, String)> {
        let (queue, Profile { id, resources, .. }) = (&self.queue, profile);
        let memory = ("MB of memory", resources.memory.0, headroom.memory.0);
        let cores = ("core(s)", resources.vcores.into(), headroom.vcores.into());
        let mut counted = [memory].into_iter().chain(self.schedules_cores.then_some(cores));
        let (unit, needed, left) = counted.find(|(_, needed, left)| left < needed)?;
        Some(if left == 0 {
            let message = format!(
                "Queue {queue} reports no headroom for this application: 0 {unit}. The queue, \
                 this user's share of it, or the cluster is used up or reserved."
            );
            (WaitReason::NoHeadroom, message)
        } else {
            let message = format!(
                "An executor of profile {id} needs {needed} {unit}, and queue {queue} reports \
                 only {left} left for this application."
            );
            (WaitReason::ContainerTooLarge, message)
        })
    }
}
