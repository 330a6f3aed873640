//! What the shuffle service on an executor's node is told about the application.

use itest::{Cluster, Launch, ScriptExecutor, Spark, Submission, on_both_spark_lines};
use serde_json::{Value, json};

const RECOVERY_DISABLED: &str = "spark.yarn.shuffle.server.recovery.disabled";

on_both_spark_lines!(
    the_service_hears_of_an_application_without_a_secret,
    the_service_gets_the_secret_that_executors_have,
    the_service_is_told_when_recovery_is_disabled,
);

fn the_service_hears_of_an_application_without_a_secret(spark: &Spark) {
    assert_eq!(first_launch(Cluster::shared().submit(spark)).0, b"");
}

fn the_service_gets_the_secret_that_executors_have(spark: &Spark) {
    let (data, launch) =
        first_launch(Cluster::shared().submit(spark).conf("spark.authenticate", true));
    assert!(data.len() == 64 && data.iter().all(u8::is_ascii_hexdigit), "not Spark's secret");
    assert!(launch.tokens.windows(data.len()).any(|bytes| bytes == data));
}

fn the_service_is_told_when_recovery_is_disabled(spark: &Spark) {
    let (data, _) = first_launch(Cluster::shared().submit(spark).conf(RECOVERY_DISABLED, true));
    assert_eq!(serde_json::from_slice::<Value>(&data).unwrap(), json!({RECOVERY_DISABLED: true}));
}

/// The service data that came with the first executor, and what that executor started with.
fn first_launch(submission: Submission<'_>) -> (Vec<u8>, Launch) {
    let mut app = submission
        .script_executors(ScriptExecutor::Sleep)
        .conf("spark.shuffle.service.enabled", true)
        .start_interactive();
    let executor = app.executor("1");
    let launch = app.wait_for("the executor records its start", || executor.launch());
    let data = app.wait_for("the service is told", || app.service_data(executor.node));
    app.succeed();
    (data, launch)
}
