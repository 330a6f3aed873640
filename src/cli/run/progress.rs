//! Telling of the executors, from what `yarnmaster status` would show.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::sleep;

use super::say;
use crate::allocator::{ApplicationId, ExitKind, WaitReason};
use crate::control::inspect::{InspectError, Inspector};
use crate::control::record::Summary;
use crate::hadoop::Configuration;
use crate::yarn::client::Client;

/// Each look costs the ResourceManager a few calls, so the pause grows while nothing happens.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Says nothing while the master's node is out of reach: the outcome does not depend on it.
pub(super) async fn show(hadoop: &Configuration, id: ApplicationId) -> ! {
    let (mut inspector, mut told, mut pause) = (None, Told::default(), SHORTEST_PAUSE);
    loop {
        sleep(pause).await;
        let summary = look(&mut inspector, hadoop, id).await;
        let news = summary.map(|summary| told.news(&summary)).unwrap_or_default();
        pause = if news.is_empty() { LONGEST_PAUSE.min(pause * 5 / 4) } else { SHORTEST_PAUSE };
        news.iter().for_each(say);
    }
}

async fn look(
    slot: &mut Option<Inspector>,
    hadoop: &Configuration,
    id: ApplicationId,
) -> Result<Summary, InspectError> {
    let inspector = match slot {
        Some(inspector) => inspector.refresh().await.map(|()| inspector)?,
        None => slot.insert(Inspector::open(hadoop, Client::new(hadoop)?, id).await?),
    };
    inspector.summary(None).await
}

#[derive(Default)]
struct Told {
    /// Those among the latest exits.
    mishaps: BTreeSet<u32>,
    counts: String,
    wait: Option<WaitReason>,
}

impl Told {
    fn news(&mut self, summary: &Summary) -> Vec<String> {
        let mut lines = Vec::new();
        // The final message says more.
        let Some(profile) = summary.profiles.first().filter(|_| summary.ending.is_none()) else {
            return lines;
        };

        let exits = summary.recent_exits.iter().rev();
        let mishaps =
            exits.filter(|it| !matches!(it.exit.kind, ExitKind::Finished | ExitKind::Released));
        let told = std::mem::take(&mut self.mishaps);
        for ended in
            mishaps.filter(|it| self.mishaps.insert(it.executor) && !told.contains(&it.executor))
        {
            lines.push(format!(
                "Executor {} on {} {}.",
                ended.executor, ended.host, ended.exit.cause
            ));
            lines.extend(ended.exit.quotes.iter().map(|quote| format!("    {quote}")));
        }

        let exits = |kind| summary.exit_counts.get(&kind).copied().unwrap_or(0);
        let (running, target) = (profile.counts.running, profile.counts.target);
        let (finished, failed) = (exits(ExitKind::Finished), exits(ExitKind::Failed));
        let counts = format!(
            "Executors: {running} of {target} running, {finished} finished, {failed} failed."
        );
        if self.counts != counts {
            lines.push(counts.clone());
            self.counts = counts;
        }

        let obstacle = summary.wait.as_ref().map(|wait| &wait.obstacle);
        let reason = obstacle.map(|it| it.reason);
        if std::mem::replace(&mut self.wait, reason) != self.wait {
            lines.extend(obstacle.map(|it| format!("Waiting: {}", it.message)));
        }
        lines
    }
}
