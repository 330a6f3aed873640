//! How often the ResourceManager is called, and how long grants wait there.

use std::time::Duration;

use yarnmaster::allocator::*;

use super::cluster;
use super::script::*;
use crate::fixtures::*;
use crate::model::World;

const TEN_MINUTES: Duration = secs(600);

/// The calls of Spark's own master while it waits this long after a change of target: one at
/// once, the next after 200 ms, and then at doubling intervals of up to 3 s.
fn stock_calls(time: Duration) -> u32 {
    stock_calls_idling_at(secs(3), time)
}

fn stock_calls_idling_at(idle: Duration, time: Duration) -> u32 {
    let waits = std::iter::successors(Some(millis(200)), |wait| Some(idle.min(*wait * 2)));
    let times = waits.scan(Duration::ZERO, |at, wait| Some(std::mem::replace(at, *at + wait)));
    times.take_while(|at| *at < time).count() as u32
}

#[track_caller]
fn assert_kind(world: &World, stock: u32) {
    println!("{} calls, stock {stock}", world.calls);
    assert!(2 * world.calls <= 3 * stock, "{} calls, stock {stock}", world.calls);
}

fn mean_wait(worlds: impl Iterator<Item = World>) -> Duration {
    let waits: Vec<_> = worlds.flat_map(|world| world.grant_waits).collect();
    let mean = waits.iter().sum::<Duration>() / waits.len() as u32;
    println!("mean wait {mean:?}");
    mean
}

#[test]
fn an_idle_application_calls_every_three_seconds() {
    let mut world = cluster(0, Settings::default(), &[8; 3]);
    world.set_target(2);
    world.run_for(secs(5)).unwrap();
    world.calls = 0;
    world.run_for(TEN_MINUTES).unwrap();
    assert!((199..=200).contains(&world.calls), "{} calls", world.calls);
}

#[test]
fn ten_minutes_on_a_full_queue_cost_at_most_half_as_many_calls_again_as_stock() {
    let mut world = cluster(0, Settings::default(), &[0; 3]);
    world.set_target(2);
    world.run_for(TEN_MINUTES).unwrap();
    assert_kind(&world, stock_calls(TEN_MINUTES));
}

#[test]
fn a_target_that_keeps_changing_on_a_full_queue_does_not_keep_the_calls_fast() {
    let patterns: [fn(u32) -> u32; 2] = [|step| step + 1, |step| 1 - step % 2];
    for period in [1, 5, 30, 120] {
        for pattern in patterns {
            let mut world = cluster(0, Settings::default(), &[0; 100]);
            let mut stock = 0;
            for step in 0..600 / period {
                let time = secs(period.into());
                world.set_target(pattern(step));
                world.run_for(time).unwrap();
                let is_idle = pattern(step) == 0;
                stock += if is_idle { period.div_ceil(3) } else { stock_calls(time) };
            }
            assert_kind(&world, stock);
        }
    }
}

#[test]
fn a_target_that_changes_several_times_a_second_costs_hardly_more_calls_than_under_stock() {
    for period in [20, 100, 250] {
        let (mut world, steps) = (cluster(0, Settings::default(), &[0; 3]), 60_000 / period);
        for step in 0..steps {
            world.set_target(1 + step % 100);
            world.run_for(millis(period.into())).unwrap();
        }
        assert_kind(&world, steps * stock_calls(millis(period.into())));
    }
}

#[test]
fn a_chosen_idle_interval_is_kept_to_and_a_long_one_makes_fast_calls_rarer_too() {
    for seconds in [1, 10, 60] {
        let settings = Settings { idle_interval: secs(seconds), ..Settings::default() };
        let mut world = cluster(0, settings, &[0; 3]);
        world.set_target(2);
        world.run_for(TEN_MINUTES).unwrap();
        let stock = stock_calls_idling_at(secs(seconds), TEN_MINUTES);
        assert_kind(&world, stock);
        assert!(world.calls >= stock - 1, "{} calls, stock {stock}", world.calls);
    }
}

