//! Applications whose staging directory is not on plain HDFS.

use std::fs;
use std::path::Path;

use itest::{
    App, Cluster, ClusterSpec, Daemon, DeployMode, Descendant, Hadoop, Port, S3Server,
    ScriptExecutor, Spark, Submission, logs, s3a_jars,
};

const NODE: Daemon = Daemon::NodeManager(0);
const SECRET: &str = "s3-secret-of-the-application";
/// The file that lets `FailsOnce` end.
const GO: &str = "go";

const NAME_SERVICE: [(&str, &str); 4] = [
    ("fs.viewfs.mounttable.view.link./staging", "hdfs://pair/mounted"),
    ("dfs.nameservices", "pair"),
    ("dfs.ha.namenodes.pair", "dead,live"),
    (
        "dfs.client.failover.proxy.provider.pair",
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
    ),
];

/// One test, since only this cluster's node can fetch from these file systems.
#[test]
fn staging_works_on_local_files_on_viewfs_over_a_name_service_and_on_s3() {
    let spec = ClusterSpec::default()
        .nodes(1)
        .jars_on(NODE, s3a_jars(Hadoop::default().version()))
        // With these, no JVM looks for keys, a region or a server anywhere else.
        .set("fs.s3a.endpoint", "http://127.0.0.1:${itest.spare-port}")
        .set("fs.s3a.endpoint.region", "us-east-1")
        .set("fs.s3a.path.style.access", true)
        .set(
            "fs.s3a.aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        )
        .set_on(NODE, "fs.s3a.access.key", "node")
        .set_on(NODE, "fs.s3a.secret.key", "s3-secret-of-the-node")
        .set_on(NODE, "dfs.namenode.rpc-address.pair.dead", "${fs.defaultFS}")
        .set_on(NODE, "dfs.namenode.rpc-address.pair.live", "${fs.defaultFS}");
    let cluster =
        NAME_SERVICE.iter().fold(spec, |spec, (key, value)| spec.set_on(NODE, key, value)).start();
    let s3 = S3Server::start(cluster.port(Port::Spare(0)), "bucket");

    std::thread::scope(|scope| {
        scope.spawn(|| on_s3_in_cluster_mode(&cluster, &s3));
        scope.spawn(|| on_s3_in_client_mode(&cluster, &s3));
        scope.spawn(|| on_viewfs(&cluster));
        scope.spawn(|| on_local_files(&cluster));
        scope.spawn(|| a_refused_application_leaves_nothing_staged(&cluster));
    });
    for daemon in [NODE, Daemon::ResourceManager(0)] {
        assert!(!cluster.daemon_log(daemon).contains(SECRET), "{daemon} logged the secret");
    }
}

fn on_local_files(cluster: &Cluster) {
    let root = cluster.dir().join("local-staging");
    let submission = submit(cluster, &Spark::v3(), &format!("file://{}", root.display()))
        .conf("spark.yarn.am.extraJavaOptions", "-javaagent:absent.jar")
        .conf("spark.yarnmaster.misspelt", 1);
    let staged = root.join(cluster.user()).join(".sparkStaging");
    let app = run(submission, |id| staged.join(id).exists());
    let log = app.am_log();
    assert_eq!(app.staging_jvms(), 0);
    for key in ["spark.yarn.am.extraJavaOptions", "spark.yarnmaster.misspelt"] {
        assert_eq!(log.matches(&format!("The master ignores {key}: ")).count(), 1, "{log}");
    }
}

fn a_refused_application_leaves_nothing_staged(cluster: &Cluster) {
    let (key, reason) =
        ("spark.yarn.launchContainers", "cannot follow spark.yarn.launchContainers");
    let submission = || cluster.submit(&Spark::v3()).mode(DeployMode::Cluster);
    let mut app = submission().conf(key, false).start_java("FailsOnce", &[]);
    assert!(!app.wait_for_exit().success());
    assert!(app.submitter_log().contains(reason) && app.containers().is_empty());
    // Gives up its turn to run.
    drop(app);

    // As with plain spark-submit, only the master sees this one.
    let mut app = submission()
        .env("SPARK_SUBMIT_OPTS", format!("-D{key}=false"))
        .conf("spark.yarn.submit.waitAppCompletion", false)
        .start_java("FailsOnce", &[]);
    app.expect_error(reason);
    let report = app.finish().report;
    assert!(report.final_status == "FAILED" && report.diagnostics.contains(reason), "{report:?}");
    assert_eq!(app.attempts().len(), 1);
    assert!(!app.staging_exists());
}

fn on_viewfs(cluster: &Cluster) {
    let address = |port| format!("127.0.0.1:{}", cluster.port(port));
    let submission = submit(cluster, &Spark::v3(), "viewfs://view/staging")
        .conf("spark.hadoop.dfs.namenode.rpc-address.pair.dead", address(Port::Spare(1)))
        .conf("spark.hadoop.dfs.namenode.rpc-address.pair.live", address(Port::NameNode));
    let submission = NAME_SERVICE.iter().fold(submission, |submission, (key, value)| {
        submission.conf(&format!("spark.hadoop.{key}"), value)
    });
    let staged = format!("/mounted/{}/.sparkStaging", cluster.user());
    let app = run(submission, |id| cluster.hdfs_exists(&format!("{staged}/{id}")));
    assert_eq!(app.staging_jvms(), 0);
}

fn on_s3_in_client_mode(cluster: &Cluster, s3: &S3Server) {
    let app = run(submit_to_s3(cluster, &Spark::v3()), |id| s3.has_key_with(id));
    assert_eq!(app.staging_jvms(), 2, "one to stat and one to delete");
}

fn on_s3_in_cluster_mode(cluster: &Cluster, s3: &S3Server) {
    let submission = submit_to_s3(cluster, &Spark::v4())
        .mode(DeployMode::Cluster)
        .conf("spark.yarn.submit.waitAppCompletion", false)
        .conf("spark.yarn.am.waitTime", "10min")
        // Two JVMs together are close to YARN's limit on virtual memory.
        .conf("spark.driver.memoryOverhead", "768m");
    let app = run(submission, |id| s3.has_key_with(id));
    let diagnostics = app.report().diagnostics;
    let (_, earlier) = diagnostics.split_once("Attempt 1 had failed: ").expect(&diagnostics);
    assert!(earlier.contains("the first attempt's own fault"), "{diagnostics}");
    assert!(!diagnostics.contains(SECRET));
}

fn submit<'a>(cluster: &'a Cluster, spark: &Spark, staging: &str) -> Submission<'a> {
    let submission = cluster.submit(spark).script_executors(ScriptExecutor::Sleep);
    submission.conf("spark.yarn.stagingDir", staging).conf("spark.ui.enabled", false)
}

