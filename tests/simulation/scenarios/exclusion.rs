//! Hosts that must not, or should not, be used.

use yarnmaster::allocator::*;

use super::script::*;
use super::{cluster, with_failure_limit};
use crate::fixtures::*;
use crate::model::{Defect, World};

const DEFECTS: [Defect; 4] =
    [Defect::CrashesAtStart, Defect::CrashesLater, Defect::Refuses, Defect::Silent];

/// Default settings, and only the broken first node has room.
fn with_broken_node(seed: u64, defect: Defect, executors: u32) -> World {
    let mut world = cluster(seed, Settings::default(), &[16, 0, 0]);
    world.nodes[0].defect = Some(defect);
    world.set_target(executors);
    world
}

fn fail_on(script: &mut Script, host: &str, numbers: std::ops::Range<i64>) {
    for number in numbers {
        script.start(number, host);
        script.exit(number, 1, "");
    }
}

// SPARK-16630
#[test]
fn one_broken_node_that_gets_all_first_grants_does_not_end_the_application() {
    for (seed, defect) in (0..20).zip(DEFECTS.into_iter().cycle()) {
        for executors in [2, 10] {
            let mut world = with_broken_node(seed, defect, executors);
            world.run_for(millis(1100)).unwrap();
            assert!(world.launches >= executors);
            world.rm.nodes[1].capacity = 16;
            world.run_for(secs(20)).unwrap();
            assert_eq!(world.gave_up, None);
            assert_eq!(world.nodes[1].processes.len(), executors as usize, "{defect:?}");
        }
    }
}

#[test]
fn an_application_waits_out_a_full_cluster_whose_only_free_node_is_broken() {
    for defect in DEFECTS {
        let mut world = with_broken_node(0, defect, 2);
        world.run_for(secs(1800)).unwrap();
        assert!(world.launches <= 20, "{} launches", world.launches);
        world.rm.nodes[2].capacity = 2;
        world.run_for(secs(10)).unwrap();
        assert_eq!((world.gave_up, world.driver.executors.len()), (None, 2));
    }
}

#[test]
fn a_node_that_stays_the_only_one_on_offer_ends_the_application_at_last() {
    let mut world = with_broken_node(0, Defect::CrashesAtStart, 2);
    world.run_for(secs(2 * 3600)).unwrap();
    assert_eq!(world.gave_up.unwrap().cause, GiveUpCause::TooManyExecutorFailures);
}

#[test]
fn our_own_exclusion_is_lifted_when_no_other_node_has_room() {
    let mut world = with_broken_node(0, Defect::CrashesAtStart, 2);
    world.run_for(secs(10)).unwrap();
    world.nodes[0].defect = None;
    world.run_for(secs(30)).unwrap();
    assert_eq!(world.driver.executors.len(), 2);
}

#[test]
fn the_only_node_is_never_excluded() {
    let mut script = Script::new(with_failure_limit(10));
    script.cluster_nodes = 1;
    script.want(1);
    fail_on(&mut script, "a", 1..6);
    assert_eq!((script.call().exclude.len(), script.launches.len()), (0, 5));
}

#[test]
fn failing_on_the_only_node_that_the_user_allows_soon_ends_the_application() {
    let settings = Settings { excluded_hosts: hosts(&["n1"]), ..Settings::default() };
    let mut world = cluster(0, settings, &[8; 2]);
    world.nodes[0].defect = Some(Defect::CrashesAtStart);
    world.set_target(2);
    world.run_for(secs(45)).unwrap();
    assert_eq!(world.gave_up.unwrap().cause, GiveUpCause::TooManyExecutorFailures);
}

#[test]
fn an_exclusion_expires() {
    let mut script = Script::new(Settings { exclusion_time: secs(100), ..Settings::default() });
    script.want(1);
    fail_on(&mut script, "a", 1..4);
    assert_eq!(script.call().exclude, [Host::from("a")]);
    script.start(4, "b");
    assert_eq!(script.idle(secs(95)).readmit, []);
    assert_eq!(script.idle(secs(10)).readmit, [Host::from("a")]);
}

