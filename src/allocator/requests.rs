//! One profile's rows in the ResourceManager's request table.
//!
//! The rows that we want are derived afresh from the target. What is stored is our belief about
//! the ResourceManager's copy, where `None` stands for a count that we cannot be sure of. A
//! heartbeat carries the rows in which the two differ.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tracing::info;

use super::racks::Racks;
use super::{Ask, Host, Locality, Place, Profile, locality};

/// How long new requests wait for racks. Sent without their hosts, they are granted anywhere.
const RACK_WAIT: Duration = Duration::from_millis(500);
/// How long after the last grant the count is stated again, in case the two sides disagree.
const RESTATE_AFTER: Duration = Duration::from_secs(2);

pub(super) struct Requests {
    pub profile: Profile,
    pub target: u32,
    locality: Locality,
    /// If any, the only hosts that will do.
    confined_to: BTreeSet<Host>,
    /// The containers that should be on request now.
    wanted: u32,
    /// The containers asked for and not yet accepted.
    outstanding: u32,
    anywhere: Option<u32>,
    placed: BTreeMap<Place, Option<u32>>,
    /// Whether anything that the host and rack rows depend on has changed.
    replan: bool,
    lacks_racks: bool,
    wait_for_racks_until: Option<Instant>,
    restate_at: Option<Instant>,
}

