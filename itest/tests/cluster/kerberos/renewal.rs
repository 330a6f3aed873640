//! Applications that outlive the delegation tokens with which they were submitted.

use std::sync::Arc;

use itest::{App, Cluster, ClusterSpec, DeployMode, ScriptExecutor, Signal, Spark, Submission};
use yarnmaster::hadoop::Token;

use super::{PROTECTION, Shared, check_master_deleted_staging, check_yarn_protection, hdfs_token};

/// Long enough for an overloaded machine to get from the submission to the master's start.
const TOKEN_LIFE_MS: u32 = 75_000;

#[test]
fn in_client_mode_later_executors_and_the_clean_up_use_renewed_tokens() {
    let cluster = forgetful_cluster();
    let mut app =
        with_keytab(&cluster, &Spark::v4()).conf(PROTECTION, "authentication").start_interactive();
    let first = hdfs_token(&cluster, &app, &app.executor("1"));
    assert!(first.service.starts_with("localhost:"), "{first:?}");
    outlive(&cluster, &app, &first);

    check_next_executor(&cluster, &mut app, 2);
    app.succeed();
    check_master_deleted_staging(&cluster, &app, &cluster.user());
    check_yarn_protection(&cluster, &app, "auth");
}

#[test]
fn in_cluster_mode_a_second_attempt_logs_in_after_the_submitted_tokens_have_expired() {
    let cluster = forgetful_cluster();
    let mut app = with_keytab(&cluster, &Spark::v3())
        .mode(DeployMode::Cluster)
        .conf(PROTECTION, "privacy")
        .start_interactive();
    let executor = app.executor("1");
    let master = app.am_containers().remove(0);
    assert!(master.launch_script.contains("user.keytab"));
    assert!(!executor.launch_script.contains("user.keytab"), "{}", executor.launch_script);
    outlive(&cluster, &app, &hdfs_token(&cluster, &app, &executor));
    check_next_executor(&cluster, &mut app, 2);

    master.process().unwrap().signal(Signal::SIGKILL);
    let third = app.wait_for("the second attempt's executor", || app.executors().get(2).cloned());
    assert!(!cluster.hdfs_accepts(&hdfs_token(&cluster, &app, &app.am_containers()[1])));
    assert!(cluster.hdfs_accepts(&hdfs_token(&cluster, &app, &third)));
    app.succeed();
    check_master_deleted_staging(&cluster, &app, &cluster.user());
    check_yarn_protection(&cluster, &app, "auth-conf");
}

/// Tokens soon expire unless they are renewed, and are labelled by host name.
fn forgetful_cluster() -> Arc<Cluster> {
    static CLUSTER: Shared = Shared::new();
    CLUSTER.get(
        ClusterSpec::default()
            .set("dfs.namenode.delegation.token.renew-interval", TOKEN_LIFE_MS)
            .set("hadoop.security.token.service.use_ip", false),
    )
}

fn with_keytab<'a>(cluster: &'a Cluster, spark: &Spark) -> Submission<'a> {
    let submission = cluster.submit(spark);
    let no_tickets = submission.dir().join("no-tickets");
    submission
        .env("KRB5CCNAME", no_tickets)
        .option("--principal", cluster.principal())
        .option("--keytab", cluster.keytab())
        // Otherwise the ResourceManager keeps the submitted token alive for a week.
        .conf("spark.yarn.kerberos.renewal.excludeHadoopFileSystems", "hdfs:///")
        .conf("spark.security.credentials.renewalRatio", 0.25)
        .script_executors(ScriptExecutor::Sleep)
}

/// Waits for the end of an executor's token, by when the submitted one has ended too.
#[track_caller]
fn outlive(cluster: &Cluster, app: &App<'_>, token: &Token) {
    assert!(cluster.hdfs_accepts(token));
    app.wait_until("the first tokens to expire", || {
        // Each refusal or answer costs the NameNode some work.
        std::thread::sleep(std::time::Duration::from_secs(1));
        !cluster.hdfs_accepts(token)
    });
    assert!(!cluster.hdfs_accepts(&hdfs_token(cluster, app, &app.am_containers()[0])));
}

#[track_caller]
fn check_next_executor(cluster: &Cluster, app: &mut App<'_>, id: u32) {
    assert_eq!(app.ask(&format!("total {id}")), "true");
    let executor = app.executor(&id.to_string());
    assert!(cluster.hdfs_accepts(&hdfs_token(cluster, app, &executor)));
}
