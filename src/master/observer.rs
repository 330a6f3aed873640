//! Watches the allocator from outside its passes, and tells the journal.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use futures::future::OptionFuture;
use tokio::time::{Instant, sleep_until};
use tracing::debug;

use super::journal::{Fact, Journal, PATIENCE, Placement, Stage};
use super::localization::Localization;
use super::steadier::Steadier;
use crate::allocator::{
    Action, Allocator, ContainerId, Event, Excluded, HeartbeatError, Host, Launch, NodeId,
    Observation, Obstacle, ProfileId, Standing, WaitReason,
};
use crate::yarn::NodeManagers;

/// How often a wait's reason is worked out. A master that has all it wants does not wake for this.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Observer {
    journal: Journal,
    node_managers: NodeManagers,
    profiles: BTreeMap<ProfileId, Profile>,
    exclusions: BTreeMap<Host, Excluded>,
    localization: Localization,
    /// When the oldest heartbeat went out that the ResourceManager has not answered.
    unanswered_since: Option<Instant>,
    steadier: Steadier,
    next_review: Option<Instant>,
}

#[derive(Default)]
struct Profile {
    /// The target and the pending containers, as the journal has them.
    noted: Option<(u32, u32)>,
    /// When each batch of the pending containers was asked for, oldest first. None is empty.
    requests: VecDeque<(Instant, u32)>,
    /// Since when executors have been missing, with no grant.
    stalled_since: Option<Instant>,
}

impl Observer {
    pub fn new(journal: Journal, node_managers: NodeManagers, allocator: &Allocator) -> Self {
        journal.note(Fact::Registered { queue: allocator.queue().to_owned() });
        let observer = Self {
            localization: Localization::new(node_managers.clone()),
            journal,
            node_managers,
            profiles: BTreeMap::new(),
            exclusions: BTreeMap::new(),
            unanswered_since: None,
            steadier: Steadier::default(),
            next_review: None,
        };
        for (executor, profile, container, node) in allocator.executors() {
            let placement = observer.placement(profile, container, node, Instant::now());
            observer.journal.note(Fact::Adopted { executor: executor.0, placement });
        }
        observer
    }

    pub fn on_event(&mut self, event: &Event) {
        let Event::Heartbeat(result) = event else { return };
        if !matches!(result, Err(HeartbeatError::Lost(_))) {
            self.unanswered_since = None;
        }
        if let Ok(reply) = result {
            let (granted, ended) = (reply.granted.len(), reply.completed.len());
            debug!("Reply: {granted} granted, {ended} ended, headroom {:?}", reply.headroom);
        }
    }

    pub fn on_action(&mut self, action: &Action, allocator: &mut Allocator) {
        self.note_observations(allocator);
        match action {
            Action::Launch(launch) => self.note_grant(launch),
            Action::Heartbeat(heartbeat) => {
                debug!("{heartbeat:?}");
                self.unanswered_since.get_or_insert_with(Instant::now);
                // Every change to the list brings a heartbeat about.
                self.note_exclusions(allocator);
            }
            _ => {}
        }
    }

    /// To be called whenever the allocator has no more actions.
    pub fn catch_up(&mut self, allocator: &mut Allocator) {
        let now = Instant::now();
        self.note_observations(allocator);
        allocator.standings().for_each(|standing| self.note_standing(now, standing, allocator));
        self.journal.set_gauges(allocator.gauges());
        self.localization.carry_on(now, allocator);

        let may_be_waiting = self.profiles.values().any(|it| it.stalled_since.is_some())
            || allocator.has_unsettled_executors()
            || self.localization.is_slow();
        if !may_be_waiting || self.next_review.take_if(|due| *due <= now).is_some() {
            let wait = may_be_waiting.then(|| self.find_wait(now, allocator)).flatten();
            if self.steadier.accepts(now, wait.as_ref().map(|(_, obstacle)| obstacle.reason)) {
                self.journal.set_wait(Stage::Allocation, wait);
            }
        }
        self.next_review =
            may_be_waiting.then(|| self.next_review.unwrap_or(now + REVIEW_INTERVAL));
    }

    /// Returns when there is cause to catch up, though the allocator has none. Safe to cancel.
    pub async fn wake(&mut self) {
        tokio::select! {
            Some(()) = OptionFuture::from(self.next_review.map(sleep_until)) => {}
            () = self.localization.wake() => {}
        }
    }

    fn note_observations(&mut self, allocator: &mut Allocator) {
        while let Some(observation) = allocator.poll_observation() {
            self.journal.note(match observation {
                Observation::Launched(id) => {
                    self.localization.on_launched(Instant::now(), id, allocator);
                    Fact::Launched { executor: id.0 }
                }
                Observation::Exited(id, exit) => Fact::Exited { executor: id.0, exit },
            });
        }
    }

