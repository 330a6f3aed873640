//! Which rack a host is in, by the site's topology script or table.

mod host_addresses;
mod script;
mod source;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Once};
use std::time::Duration;
use std::{fmt, io};

use futures::stream::{self, Stream};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use crate::allocator::{Host, Rack};
use crate::hadoop::{ConfigError, Configuration};
use host_addresses::HostAddresses;
use source::Source;

pub const DEFAULT_RACK: &str = "/default-rack";

/// For one call. It covers some 10,000 new hosts with a script that takes 200 ms.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// How long a host whose look-up failed stays in the default rack before it is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(3600);

/// Clones share one cache.
#[derive(Clone)]
pub struct RackResolver {
    /// Absent when every host is in the default rack.
    topology: Option<Arc<Topology>>,
    default_rack: Rack,
}

impl RackResolver {
    /// Reads no file and runs nothing yet.
    pub fn new(conf: &Configuration) -> Result<Self, ConfigError> {
        let topology = Source::from_settings(conf)?.map(|source| {
            Arc::new(Topology {
                source,
                addresses: HostAddresses::default(),
                answers: Mutex::default(),
                turn: tokio::sync::Mutex::default(),
                warning: Once::new(),
            })
        });
        Ok(Self { topology, default_rack: DEFAULT_RACK.into() })
    }

    /// Every host with its rack, and then again those whose look-up failed, ever more rarely,
    /// until none is left.
    pub fn follow(self, hosts: Vec<Host>) -> impl Stream<Item = Vec<(Host, Rack)>> {
        stream::unfold((self, hosts, None), |(resolver, hosts, pause)| async move {
            if let Some(pause) = pause {
                if hosts.is_empty() {
                    return None;
                }
                sleep(pause).await;
            }
            let answers = resolver.resolve(hosts).await;
            let hosts = answers.iter().map(|(host, _)| host);
            let failed: Vec<_> = hosts.filter(|host| resolver.has_failed(host)).cloned().collect();
            let pause = pause.map_or(RETRY_AFTER, |pause| LONGEST_RETRY_PAUSE.min(pause * 2));
            Some((answers, (resolver, failed, Some(pause))))
        })
    }

    fn has_failed(&self, host: &Host) -> bool {
        let Some(topology) = &self.topology else { return false };
        matches!(topology.answers.lock().get(host), Some(Answer::Failed { .. }))
    }

    /// Every host with its rack, in the order given, within 20 s. A host whose rack cannot be had
    /// is in [`DEFAULT_RACK`] for now; a call a minute later tries it again.
    async fn resolve(&self, hosts: Vec<Host>) -> Vec<(Host, Rack)> {
        if let Some(topology) = &self.topology {
            topology.learn(&hosts).await;
        }
        let rack = |host: &Host| self.topology.as_ref()?.rack(host);
        let answer = |host| {
            let rack = rack(&host).unwrap_or_else(|| self.default_rack.clone());
            (host, rack)
        };
        hosts.into_iter().map(answer).collect()
    }
}

struct Topology {
    source: Source,
    addresses: HostAddresses,
    answers: Mutex<HashMap<Host, Answer>>,
    /// Held for one batch, so that one script runs at a time and a small call can pass a large one.
    turn: tokio::sync::Mutex<()>,
    warning: Once,
}

enum Answer {
    Known(Rack),
    Failed { retry_at: Instant },
}

impl Topology {
    fn rack(&self, host: &Host) -> Option<Rack> {
        match self.answers.lock().get(host)? {
            Answer::Known(rack) => Some(rack.clone()),
            Answer::Failed { .. } => None,
        }
    }

    async fn learn(&self, hosts: &[Host]) {
        let wanted = self.unanswered(hosts);
        let all_batches = async {
            for batch in wanted.chunks(self.source.batch_size()) {
                let _turn = self.turn.lock().await;
                let batch = self.unanswered(batch);
                if let Err(error) = self.look_up(&batch).await {
                    self.give_up(&batch, error);
                }
            }
        };
        if timeout(TIME_LIMIT, all_batches).await.is_err() {
            self.give_up(&wanted, format_args!("no answer within {} s", TIME_LIMIT.as_secs()));
        }
    }

    /// The hosts that are due a look-up, each once.
    fn unanswered(&self, hosts: &[Host]) -> Vec<Host> {
        let (answers, now) = (self.answers.lock(), Instant::now());
        let due = hosts.iter().filter(|&host| match answers.get(host) {
            Some(Answer::Known(_)) => false,
            Some(Answer::Failed { retry_at }) => *retry_at <= now,
            None => could_be_a_host(host),
        });
        due.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }

    async fn look_up(&self, hosts: &[Host]) -> io::Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        let addresses = self.addresses.of(hosts).await;
        let racks = self.source.racks(&addresses).await?;
        for (host, rack) in hosts.iter().zip(racks) {
            match normalized(&rack) {
                Some(rack) => drop(self.answers.lock().insert(host.clone(), Answer::Known(rack))),
                None => self.give_up([host], format_args!("the rack {rack:?} must begin with /")),
            }
        }
        Ok(())
    }

    fn give_up<'a>(&self, hosts: impl IntoIterator<Item = &'a Host>, cause: impl fmt::Display) {
        self.warning.call_once(|| {
            let path = self.source.path().display();
            warn!(
                "Cannot get racks from {path}: {cause}. Hosts without one count as {DEFAULT_RACK}"
            );
        });
        let (mut answers, retry_at) = (self.answers.lock(), Instant::now() + RETRY_AFTER);
        for host in hosts {
            if !matches!(answers.get(host), Some(Answer::Known(_))) {
                answers.insert(host.clone(), Answer::Failed { retry_at });
            }
        }
    }
}

/// Drivers pass on whatever a data source calls a location. A script would take some such names
/// for an option or for several words, and spoil the answers for the whole batch.
fn could_be_a_host(name: &str) -> bool {
    let is_usual = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:".contains(&byte);
    (1..=255).contains(&name.len()) && !name.starts_with('-') && name.bytes().all(is_usual)
}

/// As the ResourceManager spells it: without repeated or final slashes.
fn normalized(rack: &str) -> Option<Rack> {
    let levels: Vec<_> = rack.strip_prefix('/')?.split('/').filter(|s| !s.is_empty()).collect();
    Some(format!("/{}", levels.join("/")).into())
}
