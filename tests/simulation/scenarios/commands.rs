//! Executors that are plain commands: they finish, and they outlive their master.

use yarnmaster::allocator::*;

use super::script::*;
use crate::fixtures::*;

fn commands() -> Settings {
    Settings { executors_are_commands: true, ..Settings::default() }
}

/// A second attempt with a target of 4. One executor has finished, and 2 to 4 were alive.
fn successor(listed: &[i64]) -> Script {
    let survivor = |n: u32| Survivor {
        executor: ExecutorId(n),
        container: container(n.into()),
        node: node("h"),
        profile: ProfileId(0),
    };
    let inheritance = Inheritance {
        last_executor: ExecutorId(4),
        executors: [2, 3, 4].map(survivor).into(),
        finished: [(ProfileId(0), 1)].into(),
    };
    let leftover_containers = listed.iter().copied().map(container).collect();
    let registration = Registration { leftover_containers, ..registration() };
    let mut script = Script::inheriting(commands(), registration, inheritance);
    script.want(4);
    script
}

fn reported(script: &Script) -> Vec<(u32, i32)> {
    script.reports.iter().map(|loss| (loss.executor.0, loss.exit_status)).collect()
}

#[test]
fn a_finished_executor_is_never_asked_for_again_but_a_failed_one_is() {
    let mut script = Script::running(commands(), 2);
    script.exit(1, 0, "");
    script.want(2);
    assert!(script.idle(secs(10)).asks.iter().all(|ask| ask.count == 0));
    script.exit(2, 1, "");
    assert_eq!(rows(&script.call()), [("*", 1)]);
}

#[test]
fn the_driver_hears_of_every_end() {
    let mut script = Script::running(commands(), 2);
    script.send(Event::Kill(vec![ExecutorId(1)]));
    script.grant(&[(3, "h3")]);
    script.launched(3, Err(LaunchError::Refused("no".into())));
    script.exit(2, 0, "");
    assert_eq!(reported(&script), [(1, -100), (3, -100), (2, 0)]);
}

#[test]
fn a_command_that_is_killed_for_its_memory_has_failed() {
    let mut script = Script::running(Settings { max_executor_failures: 1, ..commands() }, 1);
    script.exit(1, -104, "");
    assert_says(script.final_message(GiveUpCause::TooManyExecutorFailures), &["physical memory"]);
}

#[test]
fn a_command_that_exits_0_when_its_node_kills_it_has_not_finished() {
    for (diagnostics, status) in [
        ("Container [pid=7] is running 9B beyond the 'PHYSICAL' memory limit.", -104),
        ("Container [pid=7] is logging beyond the container single log directory limit.", -109),
        ("Container Killed by ResourceManager", -106),
        ("Container killed on application-finish event: Application killed on shutdown", -100),
    ] {
        let mut script = Script::running(commands(), 1);
        script.exit(1, 0, diagnostics);
        assert_eq!(reported(&script), [(1, status)]);
        assert_eq!(rows(&script.call()), [("*", 1)]);
    }
}

#[test]
fn survivors_are_adopted_from_the_registration_and_from_later_replies() {
    let mut script = successor(&[2, 9]);
    let late =
        HeartbeatReply { leftover_containers: [3, 8].map(container).into(), ..Default::default() };
    assert_eq!(
        script.reply(late),
        Heartbeat { releases: vec![container(9)], ..Default::default() }
    );
    assert_eq!(script.beat().releases, [container(8)]);
    script.exit(4, 0, "");
    assert_eq!(script.idle(secs(100)), Heartbeat::default());
    assert_eq!(reported(&script), [(4, 0)]);
}

#[test]
fn a_survivor_of_which_yarn_says_nothing_is_replaced_under_a_new_id() {
    let mut script = successor(&[2, 3]);
    assert_eq!(script.idle(secs(25)), Heartbeat::default());
    // Time in which the ResourceManager does not answer proves nothing.
    script.call();
    script.wait(secs(100));
    assert_eq!(reported(&script), []);
    script.beat();
    let call = script.beat();
    assert_eq!((rows(&call), &call.releases[..]), (vec![("*", 1)], &[container(4)][..]));
    script.grant(&[(10, "h")]);
    assert_eq!(script.launches[0].executor, ExecutorId(5));
}

#[test]
fn a_command_whose_node_died_while_yarn_restarted_is_found_out_and_replaced() {
    let mut script = Script::running(commands(), 3);
    let registration = Registration { leftover_containers: vec![container(1)], ..registration() };
    script.answer(Err(HeartbeatError::Reregistered(registration)));
    script.idle(secs(35));
    assert_eq!(script.doubted, [2, 3].map(ExecutorId));
    script.send(Event::ContainerGone(ExecutorId(3)));
    assert_eq!((reported(&script), rows(&script.call())), (vec![(3, -1000)], vec![("*", 1)]));
}
