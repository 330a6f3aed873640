//! The records of all attempts, joined on one time line.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use super::Report;
use super::axis::Axis;
use crate::control::record::{Counts, Executor, Exit, ExitKind, Millis, Size, View};

pub struct History<'a> {
    pub axis: Axis,
    /// From the submission to the end, or to now.
    pub times: Range<Millis>,
    /// The attempts that have a record, oldest first.
    pub reigns: Vec<Reign<'a>>,
    /// In the order of their grants. Ids can repeat, as a restarted driver counts from 1 again.
    pub lives: Vec<Life<'a>>,
    pub profiles: BTreeMap<u32, Course<'a>>,
}

/// The time of one master.
pub struct Reign<'a> {
    pub attempt: i32,
    pub view: &'a View,
    pub times: Range<Millis>,
    pub is_over: bool,
}

/// One executor, through all the attempts that knew it.
pub struct Life<'a> {
    /// As the attempt that launched it saw it.
    pub executor: &'a Executor,
    pub launched_at: Option<Millis>,
    pub exit: Option<&'a Exit>,
    /// Its exit, the end of its last attempt, or now.
    pub until: Millis,
    pub is_over: bool,
}

/// One profile's counts over time.
pub struct Course<'a> {
    pub size: &'a Size,
    /// In order of time. Each holds until the next.
    pub steps: Vec<(Millis, Counts)>,
}

impl<'a> History<'a> {
    pub fn of(report: &'a Report) -> Self {
        let application = report.application.as_ref();
        let views = || report.attempts.iter().filter_map(|(_, view)| view.as_ref().ok());
        // The ResourceManager, the masters and the user each have a clock of their own.
        let starts = views().map(|view| view.started_at).chain(application.map(|it| it.started_ms));
        let start = starts.min().unwrap_or(report.now);
        let end = application.map_or(start, |it| it.finished_ms.unwrap_or(report.now).max(start));
        let end = views().map(|view| view.updated_at).fold(end, Millis::max);
        let reigns = reigns(report, end);
        // Otherwise the little that is left of a long history would be squeezed into a corner.
        let shown_from = reigns.first().and_then(|reign| reign.view.whole_since).unwrap_or(start);
        Self {
            axis: Axis::new(start, shown_from.max(start)..end),
            times: start..end,
            lives: lives(&reigns),
            profiles: courses(&reigns),
            reigns,
        }
    }

    /// Counts forgotten executors too.
    pub fn exits(&self, kind: ExitKind) -> u64 {
        let counts = self.reigns.iter().filter_map(|reign| reign.view.exit_counts.get(&kind));
        counts.fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// The sum of `amount` over all profiles, at each time at which it may change.
    pub fn total(&self, amount: impl Fn(Counts) -> u32) -> Vec<(Millis, u64)> {
        let mut changes = BTreeMap::<Millis, i64>::new();
        for course in self.profiles.values() {
            let mut before = 0;
            for &(at, counts) in &course.steps {
                let now = i64::from(amount(counts));
                *changes.entry(at).or_default() += now - std::mem::replace(&mut before, now);
            }
        }
        let totals = changes.into_iter().scan(0, |total, (at, change)| {
            *total += change;
            Some((at, total.unsigned_abs()))
        });
        totals.collect()
    }
}

impl Life<'_> {
    pub fn requested(&self) -> Range<Millis> {
        self.executor.placement.requested_at..self.executor.granted_at
    }

    pub fn starting(&self) -> Range<Millis> {
        self.executor.granted_at..self.launched_at.unwrap_or(self.until)
    }

    pub fn running(&self) -> Option<Range<Millis>> {
        Some(self.launched_at?..self.until)
    }

    /// The kind of its exit, unless that was meant to be.
    pub fn mishap(&self) -> Option<ExitKind> {
        self.exit.map(|exit| exit.kind).filter(|kind| MISHAPS.contains(kind))
    }
}

impl Course<'_> {
    pub fn at(&self, time: Millis) -> Counts {
        let passed = self.steps.partition_point(|&(at, _)| at <= time);
        self.steps[..passed].last().map_or_else(Counts::default, |&(_, counts)| counts)
    }
}

/// The worst first.
pub const MISHAPS: [ExitKind; 3] = [ExitKind::Failed, ExitKind::Lost, ExitKind::Preempted];

pub fn length(times: &Range<Millis>) -> Millis {
    times.end.saturating_sub(times.start)
}

/// A master that was killed outright records no end, so it is taken to last until the next begins.
fn reigns(report: &Report, end: Millis) -> Vec<Reign<'_>> {
    let mut reigns = Vec::new();
    let mut next_start = Some(end);
    for (attempt, view) in report.attempts.iter().rev() {
        let Ok(view) = view else {
            next_start = None;
            continue;
        };
        let until = view.ending.as_ref().map(|ending| ending.at).or(next_start);
        reigns.push(Reign {
            attempt: attempt.number,
            view,
            times: view.started_at..until.unwrap_or(0).max(view.updated_at),
            is_over: attempt.has_ended || view.ending.is_some(),
        });
        next_start = Some(view.started_at);
    }
    reigns.reverse();
    reigns
}

fn lives<'a>(reigns: &[Reign<'a>]) -> Vec<Life<'a>> {
    let mut by_container = BTreeMap::new();
    for reign in reigns {
        for executor in reign.view.executors() {
            let life = Life {
                executor,
                launched_at: executor.launched_at,
                exit: executor.exit.as_ref(),
                until: executor.exited_at.unwrap_or(reign.times.end),
                is_over: reign.is_over || executor.exit.is_some(),
            };
            match by_container.entry(&executor.placement.container) {
                Entry::Vacant(place) => _ = place.insert(life),
                Entry::Occupied(mut adopted) => {
                    let Life { executor, launched_at, .. } = *adopted.get();
                    let launched_at = launched_at.or(life.launched_at);
                    adopted.insert(Life { executor, launched_at, ..life });
                }
            }
        }
    }
    let mut lives: Vec<_> = by_container.into_values().collect();
    lives.sort_by_key(|life| (life.executor.granted_at, life.executor.id));
    lives
}

fn courses<'a>(reigns: &[Reign<'a>]) -> BTreeMap<u32, Course<'a>> {
    let mut courses = BTreeMap::new();
    for Reign { view, times, .. } in reigns {
        for (&id, profile) in &view.profiles {
            courses.entry(id).or_insert(Course { size: &profile.size, steps: Vec::new() });
        }
        let samples = view.samples.iter().map(|sample| (sample.profile, sample.at, sample.counts));
        let ends = view.profiles.keys().map(|&id| (id, times.end, Counts::default()));
        for (id, at, counts) in samples.chain(ends) {
            let Some(Course { steps, .. }) = courses.get_mut(&id) else { continue };
            steps.push((steps.last().map_or(at, |&(before, _)| at.max(before)), counts));
        }
    }
    courses
}
