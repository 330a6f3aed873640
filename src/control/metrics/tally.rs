//! The metrics themselves.

use std::collections::HashMap;
use std::sync::Arc;

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::allocator::{ApplicationId, Gauges};
use crate::master::Journal;
use crate::master::journal::{Entry, Fact, Millis};

type Label = [(&'static str, &'static str); 1];
type Reading = fn(&Gauges) -> u32;

const GAUGES: [(&str, &str, Reading); 5] = [
    ("executors_failed", "Failures that count toward the limit", |it| it.executors_failed),
    ("executors_running", "Executors that a NodeManager has accepted", |it| it.executors_running),
    ("containers_released", "Containers on their way back to YARN", |it| it.containers_released),
    ("locality_aware_tasks", "Pending tasks that prefer a host", |it| it.locality_aware_tasks),
    ("containers_pending", "Containers on request", |it| it.containers_pending),
];

pub(super) struct Tally {
    registry: Registry,
    journal: Journal,
    gauges: [(Gauge, Reading); 5],
    request_to_grant: Histogram,
    grant_to_launch: Histogram,
    exits: Family<Label, Counter>,
    waiting: Family<Label, Gauge>,
}

impl Tally {
    pub fn new(application: ApplicationId, journal: Journal) -> Self {
        let labels = [("application_id".into(), application.to_string().into())];
        let mut registry = Registry::with_prefix_and_labels("yarnmaster", labels.into_iter());
        let gauges = GAUGES.map(|(name, help, reading)| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            (gauge, reading)
        });
        let mut times = |name, help| {
            // From 8 ms to 70 minutes.
            let histogram = Histogram::new(exponential_buckets(0.008, 2.0, 20));
            registry.register(name, help, histogram.clone());
            histogram
        };
        let request_to_grant = times("request_to_grant_seconds", "Until YARN grants a container");
        let grant_to_launch = times("grant_to_launch_seconds", "Until its NodeManager accepts it");
        let (exits, waiting) = (Family::default(), Family::default());
        registry.register("executor_exits", "Executors that have ended", exits.clone());
        registry.register("waiting", "1 for the reason of the present wait", waiting.clone());
        Self { registry, journal, gauges, request_to_grant, grant_to_launch, exits, waiting }
    }

    pub async fn count(self: Arc<Self>, mut entries: UnboundedReceiver<Entry>) {
        let seconds = |from: Millis, to: Millis| to.saturating_sub(from) as f64 / 1000.0;
        let mut granted_at = HashMap::new();
        while let Some(Entry { at, fact }) = entries.recv().await {
            match fact {
                Fact::Granted { executor, placement } => {
                    self.request_to_grant.observe(seconds(placement.requested_at, at));
                    granted_at.insert(executor, at);
                }
                Fact::Launched { executor } => {
                    if let Some(granted) = granted_at.remove(&executor) {
                        self.grant_to_launch.observe(seconds(granted, at));
                    }
                }
                Fact::Exited { executor, exit } => {
                    granted_at.remove(&executor);
                    self.exits.get_or_create(&[("kind", exit.kind.name())]).inc();
                }
                Fact::Waiting { obstacle, .. } => {
                    self.waiting.clear();
                    self.waiting.get_or_create(&[("reason", obstacle.reason.name())]).set(1);
                }
                Fact::WaitOver => self.waiting.clear(),
                _ => {}
            }
        }
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let now = self.journal.gauges();
        for (gauge, reading) in &self.gauges {
            gauge.set(reading(&now).into());
        }
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("a string takes any text");
        page
    }
}
