//! NodeManagers that are slow, hung, dead or unwilling.

use std::iter::repeat_n;
use std::time::Duration;

use itest::fake::{Call, Cluster, Exception, Fault, Gate, Phase};
use yarnmaster::allocator::{Event, ExecutorId};
use yarnmaster::master::{Notice, exit_code};

use crate::attempt::{Attempt, Setup};

const PREEMPTED: i32 = -102;

fn running_on(cluster: &Cluster, node: usize) -> usize {
    cluster.containers.values().filter(|it| it.node == node && it.phase == Phase::Running).count()
}

fn missing_service() -> Option<Exception> {
    Some(Exception::yarn("InvalidAuxServiceException", "spark_shuffle does not exist"))
}

#[tokio::test]
async fn containers_that_are_slow_to_start_are_not_asked_for_again() {
    let (attempt, gate) = (Setup::default().start(1).await, Gate::default());
    attempt.yarn.script(Call::Start(0), repeat_n(Fault::HoldRequest(gate.clone()), 3));
    attempt.want(3);
    attempt.until_every_fault_is_played().await;
    attempt.several_heartbeats().await;
    gate.open();
    attempt.settles_at(3).await;
    assert_eq!(attempt.yarn.with(|cluster| cluster.containers.len()), 3);
}

#[tokio::test]
async fn a_hung_node_with_more_launches_than_there_are_slots_holds_up_no_other() {
    let attempt = Setup::default().start(2).await;
    attempt.yarn.script(Call::Start(0), repeat_n(Fault::HoldRequest(Gate::default()), 40));
    attempt.want(80);
    attempt.yarn.until("the other node runs its share", |it| running_on(it, 1) == 40).await;
}

#[tokio::test]
async fn no_more_launches_are_under_way_than_there_are_slots_nor_than_a_nodes_share() {
    for (nodes, under_way) in [(20, 7), (2, 4)] {
        let attempt = Setup { launch_slots: 7, ..Setup::default() }.start(nodes).await;
        let gate = Gate::default();
        for start in (0..nodes as usize).map(Call::Start) {
            attempt.yarn.script(start, repeat_n(Fault::HoldReply(gate.clone()), 40));
        }
        attempt.want(40);
        attempt.yarn.until("the slots are taken", |it| it.launches >= under_way).await;
        attempt.several_heartbeats().await;
        assert_eq!(attempt.yarn.with(|cluster| cluster.launches), under_way);
        gate.open();
        attempt.settles_at(40).await;
    }
}

#[tokio::test]
async fn containers_on_a_hung_or_dead_node_are_released_and_replaced_elsewhere() {
    let setup = Setup::default().hadoop("yarn.client.nodemanager-connect.max-wait-ms", 1500);
    let attempt = setup.start(3).await;
    attempt.yarn.script(Call::Start(0), repeat_n(Fault::HoldRequest(Gate::default()), 100));
    attempt.yarn.with(|cluster| cluster.nodes[1].up = false);
    attempt.grow_to(6).await;
    assert_eq!(attempt.yarn.with(|cluster| running_on(cluster, 2)), 6);
}

#[tokio::test]
async fn launches_on_a_lost_node_give_up_their_slots_once_their_containers_have_ended() {
    let mut attempt = Setup { launch_slots: 1, ..Setup::default() }.start(1).await;
    attempt.yarn.script(Call::Start(0), [Fault::HoldRequest(Gate::default())]);
    attempt.want(3);
    attempt.until_every_fault_is_played().await;
    attempt.yarn.replace_node(0).await;
    attempt.settles_at(3).await;
    assert_eq!(attempt.started_ids(), [4, 5, 6]);
}

#[tokio::test]
async fn a_container_that_ends_before_its_launch_returns_is_replaced() {
    let (attempt, gate) = (Setup::default().start(1).await, Gate::default());
    attempt.yarn.script(Call::Start(0), [Fault::HoldReply(gate.clone())]);
    attempt.want(1);
    attempt.until_every_fault_is_played().await;
    let first = attempt.container_of(1);
    attempt.yarn.with(|cluster| cluster.exit(first, PREEMPTED, ""));
    attempt.several_heartbeats().await;
    gate.open();
    attempt.settles_at(1).await;
    assert_eq!(attempt.started_ids(), [1, 2]);
}

#[tokio::test]
async fn a_lost_launch_reply_costs_no_executor() {
    let attempt = Setup::default().start(1).await;
    attempt.yarn.script(Call::Start(0), [Fault::LoseReply]);
    attempt.grow_to(1).await;
    attempt.until_called(Call::Start(0), 2).await;
    attempt.settles_at(1).await;
    assert_eq!(attempt.started_ids(), [1]);
}

#[tokio::test]
async fn an_executor_that_never_reaches_the_driver_is_released_and_replaced() {
    let setup = Setup::default().allocator(|it| it.launch_timeout = Duration::from_millis(200));
    let mut attempt = setup.start(1).await;
    attempt.grow_to(1).await;
    assert!(matches!(attempt.notice().await, Notice::CheckAlive(ExecutorId(1))));
    attempt.send(Event::Liveness { executor: ExecutorId(1), alive: false });
    attempt.until_called(Call::Start(0), 2).await;
    attempt.settles_at(1).await;
    assert_eq!([attempt.phase_of(1), attempt.phase_of(2)], [Phase::Released, Phase::Running]);
}

#[tokio::test]
async fn one_node_that_refuses_every_launch_is_excluded() {
    let attempt = Setup::default().start(2).await;
    attempt.yarn.with(|cluster| cluster.nodes[0].refusal = missing_service());
    attempt.grow_to(10).await;
    attempt.yarn.with(|cluster| {
        assert_eq!(running_on(cluster, 1), 10);
        assert_eq!(Vec::from_iter(&cluster.excluded_hosts), [&*cluster.nodes[0].id.host]);
    });
}

#[tokio::test]
async fn launches_that_every_node_refuses_end_the_attempt_with_the_reason() {
    let mut attempt = Setup::default().start(2).await;
    attempt.yarn.with(|it| it.nodes.iter_mut().for_each(|node| node.refusal = missing_service()));
    attempt.want(2);
    let (outcome, _) = attempt.end().await;
    assert_eq!(outcome.exit_code, exit_code::EXECUTOR_FAILURES);
    assert!(outcome.message.contains("spark_shuffle does not exist"), "{outcome:?}");
}

#[tokio::test]
async fn launches_that_wait_for_a_slot_are_dropped_when_the_driver_stops() {
    let attempt = Setup { launch_slots: 1, ..Setup::default() }.start(1).await;
    let gate = Gate::default();
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 3);
    attempt.yarn.script(Call::Start(0), [Fault::HoldReply(gate.clone())]);
    attempt.want(5);
    attempt.until_every_fault_is_played().await;
    attempt.send(Event::DriverStopping);
    attempt.several_heartbeats().await;
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 10);
    gate.open();
    attempt.settles_at(1).await;
    assert_eq!(attempt.started_ids(), [1]);
}

#[tokio::test]
async fn launches_use_a_nodes_new_token_after_its_key_has_rolled() {
    let attempt = Attempt::with_executors(2).await;
    attempt.yarn.with(|cluster| cluster.roll_node_keys());
    attempt.grow_to(4).await;
    // The token comes only with the first grant after the roll.
    attempt.grow_to(6).await;
    assert_eq!(attempt.started_ids(), [1, 2, 3, 4, 5, 6]);
}
