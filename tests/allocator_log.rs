//! The allocator's log. It has a process of its own, because it installs the global subscriber.

use std::time::Instant;

use yarnmaster::allocator::*;

#[test]
fn the_log_has_the_phrases_that_operators_search_for_and_no_line_per_heartbeat_or_host() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let format = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    format.with_writer(log.reopen().unwrap()).init();

    let resources = Resources { memory: Mebibytes(1408), vcores: 2, ..Resources::default() };
    let registration = Registration { max_container: resources.clone(), ..Registration::default() };
    let mut now = Instant::now();
    let mut allocator = Allocator::new(Settings::default(), registration, ExecutorId(0), now);
    let tasks_per_host = (0..50).map(|n| (format!("host{n}").into(), 1)).collect();
    let target = Target {
        profile: Profile { id: ProfileId(0), resources, task_slots: 2 },
        executors: 2,
        locality: Locality { tasks: 50, tasks_per_host },
    };
    let demand = Demand { targets: vec![target], ..Demand::default() };
    let mut grant = Some(Grant {
        container: "container_1700000000000_0007_01_000002".parse().unwrap(),
        node: NodeId { host: "host1".into(), port: 8041 },
        profile: ProfileId(0),
        ticket: Ticket::default(),
    });
    for _ in 0..100 {
        allocator.handle(now, Event::Demand(demand.clone()));
        while let Some(action) = allocator.poll_action(now) {
            let event = match action {
                Action::ResolveRacks(hosts) => {
                    Event::Racks(hosts.into_iter().map(|host| (host, "/rack".into())).collect())
                }
                Action::Heartbeat(_) => Event::Heartbeat(Ok(HeartbeatReply {
                    granted: grant.take().into_iter().collect(),
                    ..HeartbeatReply::default()
                })),
                _ => continue,
            };
            allocator.handle(now, event);
        }
        now = allocator.poll_timeout().unwrap();
    }

    let text = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(
        text.lines().map(str::trim).collect::<Vec<_>>(),
        [
            "Driver requested a total number of 2 executor(s) for resource profile id: 0.",
            "Will request 2 executor container(s), each with 2 core(s) and 1408 MB memory, \
             for resource profile id: 0.",
            "Launching container container_1700000000000_0007_01_000002 on host host1 \
             for executor with ID 1 for resource profile id: 0.",
            "Received 1 containers from YARN, launching executors on 1 of them.",
        ]
    );
}
