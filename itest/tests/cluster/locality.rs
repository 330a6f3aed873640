//! Executors start near the data that the driver's tasks prefer.

use itest::{App, Cluster, Daemon, ScriptExecutor, Spark, on_both_spark_lines};

/// The scheduler waits only three node heartbeats for the right node, so on a busy machine it may
/// settle for another. Its log tells a match from luck.
const TRIES: usize = 20;

on_both_spark_lines!(executors_land_on_the_preferred_host_or_else_in_its_rack);

fn executors_land_on_the_preferred_host_or_else_in_its_rack(spark: &Spark) {
    let cluster = Cluster::shared();
    let submission = cluster.submit(spark).script_executors(ScriptExecutor::Sleep);
    let mut app = submission.small_executors().start_interactive();
    app.wait_for_running_executors(1);

    for node in [2, 0] {
        expect_match(&mut app, &cluster.node_host(node), "NODE_LOCAL", &[node]);
    }
    expect_match(&mut app, cluster.storage_host(), "RACK_LOCAL", &[0, 1]);
    app.succeed();
}

/// Adds executors that prefer `host`, until one lands on one of `nodes` by this kind of match.
fn expect_match(app: &mut App, host: &str, kind: &str, nodes: &[usize]) {
    let is_matched = (0..TRIES).any(|_| {
        let total = app.executors().len() + 1;
        assert_eq!(app.ask(&format!("total-near {total} {host}")), "true");
        let newest = app.wait_for_running_executors(total).pop().unwrap();
        nodes.contains(&newest.node) && latest_assignment(app).contains(&format!(" type={kind} "))
    });
    assert!(is_matched, "none of {TRIES} executors was {kind} to {host}");
}

fn latest_assignment(app: &App) -> String {
    let attempt =
        app.id().replace("application", "assignedContainer application attempt=appattempt");
    let log = Cluster::shared().daemon_log(Daemon::ResourceManager(0));
    log.lines().rfind(|line| line.contains(&attempt)).unwrap().to_owned()
}
