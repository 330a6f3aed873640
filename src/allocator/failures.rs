//! Counts failures, and sums them up for the final message.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::time::{Duration, Instant};

use super::{Host, NodeId};

/// Failures whose time and node are kept.
const TRACKED: usize = 16_384;
/// Failures whose words are kept.
const DESCRIBED: usize = 200;
const CAUSES_SHOWN: usize = 5;
const HOSTS_SHOWN: usize = 8;

/// What went wrong with one executor.
pub(super) struct Cause {
    /// The end of a sentence that begins "The container".
    pub what: String,
    pub quotes: Vec<String>,
}

impl Cause {
    /// The quotes without the times, ids and host name that differ between failures of one kind.
    fn fixed_words(&self, host: &str) -> Vec<&str> {
        let is_break = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
        let words = self.quotes.iter().flat_map(|line| line.split(is_break));
        words.filter(|word| *word != host && !word.contains(char::is_numeric)).collect()
    }
}

#[derive(Default)]
pub(super) struct Failures {
    window: Option<Duration>,
    tracked: VecDeque<(Instant, NodeId)>,
    per_node: BTreeMap<NodeId, u32>,
    /// Failures that count for ever, and are too old to be tracked.
    untracked: u32,
    described: VecDeque<(Host, Cause)>,
}

impl Failures {
    pub fn new(window: Option<Duration>) -> Self {
        Self { window, ..Self::default() }
    }

    pub fn record(&mut self, now: Instant, node: &NodeId, cause: Cause) {
        if self.tracked.len() == TRACKED {
            self.forget_oldest();
            self.untracked = self.untracked.saturating_add(self.window.is_none().into());
        }
        self.tracked.push_back((now, node.clone()));
        *self.per_node.entry(node.clone()).or_default() += 1;
        if self.described.len() == DESCRIBED {
            self.described.pop_front();
        }
        self.described.push_back((node.host.clone(), cause));
    }

    pub fn expire(&mut self, now: Instant) {
        let Some(window) = self.window else { return };
        while self.tracked.front().is_some_and(|&(at, _)| at + window <= now) {
            self.forget_oldest();
        }
    }

    pub fn latest(&self) -> Option<Instant> {
        self.tracked.back().map(|&(at, _)| at)
    }

    pub fn total(&self) -> u32 {
        self.untracked.saturating_add(self.tracked.len() as u32)
    }

    /// The total, with the worst node's failures as one if it has more than `broken_above`.
    /// Excusing more nodes would let an application that fails everywhere tour the cluster.
    pub fn total_excusing_one_node(&self, broken_above: u32) -> u32 {
        let worst = self.per_node.values().copied().max().filter(|&count| count > broken_above);
        self.total() - worst.map_or(0, |count| count - 1)
    }

    /// A paragraph for each of the commonest causes.
    pub fn summary(&self) -> String {
        let mut groups = BTreeMap::<_, (&Cause, Vec<&Host>)>::new();
        for (host, cause) in &self.described {
            let key = (&cause.what, cause.fixed_words(host));
            groups.entry(key).or_insert((cause, Vec::new())).1.push(host);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|(_, hosts)| Reverse(hosts.len()));

        let mut text = String::new();
        if self.total() as usize > self.described.len() {
            let _ = write!(text, "\nOf the last {}:", self.described.len());
        }
        for (cause, hosts) in groups.iter().take(CAUSES_SHOWN) {
            let (count, hosts) = (hosts.len(), list_hosts(hosts));
            let _ = write!(text, "\n{count} on {hosts}: the container {}.", cause.what);
            cause.quotes.iter().for_each(|line| text.extend(["\n    ", line]));
        }
        let others: usize = groups.iter().skip(CAUSES_SHOWN).map(|(_, hosts)| hosts.len()).sum();
        if others > 0 {
            let _ = write!(text, "\n{others} with other causes; see the application master's log.");
        }
        text
    }

    fn forget_oldest(&mut self) {
        let Some((_, node)) = self.tracked.pop_front() else { return };
        match self.per_node.get_mut(&node) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.per_node.remove(&node)),
        }
        if self.described.len() > self.tracked.len() {
            self.described.pop_front();
        }
    }
}

/// Names the commonest hosts, each with its count if that is above 1.
pub(super) fn list_hosts(hosts: &[&Host]) -> String {
    let mut counts = BTreeMap::<&Host, u32>::new();
    hosts.iter().for_each(|host| *counts.entry(host).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let name = |&(host, count): &(&Host, u32)| match count {
        1 => host.to_string(),
        _ => format!("{host} ({count})"),
    };
    let names = counts.iter().take(HOSTS_SHOWN).map(name).collect::<Vec<_>>().join(", ");
    match counts.len().saturating_sub(HOSTS_SHOWN) {
        0 => names,
        more => format!("{names} and {more} more host(s)"),
    }
}
