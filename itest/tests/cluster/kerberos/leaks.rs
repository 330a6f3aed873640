//! Failures whose messages would quote a secret.

use itest::{ScriptExecutor, Spark};

use super::search::{self, CLOUD_KEY, PIN, REDACTED};
use super::{PROTECTION, check_hdfs_protection, ordinary_cluster};

#[test]
fn secrets_that_failing_executors_print_are_not_quoted() {
    let cluster = ordinary_cluster();
    let script = format!("echo 'Error: {} and {} are wrong' >&2; exit 1", CLOUD_KEY.1, PIN.1);
    let mut app = search::with_secrets(cluster.submit(&Spark::v4()))
        .option("--proxy-user", "cyd")
        .conf(PROTECTION, "authentication")
        .script_executors(ScriptExecutor::Run(script))
        .conf("spark.executor.maxNumFailures", 2)
        .start_interactive();
    app.expect_any_errors();
    app.wait_until("both attempts to fail", || app.report().has_ended());
    let diagnostics = app.finish().report.diagnostics;

    let quote = format!("Error: {REDACTED} and {REDACTED} are wrong");
    assert!(diagnostics.contains(&quote) && app.am_log().contains(&quote), "{diagnostics}");
    // This has been through a DataNode that demands encryption.
    assert!(diagnostics.contains("Attempt 1 had failed"), "{diagnostics}");
    search::check_no_secret(&cluster, &app, &[search::reports(&app)]);
    check_hdfs_protection(&cluster, "cyd", "auth");
}

#[test]
fn a_secret_in_a_bad_setting_is_not_quoted() {
    let cluster = ordinary_cluster();
    let key = "spark.yarn.containerLauncherMaxThreads";
    let mut app = search::with_secrets(cluster.submit(&Spark::v3()))
        .default_conf(key, format!("8 {}={}", PIN.0, PIN.1))
        .conf("spark.yarn.maxAppAttempts", 1)
        .start_interactive();
    app.expect_any_errors();
    let diagnostics = app.finish().report.diagnostics;

    assert!(diagnostics.contains(key) && diagnostics.contains(REDACTED), "{diagnostics}");
    let logs = [search::container_logs(&app), search::daemon_logs(&cluster, &app)].concat();
    search::check_no_secret(&cluster, &app, &[search::reports(&app), logs]);
}