/// The keys are in Spark's settings alone, so the master's JVM can have them from nowhere else.
fn submit_to_s3<'a>(cluster: &'a Cluster, spark: &Spark) -> Submission<'a> {
    let submission = submit(cluster, spark, "s3a://bucket/staging");
    let jars = s3a_jars(&spark.hadoop_version());
    submission
        .env("SPARK_DIST_CLASSPATH", jars.join("*"))
        .default_conf("spark.hadoop.fs.s3a.access.key", "application")
        .default_conf("spark.hadoop.fs.s3a.secret.key", SECRET)
}

/// An executor starts only if the master has told the node the exact size and time of the settings
/// archive. The directory must then go, and not by the hand of Spark's client.
fn run<'a>(submission: Submission<'a>, is_staged: impl Fn(&str) -> bool) -> App<'a> {
    let go = submission.dir().join(GO);
    let mut app = submission.start_java("FailsOnce", &[go.to_str().unwrap()]);
    app.expect_error("the first attempt's own fault");
    app.wait_until("an executor to start", || {
        assert_no_secret_in_command_lines();
        app.executors().iter().any(|executor| executor.launch().is_some())
    });
    assert!(is_staged(app.id()));
    if app.attempts().len() > 1 {
        app.wait_for_am_log("The final message will hold the error of attempt 1");
    }
    fs::write(go, "").unwrap();
    app.succeed();

    assert!(!is_staged(app.id()), "the staging directory is left");
    assert!(app.am_log().contains("Deleting staging directory"));
    assert!(!app.submitter_log().contains("Deleted staging directory"));
    assert!(!app.submitter_log().contains(SECRET));
    for container in app.containers() {
        // The launch script is among the logs, as are a script executor's arguments and variables.
        for file in fs::read_dir(&container.log_dir).unwrap().map(|entry| entry.unwrap().path()) {
            assert!(!logs::read(&file).contains(SECRET), "{file:?} holds the secret");
        }
    }
    app
}

fn assert_no_secret_in_command_lines() {
    for process in Descendant::all() {
        let words = logs::read(Path::new(&format!("/proc/{}/cmdline", process.pid())));
        assert!(!words.contains(SECRET), "{words}");
    }
}
