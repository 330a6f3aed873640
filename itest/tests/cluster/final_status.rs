//! In client mode, YARN's final status follows the way that the driver ended.

use itest::{App, Cluster, Report, ScriptExecutor, Signal, Spark, Submission, on_both_spark_lines};

const DISCONNECT_FAILS: &str = "spark.yarn.am.clientModeTreatDisconnectAsFailed";

on_both_spark_lines!(
    a_driver_that_stops_with_a_code_fails_the_application,
    a_driver_that_throws_gets_the_status_that_it_reports,
    a_killed_driver_fails_the_application,
    a_killed_driver_is_a_success_if_the_user_chose_so,
);

fn a_driver_that_stops_with_a_code_fails_the_application(spark: &Spark) {
    let mut app = running(Cluster::shared().submit(spark));
    app.ask("stop 3");
    let report = ends_once_and_cleans_up(&mut app);
    assert_eq!(report.final_status, "FAILED");
    assert!(report.diagnostics.contains("code 3"), "{report:?}");
}

fn a_driver_that_throws_gets_the_status_that_it_reports(spark: &Spark) {
    let mut app = running(Cluster::shared().submit(spark));
    app.expect_error("IllegalStateException: on purpose");
    app.tell("throw on purpose");
    assert_eq!(app.wait_for_exit().code(), Some(1));
    let report = ends_once_and_cleans_up(&mut app);

    // Spark's shutdown hook picks the code. Where it picks 0, the AM cannot know better.
    let log = app.driver_log();
    let (_, code) = log.split_once("SparkContext is stopping with exitCode ").unwrap();
    let expected = if code.starts_with('0') { "SUCCEEDED" } else { "FAILED" };
    assert_eq!(report.final_status, expected);
}

fn a_killed_driver_fails_the_application(spark: &Spark) {
    let mut app = running(Cluster::shared().submit(spark));
    app.submitter().signal(Signal::SIGKILL);
    let report = ends_once_and_cleans_up(&mut app);
    assert_eq!(report.final_status, "FAILED");
    assert!(report.diagnostics.contains("driver"), "{report:?}");
}

fn a_killed_driver_is_a_success_if_the_user_chose_so(spark: &Spark) {
    let mut app = running(Cluster::shared().submit(spark).conf(DISCONNECT_FAILS, false));
    app.submitter().signal(Signal::SIGKILL);
    assert_eq!(ends_once_and_cleans_up(&mut app).final_status, "SUCCEEDED");
}

fn running(submission: Submission<'_>) -> App<'_> {
    let mut app = submission.script_executors(ScriptExecutor::Sleep).start_interactive();
    app.ask("ping");
    app.executor("1");
    app
}

fn ends_once_and_cleans_up(app: &mut App) -> Report {
    let report = app.finish().report;
    assert_eq!(app.attempts().len(), 1);
    assert!(!app.staging_exists());
    report
}
