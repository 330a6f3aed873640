//! The ResourceManager's client on its own.

use itest::fake::{Call, Exception, FakeYarn, Fault, Gate};
use yarnmaster::allocator::{Heartbeat, HeartbeatError, NodeState, Quantity};
use yarnmaster::yarn::protos::*;
use yarnmaster::yarn::{FinalStatus, ResourceManager, RmError};

use crate::client::*;

const SHORT_BUDGET: (&str, &str) = ("yarn.resourcemanager.connect.max-wait.ms", "300");

async fn idle_error(rm: &mut ResourceManager) -> HeartbeatError {
    rm.allocate(&Heartbeat::default()).await.unwrap_err()
}

async fn unregister(rm: &mut ResourceManager) -> Result<(), RmError> {
    rm.unregister(FinalStatus::Failed, "why", "history").await
}

async fn yarn_with_gpus() -> FakeYarn {
    let yarn = FakeYarn::start(1).await;
    yarn.with(|cluster| {
        for (name, value) in [("yarn.io/gpu", 2), ("vcores", 4)] {
            cluster.max_container.custom.insert(name.into(), Quantity { value, unit: "".into() });
        }
    });
    yarn
}

#[tokio::test]
async fn registering_learns_the_largest_container_and_the_custom_resources() {
    let yarn = yarn_with_gpus().await;
    let largest = client(&yarn, &[]).register("host", "").await.unwrap().max_container;
    assert_eq!((largest.memory.0, largest.vcores), (8192, 4));
    let custom: Vec<_> = largest.custom.iter().map(|(name, it)| (&**name, it.value)).collect();
    assert_eq!(custom, [("yarn.io/gpu", 2)]);
}

#[tokio::test]
async fn a_lost_register_reply_leaves_a_master_that_may_ask_for_anything() {
    let yarn = yarn_with_gpus().await;
    yarn.script(Call::Register, [Fault::LoseReply]);
    let mut rm = client(&yarn, &[]);
    let largest = rm.register("host", "").await.unwrap().max_container;
    assert!(largest.memory.0 >= 8192 && largest.custom["yarn.io/gpu"].value >= 2);
    let grant = obtain_grant(&mut rm).await;
    assert!(yarn.with(|cluster| cluster.containers.contains_key(&grant.container)));
}

#[tokio::test]
async fn a_heartbeat_gets_through_lost_calls_hangs_and_standbys_and_counts_once() {
    let (yarn, mut rm) = registered(&[SHORT_CALLS]).await;
    rm.allocate(&asking_for(2)).await.unwrap();
    let standby = Fault::Throw(Exception::new("org.apache.hadoop.ipc.StandbyException", "wait"));
    let hang = Fault::HoldReply(Gate::default());
    yarn.script(Call::Allocate, [Fault::LoseRequest, standby, Fault::LoseReply, hang]);
    assert_eq!(rm.allocate(&Heartbeat::default()).await.unwrap().granted.len(), 2);
    assert!(yarn.with(|cluster| cluster.heartbeats.len() == 2 && cluster.has_played_every_fault()));
}

#[tokio::test]
async fn an_outage_beyond_the_budget_is_a_lost_heartbeat_that_names_the_address() {
    let (yarn, mut rm) = registered(&[SHORT_BUDGET]).await;
    yarn.with(|cluster| cluster.active = None);
    let error = idle_error(&mut rm).await;
    assert!(matches!(&error, HeartbeatError::Lost(it) if it.contains("127.0.0.1:")), "{error:?}");
    yarn.with(|cluster| cluster.active = Some(0));
    rm.allocate(&Heartbeat::default()).await.unwrap();
}

#[tokio::test]
async fn the_allocator_hears_of_a_restart_even_if_registering_again_is_hard() {
    let (yarn, mut rm) = registered(&[]).await;
    obtain_grant(&mut rm).await;
    yarn.with(|cluster| cluster.restart_resource_manager());
    yarn.script(Call::Register, [Fault::LoseReply, throw("YarnException", "busy")]);
    assert!(matches!(idle_error(&mut rm).await, HeartbeatError::Lost(_)));
    let error = idle_error(&mut rm).await;
    assert!(
        matches!(&error, HeartbeatError::Reregistered(it) if it.queue == "default"),
        "{error:?}"
    );
    obtain_grant(&mut rm).await;
    yarn.with(|cluster| assert_eq!(cluster.registrations[0], cluster.registrations[1]));
}

#[tokio::test]
async fn a_wrong_response_id_is_mended_and_fetches_the_missed_reply() {
    let (yarn, mut other) = registered(&[]).await;
    let missed = obtain_grant(&mut other).await;
    let mut rm = client(&yarn, &[]);
    assert!(matches!(idle_error(&mut rm).await, HeartbeatError::Lost(_)));
    let reply = rm.allocate(&Heartbeat::default()).await.unwrap();
    assert_eq!(reply.granted[0].container, missed.container);
}

