//! Counting what is wanted, asked for and held.

use yarnmaster::allocator::*;

use super::script::*;
use super::{cluster, with_failure_limit};
use crate::fixtures::*;

// SPARK-46006
#[test]
fn a_stopping_driver_gets_no_executors_and_no_failures() {
    for stop in [demand(Vec::new(), &[]), Event::DriverStopping] {
        let mut script = Script::running(with_failure_limit(1), 1);
        script.demand(vec![target(0, 3), target(1, 2)], &[]);
        script.settle();
        script.send(stop);
        assert_eq!(rows(&script.call()), [("*", 0), ("*", 0)]);
        script.grant(&[(2, "h2")]);
        assert_eq!(script.call().releases, [container(2)]);
        script.exit(1, 1, "");
        script.idle(secs(10));
        assert_eq!((script.launches.len(), script.gave_up), (1, None));
    }
}

#[test]
fn a_target_that_comes_after_shutdown_is_ignored() {
    let mut script = Script::new(Settings::default());
    script.send(Event::DriverStopping);
    script.want(3);
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
}

// YARN-1902
#[test]
fn a_target_that_rises_with_every_call_leaves_nothing_held() {
    for seed in 0..10 {
        let mut world = cluster(seed, Settings::default(), &[40; 4]);
        world.schedules_asynchronously = seed % 2 == 0;
        for executors in 1..=50 {
            world.set_target(executors);
            world.run_for(millis(25)).unwrap();
        }
        world.run_for(secs(5)).unwrap();
        assert_eq!((world.launches, world.rm.containers.len()), (50, 50));
        assert_eq!(world.rm.requested(ProfileId(0)), 0);
    }
}

#[test]
fn a_count_sent_while_grants_were_under_way_is_corrected_at_once() {
    let mut script = Script::new(Settings::default());
    script.want(5);
    script.grant(&[(1, "a"), (2, "a")]);
    let replied = script.now;
    assert_eq!(rows(&script.call()), [("*", 3)]);
    assert!(script.now - replied <= millis(10));
}

#[test]
fn a_stream_of_grants_brings_no_surplus() {
    for seed in 0..10 {
        let mut world = cluster(seed, Settings::default(), &[2; 100]);
        world.set_target(150);
        world.run_for(secs(5)).unwrap();
        assert_eq!((world.launches, world.rm.allocated), (150, 150));
    }
}

#[test]
fn surplus_grants_are_released_in_the_next_call() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    script.grant(&[(1, "a"), (2, "b")]);
    let call = script.call();
    assert_eq!((rows(&call), &call.releases[..]), (vec![("*", 0)], &[container(2)][..]));
    assert_eq!(script.launch_hosts(), ["a"]);
}

// SPARK-21383
#[test]
fn executors_that_are_still_starting_are_not_asked_for_again() {
    let mut script = Script::new(Settings::default());
    script.want(3);
    script.settle();
    script.grant(&[(1, "a"), (2, "b"), (3, "c")]);
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
    assert_eq!(script.launches.len(), 3);
}

// SPARK-23637
#[test]
fn killing_an_executor_twice_replaces_it_once() {
    let mut script = Script::running(Settings::default(), 2);
    for _ in 0..2 {
        script.send(Event::Kill(vec![ExecutorId(1), ExecutorId(1), ExecutorId(99)]));
    }
    let calls = script.idle(secs(10));
    assert_eq!((rows(&calls), &calls.releases[..]), (vec![("*", 1)], &[container(1)][..]));
    script.exit(1, -100, "");
    assert_eq!(script.reports, []);
}

#[test]
fn a_lower_target_stops_no_executor() {
    let mut script = Script::running(Settings::default(), 3);
    script.want(1);
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
}

// SPARK-43510
#[test]
fn a_container_that_ends_before_its_launch_returns_stays_ended() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    script.grant(&[(1, "a")]);
    script.exit(1, -102, "");
    script.launched(1, Ok(()));
    assert_eq!(rows(&script.beat()), [("*", 1)]);
    script.grant(&[(2, "b")]);
    assert_eq!(script.launch_hosts(), ["a", "b"]);
}

