//! What the master asks of a cluster that is busy, large or changing, and what the driver hears.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use itest::fake::Phase;
use yarnmaster::allocator::{Event, ExecutorId, Locality};
use yarnmaster::master::Notice;
use yarnmaster::yarn::protos::{NodeReportProto, NodeStateProto};

use crate::attempt::{Attempt, Setup, demand};

#[tokio::test]
async fn a_target_that_rises_with_each_heartbeat_leaves_no_container_held() {
    let attempt = Setup::default().start(2).await;
    for target in 1..=50 {
        let heartbeats = attempt.yarn.with(|cluster| cluster.heartbeats.len());
        attempt.want(target);
        attempt.yarn.until("a heartbeat came", |it| it.heartbeats.len() > heartbeats).await;
    }
    attempt.settles_at(50).await;
    assert_eq!(attempt.started().len(), 50);
}

#[tokio::test]
async fn a_request_outlasts_idle_heartbeats_on_a_full_cluster() {
    let attempt = Setup::default().start(1).await;
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 0);
    attempt.want(3);
    attempt.several_heartbeats().await;
    attempt.yarn.with(|cluster| {
        assert_eq!(cluster.heartbeats.iter().filter(|it| !it.ask.is_empty()).count(), 1);
        cluster.nodes[0].room = 3;
    });
    attempt.settles_at(3).await;
}

#[tokio::test]
async fn a_completion_that_is_reported_twice_is_told_and_replaced_once() {
    let mut attempt = Attempt::with_executors(2).await;
    let crashed = attempt.container_of(1);
    let report = attempt.yarn.with(|cluster| {
        cluster.exit(crashed, 1, "crashed");
        cluster.news.completed_container_statuses.clone()
    });
    let notice = attempt.notice().await;
    assert!(matches!(&notice, Notice::ReportLoss(it) if it.caused_by_app), "{notice:?}");
    attempt.yarn.with(|cluster| cluster.news.completed_container_statuses = report);
    attempt.settles_at(2).await;
    assert_eq!(attempt.started_ids(), [1, 2, 3]);
    assert!(attempt.has_told_nothing_more());
}

#[tokio::test]
async fn an_executor_that_the_driver_has_lost_is_replaced_before_yarn_reports_it() {
    let mut attempt = Attempt::with_executors(1).await;
    attempt.send(Event::LossQuery(ExecutorId(1)));
    attempt.yarn.until("a second executor runs", |it| it.in_phase(Phase::Running).len() == 2).await;

    let lost = attempt.container_of(1);
    attempt.yarn.with(|cluster| cluster.exit(lost, -100, "Container released on a *lost* node"));
    let Notice::AnswerLoss(loss) = attempt.notice().await else { panic!("no answer") };
    assert_eq!((loss.exit_status, loss.caused_by_app), (-100, false));
}

#[tokio::test]
async fn the_driver_hears_each_time_that_a_node_begins_to_drain() {
    use NodeStateProto::{NsDecommissioning, NsRunning};
    let mut attempt =
        Setup::default().allocator(|it| it.report_draining_hosts = true).start(1).await;
    for state in [NsDecommissioning, NsDecommissioning, NsRunning, NsDecommissioning] {
        attempt.yarn.with(|cluster| {
            let (node_id, node_state) = (Some(cluster.nodes[0].id_message()), Some(state.into()));
            cluster.news.updated_nodes.push(NodeReportProto { node_id, node_state });
        });
        attempt.several_heartbeats().await;
    }
    for _ in 0..2 {
        assert!(matches!(attempt.notice().await, Notice::Draining(host) if &*host == "127.0.0.1"));
    }
    assert!(attempt.has_told_nothing_more());
}

#[tokio::test]
async fn a_stuck_topology_script_holds_up_neither_the_driver_nor_the_executors() {
    let dir = tempfile::tempdir().unwrap();
    let script = dir.path().join("topology");
    // It ends when the test removes its folder.
    fs::write(&script, "#!/bin/sh\ntouch \"$0.runs\"\nwhile [ -e \"$0\" ]; do sleep 0.1; done\n")
        .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let setup = Setup::default().hadoop("net.topology.script.file.name", script.display());
    let mut attempt = setup.start(1).await;

    let mut demand = demand(2);
    let hosts = (0..1000).map(|it| (format!("127.1.{}.{}", it / 250, it % 250 + 1).into(), 1));
    demand.targets[0].locality = Locality { tasks: 1000, tasks_per_host: hosts.collect() };
    attempt.send(Event::Demand(demand));
    attempt.yarn.until("the script runs", |_| script.with_extension("runs").exists()).await;

    attempt.send(Event::LossQuery(ExecutorId(99)));
    assert!(matches!(attempt.notice().await, Notice::AnswerLoss(_)));
    attempt.settles_at(2).await;
}

#[tokio::test]
async fn a_huge_target_fills_the_cluster_with_requests_in_proportion_to_it() {
    let setup = Setup::default().allocator(|it| it.idle_interval = Duration::from_millis(50));
    let attempt = setup.start(10).await;
    attempt.want(i32::MAX as u32);
    attempt.yarn.until("the cluster is full", |it| it.in_phase(Phase::Running).len() == 1000).await;
    let largest_ask = attempt.yarn.with(|cluster| {
        cluster.heartbeats.iter().flat_map(|it| &it.ask).map(|ask| ask.num_containers()).max()
    });
    assert!(largest_ask < Some(10_000), "{largest_ask:?}");
    assert_eq!(attempt.started_ids(), Vec::from_iter(1..=1000));
}
