//! The conversation with the ResourceManager.

use std::time::Instant;

use tracing::{info, warn};

use super::{Allocator, Phase};
use crate::allocator::{
    Action, ContainerId, GiveUpCause, Heartbeat, HeartbeatError, HeartbeatReply, Host, Place,
    ProfileId, Registration,
};

#[derive(Default)]
pub(super) struct Calls {
    in_flight: Option<Sent>,
    /// Lost calls in a row. While above 0, the next reply may be a repeat that ignores its call.
    lost: u32,
    /// Calls in a row that brought no reply, for whatever reason.
    setbacks: u32,
    /// Whether the driver has asked about an executor since the last call.
    pub status_wanted: bool,
}

/// What a call spoke of, in case it must be said again.
struct Sent {
    rows: Vec<(ProfileId, Place)>,
    releases: Vec<ContainerId>,
    hosts: Vec<Host>,
}

impl Calls {
    pub fn are_answered(&self) -> bool {
        self.setbacks == 0
    }

    pub fn releases_in_flight(&self) -> usize {
        self.in_flight.as_ref().map_or(0, |sent| sent.releases.len())
    }
}

impl Allocator {
    pub(super) fn heartbeat_due(&self, now: Instant) -> Option<Instant> {
        if self.calls.in_flight.is_some() {
            return None;
        }
        let awaiting = self
            .profiles
            .iter()
            .any(|(&id, requests)| requests.outstanding() > 0 || self.executors.lost(id) > 0);
        Some(self.pacing.due(self.has_urgent_news(now), awaiting))
    }

    pub(super) fn send_heartbeat(&mut self, now: Instant) {
        self.pacing.on_call(now, self.has_urgent_news(now));
        let (exclude, readmit) = self.exclusion.take_changes();
        let mut expects_news = std::mem::take(&mut self.calls.status_wanted);
        let mut asks = Vec::new();
        for (&id, requests) in &mut self.profiles {
            if !(exclude.is_empty() && readmit.is_empty()) {
                requests.replan();
            }
            let executors_on = |host: &Host| {
                (!self.exclusion.covers(host)).then(|| self.executors.live_on(id, host))
            };
            let label = self.settings.node_label.as_ref();
            expects_news |= requests.take_changes(now, &self.racks, executors_on, label, &mut asks);
        }
        if expects_news || !readmit.is_empty() {
            self.pacing.expect_news(now);
        }
        let releases = self.releases.take_changes();
        self.calls.in_flight = Some(Sent {
            rows: asks.iter().map(|ask| (ask.profile, ask.place.clone())).collect(),
            releases: releases.clone(),
            hosts: [&exclude[..], &readmit].concat(),
        });
        self.actions.push_back(Action::Heartbeat(Heartbeat { asks, releases, exclude, readmit }));
    }

    pub(super) fn on_heartbeat_result(
        &mut self,
        now: Instant,
        result: Result<HeartbeatReply, HeartbeatError>,
    ) {
        let Some(sent) = self.calls.in_flight.take() else { return };
        let error = match result {
            Ok(reply) => return self.on_reply(now, sent, reply),
            Err(error) => error,
        };
        self.say_again(sent);
        self.calls.setbacks = self.calls.setbacks.saturating_add(1);
        match error {
            HeartbeatError::Lost(error) => {
                self.calls.lost = self.calls.lost.saturating_add(1);
                self.pacing.on_setback(now, self.calls.setbacks);
                let message = format!(
                    "The heartbeat to the ResourceManager failed {} time(s) in a row: {error}",
                    self.calls.lost
                );
                if self.calls.lost >= self.settings.max_heartbeat_failures {
                    return self.give_up(GiveUpCause::HeartbeatFailures, message);
                }
                warn!("{message}");
            }
            HeartbeatError::Reregistered(registration) => {
                info!("The ResourceManager has restarted. Sending all requests again.");
                self.pacing.on_setback(now, self.calls.setbacks - self.calls.lost - 1);
                self.calls.setbacks -= std::mem::take(&mut self.calls.lost);
                self.profiles.values_mut().for_each(|requests| requests.start_over());
                self.releases.start_over();
                self.exclusion.start_over();
                self.nodes.start_over(now);
                self.on_registered(now, registration);
            }
            // Its largest container is no larger than the largest node that has come back so far.
            HeartbeatError::Refused(error) if self.nodes.are_rejoining(now) => {
                if self.calls.setbacks.is_power_of_two() {
                    warn!("Will ask again, as nodes may still be rejoining: {error}");
                }
                self.pacing.on_setback(now, self.calls.setbacks);
            }
            HeartbeatError::Refused(error) => {
                self.give_up(GiveUpCause::ImpossibleRequest, self.describe_refusal(&error));
            }
            HeartbeatError::AttemptGone(error) => {
                let message = format!("The ResourceManager no longer knows this attempt: {error}");
                self.give_up(GiveUpCause::AttemptGone, message);
            }
        }
    }

    pub(super) fn on_registered(&mut self, now: Instant, registration: Registration) {
        self.max_container = registration.max_container;
        self.queue = registration.queue;
        self.schedules_cores = registration.schedules_cores;
        self.await_survivors(now);
        self.on_leftovers(registration.leftover_containers);
    }

    fn on_reply(&mut self, now: Instant, sent: Sent, reply: HeartbeatReply) {
        self.calls.setbacks = 0;
        self.pacing.on_reply(now);
        if std::mem::take(&mut self.calls.lost) > 0 {
            self.say_again(sent);
        } else {
            // A count sent while grants were on their way asks for those containers again.
            for (id, place) in sent.rows {
                if place == Place::Anywhere && reply.granted.iter().any(|g| g.profile == id) {
                    self.doubt_row(id, place);
                }
            }
            self.releases.confirm(now, sent.releases);
        }

        self.nodes.observe(now, reply.cluster_nodes, reply.headroom);
        let is_listening = self.phase != Phase::Stopping;
        for update in reply.updated_nodes {
            if self.nodes.update(&update) && self.settings.report_draining_hosts && is_listening {
                info!("Node {} is being decommissioned.", update.node);
                self.actions.push_back(Action::ReportDraining(update.node.host));
            }
        }
        for completion in reply.completed {
            if self.on_completed(now, completion) {
                self.pacing.on_awaited_status();
            }
        }
        self.on_leftovers(reply.leftover_containers);
        self.give_up_on_survivors(now);
        if self.settings.report_preemptions && is_listening {
            self.on_preemption_notices(&reply.preemption_notices);
        }
        self.grants.extend(reply.granted);
    }

    fn has_urgent_news(&self, now: Instant) -> bool {
        self.calls.status_wanted
            || !self.calls.are_answered()
            || self.releases.is_urgent()
            || self.exclusion.is_urgent()
            || self.profiles.values().any(|requests| requests.is_urgent(now))
    }

    /// Counts are absolute and releases idempotent, so a repeat is safe whatever the first did.
    fn say_again(&mut self, sent: Sent) {
        sent.rows.into_iter().for_each(|(id, place)| self.doubt_row(id, place));
        sent.releases.into_iter().for_each(|container| self.releases.add(container));
        sent.hosts.into_iter().for_each(|host| self.exclusion.doubt(host));
    }

    fn doubt_row(&mut self, profile: ProfileId, place: Place) {
        if let Some(requests) = self.profiles.get_mut(&profile) {
            requests.doubt(place);
        }
    }
}
