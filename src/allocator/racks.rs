//! The cache of hosts' racks.

use std::collections::BTreeMap;

use super::{Host, Rack};

/// Beyond this many hosts, those that no task prefers are forgotten.
const CAPACITY: usize = 20_000;

#[derive(Default)]
pub(super) struct Racks {
    /// `None` while the look-up runs.
    by_host: BTreeMap<Host, Option<Rack>>,
    to_resolve: Vec<Host>,
}

impl Racks {
    pub fn of(&self, host: &Host) -> Option<&Rack> {
        self.by_host.get(host)?.as_ref()
    }

    /// Has the host looked up unless it has been already. Returns whether its rack is known.
    pub fn want(&mut self, host: &Host) -> bool {
        if let Some(rack) = self.by_host.get(host) {
            return rack.is_some();
        }
        self.by_host.insert(host.clone(), None);
        self.to_resolve.push(host.clone());
        false
    }

    pub fn take_lookups(&mut self) -> Vec<Host> {
        std::mem::take(&mut self.to_resolve)
    }

    pub fn learn(&mut self, answers: Vec<(Host, Rack)>, in_use: impl Fn(&Host) -> bool) {
        self.by_host.extend(answers.into_iter().map(|(host, rack)| (host, Some(rack))));
        if self.by_host.len() > CAPACITY {
            self.by_host.retain(|host, rack| rack.is_none() || in_use(host));
        }
    }
}