#[test]
fn with_exclusion_off_every_failure_counts() {
    let mut script = Script::new(Settings { exclude_failing_hosts: false, ..Settings::default() });
    script.want(1);
    fail_on(&mut script, "a", 1..4);
    script.final_message(GiveUpCause::TooManyExecutorFailures);
}

// SPARK-42766
#[test]
fn the_drivers_exclusions_apply_without_a_new_target_and_to_grants_under_way() {
    let mut script = Script::new(Settings::default());
    script.want(1);
    script.settle();
    script.call();
    script.in_flight = None;
    let reply = Event::Heartbeat(Ok(granting(&[(1, "a")])));
    script.send_batch([reply, demand(vec![target(0, 1)], &["a"])]);
    let call = script.beat();
    assert_eq!((&call.exclude[..], &call.releases[..]), (&["a".into()][..], &[container(1)][..]));
    assert_eq!((rows(&call), script.launches.len()), (vec![("*", 1)], 0));
    script.want(1);
    assert_eq!(script.beat().readmit, [Host::from("a")]);
}

#[test]
fn an_executor_that_the_driver_turns_away_is_no_failure() {
    let mut script = Script::running(with_failure_limit(1), 1);
    script.demand(vec![target(0, 1)], &["h1"]);
    script.exit(1, 1, "");
    assert_eq!(script.gave_up, None);
}

// SPARK-41585
#[test]
fn the_users_exclusions_go_with_the_first_request_and_stay() {
    let mut script = Script::new(Settings { excluded_hosts: hosts(&["a"]), ..Settings::default() });
    script.want(2);
    let call = script.beat();
    assert_eq!((rows(&call), &call.exclude[..]), (vec![("*", 2)], &["a".into()][..]));
    script.demand(vec![target(0, 2)], &["a"]);
    script.want(2);
    assert_eq!(script.idle(secs(10)), Heartbeat::default());
}

// SPARK-29683
#[test]
fn a_low_node_count_after_a_failover_is_not_believed() {
    let mut script = Script::new(Settings { excluded_hosts: hosts(&["a"]), ..Settings::default() });
    script.want(1);
    script.answer(Err(HeartbeatError::Reregistered(registration())));
    for nodes in [0, 1] {
        script.cluster_nodes = nodes;
        script.idle(secs(80));
    }
    script.cluster_nodes = 2;
    script.idle(secs(600));
    assert_eq!(script.gave_up, None);
}

#[test]
fn excluding_every_node_ends_the_application_and_says_so() {
    let settings = Settings { excluded_hosts: hosts(&["n0"]), ..Settings::default() };
    let mut script = Script::new(settings);
    script.cluster_nodes = 2;
    script.demand(vec![target(0, 1)], &["n1"]);
    script.idle(secs(35));
    assert_says(script.final_message(GiveUpCause::NoUsableNodes), &["has 2", "exclude n0, n1"]);
}

#[test]
fn a_full_queue_is_not_blamed_on_a_list_of_retired_hosts() {
    let excluded_hosts = hosts(&["old1", "old2", "old3"]);
    let mut world = cluster(0, Settings { excluded_hosts, ..Settings::default() }, &[0; 2]);
    world.set_target(1);
    world.run_for(secs(600)).unwrap();
    assert_eq!(world.gave_up, None);
}

#[test]
fn excluding_every_node_ends_the_application_at_last_though_the_queue_reports_no_room() {
    let mut script = Script::new(Settings::default());
    script.cluster_nodes = 2;
    script.demand(vec![target(0, 1)], &["n0", "n1"]);
    let began = script.now;
    while script.gave_up.is_none() && script.now < began + secs(31 * 60) {
        script.reply(HeartbeatReply { headroom: Some(size(0, 0)), ..HeartbeatReply::default() });
        script.wait(secs(3));
    }
    assert!(script.now >= began + secs(30 * 60));
    assert_says(script.final_message(GiveUpCause::NoUsableNodes), &["exclude n0, n1"]);
}
