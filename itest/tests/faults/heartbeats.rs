//! A ResourceManager that is slow, fails, restarts or changes its keys.

use std::iter::repeat_n;
use std::time::Duration;

use itest::fake::{Call, Cluster, FakeYarn, Fault, Gate, Phase};
use yarnmaster::allocator::{Event, ExecutorId};
use yarnmaster::master::{Notice, exit_code};

use crate::attempt::{Attempt, Setup};
use crate::client::throw;

#[tokio::test]
async fn the_driver_is_answered_while_a_heartbeat_is_held() {
    let setup = Setup::default().allocator(|it| it.driver_patience = Duration::from_millis(200));
    let (mut attempt, gate) = (setup.start(1).await, Gate::default());
    attempt.grow_to(2).await;
    attempt.yarn.script(Call::Allocate, [Fault::HoldRequest(gate.clone())]);
    attempt.until_every_fault_is_played().await;

    attempt.send(Event::Kill(vec![ExecutorId(1)]));
    for executor in [ExecutorId(1), ExecutorId(2)] {
        attempt.send(Event::LossQuery(executor));
        let notice = attempt.notice().await;
        assert!(matches!(&notice, Notice::AnswerLoss(it) if it.executor == executor), "{notice:?}");
    }

    gate.open();
    attempt.settles_at(2).await;
    assert_eq!([attempt.phase_of(1), attempt.phase_of(2)], [Phase::Released; 2]);
}

#[tokio::test]
async fn four_failed_heartbeats_are_survived_and_five_end_the_attempt_with_their_cause() {
    let mut attempt = Attempt::with_executors(1).await;
    let failure = throw("YarnException", "the scheduler is unwell");
    attempt.yarn.script(Call::Allocate, repeat_n(failure.clone(), 4));
    attempt.grow_to(2).await;

    attempt.yarn.script(Call::Allocate, repeat_n(failure, 5));
    let (outcome, _) = attempt.end().await;
    assert_eq!(outcome.exit_code, exit_code::HEARTBEAT_FAILURES);
    assert!(outcome.message.ends_with("the scheduler is unwell"), "{outcome:?}");
}

#[tokio::test]
async fn connection_errors_do_not_count_as_failed_heartbeats() {
    let setup = Setup::default().allocator(|it| it.max_heartbeat_failures = 1);
    let attempt = setup.start(1).await;
    attempt.yarn.script(Call::Allocate, repeat_n(Fault::LoseRequest, 6));
    attempt.grow_to(2).await;
}

#[tokio::test]
async fn a_repeated_reply_loses_neither_its_grants_nor_the_changes_that_it_ignored() {
    let attempt = Attempt::with_executors(1).await;
    let gate = Gate::default();
    // The first heartbeat is acted on, but ends as a failure. So the second, which carries the
    // driver's changes, gets the first one's reply.
    attempt.yarn.with(|cluster| cluster.nodes.iter_mut().for_each(|node| node.room = 0));
    attempt.want(2);
    attempt.yarn.until("one more is asked for", |cluster| cluster.wanted(0) == 1).await;
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 10);
    attempt.yarn.script(Call::Allocate, [Fault::HoldReply(gate), throw("YarnException", "oops")]);
    attempt.yarn.until("it is granted", |cluster| cluster.containers.len() == 2).await;
    attempt.send(Event::Kill(vec![ExecutorId(1)]));
    attempt.want(3);
    attempt.yarn.with(Cluster::cut_connections);

    attempt.settles_at(3).await;
    assert_eq!(attempt.started_ids(), [1, 2, 3, 4]);
    assert_eq!(attempt.phase_of(1), Phase::Released);
}

#[tokio::test]
async fn after_a_restart_everything_is_said_again_and_a_repeated_grant_is_ignored() {
    let setup = Setup::default().allocator(|it| it.excluded_hosts = ["127.0.0.2".into()].into());
    let attempt = setup.start(2).await;
    attempt.grow_to(2).await;
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 0);
    attempt.send(Event::Kill(vec![ExecutorId(1)]));
    attempt.want(4);
    attempt
        .yarn
        .until("the cluster is full", |it| it.containers.len() == 3 && it.wanted(0) == 2)
        .await;
    attempt.several_heartbeats().await;

    let (killed, running) = (attempt.container_of(1), attempt.container_of(2));
    attempt.yarn.with(|cluster| {
        cluster.restart_resource_manager();
        // Its node had not heard of the release, so the container is recovered.
        cluster.containers.get_mut(&killed).unwrap().phase = Phase::Running;
        cluster.news.allocated_containers.push(cluster.containers[&running].grant.clone());
        cluster.nodes[0].room = 10;
    });

    attempt.settles_at(4).await;
    assert_eq!(attempt.started_ids(), [1, 2, 3, 4, 5]);
    assert_eq!([attempt.phase_of(1), attempt.phase_of(2)], [Phase::Released, Phase::Running]);
    attempt.yarn.with(|cluster| {
        assert_eq!(cluster.registrations.len(), 2);
        assert_eq!((cluster.calls(Call::Start(0)), cluster.excluded_hosts.len()), (5, 1));
    });
}

#[tokio::test]
async fn executors_survive_failovers_after_which_no_node_is_counted() {
    let attempt = Attempt::with_executors(2).await;
    for executors in [3, 4] {
        attempt.yarn.with(|cluster| {
            cluster.fail_over();
            cluster.news.num_cluster_nodes = Some(0);
        });
        attempt.grow_to(executors).await;
    }
    assert_eq!(attempt.started_ids(), [1, 2, 3, 4]);
    assert_eq!(attempt.yarn.with(|cluster| cluster.registrations.len()), 3);
}

#[tokio::test]
async fn a_new_connection_after_two_key_rolls_uses_the_newest_token() {
    let attempt = Attempt::with_executors(1).await;
    for _ in 0..2 {
        attempt.yarn.with(Cluster::announce_rm_key);
        attempt.several_heartbeats().await;
        attempt.yarn.with(Cluster::activate_rm_key);
    }
    attempt.yarn.with(Cluster::cut_connections);
    attempt.grow_to(2).await;
}

#[tokio::test]
async fn executors_start_after_the_reply_to_the_registration_was_lost() {
    let yarn = FakeYarn::start(1).await;
    yarn.script(Call::Register, [Fault::LoseReply]);
    Setup::default().start_on(yarn).await.grow_to(2).await;
}
