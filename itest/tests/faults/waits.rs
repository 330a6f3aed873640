//! What the master tells its journal, in states that real daemons cannot be held in.

use std::time::Duration;

use itest::fake::{Call, Fault, Gate};
use yarnmaster::allocator::{Event, ExitKind, Locality, WaitReason};
use yarnmaster::control::record::View;

use crate::attempt::{Setup, demand};

fn waits_for(reason: WaitReason) -> impl Fn(&View) -> bool {
    move |view| view.present_wait().is_some_and(|wait| wait.obstacle.reason == reason)
}

#[tokio::test]
async fn a_wait_for_locality_and_a_silent_resource_manager_are_named() {
    let setup = Setup::default().allocator(|it| it.idle_interval = Duration::from_millis(200));
    let (mut attempt, gate) = (setup.start(1).await, Gate::default());
    attempt.yarn.with(|cluster| cluster.nodes[0].room = 0);
    let mut near = demand(1);
    near.targets[0].locality =
        Locality { tasks: 1, tasks_per_host: [("127.0.0.1".into(), 1)].into() };
    attempt.send(Event::Demand(near));
    attempt.view_once(waits_for(WaitReason::Locality)).await;

    attempt.yarn.script(Call::Allocate, [Fault::HoldRequest(gate.clone())]);
    attempt.view_once(waits_for(WaitReason::ResourceManagerSilent)).await;

    attempt.yarn.with(|cluster| cluster.nodes[0].room = 1);
    gate.open();
    let is_over =
        |view: &View| view.profiles[&0].counts.running == 1 && view.present_wait().is_none();
    let view = attempt.view_once(is_over).await;
    let (executor, wait) = (&view.live[&1], &view.waits[0]);
    assert!(executor.placement.requested_at < wait.until.unwrap(), "{view:#?}");
    assert!(wait.until.unwrap() <= executor.granted_at, "{view:#?}");
}

#[tokio::test]
async fn a_launch_that_is_cancelled_as_the_driver_stops_is_no_refusal() {
    let mut attempt = Setup { launch_slots: 1, ..Setup::default() }.start(1).await;
    attempt.yarn.script(Call::Start(0), [Fault::HoldRequest(Gate::default())]);
    attempt.want(2);
    attempt.view_once(|view| view.live.len() == 2).await;
    attempt.until_every_fault_is_played().await;
    attempt.send(Event::DriverStopping);
    let view = attempt.view_once(|view| !view.exited.is_empty()).await;
    let exit = view.exited[0].exit.as_ref().unwrap();
    assert_eq!(exit.kind, ExitKind::Released);
    assert_eq!(exit.cause, "was released before its launch, as it was no longer wanted");
}
