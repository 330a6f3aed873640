//! The master names each wait that real daemons can be held in, and records and counts what it sees.

use std::fs;

use itest::{App, Cluster, ClusterSpec, Daemon, DeployMode, ScriptExecutor, Signal, Spark, http};
use serde_json::Value;
use yarnmaster::control::record::{Excluded, STATUS_FILE, Summary, View, WaitReason};

/// Each of the two applications needs the whole cluster.
#[test]
fn every_wait_for_executors_is_named() {
    let cluster = ClusterSpec::default()
        .nodes(2)
        .set("yarn.scheduler.minimum-allocation-mb", 1024)
        .set("yarn.node-labels.enabled", true)
        .set("yarn.node-labels.fs-store.root-dir", "file://${itest.dir}/labels")
        .start();
    for_room_for_nodes_and_for_sound_hosts(&cluster);
    for_a_label_with_a_json_log(&cluster);
}

/// The master takes 1 GiB on node 0, and each executor 2. Executors fail on node 1.
fn for_room_for_nodes_and_for_sound_hosts(cluster: &Cluster) {
    cluster.resize(0, 3072);
    cluster.resize(1, 0);
    let broken = cluster.node_host(1);
    let script = format!(
        "[ \"$NM_HOST\" = {broken} ] && echo 'Error: tiger-lily' >&2 && exit 52; exec sleep 86400"
    );
    let mut app = (cluster.submit(&Spark::v4()).script_executors(ScriptExecutor::Run(script)))
        .conf("spark.executor.memory", "1200m")
        .conf("spark.executor.instances", 2)
        .conf("spark.executor.maxNumFailures", 1000)
        .conf("spark.hadoop.yarn.client.nodemanager-connect.max-wait-ms", 600_000)
        .conf("spark.db.password", "tiger-lily")
        .conf("spark.yarnmaster.metrics.port", 0)
        .start_interactive();
    app.expect_any_errors();

    named(&app, WaitReason::NoHeadroom, "Queue root.default reports no headroom");
    let gauges = ["executors_running} 1", "containers_pending} 1", "executors_failed} 0"];
    counted(&app, &gauges);
    counted(&app, &["request_to_grant_seconds_count} 1", "grant_to_launch_seconds_count} 1"]);
    counted(&app, &["containers_released} 0", "locality_aware_tasks} 0"]);
    cluster.resize(0, 4096);
    named(&app, WaitReason::ContainerTooLarge, "needs 1584 MB of memory");
    // With room on both nodes, the scheduler could reserve this one's.
    cluster.resize(0, 3072);

    // The node goes silent after it has been given a container, and before the master hears of it.
    let master = app.am_containers()[0].process().unwrap();
    master.signal(Signal::SIGSTOP);
    cluster.resize(1, 8192);
    app.wait_until("a grant", || app.report().allocated_mb == 5120);
    cluster.signal(Daemon::NodeManager(1), Signal::SIGSTOP);
    master.signal(Signal::SIGCONT);
    named(&app, WaitReason::NodeManagerSilent, &format!("at {broken}:"));

    cluster.signal(Daemon::DataNode, Signal::SIGSTOP);
    cluster.signal(Daemon::NodeManager(1), Signal::SIGCONT);
    named(&app, WaitReason::Localization, "__spark_conf__");

    cluster.signal(Daemon::DataNode, Signal::SIGCONT);
    named(&app, WaitReason::HostsExcluded, &format!("{broken} for failures"));
    let exclusion = app.wait_for("the exclusion", || record(&app).exclusions.remove(&broken));
    assert!(matches!(exclusion.why, Excluded::Failures { cause } if cause.contains("out of heap")));

    app.ask("total 1");
    app.wait_until("the wait is over", || record(&app).present_wait().is_none());
    app.succeed();
    check_the_finished_record(cluster, &app);
}

