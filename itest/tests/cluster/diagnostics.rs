//! An application that cannot run ends, and YARN's diagnostics name the cause.

use itest::{Cluster, ScriptExecutor, Spark, Submission, on_both_spark_lines};

on_both_spark_lines!(
    a_bad_setting_is_named_with_its_value,
    an_unreachable_driver_is_named_with_the_systems_error,
    a_request_that_the_resource_manager_refuses_is_explained,
);

fn a_bad_setting_is_named_with_its_value(spark: &Spark) {
    // Only the AM reads this one, so the driver lets it through.
    let setting = "spark.yarn.containerLauncherMaxThreads";
    fails_with(Cluster::shared().submit(spark).conf(setting, "plenty"), &[setting, "plenty"]);
}

fn an_unreachable_driver_is_named_with_the_systems_error(spark: &Spark) {
    let submission = Cluster::shared()
        .submit(spark)
        .conf("spark.driver.bindAddress", "127.0.0.1")
        .conf("spark.driver.host", "127.0.1.99");
    fails_with(submission, &["127.0.1.99:", "Connection refused"]);
}

fn a_request_that_the_resource_manager_refuses_is_explained(spark: &Spark) {
    let submission =
        Cluster::shared().submit(spark).conf("spark.yarn.executor.nodeLabelExpression", "nowhere");
    fails_with(submission, &["refused", "node label not enabled"]);
}

fn fails_with(submission: Submission<'_>, causes: &[&str]) {
    let mut app = submission.script_executors(ScriptExecutor::Sleep).start_interactive();
    // The input stays open meanwhile, so that it is not the driver that ends the application.
    app.wait_until("YARN ends the application", || app.report().has_ended());
    app.expect_any_errors();
    let report = app.finish().report;

    assert_eq!(report.final_status, "FAILED");
    for cause in causes {
        assert!(report.diagnostics.contains(cause), "the diagnostics lack {cause:?}");
    }
    assert!(app.executors().is_empty());
    assert!(!app.staging_exists());
}
