//! The present state of an attempt, without its history.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Counts, Ending, Exclusion, Exit, ExitKind, Master, Millis, Size, View, Wait};

/// Of the latest exits, and again of the latest failures, which scaling down must not crowd out.
const EXITS_SHOWN: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub master: Master,
    pub started_at: Millis,
    /// When anything last changed.
    pub updated_at: Millis,
    /// Absent until the master has registered.
    pub queue: Option<String>,
    /// Where the metrics are served, as `host:port`.
    pub metrics: Option<String>,
    pub wait: Option<Wait>,
    pub profiles: Vec<ProfileSummary>,
    pub exit_counts: BTreeMap<ExitKind, u64>,
    /// Newest first.
    pub recent_exits: Vec<RecentExit>,
    /// By host.
    pub exclusions: BTreeMap<String, Exclusion>,
    /// With it, the rest is as things stood at the end.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProfileSummary {
    pub id: u32,
    pub size: Size,
    #[serde(flatten)]
    pub counts: Counts,
    /// How many executors are starting or running on each.
    pub hosts: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecentExit {
    pub executor: u32,
    pub container: String,
    pub host: String,
    pub at: Millis,
    #[serde(flatten)]
    pub exit: Exit,
}

impl View {
    pub fn summary(&self) -> Summary {
        let mut hosts = BTreeMap::<u32, BTreeMap<&str, u32>>::new();
        for placement in self.live.values().map(|executor| &executor.placement) {
            *hosts.entry(placement.profile).or_default().entry(&placement.host).or_default() += 1;
        }
        let profiles = self.profiles.iter().map(|(&id, profile)| {
            let hosts = hosts.remove(&id).unwrap_or_default().into_iter();
            let hosts = hosts.map(|(host, count)| (host.to_owned(), count)).collect();
            ProfileSummary { id, size: profile.size.clone(), counts: profile.counts, hosts }
        });
        Summary {
            master: self.master.clone(),
            started_at: self.started_at,
            updated_at: self.updated_at,
            queue: self.queue.clone(),
            metrics: self.metrics.clone(),
            wait: self.present_wait().cloned(),
            profiles: profiles.collect(),
            exit_counts: self.exit_counts.clone(),
            recent_exits: self.recent_exits(),
            exclusions: self.exclusions.clone(),
            ending: self.ending.clone(),
        }
    }

    fn recent_exits(&self) -> Vec<RecentExit> {
        let mut failures = 0;
        let exits = self.exited.iter().rev().filter_map(|it| Some((it, it.exit.as_ref()?)));
        let shown = exits.enumerate().filter(|&(age, (_, exit))| {
            let is_failure = exit.kind == ExitKind::Failed;
            failures += usize::from(is_failure);
            age < EXITS_SHOWN || (is_failure && failures <= EXITS_SHOWN)
        });
        let recent = shown.map(|(_, (executor, exit))| RecentExit {
            executor: executor.id,
            container: executor.placement.container.clone(),
            host: executor.placement.host.clone(),
            at: executor.exited_at.unwrap_or_default(),
            exit: exit.clone(),
        });
        recent.collect()
    }
}
