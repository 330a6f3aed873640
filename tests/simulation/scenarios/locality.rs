//! Where containers are asked for, and what that costs.

use yarnmaster::allocator::*;

use super::cluster;
use super::script::*;
use crate::fixtures::*;

fn preferring(executors: u32, tasks: u32, counts: &[(&str, u32)]) -> Vec<Target> {
    let tasks_per_host = counts.iter().map(|&(host, count)| (host.into(), count)).collect();
    vec![Target { locality: Locality { tasks, tasks_per_host }, ..target(0, executors) }]
}

fn preferring_many(executors: u32, hosts: u32) -> Vec<Target> {
    let tasks_per_host = (0..hosts).map(|n| (format!("a{n}").into(), 24)).collect();
    vec![Target { locality: Locality { tasks: 8 * hosts, tasks_per_host }, ..target(0, executors) }]
}

/// A host's rack is its first letter.
fn resolve(script: &mut Script) {
    let hosts = script.lookups.drain(..).flatten();
    let racks = hosts.map(|host| (host.clone(), format!("/{}", &host[..1]).into())).collect();
    script.send(Event::Racks(racks));
}

#[test]
fn hosts_are_asked_for_in_proportion_to_their_tasks_less_their_executors() {
    let mut script = Script::running(Settings::default(), 1);
    script.demand(preferring(5, 12, &[("a", 12), ("h1", 8), ("c", 4)]), &[]);
    resolve(&mut script);
    assert_eq!(rows(&script.beat()), [("a", 3), ("c", 2), ("/a", 3), ("/c", 2), ("*", 4)]);
    script.grant(&[(2, "c")]);
    assert_eq!(rows(&script.beat()), [("a", 2), ("/a", 2), ("c", 0), ("/c", 0)]);
}

#[test]
fn stale_preferences_are_replaced_and_cleared_once() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(1, 4, &[("a", 4)]), &[]);
    resolve(&mut script);
    script.settle();
    script.demand(preferring(1, 4, &[("b", 4)]), &[]);
    resolve(&mut script);
    assert_eq!(rows(&script.idle(secs(10))), [("b", 1), ("/b", 1), ("a", 0), ("/a", 0)]);
}

#[test]
fn of_too_many_grants_those_on_a_preferred_host_and_then_rack_are_kept() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(2, 8, &[("a1", 8), ("a2", 0)]), &[]);
    resolve(&mut script);
    script.grant(&[(1, "b1"), (2, "a2"), (3, "a1")]);
    assert_eq!(script.launch_hosts(), ["a1", "a2"]);
    assert_eq!(script.call().releases, [container(1)]);
}

#[test]
fn rows_that_a_grant_elsewhere_may_have_lowered_are_restored() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(5, 4, &[("a1", 4)]), &[]);
    resolve(&mut script);
    script.settle();
    script.grant(&[(1, "a7")]);
    assert_eq!(rows(&script.beat()), [("/a", 1)]);
}

#[test]
fn an_executor_lands_on_the_preferred_host() {
    for seed in 0..10 {
        let mut world = cluster(seed, Settings::default(), &[4; 3]);
        world.driver.locality = Locality { tasks: 4, tasks_per_host: [("n2".into(), 4)].into() };
        world.set_target(1);
        world.run_for(secs(3)).unwrap();
        assert_eq!(world.nodes[2].processes.len(), 1);
    }
}

#[test]
fn the_label_goes_on_the_anywhere_row_only_and_excluded_hosts_get_no_row() {
    let mut script =
        Script::new(Settings { node_label: Some("gpu".into()), ..Settings::default() });
    script.demand(preferring(1, 8, &[("a", 4), ("b", 4)]), &["b"]);
    script.beat();
    resolve(&mut script);
    let call = script.call();
    assert_eq!(rows(&call), [("a", 1), ("/a", 1), ("*", 1)]);
    let labels: Vec<_> = call.asks.iter().map(|ask| ask.node_label.as_deref()).collect();
    assert_eq!(labels, [None, None, Some("gpu")]);
}

