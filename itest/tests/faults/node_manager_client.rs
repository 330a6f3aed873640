//! The NodeManagers' client on its own.

use itest::fake::{Call, Exception, Fault, Gate, Phase};
use yarnmaster::allocator::LaunchError;
use yarnmaster::yarn::protos::{NodeReportProto, NodeStateProto};
use yarnmaster::yarn::{LaunchContext, ResourceManager};

use crate::client::*;

async fn launch(rm: &mut ResourceManager) -> Result<(), LaunchError> {
    let grant = obtain_grant(rm).await;
    rm.node_managers().start(&grant, LaunchContext::default()).await
}

#[tokio::test]
async fn a_launch_outlasts_a_restarting_node_and_a_lost_reply() {
    let (yarn, mut rm) = registered(&[]).await;
    let not_ready = throw("NMNotYetReadyException", "still starting");
    yarn.script(Call::Start(0), [Fault::LoseRequest, not_ready, Fault::LoseReply]);
    launch(&mut rm).await.unwrap();
    assert_eq!(
        yarn.with(|it| (it.calls(Call::Start(0)), it.in_phase(Phase::Running).len())),
        (4, 1)
    );
}

#[tokio::test]
async fn starting_a_container_twice_is_not_taken_for_a_lost_reply() {
    let (_yarn, mut rm) = registered(&[]).await;
    let (grant, nodes) = (obtain_grant(&mut rm).await, rm.node_managers());
    nodes.start(&grant, LaunchContext::default()).await.unwrap();
    let again = nodes.start(&grant, LaunchContext::default()).await;
    assert!(matches!(again, Err(LaunchError::Refused(_))), "{again:?}");
}

#[tokio::test]
async fn a_refusal_carries_the_nodes_reason() {
    let (yarn, mut rm) = registered(&[]).await;
    let refusal = Exception::yarn("InvalidAuxServiceException", "no spark_shuffle");
    yarn.with(|cluster| cluster.nodes[0].refusal = Some(refusal));
    let Err(LaunchError::Refused(reason)) = launch(&mut rm).await else { panic!("not refused") };
    assert_eq!(reason, "InvalidAuxServiceException: no spark_shuffle");
}

#[tokio::test]
async fn a_hung_or_dead_node_is_unreachable_once_its_time_is_up() {
    let (yarn, mut rm) =
        registered(&[("yarn.client.nodemanager-connect.max-wait-ms", "300")]).await;
    yarn.script(Call::Start(0), [Fault::HoldRequest(Gate::default())]);
    for up in [true, false] {
        yarn.with(|cluster| cluster.nodes[0].up = up);
        let error = launch(&mut rm).await.unwrap_err();
        let names_node = |text: &str| text.contains("127.0.0.1:");
        assert!(matches!(&error, LaunchError::Unreachable(it) if names_node(it)), "{error:?}");
    }
}

#[tokio::test]
async fn a_launch_under_way_picks_up_a_new_token() {
    let (yarn, mut rm) = registered(&[]).await;
    let (grant, nodes) = (obtain_grant(&mut rm).await, rm.node_managers());
    yarn.with(|cluster| cluster.nodes[0].up = false);
    let roll = async {
        yarn.with(|cluster| cluster.roll_node_keys());
        obtain_grant(&mut rm).await;
        yarn.with(|cluster| cluster.nodes[0].up = true);
    };
    let (started, ()) = tokio::join!(nodes.start(&grant, LaunchContext::default()), roll);
    started.unwrap();
}

#[tokio::test]
async fn a_nodes_token_is_kept_only_until_the_node_leaves() {
    let (yarn, mut rm) = registered(&[]).await;
    let report = |state: NodeStateProto| {
        yarn.with(|cluster| {
            let (node_id, node_state) = (Some(cluster.nodes[0].id_message()), Some(state.into()));
            cluster.news.updated_nodes.push(NodeReportProto { node_id, node_state });
        });
    };
    launch(&mut rm).await.unwrap();
    report(NodeStateProto::NsUnhealthy);
    launch(&mut rm).await.unwrap();

    report(NodeStateProto::NsLost);
    let error = launch(&mut rm).await.unwrap_err();
    assert!(matches!(&error, LaunchError::Refused(it) if it.contains("no token")), "{error:?}");

    // One reply tells of a loss and brings the token of the node's next life.
    report(NodeStateProto::NsLost);
    yarn.with(|cluster| cluster.roll_node_keys());
    launch(&mut rm).await.unwrap();
}