#[test]
fn a_container_granted_and_ended_in_one_reply_is_asked_for_again() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    script.settle();
    script.reply(HeartbeatReply {
        completed: vec![completion(1, -102, "")],
        ..granting(&[(1, "a")])
    });
    assert_eq!(rows(&script.call()), [("*", 1)]);
    assert!(script.launches.is_empty());
}

// SPARK-21933
#[test]
fn repeated_and_unknown_completions_change_nothing() {
    let mut script = Script::running(with_failure_limit(2), 2);
    script.exit(1, 1, "");
    script.start(3, "h3");
    script.settle();
    script.exit(1, 1, "");
    script.exit(77, 1, "");
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
    assert_eq!((script.reports.len(), script.gave_up), (1, None));
}

// SPARK-3375
#[test]
fn a_request_outlasts_a_full_cluster_and_is_sent_once() {
    let mut script = Script::new(Settings::default());
    script.want(2);
    assert_eq!(rows(&script.idle(secs(30))), [("*", 2)]);
    script.grant(&[(1, "a"), (2, "b")]);
    assert_eq!(script.launches.len(), 2);
}

// SPARK-55974
#[test]
fn an_executor_that_never_reaches_the_driver_is_released_and_replaced() {
    let mut script = Script::running(Settings::default(), 3);
    let tell = |script: &mut Script, answers: &[(u32, bool)]| {
        let asked: Vec<_> = answers.iter().map(|&(id, _)| ExecutorId(id)).collect();
        assert_eq!(std::mem::take(&mut script.liveness_checks), asked);
        for &(id, alive) in answers {
            script.send(Event::Liveness { executor: ExecutorId(id), alive });
        }
    };
    script.idle(secs(50));
    tell(&mut script, &[(1, true), (2, false), (3, false)]);
    // Once owned to, an executor is safe, whatever the driver would say as it decommissions it.
    script.idle(secs(46));
    tell(&mut script, &[(2, true), (3, false)]);
    for _ in 0..5 {
        assert_eq!(script.idle(secs(90)), Heartbeat::default());
        tell(&mut script, &[(3, false)]);
    }
    assert_eq!(script.idle(secs(60)), Heartbeat::default());
    tell(&mut script, &[(3, false)]);
    let calls = script.idle(secs(1200));
    assert_eq!((rows(&calls), &calls.releases[..]), (vec![("*", 1)], &[container(3)][..]));
    tell(&mut script, &[]);
}

// SPARK-50421; jcrist/skein#131
#[test]
fn each_profile_has_its_own_size_and_is_matched_by_priority_alone() {
    let mut script = Script::new(Settings::default());
    let mut large = target(1, 1);
    large.profile.resources = size(1500, 4);
    script.demand(vec![target(0, 2), large], &[]);
    let asks = script.beat().asks.into_iter().map(|ask| (ask.profile.0, ask.resources, ask.count));
    assert_eq!(asks.collect::<Vec<_>>(), [(0, size(1024, 1), 2), (1, size(1500, 4), 1)]);

    let mut reply = granting(&[(1, "a"), (2, "a"), (3, "a")]);
    reply.granted.iter_mut().zip([1, 1, 9]).for_each(|(grant, id)| grant.profile = ProfileId(id));
    script.reply(reply);
    assert_eq!(script.launches.iter().map(|l| l.grant.profile.0).collect::<Vec<_>>(), [1]);
    assert_eq!(script.beat().releases, [container(2), container(3)]);

    // A profile that is left out keeps its target, and a size never changes.
    script.demand(vec![target(1, 2)], &[]);
    let asks = script.idle(secs(1)).asks.into_iter().map(|ask| (ask.profile.0, ask.resources));
    assert_eq!(asks.collect::<Vec<_>>(), [(1, size(1500, 4))]);
}

fn with_resource(executors: u32, name: &str, value: u64, unit: &str) -> Target {
    let mut target = target(0, executors);
    target.profile.resources.custom.insert(name.into(), Quantity { value, unit: unit.into() });
    target
}

