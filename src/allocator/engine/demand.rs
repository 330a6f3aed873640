//! From the driver's targets to the number of containers on request.

use std::time::Instant;

use tracing::{info, warn};

use super::placing::Placing;
use super::{Allocator, Phase};
use crate::allocator::requests::Requests;
use crate::allocator::{Demand, GiveUpCause, Host, Profile, Rack, Resources, Settings, Target};

impl Allocator {
    pub(super) fn on_demand(&mut self, demand: Demand) {
        if self.phase == Phase::Stopping {
            return;
        }
        self.exclusion.set_drivers(demand.excluded_hosts);
        if demand.targets.is_empty() {
            return self.withdraw_targets(Phase::Withdrawn);
        }
        self.phase = Phase::Active;
        for Target { profile, executors, locality } in demand.targets {
            let id = profile.id;
            let requests = self.profiles.entry(id).or_insert_with(|| {
                Requests::new(without_unknown_options(profile, &self.settings, &self.max_container))
            });
            requests.set_locality(locality, &mut self.racks);
            if std::mem::replace(&mut requests.target, executors) == executors {
                continue;
            }
            info!(
                "Driver requested a total number of {executors} executor(s) \
                 for resource profile id: {id}."
            );
            // The ResourceManager would drop an unknown resource and grant the rest. Amounts are
            // left to it, because its limit changes as nodes come and go.
            let unknown = requests.profile.resources.unknown_to(&self.max_container);
            if let Some(name) = unknown.filter(|_| executors > 0) {
                let reason = format!("the cluster has no resource named {name}");
                let message = self.describe_misfit(&self.profiles[&id].profile, &reason);
                return self.give_up(GiveUpCause::ImpossibleRequest, message);
            }
        }
    }

    /// The ResourceManager's own words name neither the profile nor, at times, the label.
    pub(super) fn describe_refusal(&self, error: &str) -> String {
        let in_use = self.profiles.values().filter(|requests| requests.wanted() > 0);
        let misfits = in_use.filter_map(|Requests { profile, .. }| {
            Some(
                self.describe_misfit(profile, &profile.resources.excess_over(&self.max_container)?),
            )
        });
        let label = self.settings.node_label.iter();
        let label = label.map(|label| format!("Executors are asked for with node label {label}."));
        let refusal = format!("The ResourceManager refused a request: {error}");
        misfits.chain(label).chain([refusal]).collect::<Vec<_>>().join(" ")
    }

    fn describe_misfit(&self, Profile { id, resources, .. }: &Profile, reason: &str) -> String {
        format!(
            "No container can hold an executor of resource profile {id}: {reason}. \
             It needs {resources}, and the largest container in queue {} has {}.",
            self.queue, self.max_container
        )
    }

    pub(super) fn on_driver_stopping(&mut self) {
        self.withdraw_targets(Phase::Stopping);
    }

    pub(super) fn on_racks(&mut self, answers: Vec<(Host, Rack)>) {
        self.racks.learn(answers, |host| self.profiles.values().any(|p| p.prefers(host)));
        self.profiles.values_mut().for_each(|requests| requests.review_racks(&mut self.racks));
    }

    /// How many more executors the profile may start.
    pub(super) fn missing(&self, requests: &Requests) -> u32 {
        let id = requests.profile.id;
        let target = requests.target.saturating_sub(self.executors.finished(id));
        // A lost executor is replaced before its status says whether it failed. Unbounded, that
        // would let a crash loop run far past the failure limit.
        let on_trust = target.max(self.limits.failures_left(&self.settings));
        let unreplaced = self.executors.lost(id).saturating_sub(on_trust);
        target.saturating_sub(self.executors.live(id)).saturating_sub(unreplaced)
    }

    pub(super) fn update_wanted(&mut self, now: Instant) {
        let paused = self.limits.paused_until(now).is_some();
        let placeable = self.placing.as_ref().map_or(u32::MAX, Placing::request_limit);
        let mut profiles = std::mem::take(&mut self.profiles);
        for requests in profiles.values_mut() {
            let limit = if paused { requests.outstanding() } else { self.nodes.request_limit() };
            requests.set_wanted(now, self.missing(requests).min(limit).min(placeable));
        }
        self.profiles = profiles;
    }

    pub(super) fn awaits_grants(&self) -> bool {
        self.profiles.values().any(|requests| requests.wanted() > 0)
    }

    /// Whether the queue has room, as far as we know, for some container that is on request.
    pub(super) fn queue_has_room(&self) -> bool {
        let mut waiting = self.profiles.values().filter(|requests| requests.wanted() > 0);
        waiting.any(|requests| self.nodes.may_have_room_for(&requests.profile.resources))
    }

    fn withdraw_targets(&mut self, phase: Phase) {
        self.phase = phase;
        for (id, requests) in &mut self.profiles {
            if std::mem::take(&mut requests.target) > 0 {
                info!(
                    "Driver requested a total number of 0 executor(s) \
                     for resource profile id: {id}."
                );
            }
        }
    }
}

fn without_unknown_options(
    mut profile: Profile,
    settings: &Settings,
    known: &Resources,
) -> Profile {
    for name in settings.optional_resources.iter().filter(|name| !known.custom.contains_key(*name))
    {
        if profile.resources.custom.remove(name).is_some() {
            warn!(
                "The cluster has no resource named {name}, so YARN will neither look for it nor \
                 keep others off it. Executors of resource profile {} must find it themselves.",
                profile.id
            );
        }
    }
    profile
}
