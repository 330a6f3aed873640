//! The master gives up when it must, says why, and does not give up over one broken node.

use itest::{App, Cluster, ScriptExecutor, Spark, Submission};

#[test]
fn one_broken_node_is_excluded_and_does_not_end_the_application() {
    let cluster = Cluster::shared();
    let broken = cluster.node_host(2);
    let script = format!("[ \"$NM_HOST\" = {broken} ] && exit 1; exec sleep 86400");
    let submission = cluster.submit(&Spark::v4()).script_executors(ScriptExecutor::Run(script));
    let mut app = submission.small_executors().start_interactive();

    // The scheduler need not follow a preference, so it can take several requests.
    let mut total = 1;
    app.ask("ping");
    while app.excluded_hosts() != [broken.as_str()] {
        total += 1;
        assert!(total < 30, "the broken node was never excluded");
        app.ask(&format!("total-near {total} {broken}"));
        app.wait_until("the target to be met on sound nodes", || {
            app.running_executors().iter().filter(|it| it.host != broken).count() == total
        });
    }
    app.wait_for_running_executors(total);
    // As many as would end the application, were they not all on one node.
    assert!(app.executors().iter().filter(|it| it.host == broken).count() >= 3);
    app.succeed();
    assert_eq!(app.attempts().len(), 1);
}

#[test]
fn the_final_message_groups_failures_and_quotes_their_standard_error() {
    let cluster = Cluster::shared();
    let script = r#"
        echo "12:00:00 INFO Executor: starting" >&2
        case "$*" in
            *"--executor-id 2 "*) echo "java.lang.OutOfMemoryError: Java heap space" >&2; exit 52;;
            *) echo "Error: Could not find or load main class Missing" >&2; exit 1;;
        esac"#;
    let excluded = [0, 1].map(|node| cluster.node_host(node)).join(",");
    let submission = cluster.submit(&Spark::v3()).conf("spark.yarn.exclude.nodes", excluded);
    let (app, diagnostics) = failure_of(
        submission.conf("spark.yarn.executor.launch.excludeOnFailure.enabled", false),
        ScriptExecutor::Run(script.into()),
    );

    let host = cluster.node_host(2);
    let expected = format!(
        "Max number of executor failures (3) reached: 3 failed.\n\
         2 on {host} (2): the container failed (exit status 1).\n    \
         Error: Could not find or load main class Missing\n\
         1 on {host}: the container failed: it ran out of heap; raise spark.executor.memory \
         (exit status 52).\n    \
         java.lang.OutOfMemoryError: Java heap space"
    );
    assert_eq!(diagnostics, expected);
    assert!(app.executors().iter().all(|executor| executor.host == host));
}

#[test]
fn a_container_larger_than_the_queue_allows_is_named_with_the_limit() {
    let submission = Cluster::shared().submit(&Spark::v3()).conf("spark.executor.cores", 64);
    never_starts(submission, &["No container can hold an executor", "64", "queue"]);
}

#[test]
fn a_resource_that_the_cluster_lacks_is_named() {
    let submission = Cluster::shared().submit(&Spark::v4());
    never_starts(submission.conf("spark.yarn.executor.resource.gizmos.amount", 1), &["gizmos"]);
}

#[test]
fn a_shuffle_service_that_the_nodes_lack_is_named() {
    let submission = Cluster::shared()
        .submit(&Spark::v4())
        .conf("spark.shuffle.service.enabled", true)
        .conf("spark.shuffle.service.name", "absent_shuffle");
    never_starts(submission, &["No executor could be started", "absent_shuffle does not exist"]);
}

fn never_starts(submission: Submission<'_>, causes: &[&str]) {
    let (app, diagnostics) = failure_of(submission, ScriptExecutor::Sleep);
    for cause in causes {
        assert!(diagnostics.contains(cause), "{cause:?} is not in {diagnostics:?}");
    }
    assert!(app.executors().is_empty());
}

/// Waits until the master ends the application, and returns YARN's diagnostics.
fn failure_of(submission: Submission<'_>, executor: ScriptExecutor) -> (App<'_>, String) {
    let submission = submission.conf("spark.yarn.maxAppAttempts", 1);
    let mut app = submission.script_executors(executor).start_interactive();
    app.wait_until("YARN ends the application", || app.report().has_ended());
    app.expect_any_errors();
    let report = app.finish().report;
    assert_eq!(report.final_status, "FAILED");
    assert!(!app.staging_exists());
    (app, report.diagnostics)
}
