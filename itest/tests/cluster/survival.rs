//! An application outlives the death of any one of its parts, and of YARN's daemons.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use itest::{
    App, Cluster, ClusterSpec, Daemon, DeployMode, Port, ScriptExecutor, Signal, Spark, http,
    wait_until,
};

const RESYNCHRONIZED: &str = "The ResourceManager has restarted";
/// What a driver logs when its peers die. Which of these come depends on the moment.
const LOSSES: [&str; 7] = [
    "Lost executor ",
    "Missing an output location",
    "Connection refused",
    "Connection reset",
    "ClosedChannelException",
    "Failed to send RPC",
    "requests outstanding when connection",
];

#[test]
fn a_job_is_right_though_an_executor_a_node_the_active_rm_and_the_master_die_in_turn() {
    let cluster = ClusterSpec::default().high_availability().start();
    let mut app = cluster
        .submit(&Spark::v4())
        .one_executor_per_node()
        // As large, so that the node that dies is not the master's.
        .conf("spark.yarn.am.memoryOverhead", "3712m")
        .conf("spark.task.maxFailures", 10)
        .conf("spark.stage.maxConsecutiveAttempts", 10)
        .start_interactive();
    LOSSES.into_iter().for_each(|text| app.expect_error(text));
    let gate = app.dir().join("gate");
    fs::create_dir(&gate).unwrap();
    app.ask(&format!("start-gated {}", gate.display()));
    let busy_executor = |app: &App, id: &str| {
        app.wait_until(&format!("a reducer on executor {id}"), || gate.join(id).exists());
        app.executor(id)
    };

    busy_executor(&app, "1").process().unwrap().signal(Signal::SIGKILL);
    assert!(app.loss_reason("1").contains("SIGKILL"));

    // YARN takes ten minutes to miss the node. Neither the answer nor the replacement waits.
    cluster.kill_host(busy_executor(&app, "2").node);
    assert!(app.loss_reason("2").contains("its node may be down"));

    let survivor = busy_executor(&app, "3");
    cluster.kill(Daemon::ResourceManager(0));
    cluster.make_active(1);
    app.wait_for_am_log(RESYNCHRONIZED);
    assert_eq!(app.wait_for_running_executors(1)[0].id, survivor.id);
    the_ui_opens_through_the_active_rm(&cluster, &mut app);
    assert_eq!(app.executors().len(), 3);

    app.am_containers()[0].process().unwrap().signal(Signal::SIGKILL);
    let last = busy_executor(&app, "4");
    assert_eq!(app.wait_for_running_executors(1)[0].id, last.id);

    fs::write(gate.join("open"), "").unwrap();
    assert_eq!(app.ask("gated-result"), App::right_sums());
    app.succeed();
    assert_eq!(app.attempts().len(), 2);
}

#[test]
fn key_rolls_a_restarted_rm_sigterm_and_a_kill_leave_nothing_lost_or_behind() {
    let cluster = ClusterSpec::default().nodes(1).recovery().rm_control().start();
    executors_outlast_key_rolls_and_a_restart_and_sigterm_leads_to_another_attempt(&cluster);
    a_killed_application_that_no_client_waits_for_leaves_no_staging(&cluster);
}

fn executors_outlast_key_rolls_and_a_restart_and_sigterm_leads_to_another_attempt(
    cluster: &Cluster,
) {
    let submission = cluster.submit(&Spark::v3()).script_executors(ScriptExecutor::Sleep);
    let mut app = submission.start_interactive();
    app.expect_error("Connection refused");
    app.wait_for_running_executors(1);

    for total in [2, 3] {
        roll_keys(cluster);
        app.ask(&format!("total {total}"));
        app.wait_for_running_executors(total);
    }

    // Only a new connection shows the master's token. The request meets a dead RM.
    cluster.kill(Daemon::ResourceManager(0));
    assert_eq!(app.ask("total 4"), "true");
    cluster.restart(Daemon::ResourceManager(0));
    app.wait_for_am_log(RESYNCHRONIZED);
    app.wait_for_running_executors(4);
    assert_eq!((app.executors().len(), app.attempts().len()), (4, 1));

    app.am_containers()[0].process().unwrap().signal(Signal::SIGTERM);
    app.wait_for_am_log("The master received SIGTERM");
    app.wait_until("the next attempt's executor", || app.executors().len() > 4);
    assert!(app.staging_exists());
    app.ask("total 1");
    app.succeed();
    assert_eq!(app.attempts().len(), 2);
}

