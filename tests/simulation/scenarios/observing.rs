//! What the allocator tells those who watch it.

use yarnmaster::allocator::*;

use super::script::{Script, assert_says};
use crate::fixtures::{registration, size, target};

fn obstacle(script: &Script) -> Obstacle {
    script.allocator.obstacle(ProfileId(0)).expect("nothing is missing")
}

fn observations(script: &mut Script) -> Vec<Observation> {
    std::iter::from_fn(|| script.allocator.poll_observation()).collect()
}

/// Each executor takes 1 GiB and a core.
fn reason_with(schedules_cores: bool, memory: u64, cores: u32) -> WaitReason {
    let registration = Registration { schedules_cores, ..registration() };
    let mut script = Script::resuming(Settings::default(), registration, ExecutorId(0));
    script.want(1);
    script.reply(HeartbeatReply { headroom: Some(size(memory, cores)), ..Default::default() });
    obstacle(&script).reason
}

#[test]
fn headroom_is_judged_only_by_what_the_scheduler_counts() {
    assert_eq!(reason_with(false, 0, 0), WaitReason::NoHeadroom);
    assert_eq!(reason_with(false, 1023, 1), WaitReason::ContainerTooLarge);
    assert_eq!(reason_with(false, 1024, 0), WaitReason::Unexplained);
    assert_eq!(reason_with(true, 1024, 0), WaitReason::NoHeadroom);
    assert_eq!(reason_with(true, 1024, 1), WaitReason::Unexplained);
}

#[test]
fn room_that_was_never_reported_is_not_claimed() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    script.reply(HeartbeatReply::default());
    assert!(!obstacle(&script).message.contains("reports room"));
    script.start(1, "a");
    assert_eq!(script.allocator.obstacle(ProfileId(0)), None);
}

/// The fair scheduler leaves excluded nodes out of its headroom.
#[test]
fn with_every_host_excluded_the_queue_is_not_called_full() {
    let mut script =
        Script::new(Settings { excluded_hosts: ["a".into()].into(), ..Settings::default() });
    script.demand(vec![target(0, 1)], &["a", "b"]);
    script.answer(Ok(HeartbeatReply {
        headroom: Some(size(0, 0)),
        cluster_nodes: 2,
        ..Default::default()
    }));
    let Obstacle { reason, message } = obstacle(&script);
    assert_eq!(reason, WaitReason::HostsExcluded);
    assert_says(
        &message,
        &["2 host(s) are excluded: b by the driver; a by the application's settings."],
    );
}

#[test]
fn a_pause_after_failed_launches_is_not_blamed_on_the_queue() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    for (number, host) in (1..).zip(["a", "b", "c"]) {
        script.idle(std::time::Duration::from_secs(1));
        script.grant(&[(number, host)]);
        script.launched(number, Err(LaunchError::Refused("no".into())));
    }
    assert_eq!(obstacle(&script).reason, WaitReason::LaunchesFailing);
}

#[test]
fn each_end_has_its_kind_and_the_gauges_follow() {
    let mut script = Script::running(Settings::default(), 5);
    let launched: Vec<_> = (1..=5).map(|id| Observation::Launched(ExecutorId(id))).collect();
    assert_eq!(observations(&mut script), launched);
    for (number, status) in [(1, 0), (2, -102), (3, 1), (4, -100)] {
        script.exit(number, status, "");
    }
    script.settle();
    assert_eq!(script.allocator.gauges().executors_running, 1);
    script.send(Event::Kill(vec![ExecutorId(5)]));
    let kinds = observations(&mut script).into_iter().map(|observation| match observation {
        Observation::Exited(_, exit) => exit.kind,
        other => panic!("{other:?}"),
    });
    use ExitKind::*;
    assert_eq!(kinds.collect::<Vec<_>>(), [Finished, Preempted, Failed, Lost, Released]);
    script.call();
    let expected = Gauges {
        executors_failed: 1,
        containers_released: 1,
        containers_pending: 5,
        ..Gauges::default()
    };
    assert_eq!(script.allocator.gauges(), expected);
}
