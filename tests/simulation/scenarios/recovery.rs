//! Calls that fail, and ResourceManagers that restart.

use yarnmaster::allocator::*;

use super::script::*;
use crate::fixtures::*;

fn lost() -> Result<HeartbeatReply, HeartbeatError> {
    Err(HeartbeatError::Lost("connection reset".into()))
}

fn restarted(leftovers: &[i64]) -> Result<HeartbeatReply, HeartbeatError> {
    let leftover_containers = leftovers.iter().copied().map(container).collect();
    Err(HeartbeatError::Reregistered(Registration { leftover_containers, ..registration() }))
}

// SPARK-29112
#[test]
fn four_failed_calls_in_a_row_are_survived_and_the_fifth_reports_its_error() {
    let mut script = Script::new(Settings::default());
    for _ in 0..2 {
        script.beat();
        (0..4).for_each(|_| _ = script.answer(lost()));
        assert_eq!(script.gave_up, None);
    }
    script.answer(lost());
    assert_says(
        script.final_message(GiveUpCause::HeartbeatFailures),
        &["5 time", "connection reset"],
    );
}

// SPARK-34329
#[test]
fn an_attempt_that_yarn_has_forgotten_ends_at_once() {
    let mut script = Script::running(Settings::default(), 1);
    script.answer(Err(HeartbeatError::AttemptGone("not in the cache".into())));
    assert_says(script.final_message(GiveUpCause::AttemptGone), &["not in the cache"]);
}

#[test]
fn a_refused_request_ends_the_attempt_at_once() {
    let mut script =
        Script::new(Settings { node_label: Some("ssd".into()), ..Settings::default() });
    script.want(1);
    script.answer(Err(HeartbeatError::Refused("labels are off".into())));
    let message = script.final_message(GiveUpCause::ImpossibleRequest);
    assert_says(message, &["node label ssd", "labels are off"]);
}

#[test]
fn a_refusal_is_not_final_while_nodes_rejoin_a_restarted_resource_manager() {
    let refused_for = |time| {
        let mut script = Script::running(Settings::default(), 1);
        script.want(2);
        script.answer(Err(HeartbeatError::Reregistered(registration())));
        let (end, mut calls) = (script.now + time, 0);
        while script.now < end && script.gave_up.is_none() {
            script.answer(Err(HeartbeatError::Refused("too large".into())));
            calls += 1;
        }
        assert!(calls < 70, "{calls} calls");
        script
    };
    let mut script = refused_for(secs(170));
    assert_eq!(rows(&script.call()), [("*", 1)]);
    script.grant(&[(2, "large")]);
    assert_eq!(script.launch_hosts(), ["h1", "large"]);
    refused_for(secs(190)).final_message(GiveUpCause::ImpossibleRequest);
}

#[test]
fn the_call_after_a_lost_one_is_said_again_because_it_may_be_ignored() {
    let mut script = Script::running(Settings::default(), 1);
    script.demand(vec![target(0, 2)], &["x"]);
    script.answer(lost());
    script.send(Event::Kill(vec![ExecutorId(1)]));
    script.demand(vec![target(0, 2)], &["y"]);
    for _ in 0..2 {
        let call = script.beat();
        assert_eq!((rows(&call), &call.releases[..]), (vec![("*", 2)], &[container(1)][..]));
        assert_eq!((call.exclude, call.readmit), (hosts(&["y"]), hosts(&["x"])));
    }
    assert_eq!(script.beat(), Heartbeat::default());
}

// tony-framework/TonY#361
#[test]
fn a_restarted_resource_manager_is_told_everything_and_its_repeated_grants_are_ignored() {
    let mut script = Script::running(Settings::default(), 2);
    script.send(Event::Kill(vec![ExecutorId(2)]));
    script.demand(vec![target(0, 3)], &["x"]);
    script.settle();
    script.call();
    script.wait(secs(900));
    script.answer(restarted(&[1, 8]));
    let call = script.beat();
    assert_eq!((rows(&call), &call.exclude[..]), (vec![("*", 2)], &["x".into()][..]));
    assert_eq!(call.releases, [container(2), container(8)]);

    script.grant(&[(1, "h1"), (2, "h2")]);
    let call = script.call();
    assert_eq!((rows(&call), call.releases.len(), script.launches.len()), (vec![("*", 2)], 0, 2));
}

#[test]
fn a_preempted_container_that_a_restart_may_have_revived_is_released() {
    let mut script = Script::running(Settings::default(), 1);
    script.exit(1, -102, "");
    script.answer(restarted(&[]));
    assert_eq!(script.call().releases, [container(1)]);
}

#[test]
fn grants_that_a_restart_made_void_are_replaced_and_blamed_on_no_host() {
    let mut script = Script::new(Settings::default());
    script.want(4);
    script.grant(&[(1, "a"), (2, "a"), (3, "a"), (4, "a")]);
    for number in 1..=4 {
        let error = "Container c rejected as it is allocated by a previous RM";
        script.launched(number, Err(LaunchError::Refused(error.into())));
    }
    script.answer(restarted(&[]));
    let call = script.call();
    assert_eq!((rows(&call), call.releases.len(), call.exclude.len()), (vec![("*", 4)], 4, 0));
}

#[test]
fn a_request_that_the_resource_manager_dropped_is_stated_again() {
    let mut script = Script::new(Settings::default());
    script.want(2);
    script.settle();
    script.exit(9, -100, "");
    assert_eq!(rows(&script.idle(secs(60))), [("*", 2)]);
}

#[test]
fn a_resource_manager_that_keeps_forgetting_us_is_not_hammered() {
    let mut script = Script::new(Settings::default());
    let start = script.now;
    (0..20).for_each(|_| _ = script.answer(restarted(&[])));
    assert!(script.now - start > secs(45));
}

// tony-framework/TonY#379
#[test]
fn a_node_manager_that_never_answers_holds_up_no_other_launch() {
    let mut script = Script::new(Settings::default());
    script.want(2);
    script.grant(&[(1, "hung")]);
    script.start(2, "b");
    assert_eq!(script.launch_hosts(), ["hung", "b"]);
    script.settle();
    script.launched(1, Err(LaunchError::Unreachable("timed out".into())));
    let call = script.call();
    assert_eq!((rows(&call), &call.releases[..]), (vec![("*", 1)], &[container(1)][..]));
    assert_eq!(call.exclude, [Host::from("hung")]);
}
