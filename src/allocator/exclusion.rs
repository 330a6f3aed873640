//! Hosts that get no executors: the user's, the driver's, and those where executors keep failing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::{Excluded, Host, Settings};

/// How long requests go unmet before the hosts that we excluded get another chance.
const FIRST_PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE_DOUBLINGS: u32 = 5;

pub(super) struct Exclusion {
    by_user: BTreeSet<Host>,
    by_driver: BTreeSet<Host>,
    /// With the end of each exclusion, and the cause of the failure that began it.
    by_us: BTreeMap<Host, (Instant, String)>,
    /// Sound hosts that the placement keeps requests away from for a moment.
    avoided: BTreeSet<Host>,
    /// Each host's recent failures, and when they are forgotten.
    strikes: BTreeMap<Host, (u32, Instant)>,
    /// The hosts that the ResourceManager may have on its list, and whether it surely has.
    told: BTreeMap<Host, bool>,
    changed: bool,
    /// Since when requests have gone unmet while we exclude a host.
    starved_since: Option<Instant>,
    /// How often hosts were readmitted for want of others since a sound host last got a grant.
    second_chances: u32,
}

impl Exclusion {
    pub fn new(by_user: BTreeSet<Host>) -> Self {
        Self {
            changed: !by_user.is_empty(),
            by_user,
            by_driver: BTreeSet::new(),
            by_us: BTreeMap::new(),
            avoided: BTreeSet::new(),
            strikes: BTreeMap::new(),
            told: BTreeMap::new(),
            starved_since: None,
            second_chances: 0,
        }
    }

    pub fn covers(&self, host: &Host) -> bool {
        self.by_user.contains(host) || self.driver_refuses(host) || self.by_us.contains_key(host)
    }

    pub fn driver_refuses(&self, host: &Host) -> bool {
        self.by_driver.contains(host)
    }

    /// The hosts that the user or the driver excluded. They need not be in the cluster.
    pub fn listed(&self) -> impl Iterator<Item = &Host> {
        self.by_user.union(&self.by_driver)
    }

    pub fn reasons(&self) -> impl Iterator<Item = (&Host, Excluded)> {
        let by_user = self.by_user.iter().map(|host| (host, Excluded::Settings));
        let by_driver = self.by_driver.difference(&self.by_user).map(|it| (it, Excluded::Driver));
        let by_us = (self.by_us.iter())
            .filter(|(host, _)| !self.by_user.contains(*host) && !self.driver_refuses(host))
            .map(|(host, (_, cause))| (host, Excluded::Failures { cause: cause.clone() }));
        by_us.chain(by_driver).chain(by_user)
    }

    /// How many hosts are excluded, at most.
    pub fn count(&self) -> u32 {
        (self.by_user.len() + self.by_driver.len() + self.by_us.len()) as u32
    }

    pub fn second_chances(&self) -> u32 {
        self.second_chances
    }

    pub fn set_drivers(&mut self, hosts: BTreeSet<Host>) {
        self.changed |= hosts != self.by_driver;
        self.by_driver = hosts;
    }

    pub fn set_avoided(&mut self, hosts: BTreeSet<Host>) {
        self.changed |= hosts != self.avoided;
        self.avoided = hosts;
    }

    /// Holds `failures` against a host, and excludes it if that makes too many.
    pub fn strike(
        &mut self,
        now: Instant,
        host: &Host,
        failures: u32,
        cause: &str,
        settings: &Settings,
    ) {
        if !settings.exclude_failing_hosts {
            return;
        }
        // Sweeping only as the table doubles keeps a failure of every node at once cheap.
        if self.strikes.len().is_power_of_two() && !self.strikes.contains_key(host) {
            self.strikes.retain(|_, (_, until)| now < *until);
        }
        let memory = settings.failure_window.unwrap_or(Duration::MAX).min(settings.exclusion_time);
        let (count, until) = self.strikes.entry(host.clone()).or_insert((0, now));
        *count = failures.saturating_add(if now < *until { *count } else { 0 });
        *until = now + memory;
        if *count > settings.max_failures_per_host && !self.by_us.contains_key(host) {
            let time = settings.exclusion_time;
            warn!("Excluding host {host} for up to {time:?}, because executors fail there.");
            self.by_us.insert(host.clone(), (now + time, cause.to_owned()));
            self.changed = true;
        }
    }

    pub fn on_accepted(&mut self, now: Instant, host: &Host) {
        self.starved_since = None;
        if self.strikes.get(host).is_none_or(|&(_, until)| until <= now) {
            self.second_chances = 0;
        }
    }

    /// Ends those of our exclusions that have expired or that starve the application.
    pub fn review(&mut self, now: Instant, nodes: Option<u32>, awaiting_grants: bool) {
        let before = self.by_us.len();
        if self.patience_ends().is_some_and(|end| end <= now) {
            info!("No other host has had room, so the excluded ones get another chance.");
            self.by_us.clear();
        }
        self.by_us.retain(|_, (until, _)| now < *until);
        if self.by_us.len() < before && self.starved_since.is_some() {
            self.second_chances = self.second_chances.saturating_add(1);
        }
        while nodes.is_some_and(|nodes| self.by_us.len() >= nodes as usize)
            && let Some((host, _)) = self.by_us.iter().min_by_key(|(_, (until, _))| *until)
        {
            info!("Using host {host} after all, because no other is left.");
            self.by_us.remove(&host.clone());
        }
        self.changed |= self.by_us.len() < before;
        let starved = awaiting_grants && !self.by_us.is_empty();
        self.starved_since = starved.then(|| self.starved_since.unwrap_or(now));
    }

    pub fn next_review(&self) -> Option<Instant> {
        self.by_us.values().map(|&(until, _)| until).chain(self.patience_ends()).min()
    }

    pub fn is_urgent(&self) -> bool {
        self.changed
    }

    /// The hosts to add to the ResourceManager's list, and those to take off it.
    pub fn take_changes(&mut self) -> (Vec<Host>, Vec<Host>) {
        if !std::mem::take(&mut self.changed) {
            return Default::default();
        }
        let hosts = self.listed().chain(self.by_us.keys()).chain(&self.avoided);
        let hosts = hosts.map(|host| (host.clone(), true)).collect();
        let mut before = std::mem::replace(&mut self.told, hosts);
        let new = self.told.keys().filter(|host| before.remove(*host) != Some(true));
        (new.cloned().collect(), before.into_keys().collect())
    }

    /// The ResourceManager may or may not have this host on its list.
    pub fn doubt(&mut self, host: Host) {
        self.told.insert(host, false);
        self.changed = true;
    }

    pub fn start_over(&mut self) {
        self.told.clear();
        self.changed = true;
    }

    fn patience_ends(&self) -> Option<Instant> {
        let patience = FIRST_PATIENCE * (1 << self.second_chances.min(PATIENCE_DOUBLINGS));
        Some(self.starved_since? + patience)
    }
}
