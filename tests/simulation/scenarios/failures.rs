//! When an application has failed often enough, and what it is told then.

use yarnmaster::allocator::GiveUpCause::TooManyExecutorFailures;
use yarnmaster::allocator::*;

use super::script::*;
use super::{cluster, with_failure_limit};
use crate::fixtures::*;
use crate::model::Defect;

/// Diagnostics as a NodeManager writes them for a process that failed.
fn diagnostics(stderr: &str) -> String {
    let exit = format!(
        "[2027-01-02 10:00:00.125]Container exited with a non-zero exit code 1. \
         Error file: prelaunch.err.\nLast 4096 bytes of prelaunch.err :\n\
         Last 4096 bytes of stderr :\n{stderr}\n\n"
    );
    format!(
        "[2027-01-02 10:00:00.123]Exception from container-launch.\n\
         Container id: container_1_0001_01_000002\nExit code: 1\n\n{exit}{exit}"
    )
}

// SPARK-7451
#[test]
fn preempted_executors_never_use_up_the_failure_limit() {
    let mut script = Script::running(with_failure_limit(3), 10);
    (1..=10).for_each(|number| script.exit(number, -102, ""));
    assert_eq!(script.reports.iter().filter(|loss| !loss.caused_by_app).count(), 10);
    assert_eq!(script.idle(secs(10)).exclude, []);
    assert_eq!(script.gave_up, None);
}

// SPARK-6735
#[test]
fn failures_count_only_within_their_window() {
    for (failure_window, survives) in
        [(Some(secs(5)), true), (Some(secs(60)), false), (None, false)]
    {
        let mut script = Script::running(Settings { failure_window, ..with_failure_limit(3) }, 3);
        for number in 1..=3 {
            script.idle(secs(10));
            script.exit(number, 1, "");
        }
        assert_eq!(script.gave_up.is_none(), survives);
    }
}

#[test]
fn the_final_message_groups_failures_by_cause_and_host_and_quotes_standard_error() {
    let mut script = Script::new(with_failure_limit(4));
    script.want(4);
    script.grant(&[(1, "a"), (2, "a"), (3, "b"), (4, "c")]);
    for number in 1..=3 {
        let stderr = format!(
            "27/01/02 10:00:0{number} INFO Backend: Started, no Error so far\n\
             27/01/02 10:00:0{number} ERROR Backend: Cannot start\n\
             Exception in thread \"main\" java.lang.IllegalStateException: plugin\n\
             \tat org.example.Plugin.init(Plugin.java:1)\n\
             Caused by: java.lang.ClassNotFoundException: org.example.Missing\n\t... 4 more"
        );
        script.exit(number, 1, &diagnostics(&stderr));
    }
    script.exit(4, 127, &diagnostics("/bin/bash: /opt/jdk/bin/java: No such file or directory"));
    let expected = "\
Max number of executor failures (4) reached: 4 failed.
3 on a (2), b: the container failed (exit status 1).
    27/01/02 10:00:01 ERROR Backend: Cannot start
    Exception in thread \"main\" java.lang.IllegalStateException: plugin
    Caused by: java.lang.ClassNotFoundException: org.example.Missing
1 on c: the container failed: its command was not found (exit status 127).
    /bin/bash: /opt/jdk/bin/java: No such file or directory";
    assert_eq!(script.final_message(TooManyExecutorFailures), expected);
}

#[test]
fn the_final_message_is_bounded_and_printable() {
    let mut script = Script::running(with_failure_limit(250), 250);
    let line = |n| format!("Error {n} \u{1b}[31m{}\n", "é".repeat(400));
    let stderr: String = (0..20).map(line).collect();
    (1..=250).for_each(|number| script.exit(number, 1 + number as i32 % 10, &stderr));
    let message = script.final_message(TooManyExecutorFailures);
    assert_says(message, &["Of the last 200:", "and 12 more host(s)", "100 with other causes"]);
    assert!(message.chars().count() < 10_000 && !message.contains('\u{1b}'));
}

#[test]
fn an_application_that_fails_everywhere_gives_up_soon_on_any_cluster() {
    for defect in [Defect::CrashesAtStart, Defect::CrashesLater, Defect::Refuses, Defect::Silent] {
        for (nodes, seeds) in [(1, 10), (2, 10), (3, 10), (5000, 1)] {
            for seed in 0..seeds {
                let mut world = cluster(seed, Settings::default(), &vec![8; nodes]);
                world.nodes.iter_mut().for_each(|node| node.defect = Some(defect));
                world.set_target(2);
                world.run_for(secs(45)).unwrap();
                let case = format!("{defect:?} on {nodes} nodes, seed {seed}");
                assert_eq!(world.gave_up.map(|g| g.cause), Some(TooManyExecutorFailures), "{case}");
                assert!(world.launches <= 16, "{} launches: {case}", world.launches);
            }
        }
    }
}

#[test]
fn executors_that_hang_everywhere_end_the_application() {
    let mut world =
        cluster(0, Settings { launch_timeout: secs(10), ..Settings::default() }, &[8; 3]);
    world.nodes.iter_mut().for_each(|node| node.defect = Some(Defect::Hangs));
    world.set_target(2);
    world.run_for(secs(60)).unwrap();
    assert_says(&world.gave_up.unwrap().message, &["did not reach the driver in 10s"]);
}

#[test]
fn a_crash_loop_with_late_statuses_stops_near_the_limit() {
    let mut script = Script::running(with_failure_limit(3), 1);
    for number in 1..20 {
        if script.launches.len() == number as usize {
            script.ask_about(number);
            script.start(i64::from(number) + 1, &format!("h{}", number + 1));
        }
    }
    assert_eq!(script.launches.len(), 4);
}

#[test]
fn launches_that_are_always_refused_end_the_application_even_without_a_failure_limit() {
    for exclude_failing_hosts in [true, false] {
        let settings = Settings { exclude_failing_hosts, ..with_failure_limit(u32::MAX) };
        let mut world = cluster(0, settings, &[8; 3]);
        world.nodes.iter_mut().for_each(|node| node.defect = Some(Defect::Refuses));
        world.set_target(4);
        world.run_for(secs(20)).unwrap();
        let message = world.gave_up.unwrap().message;
        assert_says(&message, &["refused by its NodeManager", "auxService:shuffle does not exist"]);
    }
}

#[test]
fn refused_launches_slow_down_but_do_not_end_an_application_that_has_executors() {
    let settings = Settings { exclude_failing_hosts: false, ..Settings::default() };
    let mut world = cluster(0, settings, &[8; 2]);
    world.set_target(1);
    world.run_for(secs(3)).unwrap();
    world.nodes.iter_mut().for_each(|node| node.defect = Some(Defect::Refuses));
    world.set_target(2);
    world.run_for(secs(600)).unwrap();
    assert!(world.gave_up.is_none() && world.launches < 25, "{} launches", world.launches);
}
