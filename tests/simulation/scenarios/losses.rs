//! What the driver is told of executors that are gone or going.

use yarnmaster::allocator::*;

use super::script::*;
use super::with_failure_limit;
use crate::fixtures::*;

// SPARK-30191
#[test]
fn a_lost_executor_is_replaced_before_yarn_reports_it_and_still_gets_its_true_status() {
    let mut script = Script::running(Settings::default(), 1);
    script.wait(millis(100));
    script.ask_about(1);
    let call = script.in_flight.clone().unwrap();
    assert_eq!((rows(&call), call.releases.len()), (vec![("*", 1)], 0));
    script.start(2, "h2");
    assert_eq!((script.launches.len(), script.answers.len()), (2, 0));

    script.ask_about(1);
    script.send(Event::Kill(vec![ExecutorId(1)]));
    script.exit(1, 137, "");
    script.ask_about(1);
    let answers: Vec<_> = script.answers.iter().map(|a| (a.exit_status, a.caused_by_app)).collect();
    assert_eq!(answers, [(137, true); 3]);
    assert_eq!(script.reports, []);
    assert_eq!(script.idle(secs(60)), Heartbeat::default());
}

#[test]
fn all_executors_of_a_dead_host_are_replaced_at_once_whatever_the_failure_limit() {
    let mut script = Script::running(with_failure_limit(3), 8);
    script.send_batch((1..=8).map(|id| Event::LossQuery(ExecutorId(id))));
    assert_eq!(rows(&script.call()), [("*", 8)]);
    script.idle(secs(60));
    assert_eq!((script.answers.len(), script.gave_up), (8, None));
}

// SPARK-28305
#[test]
fn a_question_about_a_dead_host_is_answered_in_time_and_its_container_released() {
    let mut script =
        Script::running(Settings { driver_patience: secs(30), ..Settings::default() }, 1);
    script.ask_about(1);
    let calls = script.idle(secs(20));
    assert_eq!((script.answers.len(), script.answers[0].caused_by_app), (1, false));
    assert_says(&script.answers[0].message, &["unknown reason", "host h1"]);
    assert_eq!(calls.releases, [container(1)]);
    script.exit(1, -100, "");
    assert_eq!(script.reports, []);
}

#[test]
fn questions_about_killed_reported_and_unknown_executors_are_answered_at_once() {
    let mut script = Script::running(Settings::default(), 2);
    script.exit(1, 52, "");
    script.send(Event::Kill(vec![ExecutorId(2)]));
    [1, 2, 99].into_iter().for_each(|executor| script.ask_about(executor));
    assert_eq!(script.answers[0], script.reports[0]);
    assert_says(&script.answers[1].message, &["released at the driver's request"]);
    assert_says(&script.answers[2].message, &["unknown reason"]);
    assert!(!script.answers[1].caused_by_app && !script.answers[2].caused_by_app);
}

#[test]
fn open_questions_are_answered_before_giving_up() {
    let mut script = Script::running(with_failure_limit(1), 2);
    script.ask_about(2);
    script.exit(1, 1, "");
    script.final_message(GiveUpCause::TooManyExecutorFailures);
    assert_eq!(script.answers[0].executor, ExecutorId(2));
}

#[test]
fn every_exit_status_has_its_words_and_its_blame() {
    for (status, words, caused_by_app, counts) in [
        (0, "exited normally", false, false),
        (-100, "lost with its node", false, false),
        (-101, "disks failed", false, false),
        (-102, "preempted", false, false),
        (-103, "virtual memory limit", true, false),
        (-104, "physical memory limit", true, false),
        (-105, "application master's request", false, false),
        (-106, "stopped by the ResourceManager", false, false),
        (-107, "application had finished", false, false),
        (-108, "to make room", false, false),
        (-109, "too much to its logs", true, true),
        (-1000, "before its process started", true, true),
        (1, "failed (exit status 1)", true, true),
        (52, "failed: it ran out of heap", true, true),
        (127, "command was not found", true, true),
        (134, "SIGABRT", true, true),
        (137, "SIGKILL", true, true),
        (140, "signal 12", true, true),
        (143, "SIGTERM", true, true),
    ] {
        let exit_code_meanings = [(52, "it ran out of heap".into())].into();
        let mut script =
            Script::running(Settings { exit_code_meanings, ..with_failure_limit(1) }, 1);
        script.exit(1, status, "");
        let loss = &script.reports[0];
        assert_says(&loss.message, &[words, "on host h1", &container(1).to_string()]);
        let outcome = (loss.exit_status, loss.caused_by_app, script.gave_up.is_some());
        assert_eq!(outcome, (status, caused_by_app, counts));
    }
}

#[test]
fn a_memory_kill_quotes_the_usage_but_not_the_command_lines() {
    let mut script = Script::running(Settings::default(), 1);
    let diagnostics = "[2027-01-02 10:00:00.123]Container [pid=7,containerID=c] is running 9B beyond \
        the 'PHYSICAL' memory limit. Current usage: 1.1 GB of 1 GB physical memory used; 2.0 GB of \
        2.1 GB virtual memory used. Killing container.\nDump of the process-tree for c :\n\
        \t|- 7 java -XX:OnOutOfMemoryError=kill -Dpassword=hunter2\n";
    script.exit(1, -104, diagnostics);
    let message = &script.reports[0].message;
    assert_says(message, &["1.1 GB of 1 GB physical memory used"]);
    assert!(!message.contains("hunter2"), "{message}");
}

// SPARK-30835
#[test]
fn the_driver_hears_once_of_each_time_that_a_node_drains() {
    use NodeState::*;
    for (report_draining_hosts, expected) in [(true, 2), (false, 0)] {
        let mut script = Script::new(Settings { report_draining_hosts, ..Settings::default() });
        for state in [Draining, Draining, Usable, Draining] {
            let updated_nodes = vec![NodeUpdate { node: node("a"), state }];
            script.reply(HeartbeatReply { updated_nodes, ..HeartbeatReply::default() });
        }
        assert_eq!(script.draining, vec![Host::from("a"); expected]);
    }
}

#[test]
fn the_driver_hears_once_of_each_coming_preemption() {
    for (report_preemptions, expected) in [(true, 1), (false, 0)] {
        let mut script = Script::running(Settings { report_preemptions, ..Settings::default() }, 2);
        for _ in 0..3 {
            let preemption_notices = vec![container(2), container(77)];
            script.reply(HeartbeatReply { preemption_notices, ..HeartbeatReply::default() });
        }
        assert_eq!(script.preemptions, vec![Host::from("h2"); expected]);
    }
}

#[test]
fn a_stopping_driver_is_not_asked_about_its_executors() {
    let mut script = Script::running(Settings::default(), 1);
    script.send(Event::DriverStopping);
    script.idle(secs(700));
    assert_eq!(script.liveness_checks, []);
}
