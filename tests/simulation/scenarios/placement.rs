//! Spreading and packing, against a scheduler that fills whichever node reports first.

use yarnmaster::allocator::*;

use super::cluster;
use super::script::*;
use crate::fixtures::*;
use crate::model::World;

fn placing(placement: Placement) -> Settings {
    Settings { placement: Some(placement), ..Settings::default() }
}

/// The executors of each node, most first.
fn crowds(world: &World) -> Vec<usize> {
    let mut crowds: Vec<_> = world.nodes.iter().map(|node| node.processes.len()).collect();
    crowds.sort_by(|a, b| b.cmp(a));
    crowds
}

#[test]
fn spread_executors_are_level_whether_they_come_at_once_or_one_by_one() {
    for seed in 0..20 {
        let mut world = cluster(seed, placing(Placement::Spread), &[16; 4]);
        world.schedules_asynchronously = seed % 2 == 0;
        for (target, level) in [(6, [2, 2, 1, 1]), (7, [2, 2, 2, 1]), (8, [2; 4]), (12, [3; 4])] {
            world.set_target(target);
            world.run_for(secs(3)).unwrap();
            assert_eq!(crowds(&world), level, "seed {seed}");
        }
    }
}

#[test]
fn packed_executors_fill_one_node_before_the_next() {
    for seed in 0..20 {
        let mut world = cluster(seed, placing(Placement::Pack), &[4; 6]);
        world.rm.assigns_one_at_a_time = seed % 2 == 0;
        for (target, packed) in [(3, [3, 0, 0, 0]), (4, [4, 0, 0, 0]), (10, [4, 4, 2, 0])] {
            world.set_target(target);
            world.run_for(secs(20)).unwrap();
            assert_eq!(crowds(&world)[..4], packed, "seed {seed}");
        }
    }
}

#[test]
fn spreading_gives_way_when_the_other_nodes_are_full() {
    let mut world = cluster(1, placing(Placement::Spread), &[8, 1, 0]);
    world.set_target(6);
    world.run_for(secs(3)).unwrap();
    assert_eq!(crowds(&world), [2, 1, 0]);
    world.run_for(secs(4)).unwrap();
    assert_eq!(crowds(&world), [5, 1, 0]);
}

#[test]
fn packing_many_nodes_does_not_wait_for_each() {
    let mut world = cluster(1, placing(Placement::Pack), &[4; 100]);
    world.set_target(200);
    world.run_for(secs(75)).unwrap();
    let crowds = crowds(&world);
    assert_eq!(crowds.iter().sum::<usize>(), 200);
    assert_eq!(crowds[75], 0);
}

#[test]
fn a_host_with_its_share_is_avoided_only_while_executors_are_missing() {
    let mut script = Script::new(placing(Placement::Spread));
    script.want(2);
    script.grant(&[(1, "a"), (2, "a")]);
    let call = script.beat();
    assert_eq!((call.exclude, call.releases), (hosts(&["a"]), vec![container(2)]));
    let obstacle = script.allocator.obstacle(ProfileId(0)).unwrap();
    assert_eq!(obstacle.reason, WaitReason::Locality, "{}", obstacle.message);
    script.grant(&[(3, "b")]);
    assert_eq!(script.launch_hosts(), ["a", "b"]);
    assert_eq!(script.beat().readmit, hosts::<Vec<_>>(&["a"]));
}

#[test]
fn the_drivers_preferences_override_the_placement() {
    let mut script = Script::new(placing(Placement::Spread));
    let locality = Locality { tasks: 8, tasks_per_host: [("a".into(), 8)].into() };
    script.demand(vec![Target { locality, ..target(0, 2) }], &[]);
    script.grant(&[(1, "a"), (2, "a")]);
    assert_eq!(script.launch_hosts(), ["a", "a"]);
}
