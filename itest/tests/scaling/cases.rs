//! The applications on which the two are compared.

use std::time::Duration;

use yarnmaster::allocator::scaling::Settings;

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub settings: Settings,
    /// In the words of `RecordTargets.java`.
    pub orders: String,
    /// Spark's targets, and the ticks at which it releases executors.
    pub expected: Option<(&'static [u32], &'static [u32])>,
}

const fn secs(count: u32) -> Duration {
    Duration::from_secs(count as u64)
}

pub fn by_hand() -> Vec<Case> {
    let case = |name: &str, change: fn(&mut Settings), orders: &str, targets, releases| {
        let mut settings = Settings::default();
        change(&mut settings);
        let expected = Some((targets, releases));
        Case { name: name.into(), settings, orders: orders.into(), expected }
    };
    vec![
        case("a burst", |_| {}, "5 stage 20 1000", &[0, 1, 3, 7, 15, 20], &[]),
        case(
            "a backlog up to the maximum",
            |s| s.max_executors = 10,
            "5 stage 500 1000",
            &[0, 1, 3, 7, 10],
            &[],
        ),
        case("a ratio", |s| s.allocation_ratio = 0.3, "5 stage 31 1000", &[0, 1, 3, 7, 10], &[]),
        case("several slots", |s| s.task_slots = 4, "5 stage 21 1000", &[0, 1, 3, 6], &[]),
        case(
            "speculation on a lone executor",
            |s| s.task_slots = 4,
            "5 stage 2 1000; 100 speculate",
            &[0, 1, 2, 1],
            &[],
        ),
        case(
            "speculation with one slot and a ratio",
            |s| s.allocation_ratio = 0.5,
            "5 stage 1 1000; 100 speculate",
            &[0, 1],
            &[],
        ),
        case(
            "a falling need, and a second backlog that starts from the idle executors",
            |_| {},
            "5 stage 3 50; 200 stage 9 1000",
            &[0, 1, 3, 2, 1, 0, 4, 5, 7, 9],
            &[],
        ),
        case(
            "an idle time-out down to the minimum",
            |s| (s.min_executors, s.initial_executors) = (2, 5),
            "20 stage 1 10",
            &[5, 2],
            &[608],
        ),
        case(
            "cached data has its own time-out",
            |s| {
                (s.initial_executors, s.idle_timeout) = (2, secs(5));
                s.cached_idle_timeout = Some(secs(20));
            },
            "10 cache; 20 stage 1 10",
            &[2, 1, 0],
            &[58, 230],
        ),
        case(
            "a cached time-out below the idle one",
            |s| (s.initial_executors, s.cached_idle_timeout) = (1, Some(secs(1))),
            "10 cache",
            &[1, 0],
            &[608],
        ),
        case(
            "cached data stays until it is dropped",
            |s| (s.initial_executors, s.idle_timeout) = (1, secs(5)),
            "10 cache; 800 uncache",
            &[1, 0],
            &[800],
        ),
        case(
            "the first target stands until work arrives",
            |s| (s.min_executors, s.initial_executors, s.requested_executors) = (1, 3, 6),
            "300 stage 2 1000",
            &[6, 2],
            &[608],
        ),
    ]
}

/// Overlapping stages, losses and a queue that fills and empties.
pub fn random(seed: u64) -> Case {
    let mut state = seed;
    let mut below = |limit: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as u32 % limit
    };
    let settings = Settings {
        min_executors: below(3),
        initial_executors: below(6),
        requested_executors: below(4),
        max_executors: 6 + below(30),
        allocation_ratio: [1.0, 1.0, 0.7, 0.1][below(4) as usize],
        task_slots: 1 + below(4),
        backlog_timeout: secs(1 + below(2)),
        sustained_backlog_timeout: secs(1 + below(2)),
        idle_timeout: secs(1 + below(8)),
        ..Settings::default()
    };
    let order = |_| match (1 + below(700), below(10)) {
        (tick, 0) => format!("{tick} cache"),
        (tick, 1) => format!("{tick} uncache"),
        (tick, 2) => format!("{tick} lose"),
        (tick, 3) => format!("{tick} room {}", 1 + below(30)),
        (tick, _) => format!("{tick} stage {} {}", 1 + below(40), 1 + below(40)),
    };
    let orders = (0..16).map(order).collect::<Vec<_>>().join("; ");
    Case { name: format!("seed {seed}"), settings, orders, expected: None }
}