#[test]
fn a_trickle_of_grants_from_a_full_queue_does_not_keep_the_calls_fast() {
    let mut world = cluster(0, Settings::default(), &[0; 3]);
    world.set_target(100);
    for _ in 0..60 {
        world.run_for(secs(10)).unwrap();
        world.rm.nodes[0].capacity += 1;
    }
    assert!(world.launches >= 58);
    assert_kind(&world, stock_calls(TEN_MINUTES));
}

#[test]
fn a_trickle_of_grants_and_a_changing_target_together_do_not_keep_the_calls_fast() {
    let mut world = cluster(0, Settings::default(), &[0; 100]);
    for second in 0..600 {
        world.set_target(100 + second);
        world.run_for(secs(1)).unwrap();
        world.rm.nodes[0].capacity = second / 10;
    }
    assert_kind(&world, 600 * stock_calls(secs(1)));
}

#[test]
fn a_stream_of_grants_is_followed_closely_even_if_the_queue_reports_no_room() {
    let mut script = Script::new(Settings::default());
    script.want(20);
    for number in 1..10 {
        script.idle(secs(1));
        let before = script.now;
        script.reply(HeartbeatReply { headroom: Some(size(0, 0)), ..granting(&[(number, "a")]) });
        assert!(script.now - before <= millis(31));
    }
}

#[test]
fn a_grant_waits_for_us_under_twenty_milliseconds_on_average() {
    let worlds = (0..100).map(|seed| {
        let mut world = cluster(seed, Settings::default(), &[8]);
        world.set_target(1);
        world.run_for(secs(2)).unwrap();
        world
    });
    assert!(mean_wait(worlds) <= millis(20));
}

#[test]
fn the_later_grants_of_a_long_stream_wait_under_twenty_milliseconds_too() {
    let worlds = (0..10).map(|seed| {
        let mut world = cluster(seed, Settings::default(), &[40; 2]);
        world.rm.assigns_one_at_a_time = true;
        world.set_target(60);
        world.run_for(secs(35)).unwrap();
        assert_eq!(world.launches, 60);
        world.grant_waits.drain(..10);
        world
    });
    assert!(mean_wait(worlds) <= millis(20));
}

#[test]
fn an_asynchronous_schedulers_grant_is_fetched_within_milliseconds() {
    let worlds = (0..50).map(|seed| {
        let mut world = cluster(seed, Settings::default(), &[8]);
        world.schedules_asynchronously = true;
        world.set_target(1);
        world.run_for(secs(1)).unwrap();
        world
    });
    assert!(mean_wait(worlds) <= millis(5));
}

#[test]
fn a_change_is_sent_at_once_and_a_burst_shares_calls() {
    let mut script = Script::running(Settings::default(), 50);
    script.wait(millis(100));
    let mut calls = 0;
    for id in 1..=50 {
        script
            .send_batch([demand(vec![target(0, 50 - id)], &[]), Event::Kill(vec![ExecutorId(id)])]);
        assert!(id > 1 || script.in_flight.is_some());
        if script.in_flight.take().is_some() {
            calls += 1;
            script.send(Event::Heartbeat(Ok(HeartbeatReply::default())));
        }
        script.wait(millis(1));
    }
    assert!(calls <= 6, "{calls} calls");
}

#[test]
fn an_awaited_exit_status_is_polled_for_even_with_nothing_to_ask() {
    let mut script = Script::running(Settings::default(), 1);
    script.want(0);
    script.wait(millis(100));
    let asked = script.now;
    script.ask_about(1);
    (0..20).for_each(|_| _ = script.beat());
    assert!(script.now - asked < millis(600));
}

#[test]
fn a_chosen_initial_interval_doubles_up_to_the_idle_interval() {
    let settings = Settings { initial_interval: Some(millis(500)), ..Settings::default() };
    let mut script = Script::new(settings);
    script.want(1);
    let waits = [(); 5].map(|()| {
        script.beat();
        let replied = script.now;
        script.call();
        (script.now - replied).as_millis()
    });
    assert_eq!(waits, [500, 1000, 2000, 3000, 3000]);
}
