//! Gives the policy the loads that Spark's manager had.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use yarnmaster::allocator::ExecutorId;
use yarnmaster::allocator::scaling::{Decision, Load, Scaler, Settings};

use crate::TICKS;

const TICK: Duration = Duration::from_millis(100);

/// One event, as `RecordTargets.java` prints it.
pub struct Recorded<'a> {
    pub tick: u32,
    pub what: &'a str,
    arguments: Vec<&'a str>,
}

#[derive(Debug, PartialEq)]
pub enum Decided {
    Target(u32),
    /// How many. When not all may go, Spark picks them by name, and the policy by their hosts.
    Release(usize),
}

impl<'a> Recorded<'a> {
    pub fn parse(text: &'a str) -> Self {
        let words: Vec<_> = text.split(' ').collect();
        Self { tick: words[0].parse().unwrap(), what: words[1], arguments: words[2..].into() }
    }

    pub fn number(&self, index: usize) -> u32 {
        self.arguments[index].parse().unwrap()
    }

    pub fn decision(&self) -> Option<(u32, Decided)> {
        match self.what {
            "target" => Some((self.tick, Decided::Target(self.number(0)))),
            "release" => Some((self.tick, Decided::Release(self.arguments.len()))),
            _ => None,
        }
    }

    fn executors(&self, prefix: &str, names: &Names) -> BTreeSet<ExecutorId> {
        let ids = self.arguments.iter().filter_map(|word| word.strip_prefix(prefix));
        ids.map(|id| names[&id.parse().unwrap()]).collect()
    }
}

/// The policy's name for each of Spark's executors.
type Names = BTreeMap<u32, ExecutorId>;

/// Polls only after news and at the policy's own deadlines, as the master does.
pub fn replay(settings: &Settings, events: &[Recorded]) -> Vec<(u32, Decided)> {
    let (mut scaler, start) = (Scaler::new(settings.clone()).unwrap(), Instant::now());
    let (mut names, mut decisions) = (Names::new(), Vec::new());
    for tick in 0..=TICKS {
        let now = start + TICK * tick;
        let current = || events.iter().filter(|event| event.tick == tick);
        let mut must_poll = tick == 0 || scaler.poll_timeout().is_some_and(|at| at <= now);
        for news in current().filter(|event| event.decision().is_none()) {
            tell(&mut scaler, now, news, &mut names);
            must_poll = true;
        }
        while must_poll && let Some(decision) = scaler.poll(now) {
            decisions.push(match decision {
                Decision::Target(target) => (tick, Decided::Target(target)),
                Decision::Release(ours) => {
                    let sparks = current().filter(|event| event.what == "release");
                    let sparks = sparks.flat_map(|event| event.executors("", &names)).collect();
                    rename_survivors(&mut names, &ours.iter().copied().collect(), &sparks);
                    (tick, Decided::Release(ours.len()))
                }
            });
        }
    }
    decisions
}

fn tell(scaler: &mut Scaler, now: Instant, news: &Recorded, names: &mut Names) {
    let number = news.number(0);
    match news.what {
        "start" => {
            names.insert(number, ExecutorId(number));
            scaler.handle_started(ExecutorId(number), "host".into());
        }
        "lose" => scaler.handle_gone(names[&number]),
        "load" => {
            let [pending, running, speculative] = [0, 1, 2].map(|index| news.number(index).into());
            let (idle, caching) = (news.executors("i", names), news.executors("c", names));
            scaler.handle_load(now, &Load { pending, running, speculative, idle, caching });
        }
        other => panic!("unknown event {other}"),
    }
}

/// An executor that only Spark released stands in for one that only the policy released.
fn rename_survivors(names: &mut Names, ours: &BTreeSet<ExecutorId>, sparks: &BTreeSet<ExecutorId>) {
    for (gone, kept) in ours.difference(sparks).zip(sparks.difference(ours)) {
        names.values_mut().filter(|name| *name == gone).for_each(|name| *name = *kept);
    }
}
