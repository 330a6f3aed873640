//! Whom an application acts as, with which credentials, and how its connections are protected.

use std::fs;

use itest::{App, Cluster, DeployMode, Signal, Spark, Submission};
use yarnmaster::hadoop::{Configuration, Credentials, Staging};

use super::search::{self, CLOUD_KEY, PIN, REDACTED};
use super::{
    HDFS_TOKEN, PROTECTION, check_hdfs_protection, check_master_deleted_staging,
    check_yarn_protection, hdfs_token, ordinary_cluster, staging,
};

#[test]
fn a_proxy_user_in_client_mode_needs_only_tokens_and_shows_no_secret() {
    let cluster = ordinary_cluster();
    let submission = acting_for(&cluster, &Spark::v3(), "ann").conf(PROTECTION, "privacy");
    // A file that is no library stops the loader from finding the real one.
    fs::write(submission.dir().join("libgssapi_krb5.so.2"), "").unwrap();
    let libraries = submission.dir().display().to_string();
    let mut app =
        submission.conf("spark.yarn.appMasterEnv.LD_LIBRARY_PATH", libraries).start_interactive();
    check_executor(&cluster, &mut app, "ann");

    let master = app.am_containers().remove(0);
    let maps = fs::read_to_string(format!("/proc/{}/maps", master.process().unwrap().pid()));
    assert!(!maps.unwrap().contains("gssapi") && !master.launch_script.contains("KRB5CCNAME"));
    assert!(!app.am_log().contains("WARN"), "{}", app.am_log());
    let token = hdfs_token(&cluster, &app, &master);
    assert!(token.service.starts_with("127.0.0.1:"), "{token:?}");

    let command_lines = search::command_lines();
    app.expect_error("Lost executor 1 ");
    app.executor("1").process().unwrap().signal(Signal::SIGKILL);
    app.loss_reason("1");
    app.succeed();

    check_end(&cluster, &app, "ann", "auth-conf");
    let logs = [search::container_logs(&app), search::daemon_logs(&cluster, &app)].concat();
    search::check_no_secret(&cluster, &app, &[command_lines, search::reports(&app), logs]);
}

#[test]
fn a_proxy_user_in_cluster_mode_needs_only_tokens_and_its_exception_shows_no_secret() {
    let cluster = ordinary_cluster();
    let mut app = acting_for(&cluster, &Spark::v4(), "bob")
        .mode(DeployMode::Cluster)
        .conf(PROTECTION, "integrity")
        .conf("spark.yarn.maxAppAttempts", 1)
        .start_interactive();
    check_executor(&cluster, &mut app, "bob");

    let command_lines = search::command_lines();
    app.expect_any_errors();
    app.tell(&format!("throw neither {} nor {} fits", CLOUD_KEY.1, PIN.1));
    let diagnostics = app.finish().report.diagnostics;
    assert!(
        diagnostics.contains(&format!("neither {REDACTED} nor {REDACTED} fits")),
        "{diagnostics}"
    );

    check_end(&cluster, &app, "bob", "auth-int");
    let logs = [search::container_logs(&app), search::daemon_logs(&cluster, &app)].concat();
    search::check_no_secret(&cluster, &app, &[command_lines, search::reports(&app), logs]);
}

#[tokio::test]
async fn without_a_token_for_hdfs_the_error_says_so() {
    let cluster = ordinary_cluster();
    let class_path = cluster.conf_dir(None).display().to_string();
    let conf = Configuration::for_container(&class_path, Default::default()).unwrap();
    let result = Staging::new(&conf, "ann").stat("/user", &Credentials::default()).await;
    let error = result.unwrap_err().to_string();
    assert!(error.contains("no delegation token for this NameNode"), "{error}");
}

fn acting_for<'a>(cluster: &'a Cluster, spark: &Spark, user: &str) -> Submission<'a> {
    search::with_secrets(cluster.submit(spark)).option("--proxy-user", user)
}

/// An executor gets tokens both at its launch and from the driver.
#[track_caller]
fn check_executor(cluster: &Cluster, app: &mut App<'_>, user: &str) {
    assert_eq!(app.ask("identity"), format!("{user} [{HDFS_TOKEN}]"));
    let launched_with = cluster.launch_credentials(app.id(), &app.executor("1"));
    assert_eq!(Vec::from_iter(launched_with.tokens().map(|token| &token.kind)), [HDFS_TOKEN]);
    assert!(cluster.hdfs_exists(&staging(app, user)));
}

#[track_caller]
fn check_end(cluster: &Cluster, app: &App<'_>, user: &str, protection: &str) {
    check_master_deleted_staging(cluster, app, user);
    check_yarn_protection(cluster, app, protection);
    check_hdfs_protection(cluster, user, protection);
}
