//! A map that forgets its oldest entries.

use std::collections::{BTreeMap, VecDeque};

pub(super) struct History<K, V> {
    entries: BTreeMap<K, V>,
    /// The keys of `entries`, oldest first.
    order: VecDeque<K>,
    capacity: usize,
}

impl<K: Copy + Ord, V> History<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: BTreeMap::new(), order: VecDeque::new(), capacity }
    }

    /// Returns whether the key is new.
    pub fn insert(&mut self, key: K, value: V) -> bool {
        if self.entries.insert(key, value).is_some() {
            return false;
        }
        if self.order.len() == self.capacity
            && let Some(oldest) = self.order.pop_front()
        {
            self.entries.remove(&oldest);
        }
        self.order.push_back(key);
        true
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key)
    }
}
