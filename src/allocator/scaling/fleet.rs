//! The executors that the scaler knows of, and how long each has been idle.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::time::{Duration, Instant};

use crate::allocator::{ExecutorId, Host, Placement};

#[derive(Default)]
pub(super) struct Fleet {
    members: BTreeMap<ExecutorId, Member>,
    /// Every `Member::expiry`, soonest first.
    expiries: BTreeSet<(Instant, ExecutorId)>,
}

struct Member {
    host: Host,
    idle_since: Option<Instant>,
    expiry: Option<Instant>,
}

impl Fleet {
    pub fn len(&self) -> u32 {
        self.members.len().try_into().unwrap_or(u32::MAX)
    }

    pub fn add(&mut self, id: ExecutorId, host: Host) {
        self.members.entry(id).or_insert(Member { host, idle_since: None, expiry: None });
    }

    pub fn remove(&mut self, id: ExecutorId) {
        if let Some(expiry) = self.members.remove(&id).and_then(|member| member.expiry) {
            self.expiries.remove(&(expiry, id));
        }
    }

    /// `timeout_of` gives `None` for a busy executor.
    pub fn set_idle(&mut self, now: Instant, timeout_of: impl Fn(ExecutorId) -> Option<Duration>) {
        for (&id, member) in &mut self.members {
            let timeout = timeout_of(id);
            member.idle_since = timeout.and(member.idle_since.or(Some(now)));
            member.expiry = timeout.and_then(|timeout| member.idle_since?.checked_add(timeout));
        }
        let expiries = self.members.iter().filter_map(|(&id, member)| Some((member.expiry?, id)));
        self.expiries = expiries.collect();
    }

    pub fn any_expired(&self, now: Instant) -> bool {
        self.expired(now).next().is_some()
    }

    pub fn next_expiry(&self, now: Instant) -> Option<Instant> {
        let later = (Bound::Excluded((now, ExecutorId(u32::MAX))), Bound::Unbounded);
        self.expiries.range(later).next().map(|&(expiry, _)| expiry)
    }

    /// Removes up to `limit` executors whose time-out has passed, and returns them in order of id.
    pub fn take_expired(
        &mut self,
        now: Instant,
        limit: u32,
        placement: Placement,
    ) -> Vec<ExecutorId> {
        if limit == 0 {
            return Vec::new();
        }
        let mut expired: Vec<_> = self.expired(now).collect();
        if expired.len() > limit as usize {
            self.put_dispensable_first(&mut expired, placement);
            expired.truncate(limit as usize);
        }
        expired.sort_unstable();
        expired.iter().for_each(|&id| self.remove(id));
        expired
    }

    fn expired(&self, now: Instant) -> impl Iterator<Item = ExecutorId> {
        self.expiries.iter().take_while(move |&&(expiry, _)| expiry <= now).map(|&(_, id)| id)
    }

    /// The sorts are stable, so among equals the executor that expired first goes first.
    fn put_dispensable_first(&self, expired: &mut [ExecutorId], placement: Placement) {
        let host_of = |id: &ExecutorId| &self.members[id].host;
        let mut per_host = BTreeMap::<&Host, u32>::new();
        self.members.values().for_each(|member| *per_host.entry(&member.host).or_default() += 1);
        let mut staying = per_host.clone();
        // For each, how many executors its host still has when its turn comes.
        let mut crowd = BTreeMap::new();
        for id in &*expired {
            let left = staying.entry(host_of(id)).or_default();
            crowd.insert(*id, *left);
            *left -= 1;
        }
        match placement {
            Placement::Spread => expired.sort_by_key(|id| Reverse(crowd[id])),
            // Hosts that can be emptied come first, the smallest before the others.
            Placement::Pack => expired.sort_by_key(|id| {
                let host = host_of(id);
                (staying[host], per_host[host], host)
            }),
        }
    }
}