fn a_killed_application_that_no_client_waits_for_leaves_no_staging(cluster: &Cluster) {
    let mut app = cluster
        .submit(&Spark::v4())
        .mode(DeployMode::Cluster)
        .script_executors(ScriptExecutor::Sleep)
        .conf("spark.yarn.submit.waitAppCompletion", false)
        .conf("spark.ui.enabled", false)
        .start_interactive();
    app.expect_any_errors();
    app.wait_for_running_executors(1);
    assert!(app.wait_for("the client to leave", || app.submitter().status()).success());
    assert!(app.staging_exists());

    // The hardest order: a heartbeat brings the news, and SIGTERM comes during the clean-up.
    let master = app.am_containers()[0].process().unwrap();
    cluster.signal(Daemon::NodeManager(0), Signal::SIGSTOP);
    cluster.signal(Daemon::NameNode, Signal::SIGSTOP);
    cluster.kill_application(app.id()).unwrap();
    wait_until("the clean-up", || app.am_log().contains("Deleting staging directory"));
    master.signal(Signal::SIGTERM);
    cluster.signal(Daemon::NameNode, Signal::SIGCONT);
    wait_until("the master to exit", || !master.is_alive());
    cluster.signal(Daemon::NodeManager(0), Signal::SIGCONT);

    assert_eq!(app.finish().report.final_status, "KILLED");
    assert!(!app.staging_exists());
}

/// Replaces the keys behind the master's tokens for the ResourceManager and the NodeManager.
fn roll_keys(cluster: &Cluster) {
    let deliveries = || {
        let count = |daemon, text| cluster.daemon_log(daemon).matches(text).count();
        (
            count(Daemon::ResourceManager(0), "Send new AMRMToken back"),
            count(Daemon::NodeManager(0), "NMTokenSecretManagerInNM: Rolling master-key"),
        )
    };
    let (to_master, to_node) = deliveries();
    cluster.command_rm("roll-keys");
    wait_until("the new keys to be handed out", || deliveries() == (to_master + 1, to_node + 1));
    cluster.command_rm("activate-keys");
}

fn the_ui_opens_through_the_active_rm(cluster: &Cluster, app: &mut App) {
    let proxied = format!("{}/proxy/{}/jobs/", cluster.rm_url(), app.id());
    let page = http::get(&proxied).unwrap();
    assert!(page.status == 200 && page.body.contains("Spark Jobs"), "{page:?}");

    let ui = app.ask("ui");
    let response = visit_from_afar(ui.trim_start_matches("http://"));
    let location = response.lines().find(|line| line.starts_with("Location:")).unwrap_or_default();
    assert!(location.contains(&format!(":{}/proxy/", cluster.port(Port::RmWeb(1)))), "{response}");
}

/// Spark's UI sends every visitor to the proxy, unless it comes from the proxy's own address.
#[tokio::main(flavor = "current_thread")]
async fn visit_from_afar(address: &str) -> String {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.1.99:0".parse().unwrap()).unwrap();
    let target = tokio::net::lookup_host(address).await.unwrap().find(|it| it.is_ipv4()).unwrap();
    let mut stream: TcpStream = socket.connect(target).await.unwrap().into_std().unwrap();
    stream.set_nonblocking(false).unwrap();
    write!(stream, "GET /jobs/ HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}