// SPARK-18750
#[test]
fn ten_thousand_executors_over_five_thousand_hosts_take_a_row_a_host() {
    let mut script = Script::new(Settings::default());
    script.cluster_nodes = 5000;
    script.beat();
    script.demand(preferring_many(10_000, 5000), &[]);
    resolve(&mut script);
    let call = script.beat();
    assert_eq!((call.asks.len(), rows(&call).last()), (5002, Some(&("*", 10_000))));
    // One grant does not send the whole table again.
    script.grant(&[(1, "a7")]);
    assert_eq!(rows(&script.beat()), [("a7", 5000), ("/a", 9999)]);
}

// SPARK-13779
#[test]
fn only_real_changes_are_sent() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(20, 4, &[("a", 4)]), &[]);
    resolve(&mut script);
    script.beat();
    for _ in 0..30 {
        script.demand(preferring(20, 4, &[("a", 4)]), &[]);
        assert_eq!(script.idle(secs(1)), Heartbeat::default());
    }
    script.demand(preferring(21, 4, &[("a", 4)]), &[]);
    assert_eq!(rows(&script.beat()), [("*", 21)]);
}

// SPARK-36964
#[test]
fn racks_are_looked_up_once_in_one_batch_and_hold_nothing_up_for_long() {
    let mut script = Script::running(Settings::default(), 1);
    let asked = script.now;
    script.demand(preferring_many(3, 1000), &[]);
    script.demand(preferring_many(4, 1000), &[]);
    assert_eq!(script.lookups.iter().map(Vec::len).collect::<Vec<_>>(), [1000]);

    script.ask_about(9);
    script.send(Event::Kill(vec![ExecutorId(1)]));
    let call = script.beat();
    assert_eq!((script.answers.len(), call.releases.len(), call.asks.len()), (1, 1, 0));
    assert!(script.now - asked <= millis(10));

    assert_eq!(rows(&script.beat()), [("*", 4)]);
    assert!(script.now - asked <= millis(501));
    script.grant(&[(2, "a5")]);
    assert_eq!(script.launch_hosts(), ["h1", "a5"]);

    resolve(&mut script);
    assert_eq!(script.beat().asks.len(), 1001);
    assert!(script.lookups.is_empty());
}

// SPARK-17667
#[test]
fn the_driver_is_answered_while_a_call_hangs() {
    let mut script = Script::running(Settings::default(), 2);
    script.call();
    script.send(Event::Kill(vec![ExecutorId(1)]));
    script.ask_about(1);
    assert_eq!(script.answers.len(), 1);
    script.ask_about(2);
    script.wait(secs(30));
    assert_eq!(script.answers.len(), 2);
}

// SPARK-18769
#[test]
fn what_is_asked_for_is_in_proportion_to_the_cluster() {
    for (nodes, most) in [(2, 256), (100, 6400)] {
        let mut script = Script::new(Settings::default());
        script.cluster_nodes = nodes;
        script.want(i32::MAX as u32);
        assert_eq!(rows(&script.idle(secs(10))).last(), Some(&("*", most)));
    }
}

#[test]
fn a_target_above_the_request_limit_is_still_reached() {
    let mut world = cluster(0, Settings::default(), &[400; 2]);
    world.set_target(700);
    world.run_for(secs(5)).unwrap();
    assert_eq!(world.driver.executors.len(), 700);
}

#[test]
fn a_location_that_is_spelled_like_a_rack_or_anywhere_gets_no_row() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(5, 4, &[("*", 4), ("/a", 4), ("a1", 4)]), &[]);
    resolve(&mut script);
    assert_eq!(rows(&script.idle(secs(1))), [("a1", 1), ("/a", 1), ("*", 5)]);
    script.want(5);
    assert_eq!(rows(&script.idle(secs(10))), [("a1", 0), ("/a", 0)]);
}

#[test]
fn a_rack_that_is_learnt_late_replaces_the_default() {
    let mut script = Script::new(Settings::default());
    script.demand(preferring(1, 4, &[("a1", 4)]), &[]);
    script.send(Event::Racks(vec![("a1".into(), "/default-rack".into())]));
    script.idle(secs(60));
    resolve(&mut script);
    assert_eq!(rows(&script.idle(secs(10))), [("/a", 1), ("/default-rack", 0)]);
}