    fn note_grant(&mut self, Launch { executor, grant }: &Launch) {
        let profile = self.profiles.entry(grant.profile).or_default();
        profile.stalled_since = None;
        let requested_at = profile.take_oldest_request().unwrap_or_else(Instant::now);
        let placement = self.placement(grant.profile, grant.container, &grant.node, requested_at);
        self.journal.note(Fact::Granted { executor: executor.0, placement });
    }

    fn placement(
        &self,
        profile: ProfileId,
        container: ContainerId,
        node: &NodeId,
        requested_at: Instant,
    ) -> Placement {
        Placement {
            profile: profile.0,
            container: container.to_string(),
            host: node.host.to_string(),
            port: node.port,
            web_port: self.node_managers.web_port(node),
            requested_at: self.journal.millis(requested_at),
        }
    }

    fn note_standing(&mut self, now: Instant, standing: Standing, allocator: &Allocator) {
        let Standing { profile: id, target, pending, missing } = standing;
        let profile = self.profiles.entry(id).or_default();
        profile.stalled_since = (missing > 0).then(|| profile.stalled_since.unwrap_or(now));
        profile.set_pending(now, pending);
        let before = profile.noted.replace((target, pending));
        if let Some(new) = allocator.profile(id).filter(|_| before.is_none()) {
            self.journal.note(Fact::Profile { profile: id.0, size: (&new.resources).into() });
        }
        if before != profile.noted {
            self.journal.note(Fact::Demand { profile: id.0, target, pending });
        }
    }

    fn note_exclusions(&mut self, allocator: &Allocator) {
        let mut before = std::mem::take(&mut self.exclusions);
        for (host, why) in allocator.exclusions() {
            if before.remove(host).as_ref() != Some(&why) {
                self.journal.note(Fact::Excluded { host: host.to_string(), why: why.clone() });
            }
            self.exclusions.insert(host.clone(), why);
        }
        before
            .keys()
            .for_each(|host| self.journal.note(Fact::Readmitted { host: host.to_string() }));
    }

    /// Trouble with a launch comes first: it is the rarer, and a full queue would hide it for ever.
    fn find_wait(&self, now: Instant, allocator: &Allocator) -> Option<(Instant, Obstacle)> {
        self.silent_node(now)
            .or_else(|| self.localization.obstacle())
            .or_else(|| self.missing_grants(now, allocator))
    }

    fn silent_node(&self, now: Instant) -> Option<(Instant, Obstacle)> {
        let (since, node) = self.node_managers.longest_start()?;
        let message =
            format!("The NodeManager at {node} does not answer the call to start an executor.");
        (since + PATIENCE <= now)
            .then_some((since, Obstacle { reason: WaitReason::NodeManagerSilent, message }))
    }

    fn missing_grants(&self, now: Instant, allocator: &Allocator) -> Option<(Instant, Obstacle)> {
        let stalled = self.profiles.iter().filter_map(|(&id, it)| Some((it.stalled_since?, id)));
        let (since, profile) = stalled.min()?;
        // What its last reply said may no longer hold.
        if self.unanswered_since.is_some_and(|sent| sent.max(since) + PATIENCE <= now) {
            let message = "The ResourceManager does not answer.".into();
            return Some((since, Obstacle { reason: WaitReason::ResourceManagerSilent, message }));
        }
        let obstacle = allocator.obstacle(profile)?;
        // A full queue that yields a container now and then is one long wait.
        let is_full =
            |reason| matches!(reason, WaitReason::NoHeadroom | WaitReason::ContainerTooLarge);
        let stays_full = is_full(obstacle.reason) && self.steadier.reason().is_some_and(is_full);
        (stays_full || since + PATIENCE <= now).then_some((since, obstacle))
    }
}

impl Profile {
    fn take_oldest_request(&mut self) -> Option<Instant> {
        let (time, count) = self.requests.front_mut()?;
        let time = *time;
        *count -= 1;
        if *count == 0 {
            self.requests.pop_front();
        }
        Some(time)
    }

    /// The newest requests are the first to be taken back.
    fn set_pending(&mut self, now: Instant, pending: u32) {
        let mut left = pending;
        self.requests.retain_mut(|(_, count)| {
            *count = left.min(*count);
            left -= *count;
            *count > 0
        });
        self.requests.extend((left > 0).then_some((now, left)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grants_meet_the_oldest_requests_and_cancelling_takes_the_newest() {
        let start = Instant::now();
        let time = |seconds| start + Duration::from_secs(seconds);
        let mut profile = Profile::default();
        for (second, pending) in [(0, 2), (1, 5), (2, 3), (3, 4), (4, 4)] {
            profile.set_pending(time(second), pending);
        }
        let met: Vec<_> = std::iter::from_fn(|| profile.take_oldest_request()).collect();
        assert_eq!(met, [0, 0, 1, 3].map(time));
    }
}
