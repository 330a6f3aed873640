//! A made-up application of any size, for tests and benchmarks of what reads records.

use super::{
    Entry, Excluded, Exit, ExitKind, Fact, Master, Millis, Obstacle, Placement, Size, View,
    WaitReason,
};

const START: Millis = 1_800_000_000_000;
const SECOND: Millis = 1000;
const EXECUTORS_PER_HOST: u32 = 4;

/// The bytes of a record that holds these entries.
pub fn record(entries: &[Entry]) -> Vec<u8> {
    let mut bytes = View::default().to_bytes();
    entries.iter().for_each(|entry| entry.write_to(&mut bytes));
    bytes
}

/// Five minutes, in which executors come in two waves with a wait between them.
///
/// Every tenth fails or is preempted, and half of the rest are released. The last entry is `Ended`.
pub fn entries(executors: u32) -> Vec<Entry> {
    let master = Master {
        application: "application_1800000000000_0001".into(),
        attempt: 1,
        container: container(0),
        host: host(0),
        version: env!("CARGO_PKG_VERSION").into(),
    };
    let size = Size { memory_mb: 4096, vcores: 4, ..Size::default() };
    let message = "Queue default reports no headroom for this application.".into();
    let obstacle = Obstacle { reason: WaitReason::NoHeadroom, message };
    let demand = |target, pending| Fact::Demand { profile: 0, target, pending };
    let first_wave = executors.div_ceil(2);
    let mut facts = vec![
        (0, Fact::Started(master)),
        (20, Fact::Registered { queue: "default".into() }),
        (20, Fact::Profile { profile: 0, size }),
        (20, demand(executors, executors)),
        (24 * SECOND, Fact::Waiting { since: START + 21 * SECOND, obstacle }),
        (60 * SECOND, Fact::WaitOver),
        (150 * SECOND, Fact::Excluded { host: host(0), why: Excluded::Driver }),
        (200 * SECOND, demand(first_wave, 0)),
        (300 * SECOND, Fact::Ended { exit_code: 0, message: String::new() }),
    ];
    for executor in 1..=executors {
        let wave_start = if executor <= first_wave { SECOND } else { 60 * SECOND };
        let place_in_wave = Millis::from((executor - 1) % first_wave);
        let granted = wave_start + 20 * SECOND * place_in_wave / Millis::from(first_wave);
        let placement = Placement {
            profile: 0,
            container: container(executor),
            host: host(executor % executors.div_ceil(EXECUTORS_PER_HOST).max(2)),
            port: 8041,
            web_port: Some(8042),
            requested_at: START + 20,
        };
        let scatter = Millis::from(executor) * 7919;
        facts.extend([
            (granted, Fact::Granted { executor, placement }),
            (granted, demand(executors, executors - executor)),
            (granted + 5 + scatter % 400, Fact::Launched { executor }),
        ]);
        facts.extend(exit(executor).map(|(earliest, exit)| {
            (earliest + scatter % (60 * SECOND), Fact::Exited { executor, exit })
        }));
    }
    facts.sort_by_key(|&(at, _)| at);
    facts.into_iter().map(|(at, fact)| Entry { at: START + at, fact }).collect()
}

/// With the earliest time for it.
fn exit(executor: u32) -> Option<(Millis, Exit)> {
    let (second, kind, status, cause) = match executor % 20 {
        3 => (90, ExitKind::Failed, 1, "failed (exit status 1)"),
        13 => (120, ExitKind::Preempted, -102, "was preempted (exit status -102)"),
        even if even % 2 == 0 => (200, ExitKind::Released, -100, "was released"),
        _ => return None,
    };
    let quotes = (kind == ExitKind::Failed).then(|| "Error: No space left on device".into());
    Some((
        second * SECOND,
        Exit { kind, status, cause: cause.into(), quotes: Vec::from_iter(quotes) },
    ))
}

fn container(executor: u32) -> String {
    format!("container_1800000000000_0001_01_{:06}", executor + 1)
}

fn host(number: u32) -> String {
    format!("worker-{number:04}.example.com")
}