#[tokio::test]
async fn a_refusal_is_told_without_its_stack_trace_and_leaves_the_client_usable() {
    let (yarn, mut rm) = registered(&[]).await;
    for name in ["InvalidResourceRequestException", "InvalidLabelResourceRequestException"] {
        yarn.script(Call::Allocate, [throw(name, "never")]);
        let error = idle_error(&mut rm).await;
        let expected = format!("{name}: never");
        assert!(matches!(&error, HeartbeatError::Refused(it) if *it == expected), "{error:?}");
    }
    obtain_grant(&mut rm).await;
}

#[tokio::test]
async fn an_ended_attempt_is_recognised_on_open_and_on_new_connections() {
    let (yarn, mut rm) = registered(&[]).await;
    yarn.with(|cluster| cluster.knows_attempt = false);
    for _connection in ["open", "new"] {
        assert!(matches!(idle_error(&mut rm).await, HeartbeatError::AttemptGone(_)));
        assert!(unregister(&mut rm).await.unwrap_err().is_attempt_gone());
        yarn.with(|cluster| cluster.cut_connections());
    }
}

#[tokio::test]
async fn node_states_and_both_kinds_of_preemption_notice_are_passed_on() {
    use NodeStateProto::{NsDecommissioning, NsLost, NsRunning};
    let (yarn, mut rm) = registered(&[]).await;
    let ids = [obtain_grant(&mut rm).await.container, obtain_grant(&mut rm).await.container];
    let [first, second] = ids.map(|id| PreemptionContainerProto { id: Some(id.into()) });
    yarn.with(|cluster| {
        cluster.news.preempt = Some(PreemptionMessageProto {
            strict_contract: Some(StrictPreemptionContractProto { container: vec![first] }),
            contract: Some(PreemptionContractProto { container: vec![second, first] }),
        });
        for state in [NsDecommissioning, NsRunning, NsLost] {
            let node_id = Some(cluster.nodes[0].id_message());
            let report = NodeReportProto { node_id, node_state: Some(state.into()) };
            cluster.news.updated_nodes.push(report);
        }
    });
    let reply = rm.allocate(&Heartbeat::default()).await.unwrap();
    assert_eq!(reply.preemption_notices, ids);
    let states: Vec<_> = reply.updated_nodes.iter().map(|update| update.state).collect();
    assert_eq!(states, [NodeState::Draining, NodeState::Usable, NodeState::Unusable]);
}

#[tokio::test]
async fn unregistering_works_after_a_dropped_heartbeat_a_failover_and_an_error() {
    let (yarn, mut rm) = registered(&[]).await;
    yarn.script(Call::Allocate, [Fault::HoldReply(Gate::default())]);
    let heartbeat = Heartbeat::default();
    tokio::select! {
        _ = rm.allocate(&heartbeat) => panic!("the heartbeat was answered"),
        () = yarn.until("a heartbeat is held", |cluster| cluster.calls(Call::Allocate) == 1) => {}
    }
    yarn.with(|cluster| cluster.fail_over());
    yarn.script(Call::Finish, [throw("YarnException", "busy")]);
    unregister(&mut rm).await.unwrap();
    let outcome = yarn.with(|cluster| cluster.outcome.clone()).unwrap();
    assert!(outcome.confirmed);
    assert_eq!(outcome.status, FinalApplicationStatusProto::AppFailed);
    assert_eq!([outcome.diagnostics, outcome.history_url], ["why", "history"]);
}

#[tokio::test]
async fn unregistering_ends_with_its_budget() {
    let (yarn, mut rm) = registered(&[SHORT_BUDGET, SHORT_CALLS]).await;
    yarn.with(|cluster| cluster.active = None);
    assert!(matches!(unregister(&mut rm).await, Err(RmError::Unconfirmed(_))));
}

#[tokio::test]
async fn less_protection_than_the_setting_demands_is_refused() {
    let yarn = FakeYarn::start(0).await;
    for level in ["integrity", "privacy", "privacy,integrity"] {
        let mut rm = client(&yarn, &[("hadoop.rpc.protection", level)]);
        let error = rm.register("host", "").await.unwrap_err().to_string();
        assert!(error.contains("hadoop.rpc.protection"), "{error}");
    }
    assert_eq!(yarn.with(|cluster| cluster.calls(Call::Register)), 0);
}

#[tokio::test]
async fn an_unsupported_sasl_mechanism_is_named() {
    let yarn = FakeYarn::start(0).await;
    yarn.with(|cluster| cluster.sasl_mechanism = "SCRAM-SHA-256".into());
    let mut rm = client(&yarn, &[("hadoop.security.sasl.mechanism", "SCRAM-SHA-256")]);
    let error = rm.register("host", "").await.unwrap_err().to_string();
    assert!(error.contains("SCRAM-SHA-256") && error.contains("DIGEST-MD5"), "{error}");
}
