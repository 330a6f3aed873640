//! An attempt's state and history: the fold of its entries.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Entry, Excluded, Exit, ExitKind, Fact, Master, Millis, Obstacle, Placement, Size};

/// A profile's changes within this time share a sample.
const SAMPLE_GRAIN: Millis = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub master: Master,
    pub started_at: Millis,
    /// The time of the last entry.
    pub updated_at: Millis,
    /// Absent until the master has registered.
    pub queue: Option<String>,
    /// Where the metrics are served, as `host:port`.
    pub metrics: Option<String>,
    pub profiles: BTreeMap<u32, ProfileView>,
    /// Those that hold a container, or did when the attempt ended. None is ever forgotten.
    pub live: BTreeMap<u32, Executor>,
    /// In the order of their exits.
    pub exited: VecDeque<Executor>,
    /// Counts forgotten executors too.
    pub exit_counts: BTreeMap<ExitKind, u64>,
    /// By host.
    pub exclusions: BTreeMap<String, Exclusion>,
    /// Oldest first. Each holds until the next one of its profile.
    pub samples: VecDeque<Sample>,
    /// Oldest first. They do not overlap, and only the last can be open.
    pub waits: VecDeque<Wait>,
    /// If some history has been forgotten: the time from which it is whole.
    pub whole_since: Option<Millis>,
    /// Absent while the master runs, and if it was killed outright.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProfileView {
    pub size: Size,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub target: u32,
    /// On request at the ResourceManager.
    pub pending: u32,
    /// Granted, and not yet accepted by the NodeManager.
    pub starting: u32,
    pub running: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Executor {
    pub id: u32,
    pub placement: Placement,
    pub granted_at: Millis,
    pub launched_at: Option<Millis>,
    /// These two come together.
    pub exited_at: Option<Millis>,
    pub exit: Option<Exit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    pub since: Millis,
    #[serde(flatten)]
    pub why: Excluded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub at: Millis,
    pub profile: u32,
    pub counts: Counts,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub since: Millis,
    pub until: Option<Millis>,
    /// With the latest words for its reason.
    #[serde(flatten)]
    pub obstacle: Obstacle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub at: Millis,
    /// Zero for success alone.
    pub exit_code: i32,
    pub message: String,
}

impl View {
    /// Takes any entry in any order, as a record may be damaged.
    pub fn apply(&mut self, Entry { at, fact }: Entry) {
        self.updated_at = self.updated_at.max(at);
        match fact {
            Fact::Started(master) => (self.master, self.started_at) = (master, at),
            Fact::Registered { queue } => self.queue = Some(queue),
            Fact::Metrics { address } => self.metrics = Some(address),
            Fact::Profile { profile, size } => {
                self.profiles.entry(profile).or_default().size = size
            }
            Fact::Demand { profile, target, pending } => {
                self.count(at, profile, |counts| *counts = Counts { target, pending, ..*counts });
            }
            Fact::Granted { executor, placement } | Fact::Adopted { executor, placement } => {
                self.on_granted(at, executor, placement)
            }
            Fact::Launched { executor } => self.on_launched(at, executor),
            Fact::Exited { executor, exit } => self.on_exited(at, executor, exit),
            Fact::Excluded { host, why } => {
                self.exclusions.insert(host, Exclusion { since: at, why });
            }
            Fact::Readmitted { host } => drop(self.exclusions.remove(&host)),
            Fact::Waiting { since, obstacle } => self.on_waiting(at, since, obstacle),
            Fact::WaitOver => self.close_wait(at),
            Fact::Ended { exit_code, message } => {
                self.close_wait(at);
                self.ending = Some(Ending { at, exit_code, message });
            }
            Fact::Unknown => {}
        }
    }

    /// All that are remembered: first the exited ones, then the live ones.
    pub fn executors(&self) -> impl Iterator<Item = &Executor> {
        self.exited.iter().chain(self.live.values())
    }

    pub fn present_wait(&self) -> Option<&Wait> {
        self.waits.back().filter(|wait| wait.until.is_none())
    }

    fn on_granted(&mut self, at: Millis, id: u32, placement: Placement) {
        if self.live.contains_key(&id) {
            return;
        }
        self.count(at, placement.profile, |counts| {
            counts.starting = counts.starting.saturating_add(1)
        });
        let executor = Executor {
            id,
            placement,
            granted_at: at,
            launched_at: None,
            exited_at: None,
            exit: None,
        };
        self.live.insert(id, executor);
    }

    fn on_launched(&mut self, at: Millis, id: u32) {
        let starting = self.live.get_mut(&id).filter(|executor| executor.launched_at.is_none());
        let Some(executor) = starting else { return };
        executor.launched_at = Some(at);
        let profile = executor.placement.profile;
        self.count(at, profile, |counts| {
            counts.starting = counts.starting.saturating_sub(1);
            counts.running = counts.running.saturating_add(1);
        });
    }

    fn on_exited(&mut self, at: Millis, id: u32, exit: Exit) {
        let Some(executor) = self.live.remove(&id) else { return };
        self.count(at, executor.placement.profile, |Counts { starting, running, .. }| {
            let count = if executor.launched_at.is_some() { running } else { starting };
            *count = count.saturating_sub(1);
        });
        let exits = self.exit_counts.entry(exit.kind).or_default();
        *exits = exits.saturating_add(1);
        self.exited.push_back(Executor { exited_at: Some(at), exit: Some(exit), ..executor });
    }

    fn on_waiting(&mut self, at: Millis, since: Millis, obstacle: Obstacle) {
        let open = self.waits.back_mut().filter(|wait| wait.until.is_none());
        if let Some(wait) = open.filter(|wait| wait.obstacle.reason == obstacle.reason) {
            wait.obstacle = obstacle;
            return;
        }
        self.close_wait(at);
        let since = since.max(self.waits.back().and_then(|wait| wait.until).unwrap_or(0));
        self.waits.push_back(Wait { since, until: None, obstacle });
    }

    fn close_wait(&mut self, at: Millis) {
        if let Some(wait) = self.waits.back_mut() {
            wait.until.get_or_insert(at);
        }
    }

    fn count(&mut self, at: Millis, profile: u32, change: impl FnOnce(&mut Counts)) {
        let counts = &mut self.profiles.entry(profile).or_default().counts;
        change(counts);
        let mut recent =
            self.samples.iter_mut().rev().take_while(|it| at.abs_diff(it.at) < SAMPLE_GRAIN);
        match recent.find(|sample| sample.profile == profile) {
            Some(sample) => sample.counts = *counts,
            None => self.samples.push_back(Sample { at, profile, counts: *counts }),
        }
    }
}