fn check_the_finished_record(cluster: &Cluster, app: &App<'_>) {
    let (master, view) = (&app.am_containers()[0], record(app));
    assert_eq!((&*view.master.application, &view.master.container), (app.id(), &master.id));
    assert_eq!(view.ending.as_ref().unwrap().exit_code, 0);
    let status = fs::read(master.log_dir.join(STATUS_FILE)).unwrap();
    assert_eq!(Summary::parse(&status).unwrap(), view.summary());

    let failed = view.executors().find(|executor| executor.id == 2).unwrap();
    assert_eq!(failed.placement.container, app.executor("2").id);
    assert_eq!(failed.placement.web_port, Some(cluster.port(itest::Port::NodeManagerWeb)));
    assert_eq!(failed.exit.as_ref().unwrap().quotes, ["Error: *********(redacted)"]);

    // One line for each reason, however many heartbeats it lasted.
    let log = master.stderr();
    let logged =
        log.lines().filter_map(|it| Some(it.split_once(" Waiting (")?.1.split_once(')')?.0));
    let recorded = view.waits.iter().map(|wait| wait.obstacle.reason.name());
    assert_eq!(logged.collect::<Vec<_>>(), recorded.collect::<Vec<_>>());
}

fn for_a_label_with_a_json_log(cluster: &Cluster) {
    cluster.add_label("rare");
    let mut app = (cluster.submit(&Spark::v3()).script_executors(ScriptExecutor::Sleep))
        .conf("spark.yarn.executor.nodeLabelExpression", "rare")
        .conf("spark.yarnmaster.log.format", "json")
        .conf("spark.yarnmaster.log.level", "DEBUG")
        .start_interactive();
    named(&app, WaitReason::NodeLabel, "the label rare");
    assert_eq!(record(&app).metrics, None);
    app.succeed();

    let log = app.am_log();
    let lines: Vec<Value> =
        log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let has = |level: &str, start: &str| {
        lines
            .iter()
            .any(|it| it["level"] == level && it["msg"].as_str().unwrap().starts_with(start))
    };
    assert!(has("INFO", "Waiting (node-label): ") && has("DEBUG", "Heartbeat {"), "{log}");
    for line in lines.iter().filter(|line| line["level"] != "WARN") {
        assert!(line["logger"].as_str().unwrap().starts_with("yarnmaster::"), "{line}");
    }
}

#[test]
fn the_wait_for_a_spark_context_is_named() {
    let cluster = Cluster::shared();
    let mut app = (cluster.submit(&Spark::v3()).mode(DeployMode::Cluster))
        .conf("spark.driver.memory", "512m")
        .conf("spark.yarn.am.waitTime", "10min")
        .start_java("Endings", &["dawdle"]);
    named(&app, WaitReason::Driver, "has not created its SparkContext");
    app.expect_any_errors();
    cluster.kill_application(app.id()).unwrap();
    app.finish();
}

fn record(app: &App<'_>) -> View {
    app.am_containers().first().map(|master| master.record()).unwrap_or_default()
}

#[track_caller]
fn named(app: &App<'_>, reason: WaitReason, words: &str) {
    app.wait_until(&format!("the reason {reason:?}, with {words:?}"), || {
        let obstacle = record(app).present_wait().map(|wait| wait.obstacle.clone());
        obstacle.is_some_and(|it| it.reason == reason && it.message.contains(words))
    });
}

/// Each line is given without its prefix, and with a `}` for its labels.
#[track_caller]
fn counted(app: &App<'_>, lines: &[&str]) {
    let address = app.wait_for("the metrics' address", || record(app).metrics);
    let labels = format!("{{application_id=\"{}\"}}", app.id());
    app.wait_until(&format!("the metrics {lines:?}"), || {
        let page = http::get(&format!("http://{address}/metrics")).unwrap().body;
        lines
            .iter()
            .all(|it| page.contains(&format!("\nyarnmaster_{}\n", it.replace('}', &labels))))
    });
}
