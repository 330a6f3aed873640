//! A driver outside the cluster, and the owner at a terminal.

use std::fs;

use itest::{Cluster, Daemon, Descendant, Run, Signal, wait_until};
use tonic::Code;
use yarnmaster::control::api::v1::*;

use super::{Driver, check_refused, said};
use crate::run::{Puppets, running};

#[test]
fn a_driver_steers_its_executors_through_two_attempts() {
    let (cluster, puppets) = (Cluster::shared(), Puppets::new());
    let run = Run::start(cluster, &puppets.command(cluster, "--outside-driver"));
    let (id, only_host) = (run.id(), cluster.node_host(1));
    let scale = |total| said(&mut cluster.yarnmaster(["scale", &id, total])).unwrap();
    let (mut driver, snapshot) = Driver::outside(cluster, &id);
    assert_eq!(snapshot, Snapshot { attempt: 1, ..Snapshot::default() });
    let refusal = driver.call(async |api| api.report_load(ReportLoadRequest::default()).await);
    assert_eq!(refusal.unwrap_err().code(), Code::FailedPrecondition);

    let expect_start = |driver: &mut Driver, id| {
        let executor = driver.expect_start();
        assert_eq!((executor.id, &executor.host, executor.adopted), (id, &only_host, false));
        assert_eq!(running(&run, id).id, executor.container_id);
    };
    let excluded_hosts = [0, 2].map(|node| cluster.node_host(node)).into();
    driver.request(3, Placement { excluded_hosts, ..Placement::default() });
    driver.expect_total(3);
    (1..=3).for_each(|id| expect_start(&mut driver, id));

    puppets.exit(1, 9);
    let end = driver.expect_end(1, EndReason::Failed);
    assert_eq!((end.exit_status, end.caused_by_application), (9, true));
    assert!(end.message.contains("exit status 9"), "{}", end.message);
    expect_start(&mut driver, 4);

    puppets.exit(2, 0);
    driver.expect_end(2, EndReason::Finished);
    driver.expect_total(2);

    assert_eq!(driver.kill(&[2, 3, 99], true), [3]);
    assert!(driver.kill(&[3], false).is_empty());
    driver.expect_end(3, EndReason::Killed);
    expect_start(&mut driver, 5);

    scale("3");
    driver.expect_total(3);
    expect_start(&mut driver, 6);
    assert!(scale("2").contains("the newest 1 were killed"));
    driver.expect_total(2);
    driver.expect_end(6, EndReason::Killed);
    wait_until("its process to end", || running(&run, 6).process().is_none());

    let (_, late) = Driver::outside(cluster, &id);
    let ended = Vec::from_iter(late.ended.iter().map(|end| end.executor.as_ref().unwrap().id));
    assert_eq!((late.total, late.running.len(), ended), (2, 2, vec![1, 2, 3, 6]));
    check_secret_is_nowhere(cluster, &run, &driver.endpoint.access.secret);

    // This is answered only when the next attempt would know all that has happened.
    scale("2");
    for executor in &late.running {
        wait_until("YARN to know that it runs", || {
            cluster.has_seen_running(&executor.container_id)
        });
    }
    run.masters()[0].process().unwrap().signal(Signal::SIGKILL);
    driver.event().unwrap_err();
    let (mut driver, snapshot) = Driver::outside(cluster, &id);
    let running = late.running.into_iter().map(|it| Executor { adopted: true, ..it }).collect();
    assert_eq!(snapshot, Snapshot { attempt: 2, total: 2, running, ended: Vec::new() });

    assert_eq!(driver.kill(&[4], false), [4]);
    driver.expect_total(1);
    driver.expect_end(4, EndReason::Killed);
    scale("2");
    driver.expect_total(2);
    expect_start(&mut driver, 7);

    driver.finish(FinalStatus::Failed, "Out of ideas");
    assert_eq!(run.finish(), 1);
    assert!(run.stderr().contains("failed. Out of ideas"), "{}", run.stderr());
    check_refused(&mut cluster.yarnmaster(["scale", &id, "1"]), "has ended: FAILED");
    assert!(said(&mut cluster.yarnmaster(["kill", &id])).unwrap().contains("had ended already"));
}

fn check_secret_is_nowhere(cluster: &Cluster, run: &Run<'_>, secret: &str) {
    let containers = [run.masters(), run.executors()].concat();
    let logs = containers.iter().flat_map(|it| fs::read_dir(&it.log_dir).unwrap().flatten());
    let mut files = Vec::from_iter(logs.map(|file| file.path()));
    for process in Descendant::all() {
        files.extend(
            ["cmdline", "environ"].map(|it| format!("/proc/{}/{it}", process.pid()).into()),
        );
    }
    let directories = run.executors().into_iter().filter_map(|it| it.process()?.link("cwd"));
    files.extend(directories.map(|directory| directory.join("container_tokens")));

    let contents = files.iter().filter_map(|file| fs::read(file).ok());
    let daemons = [Daemon::ResourceManager(0), Daemon::NameNode].into_iter();
    let daemons = daemons.chain(cluster.nodes().map(Daemon::NodeManager));
    let texts = contents.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for text in texts.chain(daemons.map(|it| cluster.daemon_log(it))).chain([run.stderr()]) {
        assert!(!text.contains(secret), "{text}");
    }
    let file = format!("{}/api.json", run.staging_folder());
    assert_eq!(cluster.hdfs_mode(&file).unwrap(), "600");
}

#[test]
fn executors_start_on_the_host_that_the_driver_prefers() {
    let (cluster, puppets) = (Cluster::shared(), Puppets::new());
    let run = Run::start(cluster, &puppets.command(cluster, "--outside-driver"));
    let (mut driver, _) = Driver::outside(cluster, &run.id());
    let host = cluster.node_host(2);
    let tasks_per_host = [(host.clone(), 1000)].into();
    let placement = Placement { tasks_per_host, ..Placement::default() };

    // On a busy machine the scheduler may settle for another node. Unasked, executors spread.
    let is_granted = (0..50).any(|_| {
        driver.request(3, placement.clone());
        driver.expect_total(3);
        let executors = [(); 3].map(|()| driver.expect_start());
        driver.request(0, placement.clone());
        driver.expect_total(0);
        executors.iter().for_each(|it| drop(driver.expect_end(it.id, EndReason::Killed)));
        executors.iter().all(|executor| executor.host == host)
    });
    assert!(is_granted);
    driver.finish(FinalStatus::Succeeded, "");
    assert_eq!(run.finish(), 0);
}

#[test]
fn an_application_whose_driver_stays_away_fails_for_good() {
    let (cluster, puppets) = (Cluster::shared(), Puppets::new());
    let flags = "--outside-driver --driver-timeout 200ms -n 1";
    let run = Run::start(cluster, &puppets.command(cluster, flags));
    assert_eq!(run.finish(), 1);
    assert!(run.stderr().contains("no watch open for 200ms"), "{}", run.stderr());
    assert_eq!(run.masters().len(), 1);
}
