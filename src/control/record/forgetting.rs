//! Bounds a view's history. The present is never touched.

use std::collections::VecDeque;

use super::{Entry, ExitKind, Fact, View};

pub(super) const EXITS_KEPT: usize = 10_000;
const SAMPLES_KEPT: usize = 10_000;
const WAITS_KEPT: usize = 1000;
/// Of the latest failures, and again of the latest exits of other kinds.
const QUOTES_KEPT: usize = 200;

impl View {
    pub(super) fn apply_and_forget(&mut self, entry: Entry) {
        let exit_kind = match &entry.fact {
            Fact::Exited { exit, .. } => Some(exit.kind),
            _ => None,
        };
        self.apply(entry);
        let forgotten = [
            keep(&mut self.exited, EXITS_KEPT).and_then(|executor| executor.exited_at),
            keep(&mut self.samples, SAMPLES_KEPT).map(|sample| sample.at),
            keep(&mut self.waits, WAITS_KEPT).and_then(|wait| wait.until),
        ];
        self.whole_since = forgotten.into_iter().fold(self.whole_since, Ord::max);

        let Some(is_failure) = exit_kind.map(|kind| kind == ExitKind::Failed) else { return };
        let exits = self.exited.iter_mut().rev().filter_map(|executor| executor.exit.as_mut());
        let mut alike = exits.filter(|exit| (exit.kind == ExitKind::Failed) == is_failure);
        if let Some(exit) = alike.nth(QUOTES_KEPT) {
            exit.quotes = Vec::new();
        }
    }
}

/// Returns the newest of those that it drops.
fn keep<T>(items: &mut VecDeque<T>, count: usize) -> Option<T> {
    items.drain(..items.len().saturating_sub(count)).next_back()
}
