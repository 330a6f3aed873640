//! Executors start near the data that the driver's tasks prefer.

use itest::{App, Cluster, Container, Daemon, ScriptExecutor, Spark, on_both_spark_lines};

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
        let host = cluster.node_host(node);
        assert_eq!(first_match(&mut app, &host, "NODE_LOCAL").host, host);
    }
    let neighbour = first_match(&mut app, cluster.storage_host(), "RACK_LOCAL");
    assert_eq!(cluster.node_rack(neighbour.node), cluster.node_rack(0));
    app.succeed();
}

/// Adds executors that prefer `host`, until the scheduler places one with this kind of match.
fn first_match(app: &mut App, host: &str, kind: &str) -> Container {
    for _ in 0..TRIES {
        let total = app.executors().len() + 1;
        assert_eq!(app.ask(&format!("total-near {total} {host}")), "true");
        let newest = app.wait_for_running_executors(total).pop().unwrap();
        if latest_assignment(app).contains(&format!(" type={kind} ")) {
            return newest;
        }
    }
    panic!("none of {TRIES} executors was {kind} to {host}");
}

fn latest_assignment(app: &App) -> String {
    let attempt =
        app.id().replace("application", "assignedContainer application attempt=appattempt");
    let log = Cluster::shared().daemon_log(Daemon::ResourceManager(0));
    log.lines().rfind(|line| line.contains(&attempt)).unwrap().to_owned()
}
