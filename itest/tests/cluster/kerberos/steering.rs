//! Only an application's owner can steer it.

use itest::{Run, scratch_dir, wait_until};

use super::ordinary_cluster;
use crate::api::{check_refused, said};
use crate::run::{Puppets, running};

#[test]
fn the_owner_scales_and_kills_and_another_user_cannot() {
    let (cluster, puppets) = (ordinary_cluster(), Puppets::new());
    let run = Run::start(&cluster, &puppets.command(&cluster, "--view-acl viewer"));
    let id = run.id();
    running(&run, 1);

    let file = scratch_dir("driver").join("endpoint.json");
    let secret = format!("hdfs://{}/api.json", run.staging_folder());
    for (arguments, words) in [
        (&["scale", &id, "2"][..], "only its owner has its secret"),
        (&["endpoint", &id, file.to_str().unwrap()], "only its owner has its secret"),
        (&["kill", &id], "YARN does not let viewer end"),
        (&["run", "--file", &secret, "--", "true"], "Permission denied"),
    ] {
        check_refused(&mut cluster.yarnmaster_as("viewer", arguments), words);
    }
    assert!(!file.exists());

    said(&mut cluster.yarnmaster(["scale", &id, "2"])).unwrap();
    let second = running(&run, 2);
    said(&mut cluster.yarnmaster(["scale", &id, "1"])).unwrap();
    wait_until("the newest executor to end", || second.process().is_none());
    assert!(running(&run, 1).process().is_some());

    said(&mut cluster.yarnmaster(["kill", &id])).unwrap();
    assert_eq!(run.finish(), 3);
}
