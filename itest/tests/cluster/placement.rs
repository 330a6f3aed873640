//! Both placements. Left alone, this cluster puts four containers on the first node that reports.

use itest::{Cluster, Run};

/// The executors of each node, most first.
fn crowds(placement: &str, executors: usize) -> Vec<usize> {
    let cluster = Cluster::shared();
    // With this wait, no slow heartbeat makes the placement give way.
    let flags = format!(
        "--placement {placement} --placement-wait 10m --executors {executors} --memory 256m \
         -- sleep 86400"
    );
    let run = Run::start(cluster, &cluster.run_command(flags.split(' ')));
    let started =
        run.wait_for("all executors", || Some(run.executors()).filter(|it| it.len() == executors));
    let on = |node| started.iter().filter(|executor| executor.node == node).count();
    let mut crowds: Vec<_> = cluster.nodes().map(on).collect();
    crowds.sort_by(|a, b| b.cmp(a));
    crowds
}

#[test]
fn spread_executors_are_level_across_the_nodes() {
    assert_eq!(crowds("spread", 4), [2, 1, 1]);
}

#[test]
fn packed_executors_share_one_node() {
    assert_eq!(crowds("pack", 7), [7, 0, 0]);
}