impl Requests {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            target: 0,
            locality: Locality::default(),
            confined_to: BTreeSet::new(),
            wanted: 0,
            outstanding: 0,
            anywhere: Some(0),
            placed: BTreeMap::new(),
            replan: false,
            lacks_racks: false,
            wait_for_racks_until: None,
            restate_at: None,
        }
    }

    pub fn wanted(&self) -> u32 {
        self.wanted
    }

    pub fn outstanding(&self) -> u32 {
        self.outstanding
    }

    pub fn locality_aware_tasks(&self) -> u32 {
        self.locality.tasks
    }

    /// Whether some request names a host or a rack.
    pub fn names_hosts(&self) -> bool {
        !self.placed.is_empty()
    }

    pub fn prefers(&self, host: &Host) -> bool {
        self.locality.tasks_per_host.contains_key(host)
    }

    pub fn has_preferences(&self) -> bool {
        !self.locality.tasks_per_host.is_empty()
    }

    pub fn confine_to(&mut self, hosts: BTreeSet<Host>, racks: &mut Racks) {
        if hosts.is_empty() != self.confined_to.is_empty() {
            // The rows change their meaning, if not their counts.
            self.placed.values_mut().for_each(|count| *count = None);
            self.anywhere = self.anywhere.filter(|&count| count == 0);
        }
        hosts.iter().for_each(|host| _ = racks.want(host));
        self.replan |= hosts != self.confined_to;
        self.confined_to = hosts;
    }

    pub fn set_wanted(&mut self, now: Instant, wanted: u32) {
        self.replan |= wanted != self.wanted;
        self.wanted = wanted;
        if !self.lacks_racks || wanted <= self.outstanding {
            self.wait_for_racks_until = None;
        } else if self.wait_for_racks_until.is_none() {
            self.wait_for_racks_until = Some(now + RACK_WAIT);
        }
    }

    pub fn set_locality(&mut self, mut locality: Locality, racks: &mut Racks) {
        // Hosts, racks and `*` share one name space, so such a "host" would overwrite their rows.
        // Some table formats give `*` as the location of data that is equally far from everywhere.
        locality.tasks_per_host.retain(|host, _| &**host != "*" && !host.starts_with('/'));
        if locality != self.locality {
            self.locality = locality;
            self.review_racks(racks);
        }
    }

    pub fn review_racks(&mut self, racks: &mut Racks) {
        let hosts = self.locality.tasks_per_host.keys();
        self.lacks_racks = hosts.filter(|host| !racks.want(host)).count() > 0;
        self.replan = true;
    }

    pub fn replan(&mut self) {
        self.replan = true;
    }

    /// Until when this profile's rows are kept back.
    pub fn held_until(&self, now: Instant) -> Option<Instant> {
        self.wait_for_racks_until.filter(|&until| now < until)
    }

    /// Whether the number of containers must be corrected. Preferences wait for the next call.
    pub fn is_urgent(&self, now: Instant) -> bool {
        self.anywhere != Some(self.wanted) && self.held_until(now).is_none()
    }

    /// Lower is better: 0 on a requested host, 1 in a requested rack, else 2.
    pub fn distance(&self, host: &Host, racks: &Racks) -> u8 {
        let requested = |place| self.placed.contains_key(&place);
        if requested(Place::Host(host.clone())) {
            0
        } else if racks.of(host).is_some_and(|rack| requested(Place::Rack(rack.clone()))) {
            1
        } else {
            2
        }
    }

    /// Follows the ResourceManager, which lowers its own counts as it allocates. Sending the
    /// lowered count back would undo its work on grants that are still on their way to us.
    pub fn on_grant(&mut self, now: Instant, host: &Host, racks: &mut Racks) {
        self.anywhere = self.anywhere.and_then(|count| count.checked_sub(1));
        self.restate_later(now);
        if self.placed.is_empty() {
            return;
        }
        // Which of these rows it lowered depends on the scheduler.
        self.replan = true;
        if let Some(count) = self.placed.get_mut(&Place::Host(host.clone())) {
            *count = None;
        }
        racks.want(host);
        let rows = match racks.of(host).cloned().map(Place::Rack) {
            Some(rack) => self.placed.range_mut(&rack..=&rack),
            None => self.placed.range_mut(Place::Rack("".into())..),
        };
        rows.for_each(|(_, count)| *count = None);
    }

    pub fn on_accepted(&mut self) {
        self.outstanding = self.outstanding.saturating_sub(1);
    }

    pub fn restate_later(&mut self, now: Instant) {
        self.restate_at = Some(now + RESTATE_AFTER);
    }

    /// The ResourceManager may hold any count in this row.
    pub fn doubt(&mut self, place: Place) {
        if place == Place::Anywhere {
            self.anywhere = None;
        } else {
            self.placed.insert(place, None);
            self.replan = true;
        }
    }

    /// The ResourceManager holds no row.
    pub fn start_over(&mut self) {
        self.anywhere = Some(0);
        self.outstanding = 0;
        self.placed.clear();
        self.replan = true;
    }

    /// Adds the rows that differ to `asks`. Returns whether they ask for more than before.
    pub fn take_changes(
        &mut self,
        now: Instant,
        racks: &Racks,
        executors_on: impl Fn(&Host) -> Option<u32>,
        node_label: Option<&String>,
        asks: &mut Vec<Ask>,
    ) -> bool {
        if self.held_until(now).is_some() {
            return false;
        }
        let Profile { id, resources, task_slots } = &self.profile;
        let is_confined = !self.confined_to.is_empty();
        let mut ask = |place, count| {
            // The ResourceManager refuses a label on any other row.
            let node_label = node_label.filter(|_| place == Place::Anywhere).cloned();
            // The fair scheduler heeds this even in a row that asks for nothing.
            let is_confined = is_confined && count > 0 && !matches!(place, Place::Host(_));
            let resources = resources.clone();
            asks.push(Ask { profile: *id, place, resources, count, node_label, is_confined });
        };
        if std::mem::take(&mut self.replan) {
            let plan = if is_confined {
                locality::confine(&self.confined_to, self.wanted, racks)
            } else {
                locality::plan(&self.locality, *task_slots, self.wanted, racks, executors_on)
            };
            let mut stale = std::mem::take(&mut self.placed);
            let rows = plan.into_iter().map(|(place, count)| {
                // Every grant shifts every host's count a little, which is not worth a row each.
                let close =
                    stale.remove(&place).flatten().filter(|c| c.abs_diff(count) <= count / 8);
                if close.is_none() {
                    ask(place.clone(), count);
                }
                (place, close.or(Some(count)))
            });
            self.placed = rows.collect();
            stale.into_keys().for_each(|place| ask(place, 0));
        }
        let restate = self.restate_at.take_if(|at| *at <= now).is_some() && self.wanted > 0;
        if restate || self.anywhere != Some(self.wanted) {
            ask(Place::Anywhere, self.wanted);
            self.anywhere = Some(self.wanted);
        }

        let before = std::mem::replace(&mut self.outstanding, self.wanted);
        if self.wanted > before {
            let more = self.wanted - before;
            info!(
                "Will request {more} executor container(s), each with {resources}, \
                 for resource profile id: {id}."
            );
        } else if self.wanted < before {
            info!(
                "Canceling requests for {} executor container(s) for resource profile id: {id}.",
                before - self.wanted
            );
        }
        self.wanted > before
    }
}