// jcrist/skein#220
#[test]
fn custom_resources_are_asked_for_and_their_grants_are_used() {
    let mut script = Script::new(Settings::default());
    script.demand(vec![with_resource(1, "yarn.io/gpu", 2, "")], &[]);
    assert_eq!(script.call().asks[0].resources.custom["yarn.io/gpu"].value, 2);
    script.grant(&[(1, "a")]);
    assert_eq!(script.launch_hosts(), ["a"]);
}

#[test]
fn a_request_that_no_container_can_meet_ends_the_attempt_and_names_the_sizes() {
    let sized = |resources| Target {
        profile: Profile { resources, ..target(0, 1).profile },
        ..target(0, 1)
    };
    for (target, phrase) in [
        (sized(size(9000, 1)), "too much memory. It needs 1 core(s) and 9000 MB"),
        (sized(size(1024, 9)), "too many cores. It needs 9 core(s)"),
        (with_resource(1, "yarn.io/gpu", 3, ""), "too much of yarn.io/gpu"),
        (with_resource(1, "yarn.io/gpu", 1, "Ki"), "1Ki yarn.io/gpu"),
        (with_resource(1, "fpga", 1, ""), "no resource named fpga"),
    ] {
        let mut script = Script::new(Settings::default());
        script.demand(vec![target], &[]);
        if script.in_flight.is_some() {
            script.answer(Err(HeartbeatError::Refused("too large".into())));
        }
        let message = script.final_message(GiveUpCause::ImpossibleRequest);
        assert_says(
            message,
            &[phrase, "queue default has 8 core(s) and 8192 MB memory, 2 yarn.io/gpu"],
        );
        assert_eq!(script.in_flight, None);
    }
}

#[test]
fn amounts_are_compared_across_units() {
    let mut script = Script::new(Settings::default());
    script.demand(vec![with_resource(1, "yarn.io/gpu", 2000, "m")], &[]);
    script.answer(Err(HeartbeatError::Refused("another reason".into())));
    assert!(!script.final_message(GiveUpCause::ImpossibleRequest).contains("too much"));
}

#[test]
fn a_size_above_the_limit_at_registration_is_granted_once_larger_nodes_have_joined() {
    let mut script = Script::new(Settings::default());
    script.demand(vec![with_resource(1, "yarn.io/gpu", 8, "")], &[]);
    script.grant(&[(1, "large")]);
    assert_eq!(script.launch_hosts(), ["large"]);
}

#[test]
fn an_impossible_profile_is_harmless_until_it_has_a_target() {
    let mut script = Script::new(Settings::default());
    script.demand(vec![with_resource(0, "fpga", 1, "")], &[]);
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
    script.demand(vec![with_resource(1, "fpga", 1, "")], &[]);
    script.final_message(GiveUpCause::ImpossibleRequest);
}

#[test]
fn a_new_attempt_continues_the_ids_and_releases_what_the_last_one_left() {
    let registration = Registration { leftover_containers: vec![container(50)], ..registration() };
    let mut script = Script::resuming(Settings::default(), registration, ExecutorId(41));
    script.want(1);
    assert_eq!(script.call().releases, [container(50)]);
    script.grant(&[(1, "a")]);
    assert_eq!(script.launches[0].executor, ExecutorId(42));
}

#[test]
fn extreme_times_in_the_settings_neither_overflow_nor_spin() {
    for time in [std::time::Duration::ZERO, std::time::Duration::MAX] {
        let settings = Settings {
            idle_interval: time,
            initial_interval: Some(time),
            failure_window: Some(time),
            exclusion_time: time,
            launch_timeout: time,
            driver_patience: time,
            max_failures_per_host: 0,
            ..Settings::default()
        };
        let mut script = Script::new(settings);
        script.want(1);
        script.start(1, "a");
        script.ask_about(1);
        script.exit(1, 1, "");
        script.wait(secs(1));
        assert_eq!(script.answers.len(), 1);
    }
}
