//! In cluster mode the status in YARN is the program's own.
//!
//! Each attempt of an application ends in another way, which is cheaper than an application each.

use itest::{
    App, Cluster, Container, DeployMode, Signal, Spark, Submission, source_path, wait_until,
};

itest::on_both_spark_lines!(
    every_failure_of_a_jvm_program_says_which_it_was,
    a_python_programs_errors_are_quoted_and_its_process_never_stays,
    a_program_without_a_context_fails_and_keeps_staging_for_its_retry,
);

fn every_failure_of_a_jvm_program_says_which_it_was(spark: &Spark) {
    let endings = ["throw", "exit", "hoard", "wait", "wait", "return"];
    let mut app = submit(spark, endings.len()).start_java("Endings", &endings);
    app.expect_any_errors();
    waiting_attempt(&app, 4).processes()[1].signal(Signal::SIGSEGV);
    waiting_attempt(&app, 5).processes()[1].signal(Signal::SIGTERM);
    let report = app.succeed().report;

    check_attempt(&app, 1, 15, "User class threw exception: java.lang.IllegalStateException");
    check_attempt(&app, 2, 3, "The program called System.exit(3) in thread \"Driver\"");
    check_attempt(&app, 2, 3, "at Endings.main");
    check_attempt(&app, 3, 15, "The driver ran out of memory");
    check_attempt(&app, 4, 134, "The driver's JVM crashed (SIGABRT):\n# A fatal error");
    check_attempt(&app, 5, 143, "The driver was stopped by SIGTERM");
    // CDAP-12805: what a retry reports must not hide the first error.
    for text in ["Attempt 1 had failed", "the first error", "at Endings.main", "its cause"] {
        assert!(report.diagnostics.contains(text), "{report:#?}");
    }
}

fn a_python_programs_errors_are_quoted_and_its_process_never_stays(spark: &Spark) {
    let endings = ["raise", "exit", "wait", "wait", "sum"];
    let mut app = submit(spark, endings.len()).start(source_path("python/endings.py"), &endings);
    app.expect_any_errors();
    for (attempt, victim) in [(3, "__yarnmaster__"), (4, "java")] {
        let container = waiting_attempt(&app, attempt);
        let everyone = itest::Descendant::all()
            .into_iter()
            .filter(|process| process.link("cwd").is_some_and(|dir| dir.ends_with(&container.id)));
        let everyone: Vec<_> = everyone.collect();
        assert!(everyone.iter().any(|it| it.program().is_some_and(|it| it.starts_with("python"))));
        container.processes()[usize::from(victim == "java")].signal(Signal::SIGKILL);
        wait_until("the container to be empty", || everyone.iter().all(|it| !it.is_alive()));
    }
    let report = app.succeed().report;

    assert!(app.driver_stdout().contains("result 5050"));
    check_attempt(&app, 2, 2, "User application exited with status 2.");
    check_attempt(&app, 4, 137, "The driver was killed by SIGKILL");
    let traceback =
        report.diagnostics.split_once("status 1:\nTraceback").expect(&report.diagnostics).1;
    assert!(
        traceback.contains("ValueError: no such partition") && !traceback.contains("ending by")
    );
}

/// SPARK-21541. The client does not wait, so only the master can delete the staging directory.
fn a_program_without_a_context_fails_and_keeps_staging_for_its_retry(spark: &Spark) {
    let mut app = submit(spark, 2)
        .conf("spark.yarn.submit.waitAppCompletion", false)
        .conf("spark.yarn.am.attemptFailuresValidityInterval", "1h")
        .start_java("Endings", &["no-context"; 2]);
    app.expect_any_errors();
    let report = app.finish().report;
    assert_eq!((&*report.state, &*report.final_status), ("FINISHED", "FAILED"));
    check_attempt(&app, 1, 13, "ended without creating a SparkContext");
    assert_eq!(report.diagnostics.matches("master(\"local\")").count(), 2, "{report:#?}");
    assert!(!app.staging_exists());
}

#[test]
fn a_master_that_gives_up_lets_the_driver_shut_down_first() {
    let mut app = submit(&Spark::v3(), 1)
        .script_executors(itest::ScriptExecutor::Exit(1))
        .conf("spark.dynamicAllocation.minExecutors", 1)
        .start_java("Endings", &["wait"]);
    app.expect_any_errors();
    let report = app.finish().report;
    assert_eq!(report.final_status, "FAILED");
    assert!(report.diagnostics.starts_with("Max number of executor failures"), "{report:#?}");
    let log = app.am_log();
    let (before, _) = log.split_once("Final app status: FAILED, exitCode: 11").expect(&log);
    assert!(before.contains("Successfully stopped SparkContext"), "{log}");
}

/// SPARK-22876: each attempt outlasts the window, so none is the last although two are allowed.
#[test]
fn attempts_go_on_while_the_window_forgets_failures() {
    let mut app = submit(&Spark::v3(), 2)
        .conf("spark.yarn.submit.waitAppCompletion", false)
        .conf("spark.yarn.am.attemptFailuresValidityInterval", "1s")
        .conf("spark.yarn.am.waitTime", "2s")
        .start_java("Endings", &["dawdle"; 99]);
    app.expect_any_errors();
    app.wait_until("a fourth attempt", || app.am_containers().len() >= 4);
    check_attempt(&app, 3, 13, "no SparkContext for YARN within spark.yarn.am.waitTime (2s)");
    let ending = app.am_containers()[2].record().ending.unwrap();
    assert!(ending.exit_code == 13 && ending.message.contains("no SparkContext"), "{ending:?}");
    assert!(app.staging_exists());
}

/// Without a UI or an executor before the first job, an attempt takes little time.
fn submit(spark: &Spark, attempts: usize) -> Submission<'static> {
    Cluster::shared()
        .submit(spark)
        .mode(DeployMode::Cluster)
        .without("spark.executor.instances")
        .conf("spark.dynamicAllocation.enabled", true)
        .conf("spark.dynamicAllocation.maxExecutors", 1)
        .conf("spark.dynamicAllocation.shuffleTracking.enabled", true)
        .conf("spark.ui.enabled", false)
        .conf("spark.driver.memory", "512m")
        .conf("spark.yarn.maxAppAttempts", attempts)
}

#[track_caller]
fn waiting_attempt(app: &App, number: usize) -> Container {
    app.wait_for(&format!("attempt {number} to wait"), || {
        let container = app.am_containers().into_iter().nth(number - 1)?;
        container.stdout().contains("ending by wait").then_some(container)
    })
}

/// The exit code that YARN saw, and the message with which the log ends, where YARN quotes it.
#[track_caller]
fn check_attempt(app: &App, number: usize, exit_code: i32, text: &str) {
    let attempt = format!("appattempt_{}_{number:06}", &app.id()["application_".len()..]);
    let log = Cluster::shared().daemon_log(itest::Daemon::ResourceManager(0));
    let ending = format!("{attempt} with final state: FAILED, and exit status: {exit_code}\n");
    assert!(log.contains(&ending), "the ResourceManager never logged {ending:?}");
    let own_log = app.am_containers()[number - 1].stderr();
    let (_, reason) = own_log.split_once("Final app status: FAILED").expect(&own_log);
    assert!(reason.contains(text), "attempt {number}: {reason}");
}
